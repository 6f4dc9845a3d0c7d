package pipelines

import (
	"encoding/json"
	"fmt"
	"net"
	"os/exec"
	"path"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// outside is a pod that stands for what lies around a pipeline. It receives webhooks, and it sees the folder of the
// node that holds every scene's volume.
type outside struct {
	ns      *testbed.Namespace
	address string
}

func (o *outside) folderOnNode() string { return "/var/tmp/" + o.ns.Name }

func startOutside(t *testing.T, cluster *testbed.Cluster, busybox string) *outside {
	t.Helper()
	s := newScene(t, cluster.Namespace(t), images{})
	o := &outside{ns: s.Namespace}
	testbed.Await(s.Namespace, api.Ref("v1", "ServiceAccount", "", "default"), func(*unstructured.Unstructured) bool { return true })
	s.ApplyYAML(fmt.Sprintf(s.read("test/cluster/pipelines/testdata/outside.yaml"), busybox, o.folderOnNode()))
	s.until("the webhook receiver", func() bool { return s.Pods("")[0].Status.Phase == "Running" })
	o.address = net.JoinHostPort(s.Pods("")[0].Status.PodIP, "8080")
	return o
}

// shell runs a script in the scene's volume, and returns what it printed.
func (s *scene) shell(script string, args ...string) string {
	s.t.Helper()
	script = fmt.Sprintf("set -e; umask 0; busybox mkdir -p /data/%[1]s; cd /data/%[1]s; %s", s.Name, script)
	words := []string{"--kubeconfig", s.outside.ns.Kubeconfig, "exec", "outside", "--", "/bin/sh", "-c", script, "sh"}
	output, err := exec.CommandContext(s.t.Context(), s.kubectl, append(words, args...)...).CombinedOutput()
	require.NoError(s.t, err, "%s", output)
	return string(output)
}

// prepareExample creates what the examples ask for: the Secret called webhook, and a claim of the given name.
func (s *scene) prepareExample(claim string) {
	s.t.Helper()
	s.Kubectl("create", "secret", "generic", "webhook", "--from-literal=url=http://"+s.outside.address+"/cgi-bin/post?"+s.Name)
	s.shell(": >posts")
	folder := path.Join(s.outside.folderOnNode(), s.Name)
	s.ApplyYAML(fmt.Sprintf(s.read("test/cluster/pipelines/testdata/claim.yaml"), s.Name, folder, claim))
	s.t.Cleanup(func() {
		//nolint:noctx // The test's context has ended by now.
		_ = exec.Command(s.kubectl, "--kubeconfig", s.Kubeconfig, "delete", "persistentvolume", s.Name, "--wait=false").Run()
	})
}

// posts returns all that the scene's webhook received.
func (s *scene) posts() string {
	s.t.Helper()
	return s.shell("busybox cat posts")
}

// keptResult requires all four reports in a folder of the scene's volume, and returns the result.
func (s *scene) keptResult(folder string) (kept result.Result) {
	s.t.Helper()
	text := s.shell(`cd "$1"; test -s summary.md; test -s junit.xml; test -s report.html; busybox cat result.json`, folder)
	require.NoError(s.t, json.Unmarshal([]byte(text), &kept))
	return kept
}
