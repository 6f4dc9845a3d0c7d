package action

import (
	"reflect"
	"strings"
)

// withoutDefaults takes out of a ReplicaSet's template the defaults that the API server put in, since an Argo Rollout
// has none and would take the result for a new revision. It learns them from another template, as it was written and
// as its ReplicaSet holds it.
func withoutDefaults(restored, defaulted, written any) any {
	switch restored := restored.(type) {
	case map[string]any:
		defaultedFields, _ := defaulted.(map[string]any)
		writtenFields, _ := written.(map[string]any)
		kept := map[string]any{}
		for key, value := range restored {
			isDefault := writtenFields[key] == nil && reflect.DeepEqual(value, defaultedFields[key])
			if key == "imagePullPolicy" {
				isDefault = writtenFields[key] == nil && value == defaultPullPolicy(restored["image"])
			}
			if !isDefault {
				kept[key] = withoutDefaults(value, defaultedFields[key], writtenFields[key])
			}
		}
		return kept
	case []any:
		defaultedItems, _ := defaulted.([]any)
		writtenItems, _ := written.([]any)
		kept := make([]any, len(restored))
		for i, item := range restored {
			kept[i] = item
			if i < min(len(defaultedItems), len(writtenItems)) {
				kept[i] = withoutDefaults(item, defaultedItems[i], writtenItems[i])
			}
		}
		return kept
	}
	return restored
}

// defaultPullPolicy is the one default that depends on another field.
func defaultPullPolicy(image any) string {
	reference, _ := image.(string)
	name, _, hasDigest := strings.Cut(reference[strings.LastIndex(reference, "/")+1:], "@")
	if strings.HasSuffix(name, ":latest") || !hasDigest && !strings.Contains(name, ":") {
		return "Always"
	}
	return "IfNotPresent"
}
