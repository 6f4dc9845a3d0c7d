package builtin_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
)

const webTemplate = `template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "web:2", readinessProbe: {}}]}}`

// readWeb reads a workload named web, at generation 2, given the rest of its spec and its status.
func readWeb(t *testing.T, view *workloadtest.View, kind, spec, status string) workload.Reading {
	t.Helper()
	reading, err := tryWeb(t, view, kind, spec, status)
	require.NoError(t, err)
	return reading
}

func tryWeb(t *testing.T, view *workloadtest.View, kind, spec, status string) (workload.Reading, error) {
	t.Helper()
	if !strings.Contains(spec, "template:") {
		spec += ", " + webTemplate
	}
	object := workloadtest.Object(t, fmt.Sprintf(`
metadata:
  {name: web, namespace: shop, uid: web-uid, generation: 2,
   annotations: {deployment.kubernetes.io/revision: "3", deprecated.daemonset.template.generation: "2"}}
spec: {selector: {matchLabels: {app: web}}, %s}
status: {%s}`, strings.TrimPrefix(spec, ", "), status))
	for _, known := range kinds.Catalog() {
		if known.Kind == kind && known.Version != "" {
			return known.Read(view, object)
		}
	}
	return workload.Reading{}, fmt.Errorf("no such kind: %s", kind)
}

// webPod is a pod that the named owner controls. The workload's own UID goes with the name web.
func webPod(name, owner, labels, spec, status string) string {
	return fmt.Sprintf(`
metadata:
  {name: %s, uid: %[1]s, creationTimestamp: "2026-01-01T11:00:00Z", labels: {app: web, %s},
   ownerReferences: [{name: %s, uid: %[3]s-uid, controller: true}]}
spec: {containers: [{name: app}], %s}
status: {%s}`, name, labels, owner, spec, status)
}

const readyStatus = `conditions: [{type: Ready, status: "True"}]`

func webReplicaSet(image, revision, status string) string {
	return fmt.Sprintf(`
metadata:
  {name: web-%s, labels: {app: web}, annotations: {deployment.kubernetes.io/revision: "%s"}, ownerReferences: [{uid: web-uid, controller: true}]}
spec:
  template: {metadata: {labels: {app: web, pod-template-hash: "%[1]s"}}, spec: {containers: [{name: app, image: "web:%[1]s", readinessProbe: {}}]}}
status: {%[3]s}`, image, revision, status)
}

func TestBuiltInPhases(t *testing.T) {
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
			reading := readWeb(t, &workloadtest.View{}, c.kind, c.spec, c.status)
			assert.True(t, reading.Fresh)
			assert.Equal(t, c.phase, reading.Phase)
			assert.Equal(t, c.reason, reading.Reason)
		})
	}
}

func TestBuiltInStatusIsStaleUntilObserved(t *testing.T) {
	for _, kind := range []string{"Deployment", "StatefulSet", "DaemonSet"} {
		assert.False(t, readWeb(t, &workloadtest.View{}, kind, "replicas: 0", "observedGeneration: 1").Fresh, kind)
	}
}

func TestPodsDeclareTheirBudgets(t *testing.T) {
	reading := readWeb(t, &workloadtest.View{}, "StatefulSet", `minReadySeconds: 5, template: {spec: {terminationGracePeriodSeconds: 90, containers: [
  {name: app, startupProbe: {initialDelaySeconds: 20, periodSeconds: 10, failureThreshold: 30}}, {name: plain}]}}`, "")
	assert.Equal(t, (5+60+320)*time.Second, reading.Budget)
	assert.True(t, reading.Unguarded)
	assert.False(t, reading.Unprobed, "minReadySeconds is set")
}

