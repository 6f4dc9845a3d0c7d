package builtin_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// updatingToB starts the status of a StatefulSet whose update revision is b.
const updatingToB = "observedGeneration: 2, currentRevision: a, updateRevision: b, "

func ordinalPod(ordinal int, revision, status string) string {
	return webPod(fmt.Sprint("web-", ordinal), "web", "controller-revision-hash: "+revision, "", status)
}

// deletedAt marks a pod as terminating, with the time of day at which its grace period ends.
func deletedAt(at, pod string) string {
	return strings.Replace(pod, "creationTimestamp:", `deletionTimestamp: "2026-01-01T`+at+`Z", finalizers: [shop/backup], creationTimestamp:`, 1)
}

func TestSurplusPodsFillNoPlace(t *testing.T) {
	const unknowable progress.Phase = -1
	ready := func(ordinal int) string { return ordinalPod(ordinal, "b", readyStatus) }
	for _, c := range []struct {
		name, spec, status string
		pods               []string
		phase, withoutPods progress.Phase
	}{
		{"scaled down to a broken pod", "replicas: 1", "replicas: 2, updatedReplicas: 2, availableReplicas: 1",
			[]string{ordinalPod(0, "b", ""), ready(1)}, progress.Rolling, progress.Rolling},
		{"scaled down to a sound pod", "replicas: 1", "replicas: 2, updatedReplicas: 2, availableReplicas: 2",
			[]string{ready(0), ready(1)}, progress.Complete, progress.Complete},
		{"the surplus pod is terminating", "replicas: 1", "replicas: 2, updatedReplicas: 1, availableReplicas: 2",
			[]string{ready(0), deletedAt("12:00:30", ready(1))}, progress.Complete, progress.Rolling},
		{"the surplus pod is old", "replicas: 1", "replicas: 2, updatedReplicas: 1, availableReplicas: 2",
			[]string{ready(0), ordinalPod(1, "a", readyStatus)}, progress.Rolling, progress.Rolling},
		{"an old surplus pod goes under OnDelete too", "replicas: 1, updateStrategy: {type: OnDelete}", "replicas: 2, updatedReplicas: 1, availableReplicas: 2",
			[]string{ready(0), ordinalPod(1, "a", readyStatus)}, progress.Rolling, progress.Rolling},
		{"the start has moved", "replicas: 1, ordinals: {start: 5}", "replicas: 2, updatedReplicas: 2, availableReplicas: 1",
			[]string{ready(0), ordinalPod(5, "b", "")}, progress.Rolling, unknowable},
		{"the start has moved and no pod can be created", "replicas: 1, ordinals: {start: 5}", "replicas: 1, updatedReplicas: 1, availableReplicas: 1",
			[]string{ready(0)}, progress.Rolling, unknowable},
		{"the start has moved back to 0", "replicas: 1, ordinals: {start: 0}", "replicas: 1, updatedReplicas: 1, availableReplicas: 1",
			[]string{ordinalPod(0, "b", ""), ready(5)}, progress.Rolling, unknowable},
	} {
		t.Run(c.name, func(t *testing.T) {
			phase := func(view *workloadtest.View) progress.Phase {
				reading, err := tryWeb(t, view.Add(t, "pods", c.pods...), "StatefulSet", c.spec, updatingToB+c.status)
				if err != nil {
					assert.ErrorContains(t, err, "allow the gate to list pods")
					return unknowable
				}
				return reading.Phase
			}
			assert.Equal(t, c.phase, phase(&workloadtest.View{}))
			assert.Equal(t, c.withoutPods, phase(&workloadtest.View{Denied: []string{"pods"}}))
			assert.Equal(t, progress.Rolling, phase(&workloadtest.View{IsBrief: true}), "the pods must be asked")
		})
	}
}

func TestAPodThatOutlastsItsGracePeriodIsNamed(t *testing.T) {
	causes := func(graceEnd string) []result.Cause {
		view := (&workloadtest.View{}).Add(t, "pods", deletedAt(graceEnd, ordinalPod(0, "b", "phase: Failed")))
		return readWeb(t, view, "StatefulSet", "replicas: 1", updatingToB+"replicas: 1").Causes
	}
	assert.Empty(t, causes("12:00:30"))
	overdue := causes("11:59:00")
	require.Len(t, overdue, 1)
	assert.Equal(t, "PodStuckTerminating", overdue[0].Reason)
}

func TestARevertIsNotRolledBackToWhatItUndid(t *testing.T) {
	rollback := func(podRevision, counts string) []string {
		view := (&workloadtest.View{}).Add(t, "pods", ordinalPod(0, podRevision, "")).
			Add(t, "controllerrevisions", "{metadata: {name: b, labels: {app: web}, ownerReferences: [{uid: web-uid, controller: true}]}, revision: 2}")
		return readWeb(t, view, "StatefulSet", "replicas: 1", "observedGeneration: 2, currentRevision: a, updateRevision: a, replicas: 1"+counts).Rollback
	}
	assert.Empty(t, rollback("b", ""))
	assert.Contains(t, rollback("a", ", updatedReplicas: 1"), "--to-revision=2", "an update that finished")
}
