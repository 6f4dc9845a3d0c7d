package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

// The metrics server answers every query with 7.
const (
	noCheck      = ""
	failingCheck = "{name: error-rate, query: errors, thresholdRange: {max: 1}}"
)

// Flagger makes a pass every ten seconds at most, so each case has all its gates follow one canary.
func TestFlagger(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	metrics := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "success", "data": {"result": [{"value": [0, "7"]}]}}`)
	}))
	t.Cleanup(metrics.Close)
	tools.StartFlagger(t, cluster, metrics.URL)
	installApplicationCRD(t, cluster)
	runScenes(t, cluster, map[string]func(scene){
		"every way to name it waits for the promotion": flaggerPromotion,
		"every way to name it fails with a rollback":   flaggerRollback,
		"a failure that is left over":                  flaggerLeftOverFailure,
		"a change to a ConfigMap alone":                flaggerConfigChange,
		"a canary that crashes":                        flaggerCrash,
		"a DaemonSet":                                  flaggerDaemonSet,
		"permissions":                                  flaggerPermissions,
	})
}

func runScenes(t *testing.T, cluster *testbed.Cluster, cases map[string]func(scene)) {
	for name, test := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(scene{cluster.Namespace(t), t})
		})
	}
}

// manage applies a workload called web with its Canary, and returns once the first revision serves.
func (s scene) manage(web api.Object, check string) *unstructured.Unstructured {
	s.t.Helper()
	s.Apply(web)
	canary := s.ApplyYAML(fmt.Sprintf(`
