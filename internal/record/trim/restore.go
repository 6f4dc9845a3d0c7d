package trim

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// restore adds what the rule reads to what the allowlist kept of an object.
func (r *RuleFields) restore(t *Trimmer, object map[string]any, kept any, isUserData bool) any {
	if isUserData {
		object = map[string]any{"metadata": object["metadata"], "type": object["type"], "immutable": object["immutable"]}
	}
	for _, place := range r.reads {
		kept = restorer{trimmer: t, words: r.words, whole: place.whole}.follow(place.path, "", object, kept)
	}
	return kept
}

// restorer copies one place that a rule reads from the original object to the kept one.
type restorer struct {
	trimmer *Trimmer
	words   map[string]bool
	whole   bool
}

// follow goes down the path from the field called name, and returns the field's new value.
func (r restorer) follow(path []string, name string, original, kept any) any {
	switch original := original.(type) {
	case []any:
		keptItems, _ := kept.([]any)
		items := make([]any, len(original))
		// The allowlist may have dropped some items, and then the places do not correspond.
		if len(keptItems) == len(items) {
			copy(items, keptItems)
		}
		for i, item := range original {
			items[i] = r.follow(path, name, item, items[i])
		}
		return items
	case map[string]any:
		return r.followFields(path, original, kept)
	case string:
		return r.restoreString(name, original, kept)
	default:
		return original
	}
}

func (r restorer) followFields(path []string, original map[string]any, kept any) any {
	restored := map[string]any{}
	if keptFields, isMapping := kept.(map[string]any); isMapping {
		maps.Copy(restored, keptFields)
	}
	isUserData := original["kind"] == "Secret" || original["kind"] == "ConfigMap"
	for name, child := range original {
		switch {
		case len(path) > 0 && name != path[0]:
		case name == corev1.LastAppliedConfigAnnotation, isUserData && slices.Contains(dataFields, name):
			restored[name] = digestWhole(r.trimmer, child)
		case name == "containerStatuses" && !r.trimmer.withLogs, name == "initContainerStatuses" && !r.trimmer.withLogs:
			// The allowlist keeps these, less their termination messages.
		default:
			restored[name] = r.follow(path[min(1, len(path)):], name, child, restored[name])
		}
	}
	return restored
}

func (r restorer) restoreString(name, original string, kept any) any {
	switch {
	case kept == original, r.words[original] && r.trimmer.redactor.Name(original) == original:
		return original
	case !r.whole && !r.words[name] && kept != nil:
		return kept
	case !r.whole && !r.words[name], redact.IsCredentialKey(name):
		return r.trimmer.digestOf(original)
	}
	masked := r.trimmer.redactor.Text(original)
	if masked == original {
		return original
	}
	// The digest keeps two values apart that differ only in their credentials.
	return masked + " " + r.trimmer.digestOf(original)
}
