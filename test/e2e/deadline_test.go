package e2e

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

func TestRollingUpdateSucceeds(t *testing.T) {
	for target, workload := range map[string]api.Object{
		"deploy/web": webDeployment(2),
		"sts/web":    testbed.StatefulSet("web", 2, "web:v1"),
		"ds/web":     testbed.DaemonSet("web", "web:v1"),
	} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.update(workload, "web:v2-unready")
			gate := s.wait(target).after(seenRolling)
			s.heal(1, "web:v2-unready")
			gate.RequireRunningFor(time.Second)
			s.heal(2, "web:v2-unready")

			web := gate.ends(result.Succeeded).Target("web")
			assert.Equal(t, result.Replicas{Desired: 2, Updated: 2, Ready: 2, Available: 2}, web.Replicas)
			assert.Equal(t, s.Name, web.Namespace)
			assert.Equal(t, "apps/v1", web.APIVersion)
			assert.True(t, web.Serving)
			assert.NotEmpty(t, web.Revision)
			assert.NotEmpty(t, web.Timeline)
			assert.Empty(t, web.Causes)
		})
	}
}

func TestScalingInMidRolloutSucceeds(t *testing.T) {
	for _, replicas := range []int{2, 6} {
		t.Run(fmt.Sprintf("from 4 to %d", replicas), func(t *testing.T) {
			s, web := newScene(t), webDeployment(4)
			s.Roll(web)
			// A gate that started after the edit could find the rollout nearly over.
			gate := s.wait("deploy/web", "--expect-image=web:v2-slow.2s").after("waiting for image")
			s.SetImage(web, "web:v2-slow.2s")
			gate.after(seenRolling)
			s.Patch(web, fmt.Sprintf(`{"spec": {"replicas": %d}}`, replicas))

			target := gate.ends(result.Succeeded).Target("web")
			assert.Equal(t, "2", target.Revision)
			assert.Equal(t, replicas, target.Replicas.Desired)
			assert.Zero(t, target.Replicas.Old)
		})
	}
}

func TestReplicasAddedDuringTheWaitDoNotHoldItUp(t *testing.T) {
	s, web := newScene(t), testbed.Deployment("web", 2, "web:v1-unready")
	s.Apply(web)
	original := s.AwaitPods(2, testbed.WithImage("web:v1-unready"))
	gate := s.wait("deploy/web").after(seenRolling)
	s.Patch(web, `{"spec": {"replicas": 5}}`)
	gate.AwaitOutput(`of 5 updated`)
	for _, pod := range original {
		s.Behave(pod, "ready")
	}
	assert.Contains(t, gate.ends(result.Succeeded).Warnings(), "scaled from 2 to 5")
}

func TestSteadyRolloutOutlastsSeveralDeadlines(t *testing.T) {
	s, web := newScene(t), webDeployment(14)
	s.Roll(web)
	s.SetImage(web, "web:v2-slow.3s")
	run := s.wait("deploy/web", roomyDeadline).ends(result.Succeeded)
	assert.Greater(t, run.Elapsed, 2*roomyLimit)
}

func TestStalledRolloutEndsAtTheDeadline(t *testing.T) {
	recreated := testbed.Deployment("web", 2, "web:v1")
	recreated.Spec.Strategy.Type = appsv1.RecreateDeploymentStrategyType
	for name, c := range map[string]struct {
		workload api.Object
		target   string
		serving  bool
	}{
		"Deployment":           {webDeployment(2), "deploy/web", true},
		"recreated Deployment": {recreated, "deploy/web", false},
		"StatefulSet":          {testbed.StatefulSet("web", 2, "web:v1"), "sts/web", true},
		"StatefulSet of one":   {testbed.StatefulSet("web", 1, "web:v1"), "sts/web", false},
		"DaemonSet":            {testbed.DaemonSet("web", "web:v1"), "ds/web", true},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			pod := s.update(c.workload, "web:v2-unready")
			s.awaitEvent(pod, "Unhealthy")
			run := s.wait(c.target, shortDeadline).ends(result.DeadlineExceeded)

			target := run.Target("web")
			assert.GreaterOrEqual(t, run.Elapsed, shortLimit)
			assert.Equal(t, shortLimit.Seconds(), target.ProgressDeadlineSeconds)
			assert.Equal(t, c.serving, target.Serving)
			assert.Contains(t, leadingCause(t, run).Pods, pod.Name)
			assert.Contains(t, run.Headline(), "Readiness probe failed")
		})
	}
}

