package action

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func TestAnUnreadyPodThatTheUserHoldsBackIsNotStuck(t *testing.T) {
	const (
		onDelete  = `"updateStrategy": {"type": "OnDelete"}`
		partition = `"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 2}}`
		moved     = partition + `, "ordinals": {"start": 5}`
	)
	for _, c := range []struct {
		spec, pod, revision string
		stuck               bool
	}{
		{"", "db-0", "earlier", true},
		{"", "db-0", "first", false},
		{onDelete, "db-0", "failed", true},
		{onDelete, "db-0", "earlier", false},
		{partition, "db-2", "earlier", true},
		{partition, "db-1", "earlier", false},
		{moved, "db-7", "earlier", true},
		{moved, "db-6", "earlier", false},
	} {
		var live object
		text := `{"metadata": {"name": "db"}, "spec": {` + c.spec + `}, "status": {"currentRevision": "first", "updateRevision": "restored"}}`
		require.NoError(t, json.Unmarshal([]byte(text), &live))
		var pod kube.Pod
		pod.Name = c.pod
		pod.Labels = map[string]string{appsv1.ControllerRevisionHashLabelKey: c.revision}
		assert.Equal(t, c.stuck, stuckSet{failed: "failed"}.isStuck(&pod, &live), c)
	}
}
