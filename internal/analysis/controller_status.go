package analysis

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/secret"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// runView reads an AnalysisRun's status, and applies the safeguards that the controller lacks.
type runView struct {
	plan *Plan
	run  *v1alpha1.AnalysisRun
	// early is true while the rollout is under way.
	early bool
	// created and changed are by the gate's clock, which need not agree with the controller's.
	created, changed time.Time
	activity         map[string]activity
}

// activity is when a metric's number of measurements last rose.
type activity struct {
	measurements int32
	at           time.Time
}

func (v *runView) update(run *v1alpha1.AnalysisRun) {
	if v.run == nil || v.run.ResourceVersion != run.ResourceVersion {
		v.changed = time.Now()
	}
	v.run = run
	for _, status := range run.Status.MetricResults {
		if total := status.Count + status.Error; total != v.activity[status.Name].measurements {
			v.activity[status.Name] = activity{measurements: total, at: time.Now()}
		}
	}
}

// abandoned reports whether the status is long overdue. A measurement in flight, such as a Job, may take any time.
func (v *runView) abandoned(metrics []template.Metric) bool {
	for _, status := range v.run.Status.MetricResults {
		if slices.ContainsFunc(status.Measurements, func(m v1alpha1.Measurement) bool { return !m.Phase.Completed() }) {
			return false
		}
	}
	var longestGap time.Duration
	if v.run.Status.Phase != "" {
		for _, metric := range metrics {
			longestGap = max(longestGap, metric.Schedule.Interval, metric.Schedule.InitialDelay)
		}
	}
	return time.Since(v.changed) >= longestGap+controllerPatience
}

// timeUp reports whether a metric with no count may end. It may not on measurements that have stopped coming.
func (v *runView) timeUp(metric template.Metric) bool {
	return metric.Limits.Endless() && !v.early && !v.run.Spec.Terminate && time.Since(v.created) >= v.plan.options.Duration &&
		time.Since(v.activity[metric.Name].at) <= metric.Schedule.Interval+verdict.ErrorRetryInterval
}

func (v *runView) metric(metric template.Metric, terms MetricTerms) result.Metric {
	state := terms.Pending()
	i := slices.IndexFunc(v.run.Status.MetricResults, func(r v1alpha1.MetricResult) bool { return r.Name == metric.Name })
	if i < 0 {
		return state
	}
	status := v.run.Status.MetricResults[i]
	state.Phase = result.PhaseRunning
	state.Successful, state.Failed, state.Inconclusive, state.Errors = int(status.Successful), int(status.Failed), int(status.Inconclusive), int(status.Error)
	taken := slices.DeleteFunc(slices.Clone(status.Measurements), func(m v1alpha1.Measurement) bool { return !m.Phase.Completed() })
	for _, measurement := range taken {
		state.Measurements = append(state.Measurements, v.measurement(measurement))
		state.Message = verdict.RunningMessage(state.Measurements[len(state.Measurements)-1])
	}
	// The controller gives a verdict of its own to a measurement that it cut short.
	if len(taken) == 0 || taken[len(taken)-1].Message == "Metric Terminated" {
		return state
	}
	if ending, decided := v.assess(metric, terms, status, taken[len(taken)-1]); decided {
		ending.ApplyTo(&state)
	}
	return state
}

// assess goes by the counters, because the controller also calls a metric successful when it only stops it.
func (v *runView) assess(metric template.Metric, terms MetricTerms, status v1alpha1.MetricResult, latest v1alpha1.Measurement) (verdict.Decision, bool) {
	counts := verdict.Counts{
		Successful: int(status.Successful), Failed: int(status.Failed), Inconclusive: int(status.Inconclusive),
		ConsecutiveErrors: int(status.ConsecutiveError), ConsecutiveSuccesses: int(status.ConsecutiveSuccess),
	}
	shown := v.measurement(latest)
	timeUp := v.timeUp(metric) && !v.plan.overruns(metric.Limits, Measured{Measurement: shown})
	end, decided := terms.Assess(counts, shown, timeUp)
	switch {
	case !decided:
		return verdict.Decision{}, false
	case hadNoData(metric, latest):
		return terms.NoData(v.plan.options.OnNoData, shown), !v.early
	case !end.WithinLimits():
		return end, true
	case metric.Spec.Provider.Web != nil && metric.Conditions.Given() && !json.Valid([]byte(latest.Value)):
		message := "the reply was not JSON, which the controller passes without evaluating the conditions"
		return verdict.Decision{Phase: result.PhaseInconclusive, Reason: verdict.ReasonNotEvaluated, Message: message}, !v.early
	default:
		return end, !v.early
	}
}

func hadNoData(metric template.Metric, measurement v1alpha1.Measurement) bool {
	web := metric.Spec.Provider.Web
	switch {
	case metric.Spec.Provider.Job != nil, web != nil && web.JSONPath == "" && !metric.Conditions.Given():
		return false
	case measurement.Phase == v1alpha1.AnalysisPhaseError:
		// The controller keeps no value with an error, only these words.
		return measurement.Message == "no values found" ||
			strings.Contains(measurement.Message, "metric result is nil or empty") && metric.Conditions.NoData(nil)
	case measurement.Value == "": // A plugin need not write one.
		return false
	default:
		return metric.Conditions.NoData(parseValue(measurement.Value))
	}
}

// parseValue recovers a result from the text that the controller wrote for it.
func parseValue(text string) any {
	if number, err := strconv.ParseFloat(text, 64); err == nil {
		return number
	}
	if numbers, ok := parseNumbers(text); ok {
		return numbers
	}
	var document any
	switch {
	case text == "[null]", text == `{"Columns":null}`, text == `{"Columns":[]}`: // Datadog's empty results.
		return nil
	case json.Unmarshal([]byte(text), &document) == nil:
		return document
	default:
		return text
	}
}

func parseNumbers(text string) ([]float64, bool) {
	if !strings.HasPrefix(text, "[") || !strings.HasSuffix(text, "]") {
		return nil, false
	}
	numbers := []float64{}
	for field := range strings.FieldsFuncSeq(text[1:len(text)-1], func(r rune) bool { return r == ',' || r == ' ' }) {
		number, err := strconv.ParseFloat(field, 64)
		if err != nil {
			return nil, false
		}
		numbers = append(numbers, number)
	}
	return numbers, true
}

func (v *runView) measurement(m v1alpha1.Measurement) result.Measurement {
	shown := result.Measurement{Phase: result.Phase(m.Phase), Value: shorten(v.plan.mask.Text(m.Value), longestValue), Message: v.text(m.Message)}
	switch parseValue(m.Value).(type) {
	case nil, bool, float64, []float64:
	default:
		if v.plan.blind && m.Value != "" {
			shown.Value = secret.Placeholder
		}
	}
	if job := m.Metadata["job-name"]; job != "" && m.Message == "" && m.Phase == v1alpha1.AnalysisPhaseFailed {
		shown.Message = "Job " + job + " failed"
	}
	if m.StartedAt != nil && m.FinishedAt != nil {
		shown.StartedAt, shown.FinishedAt = m.StartedAt.UTC(), m.FinishedAt.UTC()
	}
	return shown
}

// text makes a message of the controller's fit to be shown.
func (v *runView) text(message string) string {
	if v.plan.blind && message != "" {
		return "(withheld, as it may quote a secret; see the controller's log)"
	}
	return shorten(oneLine(v.plan.mask.Text(message)), longestError)
}
