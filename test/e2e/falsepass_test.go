package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
)

// These are situations in which a workload's counters look finished, or nearly, when it is not.

func TestUnprobedCrashLoopFailsOnEveryKind(t *testing.T) {
	stateful, daemons := testbed.StatefulSet("web", 2, "web:v1-crash.2s"), testbed.DaemonSet("web", "web:v1-crash.2s")
	stateful.Spec.Template.Spec.Containers[0].ReadinessProbe = nil
	daemons.Spec.Template.Spec.Containers[0].ReadinessProbe = nil
	guarded := withoutProbe(testbed.Deployment("web", 1, "web:v1-crash.2s"))
	guarded.Spec.MinReadySeconds = 60
	for target, workload := range map[string]api.Object{"sts/web": stateful, "ds/web": daemons, "deploy/web": guarded} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.Apply(workload)
			s.wait(target, shortGrace).ends(result.Failed)
		})
	}
}

func TestUnprobedSidecarThatKeepsExitingFails(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	web.Spec.Template.Spec.InitContainers = []corev1.Container{{
		Name: "proxy", Image: "proxy:v1-crash.2s", RestartPolicy: new(corev1.ContainerRestartPolicyAlways),
	}}
	s.Roll(web)
	assert.Contains(t, s.wait("deploy/web", shortGrace).ends(result.Failed).Headline(), "proxy")
}

func TestProbedContainerThatIsReadyBetweenCrashesFails(t *testing.T) {
	s := newScene(t)
	pod := s.update(webDeployment(1), "web:v2-crash.2s")
	s.AwaitPods(1, hasRestarted(1))
	gate := s.wait("deploy/web", roomyDeadline, "--fault-grace=8s").after(seenRolling)
	s.Behave(pod, "ready-crash.2s")
	run := gate.replayed(gate.Wait())
	assert.Contains(t, []result.Outcome{result.Failed, result.DeadlineExceeded}, run.Result.Outcome)
	assert.Contains(t, leadingCause(t, run).LogTail, kubelet.CrashLine)
}

func TestDaemonSetThatSurges(t *testing.T) {
	s, agent := newScene(t), testbed.DaemonSet("agent", "agent:v1")
	agent.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{
		MaxSurge: new(intstr.FromString("100%")), MaxUnavailable: new(intstr.FromInt32(0)),
	}
	s.Roll(agent)
	// The status describes each node's oldest pod, and creation times are in whole seconds.
	time.Sleep(time.Second)
	s.SetImage(agent, "agent:v2-unready")
	s.AwaitPods(2, testbed.WithImage("agent:v2-unready"))
	assert.True(t, s.wait("ds/agent", shortDeadline).ends(result.DeadlineExceeded).Target("agent").Serving)
	s.heal(2, "agent:v2-unready")
	s.wait("ds/agent").ends(result.Succeeded)
}

func TestSurgeThatFillsTheCountersDoesNotPass(t *testing.T) {
	s, web := newScene(t), webDeployment(2)
	web.Spec.Strategy.RollingUpdate.MaxSurge = new(intstr.FromString("100%"))
	s.update(web, "web:v2-unready")
	s.AwaitPods(2, testbed.WithImage("web:v2-unready"))
	testbed.Await(s.Namespace, web, func(d *appsv1.Deployment) bool { return d.Status.UpdatedReplicas == 2 })
	for _, viewer := range []scene{s, s.getOnly()} {
		target := viewer.wait("deploy/web", shortDeadline).ends(result.DeadlineExceeded).Target("web")
		assert.Equal(t, result.Replicas{Desired: 2, Updated: 2, Ready: 2, Available: 2, Old: 2}, target.Replicas)
	}
}

func TestOldPodsOutliveTheirReplicaSet(t *testing.T) {
	s, web := newScene(t), testbed.Deployment("web", 1, "web:v1-linger.1h")
	web.Spec.RevisionHistoryLimit = new(int32(0))
	web.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(3600))
	s.update(web, "web:v2")
	s.AwaitRolledOut(web)
	s.wait("deploy/web", "--wait-old-pods", roomyTimeout).ends(result.TimedOut)
}

