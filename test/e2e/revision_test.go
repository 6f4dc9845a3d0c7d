package e2e

import (
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

func TestAnotherRevisionSupersedesTheWait(t *testing.T) {
	for name, c := range map[string]struct {
		workload api.Object
		target   string
		change   []string
	}{
		"new Deployment template":  {webDeployment(2), "deploy/web", []string{"set", "image", "deploy/web", "app=web:v3"}},
		"new StatefulSet template": {testbed.StatefulSet("web", 2, "web:v1"), "sts/web", []string{"set", "image", "sts/web", "app=web:v3"}},
		"new DaemonSet template":   {testbed.DaemonSet("web", "web:v1"), "ds/web", []string{"set", "image", "ds/web", "app=web:v3"}},
		"rollback":                 {webDeployment(2), "deploy/web", []string{"rollout", "undo", "deploy/web"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.update(c.workload, "web:v2-unready")
			gate := s.wait(c.target).after(seenRolling)
			s.Kubectl(c.change...)
			gate.ends(result.Superseded)
		})
	}
}

func TestEditsOutsideTheTemplateDoNotSupersede(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	pod := s.update(web, "web:v2-unready")
	gate := s.wait("deploy/web").after(seenRolling)
	s.Patch(web, `{"metadata": {"annotations": {"owner": "shop"}}, "spec": {"revisionHistoryLimit": 3}}`)
	s.Behave(pod, "ready")
	gate.ends(result.Succeeded)
}

func TestRestartDuringTheWaitIsFollowed(t *testing.T) {
	for name, patch := range map[string]string{
		"kubectl":               `{"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": "2026-01-01T12:00:00Z"}}}`,
		"Reloader's annotation": `{"metadata": {"annotations": {"reloader.stakater.com/last-reloaded-from": "{}"}}}`,
		"Reloader's variable":   `{"spec": {"containers": [{"name": "app", "env": [{"name": "STAKATER_WEB_CONFIGMAP", "value": "1"}]}]}}`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			first := s.update(webDeployment(1), "web:v2-unready")
			gate := s.wait("deploy/web").after(seenRolling)
			s.Kubectl("patch", "deploy/web", "-p", `{"spec": {"template": `+patch+`}}`)
			restarted := s.AwaitPods(1, func(pod *corev1.Pod) bool { return pod.UID != first.UID && testbed.WithImage("web:v2-unready")(pod) })
			s.Behave(restarted[0], "ready")
			assert.Equal(t, "3", gate.ends(result.Succeeded).Target("web").Revision)
		})
	}
}

func TestOnSupersededFollow(t *testing.T) {
	s, web := newScene(t), webDeployment(2)
	s.update(web, "web:v2-unready")
	gate := s.wait("deploy/web", "--on-superseded=follow").after(seenRolling)
	s.SetImage(web, "web:v3")

	run := gate.ends(result.Succeeded)
	assert.Equal(t, "3", run.Target("web").Revision)
	assert.Contains(t, run.Warnings(), "following")
}

func TestDeletionDuringTheWaitFails(t *testing.T) {
	for _, cascade := range []string{"background", "foreground"} {
		t.Run(cascade, func(t *testing.T) {
			s := newScene(t)
			s.update(webDeployment(1), "web:v2-unready-linger.30s")
			gate := s.wait("deploy/web").after(seenRolling)
			s.Kubectl("delete", "deploy/web", "--wait=false", "--cascade="+cascade)
			assert.Equal(t, "Deleted", gate.ends(result.Failed).Result.Reason)
		})
	}
}

func TestWorkloadThatIsBeingDeletedDoesNotPass(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	web.Finalizers = []string{"example.com/hold"}
	s.Roll(web)
	s.Delete(web)
	run := s.wait("deploy/web", shortDeadline).Wait()
	assert.Contains(t, []result.Outcome{result.Failed, result.Error}, run.Result.Outcome)
	assert.NotZero(t, run.ExitCode)
}

