package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/kubelet"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

// The test writes the statuses, and the workloads are real. This is for helm-controller, which does not run here,
// and for the cases of Argo CD that need a second cluster or a status that stands still.
func TestScriptedDeployers(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	tools.InstallFluxSources(t, cluster)
	cluster.InstallCRDText(t, schemalessCRD("helm.toolkit.fluxcd.io", "HelmRelease", "hr", []string{"v2"}))
	installApplicationCRD(t, cluster)
	runScenes(t, cluster, map[string]func(scene){
		"Application: a slow sync":                  argoSlowSync,
		"Application: another cluster":              argoElsewhere,
		"Application: a rule wins, and -l skips it": argoRuleAndSelector,
		"HelmRelease: an upgrade":                   helmReleaseUpgrade,
		"HelmRelease: two contexts":                 helmReleaseElsewhere,
		"HelmRelease: a rollback":                   helmReleaseRollback,
	})
}

// An Application has no status subresource.
func installApplicationCRD(t *testing.T, cluster *testbed.Cluster) {
	t.Helper()
	definition := schemalessCRD("argoproj.io", "Application", "app", []string{"v1alpha1"})
	cluster.InstallCRDText(t, strings.Replace(definition, "subresources: {status: {}},", "", 1))
}

const (
	argoSource = `{"repoURL": "https://bot:s3cr3t-t0ken@git.example.com/fleet", "targetRevision": "main", "path": "shop",
		"helm": {"values": "color: s3cr3t-text", "valuesObject": {"s3cr3t-key": "s3cr3t-value"}}}`
	argoHere  = `{"server": "https://kubernetes.default.svc"}`
	argoThere = `{"name": "prod"}`
)

type scriptedApplication struct {
	scene
	object *unstructured.Unstructured
}

// application applies the Application shop, which is synced and healthy at the first commit.
func (s scene) application(destination string, resources ...string) scriptedApplication {
	s.t.Helper()
	app := scriptedApplication{s, s.ApplyYAML(fmt.Sprintf(`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application",
		"metadata": {"name": "shop", "labels": {"app": "web"}}, "spec": {"source": %s, "destination": %s, "syncPolicy": {"automated": {}}}}`, argoSource, destination))[0]}
	app.report(`"health": {"status": "Healthy"}, "sync": {"comparedTo": {"source": %s, "destination": %s}}, "resources": [%s]`,
		argoSource, destination, strings.Join(resources, ", "))
	app.finishSync(firstCommit, "Succeeded", "")
	return app
}

func (s scene) argoResource(group, version, kind, name string) string {
	return fmt.Sprintf(`{"group": %q, "version": %q, "kind": %q, "namespace": %q, "name": %q, "status": "Synced"}`, group, version, kind, s.Name, name)
}

func (s scene) argoWeb() string { return s.argoResource("apps", "v1", "Deployment", "web") }

func (a scriptedApplication) report(status string, args ...any) {
	a.t.Helper()
	a.Patch(a.object, `{"status": {`+fmt.Sprintf(status, args...)+`}}`)
}

func (a scriptedApplication) startSync(commit, results string) {
	a.t.Helper()
	a.report(`"sync": {"status": "OutOfSync", "revision": %q}, "history": [{"revision": %q}], "operationState": {"phase": "Running", "startedAt": %q,
		"finishedAt": null, "syncResult": {"revision": %[1]q, "resources": [%[4]s]}}`, commit, firstCommit, time.Now().UTC().Format(time.RFC3339), results)
}

func (a scriptedApplication) finishSync(commit, phase, results string) {
	a.t.Helper()
	a.report(`"sync": {"status": "Synced", "revision": %q}, "reconciledAt": "2026-01-01T00:00:01Z", "operationState": {"phase": %q,
		"finishedAt": "2026-01-01T00:00:00Z", "syncResult": {"revision": %[1]q, "source": %[3]s, "resources": [%[4]s]}}`, commit, phase, argoSource, results)
}

// The Application's own status stands still for longer than the deadline.
func argoSlowSync(s scene) {
	const replicas = 4
	web := webDeployment(replicas)
	s.Roll(web)
	app := s.application(argoHere, s.argoWeb())
	s.SetImage(web, "web:v2-unready")
	app.startSync(secondCommit, s.argoWeb())
	gate := s.wait("app/shop", "--revision", secondCommit, roomyDeadline).after(seenRolling)
	isUnhealed := func(pod *corev1.Pod) bool {
		return testbed.WithImage("web:v2-unready")(pod) && pod.Annotations[kubelet.BehaviourAnnotation] == ""
	}
	for range replicas {
		gate.RequireRunningFor(roomyLimit / 3)
		s.Behave(s.AwaitPods(1, isUnhealed)[0], "ready")
	}
	app.finishSync(secondCommit, "Succeeded", s.argoWeb())
	gate.ends(result.Succeeded)
}

// A healthy namesake runs in Argo CD's own cluster.
func argoElsewhere(s scene) {
	s.Roll(webDeployment(1))
	app := s.application(argoThere, s.argoWeb())
	gate := s.wait("app/shop", "--revision", firstCommit)
	trusting := gate.ends(result.Succeeded)
	gate.requireHidden("s3cr3t")
	assert.Len(s.t, trusting.Result.Targets, 1)
	assert.Contains(s.t, trusting.Warnings(), "--destination-context")

	app.report(`"health": {"status": "Degraded"}`)
	s.wait("app/shop", "--revision", firstCommit, shortGrace).ends(result.Failed)
	s.wait("app/shop", "--revision", firstCommit, "--destination-context", "testbed").ends(result.Error)
}

