package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
)

// proofTime is how long a container with no probe must run before it counts.
const proofTime = 10 * time.Second

func TestUnprobedContainerThatKeepsExitingFails(t *testing.T) {
	for _, image := range []string{"web:v2-crash.2s", "web:v2-liveness.2s"} {
		t.Run(image, func(t *testing.T) {
			s, web := newScene(t), withoutProbe(webDeployment(1))
			s.update(web, image)
			s.AwaitRolledOut(web)
			run := s.wait("deploy/web", "--fault-grace=5s").ends(result.Failed)
			assert.Contains(t, leadingCause(t, run).LogTail, kubelet.StartLine)
		})
	}
}

func TestContainerWithOnlyALivenessProbeMustOutlastIt(t *testing.T) {
	s := newScene(t)
	web := withoutProbe(webDeployment(1))
	web.Spec.Template.Spec.Containers[0].LivenessProbe = &corev1.Probe{
		ProbeHandler:                  corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}},
		PeriodSeconds:                 2,
		TerminationGracePeriodSeconds: new(int64(2)),
	}
	applied := time.Now()
	s.Apply(web)
	s.wait("deploy/web").ends(result.Succeeded)
	// Three failures and the grace period take 8 seconds, and a container's age is known only in whole seconds.
	assert.Greater(t, time.Since(applied), proofTime+6*time.Second)
}

func TestUnprobedContainerThatStaysUpSucceedsWithAWarning(t *testing.T) {
	s := newScene(t)
	applied := time.Now()
	s.Apply(withoutProbe(webDeployment(2)))
	// Settling is no stall, so it may outlast the deadline.
	s.AwaitRolledOut(webDeployment(2))
	run := s.wait("deploy/web", shortDeadline).ends(result.Succeeded)
	// The cluster's timestamps are whole seconds.
	assert.GreaterOrEqual(t, time.Since(applied), proofTime-time.Second)
	assert.Contains(t, run.Warnings(), "probe")

	later := s.wait("deploy/web").ends(result.Succeeded)
	for _, event := range later.Target("web").Timeline {
		assert.NotEqual(t, result.StateSettling, event.State, "a rollout that finished earlier must not wait again")
	}
}

func TestExplicitStableForReplacesTheProofTime(t *testing.T) {
	s := newScene(t)
	s.Roll(withoutProbe(webDeployment(1)))
	run := s.wait("deploy/web", "--stable-for=0").ends(result.Succeeded)
	for _, event := range run.Target("web").Timeline {
		assert.NotEqual(t, result.StateSettling, event.State)
	}
}

func TestMinReadySecondsIsAwaited(t *testing.T) {
	stateful := testbed.StatefulSet("web", 1, "web:v1")
	stateful.Spec.MinReadySeconds = 6
	s := newScene(t)
	applied := time.Now()
	s.Apply(stateful)
	s.wait("sts/web").ends(result.Succeeded)
	assert.GreaterOrEqual(t, time.Since(applied), 5*time.Second)
}

func TestStableFor(t *testing.T) {
	const period, flag, settling = roomyLimit, "--stable-for=12s", "must stay"
	t.Run("is no stall", func(t *testing.T) {
		s := newScene(t)
		s.Roll(webDeployment(1))
		assert.GreaterOrEqual(t, s.wait("deploy/web", flag, shortDeadline).ends(result.Succeeded).Elapsed, period)
	})
	t.Run("starts again when a replica turns unready", func(t *testing.T) {
		s := newScene(t)
		s.Roll(webDeployment(2))
		pod := s.podOf("web:v1")
		gate := s.wait("deploy/web", flag).after(settling)
		gate.RequireRunningFor(period / 4)
		s.Behave(pod, "unready")
		gate.AwaitOutput("1 of them available")
		healed := time.Now()
		s.Behave(pod, "ready")
		gate.Wait()
		assert.GreaterOrEqual(t, time.Since(healed), period)
		gate.ends(result.Succeeded)
	})
	t.Run("catches restarts of a pod that stays ready", func(t *testing.T) {
		s := newScene(t)
		s.Roll(testbed.Deployment("web", 1, "web:v1-liveness.2s"))
		s.wait("deploy/web", flag, shortGrace).ends(result.Failed)
	})
	t.Run("never ends well for a flapping pod", func(t *testing.T) {
		s := newScene(t)
		s.Apply(testbed.Deployment("web", 1, "web:v1-flap.1s"))
		s.wait("deploy/web", flag, shortDeadline).ends(result.DeadlineExceeded)
	})
	t.Run("goes on through evictions", func(t *testing.T) {
		s := newScene(t)
		s.Roll(webDeployment(2))
		gate := s.wait("deploy/web", flag).after(settling)
		for gate.Running() {
			s.Delete(s.podOf("web:v1"))
			s.AwaitPods(2, testbed.WithImage("web:v1"))
			s.AwaitRolledOut(webDeployment(2))
			time.Sleep(period / 4)
		}
		gate.ends(result.Succeeded)
	})
}

func TestOldPodsThatLinger(t *testing.T) {
	s, web := newScene(t), testbed.Deployment("web", 1, "web:v1-linger.1h")
	web.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(3600))
	s.Roll(web)
	old := s.podOf("web:v1-linger.1h")
	s.SetImage(web, "web:v2")
	s.wait("deploy/web").ends(result.Succeeded)

	// The grace period is a wait that the user declared, so the deadline does not run.
	gate := s.wait("deploy/web", "--wait-old-pods", shortDeadline).after("earlier revisions")
	gate.RequireRunningFor(shortLimit + time.Second)
	s.Kubectl("delete", "pod", old.Name, "--force")
	gate.ends(result.Succeeded)
}

func TestMinAvailable(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Deployment("web", 4, "web:v1-unready"))
	s.heal(3, "web:v1-unready")
	for _, enough := range []string{"3", "75%"} {
		run := s.wait("deploy/web", "--min-available="+enough).ends(result.Succeeded)
		assert.Equal(t, 3, run.Target("web").Replicas.Available)
	}
	for _, tooMany := range []string{"4", "76%"} {
		s.wait("deploy/web", "--min-available="+tooMany, shortDeadline).ends(result.DeadlineExceeded)
	}
}

func TestMinAvailableDoesNotCountOldPods(t *testing.T) {
	s := newScene(t)
	s.update(webDeployment(4), "web:v2-unready")
	s.wait("deploy/web", "--min-available=1", shortDeadline).ends(result.DeadlineExceeded)
	s.getOnly().wait("deploy/web", "--min-available=1", shortDeadline).ends(result.DeadlineExceeded)
}
