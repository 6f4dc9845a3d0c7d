// Package analysisrun judges an Argo Rollouts AnalysisRun by its status. It serves cluster mode, where the gate
// creates the run, and a run that is named as a target. It does no I/O.
//
// The controller also calls a metric successful when it only stopped it, or evaluated nothing. So the judge goes
// by the counters and the measurements, with the rules that the gate applies to its own.
// See assessMetricStatus in https://github.com/argoproj/argo-rollouts/blob/v1.10.1/analysis/analysis.go.
package analysisrun

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/condition"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Metric is a metric of the run, with its arguments filled in.
type Metric struct {
	// Name is the one in the run's status. The one in Spec may be masked.
	Name       string
	Spec       verdict.MetricSpec
	Conditions condition.Pair
	// Web is set for a web metric.
	Web *v1alpha1.WebMetric
}

// Judge turns the status of a run into events for a [verdict.Evaluator].
type Judge struct {
	// Metrics are in the order of the evaluator's.
	Metrics  []Metric
	OnNoData string
	// DuringRollout lets a metric break a limit, but end in no other way.
	DuringRollout bool
	// TimeUp reports whether the metric at this index, which has no count, may end now.
	TimeUp func(index int, latestSucceeded bool) bool
	// ShowValue and ShowMessage make the controller's text fit for a report.
	ShowValue   func(string) string
	ShowMessage func(string) string
}

// Update publishes what has changed in the run. publish must apply each event to the evaluator.
func (j *Judge) Update(run *v1alpha1.AnalysisRun, evaluator *verdict.Evaluator, publish func(verdict.Event)) {
	for i, known := range evaluator.Report().Metrics {
		if verdict.Finished(known.Phase) {
			continue
		}
		if report := j.report(run, i); !reflect.DeepEqual(report, known) {
			publish(verdict.Event{Reported: &report})
		}
	}
	if evaluator.Done() || evaluator.CannotPass() {
		publish(verdict.Event{Stopped: true})
	} else if aborted := j.endedEarly(run, evaluator.Report()); aborted != nil {
		publish(verdict.Event{Aborted: aborted})
	}
}

// endedEarly returns the verdict on a run that has ended before its metrics gave one, or nil.
func (j *Judge) endedEarly(run *v1alpha1.AnalysisRun, report result.Analysis) *result.Verdict {
	status := run.Status
	end := func(outcome result.Outcome, reason, message string) *result.Verdict {
		message = phrase.Join(": ", message, j.ShowMessage(status.Message))
		return &result.Verdict{Outcome: outcome, Reason: reason, Message: message}
	}
	// The controller may have failed the run for a NaN that --on-no-data=pass accepts.
	acceptedNoData := slices.ContainsFunc(report.Metrics, func(m result.Metric) bool {
		return m.Phase == result.PhaseSuccessful && m.Reason == result.ReasonNoData
	})
	switch {
	case run.Spec.Terminate:
		message := "AnalysisRun " + run.Name + " was terminated before its metrics had finished"
		return &result.Verdict{Outcome: result.Inconclusive, Reason: result.ReasonAnalysisStopped, Message: message}
	case !status.Phase.Completed():
		return nil
	case status.Phase == v1alpha1.AnalysisPhaseError && status.RunSummary.Error == 0:
		return end(result.Error, result.ReasonAnalysisError, "the controller could not run the analysis")
	case j.DuringRollout:
		return nil
	case status.Phase == v1alpha1.AnalysisPhaseFailed && !acceptedNoData:
		// An overloaded controller can overwrite the counters that it failed the run for.
		return end(result.AnalysisFailed, result.ReasonMetricFailed, "the controller failed the analysis")
	default:
		return end(result.Inconclusive, result.ReasonAnalysisStopped,
			"the controller ended the analysis before every metric had a verdict")
	}
}

// report returns the state of the metric at this index.
func (j *Judge) report(run *v1alpha1.AnalysisRun, index int) result.Metric {
	metric := j.Metrics[index]
	report := metric.Spec.Pending()
	found := slices.IndexFunc(run.Status.MetricResults, func(r v1alpha1.MetricResult) bool { return r.Name == metric.Name })
	if found < 0 {
		return report
	}
	status := completedPart(run.Status.MetricResults[found])
	report.Phase = result.PhaseRunning
	report.Successful = int(status.Successful)
	report.Failed = int(status.Failed)
	report.Inconclusive = int(status.Inconclusive)
	report.Errors = int(status.Error)
	if len(status.Measurements) == 0 {
		return report
	}
	kept := status.Measurements[max(0, len(status.Measurements)-metric.Spec.Retention):]
	for _, measurement := range kept {
		report.Measurements = append(report.Measurements, j.show(measurement))
	}
	report.Message = verdict.RunningMessage(report.Measurements[len(kept)-1])
	if run.Spec.Terminate {
		status = withoutToleratedErrors(status, metric.Spec.Limits)
	}
	if decision, decided := j.decide(index, status); decided {
		decision.ApplyTo(&report)
	}
	return report
}

// decide needs a status with at least one measurement.
func (j *Judge) decide(index int, status v1alpha1.MetricResult) (verdict.Decision, bool) {
	metric := j.Metrics[index]
	latest := status.Measurements[len(status.Measurements)-1]
	succeeded := latest.Phase == v1alpha1.AnalysisPhaseSuccessful
	timeUp := metric.Spec.Limits.Endless() && !j.DuringRollout && j.TimeUp(index, succeeded)
	decision, decided := metric.Spec.Assess(countsOf(status), j.show(latest), timeUp)
	controllerObjects := status.Phase.Completed() && status.Phase != v1alpha1.AnalysisPhaseSuccessful
	switch {
	case latest.Phase == v1alpha1.AnalysisPhaseError && condition.IsTypeError(latest.Message):
		return verdict.InvalidCondition(j.show(latest)), true
	case !decided:
		return decision, false
	case metric.hadNoData(latest):
		decision = metric.Spec.NoData(j.OnNoData, j.show(latest))
	case !decision.WithinLimits():
		return decision, true
	case metric.wasNotEvaluated(latest):
		decision = verdict.Decision{
			Phase:   result.PhaseInconclusive,
			Reason:  result.ReasonNotEvaluated,
			Message: "the reply was not JSON, which the controller passes without evaluating the conditions",
		}
	case controllerObjects:
		// The counters never overrule the controller in favor of a release.
		message := cmp.Or(j.ShowMessage(status.Message), "the controller gave no reason")
		decision = verdict.Decision{Phase: result.Phase(status.Phase), Message: message}
	}
	if bad := metric.onlyBadEvidence(status); bad != nil && decision.Phase == result.PhaseSuccessful {
		decision = metric.Spec.NoGoodMeasurement(j.show(*bad))
	}
	return decision, !j.DuringRollout
}

func (j *Judge) show(measurement v1alpha1.Measurement) result.Measurement {
	shown := result.Measurement{
		Phase:   result.Phase(measurement.Phase),
		Value:   j.ShowValue(measurement.Value),
		Message: j.ShowMessage(measurement.Message),
	}
	job := measurement.Metadata["job-name"]
	if job != "" && shown.Message == "" && shown.Phase == result.PhaseFailed {
		shown.Message = "Job " + job + " failed"
	}
	if measurement.StartedAt != nil && measurement.FinishedAt != nil {
		shown.StartedAt = measurement.StartedAt.UTC()
		shown.FinishedAt = measurement.FinishedAt.UTC()
	}
	return shown
}
