package e2e

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

const (
	// shortLimit is for a limit that is meant to run out. A slow machine can only make it run out later.
	shortLimit    = 3 * time.Second
	shortDeadline = "--progress-deadline=3s"
	shortGrace    = "--fault-grace=3s"

	// roomyLimit is for a limit that must not run out, so one step of a rollout fits in it on a loaded machine.
	roomyLimit    = 12 * time.Second
	roomyDeadline = "--progress-deadline=12s"
	// roomyTimeout is meant to run out, but not before the gate's first request is answered, which would be Unreachable.
	roomyTimeout = "--timeout=12s"
)

// What the progress output says once the gate has seen a workload in some state.
const (
	seenRolling = `\d+ of \d+ (updated|completions)`
	seenPaused  = `: Paused: `
)

// A scene is one parallel test's namespace in the shared cluster.
type scene struct {
	*testbed.Namespace
	t *testing.T
}

func newScene(t *testing.T) scene {
	t.Helper()
	t.Parallel()
	return newQuietScene(t)
}

// newQuietScene runs beside no other test, for what the gate must do in the second or so after a signal.
func newQuietScene(t *testing.T) scene {
	t.Helper()
	return scene{testbed.Shared(t).Namespace(t), t}
}

// A recordedGate is a run whose recording must replay to the same verdict.
type recordedGate struct {
	*testbed.Process
	t         *testing.T
	recording string
}

func (s scene) start(command string, args ...string) recordedGate {
	s.t.Helper()
	recording := filepath.Join(s.t.TempDir(), "recording.jsonl")
	return recordedGate{s.StartGate(append([]string{command, "--record", recording}, args...)...), s.t, recording}
}

func (s scene) wait(args ...string) recordedGate {
	s.t.Helper()
	return s.start("wait", args...)
}

func (s scene) status(args ...string) recordedGate {
	s.t.Helper()
	return s.start("status", args...)
}

// after returns once the gate has printed something that matches.
func (g recordedGate) after(pattern string) recordedGate {
	g.t.Helper()
	g.AwaitOutput(pattern)
	return g
}

// ends requires an outcome of the run and of its replay.
func (g recordedGate) ends(outcome result.Outcome) testbed.Run {
	g.t.Helper()
	return g.replayed(g.Wait().Require(outcome))
}

func (g recordedGate) replayed(live testbed.Run) testbed.Run {
	g.t.Helper()
	replay := testbed.Command{Args: []string{"replay", g.recording}}.Run(g.t).RequireExit(live.Result.Outcome, live.ExitCode)
	require.Equal(g.t, live.Result.Verdict, replay.Result.Verdict, "verdict of the replay")
	require.Len(g.t, replay.Result.Targets, len(live.Result.Targets))
	for i, target := range live.Result.Targets {
		again := replay.Result.Targets[i]
		require.Equal(g.t, target.Verdict, again.Verdict, "replayed verdict on %s", target.Name)
		require.Equal(g.t, target.Replicas, again.Replicas, "replayed replicas of %s", target.Name)
	}
	return live
}

// update rolls a workload out as it is, changes its image, and returns once its controller has seen that
// and the kubelet has a new pod.
func (s scene) update(workload api.Object, image string) (newPod *corev1.Pod) {
	s.t.Helper()
	s.Roll(workload)
	s.SetImage(workload, image)
	s.AwaitObserved(workload)
	return s.podOf(image)
}

func (s scene) podOf(image string) *corev1.Pod {
	s.t.Helper()
	return s.AwaitPods(1, testbed.WithImage(image))[0]
}

