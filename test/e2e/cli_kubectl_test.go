package e2e

import (
	"bufio"
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// These tests hold both columns of the table in docs/from-kubectl.md.

func kubectlRolloutStatus(t *testing.T, ns *testbed.Namespace, args string) *exec.Cmd {
	t.Helper()
	words := append([]string{"--kubeconfig", ns.Kubeconfig, "--cache-dir", t.TempDir(), "rollout", "status"}, strings.Fields(args)...)
	return exec.CommandContext(t.Context(), testbed.Tool(t, "kubectl"), words...)
}

const kubectlHangs = "timed out waiting for the condition"

type kubectlCase struct {
	setUp func(*testbed.Namespace)
	// args go to both programs, and ours to the gate alone.
	args, ours string
	// kubectlError is empty where kubectl exits with 0.
	kubectlError string
	outcome      result.Outcome
}

func kubectlCases() map[string]kubectlCase {
	web := testbed.Deployment("web", 1, "web:v1")
	finished := func(ns *testbed.Namespace) { ns.Roll(web) }
	updated := func(image, patch string) func(*testbed.Namespace) {
		return func(ns *testbed.Namespace) {
			ns.Roll(web)
			ns.Patch(web, patch)
			ns.SetImage(web, image)
		}
	}
	stalled := updated("web:unready", "{}")
	return map[string]kubectlCase{
		"finished":         {finished, "deploy/web --timeout=0 --revision=0 -w", "", "", result.Succeeded},
		"pinned":           {finished, "deployment web --revision=1 --watch=false", "", "", result.Succeeded},
		"one look":         {stalled, "deploy/web --watch=false", "", "", result.Progressing},
		"no match":         {finished, "deploy -l app=none", "", "", result.Error},
		"not found":        {finished, "deploy/none", "", "not found", result.Error},
		"timeout":          {stalled, "deploy/web " + roomyTimeout, "", kubectlHangs, result.TimedOut},
		"stalled":          {updated("web:unready", `{"spec": {"progressDeadlineSeconds": 3}}`), "deploy/web", "", "exceeded its progress deadline", result.DeadlineExceeded},
		"image is missing": {updated("web:missing", "{}"), "deploy/web --timeout=8s", "--fault-grace=1s --timeout=0", kubectlHangs, result.Failed},
		"paused":           {updated("web:v2", `{"spec": {"paused": true}}`), "deploy/web --timeout=3s", "--on-pause=fail --timeout=0", kubectlHangs, result.Paused},
		"revision to come": {finished, "deploy/web --revision=2", "--progress-deadline=2s", "different from the running revision", result.DeadlineExceeded},
		"job":              {func(ns *testbed.Namespace) { ns.Roll(testbed.Job("seed", "job:v1")) }, "job/seed", "", "no status viewer", result.Succeeded},
		"stalled StatefulSet": {func(ns *testbed.Namespace) {
			ns.Apply(testbed.StatefulSet("db", 1, "db:unready"))
		}, "sts/db --timeout=5s", "--progress-deadline=2s --timeout=0", kubectlHangs, result.DeadlineExceeded},
		"stalled DaemonSet": {func(ns *testbed.Namespace) {
			ns.Apply(testbed.DaemonSet("agent", "agent:unready"))
		}, "ds/agent --timeout=5s", "--progress-deadline=2s --timeout=0", kubectlHangs, result.DeadlineExceeded},
		"OnDelete": {func(ns *testbed.Namespace) {
			db := testbed.StatefulSet("db", 1, "db:v1")
			db.Spec.UpdateStrategy.Type = appsv1.OnDeleteStatefulSetStrategyType
			ns.Roll(db)
			ns.SetImage(db, "db:v2")
		}, "sts/db", "--on-pause=fail", "only available for RollingUpdate", result.Paused},
		"crash loop with no probe": {func(ns *testbed.Namespace) {
			crashing := testbed.Deployment("web", 1, "web:crash.2s")
			crashing.Spec.Template.Spec.Containers[0].ReadinessProbe = nil
			ns.Apply(crashing)
		}, "deploy/web", "--fault-grace=5s", "", result.Failed},
	}
}

func TestCLIBesideKubectl(t *testing.T) {
	t.Parallel()
	for name, c := range kubectlCases() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := testbed.Shared(t).Namespace(t)
			c.setUp(ns)
			gate := ns.StartGate(strings.Fields("wait " + c.args + " " + c.ours)...)
			output, err := kubectlRolloutStatus(t, ns, c.args).CombinedOutput()
			require.Equal(t, c.kubectlError == "", err == nil, "%s", output)
			require.Contains(t, string(output), c.kubectlError)
			gate.Wait().Require(c.outcome)
		})
	}
}

func TestCLIBesideKubectlWhenAnotherDeployTakesOver(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	web := testbed.Deployment("web", 1, "web:unready")
	ns.Apply(web)
	ns.AwaitPods(1, testbed.WithImage("web:unready"))
	gate, kubectl := ns.StartGate("wait", "deploy/web"), kubectlRolloutStatus(t, ns, "deploy/web")
	stdout, err := kubectl.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, kubectl.Start())
	require.True(t, bufio.NewScanner(stdout).Scan())
	gate.AwaitOutput(seenRolling)

	ns.SetImage(web, "web:v2")
	require.NoError(t, kubectl.Wait())
	gate.Wait().Require(result.Superseded)
}

func TestCLIBesideKubectlWithAWholeManifestOrFewPermissions(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "web:v1"))
	ns.Kubectl("create", "configmap", "settings")
	for _, c := range []struct {
		ns                 *testbed.Namespace
		args, kubectlError string
	}{
		{ns, "-f " + cliFile(t, "app.yaml", ns.Kubectl("get", "configmap/settings", "deploy/web", "-o", "yaml")), "no status viewer"},
		{ns.WithRole("reader", testbed.Rule("get", "apps", "deployments")), "deploy/web --timeout=" + roomyLimit.String(), "forbidden"},
	} {
		output, err := kubectlRolloutStatus(t, c.ns, c.args).CombinedOutput()
		require.Error(t, err)
		require.Contains(t, string(output), c.kubectlError)
		cliRun(t, c.ns.Kubeconfig, "wait "+c.args+" --timeout=0").Require(result.Succeeded)
	}
}
