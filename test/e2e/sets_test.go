package e2e

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func partitionedSet(partition int32) *appsv1.StatefulSet {
	db := testbed.StatefulSet("db", 3, "db:v1")
	db.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateStatefulSetStrategy{Partition: &partition}
	return db
}

func TestPartitionIsAGoal(t *testing.T) {
	s := newScene(t)
	pod := s.update(partitionedSet(2), "db:v2-unready")
	s.status("sts/db").ends(result.Progressing)
	gate := s.wait("sts/db").after(seenRolling)
	s.Behave(pod, "ready")

	run := gate.ends(result.Succeeded)
	assert.Equal(t, "PartitionReached", run.Result.Reason)
	assert.Equal(t, result.Replicas{Desired: 3, Updated: 1, Ready: 3, Available: 3, Old: 2}, run.Target("db").Replicas)
}

func TestPartitionThatAllowsNothingIsAPause(t *testing.T) {
	s, db := newScene(t), partitionedSet(3)
	s.Roll(db)
	s.SetImage(db, "db:v2")
	s.wait("sts/db", "--on-pause=fail").ends(result.Paused)

	gate := s.wait("sts/db").after(seenPaused)
	s.Patch(db, `{"spec": {"updateStrategy": {"rollingUpdate": {"partition": 0}}}}`)
	assert.Equal(t, 3, gate.ends(result.Succeeded).Target("db").Replicas.Updated)
}

func TestStatefulSetStuckOnAnOldBrokenPodSaysToDeleteIt(t *testing.T) {
	s, db := newScene(t), testbed.StatefulSet("db", 2, "db:v1")
	s.update(db, "db:v2-unready")
	s.SetImage(db, "db:v3")
	run := s.wait("sts/db", roomyDeadline).ends(result.DeadlineExceeded)
	assert.Contains(t, run.Headline(), "db-1")
	assert.Contains(t, leadingCause(t, run).Message, "delete")
}

func TestWorkloadWithNoReplicasSucceeds(t *testing.T) {
	s, nowhere := newScene(t), testbed.DaemonSet("agent", "agent:v1")
	nowhere.Spec.Template.Spec.NodeSelector[testbed.PoolLabel] = "none"
	s.Apply(withoutProbe(webDeployment(0)), testbed.StatefulSet("db", 0, "db:v1"), nowhere)
	run := s.wait("deploy/web", "sts/db", "ds/agent").ends(result.Succeeded)
	assert.False(t, run.Target("web").Serving)
	for _, target := range run.Result.Targets {
		assert.Equal(t, result.ReasonScaledToZero, target.Reason, target.Name)
		assert.Contains(t, target.Message, "no pod of this revision ran", target.Name)
	}
	s.SetImage(nowhere, "agent:v2")
	s.withDocumentedRole().wait("ds/agent").ends(result.Succeeded)
}

// agentOnOwnNodes returns DaemonSet agent, which runs on the nodes that the test adds.
func (s scene) agentOnOwnNodes(image string) *appsv1.DaemonSet {
	agent := testbed.DaemonSet("agent", image)
	agent.Spec.Template.Spec.NodeSelector[testbed.PoolLabel] = s.Name
	return agent
}

// agentOnHealthyNodes is agentOnOwnNodes without a toleration for lost nodes, which its controller then leaves out.
func (s scene) agentOnHealthyNodes(image string) *appsv1.DaemonSet {
	agent := s.agentOnOwnNodes(image)
	agent.Spec.Template.Spec.Tolerations = []corev1.Toleration{{Key: testbed.PoolLabel, Operator: corev1.TolerationOpExists}}
	agent.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromInt32(2))}
	return agent
}

// awaitNodeCount returns once the controller wants pods on so many nodes. It edits the DaemonSet until then, since
// the loss of a node does not by itself make the controller count them again.
func (s scene) awaitNodeCount(agent *appsv1.DaemonSet, count int32) {
	s.t.Helper()
	s.Eventually(func(context.Context) error {
		current := testbed.Get(s.Namespace, agent)
		if current.Status.DesiredNumberScheduled == count {
			return nil
		}
		s.Patch(agent, fmt.Sprintf(`{"metadata": {"annotations": {"recount": %q}}}`, current.ResourceVersion))
		return fmt.Errorf("it wants pods on %d nodes", current.Status.DesiredNumberScheduled)
	})
}

