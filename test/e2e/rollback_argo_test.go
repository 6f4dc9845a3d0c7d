package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

const (
	promote   = "--on-pause=promote"
	twoPauses = "strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}, {setWeight: 75}, {pause: {}}]}}"
)

func TestActionsOnArgoRollouts(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	tools.StartArgoRollouts(t, cluster)
	runKindCases(t, cluster, map[string]func(*testing.T, *testbed.Namespace){
		"each pause is analyzed and promoted once": argoPromotesEachPause,
		"a failed analysis aborts":                 argoAbortsAtAPause,
		"blue-green is aborted, then promoted":     argoActsOnBlueGreen,
		"a person's pause is waited for":           argoWaitsForAPerson,
		"a finished rollout skips its steps":       argoUndoesAFinishedRollout,
		"a workloadRef is restored":                argoUndoesAWorkloadRef,
		"a later canary is not promoted":           argoSparesALaterCanary,
		"several targets need patch":               argoNeedsPatchAmongSeveral,
		"a release's canary is aborted first":      argoAbortsBeforeHelm,
		"a refused release is still aborted":       argoAbortsWithoutHelm,
		"a release's rollout skips its steps":      argoSkipsStepsAfterHelm,
		"a rollback promotes nothing":              argoIsNotPromotedByARollback,
	})
}

func actionsOf(run testbed.Run) string {
	var actions []string
	for _, action := range run.Result.Actions {
		actions = append(actions, fmt.Sprint(action.Action, " ", action.Outcome))
	}
	return strings.Join(actions, ", ")
}

func argoPromotesEachPause(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, twoPauses)
	health := newHealthEndpoint(t)
	ns.SetImage(rollout, "web:v2")
	run := scene{ns, t}.wait("rollout/web", promote, rollBack, analysisFlag(t, health.spec("count: 1"))).ends(result.Succeeded)
	assert.Equal(t, "Promote Done, Promote Done", actionsOf(run))
	assert.EqualValues(t, 3, health.requests.Load(), "one measurement at each pause, and one at the end")
	assert.Equal(t, "Healthy", kindStatus(ns, rollout, "phase"))
}

func argoAbortsAtAPause(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, twoPauses)
	ns.Patch(rollout, `{"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": "shop:argoproj.io/Rollout:shop/web"}}}`)
	health := newHealthEndpoint(t)
	health.spoilt.Store(true)
	ns.SetImage(rollout, "web:v2")
	reader := ns.WithRole("reader", append(readingRules(), testbed.Rule("get,list,watch", "argoproj.io", "rollouts,analysisruns"))...)
	assert.Contains(t, reader.Gate("wait", "rollout/web", promote).Require(result.Error).Result.Message, "patch rollouts/status")

	least := ns.WithRole("least", append(readingRules(),
		testbed.Rule("get,list,watch", "argoproj.io", "rollouts,analysisruns"), testbed.Rule("patch", "argoproj.io", "rollouts/status"))...)
	run := least.Gate("wait", "rollout/web", promote, rollBack, analysisFlag(t, health.spec("count: 1"))).Require(result.AnalysisFailed)
	assert.Equal(t, "Abort Done", actionsOf(run))
	assert.Equal(t, "1", run.Result.Actions[0].ToRevision)
	assert.Equal(t, true, kindStatus(ns, rollout, "abort"))
	assert.Len(t, ns.AwaitPods(2, testbed.WithImage("web:v1")), 2)
	assert.Contains(t, onlyAction(t, least.Gate("rollback", run.ResultFile).Require(result.Succeeded), result.ActionDone).Message, "already")
}

func argoActsOnBlueGreen(t *testing.T, ns *testbed.Namespace) {
	ns.ApplyYAML(`{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}`)
	rollout := argoRollOut(ns, "strategy: {blueGreen: {activeService: web, autoPromotionEnabled: false}}")
	ns.SetImage(rollout, brokenImage)
	assert.Equal(t, "Abort Done", actionsOf(ns.Gate("wait", "rollout/web", promote, rollBack, noGrace).Require(result.Failed)))
	ns.SetImage(rollout, "web:v3")
	assert.Equal(t, "Promote Done", actionsOf(ns.Gate("wait", "rollout/web", promote, rollBack).Require(result.Succeeded)))
}

