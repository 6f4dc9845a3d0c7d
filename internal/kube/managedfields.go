package kube

import (
	"encoding/json"
	"time"
)

const (
	statusSubresource = "status"
	argoCDManager     = "argocd-controller"
)

// managedFieldsEntry is the used part of an entry of metadata.managedFields. The API server dates each entry
// with its manager's last change: https://kubernetes.io/docs/reference/using-api/server-side-apply/#field-management
type managedFieldsEntry struct {
	Manager     string    `json:"manager,omitempty"`
	Subresource string    `json:"subresource,omitempty"`
	Time        time.Time `json:"time"`
	Fields      struct {
		Spec   *struct{} `json:"f:spec"`
		Status *struct{} `json:"f:status"`
	} `json:"fieldsV1,omitzero"`
}

// writesStatus also covers a resource with no status subresource. A manager that owns both spec and status
// there may be a user whose manifest has a status, so it counts as an editor.
func (e managedFieldsEntry) writesStatus() bool {
	return e.Subresource == statusSubresource || e.Fields.Status != nil && e.Fields.Spec == nil
}

// readManagedFields sets what [Meta] keeps of them, and returns the shortest managedFields that gives it again.
func (m *Meta) readManagedFields(data json.RawMessage) (json.RawMessage, error) {
	var entries []managedFieldsEntry
	if err := json.Unmarshal(data, &entries); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		m.NoteManager(entry.Manager)
		latest := &m.EditedAt
		if entry.writesStatus() {
			latest = &m.StatusWrittenAt
		}
		if entry.Time.After(*latest) {
			*latest = entry.Time
		}
	}
	summary := []managedFieldsEntry{}
	if !m.EditedAt.IsZero() {
		summary = append(summary, managedFieldsEntry{Time: m.EditedAt})
	}
	if m.WrittenByArgoCD {
		summary = append(summary, managedFieldsEntry{Manager: argoCDManager, Time: m.EditedAt})
	}
	if !m.StatusWrittenAt.IsZero() {
		summary = append(summary, managedFieldsEntry{Subresource: statusSubresource, Time: m.StatusWrittenAt})
	}
	return json.Marshal(summary)
}

// NoteManager takes in the manager of one entry of managedFields.
func (m *Meta) NoteManager(name string) {
	m.WrittenByArgoCD = m.WrittenByArgoCD || name == argoCDManager
}
