package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// conclusion is the result of a run in which no turn is under way any more.
func (r *run) conclusion(ctx context.Context, decision Decision) result.Result {
	cause := context.Cause(ctx)
	interrupted := cause != nil && len(r.having(result.ClusterToApply))+len(r.having(result.ClusterProgressing)) > 0
	if skipped := r.having(result.ClusterSkip); len(skipped) > 0 {
		r.warn("", "marked Skip in the state file, and left as they are: "+someOf(skipped))
	}
	switch {
	case interrupted && (decision.Culprit == "" || !errors.Is(cause, errTimeout)):
		verdict := r.interruption(cause)
		verdict.Message += "; " + r.tally()
		return r.result(verdict)
	case decision.Culprit != "":
		return r.result(r.blame(decision.Culprit))
	}
	for _, name := range decision.Failed {
		r.warnings.add(name, "failed, within maxFailures: "+r.byName[name].report.Message)
	}
	passed := r.result(r.success(decision.Failed))
	passed.ExitCode = 0 // Also for a pause that was accepted.
	return passed
}

func (r *run) interruption(cause error) result.Verdict {
	if errors.Is(cause, errTimeout) {
		return result.Verdict{Outcome: result.TimedOut, Reason: result.ReasonTimeout, Message: "not done within the --timeout of " + words.Duration(r.options.Gate.Timeout)}
	}
	return result.Verdict{Outcome: result.Cancelled, Reason: result.ReasonCancelled, Message: cause.Error()}
}

func (r *run) blame(culprit string) result.Verdict {
	report := r.byName[culprit].report
	consequence := r.Plan.whyNotTolerated(culprit)
	if waiting := len(r.having(result.ClusterToApply)); waiting > 0 {
		consequence += fmt.Sprintf(": %s not started", words.Count(waiting, "cluster"))
	}
	return result.Verdict{Outcome: report.Outcome, Reason: report.Reason, Message: fmt.Sprintf("cluster %s: %s (%s)", culprit, report.Message, consequence)}
}

func (r *run) success(failed []string) result.Verdict {
	var paused []string
	for _, c := range r.clusters {
		if c.report.Status == result.ClusterSucceeded && c.report.Outcome == result.Paused {
			paused = append(paused, c.Name)
		}
	}
	verdict := result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonComplete, Message: r.tally()}
	if len(failed) > 0 {
		verdict.Reason = result.ReasonFailuresTolerated
		verdict.Message += "; maxFailures tolerates the failure of " + someOf(failed)
	}
	if len(paused) > 0 {
		verdict.Outcome, verdict.Reason = result.Paused, "Paused"
		verdict.Message += "; paused in " + someOf(paused)
	}
	return verdict
}

func (r *run) tally() string {
	return fmt.Sprintf("%d of %s succeeded", len(r.having(result.ClusterSucceeded)), words.Count(len(r.clusters), "cluster"))
}

func (r *run) having(status result.ClusterStatus) []string {
	var names []string
	for _, c := range r.clusters {
		if c.report.Status == status {
			names = append(names, c.Name)
		}
	}
	return names
}

func (r *run) result(verdict result.Verdict) result.Result {
	whole := result.New(verdict, r.started, time.Now())
	whole.Warnings, whole.Skipped = r.warnings.list(), r.skipped
	for _, c := range r.clusters {
		whole.Clusters = append(whole.Clusters, c.report)
	}
	return whole
}
