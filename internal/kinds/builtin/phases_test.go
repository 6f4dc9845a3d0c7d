package builtin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

func TestPhasesByTheStatusAlone(t *testing.T) {
	const seen = "observedGeneration: 2, "
	const twoRevisions = seen + "currentRevision: a, updateRevision: b, replicas: 3, "
	partition := func(n int) string {
		return fmt.Sprintf("replicas: 3, updateStrategy: {rollingUpdate: {partition: %d}}", n)
	}
	for _, c := range []struct {
		name, kind, spec, status string
		phase                    progress.Phase
		reason                   string
	}{
		{"all updated and available", "Deployment", "replicas: 3", seen + "replicas: 3, updatedReplicas: 3, availableReplicas: 3", progress.Complete, ""},
		{"an old pod is left", "Deployment", "replicas: 3", seen + "replicas: 4, updatedReplicas: 3, availableReplicas: 4", progress.Rolling, ""},
		{"ready but not yet available", "Deployment", "replicas: 1", seen + "replicas: 1, updatedReplicas: 1, readyReplicas: 1", progress.Rolling, ""},
		{"scaled to zero", "Deployment", "replicas: 0", seen, progress.Complete, ""},
		{"paused in mid-rollout", "Deployment", "paused: true", seen + "replicas: 1, availableReplicas: 1", progress.Paused, "DeploymentPaused"},
		{"paused when rolled out", "Deployment", "paused: true", seen + "replicas: 1, updatedReplicas: 1, availableReplicas: 1", progress.Complete, ""},
		{"partition reached", "StatefulSet", partition(2), twoRevisions + "updatedReplicas: 1, availableReplicas: 3", progress.Complete, "PartitionReached"},
		{"partition's pod unavailable", "StatefulSet", partition(2), twoRevisions + "updatedReplicas: 1, availableReplicas: 2", progress.Rolling, ""},
		{"partition allows none", "StatefulSet", partition(7), twoRevisions + "availableReplicas: 3", progress.Paused, "PartitionHolds"},
		{"partition on first creation", "StatefulSet", partition(2), seen + "currentRevision: a, updateRevision: a, replicas: 1, updatedReplicas: 1, availableReplicas: 1", progress.Rolling, ""},
		{"OnDelete with old pods", "StatefulSet", "replicas: 3, updateStrategy: {type: OnDelete}", twoRevisions + "availableReplicas: 3", progress.Paused, "OnDelete"},
		{"OnDelete once all were deleted", "StatefulSet", "replicas: 3, updateStrategy: {type: OnDelete}", twoRevisions + "updatedReplicas: 3, availableReplicas: 3", progress.Complete, ""},
		{"a node has no pod", "DaemonSet", "", seen + "desiredNumberScheduled: 2, currentNumberScheduled: 1, updatedNumberScheduled: 1, numberAvailable: 1", progress.Rolling, ""},
		{"OnDelete with old pods", "DaemonSet", "updateStrategy: {type: OnDelete}", seen + "desiredNumberScheduled: 1, currentNumberScheduled: 1, numberAvailable: 1", progress.Paused, "OnDelete"},
		{"complete", "Job", "", `conditions: [{type: Complete, status: "True"}]`, progress.Complete, ""},
		{"certain to fail", "Job", "", `conditions: [{type: FailureTarget, status: "True", reason: BackoffLimitExceeded}]`, progress.Failed, "BackoffLimitExceeded"},
		{"suspended", "Job", "suspend: true", "", progress.Paused, "JobSuspended"},
	} {
		t.Run(c.kind+" "+c.name, func(t *testing.T) {
			reading := readWeb(t, without("pods"), c.kind, c.spec, c.status)
			assert.True(t, reading.Fresh)
			assert.Equal(t, c.phase, reading.Phase)
			assert.Equal(t, c.reason, reading.Reason)
		})
	}
}

func TestAStatusIsStaleUntilObserved(t *testing.T) {
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		assert.False(t, readWeb(t, without("pods"), kind, "replicas: 0", "observedGeneration: 1").Fresh, kind)
	}
}

func TestPodsDeclareTheirBudgets(t *testing.T) {
	reading := readWeb(t, without("pods"), "StatefulSet", `minReadySeconds: 5, template: {spec: {terminationGracePeriodSeconds: 90, containers: [
  {name: app, startupProbe: {initialDelaySeconds: 20, periodSeconds: 10, failureThreshold: 30}}, {name: plain}]}}`, "")
	assert.Equal(t, (5+60+320)*time.Second, reading.Budget)
	assert.True(t, reading.NoProbe)
}
