package action

import (
	"bytes"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
)

// A patch takes over each field that it changes, and the next server-side apply of such a field is then a conflict.
// So a second patch hands the fields back: https://kubernetes.io/docs/reference/using-api/server-side-apply/#field-management

// manager is an entry of managedFields.
type manager struct {
	metav1.ManagedFieldsEntry
	fields *fieldpath.Set
}

func (m manager) applies() bool { return m.Operation == metav1.ManagedFieldsOperationApply }

func (m manager) is(other manager) bool {
	return m.Manager == other.Manager && m.Operation == other.Operation && m.Subresource == other.Subresource && m.APIVersion == other.APIVersion
}

func (m manager) isGate() bool { return m.Manager == apiserver.FieldManager && m.Subresource == "" }

func (m manager) templateFields() int {
	return m.fields.WithPrefix(fieldpath.PathElement{FieldName: new("spec")}).WithPrefix(fieldpath.PathElement{FieldName: new("template")}).Size()
}

// handBackFields returns the live entries with the gate's fields given to the managers that had them before, which
// may be unknown. The rest go to the deployer, or no later apply would remove them. It reports false if the gate has none.
func handBackFields(liveEntries, earlierEntries []metav1.ManagedFieldsEntry) ([]metav1.ManagedFieldsEntry, bool, error) {
	live, err := parseManagers(liveEntries)
	own := slices.IndexFunc(live, manager.isGate)
	if err != nil || own < 0 {
		return nil, false, err
	}
	taken := live[own].fields
	live = slices.Delete(live, own, own+1)
	earlier, err := parseManagers(earlierEntries)
	if err != nil {
		return nil, false, err
	}
	earlier = slices.DeleteFunc(earlier, manager.isGate)
	give := func(to manager, fields *fieldpath.Set) {
		if i := slices.IndexFunc(live, to.is); i >= 0 {
			live[i].fields = live[i].fields.Union(fields)
		} else if !fields.Empty() {
			live = append(live, manager{ManagedFieldsEntry: to.ManagedFieldsEntry, fields: fields})
		}
	}
	if deployer, found := findDeployer(slices.Concat(earlier, live)); found {
		rest := taken
		for _, owner := range earlier {
			// A field that `kubectl set image` took from an applier has the applier's value again.
			if owner.applies() || !deployer.applies() {
				give(owner, taken.Intersection(owner.fields))
				rest = rest.Difference(owner.fields)
			}
		}
		give(deployer, rest)
	}
	entries, err := formatManagers(live)
	return entries, true, err
}

// findDeployer returns the manager with most of the pod template.
func findDeployer(managers []manager) (manager, bool) {
	var deployer manager
	most := 0
	for _, candidate := range managers {
		if count := candidate.templateFields(); count > most {
			deployer = candidate
			most = count
		}
	}
	return deployer, most > 0
}

func parseManagers(entries []metav1.ManagedFieldsEntry) ([]manager, error) {
	managers := make([]manager, len(entries))
	for i, entry := range entries {
		managers[i] = manager{ManagedFieldsEntry: entry, fields: fieldpath.NewSet()}
		if entry.FieldsV1 == nil {
			continue
		}
		data, err := entry.FieldsV1.MarshalJSON()
		if err == nil {
			err = managers[i].fields.FromJSON(bytes.NewReader(data))
		}
		if err != nil {
			return nil, err
		}
	}
	return managers, nil
}

func formatManagers(managers []manager) ([]metav1.ManagedFieldsEntry, error) {
	// The API server ignores an empty list, and takes one empty entry to mean none.
	entries := make([]metav1.ManagedFieldsEntry, max(len(managers), 1))
	for i, m := range managers {
		entries[i] = m.ManagedFieldsEntry
		entries[i].FieldsV1 = &metav1.FieldsV1{}
		data, err := m.fields.ToJSON()
		if err == nil {
			err = entries[i].FieldsV1.UnmarshalJSON(data)
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}
