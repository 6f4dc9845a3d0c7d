package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// These are about which revision the report offers to go back to.

func everyKindOfWeb(replicas int32, image string) map[string]api.Object {
	web := webDeployment(replicas)
	web.Spec.Template.Spec.Containers[0].Image = image
	return map[string]api.Object{
		"deploy/web": web, "sts/web": testbed.StatefulSet("web", replicas, image), "ds/web": testbed.DaemonSet("web", image),
	}
}

func TestUndoAfterTwoBadReleasesAimsAtTheRevisionThatServes(t *testing.T) {
	for target, workload := range everyKindOfWeb(2, "web:v1") {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.update(workload, "web:v2-crash")
			s.AwaitPods(1, hasRestarted(1))
			s.SetImage(workload, "web:v3-unready")
			s.AwaitObserved(workload)
			run := s.wait(target, shortDeadline).ends(result.DeadlineExceeded)
			assert.Contains(t, run.Target("web").RollbackCommand, "--to-revision=1")
		})
	}
}

func TestNoUndoToTheCrashingReleaseThatWasJustUndone(t *testing.T) {
	for target, workload := range everyKindOfWeb(2, "web:v1") {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			crashing := s.update(workload, "web:v2-crash")
			s.AwaitPods(1, hasRestarted(1))
			s.SetImage(workload, "web:v1")
			s.AwaitObserved(workload)
			// Another target's failure ends the run, as a failed analysis would.
			s.Apply(testbed.Job("smoke", "smoke:v1-forever"))
			gate := s.wait(target, "job/smoke").after(seenRolling)
			if target == "sts/web" {
				s.Delete(crashing)
			}
			s.AwaitRolledOut(workload)
			s.Behave(s.podOf("smoke:v1-forever"), "crash")
			assert.Empty(t, gate.ends(result.Failed).Target("web").RollbackCommand)
			assert.Empty(t, s.wait(target).ends(result.Succeeded).Target("web").RollbackCommand)
		})
	}
}

func TestNoUndoToAFirstReleaseThatCrashedToo(t *testing.T) {
	for target, workload := range everyKindOfWeb(2, "web:v1-crash") {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			if agent, isDaemonSet := workload.(*appsv1.DaemonSet); isDaemonSet {
				// Its controller would replace every broken pod at once, and leave no sign of them.
				agent.Spec.UpdateStrategy.Type = appsv1.OnDeleteDaemonSetStrategyType
			}
			s.Apply(workload)
			s.AwaitPods(1, hasRestarted(1))
			s.SetImage(workload, "web:v2-unready")
			s.AwaitObserved(workload)
			run := s.wait(target, shortDeadline, "--on-pause=fail").Wait()
			assert.NotZero(t, run.ExitCode)
			assert.Empty(t, run.Target("web").RollbackCommand)
			assert.Contains(t, run.Target("web").NoRollbackReason, "known to have served")
		})
	}
}

func TestUndoOfARecreateTakesTheRevisionBefore(t *testing.T) {
	s := newScene(t)
	web := testbed.Deployment("web", 1, "web:v1")
	web.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	s.update(web, "web:v2-crash")
	assert.Contains(t, s.wait("deploy/web", shortGrace).ends(result.Failed).Target("web").RollbackCommand, "--to-revision=1")
}

func TestNoUndoWhenOnlyTheReplicaCountRose(t *testing.T) {
	for target, workload := range map[string]api.Object{"deploy/web": webDeployment(1), "sts/web": testbed.StatefulSet("web", 1, "web:v1")} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.update(workload, "web:v2")
			s.AwaitRolledOut(workload)
			s.wait(target, "--wait-old-pods").ends(result.Succeeded)
			s.limitPods(1)
			s.Patch(workload, `{"spec": {"replicas": 3}}`)
			failed := s.wait(target, shortGrace).ends(result.Failed).Target("web")
			assert.Empty(t, failed.Remedies)
			assert.Empty(t, failed.NoRollbackReason)
		})
	}
}

func TestUndoneStatefulSetDoesNotSayThatItsDeadPodServes(t *testing.T) {
	s := newScene(t)
	db := testbed.StatefulSet("db", 3, "db:v1")
	s.update(db, "db:v2-crash")
	s.SetImage(db, "db:v1")
	s.AwaitObserved(db)
	run := s.wait("sts/db", shortDeadline).ends(result.DeadlineExceeded)
	assert.NotContains(t, run.Summary, "old version is still serving")
	assert.Empty(t, run.Target("db").RollbackCommand)
	assert.Equal(t, []string{"db-2"}, leadingCause(t, run).Pods)
}
