package action

import (
	"encoding/json"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
)

// amendLastApplied makes kubectl's record of the last apply describe the restored template. Otherwise the next apply
// would not remove a container or a variable that the rollback brought back: https://github.com/kubernetes/kubernetes/issues/94698
func amendLastApplied(live *object, restored template) []apiserver.Operation {
	var manifest template
	err := json.Unmarshal([]byte(live.Metadata.Annotations[corev1.LastAppliedConfigAnnotation]), &manifest)
	applied := manifest.child("spec", "template")
	if err != nil || applied == nil {
		return nil
	}
	manifest.child("spec")["template"] = asApplied(map[string]any(restored), map[string]any(live.Spec.Template), map[string]any(applied))
	text, _ := json.Marshal(manifest) // It was read from JSON.
	path := "/metadata/annotations/" + strings.ReplaceAll(corev1.LastAppliedConfigAnnotation, "/", "~1")
	return []apiserver.Operation{{Op: "replace", Path: path, Value: string(text) + "\n"}}
}

// asApplied returns the restored value less what is live but was not applied. Defaults and other people's edits
// are such, and an apply must go on leaving them alone.
func asApplied(restored, live, applied any) any {
	switch restored := restored.(type) {
	case map[string]any:
		liveFields, _ := live.(map[string]any)
		appliedFields, _ := applied.(map[string]any)
		kept := map[string]any{}
		for key, value := range restored {
			if value != nil && (liveFields[key] == nil || appliedFields[key] != nil) {
				kept[key] = asApplied(value, liveFields[key], appliedFields[key])
			}
		}
		return kept
	case []any:
		kept := []any{}
		for _, item := range restored {
			liveItem, appliedItem := namesake(item, live), namesake(item, applied)
			if liveItem == nil || appliedItem != nil {
				kept = append(kept, asApplied(item, liveItem, appliedItem))
			}
		}
		return kept
	}
	return restored
}

// namesake returns the item of a list that has the same name, or nil.
func namesake(item, list any) any {
	nameOf := func(item any) string {
		fields, _ := item.(map[string]any)
		// One volume can be mounted at several paths.
		if path, isMount := fields["mountPath"].(string); isMount {
			return path
		}
		name, _ := fields["name"].(string)
		return name
	}
	items, _ := list.([]any)
	i := slices.IndexFunc(items, func(other any) bool { return nameOf(other) == nameOf(item) })
	if i < 0 || nameOf(item) == "" {
		return nil
	}
	return items[i]
}
