package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/bench/load"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// usage is what the measure command prints.
type usage struct {
	Elapsed   time.Duration
	CPU       time.Duration
	Ended     time.Time
	PeakBytes float64
	ExitCode  int
}

func (u usage) peakMiB() float64 { return u.PeakBytes / (1 << 20) }

// tools holds the command lines that are compared, up to their targets.
type tools struct {
	gate, kubectl, floor, startup []string
	measure                       string
	// home lasts for all runs, so that kubectl's discovery cache is warm.
	home string
}

func findTools(b *testing.B) tools {
	b.Helper()
	bin := b.TempDir()
	build := exec.CommandContext(b.Context(), "go", "build", "-ldflags=-s -w", "-o", bin, "./measure", "./floor", "./startup")
	output, err := build.CombinedOutput()
	require.NoError(b, err, "%s", output)
	return tools{
		gate:    []string{unpacked(b, testbed.Binary(b)), "wait"},
		kubectl: []string{unpacked(b, testbed.Tool(b, "kubectl")), "rollout", "status"},
		floor:   []string{filepath.Join(bin, "floor")},
		startup: []string{unpacked(b, filepath.Join(bin, "startup"))},
		measure: filepath.Join(bin, "measure"),
		home:    b.TempDir(),
	}
}

// unpacked copies a program in small writes, as unpacking an image does. Linux maps a file in the pieces in which it
// was written, so a program that comes straight from the linker would seem to need several MiB more than a copy.
func unpacked(b *testing.B, path string) string {
	b.Helper()
	program, err := os.ReadFile(path)
	require.NoError(b, err)
	file, err := os.OpenFile(filepath.Join(b.TempDir(), filepath.Base(path)), os.O_CREATE|os.O_WRONLY, 0o700)
	require.NoError(b, err)
	for piece := range slices.Chunk(program, 32<<10) {
		_, err := file.Write(piece)
		require.NoError(b, err)
	}
	require.NoError(b, file.Close())
	return file.Name()
}

func (t tools) command(b *testing.B, kubeconfig string, line ...string) *exec.Cmd {
	b.Helper()
	command := exec.CommandContext(b.Context(), line[0], line[1:]...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.home, "KUBECONFIG=" + kubeconfig}
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	return command
}

// process is a program that runs under the measure command.
type process struct {
	b       *testing.B
	command *exec.Cmd
	report  bytes.Buffer

	mu     sync.Mutex
	output strings.Builder
}

func (t tools) start(b *testing.B, kubeconfig string, program []string, args ...string) *process {
	b.Helper()
	p := &process{b: b, command: t.command(b, kubeconfig, slices.Concat([]string{t.measure}, program, args)...)}
	p.command.Stdout = &p.report
	p.command.Stderr = p
	require.NoError(b, p.command.Start())
	return p
}

func (p *process) Write(data []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.Write(data)
}

func (p *process) printed() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.output.String()
}

// finish waits for the program, whatever its exit code.
func (p *process) finish() (used usage) {
	require.NoError(p.b, p.command.Wait(), p.printed())
	require.NoError(p.b, json.Unmarshal(p.report.Bytes(), &used))
	return used
}

// exits waits for the program and requires its exit code.
func (p *process) exits(code int) usage {
	used := p.finish()
	require.Equal(p.b, code, used.ExitCode, p.printed())
	return used
}

func (p *process) kill() {
	_ = p.command.Process.Signal(syscall.SIGTERM) // It may have ended by itself.
	p.finish()
}

// The names under which the load source counts each program's traffic.
const (
	gateClient    = "gate"
	kubectlClient = "kubectl"
	floorClient   = "floor"
)

// loadCluster is a load source that lasts as long as a test.
type loadCluster struct {
	*load.Cluster
	t testing.TB
}

func startLoad(t testing.TB, scenario load.Scenario) loadCluster {
	cluster := load.Start(scenario)
	t.Cleanup(cluster.Close)
	return loadCluster{Cluster: cluster, t: t}
}

func (c loadCluster) kubeconfig(client string) string {
	return testbed.WriteKubeconfig(c.t, testbed.Context{Name: "load", Config: c.Config(client), Namespace: load.Namespace})
}

// awaitWatch returns once the client watches the resource, and has made no request for a moment.
func (c loadCluster) awaitWatch(client, resource string) {
	require.NoError(c.t, testbed.Eventually(c.t.Context(), func(context.Context) error {
		before := c.Traffic(client)
		time.Sleep(300 * time.Millisecond)
		if !before.Watched(resource) || len(c.Traffic(client).Requests) > len(before.Requests) {
			return errors.New(client + " has not settled on a watch of " + resource)
		}
		return nil
	}))
}
