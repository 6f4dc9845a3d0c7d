package analysis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/shutdown"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// script answers with each of its words in turn, and then with the last again. A word is a number, "empty",
// "scalar", "page" or "error", and "1/5s" takes five seconds.
type script struct{ words []string }

func (s *script) Measure(ctx context.Context) (provider.Sample, error) {
	word, delay, _ := strings.Cut(s.words[0], "/")
	if len(s.words) > 1 {
		s.words = s.words[1:]
	}
	duration, _ := time.ParseDuration(delay)
	select {
	case <-time.After(duration):
	case <-ctx.Done():
		return provider.Sample{}, ctx.Err()
	}
	switch word {
	case "empty":
		return provider.Sample{Value: []float64{}, Text: "[]"}, nil
	case "scalar":
		return provider.Sample{Value: 1.0, Text: "1"}, nil
	case "page":
		return provider.Sample{Value: "<html>", Text: "<html>", NotJSON: true}, nil
	}
	number, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return provider.Sample{}, errors.New(word)
	}
	return provider.Sample{Value: []float64{number}, Text: "[" + word + "]"}, nil
}

// scenario is an analysis on a fake clock. A metric passes on 1, fails on 0 and is inconclusive between them.
type scenario struct {
	// metrics are written "fields | words", and named a, b and so on.
	metrics []string
	spec    string
	options Options
	// rollout is when the rollout finishes, and cancel when the run is canceled, if ever.
	rollout, cancel time.Duration

	outcome result.Outcome
	reason  string
	// starts holds the second at which each kept measurement of metric a began.
	starts []int
	ends   time.Duration
}

func (c scenario) plan(t *testing.T) *Plan {
	var metrics []string
	scripts := map[string]*script{}
	for i, metric := range c.metrics {
		fields, words, _ := strings.Cut(metric, "|")
		name := string(rune('a' + i))
		scripts[name] = &script{strings.Fields(words)}
		metrics = append(metrics, fmt.Sprintf("{name: %s, successCondition: 'result[0] >= 1', failureCondition: 'result[0] <= 0', %s, %s}", name, anyWeb, fields))
	}
	plan, err := load(t, templateOf("t", "metrics: ["+strings.Join(metrics, ",")+"], "+c.spec), c.options)
	require.NoError(t, err)
	plan.newProvider = func(_ context.Context, metric template.Metric, _ provider.Env) (provider.Provider, error) {
		return scripts[metric.Name], nil
	}
	return plan
}

// run judges from the events as a recording holds them.
func (c scenario) run(t *testing.T) (evaluator *verdict.Evaluator, warnings []string) {
	plan := c.plan(t)
	evaluator = new(verdict.Evaluator)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if c.cancel > 0 {
			time.AfterFunc(c.cancel, cancel)
		}
		began := time.Now()
		runner := plan.Start(ctx, verdict.Subject{}, func(event verdict.Event) {
			var recorded verdict.Event
			line, err := json.Marshal(event)
			assert.NoError(t, errors.Join(err, json.Unmarshal(line, &recorded)))
			evaluator.Apply(recorded)
		})
		defer time.AfterFunc(c.rollout, func() { runner.RolloutDone(verdict.Subject{}) }).Stop()
		<-runner.exited
		assert.Equal(t, c.ends, time.Since(began))
		warnings = runner.Close()
		var starts []int
		for _, measurement := range evaluator.Report().Metrics[0].Measurements {
			starts = append(starts, int(measurement.StartedAt.Sub(began).Seconds()))
		}
		assert.Equal(t, c.starts, starts)
	})
	judged, certain := evaluator.Verdict()
	assert.Equal(t, c.outcome != "", certain)
	assert.Equal(t, c.outcome, judged.Outcome, judged.Message)
	if c.reason != "" {
		assert.Equal(t, c.reason, judged.Reason)
	}
	return evaluator, warnings
}

func runScenarios(t *testing.T, scenarios map[string]scenario) {
	for name, c := range scenarios {
		t.Run(name, func(t *testing.T) { c.run(t) })
	}
}

const second = time.Second

