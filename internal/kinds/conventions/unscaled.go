package conventions

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// These are the usual names of what an autoscaler edits. The second group could mean anything deeper in a spec.
var (
	replicaFields    = []string{"replicas", "replicaCount", "instances"}
	topReplicaFields = []string{"size", "count", "shards"}
)

// unscaled is all that an object asks for, apart from its replica counts and its pause.
type unscaled struct{ digest string }

// UnmarshalJSON works out the digest, once for each version of the object.
func (u *unscaled) UnmarshalJSON(data []byte) error {
	var content map[string]any
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err := decoder.Decode(&content); err != nil {
		return err
	}
	delete(content, "metadata")
	delete(content, "status")
	if spec, isMap := content["spec"].(map[string]any); isMap {
		delete(spec, "paused")
		removeNumbers(spec, topReplicaFields)
		removeReplicas(spec)
	}
	u.digest = workload.Digest(content)
	return nil
}

func removeReplicas(value any) {
	switch value := value.(type) {
	case map[string]any:
		removeNumbers(value, replicaFields)
		for _, child := range value {
			removeReplicas(child)
		}
	case []any:
		for _, item := range value {
			removeReplicas(item)
		}
	}
}

func removeNumbers(fields map[string]any, names []string) {
	maps.DeleteFunc(fields, func(name string, value any) bool {
		_, isNumber := value.(json.Number)
		return isNumber && slices.Contains(names, name)
	})
}
