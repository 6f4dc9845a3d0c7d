package compare

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

var (
	experiments = flag.Int("experiments", 10, "how many experiments to run of each change")
	firstSeed   = flag.Uint64("seed", 0, "the seed of the first experiment")
	burstiness  = flag.Float64("burstiness", 1, "a factor for the errors that come in bursts")
)

// tally counts the verdicts on one change.
type tally struct {
	passed       int
	failed       int
	inconclusive int
	// failedAfter holds the time to each failure.
	failedAfter []time.Duration
	// These count the failures by Kayenta's rule, which passes the rest.
	kayenta       int
	kayentaEffect int
}

// TestExperiments is the benchmark of docs/compare.md, and by default a small part of it.
func TestExperiments(t *testing.T) {
	t.Parallel()
	table := []string{
		"| Change | Pass | Fail | Inconclusive | Median time to fail | Kayenta fails | With effect sizes |",
		"|---|---|---|---|---|---|---|",
	}
	for row, c := range changes() {
		t.Run(c.name, func(t *testing.T) {
			server := startPrometheus(t, "")
			var counted tally
			for i := range *experiments {
				const seedsPerChange = 100_000
				counted.add(t, server, simulate(c, *firstSeed+uint64(row*seedsPerChange+i), *burstiness))
			}
			table = append(table, counted.row(c.name))
			counted.check(t, c.want)
		})
	}
	t.Log("\n" + strings.Join(table, "\n"))
}

func (y *tally) add(t *testing.T, server *testbed.Prometheus, e experiment) {
	require.NoError(t, server.Store(t.Context(), e.samples()))
	options := pastOptions(server, e.namespace)
	outcome := gate.Analyze(t.Context(), options)
	verdict := "inconclusive"
	switch outcome.Outcome {
	case result.Succeeded:
		verdict = "pass"
		y.passed++
	case result.AnalysisFailed:
		verdict = "fail"
		y.failed++
		y.failedAfter = append(y.failedAfter, lastStep(outcome).Sub(since))
		// Kayenta judges once, at the end. With allowances that nothing exceeds, the gate reads as far.
		options.Analysis.MaxErrorIncrease = "100"
		options.Analysis.MaxLatencyIncrease = "100000%"
	default:
		require.Equal(t, result.Inconclusive, outcome.Outcome, outcome.Message)
		y.inconclusive++
	}
	if verdict != e.change.want {
		t.Logf("%s, %d pods: %s: %s", e.namespace, len(e.pods), outcome.Outcome, outcome.Message)
	}
	if verdict == "fail" {
		outcome = gate.Analyze(t.Context(), options)
	}
	if kayentaFails(outcome, 1, 1) {
		y.kayenta++
	}
	if kayentaFails(outcome, 1.5, 1.25) {
		y.kayentaEffect++
	}
}

func lastStep(outcome result.Result) time.Time {
	for _, metric := range outcome.Analysis.Metrics {
		if metric.Phase == result.PhaseFailed {
			return metric.Comparison.NewSeries[len(metric.Comparison.NewSeries)-1].At
		}
	}
	return time.Time{}
}

// kayentaFails judges the series that the gate read. One High of four metrics scores 75, where a pass takes 95.
func kayentaFails(outcome result.Result, errorRatio, latencyRatio float64) bool {
	values := func(points []result.Point) []float64 {
		var values []float64
		for _, point := range points {
			values = append(values, point.Value)
		}
		return values
	}
	return slices.ContainsFunc(outcome.Analysis.Metrics, func(metric result.Metric) bool {
		c := metric.Comparison
		if c == nil {
			return false
		}
		ratio := latencyRatio
		if c.Unit == result.UnitPercent {
			ratio = errorRatio
		}
		return kayentaHigh(values(c.NewSeries), values(c.OldSeries), ratio)
	})
}

func share(count int) float64 { return 100 * float64(count) / float64(*experiments) }

func (y *tally) row(name string) string {
	median := ""
	if len(y.failedAfter) > 0 {
		slices.Sort(y.failedAfter)
		median = phrase.Duration(y.failedAfter[len(y.failedAfter)/2])
	}
	return fmt.Sprintf("| %s | %.1f%% | %.1f%% | %.1f%% | %s | %.1f%% | %.1f%% |",
		name, share(y.passed), share(y.failed), share(y.inconclusive), median, share(y.kayenta), share(y.kayentaEffect))
}

func (y *tally) check(t *testing.T, want string) {
	switch want {
	case "pass":
		assert.LessOrEqual(t, share(y.failed), 1.0, "percent that failed")
		assert.GreaterOrEqual(t, share(y.passed), 90.0, "percent that passed")
	case "fail":
		assert.GreaterOrEqual(t, share(y.failed), 95.0, "percent that failed")
		assert.Zero(t, y.passed, "passes")
	default:
		assert.Equal(t, *experiments, y.inconclusive, "inconclusive")
	}
}
