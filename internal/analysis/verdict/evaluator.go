// Package verdict judges an analysis from its events. It has no clock and does no I/O, so a replay reaches the
// same verdict as the run that was recorded.
package verdict

import (
	"fmt"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Evaluator turns the events of an analysis into its report and verdict. The zero value is ready to use.
type Evaluator struct {
	metrics []*metricState
	aborted *result.Verdict
	stopped bool
}

// Apply takes the next event. Once the verdict is certain, nothing changes it.
func (e *Evaluator) Apply(event Event) {
	switch {
	case e.Done():
	case event.Started != nil && e.metrics == nil:
		e.start(event.Started)
	case event.Measured != nil:
		e.update(event.Measured.Metric, func(m *metricState) { m.record(*event.Measured) })
	case event.Restarted != "":
		e.update(event.Restarted, (*metricState).restart)
	case event.Reported != nil:
		e.update(event.Reported.Name, func(m *metricState) { m.report = *event.Reported })
	case event.Aborted != nil:
		e.aborted = event.Aborted
		e.stop()
	case event.Stopped:
		e.stop()
	}
}

func (e *Evaluator) start(spec *Spec) {
	for _, metric := range spec.Metrics {
		e.metrics = append(e.metrics, &metricState{
			spec:     metric,
			onNoData: spec.OnNoData,
			report:   metric.Pending(),
			status:   MetricStatus{DuringRollout: spec.During},
		})
	}
}

func (e *Evaluator) update(name string, change func(*metricState)) {
	for _, metric := range e.metrics {
		if metric.spec.Name == name && !metric.finished() {
			change(metric)
		}
	}
}

func (e *Evaluator) stop() {
	e.stopped = true
	for _, metric := range e.metrics {
		if !metric.finished() {
			Stopped.ApplyTo(&metric.report)
		}
	}
}

// Done reports whether the verdict is certain.
func (e *Evaluator) Done() bool {
	running := slices.ContainsFunc(e.metrics, func(m *metricState) bool { return !m.finished() })
	return e.stopped || len(e.metrics) > 0 && !running
}

// CannotPass reports whether a metric has already ruled out a pass. Others may still be running.
func (e *Evaluator) CannotPass() bool { return e.worst() != nil }

// Status returns the state of the metric at this index of [Spec.Metrics].
func (e *Evaluator) Status(index int) MetricStatus {
	status := e.metrics[index].status
	status.Finished = e.metrics[index].finished()
	return status
}

// worst returns the worst metric that counts and has not passed, or nil.
func (e *Evaluator) worst() *result.Metric {
	var worst *result.Metric
	for _, metric := range e.metrics {
		if severity(&metric.report) > severity(worst) {
			worst = &metric.report
		}
	}
	return worst
}

func severity(metric *result.Metric) int {
	switch {
	case metric == nil || metric.DryRun:
		return 0
	case metric.Reason == result.ReasonStopped:
		return 1
	case metric.Phase == result.PhaseInconclusive:
		return 2
	case metric.Phase == result.PhaseError:
		return 3
	case metric.Phase == result.PhaseFailed:
		return 4
	default:
		return 0
	}
}

// Verdict returns the outcome of the analysis, and whether it is certain yet.
func (e *Evaluator) Verdict() (result.Verdict, bool) {
	worst := e.worst()
	switch {
	case !e.Done():
		return result.Verdict{}, false
	case worst != nil && worst.Reason != result.ReasonStopped:
		return metricVerdict(worst), true
	case e.aborted != nil:
		return *e.aborted, true
	case e.stopped:
		message := "the analysis was stopped before it had a verdict"
		return result.Verdict{Outcome: result.Inconclusive, Reason: result.ReasonAnalysisStopped, Message: message}, true
	default:
		return result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonAnalysisPassed, Message: e.passMessage()}, true
	}
}

