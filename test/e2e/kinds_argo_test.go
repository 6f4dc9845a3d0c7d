package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

func TestArgoRollouts(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	tools.StartArgoRollouts(t, cluster)
	runKindCases(t, cluster, map[string]func(*testing.T, *testbed.Namespace){
		"a timed pause stops the clock":           argoTimedPause,
		"a manual promotion follows --on-pause":   argoManualPromotion,
		"an abort by a person":                    argoAbort,
		"an abort names the failed metric":        argoFailedAnalysis,
		"an inconclusive analysis is a pause":     argoInconclusiveAnalysis,
		"blue-green":                              argoBlueGreen,
		"a stall":                                 argoStall,
		"a ReplicaSet that cannot be created":     argoReplicaSetRefused,
		"an invalid spec":                         argoInvalidSpec,
		"an analysis that passes":                 argoPassedAnalysis,
		"a workloadRef and a restart":             argoWorkloadRef,
		"scaling does not pass the last revision": argoScaledAndChanged,
		"a parked Deployment follows its Rollout": argoParkedDeployment,
		"a crashing release is scaled to zero":    argoScaledToZero,
		"a Healthy status with crashing pods":     argoPodsOutrankStatus,
		"undo skips a revision that never served": argoUndoToStable,
	})
}

// argoRollOut applies a Rollout called web, given the rest of its spec, and waits until its first revision has passed.
func argoRollOut(ns *testbed.Namespace, spec string) *unstructured.Unstructured {
	rollout := ns.ApplyYAML(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: %s, %s}`, kindPodTemplate("web:v1"), spec))[0]
	ns.Gate("wait", "rollout/web").Require(result.Succeeded)
	return rollout
}

func argoPromote(ns *testbed.Namespace, rollout api.Object) {
	ns.PatchStatus(rollout, `{"status": {"pauseConditions": null}}`)
}

func argoTimedPause(t *testing.T, ns *testbed.Namespace) {
	pause := kindDeadline + 5*time.Second
	rollout := argoRollOut(ns, fmt.Sprintf("strategy: {canary: {steps: [{setWeight: 50}, {pause: {duration: %s}}]}}", pause))
	ns.SetImage(rollout, "web:v2")
	run := ns.Gate("wait", "ro/web", "--on-pause=fail", kindDeadlineFlag).Require(result.Succeeded)
	assert.Contains(t, run.Stderr, "step 2/2, weight 50%")
	assert.Equal(t, "2", run.Target("web").Revision)
	assert.Equal(t, "Healthy", kindStatus(ns, rollout, "phase"))
}

func argoManualPromotion(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}")
	ns.SetImage(rollout, "web:v2")
	paused := ns.Gate("wait", "rollout/web", "--on-pause=fail").Require(result.Paused)
	assert.Equal(t, "CanaryPauseStep", paused.Result.Reason)
	assert.Equal(t, "step 2/2, weight 50%", paused.Target("web").Step)
	ns.Gate("wait", "rollout/web", "--on-pause=succeed").RequireExit(result.Paused, 0)

	gate := ns.StartGate("wait", "rollout/web", kindDeadlineFlag)
	gate.AwaitOutput("waiting for promotion")
	gate.RequireRunningFor(kindDeadline + time.Second)
	argoPromote(ns, rollout)
	assert.Greater(t, gate.Wait().Require(result.Succeeded).Target("web").PausedSeconds, kindDeadline.Seconds())
}

func argoAbort(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}")
	ns.SetImage(rollout, "web:v2")
	gate := ns.StartGate("wait", "rollout/web")
	gate.AwaitOutput("waiting for promotion")
	ns.PatchStatus(rollout, `{"status": {"abort": true}}`)
	target := gate.Wait().Require(result.Failed).Target("web")
	assert.Equal(t, "RolloutAborted", target.Reason)
	assert.True(t, target.Serving)
	assert.Contains(t, target.RollbackCommand, "kubectl argo rollouts undo web --to-revision=1")

	// The abort belongs to that revision alone.
	ns.SetImage(rollout, "web:v1")
	ns.Gate("wait", "rollout/web").Require(result.Succeeded)
}

// argoAnalysed starts the update of a Rollout with an analysis step, whose one metric measures 0.3.
func argoAnalysed(t *testing.T, ns *testbed.Namespace, conditions string) {
	metrics := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "0.3") }))
	t.Cleanup(metrics.Close)
	ns.ApplyYAML(fmt.Sprintf(`
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: errors}
spec: {metrics: [{name: error-rate, provider: {web: {url: %q}}, %s}]}`, metrics.URL, conditions))
	ns.SetImage(argoRollOut(ns, "strategy: {canary: {steps: [{setWeight: 50}, {analysis: {templates: [{templateName: errors}]}}]}}"), "web:v2")
}

func argoFailedAnalysis(t *testing.T, ns *testbed.Namespace) {
	argoAnalysed(t, ns, fmt.Sprintf(`successCondition: "result < 0.05", initialDelay: %s`, kindDeadline+2*time.Second))
	run := ns.Gate("wait", "rollout/web", kindDeadlineFlag).Require(result.Failed)
	assert.Equal(t, "RolloutAborted", run.Result.Reason)
	assert.Contains(t, run.Headline(), "error-rate")
	assert.Contains(t, run.Stdout, "it measured 0.3")

	runs := testbed.List(ns, api.Ref("argoproj.io/v1alpha1", "AnalysisRun", "", ""), "")
	require.Len(t, runs, 1)
	assert.Contains(t, ns.Gate("wait", "ar/"+runs[0].GetName()).Require(result.Failed).Result.Message, "error-rate")
}

func argoPassedAnalysis(t *testing.T, ns *testbed.Namespace) {
	argoAnalysed(t, ns, `successCondition: "result < 0.5"`)
	ns.Gate("wait", "rollout/web", "--on-pause=fail").Require(result.Succeeded)
	assert.Contains(t, ns.Gate("wait", "analysisruns").Require(result.Succeeded).Result.Message, "error-rate: 1 of 1")

	// The run has the pods' label and the Rollout does not, so this must not pass on the run alone.
	skipped := ns.Gate("wait", "-l", "app=web").Require(result.Error).Result.Skipped
	require.Len(t, skipped, 1)
	assert.Equal(t, "controlled by rollout/web", skipped[0].Reason)
}

func argoInconclusiveAnalysis(t *testing.T, ns *testbed.Namespace) {
	argoAnalysed(t, ns, `successCondition: "result < 0.05", failureCondition: "result > 0.5"`)
	run := ns.Gate("wait", "rollout/web", "--on-pause=fail").Require(result.Paused)
	assert.Equal(t, "InconclusiveAnalysisRun", run.Result.Reason)
	assert.Contains(t, run.Result.Message, "error-rate")
	ns.Gate("wait", "rollout/web", "--on-pause=succeed").Require(result.Inconclusive)
}

func argoBlueGreen(t *testing.T, ns *testbed.Namespace) {
	service := ns.ApplyYAML(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`)[0]
	rollout := argoRollOut(ns, "strategy: {blueGreen: {activeService: web, autoPromotionEnabled: false, scaleDownDelaySeconds: 3600}}")
	ns.SetImage(rollout, "web:v2")
	assert.Equal(t, "BlueGreenPause", ns.Gate("wait", "rollout/web", "--on-pause=fail").Require(result.Paused).Result.Reason)
	argoPromote(ns, rollout)
	assert.Equal(t, 2, ns.Gate("wait", "rollout/web", "--on-pause=fail").Require(result.Succeeded).Target("web").Replicas.Old)
	active, _, err := unstructured.NestedString(testbed.Get(ns, service).Object, "spec", "selector", "rollouts-pod-template-hash")
	require.NoError(t, err)
	assert.Equal(t, kindStatus(ns, rollout, "currentPodHash"), active)

	ns.Patch(rollout, `{"spec": {"strategy": {"blueGreen": {"autoPromotionEnabled": true, "autoPromotionSeconds": 3}}}}`)
	ns.SetImage(rollout, "web:v3")
	assert.Equal(t, "3", ns.Gate("wait", "rollout/web", "--on-pause=fail").Require(result.Succeeded).Target("web").Revision)
}