func TestPartitionCountsFromTheFirstOrdinal(t *testing.T) {
	s, db := newScene(t), partitionedSet(1)
	db.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 5}
	s.update(db, "db:v2-unready")
	gate := s.wait("sts/db").after(seenRolling)
	s.heal(1, "db:v2-unready")
	gate.RequireRunningFor(shortLimit)
	s.heal(2, "db:v2-unready")
	assert.Equal(t, "PartitionReached", gate.ends(result.Succeeded).Result.Reason)
}

func TestPodOfAnAbandonedOrdinalFillsNoPlace(t *testing.T) {
	s, db := newScene(t), testbed.StatefulSet("db", 1, "db:v1")
	s.Roll(db)
	s.limitPods(1)
	s.Patch(db, `{"spec": {"ordinals": {"start": 5}}}`)
	s.AwaitObserved(db)
	s.awaitEvent(testbed.Get(s.Namespace, db), "FailedCreate")
	assert.Contains(t, s.wait("sts/db", shortGrace).ends(result.Failed).Headline(), "exceeded quota")
	assert.Contains(t, s.getOnly().wait("sts/db").ends(result.Error).Headline(), "permission to list pods")
}

func TestPodOfALowerOrdinalDoesNotFillThePartition(t *testing.T) {
	s, db := newScene(t), partitionedSet(2)
	s.update(db, "db:v2-unready")
	s.wait("sts/db", shortDeadline).ends(result.DeadlineExceeded)
	s.getOnly().wait("sts/db", shortDeadline).ends(result.DeadlineExceeded)
}

func TestSelectorWithExpressionsFindsTheCause(t *testing.T) {
	s, web := newScene(t), testbed.Deployment(strings.Repeat("w", 63), 1, "web:v1-crash")
	web.Spec.Selector = &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{
		{Key: "app", Operator: metav1.LabelSelectorOpExists}, {Key: "track", Operator: metav1.LabelSelectorOpNotIn, Values: []string{"canary"}},
	}}
	s.Apply(web)
	assert.Contains(t, leadingCause(t, s.wait("deploy/"+web.Name, shortGrace).ends(result.Failed)).LogTail, kubelet.CrashLine)
}

func TestOneBadWorkloadAmongManyIsFound(t *testing.T) {
	s := newScene(t)
	for i := range 12 {
		s.Apply(testbed.Deployment(fmt.Sprintf("good-%d", i), 1, "web:v1-slow.2s"))
	}
	s.Apply(testbed.Deployment("bad", 1, "web:v1-crash"))
	run := s.wait("deploy", "-l", "app", "--keep-going", shortGrace).ends(result.Failed)
	require.Len(t, run.Result.Targets, 13)
	for _, target := range run.Result.Targets {
		assert.Equal(t, target.Name != "bad", target.Outcome == result.Succeeded, target.Name)
	}
}

func TestReplicaFromAnAutoscalerDoesNotStandInForACrashingOne(t *testing.T) {
	s := newScene(t)
	web := testbed.Deployment("web", 2, "web:v1-unready")
	s.Apply(web)
	pods := s.AwaitPods(2, testbed.WithImage("web:v1-unready"))
	s.Behave(pods[0], "ready")
	s.Behave(pods[1], "crash")
	gate := s.wait("deploy/web", "--fault-grace=12s").after(seenRolling)
	s.Patch(web, `{"spec": {"replicas": 3}}`)
	added := s.AwaitPods(1, func(pod *corev1.Pod) bool { return pod.UID != pods[0].UID && pod.UID != pods[1].UID })[0]
	s.Behave(added, "ready")
	assert.Equal(t, []string{pods[1].Name}, leadingCause(t, gate.ends(result.Failed)).Pods)
}

func TestCrashLoopThatIsReadyAtFirstSightFails(t *testing.T) {
	probed := testbed.Deployment("web", 1, "web:v1-liveness.2s")
	unprobed := withoutProbe(testbed.Deployment("web", 1, "web:v1-crash.2s"))
	unprobed.Spec.MinReadySeconds = 1
	for name, web := range map[string]*appsv1.Deployment{"with a probe": probed, "with minReadySeconds": unprobed} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.Apply(web)
			s.AwaitPods(1, hasRestarted(3))
			s.AwaitRolledOut(web)
			s.status("deploy/web").ends(result.Progressing)
			assert.Equal(t, result.ReasonCrashLoopBackOff, s.wait("deploy/web", shortGrace).ends(result.Failed).Result.Reason)
		})
	}
}

