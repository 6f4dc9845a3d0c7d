package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
)

// breakPod makes Deployment web, which is rolled out, take on a pod spec that cannot work.
func (s scene) breakPod(image string, edit func(*corev1.PodSpec)) {
	s.t.Helper()
	web := webDeployment(1)
	s.Roll(web)
	web.Spec.Template.Spec.Containers[0].Image = image
	if edit != nil {
		edit(&web.Spec.Template.Spec)
	}
	s.Apply(web)
}

func needsSecret(pod *corev1.PodSpec) {
	pod.Containers[0].Env = []corev1.EnvVar{{Name: "PASSWORD", ValueFrom: &corev1.EnvVarSource{
		SecretKeyRef: &corev1.SecretKeySelector{LocalObjectReference: corev1.LocalObjectReference{Name: "db-login"}, Key: "password"},
	}}}
}

func TestLastingPodFaultFailsAfterTheGrace(t *testing.T) {
	for name, c := range map[string]struct {
		image    string
		edit     func(*corev1.PodSpec)
		headline string
		log      string
	}{
		"crash loop":        {image: "web:v2-exit.3", headline: "exited with code 3", log: kubelet.CrashLine},
		"exit with code 0":  {image: "web:v2-exit.0", headline: "exited with code 0", log: kubelet.StartLine},
		"liveness probe":    {image: "web:v2-liveness-unready", headline: "Liveness probe failed", log: kubelet.StartLine},
		"out of memory":     {image: "web:v2-oom", headline: "out of memory", log: kubelet.StartLine},
		"command not found": {image: "web:v2-nocommand", headline: "no such file or directory"},
		"image missing":     {image: "web:v2-missing", headline: "not found"},
		"secret missing":    {image: "web:v2", edit: needsSecret, headline: "db-login"},
		"init container": {image: "web:v2", headline: "init container migrate", log: kubelet.CrashLine, edit: func(pod *corev1.PodSpec) {
			pod.InitContainers = []corev1.Container{{Name: "migrate", Image: "migrate:v2-crash"}}
		}},
		"second container": {image: "web:v2", headline: "container proxy", log: kubelet.CrashLine, edit: func(pod *corev1.PodSpec) {
			pod.Containers = append(pod.Containers, corev1.Container{Name: "proxy", Image: "proxy:v2-crash"})
		}},
		"root image": {image: "web:v2-root", headline: "runAsNonRoot", edit: func(pod *corev1.PodSpec) {
			pod.SecurityContext = &corev1.PodSecurityContext{RunAsNonRoot: new(true)}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.breakPod(c.image, c.edit)
			run := s.wait("deploy/web", "--fault-grace=5s").ends(result.Failed)
			assert.GreaterOrEqual(t, run.Elapsed, 5*time.Second)
			assert.Contains(t, run.Headline(), c.headline)
			assert.Contains(t, leadingCause(t, run).LogTail, c.log)
			assert.NotContains(t, run.Summary, "unable to retrieve container logs")
			assert.NotContains(t, run.Summary, "ClusterDNS")
		})
	}
}

func TestMalformedImageFailsAtOnce(t *testing.T) {
	s := newScene(t)
	s.breakPod("Web::v2", nil)
	run := s.wait("deploy/web", "--fault-grace=1h").ends(result.Failed)
	assert.Equal(t, "InvalidImageName", run.Result.Reason)
	assert.True(t, run.Target("web").Serving)
}

func TestFaultThatIsLeftToTheDeadline(t *testing.T) {
	for name, c := range map[string]struct {
		image    string
		edit     func(*corev1.PodSpec)
		headline string
	}{
		"unschedulable": {image: "web:v2-unschedulable", headline: "Insufficient cpu"},
		"volume missing": {image: "web:v2", headline: "settings", edit: func(pod *corev1.PodSpec) {
			pod.Volumes = []corev1.Volume{{Name: "config", VolumeSource: corev1.VolumeSource{
				ConfigMap: &corev1.ConfigMapVolumeSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}},
			}}}
		}},
		"readiness gate": {image: "web:v2", headline: "example.com/registered", edit: func(pod *corev1.PodSpec) {
			pod.ReadinessGates = []corev1.PodReadinessGate{{ConditionType: "example.com/registered"}}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.breakPod(c.image, c.edit)
			run := s.wait("deploy/web", roomyDeadline, "--fault-grace=1s").ends(result.DeadlineExceeded)
			assert.Contains(t, run.Headline(), c.headline)
		})
	}
}

func TestEvictedPodIsNoFault(t *testing.T) {
	s := newScene(t)
	evicted := s.update(webDeployment(1), "web:v2-unready")
	gate := s.wait("deploy/web", "--fault-grace=1s").after(seenRolling)
	s.Behave(evicted, "evicted")
	replacement := s.AwaitPods(1, func(pod *corev1.Pod) bool { return testbed.WithImage("web:v2-unready")(pod) && pod.UID != evicted.UID })[0]
	gate.RequireRunningFor(shortLimit)
	s.Behave(replacement, "ready")
	gate.ends(result.Succeeded)
}

func TestFaultThatHealsWithinTheGraceSucceeds(t *testing.T) {
	t.Run("crash loop", func(t *testing.T) {
		s := newScene(t)
		s.breakPod("web:v2-recover.4", nil)
		s.wait("deploy/web").ends(result.Succeeded)
	})
	t.Run("secret that comes late", func(t *testing.T) {
		s := newScene(t)
		s.breakPod("web:v2", needsSecret)
		gate := s.wait("deploy/web").after("CreateContainerConfigError")
		s.ApplyYAML("{apiVersion: v1, kind: Secret, metadata: {name: db-login}, stringData: {password: x}}")
		gate.ends(result.Succeeded)
	})
}