func TestSchedule(t *testing.T) {
	runScenarios(t, map[string]scenario{
		"one measurement by default": {metrics: []string{"| 1"}, outcome: result.Succeeded, starts: []int{0}},
		"the interval runs from the end of a measurement, after the delay": {
			metrics: []string{"count: 3, interval: 1m, initialDelay: 30s | 1/5s"}, outcome: result.Succeeded, starts: []int{30, 95, 160}, ends: 165 * second,
		},
		"an error is retried after ten seconds and does not count": {
			metrics: []string{"count: 2, interval: 1m | error error 1"}, outcome: result.Succeeded, starts: []int{0, 10, 20, 80}, ends: 80 * second,
		},
		"the fifth error in a row ends it": {
			metrics: []string{"| error"}, outcome: result.Error, reason: "MetricError", starts: []int{0, 10, 20, 30, 40}, ends: 40 * second,
		},
		"a run of successes ends it early": {
			metrics: []string{"count: 9, interval: 1s, failureLimit: -1, consecutiveSuccessLimit: 2 | 1 0 1 1"}, outcome: result.Succeeded, starts: []int{0, 1, 2, 3}, ends: 3 * second,
		},
		"metrics run side by side": {
			metrics: []string{"| 1/9s", "| 1/9s", "initialDelay: 5s | 1/5s"}, outcome: result.Succeeded, starts: []int{0}, ends: 10 * second,
		},
		"a failure does not wait for the others": {
			metrics: []string{"count: 9, interval: 1m | 1", "initialDelay: 70s | 0"}, outcome: result.AnalysisFailed, starts: []int{0, 60}, ends: 70 * second,
		},
		"a worse answer that is in flight still counts": {
			metrics: []string{"| 0.5", "| 0/1s"}, outcome: result.AnalysisFailed, starts: []int{0}, ends: second,
		},
		"but it is not waited for long": {
			metrics: []string{"| 0.5", "| 0/1m"}, outcome: result.Inconclusive, reason: "MetricInconclusive", starts: []int{0}, ends: drainTimeout,
		},
		"a dry run is waited for and does not count": {
			metrics: []string{"| 1", "initialDelay: 1m | 0"}, spec: "dryRun: [{metricName: b}]", outcome: result.Succeeded, starts: []int{0}, ends: time.Minute,
		},
		"only the latest measurements are kept": {
			metrics: []string{"count: 5, interval: 1s | 1"}, spec: "measurementRetention: [{metricName: a, limit: 2}]", outcome: result.Succeeded, starts: []int{3, 4}, ends: 4 * second,
		},
		"limits do not excuse a metric with no good measurement": {
			metrics: []string{"count: 3, interval: 1s, failureLimit: 3 | 0"},
			outcome: result.AnalysisFailed, reason: "MetricFailed", starts: []int{0, 1, 2}, ends: 2 * second,
		},
		"nor one that was only ever inconclusive": {
			metrics: []string{"inconclusiveLimit: 1 | 0.5"}, outcome: result.Inconclusive, starts: []int{0},
		},
		"a tolerated last measurement passes": {
			metrics: []string{"count: 3, interval: 1s, failureLimit: 3 | 1 0"},
			outcome: result.Succeeded, starts: []int{0, 1, 2}, ends: 2 * second,
		},
		"a type error is not retried": {
			metrics: []string{"| scalar 1"}, outcome: result.Error, reason: "MetricError", starts: []int{0},
		},
		"but for one on a reply that is not JSON": {
			metrics: []string{"| page 1"}, outcome: result.Succeeded, starts: []int{0, 10}, ends: 10 * second,
		},
		"a canceled run has no verdict":       {metrics: []string{"count: 2, interval: 1m | 1"}, cancel: second, starts: []int{0}, ends: second},
		"nor has one canceled in mid-request": {metrics: []string{"consecutiveErrorLimit: 0 | 1/1m"}, cancel: second, ends: second},
	})
}

func TestNoData(t *testing.T) {
	retries := []int{0, 10, 20, 30, 40}
	pass, fail := Options{OnNoData: verdict.NoDataPass}, Options{OnNoData: verdict.NoDataFail}
	runScenarios(t, map[string]scenario{
		"empty":           {metrics: []string{"| empty"}, outcome: result.Inconclusive, reason: "NoData", starts: retries, ends: 40 * second},
		"NaN":             {metrics: []string{"consecutiveErrorLimit: 0 | NaN"}, outcome: result.Inconclusive, reason: "NoData", starts: []int{0}},
		"data comes late": {metrics: []string{"| empty NaN 1"}, outcome: result.Succeeded, starts: []int{0, 10, 20}, ends: 20 * second},
		"fail":            {metrics: []string{"| empty"}, options: fail, outcome: result.AnalysisFailed, reason: "NoData", starts: retries, ends: 40 * second},
		"pass retries first, and only once": {
			metrics: []string{"count: 3, interval: 1s, consecutiveErrorLimit: 1 | empty"}, options: pass, outcome: result.Succeeded, starts: []int{0, 10, 11, 12}, ends: 12 * second,
		},
		"pass still judges data that comes later": {
			metrics: []string{"count: 3, interval: 1s, consecutiveErrorLimit: 0 | empty 0"}, options: pass, outcome: result.AnalysisFailed, starts: []int{0, 1}, ends: second,
		},
		"pass does not cover bad data": {
			metrics: []string{"count: 2, interval: 1s, failureLimit: 1, consecutiveErrorLimit: 0 | 0 empty"},
			options: pass, outcome: result.AnalysisFailed, starts: []int{0, 1}, ends: second,
		},
		"pass does not cover errors": {metrics: []string{"| error"}, options: pass, outcome: result.Error, starts: retries, ends: 40 * second},
	})
}

