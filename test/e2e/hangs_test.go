package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// These are situations in which `kubectl rollout status` waits for ever, or gives no hint of what is wrong.

func TestStuckScaleUpOfAFinishedDeploymentEnds(t *testing.T) {
	s, web := newScene(t), testbed.Deployment("web", 1, "web:v1-unschedulable")
	s.Apply(web)
	s.Behave(s.AwaitPods(1, func(*corev1.Pod) bool { return true })[0], "ready")
	s.AwaitRolledOut(web)
	// Its controller has called this revision available, and never starts its own deadline again.
	s.Patch(web, `{"spec": {"replicas": 3}}`)
	run := s.wait("deploy/web", roomyDeadline).ends(result.DeadlineExceeded)
	assert.Contains(t, run.Headline(), "Insufficient cpu")
	assert.True(t, run.Target("web").Serving)
}

func TestRecreateThatAnEvictedPodHoldsUpNamesIt(t *testing.T) {
	s := newScene(t)
	web := testbed.Deployment("web", 1, "web:v1-linger.1h")
	web.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	web.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(3600))
	s.Roll(web)
	evicted := s.podOf("web:v1-linger.1h")
	s.Behave(evicted, "evicted")
	running := s.AwaitPods(1, func(pod *corev1.Pod) bool { return pod.UID != evicted.UID && pod.Status.Phase == corev1.PodRunning })[0]
	s.AwaitRolledOut(web)
	s.SetImage(web, "web:v2")
	testbed.Await(s.Namespace, web, func(d *appsv1.Deployment) bool {
		return d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == 0
	})
	// The controller must have come to rest before the last running pod goes.
	assert.NotContains(t, s.wait("deploy/web", shortDeadline).ends(result.DeadlineExceeded).Summary, evicted.Name)
	s.Kubectl("delete", "pod", running.Name, "--force")

	cause := leadingCause(t, s.wait("deploy/web", shortDeadline).ends(result.DeadlineExceeded))
	assert.Equal(t, []string{evicted.Name}, cause.Pods)
	assert.Contains(t, cause.Message, "Evicted")
	s.Delete(evicted)
	s.wait("deploy/web").ends(result.Succeeded)
}

func TestUnchangedDeploymentThatHasSinceBrokenFails(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	pod := s.podOf("web:v1")
	s.Behave(pod, "crash")
	s.AwaitPods(1, hasRestarted(3))
	assert.False(t, s.wait("deploy/web", shortGrace).ends(result.Failed).Target("web").Serving)
}

func TestDeploymentThatIsCreatedPaused(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	web.Spec.Paused = true
	s.Apply(web)
	assert.False(t, s.wait("deploy/web", "--on-pause=fail").ends(result.Paused).Target("web").Serving)
}

func TestOldPodThatNeverStopsIsNamed(t *testing.T) {
	recreated := testbed.Deployment("web", 1, "web:v1")
	recreated.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	for target, workload := range map[string]api.Object{
		"deploy/web": recreated, "sts/web": testbed.StatefulSet("web", 1, "web:v1"), "ds/web": testbed.DaemonSet("web", "web:v1"),
	} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.Roll(workload)
			s.Patch(workload, `{"spec": {"template": {"spec": {"terminationGracePeriodSeconds": 3600}}}}`)
			s.AwaitRolledOut(workload)
			s.SetImage(workload, "web:v2-linger.1h")
			s.AwaitRolledOut(workload)
			s.SetImage(workload, "web:v3")
			s.AwaitObserved(workload)
			stuck := s.awaitStopping("web:v2-linger.1h").Name
			assert.Contains(t, s.wait(target, shortDeadline).ends(result.DeadlineExceeded).Summary, stuck)
		})
	}
}

func TestEvictedOldPodsDoNotHoldUpWaitOldPods(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	s.Roll(web)
	s.Behave(s.podOf("web:v1"), "evicted")
	s.AwaitPods(2, testbed.WithImage("web:v1"))
	s.SetImage(web, "web:v2")
	s.wait("deploy/web", "--wait-old-pods").ends(result.Succeeded)
}

func TestAdmissionPolicyRefusalIsTheFirstCause(t *testing.T) {
	s, db := newScene(t), testbed.StatefulSet("db", 1, "db:v1")
	s.Roll(db)
	s.ApplyYAML(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [pods]}]
  validations: [{expression: "false", message: images must be signed}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, s.Name))
	s.awaitRefusal("images must be signed")
	s.SetImage(db, "db:v2")
	assert.Contains(t, s.wait("sts/db", shortGrace).ends(result.Failed).Headline(), "images must be signed")
}

func TestNodeClockThatIsAheadDoesNotProlongTheProof(t *testing.T) {
	s := newScene(t)
	s.Apply(withoutProbe(testbed.Deployment("web", 1, "web:v1-manual")))
	s.showRunning(s.AwaitPods(1, isScheduled)[0], time.Now().Add(time.Hour), 0)
	s.wait("deploy/web").ends(result.Succeeded)
}

func TestRestartsOfLongAgoAreNoCrashLoop(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Deployment("web", 2, "web:v1-manual"))
	pods := s.AwaitPods(2, isScheduled)
	s.showRunning(pods[0], time.Now().Add(-24*time.Hour), 17)
	gate := s.wait("deploy/web", "--fault-grace=1s").after(seenRolling)
	gate.RequireRunningFor(shortLimit)
	s.Behave(pods[1], "ready")
	gate.ends(result.Succeeded)
}

func isScheduled(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" }

// showRunning gives a manual pod the status of a ready one.
func (s scene) showRunning(pod *corev1.Pod, since time.Time, restarts int) {
	s.t.Helper()
	s.PatchStatus(pod, fmt.Sprintf(`{"status": {"phase": "Running", "conditions": [{"type": "Ready", "status": "True"}],
		"containerStatuses": [{"name": "app", "ready": true, "restartCount": %d, "state": {"running": {"startedAt": %q}}}]}}`,
		restarts, since.UTC().Format(time.RFC3339)))
}
