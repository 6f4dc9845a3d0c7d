package bench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// usage is what the measure command prints.
type usage struct {
	Elapsed   time.Duration
	Ended     time.Time
	PeakBytes float64
	ExitCode  int
}

// tools holds the command lines that are compared, up to their targets.
type tools struct {
	gate, kubectl []string
	measure       string
	// home lasts for all runs, so that kubectl's discovery cache is warm.
	home string
}

func findTools(b *testing.B) tools {
	b.Helper()
	t := tools{
		gate: []string{testbed.Binary(b), "wait"}, kubectl: []string{testbed.Tool(b, "kubectl"), "rollout", "status"},
		measure: filepath.Join(b.TempDir(), "measure"), home: b.TempDir(),
	}
	output, err := exec.CommandContext(b.Context(), "go", "build", "-o", t.measure, "./measure").CombinedOutput()
	require.NoError(b, err, "%s", output)
	return t
}

func (t tools) command(b *testing.B, ns *testbed.Namespace, line ...string) *exec.Cmd {
	b.Helper()
	command := exec.CommandContext(b.Context(), line[0], line[1:]...)
	command.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.home, "KUBECONFIG=" + ns.Kubeconfig}
	return command
}

// start returns a function that waits for the program and requires its exit code.
func (t tools) start(b *testing.B, ns *testbed.Namespace, program []string, args ...string) func(exitCode int) usage {
	b.Helper()
	command := t.command(b, ns, slices.Concat([]string{t.measure}, program, args)...)
	var report, output bytes.Buffer
	command.Stdout, command.Stderr = &report, &output
	require.NoError(b, command.Start())
	return func(exitCode int) (used usage) {
		require.NoError(b, command.Wait(), "%s", &output)
		require.NoError(b, json.Unmarshal(report.Bytes(), &used))
		require.Equal(b, exitCode, used.ExitCode, "%s", &output)
		return used
	}
}

// medians are those of several runs, in milliseconds and MiB.
type medians struct{ time, memory float64 }

// inTurn runs two things alternately, so that a change in the machine's load meets both.
func inTurn(rounds int, first, second func() usage) (medians, medians) {
	var times, memories [2][]float64
	for range rounds {
		for i, run := range []func() usage{first, second} {
			used := run()
			times[i], memories[i] = append(times[i], used.Elapsed.Seconds()*1000), append(memories[i], used.PeakBytes/(1<<20))
		}
	}
	return medians{median(times[0]), median(memories[0])}, medians{median(times[1]), median(memories[1])}
}

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// table is the benchmark's report, in Markdown.
type table struct {
	rows   []string
	missed int
}

func (t *table) add(met bool, cells ...string) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
		t.missed++
	}
	t.rows = append(t.rows, "| "+strings.Join(append(cells, verdict), " | ")+" |")
}

// ratio adds a row whose target is at most limit times what the figure is compared with.
func (t *table) ratio(work, unit string, figure float64, peer string, peerFigure, limit float64) {
	t.add(figure <= limit*peerFigure, work, fmt.Sprintf("%.1f %s", figure, unit), fmt.Sprintf("%s: %.1f %s", peer, peerFigure, unit),
		fmt.Sprintf("%.3g x", figure/peerFigure), fmt.Sprintf("at most %g x", limit))
}

func (t *table) String() string {
	return fmt.Sprintf("| Work | rollout-gate | Compared with | Result | Target | |\n|---|---|---|---|---|---|\n%s\n\n%d of %d targets are met.",
		strings.Join(t.rows, "\n"), len(t.rows)-t.missed, len(t.rows))
}