func argoStall(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}")
	ns.Patch(rollout, fmt.Sprintf(`{"spec": {"progressDeadlineSeconds": %.0f}}`, kindDeadline.Seconds()))
	ns.SetImage(rollout, "web:v2-missing")
	target := ns.Gate("wait", "rollout/web").Require(result.DeadlineExceeded).Target("web")
	assert.Equal(t, kindDeadline.Seconds(), target.ProgressDeadlineSeconds)
	assert.Regexp(t, "ImagePull", target.Causes[0].Reason)
	assert.True(t, target.Serving)
}

func argoReplicaSetRefused(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {}}")
	kindQuota(ns, "count/replicasets.apps", 1)
	ns.SetImage(rollout, "web:v2")
	run := ns.Gate("wait", "rollout/web", "--fault-grace=2s").Require(result.Failed)
	assert.Equal(t, "ReplicaSetCreateError", run.Result.Reason)
	assert.Contains(t, run.Result.Message, "exceeded quota")
	assert.Equal(t, "Healthy", kindStatus(ns, rollout, "phase"), "which is the controller's mistake")
}

func argoInvalidSpec(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {}}")
	ns.Patch(rollout, `{"spec": {"strategy": {"canary": {"steps": [{"setWeight": 200}]}}}}`)
	assert.Equal(t, "InvalidSpec", ns.Gate("wait", "rollout/web", "--fail-fast=false").Require(result.Failed).Result.Reason)

	const service = `{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: %s}, ports: [{port: 80}]}}`
	ns.ApplyYAML(fmt.Sprintf(service, "other"))
	ns.Patch(rollout, `{"spec": {"strategy": {"canary": {"steps": null, "stableService": "web"}}}}`)
	testbed.Await(ns, rollout, kindStatusSays("unmatch label"))
	gate := ns.StartGate("wait", "rollout/web")
	gate.AwaitOutput("InvalidSpec")
	ns.ApplyYAML(fmt.Sprintf(service, "web"))
	gate.Wait().Require(result.Succeeded)
}