apiVersion: flagger.app/v1beta1
kind: Canary
metadata: {name: web}
spec:
  targetRef: {apiVersion: apps/v1, kind: %s, name: web}
  service: {port: 8080}
  analysis: {interval: 10s, threshold: 1, iterations: 1, metrics: [%s]}`,
		web.GetObjectKind().GroupVersionKind().Kind, check))[0]
	s.awaitCanary(canary, "Initialized")
	return canary
}

func (s scene) awaitCanary(canary *unstructured.Unstructured, phase string) {
	s.t.Helper()
	testbed.Await(s.Namespace, canary, kindStatusSays("phase:"+phase))
}

func (s scene) writeManifest(objects ...any) string {
	s.t.Helper()
	file := filepath.Join(s.t.TempDir(), "manifest.yaml")
	require.NoError(s.t, os.WriteFile(file, []byte(documentsOf(s.t, objects...)), 0o600))
	return file
}

func documentsOf(t *testing.T, objects ...any) string {
	t.Helper()
	var documents []string
	for _, object := range objects {
		text, err := yaml.Marshal(object)
		require.NoError(t, err)
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "---\n")
}

// updateCanary starts gates for web:v2 in every way that can reach the Canary, and deploys it.
func (s scene) updateCanary(web api.Object) []recordedGate {
	s.t.Helper()
	// This one starts before the deploy, when the Canary still passes.
	manifest := s.writeManifest(testbed.Deployment("web", 2, "web:v2"), api.Ref("flagger.app/v1beta1", "Canary", s.Name, "web"))
	early := s.wait("-f", manifest).after("the manifest's image")
	s.SetImage(web, "web:v2")
	s.application(argoHere, s.argoWeb())
	return []recordedGate{
		s.wait("canary/web"), s.wait("deploy/web"), s.wait("deploy/web-primary"), s.wait("-l", "app=web"),
		s.wait("app/shop", "--revision", firstCommit), early,
	}
}

func canaryIn(t *testing.T, run testbed.Run) result.Target {
	t.Helper()
	return targetOfKind(t, run, "Canary")
}

func targetOfKind(t *testing.T, run testbed.Run, kind string) result.Target {
	t.Helper()
	for _, target := range run.Result.Targets {
		if target.Kind == kind {
			return target
		}
	}
	require.FailNow(t, "no target is a "+kind, "%+v", run.Result.Targets)
	return result.Target{}
}

func withSettings(s scene, template *corev1.PodTemplateSpec) *unstructured.Unstructured {
	reference := &corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: "settings"}}
	template.Spec.Containers[0].EnvFrom = []corev1.EnvFromSource{{ConfigMapRef: reference}}
	return s.ApplyYAML(`{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {color: blue}}`)[0]
}

func flaggerPromotion(s scene) {
	web := testbed.Deployment("web", 2, "web:v1")
	withSettings(s, &web.Spec.Template)
	web.Spec.Template.Spec.TopologySpreadConstraints = []corev1.TopologySpreadConstraint{{
		MaxSkew: 1, TopologyKey: "zone", WhenUnsatisfiable: corev1.ScheduleAnyway,
		LabelSelector: &metav1.LabelSelector{MatchLabels: map[string]string{"app": "web"}},
	}}
	canary := s.manage(web, noCheck)
	gates := s.updateCanary(web)

	s.awaitCanary(canary, "Finalising")
	for _, gate := range gates {
		require.True(s.t, gate.Running(), gate.Stderr())
	}
	for _, gate := range gates {
		promoted := canaryIn(s.t, gate.ends(result.Succeeded))
		assert.Equal(s.t, "Promoted", promoted.Reason)
		assert.Equal(s.t, []string{"web:v2"}, promoted.Images)
		assert.Equal(s.t, 2, promoted.Replicas.Available)
	}
}

func flaggerRollback(s scene) {
	web := testbed.Deployment("web", 2, "web:v1")
	s.manage(web, failingCheck)
	first := s.wait("deploy/web").ends(result.Succeeded)
	assert.Contains(s.t, canaryIn(s.t, first).Message, "does not analyze")

	for _, gate := range s.updateCanary(web) {
		run := gate.ends(result.Failed)
		assert.Contains(s.t, run.Result.Message, "error-rate 7.00 > 1")
		assert.True(s.t, canaryIn(s.t, run).Serving)
	}
	s.wait("deploy/web").ends(result.Failed)

	s.SetImage(web, "web:v1")
	assert.Equal(s.t, "Reverted", canaryIn(s.t, s.wait("deploy/web").ends(result.Succeeded)).Reason)
}

func flaggerLeftOverFailure(s scene) {
	web := testbed.Deployment("web", 1, "web:v1")
	canary := s.manage(web, failingCheck)
	s.SetImage(web, "web:v2")
	s.awaitCanary(canary, "Failed")
	// Times are in whole seconds, so the fix comes after Flagger's next pass.
	failedAt := kindStatus(s.Namespace, canary, "lastTransitionTime")
	testbed.Await(s.Namespace, canary, func(*unstructured.Unstructured) bool {
		return kindStatus(s.Namespace, canary, "lastTransitionTime") != failedAt
	})

	s.Patch(canary, `{"spec": {"skipAnalysis": true}}`)
	s.SetImage(web, "web:v3")
	assert.Contains(s.t, s.wait("canary/web").ends(result.Succeeded).Result.Targets[0].Message, "no analysis")
}

func flaggerConfigChange(s scene) {
	web := testbed.Deployment("web", 1, "web:v1")
	settings := withSettings(s, &web.Spec.Template)
	s.manage(web, failingCheck)
	s.Patch(settings, `{"data": {"color": "red"}}`)
	assert.Contains(s.t, s.wait("deploy/web").ends(result.Failed).Result.Message, "error-rate")
}

func flaggerCrash(s scene) {
	web := testbed.Deployment("web", 1, "web:v1")
	s.manage(web, noCheck)
	s.SetLog("panic: no database")
	s.SetImage(web, "web:v2-crash")
	cause := leadingCause(s.t, s.wait("canary/web", shortGrace).ends(result.Failed))
	assert.Equal(s.t, result.ReasonCrashLoopBackOff, cause.Reason)
	assert.Contains(s.t, cause.LogTail, "no database")
}

func flaggerDaemonSet(s scene) {
	web := testbed.DaemonSet("web", "web:v1")
	canary := s.manage(web, noCheck)
	s.SetImage(web, "web:v2")
	s.wait("ds/web").ends(result.Succeeded)
	assert.Equal(s.t, "Succeeded", kindStatus(s.Namespace, canary, "phase"))
}

func flaggerPermissions(s scene) {
	s.Roll(testbed.Deployment("plain", 1, "plain:v1"))
	s.manage(testbed.Deployment("web", 1, "web:v1"), noCheck)
	workloads := testbed.Rule("get,list,watch", "apps", "deployments,replicasets")
	pods := testbed.Rule("list,watch", "", "pods,events")

	usual := scene{s.WithRole("usual", workloads, pods, testbed.Rule("get,list,watch", "flagger.app", "canaries")), s.t}
	assert.Empty(s.t, usual.wait("deploy/web", "deploy/plain").ends(result.Succeeded).Warnings())

	blind := scene{s.WithRole("blind", workloads, pods), s.t}
	blind.wait("deploy/plain").ends(result.Succeeded)
	for _, target := range []string{"deploy/web", "deploy/web-primary"} {
		assert.Contains(s.t, blind.wait(target).ends(result.Error).Result.Message, "list canaries.flagger.app")
	}
}

func TestNoFlaggerNeedsNoPermissionForIt(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	limited := s.WithRole("gate", testbed.Rule("get,list,watch", "apps", "deployments,replicasets"), testbed.Rule("list,watch", "", "pods,events"))
	logged, requests := scene{limited, t}.logged()
	assert.Empty(t, logged.wait("deploy/web").ends(result.Succeeded).Warnings())
	assert.NotContains(t, strings.Join(requests.all(), "\n"), "web-primary")
}