// awaitEvent returns once an object has an event with this reason.
func (s scene) awaitEvent(object api.Object, reason string) {
	s.t.Helper()
	s.Eventually(func(context.Context) error {
		events := testbed.List(s.Namespace, &corev1.Event{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Event"}}, "")
		if !slices.ContainsFunc(events, func(e *corev1.Event) bool { return e.InvolvedObject.UID == object.GetUID() && e.Reason == reason }) {
			return fmt.Errorf("%s has no %s event", object.GetName(), reason)
		}
		return nil
	})
}

// heal turns pods of an image ready, one after another.
func (s scene) heal(count int, image string) {
	s.t.Helper()
	healed := map[string]bool{}
	for range count {
		pod := s.AwaitPods(1, func(pod *corev1.Pod) bool { return testbed.WithImage(image)(pod) && !healed[string(pod.UID)] })[0]
		healed[string(pod.UID)] = true
		s.Behave(pod, "ready")
	}
}

func (s scene) pause(deployment *appsv1.Deployment) {
	s.t.Helper()
	s.Patch(deployment, `{"spec": {"paused": true}}`)
	s.AwaitObserved(deployment)
}

func (s scene) resume(deployment *appsv1.Deployment) {
	s.t.Helper()
	s.Patch(deployment, `{"spec": {"paused": false}}`)
}

// awaitOwnTimeout returns once the Deployment controller has given up.
func (s scene) awaitOwnTimeout(deployment *appsv1.Deployment) {
	s.t.Helper()
	testbed.Await(s.Namespace, deployment, func(d *appsv1.Deployment) bool {
		for _, condition := range d.Status.Conditions {
			if condition.Reason == "ProgressDeadlineExceeded" {
				return true
			}
		}
		return false
	})
}

// limitPods sets the namespace's quota of pods, and returns once it is enforced.
func (s scene) limitPods(count int64) {
	s.t.Helper()
	quota := &corev1.ResourceQuota{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ResourceQuota"}, ObjectMeta: metav1.ObjectMeta{Name: "pod-budget"},
		Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(count, resource.DecimalSI)}},
	}
	s.Apply(quota)
	testbed.Await(s.Namespace, quota, func(q *corev1.ResourceQuota) bool {
		return q.Status.Hard.Pods().Value() == count && len(q.Status.Used) > 0
	})
}

// awaitRefusal returns once the API server refuses the namespace's pods with this text.
func (s scene) awaitRefusal(text string) {
	s.t.Helper()
	s.Eventually(func(ctx context.Context) error {
		probe := &corev1.Pod{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"}, Spec: testbed.PodTemplate("probe", "probe").Spec}
		probe.Namespace = s.Name
		probe.Name = strings.ToLower(rand.Text())
		if err := s.Cluster.Client.Apply(ctx, probe); !strings.Contains(fmt.Sprint(err), text) {
			return errors.Join(errors.New("the policy is not in force"), err)
		}
		return nil
	})
}

// awaitStopping returns a pod of this image once it is terminating.
func (s scene) awaitStopping(image string) (stopping *corev1.Pod) {
	s.t.Helper()
	s.Eventually(func(context.Context) error {
		for _, pod := range s.Pods("") {
			if pod.DeletionTimestamp != nil && pod.Spec.Containers[0].Image == image {
				stopping = pod
				return nil
			}
		}
		return errors.New("no pod is stopping")
	})
	return stopping
}

// webDeployment is Deployment web at image web:v1. It replaces one pod at a time.
func webDeployment(replicas int32) *appsv1.Deployment {
	web := testbed.Deployment("web", replicas, "web:v1")
	web.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{
		MaxSurge: new(intstr.FromInt32(1)), MaxUnavailable: new(intstr.FromInt32(0)),
	}
	return web
}

func withoutProbe(deployment *appsv1.Deployment) *appsv1.Deployment {
	deployment.Spec.Template.Spec.Containers[0].ReadinessProbe = nil
	return deployment
}

func hasRestarted(times int32) func(*corev1.Pod) bool {
	return func(pod *corev1.Pod) bool {
		return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].RestartCount >= times
	}
}

// leadingCause is the first cause of the run's first target.
func leadingCause(t *testing.T, run testbed.Run) result.Cause {
	t.Helper()
	require.NotEmpty(t, run.Result.Targets)
	require.NotEmpty(t, run.Result.Targets[0].Causes)
	return run.Result.Targets[0].Causes[0]
}