func TestCrashingReleaseThatIsScaledToZeroFails(t *testing.T) {
	for target, workload := range map[string]api.Object{
		"deploy/web": testbed.Deployment("web", 1, "web:v1-exit.3"), "sts/web": testbed.StatefulSet("web", 1, "web:v1-exit.3"),
	} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.Apply(workload)
			gate := s.wait(target).after("code 3")
			s.Patch(workload, `{"spec": {"replicas": 0}}`)
			run := gate.ends(result.Failed)
			assert.Equal(t, result.ReasonScaledToZero, run.Result.Reason)
			assert.Equal(t, new(3), leadingCause(t, run).ExitCode)
		})
	}
}

func TestRemovedOrdinalsDoNotPassWhileNoPodCanBeCreated(t *testing.T) {
	s := newScene(t)
	db := testbed.StatefulSet("db", 1, "db:v1")
	db.Spec.Ordinals = &appsv1.StatefulSetOrdinals{Start: 5}
	s.Roll(db)
	s.limitPods(1)
	s.Patch(db, `{"spec": {"ordinals": null}}`)
	s.awaitEvent(testbed.Get(s.Namespace, db), "FailedCreate")
	assert.Contains(t, s.wait("sts/db", shortGrace).ends(result.Failed).Headline(), "exceeded quota")
}

func TestDaemonSetWhoseNewPodsBringTheirNodesDown(t *testing.T) {
	s := newScene(t)
	nodes := []*corev1.Node{s.AddNode("a"), s.AddNode("b")}
	agent := s.agentOnHealthyNodes("agent:v1")
	s.Apply(agent)
	s.AwaitPods(2, testbed.WithImage("agent:v1"))
	s.SetImage(agent, "agent:v2-crash")
	s.AwaitPods(2, hasRestarted(1))
	during := s.wait("ds/agent", roomyDeadline).after(seenRolling)
	for _, node := range nodes {
		s.LoseNode(node)
	}
	s.awaitNodeCount(agent, 0)
	assert.Contains(t, s.wait("ds/agent", shortDeadline).ends(result.DeadlineExceeded).Summary, "not ready")
	s.getOnly().wait("ds/agent", shortDeadline).ends(result.DeadlineExceeded)
	during.ends(result.DeadlineExceeded)
}

func TestDaemonSetWithATypoInItsNodeSelectorFails(t *testing.T) {
	const typo = `{"spec": {"template": {"spec": {"nodeSelector": {"dsik": "ssd"}}}}}`
	podsGone := func(s scene) {
		s.Eventually(func(context.Context) error {
			if len(s.Pods("")) > 0 {
				return errors.New("a pod is left")
			}
			return nil
		})
	}
	t.Run("by its history", func(t *testing.T) {
		s := newScene(t)
		agent := testbed.DaemonSet("agent", "agent:v1")
		s.Roll(agent)
		s.Patch(agent, typo)
		assert.Equal(t, result.ReasonNoMatchingNode, s.wait("ds/agent").ends(result.Failed).Result.Reason)
		podsGone(s)
		assert.Equal(t, result.ReasonNoMatchingNode, s.withDocumentedRole().wait("ds/agent").ends(result.Failed).Result.Reason)
		assert.Contains(t, s.getOnly().wait("ds/agent").ends(result.Error).Result.Message, "controllerrevisions")
		s.wait("ds/agent", "--allow-empty").ends(result.Succeeded)
	})
	t.Run("with no history", func(t *testing.T) {
		s := newScene(t)
		agent := testbed.DaemonSet("agent", "agent:v1")
		agent.Spec.RevisionHistoryLimit = new(int32(0))
		s.Roll(agent)
		s.Patch(agent, typo)
		podsGone(s)
		run := s.wait("ds/agent").Wait()
		assert.Contains(t, []result.Outcome{result.Failed, result.Error}, run.Result.Outcome)
		assert.Contains(t, run.Result.Message, "--allow-empty")
	})
}
