package bench

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/bench/load"
	"github.com/rollout-gate/rollout-gate/test/faults/proxy"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// finishedRequests is what finished Deployments cost: themselves, their ReplicaSets, their pods, Flagger's Canaries,
// and the list of API groups that tells whether Flagger is installed.
const finishedRequests = 5

func TestFinishedDeploymentsShareTheirRequests(t *testing.T) {
	t.Parallel()
	ns, counter := counted(t, testbed.Shared(t).Namespace(t))
	targets := deployments(t, ns, 30, goodImage)
	ns.Gate(append([]string{"wait"}, targets...)...).Require(result.Succeeded)
	assert.Len(t, counter.Requests(), finishedRequests)
}

func TestARoleWithoutListFallsBackToGets(t *testing.T) {
	t.Parallel()
	admin := testbed.Shared(t).Namespace(t)
	targets := deployments(t, admin, 10, goodImage)
	ns, counter := counted(t, admin.WithRole("reader",
		testbed.Rule("get", "apps", "deployments"), testbed.Rule("list", "apps", "replicasets"), testbed.Rule("list", "", "pods")))
	ns.Gate(append([]string{"wait"}, targets...)...).Require(result.Succeeded)
	for i := range targets {
		assert.Contains(t, beyondWatches(counter.Requests()), fmt.Sprintf("/apis/apps/v1/namespaces/%s/deployments/web-%d", ns.Name, i))
	}
}

// wait starts the gate on all of the cluster's targets.
func (c loadCluster) wait(flags ...string) *testbed.Process {
	args := slices.Concat([]string{"wait"}, c.Targets(), flags)
	return testbed.Command{Args: args, Kubeconfig: c.kubeconfig(gateClient)}.Start(c.t)
}

// follow has the gate watch the whole of a healthy rollout.
func (c loadCluster) follow() load.Traffic {
	running := c.wait()
	c.awaitWatch(gateClient, "pods")
	c.Play(c.t.Context())
	running.Wait().Require(result.Succeeded)
	return c.Traffic(gateClient)
}

func TestRequestsForFinishedDeploymentsDoNotGrowWithTheirNumber(t *testing.T) {
	for _, targets := range []int{1, 20, 200} {
		cluster := startLoad(t, load.Scenario{Targets: targets, Pods: 2, Finished: true})
		cluster.wait().Wait().Require(result.Succeeded)
		traffic := cluster.Traffic(gateClient)
		assert.Len(t, traffic.Requests, finishedRequests, "%d targets", targets)
		assert.Equal(t, 1, traffic.Count("pods"), "%d targets", targets)
	}
}

func TestUnrelatedPodsAreNeverRead(t *testing.T) {
	for name, scenario := range map[string]load.Scenario{
		"one target":       {Targets: 1},
		"ten on two keys":  {Targets: 10, TwoKeys: true},
		"sixty on one key": {Targets: 60},
	} {
		t.Run(name, func(t *testing.T) {
			scenario.Pods = 1
			scenario.UnrelatedPods = 100
			traffic := startLoad(t, scenario).follow()
			assert.Zero(t, traffic.UnrelatedPods)
		})
	}
}

func TestSelectorsAreSplitWhereOneURLCannotHoldThem(t *testing.T) {
	cluster := startLoad(t, load.Scenario{Targets: 900, Pods: 1, UnrelatedPods: 100, Finished: true})
	cluster.wait().Wait().Require(result.Succeeded)
	traffic := cluster.Traffic(gateClient)
	assert.Zero(t, traffic.UnrelatedPods)
	assert.Equal(t, 3, traffic.Count("pods"), "two selectors, of which the first fills more than a page")
}

func TestAHealthyRolloutSendsEachObjectOnceAndNoLog(t *testing.T) {
	const pods = 400
	traffic := startLoad(t, load.Scenario{Targets: 1, Pods: pods}).follow()
	// Each old pod is listed, its replacement takes seven events, and the new pod is listed to confirm the verdict.
	// The rest is the Deployment and its ReplicaSets.
	const maxObjects = 9*pods + 50
	assert.LessOrEqual(t, traffic.Objects, maxObjects)
	assert.LessOrEqual(t, traffic.Bytes, maxObjects*9000)
	assert.Zero(t, traffic.Count("pods/log"))
}

func TestADaemonSetReadsItsNodesInFewRequests(t *testing.T) {
	traffic := startLoad(t, load.Scenario{Targets: 1, Pods: 400, DaemonSet: true, BatchPercent: 10, Rate: 2000}).follow()
	assert.LessOrEqual(t, traffic.Count("nodes"), 5)
}

func TestRequestsForCausesAreBounded(t *testing.T) {
	for _, pods := range []int{20, 400} {
		cluster := startLoad(t, load.Scenario{Targets: 1, Pods: pods, BatchPercent: 100})
		running := cluster.wait("--fault-grace=2s")
		cluster.awaitWatch(gateClient, "pods")
		cluster.Stall(t.Context(), load.Crash)
		cluster.Report(t.Context(), load.Crash)
		run := running.Wait().Require(result.Failed)
		assert.Equal(t, result.ReasonCrashLoopBackOff, run.Result.Reason)
		assert.Contains(t, run.Summary, load.CrashLog)
		// The gate may start another list and watch of events every two seconds, and a slow machine takes longer.
		allowed := maxCauseRequests + int(run.Elapsed.Seconds())
		assert.LessOrEqual(t, cluster.Traffic(gateClient).Count("events", "pods/log"), allowed, "%d pods", pods)
	}
}

func TestTheCompressedBinaryIsSmall(t *testing.T) {
	assert.Less(t, compressedMB(t), float64(maxCompressedMB))
}

// settle returns once no request has come for some seconds, with watches open.
func settle(ns *testbed.Namespace, counter *proxy.Proxy) {
	ns.Eventually(func(context.Context) error {
		before := len(counter.Requests())
		time.Sleep(3 * time.Second)
		if counter.Watches() == 0 || len(counter.Requests()) > before {
			return errors.New("the requests go on")
		}
		return nil
	})
}

func TestAnIdleWaitOnlyRenewsItsWatches(t *testing.T) {
	for _, count := range []int{1, 40} {
		t.Run(fmt.Sprint(count, " targets"), func(t *testing.T) {
			t.Parallel()
			ns, counter := counted(t, testbed.Shared(t).Namespace(t))
			running := ns.StartGate(append([]string{"wait"}, deployments(t, ns, count, stuckImage)...)...)
			running.AwaitOutput("Rolling")
			settle(ns, counter)
			start := len(counter.Requests())
			watches := counter.Watches()
			assert.LessOrEqual(t, watches, 3+min(count, 20), "one each for Deployments, ReplicaSets and pods, and the events of up to 20 targets")
			assert.LessOrEqual(t, start, finishedRequests+2*watches, "a first look, and a list before each watch")

			counter.EndWatches()
			settle(ns, counter)
			running.RequireRunningFor(5 * time.Second)
			idle := counter.Requests()[start:]
			assert.Empty(t, beyondWatches(idle))
			assert.GreaterOrEqual(t, len(idle), watches)
			assert.Equal(t, watches, counter.Watches())
		})
	}
}
