package e2e

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func TestCLISignalsCancelAndASecondLosesNothing(t *testing.T) {
	ns := newQuietScene(t)
	ns.Apply(testbed.Deployment("web", 1, "web:unready"))
	for signal, code := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		folder := t.TempDir()
		gate := cliPipe(t, ns.Kubeconfig, "wait", "deploy/web", "--results-dir", folder, "--junit-file", filepath.Join(folder, "junit.xml"))
		progress, err := gate.StderrPipe()
		require.NoError(t, err)
		require.NoError(t, gate.Start())
		_, err = progress.Read(make([]byte, 1))
		require.NoError(t, err)
		go func() {
			for gate.Process.Signal(signal) == nil {
				time.Sleep(time.Millisecond)
			}
		}()

		gate.require(t, result.Cancelled, code)
		require.FileExists(t, filepath.Join(folder, "junit.xml"))
		require.FileExists(t, filepath.Join(folder, "outcome"))
	}
}

// cliPiped is a run of the binary whose standard streams the test controls.
type cliPiped struct {
	*exec.Cmd
	resultFile string
}

func cliPipe(t *testing.T, kubeconfig string, args ...string) cliPiped {
	t.Helper()
	binary, resultFile := testbed.Binary(t), filepath.Join(t.TempDir(), "result.json")
	ctx, cancel := context.WithTimeout(t.Context(), testbed.Patience)
	t.Cleanup(cancel)
	command := exec.CommandContext(ctx, binary, append(args, "--result-file", resultFile)...)
	command.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}
	return cliPiped{command, resultFile}
}

func (p cliPiped) require(t *testing.T, outcome result.Outcome, code int) {
	t.Helper()
	_ = p.Wait() // The exit code is checked below.
	require.Equal(t, code, p.ProcessState.ExitCode())
	text, err := os.ReadFile(p.resultFile)
	require.NoError(t, err)
	var written result.Result
	require.NoError(t, json.Unmarshal(text, &written))
	require.Equal(t, outcome, written.Outcome)
}

func TestCLIEndsWhileStandardInputStaysOpen(t *testing.T) {
	t.Parallel()
	for _, args := range []string{"wait -f -", "replay -"} {
		gate := cliPipe(t, "", strings.Fields(args)...)
		stdin, err := gate.StdinPipe()
		require.NoError(t, err)
		require.NoError(t, gate.Start())
		// This is more than a pipe holds, so it returns only once the gate is reading.
		_, err = stdin.Write([]byte(strings.Repeat(" ", 2<<20)))
		require.NoError(t, err)
		require.NoError(t, gate.Process.Signal(syscall.SIGTERM))
		gate.require(t, result.Cancelled, 143)
	}

	gate := cliPipe(t, "", "wait", "-f", "-", "--timeout=1s")
	_, err := gate.StdinPipe()
	require.NoError(t, err)
	require.NoError(t, gate.Start())
	gate.require(t, result.TimedOut, 4)
}

func TestCLIKeepsItsVerdictWhenNobodyReadsItsOutput(t *testing.T) {
	t.Parallel()
	ns := testbed.Shared(t).Namespace(t)
	ns.Apply(testbed.Deployment("web", 1, "web:slow.2s"), testbed.Deployment("stuck", 1, "web:unready"))
	reader, writer, err := os.Pipe()
	require.NoError(t, err)
	require.NoError(t, reader.Close())
	defer writer.Close()

	for args, outcome := range map[string]result.Outcome{
		"wait deploy/web": result.Succeeded, "wait deploy/stuck --progress-deadline=2s -o json": result.DeadlineExceeded,
	} {
		gate := cliPipe(t, ns.Kubeconfig, strings.Fields(args)...)
		gate.Stdout, gate.Stderr = writer, writer
		require.NoError(t, gate.Start())
		gate.require(t, outcome, outcome.ExitCode())
	}
}
