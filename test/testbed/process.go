package testbed

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Command is one invocation of the binary. It inherits only PATH, and has an empty home folder.
// The result and summary files are requested through their variables, so a flag or Env overrides them.
type Command struct {
	Args       []string
	Kubeconfig string
	// Env holds further NAME=VALUE pairs.
	Env   []string
	Stdin string
	// Dir is the working directory; the test's by default.
	Dir string
	// Patience is how long the run may take before the test fails; [Patience] by default.
	Patience time.Duration
}

// Process is a running binary. It is killed when the test ends.
type Process struct {
	t              testing.TB
	command        *exec.Cmd
	folder         string
	stdout, stderr lockedBuffer
	elapsed        time.Duration
	overdue        bool
	exited         chan struct{}
}

// Run runs the command to its end.
func (c Command) Run(t testing.TB) Run {
	t.Helper()
	return c.Start(t).Wait()
}

// Start starts the command. What it printed is shown if the test fails.
func (c Command) Start(t testing.TB) *Process {
	t.Helper()
	binary := Binary(t)
	ctx, cancel := context.WithTimeout(context.Background(), cmp.Or(c.Patience, Patience))
	p := &Process{t: t, folder: t.TempDir(), command: exec.CommandContext(ctx, binary, c.Args...), exited: make(chan struct{})}
	t.Cleanup(cancel)
	p.command.Env = append([]string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + p.folder, "KUBECONFIG=" + c.Kubeconfig,
		"ROLLOUT_GATE_RESULT_FILE=" + filepath.Join(p.folder, resultName),
		"ROLLOUT_GATE_SUMMARY_FILE=" + filepath.Join(p.folder, summaryName),
	}, c.Env...)
	p.command.Stdin, p.command.Stdout, p.command.Stderr = strings.NewReader(c.Stdin), &p.stdout, &p.stderr
	p.command.Dir, p.command.SysProcAttr, p.command.WaitDelay = c.Dir, childAttributes(), 10*time.Second
	started := time.Now()
	require.NoError(t, p.command.Start())
	go func() {
		_ = p.command.Wait() // Run holds the exit code.
		p.elapsed, p.overdue = time.Since(started), errors.Is(ctx.Err(), context.DeadlineExceeded)
		close(p.exited)
	}()
	t.Cleanup(func() {
		cancel()
		<-p.exited
		if t.Failed() {
			t.Logf("rollout-gate %s: %s\n--- stderr\n%s--- stdout\n%s", strings.Join(c.Args, " "), p.command.ProcessState, &p.stderr, &p.stdout)
		}
	})
	return p
}

// Running reports whether the binary has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Stderr is the progress output so far.
func (p *Process) Stderr() string { return p.stderr.String() }

// AwaitOutput waits until stderr matches a regular expression. The test fails if the binary exits first.
func (p *Process) AwaitOutput(pattern string) {
	p.t.Helper()
	expression := regexp.MustCompile(pattern)
	for running := true; !expression.MatchString(p.Stderr()); time.Sleep(pollInterval / 4) {
		require.True(p.t, running, "the gate ended, or ran out of patience, without printing %q", pattern)
		running = p.Running()
	}
}

// RequireRunningFor fails the test if the binary exits within the duration.
func (p *Process) RequireRunningFor(duration time.Duration) {
	p.t.Helper()
	select {
	case <-p.exited:
		require.FailNow(p.t, fmt.Sprintf("the gate ended, but should have gone on for %s", duration))
	case <-time.After(duration):
	}
}

// Signal sends the binary a signal.
func (p *Process) Signal(signal os.Signal) {
	p.t.Helper()
	require.NoError(p.t, p.command.Process.Signal(signal))
}

// Wait returns what the binary left, once it has exited.
func (p *Process) Wait() Run {
	p.t.Helper()
	<-p.exited
	require.False(p.t, p.overdue, "the gate was killed after %s without a verdict", p.elapsed)
	run := Run{
		t: p.t, ExitCode: p.command.ProcessState.ExitCode(), Stdout: p.stdout.String(), Stderr: p.Stderr(),
		Elapsed: p.elapsed, ResultFile: filepath.Join(p.folder, resultName),
	}
	run.Summary = string(readIfThere(p.t, filepath.Join(p.folder, summaryName)))
	if text := readIfThere(p.t, run.ResultFile); text != nil {
		require.NoError(p.t, json.Unmarshal(text, &run.Result))
	}
	return run
}

func readIfThere(t testing.TB, path string) []byte {
	t.Helper()
	text, err := os.ReadFile(path)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	require.NoError(t, err)
	return text
}

type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}
