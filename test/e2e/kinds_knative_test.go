package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

func TestKnativeServing(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	tools.StartKnativeServing(t, cluster)
	runKindCases(t, cluster, map[string]func(*testing.T, *testbed.Namespace){
		"an update":                             knativeUpdate,
		"a crash while the last one serves":     knativeCrash,
		"a creation error before the deadline":  knativeCreationError,
		"unschedulable is left to the deadline": knativeUnschedulable,
		"a gradual shift is progress":           knativeGradualShift,
		"a ready Revision whose pod crashes":    knativePodsOutrankStatus,
	})
}

// knativeRollOut applies a Service called web, and waits until its first Revision has passed.
func knativeRollOut(ns *testbed.Namespace) *unstructured.Unstructured {
	service := ns.ApplyYAML(fmt.Sprintf(`
apiVersion: serving.knative.dev/v1
kind: Service
metadata: {name: web}
spec: {template: {spec: {containers: [{image: %q}]}}}`, knativeImage("v1")))[0]
	ns.Gate("wait", "ksvc/web").Require(result.Succeeded)
	return service
}

func knativeImage(tag string) string { return tools.KnativeRegistry + "/web:" + tag }

func knativeUpdate(t *testing.T, ns *testbed.Namespace) {
	service := knativeRollOut(ns)
	ns.SetImage(service, knativeImage("v2-pull.2s"))
	run := ns.Gate("wait", "ksvc/web").Require(result.Succeeded)
	assert.Equal(t, "web-00002", run.Target("web").Revision)
	assert.Empty(t, run.Result.Warnings)
	ns.Gate("status", "configuration/web", "rev/web-00002").Require(result.Succeeded)
}

func knativeCrash(t *testing.T, ns *testbed.Namespace) {
	ns.SetImage(knativeRollOut(ns), knativeImage("v2-nocommand"))
	target := ns.Gate("wait", "ksvc/web", "--fault-grace=5s").Require(result.Failed).Target("web")
	assert.Regexp(t, "ExitCode|CrashLoopBackOff", target.Reason)
	assert.True(t, target.Serving)
	assert.Contains(t, target.RollbackCommand, "--traffic web-00001=100")
}

func knativeCreationError(t *testing.T, ns *testbed.Namespace) {
	service := knativeRollOut(ns)
	kindQuota(ns, "pods", 1)
	ns.SetImage(service, knativeImage("v2"))
	target := ns.Gate("wait", "ksvc/web", "--fault-grace=2s").Require(result.Failed).Target("web")
	assert.Equal(t, "FailedCreate", target.Reason)
	assert.Contains(t, target.Causes[0].Message, "exceeded quota")
}

func knativeUnschedulable(t *testing.T, ns *testbed.Namespace) {
	ns.Patch(knativeRollOut(ns), fmt.Sprintf(`{"spec": {"template": {
		"metadata": {"annotations": {"serving.knative.dev/progress-deadline": %q}},
		"spec": {"containers": [{"image": %q}]}}}}`, kindDeadline, knativeImage("v2-unschedulable")))
	target := ns.Gate("wait", "ksvc/web", "--fault-grace=1s").Require(result.DeadlineExceeded).Target("web")
	assert.Equal(t, kindDeadline.Seconds(), target.ProgressDeadlineSeconds)
	assert.Equal(t, "Unschedulable", target.Causes[0].Reason)
}

func knativeGradualShift(t *testing.T, ns *testbed.Namespace) {
	service := knativeRollOut(ns)
	ns.Patch(service, fmt.Sprintf(`{"metadata": {"annotations": {"serving.knative.dev/rollout-duration": %q}}}`, kindDeadline*3/2))
	ns.SetImage(service, knativeImage("v2"))
	run := ns.Gate("wait", "ksvc/web", kindDeadlineFlag).Require(result.Succeeded)
	assert.Greater(t, run.Elapsed, kindDeadline)
	assert.Regexp(t, `traffic [1-9]\d%`, run.Stderr)
	assert.Equal(t, "traffic 100%", run.Target("web").Step)
}

func knativePodsOutrankStatus(_ *testing.T, ns *testbed.Namespace) {
	service := knativeRollOut(ns)
	ns.SetImage(service, knativeImage("v2-crash.3s"))
	testbed.Await(ns, service, kindStatusSays("latestReadyRevisionName:web-00002"))
	// Until its first crash the pod passes Knative's probe, so a gate that came sooner would rightly pass it.
	ns.AwaitPods(1, hasRestarted(1))
	ns.Gate("wait", "ksvc/web", "--fault-grace=12s").Require(result.Failed)
}
