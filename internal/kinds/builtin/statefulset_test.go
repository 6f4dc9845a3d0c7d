package builtin_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// updatingToB starts the status of a StatefulSet whose update revision is b.
const updatingToB = "observedGeneration: 2, currentRevision: a, updateRevision: b, "

func ordinalPod(ordinal int, revision, status string) string {
	return webPod(fmt.Sprint("web-", ordinal), "web", "controller-revision-hash: "+revision, "", status)
}

func TestSurplusPodsFillNoPlace(t *testing.T) {
	const (
		passes = result.Succeeded
		stalls = result.DeadlineExceeded
	)
	ready := func(ordinal int) string { return ordinalPod(ordinal, "b", readyStatus) }
	for _, c := range []struct {
		name, spec, status string
		pods               []string
		want, withoutPods  result.Outcome
	}{
		{"scaled down to a broken pod", "replicas: 1", "replicas: 2, updatedReplicas: 2, availableReplicas: 1",
			[]string{ordinalPod(0, "b", ""), ready(1)}, stalls, stalls},
		{"scaled down to a sound pod", "replicas: 1", "replicas: 2, updatedReplicas: 2, availableReplicas: 2",
			[]string{ready(0), ready(1)}, passes, passes},
		{"the surplus pod is terminating", "replicas: 1", "replicas: 2, updatedReplicas: 1, availableReplicas: 2",
			[]string{ready(0), deletedAt("12:00:30", ready(1))}, passes, stalls},
		{"the surplus pod is old", "replicas: 1", "replicas: 2, updatedReplicas: 1, availableReplicas: 2",
			[]string{ready(0), ordinalPod(1, "a", readyStatus)}, stalls, stalls},
		{"an old surplus pod goes under OnDelete too", "replicas: 1, updateStrategy: {type: OnDelete}", "replicas: 2, updatedReplicas: 1, availableReplicas: 2",
			[]string{ready(0), ordinalPod(1, "a", readyStatus)}, stalls, stalls},
		{"the start has moved", "replicas: 1, ordinals: {start: 5}", "replicas: 2, updatedReplicas: 2, availableReplicas: 1",
			[]string{ready(0), ordinalPod(5, "b", "")}, stalls, result.Error},
		{"the start has moved and no pod can be created", "replicas: 1, ordinals: {start: 5}", "replicas: 1, updatedReplicas: 1, availableReplicas: 1",
			[]string{ready(0)}, stalls, result.Error},
		{"the start has moved back to 0", "replicas: 1, ordinals: {start: 0}", "replicas: 1, updatedReplicas: 1, availableReplicas: 1",
			[]string{ordinalPod(0, "b", ""), ready(5)}, stalls, result.Error},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, outcomeOf(readWeb(t, withPods(t, c.pods...), "StatefulSet", c.spec, updatingToB+c.status)))
			assert.Equal(t, c.withoutPods, outcomeOf(readWeb(t, without("pods"), "StatefulSet", c.spec, updatingToB+c.status)))
		})
	}
}

func TestRemovedOrdinalsDoNotPassWithoutPods(t *testing.T) {
	outcome := func(events ...string) result.Outcome {
		reading, err := builtin.ReadStatefulSet(without("pods").Add(t, "events", events...), workloadtest.Object(t, `
metadata: {name: web, uid: web-uid, generation: 2, managedFields: [{subresource: status, time: "2026-01-01T11:59:00Z"}]}
spec: {replicas: 1, selector: {matchLabels: {app: web}}, `+webTemplate+`}
status: {observedGeneration: 2, currentRevision: a, updateRevision: a, replicas: 1, updatedReplicas: 1, availableReplicas: 1}`))
		require.NoError(t, err)
		return outcomeOf(reading)
	}
	refused := func(uid, at string) string {
		return fmt.Sprintf(`{metadata: {name: e}, involvedObject: {uid: %s}, message: denied, lastTimestamp: "2026-01-01T%sZ"}`, uid, at)
	}
	assert.Equal(t, result.Error, outcome(refused("web-uid", "11:59:01")))
	assert.Equal(t, result.Succeeded, outcome(refused("web-uid", "11:59:00")), "the pod may have been created in that second")
	assert.Equal(t, result.Succeeded, outcome(refused("other-uid", "11:59:01")))
	assert.Equal(t, result.Succeeded, outcome())
}

func TestAStatefulSetsPodsSayWhetherAnyIsOld(t *testing.T) {
	phase := func(revisions string) progress.Phase {
		view := withPods(t, ordinalPod(0, "b", readyStatus))
		return readWeb(t, view, "StatefulSet", "updateStrategy: {type: OnDelete}", "observedGeneration: 2, replicas: 1, "+revisions).Phase
	}
	assert.Equal(t, progress.Paused, phase("currentRevision: a, updateRevision: a"), "rolled back to the current revision")
	assert.Equal(t, progress.Rolling, phase("currentRevision: a, updateRevision: b"), "an updated pod is being replaced")
}

func TestAnUndoneCanaryMustBeReplaced(t *testing.T) {
	view := withPods(t, ordinalPod(0, "a", readyStatus), ordinalPod(1, "a", readyStatus), ordinalPod(2, "b", ""))
	reading := readWeb(t, view, "StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}",
		"observedGeneration: 2, currentRevision: a, updateRevision: a, replicas: 3, updatedReplicas: 2, availableReplicas: 2")
	assert.Equal(t, result.DeadlineExceeded, outcomeOf(reading))
	require.NotEmpty(t, reading.Causes)
	assert.Equal(t, result.ReasonOldPodNotReady, reading.Causes[0].Reason)
	assert.Nil(t, reading.Rollback)
}

func TestOnlyACurrentCreationErrorIsAFault(t *testing.T) {
	fault := func(at, available string) *progress.Fault {
		view := withPods(t, ordinalPod(0, "b", readyStatus)).
			Add(t, "events", `{metadata: {name: e}, involvedObject: {uid: web-uid}, message: denied, lastTimestamp: "2026-01-01T`+at+`Z"}`)
		return readWeb(t, view, "StatefulSet", "replicas: 2", updatingToB+"replicas: 1, updatedReplicas: 1, availableReplicas: "+available).Fault
	}
	assert.NotNil(t, fault("11:00:05", "1"))
	assert.Nil(t, fault("10:59:00", "1"), "a pod has been created since")
	assert.Nil(t, fault("11:00:05", "0"), "the next pod is not yet due")
}

func TestAPodThatOutlastsItsGracePeriodIsNamed(t *testing.T) {
	causes := func(graceEnd string) []result.Cause {
		view := withPods(t, deletedAt(graceEnd, ordinalPod(0, "b", "phase: Failed")))
		return readWeb(t, view, "StatefulSet", "replicas: 1", updatingToB+"replicas: 1").Causes
	}
	assert.Empty(t, causes("12:00:30"))
	overdue := causes("11:59:00")
	require.Len(t, overdue, 1)
	assert.Equal(t, result.ReasonPodStuckTerminating, overdue[0].Reason)
}
