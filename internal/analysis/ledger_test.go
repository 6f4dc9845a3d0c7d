package analysis

import (
	"bufio"
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// history is a random analysis. Its events need not be ones that a runner would send.
type history struct {
	terms  Terms
	events []Event
}

func randomHistory(random *rand.Rand) history {
	h := history{terms: Terms{OnNoData: []string{noDataInconclusive, noDataPass, noDataFail}[random.IntN(3)], During: random.IntN(4) == 0}}
	for _, name := range []string{"a", "b", "c"}[:1+random.IntN(3)] {
		limits := template.Limits{Count: random.IntN(5), Failures: random.IntN(3), Inconclusive: random.IntN(2), ConsecutiveErrors: random.IntN(3)}
		if random.IntN(3) == 0 {
			limits.ConsecutiveSuccesses, limits.Failures = 1+random.IntN(3), random.IntN(3)-1
		}
		h.terms.Metrics = append(h.terms.Metrics, MetricTerms{Name: name, DryRun: random.IntN(5) == 0, Retention: 1 + random.IntN(4), Limits: limits})
	}
	for range random.IntN(30) {
		h.events = append(h.events, randomEvent(random, h.terms.Metrics[random.IntN(len(h.terms.Metrics))]))
	}
	return h
}

func randomEvent(random *rand.Rand, metric MetricTerms) Event {
	measured := &Measured{Metric: metric.Name, Last: metric.Limits.Endless() && random.IntN(4) == 0}
	switch roll := random.IntN(40); {
	case roll == 0:
		return Event{Stopped: true}
	case roll < 4:
		return Event{Restarted: metric.Name}
	case roll < 12:
		measured.Phase, measured.NoData = result.PhaseError, roll < 8
	case roll < 15:
		measured.Phase = result.PhaseFailed
	case roll < 17:
		measured.Phase = result.PhaseInconclusive
	default:
		measured.Phase = result.PhaseSuccessful
	}
	return Event{Measured: measured}
}

func (h history) fold(events []Event) *Ledger {
	ledger := new(Ledger)
	ledger.Apply(Event{Started: &h.terms})
	for _, event := range events {
		ledger.Apply(event)
	}
	return ledger
}

func forManyHistories(t *testing.T, check func(history)) {
	for seed := range uint64(2000) {
		check(randomHistory(rand.New(rand.NewPCG(seed, 0))))
		require.False(t, t.Failed(), "with seed %d", seed)
	}
}

func TestACertainVerdictNeverChanges(t *testing.T) {
	forManyHistories(t, func(h history) {
		final := h.fold(h.events).Report()
		ledger := h.fold(nil)
		for _, event := range h.events {
			ledger.Apply(event)
			if _, certain := ledger.Verdict(); certain {
				assert.Equal(t, final, ledger.Report())
				return
			}
		}
	})
}

func TestAPassRestsOnEvidence(t *testing.T) {
	passes := 0
	forManyHistories(t, func(h history) {
		report := h.fold(h.events).Report()
		if report.Phase != result.PhaseSuccessful {
			return
		}
		passes++
		for i, metric := range report.Metrics {
			if metric.DryRun {
				continue
			}
			assert.Equal(t, result.PhaseSuccessful, metric.Phase)
			assert.True(t, h.terms.OnNoData == noDataPass || slices.ContainsFunc(h.events, func(e Event) bool {
				return e.Measured != nil && e.Measured.Metric == metric.Name && e.Measured.Phase != result.PhaseError
			}), "it was never evaluated")
			assert.True(t, !h.terms.During || slices.Contains(h.events, Event{Restarted: metric.Name}), "it passed before the rollout had finished")
			assert.NotEqual(t, result.PhaseError, metric.Measurements[len(metric.Measurements)-1].Phase)
			assert.LessOrEqual(t, len(metric.Measurements), h.terms.Metrics[i].Retention)
		}
	})
	assert.Greater(t, passes, 200)
}

func TestAStoppedRunNeverPasses(t *testing.T) {
	forManyHistories(t, func(h history) {
		ledger := h.fold(h.events)
		if _, certain := ledger.Verdict(); certain {
			return
		}
		ledger.Apply(Event{Stopped: true})
		verdict, certain := ledger.Verdict()
		assert.True(t, certain)
		assert.NotEqual(t, result.Succeeded, verdict.Outcome)
	})
}

func TestMetricsDoNotAffectEachOther(t *testing.T) {
	forManyHistories(t, func(h history) {
		together := h.fold(h.events).Report()
		for i, terms := range h.terms.Metrics {
			alone := h
			alone.terms.Metrics = []MetricTerms{terms}
			assert.Equal(t, alone.fold(h.events).Report().Metrics[0], together.Metrics[i])
		}
	})
}

func TestTheWorstMetricThatCountsGivesTheVerdict(t *testing.T) {
	worstFirst := []result.Phase{result.PhaseFailed, result.PhaseError, result.PhaseInconclusive}
	forManyHistories(t, func(h history) {
		report := h.fold(append(h.events, Event{Stopped: true})).Report()
		for _, phase := range worstFirst {
			if slices.ContainsFunc(report.Metrics, func(m result.Metric) bool { return m.Phase == phase && !m.DryRun }) {
				assert.Equal(t, phase, report.Phase)
				return
			}
		}
		assert.NotContains(t, worstFirst[:2], report.Phase)
	})
}

func TestAnEmptyLedgerHasNoVerdict(t *testing.T) {
	var ledger Ledger
	ledger.Apply(Event{Started: &Terms{}})
	_, certain := ledger.Verdict()
	assert.False(t, certain)
	assert.Equal(t, result.Analysis{Phase: result.PhasePending, Metrics: []result.Metric{}}, ledger.Report())
}

func TestEventsOfVersion1StillGiveTheirVerdict(t *testing.T) {
	file, err := os.Open("testdata/events-v1.jsonl")
	require.NoError(t, err)
	defer file.Close()
	var ledger Ledger
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var event Event
		decoder := json.NewDecoder(strings.NewReader(lines.Text()))
		decoder.DisallowUnknownFields()
		require.NoError(t, decoder.Decode(&event))
		ledger.Apply(event)
	}
	report := ledger.Report()
	assert.Equal(t, "metric errors failed: [0.3] does not meet successCondition `result[0] < 0.05` (2 failures; failureLimit is 1)", report.Message)
	assert.Equal(t, result.PhaseSuccessful, report.Metrics[1].Phase)
}