func TestWithoutFailFastACrashLoopIsLeftToTheDeadline(t *testing.T) {
	s := newScene(t)
	s.update(webDeployment(1), "web:v2-crash")
	s.AwaitPods(1, hasRestarted(3))
	run := s.wait("deploy/web", "--fail-fast=false", "--fault-grace=1s", shortDeadline).ends(result.DeadlineExceeded)
	assert.Equal(t, "CrashLoopBackOff", leadingCause(t, run).Reason)
}

func TestCrashingOldPodsDoNotFailTheFix(t *testing.T) {
	s, web := newScene(t), testbed.Deployment("web", 2, "web:v1-crash")
	s.Apply(web)
	s.AwaitPods(2, hasRestarted(3))
	s.SetImage(web, "web:v2-slow.4s")
	s.wait("deploy/web", "--fault-grace=1s").ends(result.Succeeded)
}

func TestPodsOfAnotherWorkloadWithTheSameLabelsAreNotJudged(t *testing.T) {
	s, canary := newScene(t), testbed.Deployment("web", 1, "web:v9-crash")
	canary.Name = "web-canary"
	s.Apply(canary)
	s.AwaitPods(1, hasRestarted(3))
	s.Apply(testbed.Deployment("web", 1, "web:v1-slow.4s"))
	s.wait("deploy/web", "--fault-grace=1s").ends(result.Succeeded)
}

func TestPodsThatShareACauseAreGrouped(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Deployment("web", 4, "web:v1-exit.3"))
	s.AwaitPods(4, hasRestarted(3))
	run := s.wait("deploy/web", shortGrace).ends(result.Failed)

	require.Len(t, run.Target("web").Causes, 1)
	cause := leadingCause(t, run)
	assert.Equal(t, "CrashLoopBackOff", run.Result.Reason)
	assert.Equal(t, 4, cause.Count)
	assert.Equal(t, new(3), cause.ExitCode)
	assert.False(t, run.Target("web").Serving)
	assert.Empty(t, run.Target("web").RollbackCommand, "a first release has nothing to go back to")
}

func TestLogLines(t *testing.T) {
	s := newScene(t)
	var lines []string
	for i := range 50 {
		lines = append(lines, fmt.Sprintf("line %d", i))
	}
	s.SetLog(strings.Join(lines, "\n") + "\n")
	s.Apply(testbed.Deployment("web", 1, "web:v1-crash"))
	s.AwaitPods(1, hasRestarted(3))
	for flag, count := range map[string]int{"--fail-fast": 20, "--log-lines=3": 3, "--log-lines=0": 0} {
		run := s.wait("deploy/web", "--fault-grace=1s", flag).ends(result.Failed)
		assert.Equal(t, strings.Join(lines[50-count:], "\n"), strings.TrimSpace(leadingCause(t, run).LogTail), flag)
	}
}

func TestQuotaIsTheFirstCause(t *testing.T) {
	for target, workload := range map[string]api.Object{
		"deploy/web": webDeployment(2),
		"sts/web":    testbed.StatefulSet("web", 2, "web:v1"),
		"ds/web":     testbed.DaemonSet("web", "web:v1"),
		"job/web":    testbed.Job("web", "web:v1"),
	} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.limitPods(0)
			s.Apply(workload)
			run := s.wait(target, shortGrace).ends(result.Failed)
			assert.Contains(t, leadingCause(t, run).Message, "exceeded quota: pod-budget")
			assert.Contains(t, run.Headline(), "exceeded quota")
		})
	}
}

func TestQuotaThatBlocksAnUpdate(t *testing.T) {
	s, web := newScene(t), webDeployment(2)
	s.Roll(web)
	s.limitPods(2)
	s.SetImage(web, "web:v2")
	run := s.wait("deploy/web", roomyDeadline).ends(result.DeadlineExceeded)
	assert.Contains(t, leadingCause(t, run).Message, "exceeded quota")
	assert.True(t, run.Target("web").Serving)
}

func TestQuotaThatOldPodsStillHoldIsNoFault(t *testing.T) {
	s, web := newScene(t), testbed.Deployment("web", 1, "web:v1-linger.1h")
	web.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(3600))
	web.Spec.Strategy.RollingUpdate = &appsv1.RollingUpdateDeployment{MaxSurge: new(intstr.FromInt32(0)), MaxUnavailable: new(intstr.FromInt32(1))}
	s.Roll(web)
	s.limitPods(1)
	s.SetImage(web, "web:v2")
	// The new pod may be refused before the old one is told to go.
	s.awaitStopping("web:v1-linger.1h")
	run := s.wait("deploy/web", "--fault-grace=1s", roomyDeadline).ends(result.DeadlineExceeded)
	assert.Contains(t, leadingCause(t, run).Message, "exceeded quota")
}

func TestPodSecurityRefusalIsTheFirstCause(t *testing.T) {
	s, web := newScene(t), webDeployment(1)
	s.Roll(web)
	s.Kubectl("label", "namespace", s.Name, "pod-security.kubernetes.io/enforce=restricted")
	s.awaitRefusal("violates PodSecurity")
	s.SetImage(web, "web:v2")
	assert.Contains(t, s.wait("deploy/web", shortGrace).ends(result.Failed).Headline(), "violates PodSecurity")
}
