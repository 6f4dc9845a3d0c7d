package fleet

import (
	"context"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (r *run) rollsBack() bool { return r.options.Gate.OnFailure == gate.FailureRollback }

// checkActions keeps a cluster from being deployed to if it could not be rolled back or promoted.
func (r *run) checkActions(ctx context.Context, c *cluster) (result.Result, bool) {
	options := r.gateOptions(c.Member)
	if !r.rollsBack() && options.Policy.OnPause != gate.PausePromote {
		return result.Result{}, false
	}
	options.OnFailure = r.options.Gate.OnFailure
	checked := gate.CheckActions(ctx, options)
	// Any other trouble, such as a kind that the command has yet to install, is for the cluster's gate to judge.
	return checked, checked.Reason == result.ReasonForbidden || checked.Reason == result.ReasonCannotAct
}

// rollBack undoes the release in one cluster, if it failed there. ctx is the whole run's.
func (r *run) rollBack(ctx context.Context, c *cluster, gated result.Result) result.Result {
	if !r.rollsBack() {
		return gated
	}
	failed := gated
	var due bool
	r.locked(func() {
		if c.status.Status == result.ClusterTimeOut {
			failed.Outcome = result.DeadlineExceeded
		}
		due = remedy.CallsForRollback(failed.Outcome)
		c.failing = c.failing || due
		// The failure counts from now, and the plan's deadline must not give it another name meanwhile.
		if due && c.status.Status == result.ClusterProgressing {
			c.pause(time.Now())
		}
		if due && len(failed.Targets) == 0 {
			r.warn(c.Name, "nothing was rolled back, since no target was judged")
		}
	})
	if !due || len(failed.Targets) == 0 {
		return gated
	}
	r.wake()
	options := r.gateOptions(c.Member)
	options.Record = nil
	options.OnUpdate = func(update result.Update) {
		r.locked(func() { r.emit(result.Update{Note: c.Name + ": " + update.Note}) })
	}
	undone := gate.Rollback(ctx, options, failed)
	gated.Actions = append(gated.Actions, undone.Actions...)
	if len(undone.Actions) == 0 {
		gated.Warnings = append(gated.Warnings, "nothing was rolled back: "+undone.Message)
	}
	return gated
}
