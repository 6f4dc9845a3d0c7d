package builtin_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const oneOfThreeUpdated = "observedGeneration: 2, replicas: 4, updatedReplicas: 1, availableReplicas: 3"

// webReplicaSet is the ReplicaSet web-TAG, created at that minute past eleven.
func webReplicaSet(tag string, revision, minute int, status string) string {
	return fmt.Sprintf(`
metadata:
  {name: web-%s, labels: {app: web}, annotations: {deployment.kubernetes.io/revision: "%d"}, creationTimestamp: "2026-01-01T11:%02d:00Z",
   ownerReferences: [{uid: web-uid, controller: true}]}
spec:
  template: {metadata: {labels: {app: web, pod-template-hash: "%[1]s"}}, spec: {containers: [{name: app, image: "web:%[1]s", readinessProbe: {}}]}}
status: {%[4]s}`, tag, revision, minute, status)
}

// threeRevisions has web-0, web-1 and the current web-2, in that order.
func threeRevisions(t *testing.T, pods ...string) *workloadtest.View {
	t.Helper()
	return withPods(t, pods...).Add(t, "replicasets",
		webReplicaSet("0", 1, 10, "availableReplicas: 2"), webReplicaSet("1", 2, 20, ""), webReplicaSet("2", 3, 30, ""))
}

func setPod(name, set, status string) string { return webPod(name, set, "", "", status) }

func TestADeploymentJudgesOnlyItsOwnPods(t *testing.T) {
	view := threeRevisions(t, setPod("new", "web-2", readyStatus), setPod("old", "web-0", readyStatus),
		setPod("evicted", "web-0", "phase: Failed"), setPod("stranger", "other-2", readyStatus))
	reading := readWeb(t, view, "Deployment", "replicas: 3", oneOfThreeUpdated)
	assert.Equal(t, progress.PodCounts{Awaited: 1, Ready: 1, Outdated: 1, OtherReady: 1}, reading.Pods.Counts())
	assert.Equal(t, 1, reading.Counts.UpdatedAvailable)
}

func TestWithoutPodsTheOldReplicasAreTakenForTheAvailableOnes(t *testing.T) {
	reading := readWeb(t, without("pods"), "Deployment", "replicas: 3", oneOfThreeUpdated)
	assert.Equal(t, progress.PodsDenied, reading.PodAccess)
	assert.Zero(t, reading.Counts.UpdatedAvailable)
}

func TestOfTwoReplicaSetsThatLookAlikeTheHigherRevisionIsCurrent(t *testing.T) {
	twin := `{metadata: {name: web-twin, labels: {app: web}, annotations: {deployment.kubernetes.io/revision: "4"},
  creationTimestamp: "2026-01-01T11:40:00Z", ownerReferences: [{uid: web-uid, controller: true}]}, spec: {` + webTemplate + `}}`
	view := threeRevisions(t, setPod("a", "web-twin", readyStatus)).Add(t, "replicasets", twin)
	reading := readWeb(t, view, "Deployment", "", "observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: 1")
	assert.Equal(t, result.Succeeded, outcomeOf(reading))
}

func TestWhichRevisionADeploymentOffers(t *testing.T) {
	crashing := setPod("new", "web-2", crashingStatus)
	for name, c := range map[string]struct {
		pods []string
		want string
	}{
		"the one that serves, not another bad one": {[]string{crashing, setPod("a", "web-0", readyStatus), setPod("b", "web-1", crashingStatus)}, "1"},
		"not one that only half works": {
			[]string{crashing, setPod("a", "web-0", readyStatus), setPod("b", "web-1", readyStatus), setPod("c", "web-1", crashingStatus)}, "1",
		},
		"the one before, where nothing serves": {[]string{crashing}, "2"},
		"unless that one crashes too":          {[]string{crashing, setPod("b", "web-1", crashingStatus)}, ""},
		"none while only the new one serves":   {[]string{setPod("new", "web-2", readyStatus)}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			offered := ""
			if rollback := readWeb(t, threeRevisions(t, c.pods...), "Deployment", "", oneOfThreeUpdated).Rollback; rollback != nil {
				offered = rollback.Revision.Number
			}
			assert.Equal(t, c.want, offered)
		})
	}
	t.Run("not the one that a rollback has just undone", func(t *testing.T) {
		view := withPods(t, crashing).Add(t, "replicasets", webReplicaSet("1", 2, 20, ""), webReplicaSet("2", 3, 10, ""))
		assert.Nil(t, readWeb(t, view, "Deployment", "", oneOfThreeUpdated).Rollback)
	})
	t.Run("by the ReplicaSets' status where pods cannot be read", func(t *testing.T) {
		view := threeRevisions(t)
		view.Denied = []string{"pods"}
		rollback := readWeb(t, view, "Deployment", "", oneOfThreeUpdated).Rollback
		require.NotNil(t, rollback)
		assert.Equal(t, "1", rollback.Revision.Number)
	})
}

func TestADeploymentIgnoresTheTimeoutOfAnotherReplicaSet(t *testing.T) {
	timeout := func(spec, set string) *progress.Timeout {
		return readWeb(t, threeRevisions(t), "Deployment", spec, oneOfThreeUpdated+`, conditions: [{type: Progressing, status: "False",
  reason: ProgressDeadlineExceeded, message: 'ReplicaSet "`+set+`" has timed out progressing.'}]`).Timeout
	}
	assert.Nil(t, timeout("", "web-1"))
	assert.NotNil(t, timeout("", "web-2"))
	assert.Nil(t, timeout("paused: true, template: {}", "web-2"), "a fix was applied while paused")
}

func TestAReplicaSetThatCannotBeCreatedIsAFault(t *testing.T) {
	reading := readWeb(t, threeRevisions(t), "Deployment", "", `observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1,
  conditions: [{type: Progressing, status: "False", reason: ReplicaSetCreateError, message: exceeded quota}]`)
	assert.Equal(t, progress.FaultQuota, reading.Fault.Kind)
	assert.Equal(t, result.Failed, outcomeOf(reading))
}