func TestUndoneDaemonSetPassesWithoutItsHistory(t *testing.T) {
	s := newScene(t).withPermissions("no-history", testbed.Rule("get,list,watch", "apps", "daemonsets"), testbed.Rule("list,watch", "", "pods"))
	agent := testbed.DaemonSet("agent", "agent:v1")
	s.update(agent, "agent:v2-crash")
	s.SetImage(agent, "agent:v1")
	s.wait("ds/agent").ends(result.Succeeded)
}

func TestDaemonSetIsNotHeldUpByALostNode(t *testing.T) {
	s := newScene(t)
	s.AddNode("a")
	lost := s.AddNode("b")
	agent := s.agentOnOwnNodes("agent:v1")
	agent.Spec.UpdateStrategy.RollingUpdate = &appsv1.RollingUpdateDaemonSet{MaxUnavailable: new(intstr.FromInt32(2))}
	s.Apply(agent)
	s.AwaitPods(2, testbed.WithImage("agent:v1"))
	s.AwaitRolledOut(agent)
	s.LoseNode(lost)
	s.SetImage(agent, "agent:v2")
	assert.Contains(t, s.withDocumentedRole().wait("ds/agent").ends(result.Succeeded).Warnings(), lost.Name)
}

func TestDaemonSetBlockedByALostNodeDoesNotPass(t *testing.T) {
	s := newScene(t)
	s.AddNode("a")
	lost := s.AddNode("b")
	agent := s.agentOnOwnNodes("agent:v1")
	s.Apply(agent)
	s.AwaitPods(2, testbed.WithImage("agent:v1"))
	s.AwaitRolledOut(agent)
	s.LoseNode(lost)
	// The lost node uses up maxUnavailable, so the healthy one keeps its old pod.
	testbed.Await(s.Namespace, agent, func(d *appsv1.DaemonSet) bool { return d.Status.NumberAvailable == 1 })
	s.SetImage(agent, "agent:v2")
	s.AwaitObserved(agent)
	cause := leadingCause(t, s.wait("ds/agent", shortDeadline).ends(result.DeadlineExceeded))
	assert.Equal(t, "NodeNotReady", cause.Reason)
	assert.Contains(t, cause.Message, lost.Name)
}

func TestDaemonSetIsNotHeldUpByAJoiningNode(t *testing.T) {
	s := newScene(t)
	s.AddNode("a")
	s.Apply(s.agentOnOwnNodes("agent:v1-unready"))
	first := s.podOf("agent:v1-unready")
	gate := s.wait("ds/agent").after("1 of 1 updated")
	s.AddNode("b")
	gate.AwaitOutput("2 of 2 updated")
	s.Behave(first, "ready")
	assert.NotEmpty(t, gate.ends(result.Succeeded).Warnings())
}

func TestUndoneCanaryDoesNotPassWhileItsPodRemains(t *testing.T) {
	s, db := newScene(t), partitionedSet(2)
	s.update(db, "db:v2-unready")
	s.SetImage(db, "db:v1")
	assert.Contains(t, s.wait("sts/db", roomyDeadline).ends(result.DeadlineExceeded).Summary, "db-2")
}

func TestLostNodeThatTheControllerLeavesOutIsNotExcusedTwice(t *testing.T) {
	s := newScene(t)
	s.AddNode("a")
	s.AddNode("b")
	lost := s.AddNode("c")
	agent := s.agentOnHealthyNodes("agent:v1-linger.4s")
	s.Apply(agent)
	s.AwaitPods(3, testbed.WithImage("agent:v1-linger.4s"))
	s.AwaitRolledOut(agent)
	s.LoseNode(lost)
	s.awaitNodeCount(agent, 2)
	s.SetImage(agent, "agent:v2")

	s.wait("ds/agent").ends(result.Succeeded)
	for _, pod := range s.Pods("") {
		assert.Equal(t, pod.Spec.NodeName != lost.Name, pod.Spec.Containers[0].Image == "agent:v2", pod.Spec.NodeName)
	}
}

func TestPodOnAJoiningNodeDoesNotStandInForABrokenOne(t *testing.T) {
	s := newScene(t)
	s.AddNode("a")
	s.Apply(s.agentOnOwnNodes("agent:v1-unready"))
	broken := s.podOf("agent:v1-unready")
	gate := s.wait("ds/agent", roomyDeadline).after("1 of 1 updated")
	s.AddNode("b")
	s.Behave(s.AwaitPods(1, func(pod *corev1.Pod) bool { return pod.UID != broken.UID })[0], "ready")
	assert.Contains(t, leadingCause(t, gate.ends(result.DeadlineExceeded)).Pods, broken.Name)
}
