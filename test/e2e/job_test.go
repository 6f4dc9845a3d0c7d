package e2e

import (
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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

func TestJobWithASidecarLeftBehindEnds(t *testing.T) {
	proxy := corev1.Container{Name: "mesh-proxy", Image: "proxy:v1-forever"}
	work := corev1.Container{Name: "migrator", Image: "migrate:v1"}
	failingWork := corev1.Container{Name: "migrator", Image: "migrate:v1-exit.3"}
	for name, c := range map[string]struct {
		containers []corev1.Container
		outcome    result.Outcome
		says       string
	}{
		"listed last":            {[]corev1.Container{work, proxy}, result.DeadlineExceeded, "default-container"},
		"listed first":           {[]corev1.Container{proxy, work}, result.DeadlineExceeded, "default-container"},
		"beside work that fails": {[]corev1.Container{proxy, failingWork}, result.Failed, "code 3"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			job := testbed.Job("migrate", "")
			job.Spec.Template.Spec.Containers = c.containers
			s.Apply(job)
			run := s.wait("job/migrate", roomyDeadline, shortGrace).ends(c.outcome)
			assert.Regexp(t, "migrator.*mesh-proxy", run.Headline())
			assert.Contains(t, run.Summary, c.says)
		})
	}
}

func TestJobInItsBackOffIsNotStalled(t *testing.T) {
	s := newScene(t)
	job := testbed.Job("migrate", "migrate:v1-recover.2")
	job.Spec.BackoffLimit = new(int32(2))
	s.Apply(job)
	// The controller waits 20 s after the second failure.
	s.wait("job/migrate", roomyDeadline).ends(result.Succeeded)
}

func TestJobWithABadImageEndsWithoutThePermissionToListPods(t *testing.T) {
	s := newScene(t).getOnly()
	s.Apply(testbed.Job("migrate", "migrate:v1-missing"))
	s.wait("job/migrate", shortDeadline).ends(result.DeadlineExceeded)
}

func TestJobThatWasRemovedBeforeFirstSightIsJudgedByItsEvents(t *testing.T) {
	for image, c := range map[string]struct {
		event   string
		outcome result.Outcome
	}{"migrate:v1": {"Completed", result.Succeeded}, "migrate:v1-crash": {"BackoffLimitExceeded", result.Failed}} {
		t.Run(image, func(t *testing.T) {
			s := newScene(t)
			job := testbed.Job("migrate", image)
			s.Apply(job)
			s.awaitEvent(testbed.Get(s.Namespace, job), c.event)
			s.Patch(job, `{"spec": {"ttlSecondsAfterFinished": 0}}`)
			s.Kubectl("wait", "--for=delete", "job/migrate", "--timeout=2m")
			s.withDocumentedRole().wait("job/migrate").ends(c.outcome)
			s.getOnly().wait("job/migrate").ends(result.Error)
		})
	}
}

func TestPodThatDoesNotRestartIsJudgedByItsFinalPhase(t *testing.T) {
	for name, c := range map[string]struct {
		image   string
		policy  corev1.RestartPolicy
		outcome result.Outcome
	}{
		"completed":     {"once:v1-work.2s", corev1.RestartPolicyNever, result.Succeeded},
		"failed":        {"once:v1-crash.2s", corev1.RestartPolicyNever, result.Failed},
		"keeps failing": {"once:v1-crash.1s", corev1.RestartPolicyOnFailure, result.Failed},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			pod := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, Spec: testbed.Job("once", c.image).Spec.Template.Spec}
			pod.Name = "once"
			pod.Spec.RestartPolicy = c.policy
			s.Apply(pod)
			s.wait("pod/once", shortGrace).ends(c.outcome)
			s.wait("pod/once", shortGrace).ends(c.outcome)
		})
	}
}

func TestPodsMayCrashUntilTheMigrationBesideThemEnds(t *testing.T) {
	for ending, outcome := range map[string]result.Outcome{"ready": result.Succeeded, "crash": result.Failed} {
		t.Run(ending, func(t *testing.T) {
			s := newScene(t)
			s.Apply(testbed.Job("migrate", "migrate:v1-forever"), testbed.Deployment("web", 1, "web:v1-crash"))
			migration := s.podOf("migrate:v1-forever")
			web := s.AwaitPods(1, hasRestarted(3))[0]
			gate := s.wait("deploy/web", "job/migrate", shortGrace).after(seenRolling)
			gate.RequireRunningFor(2 * shortLimit)
			s.Behave(web, ending)
			if outcome == result.Succeeded {
				s.AwaitRolledOut(testbed.Deployment("web", 1, ""))
			}
			s.Behave(migration, "done")
			gate.ends(outcome)
		})
	}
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
		s, job := newScene(t), testbed.Job("migrate", "migrate:v1-forever")
		job.Spec.BackoffLimit, job.Spec.Template.Spec.RestartPolicy = new(int32(3)), corev1.RestartPolicyOnFailure
		s.Apply(job)
		gate := s.wait("job/migrate").after(seenRolling)
		s.Behave(s.podOf("migrate:v1-forever"), "crash.3s-exit.3")

		run := gate.ends(result.Failed)
		assert.Contains(t, run.Summary, "exited with code 3")
		assert.Contains(t, leadingCause(t, run).LogTail, kubelet.CrashLine)
	})
	for image, cause := range map[string]string{"migrate:v1-unschedulable": "Insufficient cpu", "migrate:v1-missing": "not found"} {
		t.Run(image, func(t *testing.T) {
			s, job := newScene(t), testbed.Job("migrate", image)
			s.Apply(job)
			gate := s.wait("job/migrate").after(cause)
			s.Patch(job, `{"spec": {"activeDeadlineSeconds": 1}}`)

			assert.Contains(t, gate.ends(result.Failed).Summary, cause)
		})
	}
}
