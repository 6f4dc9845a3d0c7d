package fleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// These reasons occur only in a fleet.
const (
	reasonDeploying      = "Deploying"
	reasonAnalyzing      = "Analyzing"
	reasonSoaking        = "Soaking"
	reasonRechecking     = "Rechecking"
	reasonCommandStopped = "CommandStopped"
	reasonDryRun         = "DryRun"
)

// conclusion is the result of a run in which nothing is under way any more.
func (r *run) conclusion(ctx context.Context, decision Decision) result.Result {
	if skipped := r.having(result.ClusterSkip); len(skipped) > 0 {
		r.warn("", "marked Skip in the state file, and left as they are: "+someOf(skipped))
	}
	cause := context.Cause(ctx)
	unfinished := len(r.having(result.ClusterToApply))+len(r.having(result.ClusterProgressing)) > 0
	signaled := cause != nil && !errors.Is(cause, errTimeout)
	switch {
	case decision.Culprit != "" && (!signaled || !unfinished):
		return r.failure(decision)
	case unfinished || len(r.dueForRecheck()) > 0:
		// Only a signal or the timeout ends a run that has work left.
		verdict := r.interruption(cause)
		verdict.Message += "; " + r.tally()
		return r.result(verdict)
	case len(decision.Passed) == 0:
		return r.result(result.Verdict{Outcome: result.Error, Reason: result.ReasonCannotJudge, Message: allSkipped})
	default:
		return r.success(decision.Failed)
	}
}

func (r *run) interruption(cause error) result.Verdict {
	if errors.Is(cause, errTimeout) {
		message := "not done within the --timeout of " + phrase.Duration(r.options.Gate.Timeout)
		return result.Verdict{Outcome: result.TimedOut, Reason: result.ReasonTimeout, Message: message}
	}
	return result.Verdict{Outcome: result.Cancelled, Reason: result.ReasonCancelled, Message: cause.Error()}
}

// failure gives the run the verdict of the cluster that decided it.
func (r *run) failure(decision Decision) result.Result {
	c := r.byName[decision.Culprit]
	consequence := r.Plan.whyNotTolerated(decision)
	if waiting := len(r.having(result.ClusterToApply)); waiting > 0 {
		consequence += fmt.Sprintf(": %s not started", phrase.Count(waiting, "cluster"))
	}
	verdict := result.Verdict{
		Outcome: c.report.Outcome,
		Reason:  c.report.Reason,
		Message: fmt.Sprintf("cluster %s: %s (%s)", c.Name, c.report.Message, consequence),
	}
	// Pipelines retry an Unreachable run as it is, and take it to have changed nothing.
	if verdict.Outcome == result.Unreachable && (r.deployed || len(r.actions) > 0) {
		verdict.Outcome = result.Error
		verdict.Message += "; a deploy command or an action had started, so check the clusters before running it again"
	}
	failed := r.result(verdict)
	if c.culprit != nil {
		failed.Culprit = new(*c.culprit)
		failed.Culprit.Cluster = c.Name
	}
	return failed
}

func (r *run) success(tolerated []string) result.Result {
	verdict := result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonComplete, Message: r.tally()}
	if len(tolerated) > 0 {
		verdict.Reason = result.ReasonFailuresTolerated
		verdict.Message += "; maxFailures tolerates the failure of " + someOf(tolerated)
	}
	for _, name := range tolerated {
		r.warnings.add(name, "failed, within maxFailures: "+r.byName[name].report.Message)
	}
	var paused []string
	for _, c := range r.clusters {
		if c.report.Status == result.ClusterSucceeded && c.report.Outcome == result.Paused {
			paused = append(paused, c.Name)
		}
	}
	if len(paused) > 0 {
		verdict.Outcome = result.Paused
		verdict.Reason = result.ReasonPaused
		verdict.Message += "; paused in " + someOf(paused)
	}
	passed := r.result(verdict)
	passed.ExitCode = 0 // A cluster passes at a pause only if the user accepts that.
	return passed
}

func (r *run) tally() string {
	succeeded := len(r.having(result.ClusterSucceeded))
	return fmt.Sprintf("%d of %s succeeded", succeeded, phrase.Count(len(r.clusters), "cluster"))
}

// having returns the names of the clusters that are reported with this status.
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
	whole.Warnings = r.warnings.list()
	whole.Skipped = r.skipped
	whole.Actions = r.actions
	for _, c := range r.clusters {
		whole.Clusters = append(whole.Clusters, c.report)
	}
	return whole
}
