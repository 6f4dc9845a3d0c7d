package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// pausedBeforeUpdate leaves Deployment web paused, with an image that it has not begun to roll out.
func (s scene) pausedBeforeUpdate() *appsv1.Deployment {
	s.t.Helper()
	web := webDeployment(2)
	s.Roll(web)
	s.pause(web)
	s.SetImage(web, "web:v2")
	s.pause(web)
	return web
}

func TestPauseLongerThanTheDeadlineThenResume(t *testing.T) {
	s := newScene(t)
	web := s.pausedBeforeUpdate()
	gate := s.wait("deploy/web", roomyDeadline).after(seenPaused)
	gate.RequireRunningFor(roomyLimit + time.Second)
	s.resume(web)

	target := gate.ends(result.Succeeded).Target("web")
	assert.Greater(t, target.PausedSeconds, roomyLimit.Seconds())
	assert.Equal(t, "2", target.Revision)
}

func TestResumeGrantsAWholeNewDeadline(t *testing.T) {
	s, web := newScene(t), webDeployment(2)
	s.update(web, "web:v2-unready")
	gate := s.wait("deploy/web", roomyDeadline).after(seenRolling)
	gate.RequireRunningFor(roomyLimit / 4)
	s.pause(web)
	gate.after(seenPaused).RequireRunningFor(time.Second)
	resumed := time.Now()
	s.resume(web)

	gate.Wait()
	assert.GreaterOrEqual(t, time.Since(resumed), roomyLimit)
	gate.ends(result.DeadlineExceeded)
}

func TestPauseDoesNotClearATimeout(t *testing.T) {
	for _, policy := range []string{"wait", "succeed"} {
		t.Run(policy, func(t *testing.T) {
			s := newScene(t)
			s.pause(s.timedOutDeployment())
			// Only a verdict drawn at once can come before these limits.
			s.wait("deploy/web", "--on-pause="+policy, "--progress-deadline=1h", "--fault-grace=1h").ends(result.DeadlineExceeded)
		})
	}
}

func TestAPausedDeploymentsRollbackCommandsRun(t *testing.T) {
	s := newScene(t)
	s.pause(s.timedOutDeployment())
	run := s.wait("deploy/web").ends(result.DeadlineExceeded)
	for _, command := range []string{run.Target("web").BeforeRollbackCommand, run.Target("web").RollbackCommand} {
		require.Contains(t, run.Summary, command)
		s.Kubectl(strings.Fields(strings.TrimPrefix(command, "kubectl "))...)
	}
	s.wait("deploy/web", "--progress-deadline=1m").ends(result.Succeeded)
}

func TestOnPause(t *testing.T) {
	for name, c := range map[string]struct {
		flags    []string
		exitCode int
		lasts    time.Duration
	}{
		"succeed":           {[]string{"--on-pause=succeed"}, 0, 0},
		"fail":              {[]string{"--on-pause=fail"}, 5, 0},
		"wait with a limit": {[]string{"--on-pause=wait", "--pause-timeout=3s"}, 5, shortLimit},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.pausedBeforeUpdate()
			gate := s.wait(append(c.flags, "deploy/web")...)
			run := gate.replayed(gate.Wait().RequireExit(result.Paused, c.exitCode))
			assert.GreaterOrEqual(t, run.Elapsed, c.lasts)
			assert.True(t, run.Target("web").Serving)
		})
	}
}

func TestPauseTimeoutOfZeroIsNoLimit(t *testing.T) {
	s := newScene(t)
	web := s.pausedBeforeUpdate()
	gate := s.wait("deploy/web", "--pause-timeout=0").after(seenPaused)
	gate.RequireRunningFor(shortLimit)
	s.resume(web)
	gate.ends(result.Succeeded)
}

func TestPausedButFullyRolledOutSucceeds(t *testing.T) {
	s, web := newScene(t), webDeployment(2)
	s.Roll(web)
	s.pause(web)
	s.wait("deploy/web", "--on-pause=fail").ends(result.Succeeded)
}

func TestAcceptedPauseDoesNotHideAFailingTarget(t *testing.T) {
	s := newScene(t)
	s.pausedBeforeUpdate()
	s.Apply(testbed.Deployment("api", 1, "api:v1-unready"))
	s.wait("deploy/web", "deploy/api", "--on-pause=succeed", shortDeadline).ends(result.DeadlineExceeded)
}

func TestOnDeleteIsAPauseUntilThePodsAreDeleted(t *testing.T) {
	stateful, daemons := testbed.StatefulSet("web", 2, "web:v1"), testbed.DaemonSet("web", "web:v1")
	stateful.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
	daemons.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
	for target, workload := range map[string]api.Object{"sts/web": stateful, "ds/web": daemons} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.Apply(workload)
			s.wait(target, "--on-pause=fail").ends(result.Succeeded)
			s.SetImage(workload, "web:v2")
			assert.Contains(t, s.wait(target, "--on-pause=fail").ends(result.Paused).Headline(), "OnDelete")

			gate := s.wait(target).after(seenPaused)
			for _, pod := range s.AwaitPods(2, testbed.WithImage("web:v1")) {
				s.Delete(pod)
			}
			assert.Equal(t, 2, gate.ends(result.Succeeded).Target("web").Replicas.Updated)
		})
	}
}

func TestFixAppliedDuringAPauseLeavesTheTimeoutBehind(t *testing.T) {
	s := newScene(t)
	web := s.timedOutDeployment()
	s.pause(web)
	s.SetImage(web, "web:v3")
	s.wait("deploy/web", "--on-pause=fail").ends(result.Paused)
}
