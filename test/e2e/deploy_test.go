package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

func manifestOf(t *testing.T, object api.Object) string {
	t.Helper()
	text, err := yaml.Marshal(object)
	require.NoError(t, err)
	return string(text)
}

func TestRunSaysWhatChanged(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1), testbed.Deployment("api", 1, "api:v1"))
	kubectl := testbed.Tool(t, "kubectl")
	run := s.start("run", "deploy/web", "deploy/api", "--", kubectl, "set", "image", "deploy/web", "app=web:v2-slow").ends(result.Succeeded)
	assert.Equal(t, "2", run.Target("web").Revision)
	assert.Equal(t, new(true), run.Target("web").Changed)
	assert.Equal(t, &result.Before{Revision: "1", Served: true}, run.Target("web").Before)
	assert.Equal(t, new(false), run.Target("api").Changed)
	assert.Contains(t, run.Stdout, "unchanged")

	run = s.start("run", "deploy/web", "--", "true").ends(result.Succeeded)
	assert.Contains(t, run.Result.Message, "the command changed no target")
}

func TestRunFindsWhatTheCommandCreates(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	run := testbed.Command{
		Args:       []string{"run", "deploy", shortGrace, "--", testbed.Tool(t, "kubectl"), "apply", "-f", "-"},
		Kubeconfig: s.Kubeconfig,
		Stdin:      manifestOf(t, testbed.Deployment("api", 1, "api:v1-crash")),
	}.Run(t).Require(result.Failed)
	assert.Equal(t, "api", run.Result.Culprit.Name)
}

func TestRunGivesTheCommandTheGatesConnection(t *testing.T) {
	s := newScene(t)
	s.WithRole("deployer", testbed.Rule("*", "*", "*"))
	run := testbed.Command{
		Args: []string{
			"run", "-f", "-", "-n", s.Name, "--server", s.Config.Host, "--insecure-skip-tls-verify", "--token", s.Token("deployer"),
			"--", testbed.Tool(t, "kubectl"), "apply", "-f", "-",
		},
		Kubeconfig: testbed.WriteKubeconfig(t, testbed.Context{Name: "other", Config: &rest.Config{}, Namespace: "other"}),
		Stdin:      manifestOf(t, webDeployment(1)),
	}.Run(t).Require(result.Succeeded)
	assert.Equal(t, new(true), run.Target("web").Changed)
	assert.Nil(t, run.Target("web").Before)
}

func TestRunWhoseCommandFails(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	run := s.start("run", "deploy/web", "--", "sh", "-c", "echo no such chart; exit 3").ends(result.Failed)
	assert.Equal(t, result.ReasonCommandFailed, run.Result.Reason)
	assert.Equal(t, new(3), run.Result.Command.Failure.ExitCode)
	assert.NotContains(t, run.Result.Message, "no such chart")
	assert.Contains(t, run.Summary, "no such chart")
}

func TestRunAwaitsTheCommandAfterOneSignal(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	notes := filepath.Join(t.TempDir(), "notes")
	// The outer shell dies of the signal at once, and the inner one takes its time.
	const inner = `trap 'echo signal >>$1; left=10' TERM; $0 set image deploy/web app=web:v2-crash; left=-1
		while [ $left != 0 ]; do sleep 0.2; left=$((left-1)); done; echo ended >>$1`
	s.start("run", "deploy/web", shortGrace, "--", "sh", "-c", `sh -c "$0" "$1" "$2"; true`, inner, testbed.Tool(t, "kubectl"), notes).ends(result.Failed)
	written, err := os.ReadFile(notes)
	require.NoError(t, err)
	assert.Equal(t, "signal\nended\n", string(written))
}

func TestCancelledRunStopsItsCommand(t *testing.T) {
	s := newQuietScene(t)
	gate := s.start("run", "deploy/web", "--", "sh", "-c", "echo deploying; sleep 600").after("deploying")
	gate.Signal(syscall.SIGINT)
	assert.NotNil(t, gate.ends(result.Cancelled).Result.Command)
}

func TestStepWithADeployCommandRuns(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	run := testbed.Command{Args: []string{"step"}, Kubeconfig: s.Kubeconfig, Env: []string{
		"ROLLOUT_GATE_TARGETS=deploy/web",
		"ROLLOUT_GATE_DEPLOY_COMMAND=" + testbed.Tool(t, "kubectl") + "\nset\nimage\ndeploy/web\napp=web:v2",
	}}.Run(t).Require(result.Succeeded)
	assert.Equal(t, new(true), run.Target("web").Changed)
}
