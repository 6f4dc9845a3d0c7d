package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
)

// With the default limits none of these has a verdict for minutes, so whatever is shown was shown early.
func TestTheLogSaysWhatIsWrongAndWhatChangedBeforeTheVerdict(t *testing.T) {
	for name, c := range map[string]struct {
		image string
		shown []string
	}{
		"crash":         {"web:v2-exit.3", []string{"exited with code 3", kubelet.CrashLine}},
		"probe":         {"web:v2-unready", []string{"Readiness probe failed"}},
		"unschedulable": {"web:v2-unschedulable", []string{"Insufficient cpu"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			web := webDeployment(1)
			s.Roll(web)
			s.SetImage(web, c.image)
			gate := s.wait("deploy/web").after("web:v1 (→|->) " + c.image)
			for _, text := range c.shown {
				gate.after(text)
			}
			s.SetImage(web, "web:v1")
			assert.Contains(t, gate.ends(result.Superseded).Result.Message, "containers[app].image")
		})
	}
}

func TestAPassSaysWhereAndWhatAndWhereTheTimeWent(t *testing.T) {
	s := newScene(t)
	s.update(webDeployment(2), "web:v2-slow.2s")
	run := s.wait("deploy/web").ends(result.Succeeded)
	web := run.Target("web")

	assert.Contains(t, run.Result.Message, s.Name)
	assert.NotEmpty(t, run.Result.Cluster.Server)
	assert.Equal(t, []string{"web:v2-slow.2s"}, web.Images)
	assert.Equal(t, []result.Change{{Field: "containers[app].image", From: "web:v1", To: "web:v2-slow.2s"}}, web.Changes)
	var starting float64
	for _, phase := range web.Phases {
		starting += phase.SlowestSeconds
	}
	assert.GreaterOrEqual(t, starting, 1.0)
}

func TestLogsAreStreamedAndMasked(t *testing.T) {
	s := newScene(t)
	s.SetLog("dialing postgres://app:open-sesame@db/shop\n")
	pod := s.update(webDeployment(1), "web:v2-unready")
	gate := s.wait("deploy/web", "--logs").after(pod.Name + ".*dialing postgres://app:")
	s.Behave(pod, "ready")
	assert.NotContains(t, gate.ends(result.Succeeded).Stderr, "open-sesame")
}

func TestADaemonSetThatIsStuckNamesTheNode(t *testing.T) {
	s := newScene(t)
	pod := s.update(testbed.DaemonSet("agent", "agent:v1"), "agent:v2-unready")
	pod = testbed.Await(s.Namespace, pod, func(pod *corev1.Pod) bool { return pod.Spec.NodeName != "" })
	run := s.wait("ds/agent", shortDeadline).ends(result.DeadlineExceeded)
	require.NotEmpty(t, pod.Spec.NodeName)
	assert.Contains(t, run.Result.Message, pod.Spec.NodeName)
}