func TestRecreationBetweenTwoPollsIsSuperseded(t *testing.T) {
	s, web := newScene(t), testbed.Deployment("web", 1, "web:v1-unready")
	s.Apply(web)
	gate := s.wait("deploy/web", "--poll").after(seenRolling)
	gate.Signal(syscall.SIGSTOP)
	s.Delete(web)
	s.Apply(web)
	gate.Signal(syscall.SIGCONT)
	gate.ends(result.Superseded)
}

func TestExpectImage(t *testing.T) {
	t.Run("holds until it arrives", func(t *testing.T) {
		s, web := newScene(t), webDeployment(2)
		s.Roll(web)
		gate := s.wait("deploy/web", "--expect-image=web:v2").after("waiting for image")
		s.SetImage(web, "web:v1.1")
		gate.AwaitOutput(`web:v1\.1`)
		s.AwaitRolledOut(web)
		s.SetImage(web, "web:v2")
		assert.Equal(t, "3", gate.ends(result.Succeeded).Target("web").Revision)
	})
	t.Run("is not met by a longer tag", func(t *testing.T) {
		s := newScene(t)
		s.Roll(testbed.Deployment("web", 1, "web:v20"))
		run := s.wait("deploy/web", "--expect-image=web:v2", shortDeadline).ends(result.DeadlineExceeded)
		assert.GreaterOrEqual(t, run.Elapsed, shortLimit)
		assert.Contains(t, run.Result.Message, "web:v20")
	})
	t.Run("binds only the targets of its repository", func(t *testing.T) {
		s := newScene(t)
		s.Roll(testbed.Deployment("web", 1, "shop/web:v2"), testbed.Deployment("cache", 1, "redis:7"))
		s.wait("deploy/web", "deploy/cache", "--expect-image=shop/web:v2").ends(result.Succeeded)
	})
	t.Run("binds all if none uses its repository", func(t *testing.T) {
		s := newScene(t)
		s.Roll(testbed.Deployment("web", 1, "shop/web:v2"), testbed.Deployment("cache", 1, "redis:7"))
		s.wait("deploy/web", "deploy/cache", "--expect-image=shop/other:v2", shortDeadline).ends(result.DeadlineExceeded)
	})
}

func TestRevisionFlag(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	s.Roll(web)
	s.wait("deploy/web", "--revision=1").ends(result.Succeeded)
	s.wait("deploy/web", "--revision=2", shortDeadline).ends(result.DeadlineExceeded)

	gate := s.wait("deploy/web", "--revision=2").after("waiting for revision 2")
	s.SetImage(web, "web:v2")
	assert.Equal(t, "2", gate.ends(result.Succeeded).Target("web").Revision)
	s.wait("deploy/web", "--revision=1").ends(result.Superseded)
	// To kubectl, 0 is the latest revision.
	s.wait("deploy/web", "--revision=0").ends(result.Succeeded)
}

func TestAfterRevisionTakesWhatStatusPrinted(t *testing.T) {
	for target, workload := range map[string]api.Object{
		"deploy/web": webDeployment(1), "sts/web": testbed.StatefulSet("web", 1, "web:v1"), "ds/web": testbed.DaemonSet("web", "web:v1"),
	} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.Roll(workload)
			before := s.status(target).ends(result.Succeeded).Target("web").Revision
			s.wait(target, "--after-revision="+before, shortDeadline).ends(result.DeadlineExceeded)

			gate := s.wait(target, "--after-revision="+before).after("waiting for a revision after")
			s.SetImage(workload, "web:v2")
			assert.NotEqual(t, before, gate.ends(result.Succeeded).Target("web").Revision)
		})
	}
}

func TestAppearTimeout(t *testing.T) {
	s := newScene(t)
	assert.Equal(t, "NotFound", s.wait("deploy/web").ends(result.Error).Result.Reason)
	assert.GreaterOrEqual(t, s.wait("deploy/web", "--appear-timeout=3s").ends(result.Error).Elapsed, shortLimit)

	gate := s.wait("deploy/web", "--appear-timeout=1h").after("appear")
	s.Apply(webDeployment(1))
	gate.ends(result.Succeeded)
}