func TestDeploymentDetail(t *testing.T) {
	const rolling = "observedGeneration: 2, replicas: 4, updatedReplicas: 1, availableReplicas: 3"
	timeout := func(set string) string {
		return fmt.Sprintf(`%s, conditions: [{type: Progressing, status: "False", reason: ProgressDeadlineExceeded, message: 'ReplicaSet "%s" has timed out progressing.'}]`, rolling, set)
	}
	cluster := func() *workloadtest.View {
		return (&workloadtest.View{}).
			Add(t, "replicasets", webReplicaSet("0", "1", "availableReplicas: 2"), webReplicaSet("1", "2", ""), webReplicaSet("2", "3", "")).
			Add(t, "pods", webPod("new", "web-2", "", "", readyStatus), webPod("old", "web-0", "", "", readyStatus),
				webPod("evicted", "web-0", "", "", "phase: Failed"), webPod("stranger", "other-2", "", "", readyStatus))
	}
	t.Run("judges only its own pods, and counts the available ones", func(t *testing.T) {
		reading := readWeb(t, cluster(), "Deployment", "replicas: 3", rolling)
		require.Len(t, reading.Pods, 2)
		assert.Equal(t, []bool{true, false}, []bool{reading.Pods[0].Updated, reading.Pods[1].Updated})
		assert.Equal(t, 1, reading.Counts.UpdatedAvailable)
	})
	t.Run("without pods assumes that the old ones are the available ones", func(t *testing.T) {
		reading := readWeb(t, &workloadtest.View{Denied: []string{"pods"}}, "Deployment", "replicas: 3", rolling)
		assert.Equal(t, progress.PodsDenied, reading.PodAccess)
		assert.Zero(t, reading.Counts.UpdatedAvailable)
	})
	t.Run("rolls back to the revision that serves, not to another bad one", func(t *testing.T) {
		assert.Equal(t, "kubectl rollout undo deployment/web --to-revision=1", strings.Join(readWeb(t, cluster(), "Deployment", "", rolling).Rollback, " "))
	})
	t.Run("ignores the timeout of another ReplicaSet", func(t *testing.T) {
		assert.Nil(t, readWeb(t, cluster(), "Deployment", "", timeout("web-1")).Timeout)
		assert.NotNil(t, readWeb(t, cluster(), "Deployment", "", timeout("web-2")).Timeout)
		assert.Nil(t, readWeb(t, cluster(), "Deployment", "paused: true, template: {}", timeout("web-2")).Timeout, "a fix was applied while paused")
	})
	t.Run("reports a ReplicaSet that cannot be created, though the generation stays behind", func(t *testing.T) {
		reading := readWeb(t, cluster(), "Deployment", "", `observedGeneration: 1, replicas: 1, updatedReplicas: 1, availableReplicas: 1,
  conditions: [{type: Progressing, status: "False", reason: ReplicaSetCreateError, message: exceeded quota}]`)
		assert.Equal(t, progress.Rolling, reading.Phase)
		assert.Equal(t, progress.FaultQuota, reading.Fault.Kind)
	})
}

func TestAStatefulSetsPodsSayWhetherAnyIsOld(t *testing.T) {
	read := func(revisions, podRevision string) progress.Phase {
		view := (&workloadtest.View{}).Add(t, "pods", webPod("web-0", "web", "controller-revision-hash: "+podRevision, "", readyStatus))
		return readWeb(t, view, "StatefulSet", "updateStrategy: {type: OnDelete}", "observedGeneration: 2, replicas: 1, "+revisions).Phase
	}
	assert.Equal(t, progress.Paused, read("currentRevision: a, updateRevision: a", "b"), "rolled back to the current revision")
	assert.Equal(t, progress.Rolling, read("currentRevision: a, updateRevision: b", "b"), "an updated pod is being replaced")
}

func TestAnUndoneCanaryMustBeReplaced(t *testing.T) {
	view := (&workloadtest.View{}).Add(t, "pods", webPod("web-0", "web", "controller-revision-hash: a", "", readyStatus),
		webPod("web-1", "web", "controller-revision-hash: a", "", readyStatus), webPod("web-2", "web", "controller-revision-hash: b", "", ""))
	reading := readWeb(t, view, "StatefulSet", "replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}",
		"observedGeneration: 2, currentRevision: a, updateRevision: a, replicas: 3, updatedReplicas: 2, availableReplicas: 2")
	assert.Equal(t, progress.Rolling, reading.Phase)
	assert.Zero(t, reading.Counts.UpdatedAvailable)
	assert.Equal(t, "OldPodNotReady", reading.Causes[0].Reason)
}

func TestALostNodeIsTakenOffTheGoalOnce(t *testing.T) {
	read := func(status string, more ...string) workload.Reading {
		const updated = `pod-template-generation: "2"`
		view := (&workloadtest.View{}).Add(t, "pods", more...).Add(t, "nodes", `{metadata: {name: b}, status: {conditions: [{type: Ready, status: Unknown}]}}`).
			Add(t, "pods", webPod("a", "web", updated, "nodeName: a", readyStatus), webPod("b", "web", "", "nodeName: b", ""))
		return readWeb(t, view, "DaemonSet", "", "observedGeneration: 2, updatedNumberScheduled: 1, "+status)
	}
	assert.Equal(t, progress.Rolling, read("desiredNumberScheduled: 2, currentNumberScheduled: 1, numberAvailable: 1, numberMisscheduled: 1").Phase)
	blocked := read("desiredNumberScheduled: 3, currentNumberScheduled: 3, numberAvailable: 2", webPod("c", "web", "", "nodeName: c", readyStatus))
	assert.Equal(t, progress.Rolling, blocked.Phase)
	assert.Equal(t, "NodeNotReady", blocked.Causes[0].Reason)
}