func TestDuration(t *testing.T) {
	options := Options{Duration: 150 * second}
	runScenarios(t, map[string]scenario{
		"the last measurement is at the end": {metrics: []string{"interval: 1m | 1"}, options: options, outcome: result.Succeeded, starts: []int{0, 60, 120, 150}, ends: 150 * second},
		"and it can fail":                    {metrics: []string{"interval: 1h | 1 0"}, options: options, outcome: result.AnalysisFailed, starts: []int{0, 150}, ends: 150 * second},
		"an error does not end it":           {metrics: []string{"interval: 1h | 1 error 1"}, options: options, outcome: result.Succeeded, starts: []int{0, 150, 160}, ends: 160 * second},
		"it never passes unmeasured":         {metrics: []string{"interval: 1m, initialDelay: 5m | 0"}, options: options, outcome: result.AnalysisFailed, starts: []int{300}, ends: 300 * second},
		"a count is not cut short":           {metrics: []string{"interval: 5m, count: 2 | 1"}, options: options, outcome: result.Succeeded, starts: []int{0, 300}, ends: 300 * second},
		"a run of successes must fit in it": {
			metrics: []string{"interval: 1h, consecutiveSuccessLimit: 3 | 1"}, options: options, outcome: result.Inconclusive, starts: []int{0, 150}, ends: 150 * second,
		},
	})
}

func TestDuringTheRollout(t *testing.T) {
	during := Options{During: true}
	runScenarios(t, map[string]scenario{
		"a failure does not wait for it": {
			metrics: []string{"interval: 1m | 1 0"}, options: during, rollout: time.Hour, outcome: result.AnalysisFailed, starts: []int{0, 60}, ends: time.Minute,
		},
		"the finished rollout is measured too": {
			metrics: []string{"interval: 1m | 1"}, options: during, rollout: 90 * second, outcome: result.Succeeded, starts: []int{0, 60, 90}, ends: 90 * second,
		},
		"a measurement that began before its end is not the last": {
			metrics: []string{"interval: 1m | 1/5s 0"}, options: during, rollout: 2 * second, outcome: result.AnalysisFailed, starts: []int{0, 5}, ends: 5 * second,
		},
		"the duration counts from its end": {
			metrics: []string{"interval: 1m | 1"}, options: Options{During: true, Duration: time.Minute}, rollout: 30 * second, outcome: result.Succeeded, starts: []int{0, 60, 90}, ends: 90 * second,
		},
		"a count that the old revision passed is taken again": {
			metrics: []string{"count: 2, interval: 1s, initialDelay: 5s | 1 1 1 0"}, options: during, rollout: time.Minute, outcome: result.AnalysisFailed, starts: []int{5, 6, 65, 66}, ends: 66 * second,
		},
		"the old revision's good measurement is no evidence": {
			metrics: []string{"interval: 1m, failureLimit: 5 | 1 0"}, options: Options{During: true, Duration: time.Minute},
			rollout: 30 * second, outcome: result.AnalysisFailed, starts: []int{0, 60, 90}, ends: 90 * second,
		},
		"tolerated failures before its end do not count": {
			metrics: []string{"count: 2, interval: 1s, failureLimit: 2 | 0 0 1"}, options: during,
			rollout: time.Minute, outcome: result.Succeeded, starts: []int{0, 1, 60, 61}, ends: 61 * second,
		},
		"no data does not end it": {
			metrics: []string{"consecutiveErrorLimit: 0 | empty empty empty 1"}, options: during, rollout: 25 * second, outcome: result.Succeeded, starts: []int{0, 10, 20, 25}, ends: 25 * second,
		},
		"a quick rollout leaves time for a run of successes": {
			metrics: []string{"interval: 1m, consecutiveSuccessLimit: 3 | 1"}, options: during, rollout: second, outcome: result.Succeeded, starts: []int{0, 1, 61, 121}, ends: 121 * second,
		},
		"also of those that --on-no-data=pass grants": {
			metrics: []string{"interval: 1m, consecutiveSuccessLimit: 2, consecutiveErrorLimit: 0 | empty"}, options: Options{During: true, OnNoData: verdict.NoDataPass},
			rollout: second, outcome: result.Succeeded, starts: []int{0, 1, 61}, ends: 61 * second,
		},
		"the old revision's successes are no part of that run": {
			metrics: []string{"interval: 1m, consecutiveSuccessLimit: 2 | 1 1 1 0"}, options: during, rollout: 90 * second, outcome: result.AnalysisFailed, starts: []int{0, 60, 90, 150}, ends: 150 * second,
		},
		"a bad revision does not pass on one tolerated failure": {
			metrics: []string{"interval: 1m, failureLimit: 2 | 1 0"}, options: during, rollout: 30 * second, outcome: result.AnalysisFailed, starts: []int{0, 30, 90, 150}, ends: 150 * second,
		},
		"nor on a tolerated inconclusive result": {
			metrics: []string{"interval: 1m, inconclusiveLimit: 1 | 1 0.5"}, options: during, rollout: 30 * second, outcome: result.Inconclusive, starts: []int{0, 30, 90}, ends: 90 * second,
		},
		"one that recovers within its limit passes": {
			metrics: []string{"interval: 1m, failureLimit: 2 | 1 0 1"}, options: during, rollout: 30 * second, outcome: result.Succeeded, starts: []int{0, 30, 90}, ends: 90 * second,
		},
		"with no failure limit, a failure still ends it": {
			metrics: []string{"interval: 1m, failureLimit: -1, consecutiveSuccessLimit: 2 | 0"}, options: during, rollout: 30 * second, outcome: result.AnalysisFailed, starts: []int{0, 30}, ends: 30 * second,
		},
	})
}

