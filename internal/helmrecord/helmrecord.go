// Package helmrecord turns Helm's records into summaries as they arrive. A record holds the user's values and the
// rendered manifest, Secrets included, so nothing of it goes further than this package, not even in an error.
package helmrecord

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// summarized is how many of the newest records are unpacked: the latest, and the failure that it may have undone.
const summarized = 2

// keptLabels are Helm's own. The user can add others.
var keptLabels = []string{"owner", "name", "version", "status"}

// Summarize returns a [helm.Record] in place of each Secret or ConfigMap.
func Summarize(storage kube.Resource, objects []*kube.Object) []*kube.Object {
	newestFirst := slices.Clone(objects)
	slices.SortFunc(newestFirst, func(a, b *kube.Object) int { return helm.Number(&b.Meta) - helm.Number(&a.Meta) })
	records := make([]*kube.Object, len(objects))
	for i, object := range newestFirst {
		record := helm.Record{Metadata: keptMetadata(&object.Meta)}
		if i < summarized && object.Labels["status"] != helm.StatusSuperseded {
			record.Summary = summarize(storage, object)
			record.Summary.WrittenAt = object.CreationTimestamp.Time
			if !object.EditedAt.IsZero() {
				record.Summary.WrittenAt = object.EditedAt
			}
		}
		switch {
		case record.Summary != nil:
			record.DataHolders = dataHolders(record.Summary.Members, object.Namespace)
		case i == 0 || object == wayBack(newestFirst):
			_, members, _ := readManifest(storage, object) // An action reads it again, and refuses it then.
			record.DataHolders = dataHolders(members, object.Namespace)
		}
		raw, _ := json.Marshal(record) // Its times were all read from JSON.
		records[i] = &kube.Object{Meta: record.Metadata, Raw: raw}
	}
	return records
}

func keptMetadata(meta *kube.Meta) kube.Meta {
	kept := kube.Meta{
		Name:              meta.Name,
		Namespace:         meta.Namespace,
		UID:               meta.UID,
		ResourceVersion:   meta.ResourceVersion,
		CreationTimestamp: meta.CreationTimestamp,
		Labels:            map[string]string{},
	}
	for _, label := range keptLabels {
		kept.Labels[label] = meta.Labels[label]
	}
	return kept
}

func summarize(storage kube.Resource, object *kube.Object) *helm.Summary {
	stored, err := unpack(storage, object)
	if err != nil {
		return &helm.Summary{Problem: err.Error()}
	}
	members, err := target.ReadMembers(strings.NewReader(stored.Manifest))
	if err != nil {
		return &helm.Summary{Problem: "its manifest is not Kubernetes YAML within the limits of -f; " +
			"`helm get manifest | rollout-gate wait -f -` says where"}
	}
	summary := &helm.Summary{
		Chart:     phrase.Join("-", stored.Chart.Metadata.Name, stored.Chart.Metadata.Version),
		StartedAt: parseTime(stored.Info.LastDeployed),
		Members:   members,
	}
	// https://github.com/helm/helm/blob/v4.2.0/pkg/action/rollback.go
	if _, err := fmt.Sscanf(stored.Info.Description, "Rollback to %d", &summary.RollsBackTo); err != nil {
		summary.RollsBackTo = stored.Info.RollbackRevision
	}
	status := object.Labels["status"]
	if status == helm.StatusFailed {
		summary.Description = stored.safeDescription()
	}
	if status != helm.StatusDeployed {
		addHooks(summary, stored.Hooks)
	}
	return summary
}

// addHooks adds the hooks that are running or have failed.
func addHooks(summary *helm.Summary, hooks []storedHook) {
	for _, hook := range hooks {
		// A rollback copies the hooks of an earlier revision, with how they ended then.
		earlier := parseTime(hook.LastRun.StartedAt).Before(summary.StartedAt)
		if earlier || hook.LastRun.Phase != "Running" && hook.LastRun.Phase != "Failed" || slices.Equal(hook.Events, []string{"test"}) {
			continue
		}
		if hook.LastRun.Phase == "Failed" {
			summary.FailedHook = workload.Target{Kind: hook.Kind, Name: hook.Name}.String()
		}
		// One that cannot be read is left to Helm's own word.
		members, _ := target.ReadMembers(strings.NewReader(hook.Manifest))
		for _, member := range members {
			member.Hook = true
			member.Skip = ""
			member.Images = nil
			if member.Name != "" {
				summary.Members = append(summary.Members, member)
			}
		}
	}
}
