package analysisrun

import (
	"strings"
	"testing"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// measurements are what the controller writes for a metric with the failure condition `result[0] > 1`.
var measurements = map[string]v1alpha1.Measurement{
	"good":       {Phase: v1alpha1.AnalysisPhaseSuccessful, Value: "[0]"},
	"bad":        {Phase: v1alpha1.AnalysisPhaseFailed, Value: "[2]"},
	"NaN":        {Phase: v1alpha1.AnalysisPhaseSuccessful, Value: "[NaN]"},
	"page":       {Phase: v1alpha1.AnalysisPhaseSuccessful, Value: "<html>"},
	"error":      {Phase: v1alpha1.AnalysisPhaseError, Message: "connection refused"},
	"mistyped":   {Phase: v1alpha1.AnalysisPhaseError, Message: `could not evaluate failureCondition "x": expected bool, but got int`},
	"terminated": {Phase: v1alpha1.AnalysisPhaseSuccessful, Message: terminatedMessage},
}

// successfulRun has one metric, which has these further fields and took the named measurements.
func successfulRun(t *testing.T, spec, fields, taken string) *v1alpha1.AnalysisRun {
	run := &v1alpha1.AnalysisRun{Status: v1alpha1.AnalysisRunStatus{Phase: v1alpha1.AnalysisPhaseSuccessful}}
	text := "{metrics: [{name: m, failureCondition: 'result[0] > 1', " + fields + "}], " + spec + "}"
	require.NoError(t, yaml.UnmarshalStrict([]byte(text), &run.Spec))
	status := v1alpha1.MetricResult{Name: "m", Phase: v1alpha1.AnalysisPhaseSuccessful}
	var counts verdict.Counts
	for word := range strings.FieldsSeq(taken) {
		status.Measurements = append(status.Measurements, measurements[word])
		counts.Add(result.Phase(measurements[word].Phase))
	}
	status.Successful = int32(counts.Successful)
	status.Failed = int32(counts.Failed)
	status.ConsecutiveError = int32(counts.ConsecutiveErrors)
	status.ConsecutiveSuccess = int32(counts.ConsecutiveSuccesses)
	run.Status.MetricResults = []v1alpha1.MetricResult{status}
	return run
}

func TestARunThatTheControllerCallsSuccessful(t *testing.T) {
	const (
		tolerant  = "count: 3, interval: 1s, failureLimit: 3"
		web       = ", provider: {web: {url: u}}"
		endless   = "interval: 1s"
		terminate = "terminate: true"
	)
	for name, c := range map[string]struct {
		spec, fields, taken string
		want                result.Outcome
	}{
		"all good":                      {"", tolerant, "good good good", result.Succeeded},
		"a tolerated last measurement":  {"", tolerant, "good bad bad", result.Succeeded},
		"all bad":                       {"", tolerant, "bad bad bad", result.AnalysisFailed},
		"bad, and otherwise no data":    {"", tolerant, "NaN NaN bad", result.AnalysisFailed},
		"bad, and otherwise not JSON":   {"", tolerant + web, "page bad bad", result.AnalysisFailed},
		"data that came late":           {"", tolerant, "NaN NaN good", result.Succeeded},
		"no data":                       {"", "", "NaN", result.Inconclusive},
		"not JSON":                      {"", "count: 1" + web, "page", result.Inconclusive},
		"terminated short of its count": {terminate, tolerant, "good good", result.Inconclusive},
		"a count from an argument": {
			terminate + ", args: [{name: c, value: '3'}]", "interval: 1s, count: '{{args.c}}'", "good", result.Inconclusive,
		},
		"its last measurement cut short":    {terminate, tolerant, "good good terminated", result.Inconclusive},
		"no count":                          {terminate, endless, "good", result.Succeeded},
		"no count, ending on an error":      {terminate, endless, "good error", result.Succeeded},
		"no count, ending in mid-flight":    {terminate, endless, "good terminated", result.Succeeded},
		"no count, and nothing finished":    {terminate, endless, "terminated", result.Inconclusive},
		"no count, and only errors":         {terminate, endless, "error error", result.Inconclusive},
		"no count, and only bad":            {terminate, endless + ", failureLimit: 3", "bad bad", result.AnalysisFailed},
		"short of consecutiveSuccessLimit":  {terminate, endless + ", consecutiveSuccessLimit: 2", "good", result.Inconclusive},
		"terminated before any measurement": {terminate, "", "", result.Inconclusive},
	} {
		judged := Verdict(successfulRun(t, c.spec, c.fields, c.taken))
		assert.Equal(t, c.want, judged.Outcome, "%s: %s", name, judged.Message)
	}
}

func TestAGoodMeasurementThatIsNoLongerKeptCounts(t *testing.T) {
	run := successfulRun(t, "", "count: 2, interval: 1s, failureLimit: 1", "good bad")
	status := &run.Status.MetricResults[0]
	status.Measurements = status.Measurements[1:]
	assert.Equal(t, result.Succeeded, Verdict(run).Outcome)
}

func TestTheCountersDoNotOverruleAControllersFailure(t *testing.T) {
	run := successfulRun(t, "", "", "good")
	run.Status.MetricResults[0].Phase = v1alpha1.AnalysisPhaseFailed
	assert.Equal(t, result.AnalysisFailed, Verdict(run).Outcome)
}

func TestARunThatIsStillGoing(t *testing.T) {
	for taken, want := range map[string]result.Phase{
		"good":     result.PhaseRunning,
		"error":    result.PhaseRunning,
		"mistyped": result.PhaseError,
		"NaN NaN":  result.PhaseSuccessful,
		"good NaN": result.PhaseSuccessful,
		"bad NaN":  result.PhaseFailed,
	} {
		run := successfulRun(t, "", "count: 2, interval: 1s, failureLimit: 1", taken)
		run.Status.Phase = v1alpha1.AnalysisPhaseRunning
		metric := metricOf(run, run.Spec.Metrics[0])
		judge := Judge{
			Metrics:     []Metric{metric},
			OnNoData:    verdict.NoDataPass,
			ShowValue:   strings.Clone,
			ShowMessage: strings.Clone,
		}
		var evaluator verdict.Evaluator
		evaluator.Apply(verdict.Event{Started: &verdict.Spec{Metrics: []verdict.MetricSpec{metric.Spec}}})
		judge.Update(run, &evaluator, evaluator.Apply)
		assert.Equal(t, want, evaluator.Report().Phase, taken)
	}
}
