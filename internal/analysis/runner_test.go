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
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// script answers with each of its words in turn, and then with the last again. A word is a number, "empty" or
// "error", and "1/5s" takes five seconds.
type script struct{ words []string }

func (s *script) Measure(ctx context.Context) (provider.Reading, error) {
	word, delay, _ := strings.Cut(s.words[0], "/")
	if len(s.words) > 1 {
		s.words = s.words[1:]
	}
	duration, _ := time.ParseDuration(delay)
	select {
	case <-time.After(duration):
	case <-ctx.Done():
		return provider.Reading{}, ctx.Err()
	}
	if word == "empty" {
		return provider.Reading{Value: []float64{}, Text: "[]"}, nil
	}
	number, err := strconv.ParseFloat(word, 64)
	if err != nil {
		return provider.Reading{}, errors.New(word)
	}
	return provider.Reading{Value: []float64{number}, Text: "[" + word + "]"}, nil
}

// trial is an analysis on a fake clock. A metric passes on 1, fails on 0 and is inconclusive between them.
type trial struct {
	// metrics are written "fields | words", and named a, b and so on.
	metrics []string
	spec    string
	options Options
	// rollout is when the rollout finishes, and cancel when the run is cancelled, if ever.
	rollout, cancel time.Duration

	outcome result.Outcome
	reason  string
	// starts holds the second at which each kept measurement of metric a began.
	starts []int
	ends   time.Duration
}

func (c trial) plan(t *testing.T) *Plan {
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
func (c trial) run(t *testing.T) (ledger *Ledger, warnings []string) {
	plan := c.plan(t)
	ledger = new(Ledger)
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		if c.cancel > 0 {
			time.AfterFunc(c.cancel, cancel)
		}
		began := time.Now()
		runner := plan.Start(ctx, Subject{}, func(event Event) {
			var recorded Event
			line, err := json.Marshal(event)
			assert.NoError(t, errors.Join(err, json.Unmarshal(line, &recorded)))
			ledger.Apply(recorded)
		})
		defer time.AfterFunc(c.rollout, runner.RolloutDone).Stop()
		<-runner.exited
		assert.Equal(t, c.ends, time.Since(began))
		warnings = runner.Close()
		var starts []int
		for _, measurement := range ledger.Report().Metrics[0].Measurements {
			starts = append(starts, int(measurement.StartedAt.Sub(began).Seconds()))
		}
		assert.Equal(t, c.starts, starts)
	})
	verdict, certain := ledger.Verdict()
	assert.Equal(t, c.outcome != "", certain)
	assert.Equal(t, c.outcome, verdict.Outcome, verdict.Message)
	if c.reason != "" {
		assert.Equal(t, c.reason, verdict.Reason)
	}
	return ledger, warnings
}

func runTrials(t *testing.T, trials map[string]trial) {
	for name, c := range trials {
		t.Run(name, func(t *testing.T) { c.run(t) })
	}
}

const second = time.Second

func TestSchedule(t *testing.T) {
	runTrials(t, map[string]trial{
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
			metrics: []string{"| 0.5", "| 0/1m"}, outcome: result.Inconclusive, reason: "MetricInconclusive", starts: []int{0}, ends: settleTime,
		},
		"a dry run is waited for and does not count": {
			metrics: []string{"| 1", "initialDelay: 1m | 0"}, spec: "dryRun: [{metricName: b}]", outcome: result.Succeeded, starts: []int{0}, ends: time.Minute,
		},
		"only the latest measurements are kept": {
			metrics: []string{"count: 5, interval: 1s | 1"}, spec: "measurementRetention: [{metricName: a, limit: 2}]", outcome: result.Succeeded, starts: []int{3, 4}, ends: 4 * second,
		},
		"a cancelled run has no verdict":       {metrics: []string{"count: 2, interval: 1m | 1"}, cancel: second, starts: []int{0}, ends: second},
		"nor has one cancelled in mid-request": {metrics: []string{"consecutiveErrorLimit: 0 | 1/1m"}, cancel: second, ends: second},
	})
}

func TestNoData(t *testing.T) {
	retries := []int{0, 10, 20, 30, 40}
	pass, fail := Options{OnNoData: verdict.NoDataPass}, Options{OnNoData: verdict.NoDataFail}
	runTrials(t, map[string]trial{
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
		"pass does not cover errors": {metrics: []string{"| error"}, options: pass, outcome: result.Error, starts: retries, ends: 40 * second},
	})
}

func TestDuration(t *testing.T) {
	options := Options{Duration: 150 * second}
	runTrials(t, map[string]trial{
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
	runTrials(t, map[string]trial{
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
	ledger, warnings := trial{
		metrics: []string{"count: 3, interval: 1s, failureLimit: 1 | 0 1 -2", "count: 9, interval: 1m | 1", "| 0.5"}, spec: "dryRun: [{metricName: c}]",
		outcome: result.AnalysisFailed, starts: []int{0, 1, 2}, ends: 2 * second,
	}.run(t)
	report := ledger.Report()
	assert.Equal(t, "metric a failed: [-2] meets failureCondition `result[0] <= 0` (2 failures; failureLimit is 1)", report.Message)
	assert.Equal(t, verdict.ReasonStopped, report.Metrics[1].Reason)
	assert.Equal(t, []string{"dry-run metric c is inconclusive: [0.5] meets neither successCondition `result[0] >= 1` nor failureCondition `result[0] <= 0`"}, warnings)

	ledger, _ = trial{metrics: []string{"consecutiveErrorLimit: 0 | empty"}, outcome: result.Inconclusive, starts: []int{0}}.run(t)
	assert.Equal(t, "metric a is inconclusive: no data: the query returned nothing: GET http://service.invalid", ledger.Report().Message)
}

func TestAPassThatEndsOnAFailureGetsAWarning(t *testing.T) {
	for words, want := range map[string][]string{
		"0 1": nil,
		"1 0": {"metric a passed within its limits, but its last measurement did not: [0] meets failureCondition `result[0] <= 0`"},
	} {
		_, warnings := trial{
			metrics: []string{"interval: 5m, failureLimit: 3 | " + words}, options: Options{Duration: time.Minute},
			outcome: result.Succeeded, starts: []int{0, 60}, ends: time.Minute,
		}.run(t)
		assert.Equal(t, want, warnings, words)
	}
}

func TestASecretIsMaskedBeforeItsTextIsCut(t *testing.T) {
	const value = "hunter2hunter2hunter2"
	ledger, _ := trial{
		metrics: []string{"consecutiveErrorLimit: 0 | " + strings.Repeat("x", longestError-10) + value + strings.Repeat("x", 99)},
		spec:    "args: [{name: api-token}]", options: Options{Args: []string{"api-token=" + value}}, outcome: result.Error, starts: []int{0},
	}.run(t)
	assert.True(t, strings.HasSuffix(ledger.Report().Message, "x*****xxxxx…"), ledger.Report().Message)
}

func TestCloseDoesNotWaitForABlockedListener(t *testing.T) {
	plan := trial{metrics: []string{"| 1"}}.plan(t)
	synctest.Test(t, func(t *testing.T) {
		release, began := make(chan struct{}), time.Now()
		plan.Start(t.Context(), Subject{}, func(Event) { <-release }).Close()
		assert.Equal(t, stopTime, time.Since(began))
		close(release)
	})
}
