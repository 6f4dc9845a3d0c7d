package verdict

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

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// history is a random analysis. Its events need not be ones that a runner would send.
type history struct {
	spec   Spec
	events []Event
}

func randomHistory(random *rand.Rand) history {
	h := history{spec: Spec{OnNoData: []string{NoDataInconclusive, NoDataPass, NoDataFail}[random.IntN(3)], During: random.IntN(4) == 0}}
	for _, name := range []string{"a", "b", "c"}[:1+random.IntN(3)] {
		limits := Limits{Count: random.IntN(5), Failures: random.IntN(3), Inconclusive: random.IntN(2), ConsecutiveErrors: random.IntN(3)}
		if random.IntN(3) == 0 {
			limits.ConsecutiveSuccesses, limits.Failures = 1+random.IntN(3), random.IntN(3)-1
		}
		h.spec.Metrics = append(h.spec.Metrics, MetricSpec{Name: name, DryRun: random.IntN(5) == 0, Retention: 1 + random.IntN(4), Limits: limits})
	}
	for range random.IntN(30) {
		h.events = append(h.events, randomEvent(random, h.spec.Metrics[random.IntN(len(h.spec.Metrics))]))
	}
	return h
}

func randomEvent(random *rand.Rand, metric MetricSpec) Event {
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

func (h history) fold(events []Event) *Evaluator {
	evaluator := new(Evaluator)
	evaluator.Apply(Event{Started: &h.spec})
	for _, event := range events {
		evaluator.Apply(event)
	}
	return evaluator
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
		evaluator := h.fold(nil)
		for _, event := range h.events {
			evaluator.Apply(event)
			if _, certain := evaluator.Verdict(); certain {
				assert.Equal(t, final, evaluator.Report())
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
			assert.True(t, h.spec.OnNoData == NoDataPass || slices.ContainsFunc(h.events, func(e Event) bool {
				return e.Measured != nil && e.Measured.Metric == metric.Name && e.Measured.Phase == result.PhaseSuccessful
			}), "it had no good measurement")
			assert.True(t, !h.spec.During || slices.Contains(h.events, Event{Restarted: metric.Name}), "it passed before the rollout had finished")
			assert.NotEqual(t, result.PhaseError, metric.Measurements[len(metric.Measurements)-1].Phase)
			assert.LessOrEqual(t, len(metric.Measurements), h.spec.Metrics[i].Retention)
		}
	})
	assert.Greater(t, passes, 200)
}

func TestAStoppedRunNeverPasses(t *testing.T) {
	forManyHistories(t, func(h history) {
		evaluator := h.fold(h.events)
		if _, certain := evaluator.Verdict(); certain {
			return
		}
		evaluator.Apply(Event{Stopped: true})
		verdict, certain := evaluator.Verdict()
		assert.True(t, certain)
		assert.NotEqual(t, result.Succeeded, verdict.Outcome)
	})
}

func TestMetricsDoNotAffectEachOther(t *testing.T) {
	forManyHistories(t, func(h history) {
		together := h.fold(h.events).Report()
		for i, spec := range h.spec.Metrics {
			alone := h
			alone.spec.Metrics = []MetricSpec{spec}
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

func TestAnEmptyEvaluatorHasNoVerdict(t *testing.T) {
	var evaluator Evaluator
	evaluator.Apply(Event{Started: &Spec{}})
	_, certain := evaluator.Verdict()
	assert.False(t, certain)
	assert.Equal(t, result.Analysis{Phase: result.PhasePending, Metrics: []result.Metric{}}, evaluator.Report())
}

func TestEventsOfVersion1StillGiveTheirVerdict(t *testing.T) {
	file, err := os.Open("testdata/events-v1.jsonl")
	require.NoError(t, err)
	defer file.Close()
	var evaluator Evaluator
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var event Event
		decoder := json.NewDecoder(strings.NewReader(lines.Text()))
		decoder.DisallowUnknownFields()
		require.NoError(t, decoder.Decode(&event))
		evaluator.Apply(event)
	}
	report := evaluator.Report()
	assert.Equal(t, "metric errors failed: [0.3] does not meet successCondition `result[0] < 0.05` (2 failures; failureLimit is 1)", report.Message)
	assert.Equal(t, result.PhaseSuccessful, report.Metrics[1].Phase)
}
