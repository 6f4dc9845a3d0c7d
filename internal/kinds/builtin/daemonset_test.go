package builtin_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const runningStatus = "containerStatuses: [{name: app, state: {running: {}}}]"

func newDaemon(node, status string) string {
	return webPod(node, "web", `pod-template-generation: "2"`, "nodeName: "+node, status)
}

func oldDaemon(node, status string) string { return webPod(node, "web", "", "nodeName: "+node, status) }

func nodeB(ready, at string) string {
	return fmt.Sprintf(`{metadata: {name: b}, status: {conditions: [{type: Ready, status: "%s", lastTransitionTime: "2026-01-01T%sZ"}]}}`, ready, at)
}

func TestWhenALostNodeIsExcused(t *testing.T) {
	const (
		tolerated = "desiredNumberScheduled: 2, currentNumberScheduled: 2, updatedNumberScheduled: 2, numberAvailable: 1"
		leftOut   = "desiredNumberScheduled: 1, currentNumberScheduled: 1, updatedNumberScheduled: 1, numberAvailable: 1, numberMisscheduled: 1"
	)
	// The pods were created at eleven.
	downBefore := nodeB("Unknown", "10:00:00")
	downAfter := nodeB("False", "11:00:20")
	earlyClock := runningStatus + `, conditions: [{type: Ready, status: "False", lastTransitionTime: "2026-01-01T10:59:00Z"}]`
	for _, c := range []struct {
		name, status, pod, node, denied string
		want                            result.Outcome
	}{
		{"it was down before", tolerated, newDaemon("b", ""), downBefore, "", result.Succeeded},
		{"it was down before, and keeps its old pod", leftOut, oldDaemon("b", ""), downBefore, "", result.Succeeded},
		{"the same, and nodes cannot be read", leftOut, oldDaemon("b", ""), downBefore, "nodes", result.Succeeded},
		{"it went down long after", tolerated, newDaemon("b", runningStatus), nodeB("Unknown", "11:50:00"), "", result.Succeeded},
		{"it is ready", tolerated, newDaemon("b", ""), nodeB("True", "10:00:00"), "", result.DeadlineExceeded},
		{"nodes cannot be read", tolerated, newDaemon("b", ""), downBefore, "nodes", result.DeadlineExceeded},
		{"its new pod crashes", tolerated, newDaemon("b", crashingStatus), downBefore, "", result.Failed},
		{"it went down as its new pod started", leftOut, newDaemon("b", runningStatus), downAfter, "", result.DeadlineExceeded},
		{"the same, with a slow clock, and nodes cannot be read", leftOut, newDaemon("b", earlyClock), downAfter, "nodes", result.DeadlineExceeded},
		{"pods cannot be read", leftOut, newDaemon("b", crashingStatus), downAfter, "pods", result.Error},
	} {
		t.Run(c.name, func(t *testing.T) {
			view := without(c.denied).Add(t, "pods", newDaemon("a", readyStatus), c.pod).Add(t, "nodes", c.node)
			assert.Equal(t, c.want, outcomeOf(readWeb(t, view, "DaemonSet", "", "observedGeneration: 2, "+c.status)))
		})
	}
}

func TestALostNodeIsTakenOffTheGoalOnce(t *testing.T) {
	read := func(status string, more ...string) *workload.Reading {
		view := withPods(t, append(more, newDaemon("a", readyStatus), oldDaemon("b", ""))...).Add(t, "nodes", nodeB("Unknown", "10:00:00"))
		return readWeb(t, view, "DaemonSet", "", "observedGeneration: 2, updatedNumberScheduled: 1, "+status)
	}
	onePodMissing := read("desiredNumberScheduled: 2, currentNumberScheduled: 1, numberAvailable: 1, numberMisscheduled: 1")
	assert.Equal(t, result.DeadlineExceeded, outcomeOf(onePodMissing))

	blocked := read("desiredNumberScheduled: 3, currentNumberScheduled: 3, numberAvailable: 2", oldDaemon("c", readyStatus))
	assert.Equal(t, result.DeadlineExceeded, outcomeOf(blocked))
	require.NotEmpty(t, blocked.Causes)
	assert.Equal(t, result.ReasonNodeNotReady, blocked.Causes[0].Reason)
}

func TestAnOldPodOnALostNodeIsNoPause(t *testing.T) {
	read := func(status string, more ...string) *workload.Reading {
		view := withPods(t, append(more, newDaemon("a", readyStatus), oldDaemon("b", ""))...).Add(t, "nodes", nodeB("Unknown", "10:00:00"))
		return readWeb(t, view, "DaemonSet", "updateStrategy: {type: OnDelete}", "observedGeneration: 2, updatedNumberScheduled: 1, "+status)
	}
	assert.Equal(t, result.Succeeded, outcomeOf(read("desiredNumberScheduled: 2, currentNumberScheduled: 2, numberAvailable: 1")))

	oneMoreToDelete := read("desiredNumberScheduled: 3, currentNumberScheduled: 3, numberAvailable: 2", oldDaemon("c", readyStatus))
	assert.Equal(t, result.Paused, outcomeOf(oneMoreToDelete))
	assert.Empty(t, oneMoreToDelete.Causes)
}

func TestADaemonSetWithNoNode(t *testing.T) {
	template := func(pool string) string {
		return `template: {metadata: {labels: {app: web}}, spec: {nodeSelector: {pool: ` + pool + `}, containers: [{name: app}]}}`
	}
	revision := func(number int, pool string) string {
		return fmt.Sprintf(`{metadata: {name: r%d, labels: {app: web}, ownerReferences: [{uid: web-uid, controller: true}]},
  revision: %[1]d, data: {spec: {%s}}}`, number, template(pool))
	}
	const cpuNode = "{metadata: {name: a, labels: {pool: cpu}}}"
	const lostGPUNode = "{metadata: {name: a, labels: {pool: gpu}}, spec: {taints: [{key: node.kubernetes.io/not-ready, effect: NoSchedule}]}}"
	for _, c := range []struct {
		name         string
		history      []string
		node, denied string
		want         result.Outcome
	}{
		{"its pool is empty", []string{revision(1, "gpu")}, cpuNode, "", result.Succeeded},
		{"the same, and nodes cannot be read", []string{revision(1, "gpu")}, cpuNode, "nodes", result.Succeeded},
		{"it moved from one empty pool to another", []string{revision(1, "tpu"), revision(2, "gpu")}, cpuNode, "", result.Succeeded},
		{"every node of its pool is down", []string{revision(1, "gpu")}, lostGPUNode, "", result.DeadlineExceeded},
		{"it moved from a pool with nodes", []string{revision(1, "cpu"), revision(2, "gpu")}, cpuNode, "", result.Failed},
		{"it moved, and nodes cannot be read", []string{revision(1, "cpu"), revision(2, "gpu")}, cpuNode, "nodes", result.Error},
		{"its history cannot be read", nil, cpuNode, "controllerrevisions", result.Error},
		{"its history has been trimmed", []string{revision(2, "gpu")}, cpuNode, "", result.Error},
	} {
		t.Run(c.name, func(t *testing.T) {
			view := (&workloadtest.View{Denied: []string{c.denied}}).Add(t, "controllerrevisions", c.history...).Add(t, "nodes", c.node)
			assert.Equal(t, c.want, outcomeOf(readWeb(t, view, "DaemonSet", template("gpu"), "observedGeneration: 2")))
		})
	}
}
