// Package pipelines runs the Tekton and Argo Workflows wrappers under those projects' controllers, which the cluster
// of KUBECONFIG must have. It must have one node, which can pull BUSYBOX_IMAGE and from REGISTRY.
package pipelines

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// waitLimit allows for a node that is emulated.
const waitLimit = 15 * time.Minute

func TestMain(m *testing.M) { os.Exit(testbed.Main(m)) }

func TestPipelines(t *testing.T) {
	kubeconfig, registry, busybox := os.Getenv("KUBECONFIG"), os.Getenv("REGISTRY"), os.Getenv("BUSYBOX_IMAGE")
	require.NotContains(t, []string{kubeconfig, registry, busybox}, "", "set KUBECONFIG to a throwaway cluster, REGISTRY and BUSYBOX_IMAGE")
	cluster := testbed.Connect(t, kubeconfig)
	pushed := installAndPush(t, cluster, registry)
	outside := startOutside(t, cluster, busybox)
	for name, engine := range map[string]struct {
		manifests []string
		tests     map[string]func(*testing.T, *scene)
	}{
		"tekton": {tektonManifests, tektonTests},
		"argo":   {argoManifests, argoTests},
	} {
		for situation, test := range engine.tests {
			t.Run(name+" "+situation, func(t *testing.T) {
				t.Parallel()
				s := newScene(t, cluster.Namespace(t), pushed)
				s.outside = outside
				s.setUp(engine.manifests)
				test(t, s)
			})
		}
	}
}

// A scene is one test's namespace.
type scene struct {
	*testbed.Namespace
	images
	outside *outside
	t       *testing.T
	kubectl string
	web     *appsv1.Deployment
}

func newScene(t *testing.T, ns *testbed.Namespace, pushed images) *scene {
	t.Helper()
	s := &scene{Namespace: ns, images: pushed, t: t, kubectl: testbed.Tool(t, "kubectl")}
	t.Cleanup(s.showLogsOnFailure)
	return s
}

// setUp makes the namespace as strict as a company's, with restricted Pod Security and a quota on requests. It adds
// one engine's shipped manifests, and a Deployment called web with no replicas yet.
func (s *scene) setUp(manifests []string) {
	s.t.Helper()
	s.Kubectl("label", "namespace", s.Name, "pod-security.kubernetes.io/enforce=restricted")
	s.Kubectl("create", "quota", "team", "--hard=requests.cpu=2,requests.memory=2Gi")
	for _, path := range manifests {
		s.ApplyYAML(s.shipped(path))
	}
	s.web = app("web", 0, s.oldApp)
	s.Apply(s.web)
	quota := api.Ref("v1", "ResourceQuota", s.Name, "team")
	awaitStatus(s, quota, func(status corev1.ResourceQuotaStatus) bool { return len(status.Used) > 0 })
}

// shipped returns a file of the repository, with images that the node can pull.
func (s *scene) shipped(path string) string {
	s.t.Helper()
	return strings.NewReplacer(
		"registry.example.com/rollout-gate:dev", s.gate, "docker.io/curlimages/curl:8.11.1", s.curl,
	).Replace(s.read(path))
}

// app is a Deployment that a strict namespace admits.
func app(name string, replicas int32, image string) *appsv1.Deployment {
	deployment := testbed.Deployment(name, replicas, image)
	pod := &deployment.Spec.Template.Spec
	pod.TerminationGracePeriodSeconds = new(int64(1))
	container := &pod.Containers[0]
	container.Command = []string{"sleep", "infinity"}
	container.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse("10m"), "memory": resource.MustParse("8Mi")}
	container.SecurityContext = &corev1.SecurityContext{
		RunAsNonRoot: new(true), RunAsUser: new(int64(1000)), AllowPrivilegeEscalation: new(false),
		Capabilities:   &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
		SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
	}
	// A start-up probe runs only until it passes, which spares a slow node.
	container.ReadinessProbe = nil
	container.StartupProbe = &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"sleep", "0"}}}, PeriodSeconds: 2, TimeoutSeconds: 60,
	}
	return deployment
}

