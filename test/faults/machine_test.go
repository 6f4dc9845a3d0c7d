package faults

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// shell prepares the binary to run after a shell command, such as one that sets a limit.
func shell(t *testing.T, before string, env []string, args ...string) *exec.Cmd {
	binary := testbed.Binary(t)
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, "sh", slices.Concat([]string{"-c", before + ` && exec "$@"`, "sh", binary}, args)...)
	command.Env = append([]string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir()}, env...)
	return command
}

// exitCode waits for a command that has been started. It is -1 if a signal killed it.
func exitCode(command *exec.Cmd) int {
	_ = command.Wait()
	return command.ProcessState.ExitCode()
}

func runToEnd(t *testing.T, command *exec.Cmd) int {
	require.NoError(t, command.Start())
	return exitCode(command)
}

// goodAndBad has a Deployment "good" that is complete, and a Deployment "bad" that fails at first sight.
func goodAndBad(t *testing.T) *testbed.Namespace {
	ns := testbed.Shared(t).Namespace(t)
	const malformed = "WEB:::v2"
	ns.Roll(testbed.Deployment("good", 1, oldImage))
	ns.Apply(testbed.Deployment("bad", 1, malformed))
	ns.Gate("wait", "deploy/bad").Require(result.Failed)
	return ns
}

func TestASignalAtAnyMomentLeavesWholeFilesAndNoSuccess(t *testing.T) {
	t.Parallel()
	ns := goodAndBad(t)
	if signal.Ignored(os.Interrupt) {
		// A shell's background jobs ignore SIGINT, and their children would too unless it is caught here.
		signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	}
	random := rand.New(rand.NewPCG(1, 0))
	seen := map[result.Outcome]int{}
	// The delay hunts for the run's end on any machine: it grows after a signal that was in time, and
	// shrinks after one that was too late.
	delay := time.Millisecond
	for attempt := range 120 {
		sent := []syscall.Signal{syscall.SIGTERM, syscall.SIGINT}[attempt%2]
		out := outputs(t.TempDir())
		command := shell(t, ":", append(out.env(), "KUBECONFIG="+ns.Kubeconfig), "wait", "deploy/bad")
		require.NoError(t, command.Start())
		time.Sleep(time.Duration(float64(delay) * (0.25 + random.Float64())))
		require.NoError(t, command.Process.Signal(sent))
		code := exitCode(command)

		var outcome result.Outcome
		if files := out.files(t); code != -1 || len(files) > 0 {
			// Until its first instruction has run, no program can catch a signal; it has then written nothing.
			require.Contains(t, []int{1, 128 + int(sent)}, code)
			outcome = out.requireWhole(t, code).Outcome
		}
		if seen[outcome]++; outcome == result.Failed {
			delay = delay * 2 / 3
		} else {
			delay = delay * 5 / 4
		}
	}
	assert.Positive(t, seen[result.Cancelled], "%v", seen)
	assert.Positive(t, seen[result.Failed], "%v", seen)
}

func TestAKilledRunLeavesARecordingThatReplays(t *testing.T) {
	t.Parallel()
	ns, out := testbed.Shared(t).Namespace(t), outputs(t.TempDir())
	ns.Apply(deployment(stuckImage))
	gate := testbed.Command{Args: []string{"wait", "deploy/web"}, Kubeconfig: ns.Kubeconfig, Env: out.env()}.Start(t)
	gate.AwaitOutput("2 of 2 updated")
	gate.Signal(syscall.SIGKILL)
	gate.Wait()

	assert.Len(t, out.files(t), 1, "nothing but the recording")
	replayed := testbed.Command{Args: []string{"replay", out.path("run.jsonl")}}.Run(t)
	assert.NotZero(t, replayed.ExitCode)
	assert.Equal(t, 2, replayed.Target("web").Replicas.Updated)
}

// A limit on file size fails a write partway, as a full disk does, and needs no privileges.
func TestAFullDiskLeavesNoHalfFileAndNoSuccess(t *testing.T) {
	t.Parallel()
	ns := goodAndBad(t)
	for name, want := range map[string]result.Outcome{"good": result.Error, "bad": result.Failed} {
		for _, blocks := range []int{0, 1} {
			out := outputs(t.TempDir())
			require.NoError(t, os.WriteFile(out.path("result.json"), []byte(`{"outcome": "Succeeded"}`), 0o600))
			var stdout bytes.Buffer
			command := shell(t, fmt.Sprint("ulimit -f ", blocks), append(out.env(), "KUBECONFIG="+ns.Kubeconfig), "wait", "deploy/"+name, "-o", "json")
			command.Stdout = &stdout

			assert.Equal(t, want.ExitCode(), runToEnd(t, command))
			assert.Equal(t, want, parseResult(t, stdout.String()).Outcome)
			assert.Contains(t, stdout.String(), "--result-file: cannot write")
			assertNoneIsPartial(t, out.files(t), want)
		}
	}
}

func assertNoneIsPartial(t *testing.T, files map[string]string, outcome result.Outcome) {
	endings := map[string]string{"junit.xml": "</testsuites>\n", "summary.md": "._\n", "step-summary": "._\n", "step-output": "outcome=" + string(outcome) + "\n"}
	for name, content := range files {
		assert.NotContains(t, name, ".rollout-gate-", "a temporary file is left")
		assert.NotEqual(t, "result.json", name, "the earlier run's result must go")
		if content != "" {
			assert.True(t, strings.HasSuffix(content, endings[name]), "%s is cut off: %q", name, content)
		}
	}
	if written, there := files["results/outcome"]; there {
		assert.Equal(t, string(outcome), written)
	}
}

func TestStreamsThatAreClosedOrNeverReadStopNoFile(t *testing.T) {
	t.Parallel()
	ns := goodAndBad(t)
	for state, spoil := range map[string]func(reader, writer *os.File){
		"closed": func(reader, _ *os.File) { _ = reader.Close() },
		"full": func(_, writer *os.File) {
			_ = writer.SetWriteDeadline(time.Now().Add(time.Second))
			_, _ = writer.Write(make([]byte, 4<<20))
		},
	} {
		for args, want := range map[string]result.Outcome{
			"deploy/good": result.Succeeded, "deploy/good -o json": result.Error, "deploy/bad -o json": result.Failed,
		} {
			t.Run(state+" "+args, func(t *testing.T) {
				t.Parallel()
				reader, writer, err := os.Pipe()
				require.NoError(t, err)
				defer reader.Close()
				defer writer.Close()
				spoil(reader, writer)
				out := outputs(t.TempDir())
				command := shell(t, ":", append(out.env(), "KUBECONFIG="+ns.Kubeconfig), strings.Fields("wait "+args)...)
				command.Stdout, command.Stderr = writer, writer
				assert.Equal(t, want, out.requireWhole(t, runToEnd(t, command)).Outcome)
			})
		}
	}
}
