package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestStatusJudgesOnce(t *testing.T) {
	s := newScene(t)
	s.update(webDeployment(2), "web:v2-unready")
	assert.True(t, s.status("deploy/web").ends(result.Progressing).Target("web").Serving)
	s.wait("deploy/web", "--watch=false").ends(result.Progressing)
	s.heal(2, "web:v2-unready")
	s.AwaitRolledOut(webDeployment(2))
	s.status("deploy/web").ends(result.Succeeded)
}

func TestFirstFailureEndsTheRun(t *testing.T) {
	s := newScene(t)
	s.Roll(testbed.Deployment("done", 1, "done:v1"))
	s.Apply(testbed.Deployment("slow", 1, "slow:v1-unready"), testbed.Deployment("broken", 1, "broken:v1-missing"))
	run := s.wait("deploy", "slow", "broken", "done", shortGrace).ends(result.Failed)
	assert.Equal(t, result.Failed, run.Target("broken").Outcome)
	assert.Equal(t, result.Progressing, run.Target("slow").Outcome)
	assert.Equal(t, result.Succeeded, run.Target("done").Outcome)
	assert.Contains(t, run.Headline(), "broken")
}

func TestKeepGoingFollowsTheOthersToTheirEnd(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Deployment("slow", 1, "slow:v1-unready"), testbed.Deployment("broken", 1, "Broken::v1"))
	gate := s.wait("deploy", "slow", "broken", "--keep-going").after("broken: Failed")
	gate.RequireRunningFor(time.Second)
	s.heal(1, "slow:v1-unready")

	run := gate.ends(result.Failed)
	assert.Equal(t, "InvalidImageName", run.Result.Reason)
	assert.Equal(t, result.Succeeded, run.Target("slow").Outcome)
}

func TestSelectorThatMatchesNothingIsAnError(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	assert.Contains(t, s.Gate("wait", "deploy", "-l", "app=wbe").Require(result.Error).Result.Message, "app=wbe")
}

func TestSignalDuringTheWaitLeavesTheFiles(t *testing.T) {
	for signal, exitCode := range map[syscall.Signal]int{syscall.SIGTERM: 143, syscall.SIGINT: 130} {
		t.Run(signal.String(), func(t *testing.T) {
			s := newQuietScene(t)
			s.update(webDeployment(2), "web:v2-unready")
			gate := s.wait("deploy/web").after(seenRolling)
			gate.Signal(signal)

			run := gate.Wait().RequireExit(result.Cancelled, exitCode)
			assert.Equal(t, 2, run.Target("web").Replicas.Desired)
			assert.Contains(t, run.Headline(), "Cancelled")
			assert.Equal(t, result.Cancelled, testbed.Command{Args: []string{"replay", gate.recording}}.Run(t).Result.Outcome)
		})
	}
}

func TestOutageOfTheAPIServer(t *testing.T) {
	t.Parallel()
	s := scene{testbed.New(t).Namespace(t), t}
	s.update(webDeployment(1), "web:v2-unready")
	impatient := s.wait("deploy/web", "--outage-timeout=3s").after(seenRolling)
	// This one starts last, since its deadline runs until the outage.
	patient := s.wait("deploy/web", roomyDeadline).after(seenRolling)

	s.Cluster.StopAPIServer()
	impatient.ends(result.Unreachable)
	patient.RequireRunningFor(roomyLimit)
	require.NoError(t, s.Cluster.StartAPIServer(t.Context()))
	assert.Greater(t, patient.ends(result.DeadlineExceeded).Elapsed, 2*roomyLimit)
}
