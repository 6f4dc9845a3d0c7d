package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const seenOwnTimeout = "its controller reports ProgressDeadlineExceeded"

// timedOutDeployment leaves Deployment web stuck on web:v2-unready, with its controller's ProgressDeadlineExceeded.
func (s scene) timedOutDeployment() *appsv1.Deployment {
	s.t.Helper()
	web := webDeployment(1)
	// A gate that saw the pod start would take that for progress.
	s.awaitEvent(s.update(web, "web:v2-unready"), "Unhealthy")
	// A controller that counts the new pod only after its timeout would take that back.
	testbed.Await(s.Namespace, web, func(d *appsv1.Deployment) bool { return d.Status.Replicas == 2 && d.Status.UpdatedReplicas == 1 })
	s.setOwnDeadline(web, time.Second)
	s.awaitOwnTimeout(web)
	return web
}

func (s scene) setOwnDeadline(deployment *appsv1.Deployment, deadline time.Duration) {
	s.t.Helper()
	s.Patch(deployment, fmt.Sprintf(`{"spec": {"progressDeadlineSeconds": %.0f}}`, deadline.Seconds()))
}

func TestOwnTimeoutDuringTheWaitEndsIt(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	s.update(web, "web:v2-unready")
	s.setOwnDeadline(web, 2*roomyLimit)
	// The controller's clock gets a head start, so that it runs out before the gate's.
	time.Sleep(roomyLimit)
	run := s.wait("deploy/web").ends(result.DeadlineExceeded)
	assert.Regexp(t, "its controller saw no progress|had already timed out", run.Result.Message)
}

func TestOwnTimeoutIsAWarningUnderAnExplicitDeadline(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	pod := s.update(web, "web:v2-unready")
	gate := s.wait("deploy/web", "--progress-deadline=1h").after(seenRolling)
	s.setOwnDeadline(web, time.Second)
	gate.after(seenOwnTimeout).RequireRunningFor(shortLimit)
	s.Behave(pod, "ready")
	assert.Contains(t, gate.ends(result.Succeeded).Warnings(), "ProgressDeadlineExceeded")
}

func TestOwnTimeoutIsAWarningAfterProgressThatOnlyTheGateCounts(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	pod := s.update(web, "web:v2-pull.1h")
	const deadline = 40 * time.Second
	s.setOwnDeadline(web, deadline)
	gate := s.wait("deploy/web").after(seenRolling)
	gate.RequireRunningFor(deadline / 2)
	s.Behave(pod, "unready")
	gate.after(seenOwnTimeout).RequireRunningFor(time.Second)
	s.Behave(pod, "ready")
	assert.Contains(t, gate.ends(result.Succeeded).Warnings(), "ProgressDeadlineExceeded")
}

func TestOwnTimeoutOfAnEarlierRevisionIsIgnored(t *testing.T) {
	t.Run("after a fix", func(t *testing.T) {
		s := newScene(t)
		web := s.timedOutDeployment()
		s.setOwnDeadline(web, time.Hour)
		gate := s.wait("deploy/web", "--expect-image=web:v3-slow.5s", "--fault-grace=1s").after("waiting for image")
		s.SetImage(web, "web:v3-slow.5s")
		gate.ends(result.Succeeded)
	})
	t.Run("after an undo", func(t *testing.T) {
		s := newScene(t)
		s.setOwnDeadline(s.timedOutDeployment(), time.Hour)
		s.Kubectl("rollout", "undo", "deploy/web")
		s.wait("deploy/web", "--fault-grace=1s").ends(result.Succeeded)
	})
}

func TestOwnTimeoutAtTheStart(t *testing.T) {
	t.Run("gets the grace", func(t *testing.T) {
		s := newScene(t)
		s.setOwnDeadline(s.timedOutDeployment(), time.Hour)
		run := s.wait("deploy/web", shortGrace).ends(result.DeadlineExceeded)
		assert.GreaterOrEqual(t, run.Elapsed, shortLimit)
	})
	t.Run("clears when the cause is fixed", func(t *testing.T) {
		s := newScene(t)
		s.setOwnDeadline(s.timedOutDeployment(), time.Hour)
		gate := s.wait("deploy/web").after(seenRolling)
		s.heal(1, "web:v2-unready")
		gate.ends(result.Succeeded)
	})
	t.Run("is reported at once by status", func(t *testing.T) {
		s := newScene(t)
		s.timedOutDeployment()
		s.status("deploy/web").ends(result.DeadlineExceeded)
	})
}
