package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// cliRun takes variables without their prefix.
func cliRun(t *testing.T, kubeconfig, args string, variables ...string) testbed.Run {
	t.Helper()
	command := testbed.Command{Args: strings.Fields(args), Kubeconfig: kubeconfig}
	for _, variable := range variables {
		command.Env = append(command.Env, "ROLLOUT_GATE_"+variable)
	}
	return command.Run(t)
}

func cliFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func TestCLIIsSetUpByVariablesAlone(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Roll(testbed.Deployment("web", 1, "web:v1"))
	ns.Apply(testbed.Deployment("stuck", 1, "web:unready"))
	variables := []string{"KUBECONFIG=" + ns.Kubeconfig, "TARGETS=deploy/web\ndeploy/stuck\n", "PROGRESS_DEADLINE=2", "TIMEOUT=", "CONTEXT="}
	with := func(more ...string) []string { return append(more, variables...) }

	run := cliRun(t, "", "step", variables...).Require(result.DeadlineExceeded)
	require.InDelta(t, 2, run.Target("stuck").ProgressDeadlineSeconds, 0)
	cliRun(t, "", "step", with("COMMAND=status")...).Require(result.Progressing)
	cliRun(t, "", "step", with("EXTRA_ARGS=--exclude deploy/stuck\n\n--poll\n")...).Require(result.Succeeded)
	cliRun(t, "", "step", with("DEFAULT_TIMEOUT="+roomyLimit.String(), "EXTRA_ARGS=--progress-deadline=1h")...).Require(result.TimedOut)

	run = cliRun(t, "", "wait deploy/web --progress-deadline=7 -o json", with("ARG=for=later", "PLAN=later.yaml")...)
	require.InDelta(t, 7, run.Require(result.Succeeded).Target("web").ProgressDeadlineSeconds, 0)
	require.True(t, json.Valid([]byte(run.Stdout)))

	run = cliRun(t, "", "wait deploy/web", with("EXPECT_IMAGES=web:v2")...).Require(result.Invalid)
	require.Contains(t, run.Result.Message, "did you mean ROLLOUT_GATE_EXPECT_IMAGE?")
}

func TestCLIRefusesBadInputBeforeWaiting(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Apply(testbed.Deployment("stuck", 1, "web:unready"))
	broken := cliFile(t, "broken.yaml", "apiVersion: v1\nkind: Service\n---\nkind: a: b\n")
	huge := cliFile(t, "huge.yaml", "")
	require.NoError(t, os.Truncate(huge, 65<<20))
	for args, cause := range map[string]string{
		"--timout=5m":                            "did you mean --timeout?",
		"--timeout=soon":                         "--timeout must be a duration",
		"--progress-deadline=0":                  "--progress-deadline must be more than zero",
		"--min-available=150%":                   "--min-available must be",
		"--log-lines=-1":                         "--log-lines must be",
		"--revision=2 --after-revision=1":        "cannot be used together",
		"deploymnet/web":                         `did you mean "deployment"?`,
		"-n Shop":                                "not a namespace's name",
		"-f " + broken:                           "broken.yaml, document 2: not valid YAML: line 4",
		"-f " + huge:                             "larger than the limit of 64 MiB",
		"--rules " + broken:                      "broken.yaml",
		"--analysis " + broken:                   "broken.yaml",
		"--arg a=b":                              "--analysis",
		"--junit-file " + broken + "/report.xml": "--junit-file: cannot write",
		"--context nope":                         `context "nope" does not exist`,
		"--kubeconfig " + broken + ".gone":       "no such file",
	} {
		run := cliRun(t, ns.Kubeconfig, "wait deploy/stuck "+args).Require(result.Invalid)
		require.Contains(t, run.Result.Message, cause)
		require.Contains(t, run.Stdout, cause)
		require.NotEmpty(t, run.Summary)
	}
}

func TestCLIReplaysARecordingUnderOtherSettings(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Apply(testbed.Deployment("web", 1, "web:unready"))
	ns.AwaitPods(1, testbed.WithImage("web:unready"))
	recording := filepath.Join(t.TempDir(), "run.jsonl")
	live := ns.Gate("wait", "deploy/web", "--progress-deadline=4s", "--record", recording).Require(result.DeadlineExceeded)

	replayed := cliRun(t, "", "replay "+recording, "RECORD="+recording, "TARGETS=deploy/web").Require(result.DeadlineExceeded)
	require.Equal(t, live.Result.Verdict, replayed.Result.Verdict)
	// This is within the deadline, however long the gate took to start.
	timeout := fmt.Sprintf(" --timeout=%.3fs", live.Target("web").DurationSeconds-2)
	cliRun(t, "", "replay "+recording+timeout).Require(result.TimedOut)
	cliRun(t, "", "replay "+recording+" --progress-deadline=1h").Require(result.Progressing)

	text, err := os.ReadFile(recording)
	require.NoError(t, err)
	cut := testbed.Command{Args: []string{"replay", "-"}, Stdin: string(text[:len(text)-5])}.Run(t)
	require.Contains(t, cut.Warnings(), "replayed up to there")
}

func TestCLIKeepsAFileThatIsRedirectedToStandardInput(t *testing.T) {
	t.Parallel()
	const content = "{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}}"
	path := cliFile(t, "app.yaml", content)
	stdin, err := os.Open(path)
	require.NoError(t, err)
	defer stdin.Close()
	gate := cliPipe(t, "", "wait", "-f", "-", "--junit-file", path)
	gate.Stdin = stdin

	output, _ := gate.CombinedOutput()
	require.Equal(t, result.Invalid.ExitCode(), gate.ProcessState.ExitCode())
	require.Contains(t, string(output), "also an input")
	kept, err := os.ReadFile(path)
	require.NoError(t, err)
	require.Equal(t, content, string(kept))
}
