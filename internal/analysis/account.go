package analysis

import "github.com/rollout-gate/rollout-gate/pkg/result"

// account is the ledger's page for one metric.
type account struct {
	terms    MetricTerms
	onNoData string
	metric   result.Metric
	tally    tally
	// early is true while the rollout is under way. The metric can then fail, but it cannot pass.
	early bool
	// resting is true for an early metric that would have passed.
	resting bool
	// waiving is true while results with no data count as successes.
	waiving bool
}

func newAccount(terms MetricTerms, run *Terms) *account {
	return &account{terms: terms, onNoData: run.OnNoData, metric: terms.pending(), early: run.During}
}

func (a *account) record(measured Measured) {
	measurement := measured.Measurement
	a.waiving = measured.NoData && !a.early && a.onNoData == noDataPass &&
		(a.waiving || a.tally.consecutiveErrors >= a.terms.Limits.ConsecutiveErrors)
	if a.waiving {
		measurement.Phase, measurement.Message = result.PhaseSuccessful, "no data, which --on-no-data=pass accepts"
		a.tally.waived++
	}
	a.keep(measurement)
	if measured.NoData && a.early {
		return // A revision that is only starting has no data yet.
	}
	a.tally.add(measurement.Phase)
	ending, decided := a.terms.assess(a.tally, measurement, measured.Last)
	switch {
	case !decided:
	case ending.phase == result.PhaseError && measured.NoData:
		a.conclude(a.terms.noData(a.onNoData, measurement))
	case ending.phase == result.PhaseSuccessful && a.early:
		a.resting = !a.terms.Limits.Endless()
	default:
		a.conclude(ending)
	}
}

func (a *account) keep(measurement result.Measurement) {
	metric := &a.metric
	metric.Phase, metric.Message = result.PhaseRunning, interim(measurement)
	metric.Measurements = append(metric.Measurements, measurement)
	metric.Measurements = metric.Measurements[max(0, len(metric.Measurements)-max(1, a.terms.Retention)):]
	switch measurement.Phase {
	case result.PhaseSuccessful:
		metric.Successful++
	case result.PhaseFailed:
		metric.Failed++
	case result.PhaseInconclusive:
		metric.Inconclusive++
	default:
		metric.Errors++
	}
}

// restart drops the credit for what came before, which was mostly the old revision. A metric with a count takes
// all of it again; one with none keeps its failures.
func (a *account) restart() {
	a.early, a.resting, a.tally.consecutiveSuccesses = false, false, 0
	if !a.terms.Limits.Endless() {
		a.tally = tally{}
	}
}

func (a *account) conclude(ending ending) {
	a.metric.Phase, a.metric.Reason, a.metric.Message = ending.phase, ending.reason, ending.message
}