func TestOnlyACurrentCreationErrorIsAFault(t *testing.T) {
	read := func(at, available string) workload.Reading {
		view := (&workloadtest.View{}).Add(t, "pods", webPod("web-0", "web", "", "", readyStatus)).
			Add(t, "events", `{metadata: {name: e}, involvedObject: {uid: web-uid}, message: denied, lastTimestamp: "2026-01-01T`+at+`Z"}`)
		return readWeb(t, view, "StatefulSet", "replicas: 2", "observedGeneration: 2, replicas: 1, updatedReplicas: 1, availableReplicas: "+available)
	}
	assert.NotNil(t, read("11:00:05", "1").Fault)
	assert.Nil(t, read("10:59:00", "1").Fault, "a pod has been created since")
	assert.Nil(t, read("11:00:05", "0").Fault, "the next pod is not yet due")
}

func TestADaemonSetDoesNotWaitForALostNode(t *testing.T) {
	read := func(nodeReady, podStatus string, denied ...string) workload.Reading {
		const updated = `pod-template-generation: "2"`
		view := (&workloadtest.View{Denied: denied}).
			Add(t, "pods", webPod("a", "web", updated, "nodeName: a", readyStatus), webPod("b", "web", updated, "nodeName: b", podStatus)).
			Add(t, "nodes", `{metadata: {name: b}, status: {conditions: [{type: Ready, status: "`+nodeReady+`"}]}}`)
		return readWeb(t, view, "DaemonSet", "", "observedGeneration: 2, desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1")
	}
	excused := read("Unknown", "")
	assert.Equal(t, progress.Complete, excused.Phase)
	assert.Contains(t, excused.Warnings[0], "node b")
	assert.Equal(t, progress.Rolling, read("True", "").Phase)
	assert.Equal(t, progress.Rolling, read("Unknown", "", "nodes").Phase)
	assert.Equal(t, progress.Rolling, read("False", "containerStatuses: [{name: app, restartCount: 2, state: {waiting: {}}}]").Phase, "the release may be what broke the node")
}

func TestAJobRunsWhileItsMainContainerDoes(t *testing.T) {
	read := func(states string) workload.Reading {
		view := (&workloadtest.View{}).Add(t, "pods", webPod("a", "web", "", "", "containerStatuses: ["+states+"]"))
		return readWeb(t, view, "Job", "", "active: 1")
	}
	assert.Equal(t, progress.Running, read("{name: app, state: {running: {}}}").Phase)
	assert.Equal(t, progress.Rolling, read(`{name: app, state: {running: {}}}], conditions: [{type: DisruptionTarget, status: "True"}`).Phase, "its node is dead")
	leftBehind := read("{name: app, state: {terminated: {exitCode: 0}}}, {name: proxy, state: {running: {}}}")
	assert.Equal(t, progress.Rolling, leftBehind.Phase)
	assert.Equal(t, "SidecarStillRunning", leftBehind.Causes[0].Reason)
}

func TestRunHistory(t *testing.T) {
	read := func(rest string) progress.Container {
		status := `containerStatuses: [{name: app, restartCount: 2, state: {running: {startedAt: "2026-01-01T11:02:00Z"}}, ` + rest + `}]`
		return readWeb(t, (&workloadtest.View{}).Add(t, "pods", webPod("a", "web", "", "", status)), "Job", "", "").Pods[0].Containers[0]
	}
	known := read(`lastState: {terminated: {startedAt: "2026-01-01T11:01:00Z", finishedAt: "2026-01-01T11:01:02Z"}}`)
	assert.Equal(t, 58*time.Minute, known.Age)
	assert.Equal(t, 2*time.Second, known.LastRun)
	assert.Equal(t, time.Minute, read("").LastRun, "with no last state, the average")
	assert.Zero(t, read(`lastState: {terminated: {startedAt: "1970-01-01T00:00:00Z", finishedAt: "2026-01-01T11:01:02Z"}}`).LastRun, "it never started")
}
