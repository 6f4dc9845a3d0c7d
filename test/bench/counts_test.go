package bench

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/faults/proxy"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestManyFinishedTargetsCostOneRequestEach(t *testing.T) {
	t.Parallel()
	ns, counter := counted(t, testbed.Shared(t).Namespace(t))
	targets := deployments(t, ns, 50, goodImage)
	ns.Gate(append([]string{"wait"}, targets...)...).Require(result.Succeeded)
	assert.LessOrEqual(t, len(counter.Requests()), len(targets))
}

func TestUnrelatedPodsCostNoBytes(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	target := deployments(t, ns, 1, stuckImage)[0]
	bytesRead := func() float64 {
		through, counter := counted(t, ns)
		through.Gate("wait", target, "--progress-deadline=2s").Require(result.DeadlineExceeded)
		assert.Contains(t, fmt.Sprint(counter.Requests()), "/pods?", "the run must read pods for this to mean anything")
		return float64(counter.Bytes())
	}
	alone := bytesRead()
	unrelatedPods(t, ns, 300)
	assert.LessOrEqual(t, bytesRead(), 1.2*alone)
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
			gate := ns.StartGate(append([]string{"wait"}, deployments(t, ns, count, stuckImage)...)...)
			gate.AwaitOutput("Rolling")
			settle(ns, counter)
			start, watches := len(counter.Requests()), counter.Watches()
			assert.LessOrEqual(t, watches, 3, "one each for Deployments, ReplicaSets and pods")
			assert.LessOrEqual(t, start, count+2*watches, "a first look at each target, and a list before each watch")

			counter.EndWatches()
			settle(ns, counter)
			gate.RequireRunningFor(10 * time.Second)
			idle := counter.Requests()[start:]
			assert.Empty(t, beyondWatches(idle))
			assert.GreaterOrEqual(t, len(idle), watches)
			assert.Equal(t, watches, counter.Watches())
		})
	}
}
