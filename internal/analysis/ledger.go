package analysis

import (
	"fmt"
	"slices"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Ledger folds the events of an analysis into its report and verdict. It knows nothing of time or of
// providers, so a replay judges as the run did. The zero value is ready.
type Ledger struct {
	accounts []*account
	aborted  *result.Verdict
	stopped  bool
}

// Apply takes the next event. Once the verdict is certain, nothing changes it.
func (l *Ledger) Apply(event Event) {
	switch {
	case l.over():
	case event.Started != nil && l.accounts == nil:
		for _, terms := range event.Started.Metrics {
			l.accounts = append(l.accounts, newAccount(terms, event.Started))
		}
	case event.Measured != nil:
		l.update(event.Measured.Metric, func(a *account) { a.record(*event.Measured) })
	case event.Restarted != "":
		l.update(event.Restarted, (*account).restart)
	case event.Reported != nil:
		l.update(event.Reported.Name, func(a *account) { a.metric = *event.Reported })
	case event.Aborted != nil:
		l.aborted = event.Aborted
		l.stop()
	case event.Stopped:
		l.stop()
	}
}

func (l *Ledger) update(name string, change func(*account)) {
	for _, account := range l.accounts {
		if account.terms.Name == name && !finished(account.metric.Phase) {
			change(account)
		}
	}
}

func (l *Ledger) stop() {
	l.stopped = true
	for _, account := range l.accounts {
		if !finished(account.metric.Phase) {
			account.conclude(stoppedEarly())
		}
	}
}

func (l *Ledger) over() bool {
	return l.stopped || len(l.accounts) > 0 && !slices.ContainsFunc(l.accounts, func(a *account) bool { return !finished(a.metric.Phase) })
}

// culprit returns the worst metric that counts and has not passed, or nil.
func (l *Ledger) culprit() *result.Metric {
	var worst *result.Metric
	for _, account := range l.accounts {
		if metric := &account.metric; severity(metric) > severity(worst) {
			worst = metric
		}
	}
	return worst
}

func severity(metric *result.Metric) int {
	switch {
	case metric == nil || metric.DryRun:
		return 0
	case metric.Reason == reasonStopped:
		return 1
	default:
		return map[result.Phase]int{result.PhaseInconclusive: 2, result.PhaseError: 3, result.PhaseFailed: 4}[metric.Phase]
	}
}

// Verdict returns the outcome of the analysis, and whether it is certain yet.
func (l *Ledger) Verdict() (result.Verdict, bool) {
	culprit := l.culprit()
	switch {
	case !l.over():
		return result.Verdict{}, false
	case culprit != nil && culprit.Reason != reasonStopped:
		return blame(culprit), true
	case l.aborted != nil:
		return *l.aborted, true
	case l.stopped:
		return result.Verdict{Outcome: result.Inconclusive, Reason: result.ReasonAnalysisStopped, Message: "the analysis was stopped before it had a verdict"}, true
	default:
		return result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonAnalysisPassed, Message: l.praise()}, true
	}
}

func blame(metric *result.Metric) result.Verdict {
	verdict, what := result.Verdict{Outcome: result.Inconclusive, Reason: result.ReasonMetricInconclusive}, "is inconclusive"
	if metric.Phase == result.PhaseFailed {
		verdict, what = result.Verdict{Outcome: result.AnalysisFailed, Reason: result.ReasonMetricFailed}, "failed"
	}
	if metric.Phase == result.PhaseError {
		verdict, what = result.Verdict{Outcome: result.Error, Reason: result.ReasonMetricError}, "could not be measured"
	}
	if metric.Reason == reasonNoData || metric.Reason == reasonNotEvaluated {
		verdict.Reason = metric.Reason
	}
	verdict.Message = fmt.Sprintf("metric %s %s: %s", metric.Name, what, metric.Message)
	return verdict
}

func (l *Ledger) praise() string {
	var passed []string
	for _, account := range l.accounts {
		if !account.terms.DryRun {
			passed = append(passed, account.terms.Name)
		}
	}
	switch len(passed) {
	case 0:
		return "every metric is a dry run, so none was judged"
	case 1:
		return "metric " + passed[0] + " passed"
	default:
		return fmt.Sprintf("all %d metrics passed", len(passed))
	}
}

// Report returns the state of the analysis. Later events do not change what it returned.
func (l *Ledger) Report() result.Analysis {
	report := result.Analysis{Phase: result.PhaseRunning, Metrics: make([]result.Metric, len(l.accounts))}
	for i, account := range l.accounts {
		report.Metrics[i] = account.metric
		report.Metrics[i].Measurements = append([]result.Measurement{}, account.metric.Measurements...)
	}
	verdict, certain := l.Verdict()
	report.Message = verdict.Message
	switch {
	case !certain && len(l.accounts) == 0:
		report.Phase = result.PhasePending
	case !certain:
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

// caveats lists what a passing verdict leaves unsaid.
func (l *Ledger) caveats() []string {
	var caveats []string
	for _, account := range l.accounts {
		switch metric := &account.metric; {
		case metric.Phase == result.PhaseSuccessful && metric.Reason == reasonNoData:
			caveats = append(caveats, "metric "+metric.Name+": "+metric.Message)
		case metric.Phase == result.PhaseSuccessful && endedBadly(metric):
			caveats = append(caveats, fmt.Sprintf("metric %s passed within its limits, but its last measurement did not: %s",
				metric.Name, account.terms.fault(metric.Measurements[len(metric.Measurements)-1])))
		case metric.DryRun && finished(metric.Phase) && metric.Phase != result.PhaseSuccessful && metric.Reason != reasonStopped:
			caveats = append(caveats, "dry-run "+blame(metric).Message)
		}
	}
	return caveats
}

// waivedNoData reports whether a metric passed only because --on-no-data=pass says so.
func (l *Ledger) waivedNoData() bool {
	return slices.ContainsFunc(l.accounts, func(a *account) bool {
		return a.metric.Phase == result.PhaseSuccessful && a.metric.Reason == reasonNoData
	})
}

func endedBadly(metric *result.Metric) bool {
	return len(metric.Measurements) > 0 && metric.Measurements[len(metric.Measurements)-1].Phase != result.PhaseSuccessful
}

func finished(phase result.Phase) bool {
	return slices.Contains([]result.Phase{result.PhaseSuccessful, result.PhaseFailed, result.PhaseError, result.PhaseInconclusive}, phase)
}