func argoRuleAndSelector(s scene) {
	s.Roll(webDeployment(1))
	s.application(argoHere, s.argoWeb()).finishSync(secondCommit, "Failed", "")
	assert.Len(s.t, s.wait("-l", "app=web").ends(result.Succeeded).Result.Targets, 1)

	const rule = `{version: 1, rules: [{group: argoproj.io, kind: Application, fresh: "true", complete: 'status.health.status == "Healthy"'}]}`
	rules := filepath.Join(s.t.TempDir(), "rules.yaml")
	require.NoError(s.t, os.WriteFile(rules, []byte(rule), 0o600))
	s.wait("app/shop", "--rules", rules).ends(result.Succeeded)
}

func (s scene) helmRelease() *unstructured.Unstructured {
	s.t.Helper()
	release := s.ApplyYAML(`{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop}, spec: {values: {s3cr3t-key: s3cr3t-value}}}`)[0]
	s.PatchStatus(release, fmt.Sprintf(`{"status": {"observedGeneration": 1, "lastAttemptedGeneration": 1, "lastAttemptedConfigDigest": "sha256:s3cr3t",
		"inventory": {"entries": [{"id": "%s_web_apps_Deployment", "v": "v1"}]}}}`, s.Name))
	s.reportHelmRelease(release, "1.0.0", "1.0.0", `"type": "Ready", "status": "True"`)
	return release
}

func (s scene) reportHelmRelease(release *unstructured.Unstructured, attempted, deployed string, conditions ...string) {
	s.t.Helper()
	const generation = `, "observedGeneration": 1}`
	s.PatchStatus(release, fmt.Sprintf(`{"status": {"lastAttemptedRevision": %q, "conditions": [{%s],
		"history": [{"version": 2, "status": "deployed", "chartVersion": %q, "configDigest": "sha256:s3cr3t"}]}}`,
		attempted, strings.Join(conditions, generation+", {")+generation, deployed))
}

func helmReleaseUpgrade(s scene) {
	web := webDeployment(1)
	s.Roll(web)
	release := s.helmRelease()
	gate := s.wait("hr/shop", "--revision", secondCommit).after(seenWaitingForCommit)
	s.SetImage(web, "web:v2-unready")
	version := "1.0.0+" + secondCommit[:12]
	s.reportHelmRelease(release, version, version, `"type": "Ready", "status": "True"`)
	gate.after(seenRolling)
	s.heal(1, "web:v2-unready")
	gate.ends(result.Succeeded)
	gate.requireHidden("s3cr3t")
}

func helmReleaseRollback(s scene) {
	web := webDeployment(1)
	s.Roll(web)
	release := s.helmRelease()
	s.reportHelmRelease(release, "1.1.0", "1.0.0", `"type": "Ready", "status": "Unknown", "reason": "Progressing"`)
	gate := s.wait("helmrelease/shop", "--revision", "1.1.0").after("helmrelease/shop to apply it")
	s.SetImage(web, "web:v2-unready")
	gate.after(seenRolling)

	s.SetImage(web, "web:v1")
	s.AwaitRolledOut(web)
	s.reportHelmRelease(release, "1.1.0", "1.0.0",
		`"type": "Released", "status": "False", "reason": "UpgradeFailed", "message": "context deadline exceeded"`,
		`"type": "Remediated", "status": "True", "reason": "RollbackSucceeded"`,
		`"type": "Ready", "status": "False", "reason": "RollbackSucceeded", "message": "Helm rollback to previous release succeeded"`)
	assert.Equal(s.t, "RolledBack", gate.ends(result.Failed).Result.Reason)
}

// Each context may read only its own side, so a look-up that is sent to the wrong one is refused.
func helmReleaseElsewhere(s scene) {
	const read = "get,list,watch"
	web := webDeployment(1)
	web.Labels = map[string]string{"helm.toolkit.fluxcd.io/name": "shop", "helm.toolkit.fluxcd.io/namespace": s.Name}
	s.Roll(web)
	release := s.helmRelease()
	s.Patch(release, `{"spec": {"kubeConfig": {"secretRef": {"name": "prod"}}}}`)
	s.PatchStatus(release, fmt.Sprintf(`{"status": {"observedGeneration": 2, "lastAttemptedGeneration": 2, "inventory": null,
		"lastAttemptedConfigDigest": "values", "conditions": [{"type": "Ready", "status": "True", "observedGeneration": 2}],
		"history": [{"version": 1, "namespace": %q, "status": "deployed", "chartVersion": "1.0.0", "configDigest": "values"}]}}`, s.Name))
	hub := s.WithRole("hub", testbed.Rule(read, "helm.toolkit.fluxcd.io", "helmreleases"))
	prod := s.WithRole("prod", testbed.Rule(read, "apps", "*"), testbed.Rule(read, "batch", "jobs"), testbed.Rule(read, "", "pods,pods/log,events"))
	kubeconfig := testbed.WriteKubeconfig(s.t,
		testbed.Context{Name: "hub", Config: hub.Config, Namespace: s.Name}, testbed.Context{Name: "prod", Config: prod.Config})

	unread := s.wait("hr/shop", "--kubeconfig", kubeconfig, "--expect-image", "web:v2").ends(result.Error)
	assert.Contains(s.t, unread.Result.Message, "--destination-context")

	both := []string{"hr/shop", "--kubeconfig", kubeconfig, "--destination-context", "prod", shortGrace}
	assert.Equal(s.t, "shop", s.wait(append(both, "--revision", "1.0.0")...).ends(result.Succeeded).Target("web").Parent.Name)

	s.SetLog("panic: no database")
	gate := s.wait(append(both, "--expect-image", "web:v2-crash")...).after("waiting for image")
	s.SetImage(web, "web:v2-crash")
	assert.Contains(s.t, fmt.Sprintf("%+v", gate.ends(result.Failed).Target("web").Causes), "no database")
}
