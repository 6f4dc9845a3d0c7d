package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/fleet/deploy"
	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// begin starts a cluster's turn. The caller holds the mutex.
func (r *run) begin(ctx context.Context, c *cluster, now time.Time) {
	// Revisions that are still here show that an earlier run deployed this release, and was stopped in the soak.
	deploys := r.deploys() && len(c.status.Revisions) == 0
	ctx, c.stop = context.WithCancelCause(ctx)
	c.started = now
	c.become(result.ClusterProgressing, now)
	if deploys {
		c.tellProgress("Deploying", "running "+r.command.Program())
	} else {
		c.tellProgress(string(result.StateWaiting), "looking for the targets")
	}
	r.publish(c)
	go func() {
		defer guard.Catch(ctx)
		gated := r.safely(ctx, c.Name, func(ctx context.Context) result.Result { return r.takeTurn(ctx, c, deploys) })
		r.locked(func() { r.end(ctx, c, gated) })
		r.wake()
	}()
}

// safely turns a bug into one cluster's Error.
func (r *run) safely(ctx context.Context, cluster string, work func(context.Context) result.Result) result.Result {
	gated, bug := guard.Run(ctx, work)
	if bug == nil {
		return gated
	}
	output := r.output(cluster)
	defer output.Close()
	_, _ = output.Write(bug.Stack)
	return result.Result{Verdict: bug.Verdict(), ExitCode: result.Error.ExitCode()}
}

func (r *run) output(cluster string) io.WriteCloser { return r.options.Output("[" + cluster + "] ") }

func (r *run) takeTurn(ctx context.Context, c *cluster, deploys bool) result.Result {
	if !deploys {
		return r.gate(ctx, c)
	}
	output := r.output(c.Name)
	failure := r.command.Run(ctx, deploy.Cluster{Name: c.Name, Group: c.Group, Kubeconfig: r.contexts.only(c.Name)}, output)
	_ = output.Close() // A log that nobody reads changes no verdict.
	switch {
	case failure == nil:
		return r.gate(ctx, c)
	case ctx.Err() != nil:
		failure.Reason, failure.Message, failure.ExitCode = "CommandStopped", r.command.Program()+" was still running, and was stopped", nil
		r.locked(func() { c.report.Causes = []result.Cause{*failure} })
		return result.Result{Verdict: result.Verdict{Outcome: result.Cancelled}}
	default:
		return r.commandFailed(ctx, c, failure)
	}
}

// commandFailed counts the failure at once, and then finds out whether the cluster is at fault.
func (r *run) commandFailed(ctx context.Context, c *cluster, failure *result.Cause) result.Result {
	r.locked(func() {
		c.report.Causes = []result.Cause{*failure}
		if c.status.Status == result.ClusterProgressing {
			c.become(result.ClusterFailed, time.Now())
		}
	})
	r.wake()
	lastLine := failure.LogTail[strings.LastIndexByte(failure.LogTail, '\n')+1:]
	verdict := result.Verdict{Outcome: result.Failed, Reason: failure.Reason, Message: words.Join(": ", failure.Message, lastLine)}
	if seen := r.look(ctx, c.Member); seen.Outcome == result.Unreachable {
		verdict = seen.Verdict
		verdict.Message = failure.Message + ", and " + verdict.Message
	}
	return result.Result{Verdict: verdict, ExitCode: verdict.Outcome.ExitCode()}
}

func (r *run) gate(ctx context.Context, c *cluster) result.Result {
	options := r.gateOptions(c.Member)
	options.OnUpdate = func(update result.Update) {
		r.locked(func() {
			if update.Warning != "" {
				r.warn(c.Name, update.Warning)
				return
			}
			if c.observe(update, r.Plan.soak, time.Now()) {
				r.wake()
			}
			r.publish(c)
		})
	}
	if r.options.RecordDir != "" {
		file, err := os.Create(r.recordingPath(c.Name))
		if err != nil {
			r.locked(func() { r.warn(c.Name, fmt.Sprintf("no recording was made: %v", err)) })
		} else {
			defer file.Close()
			options.Record = file
		}
	}
	return r.wait(ctx, options)
}

// end closes a cluster's turn. The caller holds the mutex.
func (r *run) end(ctx context.Context, c *cluster, gated result.Result) {
	switch cause := context.Cause(ctx); {
	case c.status.Status == result.ClusterTimeOut:
		c.cutShort(gated, result.ClusterTimeOut, result.Verdict{
			Outcome: result.DeadlineExceeded, Reason: result.ReasonClusterDeadlineExceeded,
			Message: "not done within the plan's progressDeadline of " + words.Duration(r.Plan.deadline),
		})
	case gated.Outcome != result.Cancelled:
		c.conclude(gated, time.Now())
	case errors.Is(cause, errBreached):
		c.cutShort(gated, result.ClusterSucceeded, result.Verdict{
			Outcome: result.Succeeded, Reason: result.ReasonSoakCutShort, Message: "passed; its soak ended early because " + cause.Error(),
		})
	default:
		c.cutShort(gated, result.ClusterProgressing, r.interruption(cause))
	}
	c.stop(nil)
	c.stop = nil
	for _, text := range gated.Warnings {
		r.warn(c.Name, text)
	}
	for _, skipped := range gated.Skipped {
		if !slices.Contains(r.skipped, skipped) {
			r.skipped = append(r.skipped, skipped)
		}
	}
	r.publish(c)
}