func argoWaitsForAPerson(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, twoPauses)
	ns.SetImage(rollout, "web:v2")
	ns.Gate("wait", "rollout/web", "--on-pause=fail").Require(result.Paused)
	ns.Patch(rollout, `{"spec": {"paused": true}}`)
	assert.Empty(t, ns.Gate("wait", "rollout/web", promote, rollBack, "--pause-timeout=2s").Require(result.Paused).Result.Actions)
	assert.EqualValues(t, 1, kindStatus(ns, rollout, "currentStepIndex"))
}

// failsOnceComplete changes the image, and returns the run of a gate whose analysis fails after the rollout.
func failsOnceComplete(t *testing.T, ns *testbed.Namespace, change func()) testbed.Run {
	health := newHealthEndpoint(t)
	health.spoilt.Store(true)
	gate := ns.StartGate("wait", "rollout/web", "--expect-image=web:v2", analysisFlag(t, health.spec("count: 1")))
	gate.AwaitOutput("waiting for image")
	change()
	return gate.Wait().Require(result.AnalysisFailed)
}

func argoUndoesAFinishedRollout(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, `strategy: {canary: {stableMetadata: {labels: {role: stable}}, canaryMetadata: {labels: {role: canary}},
		antiAffinity: {preferredDuringSchedulingIgnoredDuringExecution: {weight: 1}}}}`)
	stable := kindStatus(ns, rollout, "stableRS")
	before := scene{ns, t}.templateOf(rollout)
	failed := failsOnceComplete(t, ns, func() { ns.SetImage(rollout, "web:v2") })
	ns.Patch(rollout, `{"spec": {"strategy": {"canary": {"steps": [{"setWeight": 50}, {"pause": {}}]}}}}`)
	require.Equal(t, "Rollback Done", actionsOf(ns.Gate("rollback", failed.ResultFile).Require(result.Succeeded)))
	assert.Equal(t, stable, kindStatus(ns, rollout, "stableRS"))
	assert.Equal(t, before, scene{ns, t}.templateOf(rollout))
	assert.Equal(t, []result.Change{{Field: "containers[app].image", From: "web:v1", To: "web:v2"}}, failed.Target("web").Changes[:1])
}