func TestMessages(t *testing.T) {
	evaluator, warnings := scenario{
		metrics: []string{"count: 3, interval: 1s, failureLimit: 1 | 0 1 -2", "count: 9, interval: 1m | 1", "| 0.5"}, spec: "dryRun: [{metricName: c}]",
		outcome: result.AnalysisFailed, starts: []int{0, 1, 2}, ends: 2 * second,
	}.run(t)
	report := evaluator.Report()
	assert.Equal(t, "metric a failed: [-2] meets failureCondition `result[0] <= 0` (2 failures; failureLimit is 1)", report.Message)
	assert.Equal(t, result.ReasonStopped, report.Metrics[1].Reason)
	assert.Equal(t, []string{"dry-run metric c is inconclusive: [0.5] meets neither successCondition `result[0] >= 1` nor failureCondition `result[0] <= 0`"}, warnings)

	evaluator, _ = scenario{metrics: []string{"consecutiveErrorLimit: 0 | empty"}, outcome: result.Inconclusive, starts: []int{0}}.run(t)
	assert.Equal(t, "metric a is inconclusive: no data: the query returned nothing: GET http://service.invalid", evaluator.Report().Message)
}

func TestAPassThatEndsOnAFailureGetsAWarning(t *testing.T) {
	for words, want := range map[string][]string{
		"0 1": nil,
		"1 0": {"metric a passed within its limits, but its last measurement did not: [0] meets failureCondition `result[0] <= 0`"},
	} {
		_, warnings := scenario{
			metrics: []string{"interval: 5m, failureLimit: 3 | " + words}, options: Options{Duration: time.Minute},
			outcome: result.Succeeded, starts: []int{0, 60}, ends: time.Minute,
		}.run(t)
		assert.Equal(t, want, warnings, words)
	}
}

func TestASecretIsMaskedBeforeItsTextIsCut(t *testing.T) {
	const value = "hunter2hunter2hunter2"
	evaluator, _ := scenario{
		metrics: []string{"consecutiveErrorLimit: 0 | " + strings.Repeat("x", maxMessageBytes-10) + value + strings.Repeat("x", 99)},
		spec:    "args: [{name: api-token}]", options: Options{Args: []string{"api-token=" + value}}, outcome: result.Error, starts: []int{0},
	}.run(t)
	assert.Regexp(t, `x\*{5}x*…$`, evaluator.Report().Message)
}

func TestCloseDoesNotWaitForABlockedListener(t *testing.T) {
	plan := scenario{metrics: []string{"| 1"}}.plan(t)
	synctest.Test(t, func(t *testing.T) {
		release, began := make(chan struct{}), time.Now()
		plan.Start(t.Context(), verdict.Subject{}, func(verdict.Event) { <-release }).Close()
		assert.Equal(t, shutdown.StopAnalysis, time.Since(began))
		close(release)
	})
}
