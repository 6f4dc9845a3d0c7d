package verdict

import "github.com/rollout-gate/rollout-gate/pkg/result"

// MetricStatus tells a scheduler whether and when to measure a metric again.
type MetricStatus struct {
	// Finished is true once the metric has its verdict.
	Finished bool
	// DuringRollout is true while the rollout is under way. The metric can then fail, but it cannot pass.
	DuringRollout bool
	// Idle is true for a metric that has taken its count during the rollout, and waits for the rollout's end.
	Idle bool
	// AcceptsNoData is true while results with no data count as successes.
	AcceptsNoData bool
}

// metricState is what the evaluator knows of one metric.
type metricState struct {
	spec     MetricSpec
	onNoData string
	report   result.Metric
	counts   Counts
	status   MetricStatus
}

func (m *metricState) finished() bool { return Finished(m.report.Phase) }

func (m *metricState) record(measured Measured) {
	measurement := measured.Measurement
	retriesSpent := m.status.AcceptsNoData || m.counts.ConsecutiveErrors >= m.spec.Limits.ConsecutiveErrors
	m.status.AcceptsNoData = measured.NoData && retriesSpent && m.onNoData == NoDataPass && !m.status.DuringRollout
	if m.status.AcceptsNoData {
		measurement.Phase = result.PhaseSuccessful
		measurement.Message = "no data, which --on-no-data=pass accepts"
		m.counts.AcceptedNoData++
	}
	m.keep(measurement)
	m.report.Causes = measured.Causes
	if measured.NoData && m.status.DuringRollout {
		return // A revision that is only starting has no data yet.
	}
	m.counts.Add(measurement.Phase)
	decision, decided := m.spec.Assess(m.counts, measurement, measured.Last)
	switch {
	case measured.Permanent:
		InvalidCondition(measurement).ApplyTo(&m.report)
	case !decided:
	case decision.Phase == result.PhaseError && measured.NoData:
		m.spec.NoData(m.onNoData, measurement).ApplyTo(&m.report)
	case decision.WithinLimits() && m.status.DuringRollout:
		m.status.Idle = !m.spec.Limits.Endless()
	default:
		decision.ApplyTo(&m.report)
	}
}

func (m *metricState) keep(measurement result.Measurement) {
	report := &m.report
	report.Phase = result.PhaseRunning
	report.Message = RunningMessage(measurement)
	report.Measurements = append(report.Measurements, measurement)
	if surplus := len(report.Measurements) - max(1, m.spec.Retention); surplus > 0 {
		report.Measurements = report.Measurements[surplus:]
	}
	switch measurement.Phase {
	case result.PhaseSuccessful:
		report.Successful++
	case result.PhaseFailed:
		report.Failed++
	case result.PhaseInconclusive:
		report.Inconclusive++
	default:
		report.Errors++
	}
}

// restart forgets the successes so far, because they mostly measured the old revision. A metric with a count
// takes its whole count again. One with no count keeps its failures.
func (m *metricState) restart() {
	m.status.DuringRollout = false
	m.status.Idle = false
	m.counts.Successful = 0
	m.counts.ConsecutiveSuccesses = 0
	if !m.spec.Limits.Endless() {
		m.counts = Counts{}
	}
}
