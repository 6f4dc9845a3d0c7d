package analysisrun

import (
	"encoding/json"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
)

// terminatedMessage marks a measurement that the controller cut short, and then counted as successful or
// inconclusive. See runMeasurements in https://github.com/argoproj/argo-rollouts/blob/v1.10.1/analysis/analysis.go.
const terminatedMessage = "Metric Terminated"

func countsOf(status v1alpha1.MetricResult) verdict.Counts {
	return verdict.Counts{
		Successful:           int(status.Successful),
		Failed:               int(status.Failed),
		Inconclusive:         int(status.Inconclusive),
		ConsecutiveErrors:    int(status.ConsecutiveError),
		ConsecutiveSuccesses: int(status.ConsecutiveSuccess),
	}
}

// completedPart returns the status without a measurement that is in flight or was cut short.
func completedPart(status v1alpha1.MetricResult) v1alpha1.MetricResult {
	var completed []v1alpha1.Measurement
	for _, measurement := range status.Measurements {
		switch {
		case !measurement.Phase.Completed():
		case measurement.Message != terminatedMessage:
			completed = append(completed, measurement)
		case measurement.Phase == v1alpha1.AnalysisPhaseSuccessful:
			status.Successful--
			status.ConsecutiveSuccess--
		default:
			status.Inconclusive--
		}
	}
	status.Measurements = completed
	return status
}

// withoutToleratedErrors drops the errors at the end of a terminated run, which had no chance to be retried.
func withoutToleratedErrors(status v1alpha1.MetricResult, limits verdict.Limits) v1alpha1.MetricResult {
	errors := int(status.ConsecutiveError)
	if errors > 0 && errors <= limits.ConsecutiveErrors && errors < len(status.Measurements) {
		status.Measurements = status.Measurements[:len(status.Measurements)-errors]
		status.ConsecutiveError = 0
	}
	return status
}

// onlyBadEvidence returns the latest bad measurement of a metric that has no good one, and otherwise nil.
// A measurement that had no data or was not evaluated is neither.
func (m Metric) onlyBadEvidence(status v1alpha1.MetricResult) *v1alpha1.Measurement {
	var bad *v1alpha1.Measurement
	emptySuccesses := 0
	for _, measurement := range status.Measurements {
		empty := m.hadNoData(measurement) || m.wasNotEvaluated(measurement)
		succeeded := measurement.Phase == v1alpha1.AnalysisPhaseSuccessful
		switch {
		case succeeded && !empty:
			return nil
		case succeeded:
			emptySuccesses++
		case !empty && measurement.Phase != v1alpha1.AnalysisPhaseError:
			bad = &measurement
		}
	}
	// The status keeps only the latest measurements. Its count of earlier successes is trusted, unless
	// one that can be seen was empty.
	if status.Successful > 0 && emptySuccesses == 0 {
		return nil
	}
	return bad
}

// wasNotEvaluated reports whether the controller passed a web reply only because it was not JSON. See
// parseResponse in https://github.com/argoproj/argo-rollouts/blob/v1.10.1/metricproviders/webmetric/webmetric.go.
func (m Metric) wasNotEvaluated(measurement v1alpha1.Measurement) bool {
	return m.Web != nil && m.Conditions.Given() &&
		measurement.Phase == v1alpha1.AnalysisPhaseSuccessful && !json.Valid([]byte(measurement.Value))
}

// hadNoData reports whether the result was NaN or empty, and the conditions do not provide for that.
func (m Metric) hadNoData(measurement v1alpha1.Measurement) bool {
	switch {
	case m.Web != nil && m.Web.JSONPath == "" && !m.Conditions.Given(): // Only the HTTP status matters.
		return false
	case measurement.Phase == v1alpha1.AnalysisPhaseError:
		// The controller keeps no value with an error. The words are those of its Graphite provider, and of
		// formatEvalError in https://github.com/argoproj/argo-rollouts/blob/v1.10.1/utils/evaluate/evaluate.go.
		return measurement.Message == "no values found" ||
			strings.Contains(measurement.Message, "metric result is nil or empty") && m.Conditions.NoData(nil)
	case measurement.Value == "": // A Job has no value, and a plugin need not write one.
		return false
	default:
		return m.Conditions.NoData(parseValue(measurement.Value))
	}
}