func TestRollbackCommandRestoresThePreviousRevision(t *testing.T) {
	for target, workload := range map[string]api.Object{
		"deploy/web": webDeployment(2), "sts/web": testbed.StatefulSet("web", 2, "web:v1"), "ds/web": testbed.DaemonSet("web", "web:v1"),
	} {
		t.Run(target, func(t *testing.T) {
			s := newScene(t)
			s.update(workload, "web:v2-unready")
			run := s.wait(target, shortDeadline).ends(result.DeadlineExceeded)
			failed := run.Target("web")
			require.NotEmpty(t, failed.PreviousRevision)
			require.Contains(t, run.Summary, failed.RollbackCommand)
			require.Contains(t, s.Kubectl("get", target, "-o", "yaml"), "image: web:v2-unready", "the gate must roll nothing back")

			s.Kubectl(strings.Fields(strings.TrimPrefix(failed.RollbackCommand, "kubectl "))...)
			if target == "sts/web" {
				// The controller replaces no pod while one is unready, so the command alone restores nothing.
				assert.Contains(t, run.Summary, "delete")
				s.AwaitObserved(workload)
				s.Delete(s.podOf("web:v2-unready"))
			}

			s.wait(target, "--expect-image=web:v1").ends(result.Succeeded)
		})
	}
}

func TestFlappingPodDoesNotPostponeTheDeadline(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Deployment("web", 3, "web:v1-unready"))
	s.Behave(s.AwaitPods(3, testbed.WithImage("web:v1-unready"))[0], "flap.500ms")
	s.wait("deploy/web", shortDeadline).ends(result.DeadlineExceeded)
}

func TestReplacedPodsDoNotPostponeTheDeadline(t *testing.T) {
	s := newScene(t)
	s.update(webDeployment(1), "web:v2-unready")
	gate := s.wait("deploy/web", shortDeadline)
	for gate.Running() {
		s.Delete(s.podOf("web:v2-unready"))
		time.Sleep(time.Second)
	}
	gate.ends(result.DeadlineExceeded)
}

func TestDeadlineComesFromTheWorkload(t *testing.T) {
	own := webDeployment(1)
	own.Spec.ProgressDeadlineSeconds = new(int32(77))
	budgeted := testbed.StatefulSet("web", 1, "web:v1")
	budgeted.Spec.MinReadySeconds = 1
	pod := &budgeted.Spec.Template.Spec
	pod.TerminationGracePeriodSeconds = new(int64(130))
	pod.Containers[0].StartupProbe = &corev1.Probe{
		ProbeHandler: pod.Containers[0].ReadinessProbe.ProbeHandler, PeriodSeconds: 10, FailureThreshold: 30,
	}
	for name, c := range map[string]struct {
		workload api.Object
		target   string
		seconds  float64
	}{
		"its own":               {own, "deploy/web", 77},
		"the default":           {testbed.DaemonSet("web", "web:v1"), "ds/web", 600},
		"lengthened by budgets": {budgeted, "sts/web", 600 + 300 + 100 + 1},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			s.Apply(c.workload)
			assert.Equal(t, c.seconds, s.wait(c.target).ends(result.Succeeded).Target("web").ProgressDeadlineSeconds)
		})
	}
}

func TestTimeoutLimitsTheWholeRun(t *testing.T) {
	t.Parallel()
	t.Run("while it moves", func(t *testing.T) {
		s := newScene(t)
		s.update(webDeployment(4), "web:v2-slow.40s")
		run := s.wait("deploy/web", "--timeout=12").ends(result.TimedOut)
		assert.GreaterOrEqual(t, run.Elapsed, roomyLimit)
		assert.NotEmpty(t, run.Target("web").Causes)
	})
	t.Run("while it is paused", func(t *testing.T) {
		s := newScene(t)
		s.pausedBeforeUpdate()
		assert.GreaterOrEqual(t, s.wait("deploy/web", roomyTimeout).ends(result.TimedOut).Elapsed, roomyLimit)
	})
}

func TestStatusThatIsNeverRefreshedDoesNotPass(t *testing.T) {
	t.Parallel()
	s := scene{testbed.New(t).Namespace(t), t}
	workloads := map[string]api.Object{
		"deploy/web": webDeployment(1), "sts/db": testbed.StatefulSet("db", 1, "db:v1"), "ds/agent": testbed.DaemonSet("agent", "agent:v1"),
	}
	s.Roll(slices.Collect(maps.Values(workloads))...)
	s.Cluster.StopControllers()
	for target, workload := range workloads {
		s.SetImage(workload, "next:v2")
		s.status(target).ends(result.Progressing)
		assert.Contains(t, s.wait(target, shortDeadline).ends(result.DeadlineExceeded).Result.Message, "never answered")
	}
}
