package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
)

func TestJobThatCompletes(t *testing.T) {
	s, job := newScene(t), testbed.Job("migrate", "migrate:v1-work.1s")
	job.Spec.Completions, job.Spec.Parallelism = new(int32(3)), new(int32(2))
	s.Apply(job)
	run := s.wait("job/migrate").ends(result.Succeeded)
	assert.EqualValues(t, 3, testbed.Get(s.Namespace, job).Status.Succeeded)
	assert.Empty(t, run.Warnings(), "a Job needs no probe")
}

func TestJobThatFailsEndsTheWaitAtOnce(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Job("migrate", "migrate:v1-exit.3"))
	run := s.wait("job/migrate", "--fault-grace=1h").ends(result.Failed)
	assert.Equal(t, "BackoffLimitExceeded", run.Result.Reason)
	assert.Contains(t, run.Headline(), "code 3")
	assert.Contains(t, leadingCause(t, run).LogTail, kubelet.CrashLine)
}

func TestJobPastItsActiveDeadlineFails(t *testing.T) {
	s, job := newScene(t), testbed.Job("migrate", "migrate:v1-forever")
	job.Spec.ActiveDeadlineSeconds = new(int64(3))
	s.Apply(job)
	assert.Contains(t, s.wait("job/migrate").ends(result.Failed).Headline(), "deadline")
}

func TestRunningJobIsNotStalled(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Job("migrate", "migrate:v1-forever"))
	pod := s.podOf("migrate:v1-forever")
	gate := s.wait("job/migrate", roomyDeadline).after(seenRolling)
	gate.RequireRunningFor(roomyLimit + time.Second)
	s.Behave(pod, "done")
	gate.ends(result.Succeeded)
}

func TestJobWhosePodNeverRunsIsStalled(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Job("migrate", "migrate:v1-unschedulable"))
	assert.Contains(t, s.wait("job/migrate", roomyDeadline).ends(result.DeadlineExceeded).Headline(), "Insufficient cpu")
}

func TestJobWithAMissingImageFailsAfterTheGrace(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Job("migrate", "migrate:v1-missing"))
	assert.Contains(t, s.wait("job/migrate", shortGrace).ends(result.Failed).Headline(), "not found")
}

func TestJobWithASidecarLeftBehindIsStalled(t *testing.T) {
	s, job := newScene(t), testbed.Job("migrate", "migrate:v1")
	pod := &job.Spec.Template.Spec
	pod.Containers = append(pod.Containers, corev1.Container{Name: "mesh-proxy", Image: "proxy:v1-forever"})
	s.Apply(job)
	assert.Contains(t, s.wait("job/migrate", roomyDeadline).ends(result.DeadlineExceeded).Headline(), "mesh-proxy")
}

func TestJobCrashesAreLeftToItsBackoffLimit(t *testing.T) {
	for policy, image := range map[corev1.RestartPolicy]string{
		corev1.RestartPolicyOnFailure: "migrate:v1-recover.6", corev1.RestartPolicyNever: "migrate:v1-recover.1",
	} {
		t.Run(string(policy), func(t *testing.T) {
			s, job := newScene(t), testbed.Job("migrate", image)
			job.Spec.BackoffLimit, job.Spec.Template.Spec.RestartPolicy = new(int32(10)), policy
			s.Apply(job)
			s.wait("job/migrate", "--fault-grace=1s").ends(result.Succeeded)
		})
	}
}

func TestSuspendedJobIsPaused(t *testing.T) {
	s, job := newScene(t), testbed.Job("migrate", "migrate:v1")
	job.Spec.Suspend = new(true)
	s.Apply(job)
	s.wait("job/migrate", "--on-pause=fail").ends(result.Paused)

	gate := s.wait("job/migrate").after(seenPaused)
	s.Patch(job, `{"spec": {"suspend": false}}`)
	gate.ends(result.Succeeded)
}

func TestJobThatIsDeletedAsItFinishesKeepsItsVerdict(t *testing.T) {
	for ending, outcome := range map[string]result.Outcome{"done": result.Succeeded, "crash": result.Failed} {
		t.Run(ending, func(t *testing.T) {
			s, job := newScene(t), testbed.Job("migrate", "migrate:v1-forever")
			job.Spec.TTLSecondsAfterFinished = new(int32(0))
			s.Apply(job)
			pod := s.podOf("migrate:v1-forever")
			gate := s.wait("job/migrate").after(seenRolling)
			// A stopped gate finds the end and the deletion together when it goes on.
			gate.RequireRunningFor(shortLimit)
			gate.Signal(syscall.SIGSTOP)
			s.Behave(pod, ending)
			s.Kubectl("wait", "--for=delete", "job/migrate", "--timeout=2m")
			gate.Signal(syscall.SIGCONT)
			assert.NotEqual(t, "Deleted", gate.ends(outcome).Result.Reason)
		})
	}
}

func TestFailedJobKeepsItsCauseAfterItsPodsAreRemoved(t *testing.T) {
	t.Run("past its backoff limit", func(t *testing.T) {
		s, job := newScene(t), testbed.Job("migrate", "migrate:v1-crash.3s-exit.3")
		job.Spec.BackoffLimit, job.Spec.Template.Spec.RestartPolicy = new(int32(3)), corev1.RestartPolicyOnFailure
		s.Apply(job)
		gate := s.wait("job/migrate")
		run := gate.ends(result.Failed)
		assert.Contains(t, run.Summary, "exited with code 3")
		assert.Contains(t, leadingCause(t, run).LogTail, kubelet.CrashLine)
	})
	for image, cause := range map[string]string{"migrate:v1-unschedulable": "Insufficient cpu", "migrate:v1-missing": "not found"} {
		t.Run(image, func(t *testing.T) {
			s, job := newScene(t), testbed.Job("migrate", image)
			job.Spec.ActiveDeadlineSeconds = new(int64(roomyLimit.Seconds()))
			s.Apply(job)
			assert.Contains(t, s.wait("job/migrate").ends(result.Failed).Summary, cause)
		})
	}
}
