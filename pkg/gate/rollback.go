package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Rollback does later what [FailureRollback] does at once: it undoes what an earlier result says failed. It succeeds
// only if everything is restored, and a second call changes nothing. Of a fleet's result, it takes the cluster that
// has the name of the options' context. The options' targets and analysis play no part.
func Rollback(ctx context.Context, options Options, failed result.Result) result.Result {
	r := newRun(options, rollingBack)
	r.failed = &failed
	return r.execute(ctx)
}

// PlanRollback makes the checks of [Rollback] and writes nothing.
func PlanRollback(ctx context.Context, options Options, failed result.Result) result.Result {
	r := newRun(options, planningRollback)
	r.failed = &failed
	return r.execute(ctx)
}

func (r *run) rollBack(ctx context.Context) result.Result {
	stopped := result.Verdict{Outcome: result.Cancelled, Reason: result.ReasonCancelled, Message: "stopped during the rollback"}
	outcome := result.New(stopped, r.started, time.Now())
	outcome.Cluster = &r.Connection
	steps, err := r.planRollback()
	if err == nil {
		r.undo(ctx, &outcome, steps, r.mode == planningRollback)
		outcome.Verdict = rollbackVerdict(outcome)
	} else {
		outcome.Verdict = verdictOf(err)
	}
	if ctx.Err() != nil && outcome.Outcome != result.Succeeded {
		outcome.Verdict = cancelled(ctx)
	}
	outcome.ExitCode = outcome.Outcome.ExitCode()
	return outcome
}

func (r *run) planRollback() ([]remedy.Step, error) {
	if err := r.validate(); err != nil {
		return nil, err
	}
	judged, err := r.judgedHere()
	if err != nil {
		return nil, err
	}
	if !remedy.CallsForRollback(judged.Outcome) || len(judged.Targets) == 0 {
		message := fmt.Sprintf("the result's outcome is %s, with %s; only targets of a run that is Failed, DeadlineExceeded, TimedOut or "+
			"AnalysisFailed are rolled back", judged.Outcome, phrase.Count(len(judged.Targets), "target"))
		return nil, &target.Error{Verdict: result.Verdict{Outcome: result.Failed, Reason: result.ReasonRollbackRefused, Message: message}}
	}
	steps, err := remedy.Plan(judged.Targets)
	if err != nil {
		return nil, fmt.Errorf("the result cannot be rolled back: %w", err)
	}
	if _, err := r.connect(); err != nil {
		return nil, err
	}
	if cluster := r.failed.Cluster; len(r.failed.Clusters) == 0 && (cluster == nil || cluster.Server != r.Connection.Server) {
		return nil, otherCluster(cluster, r.Connection.Server)
	}
	for _, step := range steps {
		r.redactor.AddPublic(step.Target.Name, step.Target.Namespace)
	}
	r.catalog = kinds.Catalog()
	// A release's members are classified by a request, which names no target of its own here.
	r.request, err = target.Parse(target.Spec{AllowEmpty: true, Exclude: r.Targets.Exclude})
	return steps, err
}

func otherCluster(judged *result.Connection, server string) error {
	if judged == nil {
		return errors.New("the result does not say which cluster it is from")
	}
	return fmt.Errorf("the result is from another cluster: it was judged at %s, and this connection leads to %s", judged.Server, server)
}

// judgedHere returns the part of the result that is about this cluster.
func (r *run) judgedHere() (result.Cluster, error) {
	failed := r.failed
	switch {
	case failed.SchemaVersion == 0 || failed.Outcome == "":
		return result.Cluster{}, errors.New("this is not a result of rollout-gate: pass the file that --result-file wrote")
	case failed.SchemaVersion > result.SchemaVersion:
		return result.Cluster{}, fmt.Errorf("the result has schemaVersion %d, which needs a later release of rollout-gate", failed.SchemaVersion)
	case len(failed.Clusters) == 0:
		return result.Cluster{Outcome: failed.Outcome, Targets: failed.Targets}, nil
	}
	i := slices.IndexFunc(failed.Clusters, func(cluster result.Cluster) bool { return cluster.Name == r.Connection.Context })
	if i < 0 {
		return result.Cluster{}, errors.New("the result is a fleet's: name the cluster to roll back with --context")
	}
	return failed.Clusters[i], nil
}

func rollbackVerdict(r result.Result) result.Verdict {
	count := phrase.Count(len(r.Actions), "target")
	switch r.RollbackOutcome() {
	case result.ActionDone:
		return result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonRolledBack, Message: count + " restored"}
	case result.ActionPlanned:
		return result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonRollbackPlanned, Message: count + " would be restored; nothing was written"}
	}
	verdict := result.Verdict{Outcome: result.Failed, Reason: result.ReasonRollbackRefused}
	if r.RollbackOutcome() == result.ActionFailed {
		verdict.Reason = result.ReasonRollbackFailed
	}
	left := slices.DeleteFunc(slices.Clone(r.Actions), func(a result.Action) bool { return a.Outcome == result.ActionDone || a.Outcome == result.ActionPlanned })
	verdict.Message = fmt.Sprintf("%d of %s not restored", len(left), count)
	return verdict
}