func (s *scene) runOldApp() {
	s.t.Helper()
	s.Patch(s.web, `{"spec": {"replicas": 1}}`)
	s.until("web to run", func() bool { return s.Cluster.CheckRolledOut(s.t.Context(), testbed.Get(s.Namespace, s.web)) == nil })
}

// runOldAppAndStall leaves revision 1 serving and revision 2 stuck, so that a plain undo of the next one restores a bad one.
func (s *scene) runOldAppAndStall() {
	s.t.Helper()
	s.runOldApp()
	s.SetImage(s.web, s.oldApp+"-missing")
	s.until("the bad revision's pod", func() bool { return len(s.Pods("app=web")) == 2 })
}

func (s *scene) read(path string) string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(testbed.Root(s.t), path))
	require.NoError(s.t, err)
	return string(content)
}

func (s *scene) until(what string, condition func() bool) {
	s.t.Helper()
	for end := time.Now().Add(waitLimit); !condition(); time.Sleep(2 * time.Second) {
		require.True(s.t, time.Now().Before(end), "gave up waiting for %s", what)
	}
}

func (s *scene) showLogsOnFailure() {
	if !s.t.Failed() {
		return
	}
	for _, args := range []string{"get pods", "get events", "logs --selector=!app --all-containers --prefix --tail=30 --ignore-errors"} {
		// The test's context has ended by now.
		output, _ := exec.Command(s.kubectl, append(strings.Fields(args), "--kubeconfig", s.Kubeconfig)...).CombinedOutput() //nolint:noctx // See above.
		s.t.Logf("kubectl %s\n%s", args, output)
	}
}

func (s *scene) missingImage() string { return s.newApp + "-missing" }

func (s *scene) webImage() string {
	return testbed.Get(s.Namespace, s.web).Spec.Template.Spec.Containers[0].Image
}

// start creates a run called "run" from a manifest, with these parameters at a path in its spec.
func (s *scene) start(manifest string, parameters map[string]string, path ...string) *unstructured.Unstructured {
	s.t.Helper()
	return s.startNamed("run", manifest, parameters, path...)
}

func (s *scene) startNamed(name, manifest string, parameters map[string]string, path ...string) *unstructured.Unstructured {
	s.t.Helper()
	objects, err := api.Decode(manifest)
	require.NoError(s.t, err)
	run := objects[0]
	run.SetGenerateName("")
	run.SetName(name)
	list := []any{}
	for name, value := range parameters {
		list = append(list, map[string]any{"name": name, "value": value})
	}
	require.NoError(s.t, unstructured.SetNestedSlice(run.Object, list, append([]string{"spec"}, path...)...))
	s.Apply(run)
	return run
}

// awaitStatus returns an object's status once it satisfies a condition.
func awaitStatus[Status any](s *scene, object *unstructured.Unstructured, condition func(Status) bool) (status Status) {
	s.t.Helper()
	s.until("the status of "+object.GetName(), func() bool {
		text, err := json.Marshal(testbed.Get(s.Namespace, object).Object["status"])
		require.NoError(s.t, err)
		status = *new(Status)
		require.NoError(s.t, json.Unmarshal(text, &status))
		return condition(status)
	})
	return status
}

// awaitGate returns the pod of a gate that has reported on web, and so is ready for a signal.
func (s *scene) awaitGate(container string) (gate *corev1.Pod) {
	s.t.Helper()
	s.until("the gate to start", func() bool {
		for _, gate = range s.Pods("!app") {
			running := gate.Status.Phase == corev1.PodRunning && gate.DeletionTimestamp == nil
			if running && strings.Contains(s.Kubectl("logs", gate.Name, "--container", container), "/web") {
				return true
			}
		}
		return false
	})
	return gate
}