// metricVerdict is the verdict that a metric which did not pass gives to the analysis.
func metricVerdict(metric *result.Metric) result.Verdict {
	var verdict result.Verdict
	var what string
	switch metric.Phase {
	case result.PhaseFailed:
		verdict = result.Verdict{Outcome: result.AnalysisFailed, Reason: result.ReasonMetricFailed}
		what = "failed"
	case result.PhaseError:
		verdict = result.Verdict{Outcome: result.Error, Reason: result.ReasonMetricError}
		what = "could not be measured"
	default:
		verdict = result.Verdict{Outcome: result.Inconclusive, Reason: result.ReasonMetricInconclusive}
		what = "is inconclusive"
	}
	switch metric.Reason {
	case result.ReasonNoData, result.ReasonNotEvaluated, result.ReasonNotEnoughTraffic, result.ReasonTooCloseToCall:
		verdict.Reason = metric.Reason
	}
	verdict.Message = fmt.Sprintf("metric %s %s: %s", metric.Name, what, metric.Message)
	return verdict
}

func (e *Evaluator) passMessage() string {
	const maxSkipsNamed = 3
	var passed, skips []string
	for _, metric := range e.metrics {
		switch {
		case metric.spec.DryRun:
		case metric.report.Reason != result.ReasonSkipped:
			passed = append(passed, metric.spec.Name)
		case !slices.Contains(skips, metric.report.Message):
			skips = append(skips, metric.report.Message)
		}
	}
	var message string
	switch {
	case len(passed) == 0 && len(skips) == 0:
		return "every metric is a dry run, so none was judged"
	case len(passed) == 0:
		return "the comparison was skipped: " + phrase.Some(skips, maxSkipsNamed)
	case len(passed) == 1:
		message = "metric " + passed[0] + " passed"
	default:
		message = fmt.Sprintf("all %d metrics passed", len(passed))
	}
	if len(skips) > 0 {
		message += "; a comparison was skipped: " + phrase.Some(skips, maxSkipsNamed)
	}
	return message
}

// Report returns the state of the analysis. Later events do not change what it returned.
func (e *Evaluator) Report() result.Analysis {
	report := result.Analysis{Metrics: make([]result.Metric, len(e.metrics))}
	for i, metric := range e.metrics {
		report.Metrics[i] = metric.report
		report.Metrics[i].Measurements = append([]result.Measurement{}, metric.report.Measurements...)
	}
	verdict, certain := e.Verdict()
	report.Message = verdict.Message
	switch {
	case !certain && len(e.metrics) == 0:
		report.Phase = result.PhasePending
	case !certain:
		report.Phase = result.PhaseRunning
	case verdict.Outcome == result.Succeeded:
		report.Phase = result.PhaseSuccessful
	case verdict.Outcome == result.AnalysisFailed:
		report.Phase = result.PhaseFailed
	case verdict.Outcome == result.Inconclusive:
		report.Phase = result.PhaseInconclusive
	default:
		report.Phase = result.PhaseError
	}
	return report
}

// Warnings lists the bad news that the verdict leaves out because the user chose to tolerate it.
func (e *Evaluator) Warnings() []string {
	var warnings []string
	for _, metric := range e.metrics {
		if warning := metric.warning(); warning != "" {
			warnings = append(warnings, warning)
		}
	}
	return warnings
}

func (m *metricState) warning() string {
	report := &m.report
	if report.Phase != result.PhaseSuccessful {
		if report.DryRun && m.finished() && report.Reason != result.ReasonStopped {
			return "dry-run " + metricVerdict(report).Message
		}
		return ""
	}
	if report.Reason == result.ReasonNoData {
		return "metric " + report.Name + ": " + report.Message
	}
	last := len(report.Measurements) - 1
	if last >= 0 && report.Measurements[last].Phase != result.PhaseSuccessful {
		return fmt.Sprintf("metric %s passed within its limits, but its last measurement did not: %s",
			report.Name, m.spec.describe(report.Measurements[last]))
	}
	return ""
}

// Finished reports whether a phase is final.
func Finished(phase result.Phase) bool {
	switch phase {
	case result.PhaseSuccessful, result.PhaseFailed, result.PhaseError, result.PhaseInconclusive:
		return true
	default:
		return false
	}
}
