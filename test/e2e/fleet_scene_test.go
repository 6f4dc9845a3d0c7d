package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// fleetScene is a checkout and some clusters that run shop/web:v1. Each cluster is a namespace of its own,
// on the control planes in turn. The one called "down" drops every connection.
type fleetScene struct {
	*testing.T
	folder, programs, kubeconfig string
	clusters                     map[string]*testbed.Namespace
	env                          []string
}

func newFleetScene(t *testing.T, planes []*testbed.Cluster, names ...string) *fleetScene {
	t.Helper()
	s := &fleetScene{T: t, folder: t.TempDir(), programs: t.TempDir(), clusters: map[string]*testbed.Namespace{}}
	down := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(down.Close)
	contexts := []testbed.Context{{Name: "down", Config: &rest.Config{Host: down.URL}}}
	for i, name := range names {
		ns := planes[i%len(planes)].Namespace(t)
		ns.Roll(fleetWeb("v1"))
		s.clusters[name] = ns
		contexts = append(contexts, testbed.Context{Name: name, Config: ns.Config, Namespace: ns.Name})
	}
	s.kubeconfig = testbed.WriteKubeconfig(t, contexts...)
	s.env = []string{"PATH=" + s.programs + string(os.PathListSeparator) + os.Getenv("PATH"), "TMPDIR=" + t.TempDir()}
	s.addProgram(testbed.Tool(t, "kubectl"))
	s.addProgram(testbed.Binary(t))
	return s
}

func (s *fleetScene) addProgram(path string) {
	s.Helper()
	require.NoError(s, os.Symlink(path, filepath.Join(s.programs, filepath.Base(path))))
}

func fleetWeb(tag string) *appsv1.Deployment { return testbed.Deployment("web", 1, "shop/web:"+tag) }

func (s *fleetScene) write(name, text string) {
	s.Helper()
	require.NoError(s, os.WriteFile(filepath.Join(s.folder, name), []byte(text), 0o700))
}

// read returns the words of a file, or nothing if it is not there.
func (s *fleetScene) read(name string) []string {
	s.Helper()
	text, err := os.ReadFile(filepath.Join(s.folder, name))
	if !os.IsNotExist(err) {
		require.NoError(s, err)
	}
	return strings.Fields(string(text))
}

func (s *fleetScene) manifest(tag string) string {
	s.Helper()
	text, err := yaml.Marshal(fleetWeb(tag))
	require.NoError(s, err)
	return string(text)
}

// plan takes groups such as "canary: eu-1".
func (s *fleetScene) plan(strategy, settings string, groups ...string) {
	var text strings.Builder
	for _, group := range groups {
		name, clusters, _ := strings.Cut(group, ":")
		fmt.Fprintf(&text, "- {name: %s, clusters: [%s]}\n", name, clusters)
	}
	s.write("fleet.yaml", fmt.Sprintf("groups:\n%srolloutStrategy: {type: %s, %s: {%s}}\n",
		&text, strategy, strings.ToLower(strategy[:1])+strategy[1:], settings))
}

// release writes deploy.sh, which notes its cluster in the file "deployed". It sets the tag v2, or the one given for that cluster.
func (s *fleetScene) release(tags map[string]string) {
	var cases strings.Builder
	for cluster, tag := range tags {
		fmt.Fprintf(&cases, "%s) tag=%s ;;\n", cluster, tag)
	}
	s.write("deploy.sh", `#!/bin/sh
echo "$ROLLOUT_GATE_FLEET_CLUSTER" >>deployed
case $ROLLOUT_GATE_FLEET_CLUSTER in
`+cases.String()+`*) tag=v2 ;;
esac
kubectl set image deploy/web "*=shop/web:$tag"
`)
}

func (s *fleetScene) command(args ...string) testbed.Command {
	return testbed.Command{Args: append([]string{"fleet", "--plan=fleet.yaml"}, args...), Kubeconfig: s.kubeconfig, Dir: s.folder, Env: s.env}
}

func (s *fleetScene) deploy(flags ...string) testbed.Command {
	return s.command(append(flags, "deploy/web", "--", "./deploy.sh")...)
}

func (s *fleetScene) tag(cluster string) string {
	s.Helper()
	return strings.TrimPrefix(testbed.Get(s.clusters[cluster], fleetWeb("")).Spec.Template.Spec.Containers[0].Image, "shop/web:")
}

// crash makes the cluster's pod of v2 crash again and again, and waits for the first restart.
func (s *fleetScene) crash(cluster string) {
	s.Helper()
	ns := s.clusters[cluster]
	ns.Behave(ns.AwaitPods(1, testbed.WithImage("shop/web:v2"))[0], "crash.1s")
	ns.AwaitPods(1, func(pod *corev1.Pod) bool {
		return len(pod.Status.ContainerStatuses) > 0 && pod.Status.ContainerStatuses[0].RestartCount > 0
	})
}

// awaitStalled waits for a cluster's pod of v2-unready, and returns what lets it finish.
func (s *fleetScene) awaitStalled(cluster string) (finish func()) {
	s.Helper()
	pod := s.clusters[cluster].AwaitPods(1, testbed.WithImage("shop/web:v2-unready"))[0]
	return func() { s.clusters[cluster].Behave(pod, "ready") }
}

func fleetStatuses(run testbed.Run) string {
	var statuses []string
	for _, cluster := range run.Result.Clusters {
		statuses = append(statuses, cluster.Name+"="+string(cluster.Status))
	}
	return strings.Join(statuses, " ")
}

func fleetCluster(run testbed.Run, name string) result.Cluster {
	for _, cluster := range run.Result.Clusters {
		if cluster.Name == name {
			return cluster
		}
	}
	return result.Cluster{}
}