func argoWorkloadRef(t *testing.T, ns *testbed.Namespace) {
	base := testbed.Deployment("base", 0, "web:v1")
	ns.Apply(base)
	rollout := ns.ApplyYAML(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec: {replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: base}, strategy: {canary: {}}}`)[0]
	ns.Gate("wait", "rollout/web").Require(result.Succeeded)
	ns.SetImage(base, "web:v2-slow.2s")
	assert.Equal(t, "2", ns.Gate("wait", "rollout/web").Require(result.Succeeded).Target("web").Revision)

	// Pods are dated to the second, and only those from before the restart are replaced.
	at := time.Now().Add(time.Second).UTC().Format(time.RFC3339)
	ns.Patch(rollout, fmt.Sprintf(`{"spec": {"restartAt": %q}}`, at))
	ns.Gate("wait", "rollout/web").Require(result.Succeeded)
	assert.Equal(t, at, kindStatus(ns, rollout, "restartedAt"))
}

func argoScaledAndChanged(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {steps: [{pause: {}}]}}")
	gate := ns.StartGate("wait", "rollout/web", "--expect-image=web:v2", "--on-pause=fail")
	gate.AwaitOutput("waiting for image")
	ns.Patch(rollout, fmt.Sprintf(`{"spec": {"replicas": 1, "template": %s}}`, kindPodTemplate("web:v2")))
	assert.Equal(t, "CanaryPauseStep", gate.Wait().Require(result.Paused).Result.Reason)
}

func argoParkedDeployment(t *testing.T, ns *testbed.Namespace) {
	base := testbed.Deployment("base", 0, "web:v1")
	ns.Apply(base)
	ns.ApplyYAML(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec: {replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: base}, strategy: {canary: {}}}`)
	good := ns.Gate("wait", "deploy/base").Require(result.Succeeded)
	assert.Equal(t, 2, good.Target("web").Replicas.Available)

	ns.SetImage(base, "web:v2-missing")
	bad := ns.Gate("wait", "deploy/base", "--fault-grace=2s").Require(result.Failed)
	assert.Regexp(t, "ImagePull", bad.Result.Reason)
	assert.Equal(t, "2", bad.Target("web").Revision)
}

func argoScaledToZero(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {}}")
	ns.SetImage(rollout, "web:v2-missing")
	gate := ns.StartGate("wait", "rollout/web")
	gate.AwaitOutput("ImagePull")
	ns.Patch(rollout, `{"spec": {"replicas": 0}}`)
	assert.Equal(t, result.ReasonScaledToZero, gate.Wait().Require(result.Failed).Result.Reason)
	assert.Equal(t, result.ReasonScaledToZero, ns.Gate("wait", "rollout/web").Require(result.Succeeded).Result.Reason)
}

func argoPodsOutrankStatus(t *testing.T, ns *testbed.Namespace) {
	// With no probe its pods are Ready each time that they start, and the controller promotes them.
	ns.ApplyYAML(`
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: app, image: "web:v1-crash.3s"}]}}
  strategy: {canary: {}}`)
	run := ns.Gate("wait", "rollout/web", "--fault-grace=12s").Require(result.Failed)
	assert.Equal(t, result.ReasonCrashLoopBackOff, run.Result.Reason)
}

func argoUndoToStable(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {}}")
	for _, image := range []string{"web:v2-missing", "web:v3-missing"} {
		ns.SetImage(rollout, image)
		target := ns.Gate("wait", "rollout/web", "--fault-grace=1s").Require(result.Failed).Target("web")
		assert.Contains(t, target.RollbackCommand, "--to-revision=1")
	}
}
