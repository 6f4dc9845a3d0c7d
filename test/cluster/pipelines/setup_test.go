// Package pipelines runs the Tekton and Argo Workflows wrappers under those projects' controllers, which the cluster
// of KUBECONFIG must have. Its nodes must be able to pull from REGISTRY.
package pipelines

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/test/image"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// waitLimit allows for a node that is emulated.
const waitLimit = 15 * time.Minute

// images names what the tests pushed. The last three are one image: the gate, with kubectl and sleep added.
type images struct{ gate, tools, oldApp, newApp string }

func TestPipelines(t *testing.T) {
	kubeconfig, registry := os.Getenv("KUBECONFIG"), os.Getenv("REGISTRY")
	require.True(t, kubeconfig != "" && registry != "", "set KUBECONFIG to a throwaway cluster, and REGISTRY")
	cluster, pushed := testbed.Connect(t, kubeconfig), push(t, registry)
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
				test(t, newScene(t, cluster, pushed, engine.manifests))
			})
		}
	}
}

func push(t *testing.T, registry string) images {
	t.Helper()
	store := image.NewStore(t)
	gate := store.BuildGate()
	container := store.Run("from", gate)
	sleep, err := exec.LookPath("sleep")
	require.NoError(t, err)
	store.AddProgram(container, sleep, "/bin/sleep")
	store.AddProgram(container, testbed.Tool(t, "kubectl"), "/bin/kubectl")
	tools := store.Run("commit", "--quiet", "--rm", container)

	// A node would not pull a tag again that it has from an earlier run.
	tag := ":" + strconv.FormatInt(time.Now().Unix(), 10)
	pushed := images{
		gate: registry + "/rollout-gate" + tag, tools: registry + "/rollout-gate" + tag + "-tools",
		oldApp: registry + "/web" + tag + "-old", newApp: registry + "/web" + tag + "-new",
	}
	for name, local := range map[string]string{pushed.gate: gate, pushed.tools: tools, pushed.oldApp: tools, pushed.newApp: tools} {
		store.Run("push", "--tls-verify=false", local, "docker://"+name)
	}
	return pushed
}

// A scene is a namespace with one engine's shipped manifests, and a Deployment called web with no replicas yet.
type scene struct {
	*testbed.Namespace
	images
	t       *testing.T
	kubectl string
	web     *appsv1.Deployment
}

func newScene(t *testing.T, cluster *testbed.Cluster, pushed images, manifests []string) *scene {
	t.Helper()
	s := &scene{Namespace: cluster.Namespace(t), images: pushed, t: t, kubectl: testbed.Tool(t, "kubectl"), web: testbed.Deployment("web", 0, pushed.oldApp)}
	t.Cleanup(s.showLogsOnFailure)
	placeholder := regexp.MustCompile(`ARG IMAGE=(\S+)`).FindStringSubmatch(s.read("github-action/Dockerfile"))[1]
	for _, path := range manifests {
		s.ApplyYAML(strings.ReplaceAll(s.read(path), placeholder, pushed.gate))
	}
	pod := &s.web.Spec.Template.Spec
	pod.TerminationGracePeriodSeconds = new(int64(1))
	pod.Containers[0].Command = []string{"sleep", "infinity"}
	// A start-up probe runs only until it passes, which spares a slow node.
	pod.Containers[0].ReadinessProbe = nil
	pod.Containers[0].StartupProbe = &corev1.Probe{
		ProbeHandler: corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"sleep", "0"}}}, PeriodSeconds: 2, TimeoutSeconds: 60,
	}
	s.Apply(s.web)
	return s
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
	objects, err := api.Decode(manifest)
	require.NoError(s.t, err)
	run := objects[0]
	run.SetGenerateName("")
	run.SetName("run")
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
			if gate.Status.Phase == corev1.PodRunning && strings.Contains(s.Kubectl("logs", gate.Name, "--container", container), "/web") {
				return true
			}
		}
		return false
	})
	return gate
}