func argoUndoesAWorkloadRef(t *testing.T, ns *testbed.Namespace) {
	base := testbed.Deployment("base", 0, "web:v1")
	ns.Apply(base)
	before := scene{ns, t}.templateOf(base)
	ns.ApplyYAML(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web},
		spec: {replicas: 2, workloadRef: {apiVersion: apps/v1, kind: Deployment, name: base}, strategy: {canary: {}}}}`)
	ns.Gate("wait", "rollout/web").Require(result.Succeeded)
	failed := failsOnceComplete(t, ns, func() { ns.SetImage(base, "web:v2") })
	require.Equal(t, "Rollback Done", actionsOf(ns.Gate("rollback", failed.ResultFile).Require(result.Succeeded)))
	assert.Equal(t, before, scene{ns, t}.templateOf(base))
}

func argoSparesALaterCanary(t *testing.T, ns *testbed.Namespace) {
	rollout := argoRollOut(ns, "strategy: {canary: {}}")
	failed := failsOnceComplete(t, ns, func() { ns.SetImage(rollout, "web:v2") })
	ns.SetImage(rollout, "web:v3")
	ns.Gate("wait", "rollout/web", "--expect-image=web:v3").Require(result.Succeeded)
	ns.Patch(rollout, `{"spec": {"strategy": {"canary": {"steps": [{"setWeight": 50}, {"pause": {}}]}}}}`)
	ns.SetImage(rollout, "web:v1")
	ns.Gate("wait", "rollout/web", "--on-pause=fail").Require(result.Paused)
	assert.Equal(t, "Rollback Refused", actionsOf(ns.Gate("rollback", failed.ResultFile).Require(result.Failed)))
	assert.Equal(t, "Paused", kindStatus(ns, rollout, "phase"))
}

func argoNeedsPatchAmongSeveral(t *testing.T, ns *testbed.Namespace) {
	argoRollOut(ns, "strategy: {canary: {}}")
	ns.Apply(testbed.Deployment("api", 1, "api:v1"))
	least := ns.WithRole("least", append(readingRules(), testbed.Rule("patch", "apps", "deployments"),
		testbed.Rule("get,list,watch", "argoproj.io", "rollouts,analysisruns"), testbed.Rule("patch", "argoproj.io", "rollouts/status"))...)
	least.Gate("wait", "rollout/web", rollBack).Require(result.Succeeded)
	assert.Contains(t, least.Gate("wait", "rollout/web", "deploy/api", rollBack).Require(result.Error).Result.Message, "patch rollouts")
}

// argoRelease installs a chart with a canary and a Deployment, and returns how to upgrade it under the gate.
func argoRelease(t *testing.T, ns *testbed.Namespace) (helmScene, func(values string, flags ...string) testbed.Run) {
	h := helmScene{scene: scene{ns, t}, program: testbed.Tool(t, "helm"), driver: "secret"}
	chart := t.TempDir()
	rollout := "apiVersion: argoproj.io/v1alpha1\nkind: Rollout\nmetadata: {name: web}\n" +
		"spec: {replicas: 2, selector: {matchLabels: {app: web}}, template: " + kindPodTemplate("{{ .Values.image }}") + ",\n" +
		"  strategy: {canary: {steps: [{setWeight: 50}, {pause: {}}]}}}\n"
	claim := "{{ if .Values.claim }}\napiVersion: v1\nkind: PersistentVolumeClaim\nmetadata: {name: uploads}\n" +
		"spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}\n{{ end }}\n"
	api, err := yaml.Marshal(testbed.Deployment("api", 1, "IMAGE"))
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(chart, fstest.MapFS{
		"Chart.yaml":             {Data: []byte("{apiVersion: v2, name: shop, version: 1.0.0}")},
		"templates/rollout.yaml": {Data: []byte(rollout)},
		"templates/api.yaml":     {Data: []byte(strings.Replace(string(api), "IMAGE", `{{ .Values.api | default "api:v1" }}`, 1))},
		"templates/claim.yaml":   {Data: []byte(claim)},
	}))
	deploy := func(values string, flags ...string) testbed.Run {
		args := append([]string{"run", "helm/shop", noGrace, "--exclude=pvc/uploads"}, flags...)
		return h.gate(append(args, "--", "helm", "upgrade", "--install", "shop", chart, "--set="+values)...)
	}
	deploy("image=web:v1").Require(result.Succeeded)
	return h, deploy
}

func (h helmScene) rolloutField(path string) string {
	return h.Kubectl("get", "rollout/web", "-o", "jsonpath={"+path+"}")
}

func argoAbortsBeforeHelm(t *testing.T, ns *testbed.Namespace) {
	h, deploy := argoRelease(t, ns)
	run := deploy("image="+brokenImage, rollBack).Require(result.Failed)
	assert.Equal(t, "Rollback Done, Abort Done", actionsOf(run))
	assert.Equal(t, "Healthy", h.rolloutField(".status.phase"))
	h.gate("rollback", run.ResultFile).Require(result.Succeeded)
	assert.Equal(t, 3, h.latestRevision())
}

func argoAbortsWithoutHelm(t *testing.T, ns *testbed.Namespace) {
	h, deploy := argoRelease(t, ns)
	assert.Equal(t, "Rollback Refused, Abort Done", actionsOf(deploy("claim=true,image="+brokenImage, rollBack).Require(result.Failed)))
	assert.Equal(t, "true", h.rolloutField(".status.abort"))
}

func argoSkipsStepsAfterHelm(t *testing.T, ns *testbed.Namespace) {
	h, deploy := argoRelease(t, ns)
	stable := h.rolloutField(".status.stableRS")
	health := newHealthEndpoint(t)
	health.spoilt.Store(true)
	failed := deploy("image=web:v2", "--on-pause=succeed", analysisFlag(t, health.spec("count: 1"))).Require(result.AnalysisFailed)
	// A person takes it to its end, so that the abort comes too late.
	h.gate("wait", "rollout/web", promote).Require(result.Succeeded)
	assert.Equal(t, "Rollback Done", actionsOf(h.gate("rollback", failed.ResultFile).Require(result.Succeeded)))
	assert.Equal(t, stable, h.rolloutField(".status.stableRS"))
}

func argoIsNotPromotedByARollback(t *testing.T, ns *testbed.Namespace) {
	h, deploy := argoRelease(t, ns)
	deploy("image=web:v2", "--on-pause=fail").Require(result.Paused)
	run := deploy("image=web:v2,api=api:v2-missing", promote, rollBack).Require(result.Failed)
	assert.Contains(t, onlyAction(t, run, result.ActionFailed).Message, "paused")
	assert.Equal(t, 4, h.latestRevision())
	assert.Equal(t, "Paused", h.rolloutField(".status.phase"), "an earlier release's canary is neither promoted nor aborted")
}
