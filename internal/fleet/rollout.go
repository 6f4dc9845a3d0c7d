package fleet

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/deploy"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// startRollout runs one cluster's deploy command and then its gate, in the background. The caller holds the mutex.
func (r *run) startRollout(ctx context.Context, c *cluster, now time.Time) {
	// A cluster that has revisions was deployed by an earlier run, which was stopped during the soak.
	needsDeploy := r.hasCommand() && len(c.status.Revisions) == 0
	whole := ctx
	ctx, c.cancel = context.WithCancelCause(ctx)
	c.started = now
	c.setStatus(result.ClusterProgressing, now)
	if needsDeploy {
		r.deployed = true
		c.reportProgress(reasonDeploying, "running "+r.command.Program())
	} else {
		c.reportProgress(string(result.StateWaiting), "looking for the targets")
	}
	r.publish(c)
	go func() {
		defer recovery.Catch(ctx)
		gated := r.recovering(ctx, c, func(ctx context.Context) result.Result {
			if refusal, refused := r.checkActions(ctx, c); refused {
				return refusal
			}
			if needsDeploy {
				return r.deployAndGate(ctx, c)
			}
			return r.gate(ctx, c)
		})
		gated = r.rollBack(whole, c, gated)
		r.locked(func() { r.endRollout(ctx, c, gated) })
		r.wake()
	}()
}

// recovering turns a panic into one cluster's Error.
func (r *run) recovering(ctx context.Context, c *cluster, work func(context.Context) result.Result) result.Result {
	gated, panicked := recovery.Run(ctx, work)
	if panicked == nil {
		return gated
	}
	output := r.output(c)
	defer output.Close()
	_, _ = output.Write(panicked.Stack)
	return resultOf(panicked.Verdict())
}

func resultOf(verdict result.Verdict) result.Result {
	return result.Result{Verdict: verdict, ExitCode: verdict.Outcome.ExitCode()}
}

func (r *run) output(c *cluster) io.WriteCloser { return r.options.Output("[" + c.Name + "] ") }

func (r *run) deploy(ctx context.Context, c *cluster, output io.Writer) *result.Cause {
	config, err := r.contexts.connect(c.Name).Export()
	if err != nil {
		return r.command.NotStarted(err)
	}
	return r.command.Run(ctx, deploy.Cluster{Name: c.Name, Group: c.Group, Kubeconfig: config}, output)
}

func (r *run) deployAndGate(ctx context.Context, c *cluster) result.Result {
	output := r.output(c)
	failure := r.deploy(ctx, c, output)
	_ = output.Close() // A log that cannot be written changes no verdict.
	switch {
	case failure == nil:
		return r.gate(ctx, c)
	case ctx.Err() != nil:
		failure.Reason = reasonCommandStopped
		failure.Message = r.command.Program() + " was still running, and was stopped"
		failure.ExitCode = nil
		r.locked(func() { c.report.Causes = []result.Cause{*failure} })
		return resultOf(result.Verdict{Outcome: result.Cancelled})
	default:
		return r.commandFailed(ctx, c, failure)
	}
}

// commandFailed counts the failure at once, and then finds out whether the cluster was unreachable. The command's
// output stays in the cause: the message goes on to step outputs and chats.
func (r *run) commandFailed(ctx context.Context, c *cluster, failure *result.Cause) result.Result {
	r.locked(func() {
		c.report.Causes = []result.Cause{*failure}
		c.failing = true
		if c.status.Status == result.ClusterProgressing {
			c.setStatus(result.ClusterFailed, time.Now())
		}
	})
	r.wake()
	if current := r.currentStatus(ctx, c.Member, nil); current.Outcome == result.Unreachable {
		current.Message = failure.Message + ", and " + current.Message
		return resultOf(current.Verdict)
	}
	return resultOf(result.Verdict{Outcome: result.Failed, Reason: failure.Reason, Message: failure.Message})
}

func (r *run) gate(ctx context.Context, c *cluster) result.Result {
	options := r.gateOptions(c.Member)
	options.OnUpdate = func(update result.Update) {
		r.locked(func() { r.show(c, update) })
	}
	options.OnMilestone = func(milestone result.Milestone) {
		r.locked(func() {
			c.applyMilestone(milestone, r.Plan.soak, time.Now())
			r.publish(c)
		})
		r.wake()
	}
	if r.options.RecordDir == "" {
		return r.wait(ctx, options)
	}
	file, err := os.Create(r.recordingPath(c.Name))
	if err != nil {
		r.locked(func() { r.warn(c.Name, fmt.Sprintf("no recording was made: %v", err)) })
		return r.wait(ctx, options)
	}
	defer file.Close()
	options.Record = file
	return r.wait(ctx, options)
}

// show passes on an update from a cluster's gate. The caller holds the mutex.
func (r *run) show(c *cluster, update result.Update) {
	switch {
	case update.Warning != "":
		r.warn(c.Name, update.Warning)
	case update.Log != nil:
		line := *update.Log
		line.Pod = c.Name + "/" + line.Pod
		r.emit(result.Update{Log: &line})
	default:
		c.applyUpdate(update)
		r.publish(c)
	}
}

// endRollout takes the result of a cluster's command and gate. The caller holds the mutex.
func (r *run) endRollout(ctx context.Context, c *cluster, gated result.Result) {
	switch cause := context.Cause(ctx); {
	case c.status.Status == result.ClusterTimeOut:
		c.finishStopped(gated, result.ClusterTimeOut, result.Verdict{
			Outcome: result.DeadlineExceeded,
			Reason:  result.ReasonClusterDeadlineExceeded,
			Message: "not done within the plan's progressDeadline of " + phrase.Duration(r.Plan.deadline),
		})
	case gated.Outcome != result.Cancelled || cause == nil:
		c.finish(gated, time.Now())
	case errors.Is(cause, errBreached):
		c.finishStopped(gated, result.ClusterSucceeded, result.Verdict{
			Outcome: result.Succeeded,
			Reason:  result.ReasonSoakCutShort,
			Message: "passed; its soak ended early because " + cause.Error(),
		})
	default:
		c.finishStopped(gated, result.ClusterProgressing, r.interruption(cause))
	}
	for _, action := range gated.Actions {
		action.Target.Cluster = c.Name
		r.actions = append(r.actions, action)
	}
	c.updateDuration(time.Now())
	c.cancel(nil)
	c.cancel = nil
	c.failing = false
	r.generation++
	c.healthyIn = r.generation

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
