package e2e

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func customRules(t *testing.T, text string) (flag string) {
	path := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return "--rules=" + path
}

func customWithoutConventions(t *testing.T, ns *testbed.Namespace) {
	applyScripted(ns, "example.com/v1", "Widget", `"size": 1`).report(`"phase": "Ready"`)
	ns.ApplyYAML(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}`)
	for _, target := range []string{"widget/web", "serviceaccount/web"} {
		assert.Contains(t, ns.Gate("wait", target).Require(result.Error).Result.Message, "--rules")
	}
}

func customByRule(t *testing.T, ns *testbed.Namespace) {
	rules := customRules(t, `
rules:
- {group: example.com, kind: Widget, complete: status.have == status.want, failed: status.broken, paused: status.held, message: status.note}`)
	widget := applyScripted(ns, "example.com/v1", "Widget", `"size": 1`)
	stalled := ns.Gate("wait", "widget/web", rules, scriptedDeadlineFlag).Require(result.DeadlineExceeded)
	assert.Contains(t, stalled.Result.Message, "status.have is not there")
	widget.report(`"held": true`)
	ns.Gate("wait", "widget/web", rules, "--on-pause=fail").Require(result.Paused)

	recording := filepath.Join(t.TempDir(), "recording.jsonl")
	widget.report(`"held": false, "have": 1, "want": 2, "note": "halfway"`)
	gate := ns.StartGate("wait", "widget/web", rules, "--record", recording)
	gate.AwaitOutput("halfway")
	widget.report(`"have": 2`)
	gate.Wait().Require(result.Succeeded)
	testbed.Command{Args: []string{"replay", recording}}.Run(t).Require(result.Succeeded)

	widget.report(`"broken": true, "note": "the disk is gone"`)
	assert.Contains(t, ns.Gate("wait", "widget/web", rules).Require(result.Failed).Result.Message, "the disk is gone")
	mistake := ns.Gate("wait", "widget/web", customRules(t, "rules: [{kind: Widget, complete: staus.up}]")).Require(result.Invalid)
	assert.Regexp(t, `rules.yaml.*rule 1 \(Widget\): complete, line 1, column 1`, mistake.Result.Message)
}

func customCertificate(t *testing.T, ns *testbed.Namespace) {
	const rules = "--rules=../../examples/rules/cert-manager.yaml"
	certificate := applyScripted(ns, "cert-manager.io/v1", "Certificate", `"dnsNames": ["a.example.com"]`)
	certificate.report(`"conditions": [{"type": "Ready", "status": "True", "observedGeneration": 1}]`)
	ns.Gate("status", "certificate/web", rules).Require(result.Succeeded)
	certificate.edit(`"dnsNames": ["b.example.com"]`)
	assert.Equal(t, "NotObserved", ns.Gate("status", "certificate/web", rules).Require(result.Progressing).Result.Reason)
}

func customWrongShape(t *testing.T, ns *testbed.Namespace) {
	applyScripted(ns, "apps.kruise.io/v1beta1", "CloneSet", `"replicas": 0`).report(`"replicas": "none"`)
	assert.Contains(t, ns.Gate("wait", "clone/web").Require(result.Error).Result.Message, "status.replicas cannot be a JSON string")
}

func customNotInstalled(t *testing.T, ns *testbed.Namespace) {
	assert.Regexp(t, `Rollout \(argoproj\.io\).*not installed`, ns.Gate("wait", "ro/web").Require(result.Error).Result.Message)
}

func customInManifest(t *testing.T, ns *testbed.Namespace) {
	manifest := filepath.Join(t.TempDir(), "app.yaml")
	require.NoError(t, os.WriteFile(manifest, []byte(`{apiVersion: example.com/v1, kind: Widget, metadata: {name: web}}`), 0o600))
	widget := applyScripted(ns, "example.com/v1", "Widget", `"size": 1`)
	skipped := ns.Gate("wait", "-f", manifest, "--allow-empty", scriptedDeadlineFlag).Require(result.Succeeded).Result.Skipped
	require.Len(t, skipped, 1)
	assert.Equal(t, "Widget", skipped[0].Kind)

	widget.report(`"conditions": [{"type": "Available", "status": "False", "message": "no quorum"}]`)
	assert.Contains(t, ns.Gate("wait", "-f", manifest, scriptedDeadlineFlag).Require(result.DeadlineExceeded).Result.Message, "no quorum")
	widget.report(`"conditions": [{"type": "Ready", "status": "True"}, {"type": "Synced", "status": "False"}]`)
	assert.Contains(t, ns.Gate("wait", "-f", manifest, scriptedDeadlineFlag).Require(result.DeadlineExceeded).Result.Message, "Synced")
	widget.report(`"conditions": [{"type": "Available", "status": "True"}]`)
	ns.Gate("wait", "-f", manifest).Require(result.Succeeded)
}

func customUndatedReady(t *testing.T, ns *testbed.Namespace) {
	widget := applyScripted(ns, "example.com/v1", "Widget", `"size": 1`)
	ns.PatchStatus(widget.Unstructured, `{"status": {"conditions": [{"type": "Ready", "status": "True"}]}}`)
	gate := ns.StartGate("wait", "widget/web", "--after-revision=1")
	gate.AwaitOutput("a revision after 1")
	widget.edit(`"size": 2`)
	gate.RequireRunningFor(9 * time.Second)
	ns.PatchStatus(widget.Unstructured, `{"status": {"conditions": [{"type": "Ready", "status": "False", "message": "resizing"}]}}`)
	gate.AwaitOutput("resizing")
	ns.PatchStatus(widget.Unstructured, `{"status": {"conditions": [{"type": "Ready", "status": "True", "message": "resized"}]}}`)
	assert.Contains(t, gate.Wait().Require(result.Succeeded).Result.Message, "resized")
}

func customScaledToZero(t *testing.T, ns *testbed.Namespace) {
	widget := applyScripted(ns, "example.com/v1", "Widget", `"replicas": 2`)
	widget.report(`"conditions": [{"type": "Ready", "status": "False", "message": "crashing"}]`)
	gate := ns.StartGate("wait", "widget/web")
	gate.AwaitOutput("crashing")
	widget.edit(`"replicas": 0`)
	widget.report(`"conditions": [{"type": "Ready", "status": "True"}]`)
	assert.Equal(t, result.ReasonScaledToZero, gate.Wait().Require(result.Failed).Result.Reason)
}

func customExpensiveRule(t *testing.T, ns *testbed.Namespace) {
	applyScripted(ns, "example.com/v1", "Widget", `"size": 1`)
	rules := customRules(t, `rules: [{group: example.com, kind: Widget, complete: "len(uniq(1..400000)) > 0"}]`)
	assert.Contains(t, ns.Gate("wait", "widget/web", rules).Require(result.Error).Result.Message, "limit of 1s")
}

// The first cluster has passed by the time that the second one's command runs.
func customScaledInAFleet(t *testing.T, ns *testbed.Namespace) {
	const ready = `"conditions": [{"type": "Ready", "status": "True"}]`
	second := ns.Cluster.Namespace(t)
	applyScripted(second, "example.com/v1", "Widget", `"version": 2`).report(ready)
	kubeconfig := testbed.WriteKubeconfig(t,
		testbed.Context{Name: "first", Config: ns.Config, Namespace: ns.Name},
		testbed.Context{Name: "second", Config: second.Config, Namespace: second.Name})
	widget := applyScripted(ns, "example.com/v1", "Widget", `"version": 2, "replicas": 1`)
	widget.report(ready)
	for _, c := range []struct {
		edit string
		want result.Outcome
	}{{`"replicas": 3`, result.Succeeded}, {`"version": 1`, result.Superseded}} {
		s := &fleetScene{T: t, folder: t.TempDir(), kubeconfig: kubeconfig}
		s.plan("ProgressivePerGroup", "", "canary: first", "prod: second")
		s.write("deploy.sh", `#!/bin/sh
echo "deploying to $ROLLOUT_GATE_FLEET_CLUSTER"
until [ "$ROLLOUT_GATE_FLEET_CLUSTER" = first ] || [ -e edited ]; do sleep 0.1; done
`)
		gate := s.command("widget/web", "--", "./deploy.sh").Start(t)
		gate.AwaitOutput("deploying to second")
		widget.edit(c.edit)
		widget.report(ready)
		s.write("edited", "")
		gate.Wait().Require(c.want)
	}
}
