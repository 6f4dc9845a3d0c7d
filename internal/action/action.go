// Package action makes the gate's only writes to workloads: it rolls back, aborts and promotes.
//
// Each write is made against a fresh read and carries that read's resourceVersion, so the API server refuses it if
// anything came between. After a conflict or a lost reply, an action reads again and decides anew.
package action

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"time"

	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// settleTime is how long an action goes on trying while the object keeps changing, or its status is out of date.
const settleTime = time.Minute

// Actor acts on one cluster.
type Actor struct {
	Client *apiserver.Client
	// OutageTimeout is how long a request that gets no answer is retried. Zero is no limit.
	OutageTimeout time.Duration
	// DryRun makes every check and no write.
	DryRun bool
	// Follow judges a rollback as a rollout.
	Follow func(context.Context, Awaited) result.Result
	// Note tells the user what is happening. Several goroutines call it.
	Note func(string)

	// Kubeconfig and Environ are for Helm, and Output receives what it prints.
	Kubeconfig func() (*clientcmdapi.Config, error)
	Environ    []string
	Output     io.Writer
}

// Awaited is what a rollback must lead to.
type Awaited struct {
	Target workload.Target
	// Revision is set for a Helm release.
	Revision string
	// Abort says that the target is an aborted Argo Rollout, whose stable revision must serve.
	Abort bool
	// PauseTimeout is how long the target may be paused, since the actor itself may end the pause.
	PauseTimeout time.Duration
}

// refusal is a reason to write nothing.
type refusal string

func (r refusal) Error() string { return string(r) }

func refuse(format string, args ...any) error { return refusal(fmt.Sprintf(format, args...)) }

var errUnsettled = errors.New("its controller has not observed its latest change")

// attempt is one action on its way.
type attempt struct {
	*Actor
	// wrote says that a write was accepted, and unanswered that one got no reply and so may have been.
	wrote      bool
	unanswered bool
}

// UndoAll carries out the steps side by side. A Helm rollback waits for the aborts, since it would end one that is
// still being followed.
func UndoAll(ctx context.Context, steps []remedy.Step, undo func(context.Context, remedy.Step) result.Action) []result.Action {
	actions := make([]result.Action, len(steps))
	var aborts, others sync.WaitGroup
	start := func(group *sync.WaitGroup, wanted func(result.UndoMethod) bool) {
		for i, step := range steps {
			if !wanted(step.Method) {
				continue
			}
			actions[i] = step.Action(result.ActionFailed, "the gate itself failed during the rollback, which may have taken effect")
			group.Go(func() {
				defer recovery.Catch(ctx)
				actions[i] = undo(ctx, step)
			})
		}
	}
	start(&aborts, func(method result.UndoMethod) bool { return method == result.UndoAbort })
	start(&others, func(method result.UndoMethod) bool { return method != result.UndoAbort && method != result.UndoHelm })
	aborts.Wait()
	start(&others, func(method result.UndoMethod) bool { return method == result.UndoHelm })
	others.Wait()
	return withoutNeedlessAborts(steps, actions)
}

// withoutNeedlessAborts drops the abort of a Rollout that had finished by then, and that went back with its release.
func withoutNeedlessAborts(steps []remedy.Step, actions []result.Action) []result.Action {
	var kept []result.Action
	for i, action := range actions {
		coversIt := func(other result.Action) bool {
			wentBack := other.Outcome == result.ActionDone || other.Outcome == result.ActionPlanned
			return wentBack && other.Target == *steps[i].Release
		}
		tooLate := steps[i].Method == result.UndoAbort && steps[i].Release != nil && action.Outcome == result.ActionRefused
		if !tooLate || !slices.ContainsFunc(actions, coversIt) {
			kept = append(kept, action)
		}
	}
	return kept
}

// Undo carries out one step of a rollback, and follows it to its verdict.
func (a *Actor) Undo(ctx context.Context, step remedy.Step) result.Action {
	switch step.Method {
	case result.UndoHelm:
		return (&helmRollback{attempt: attempt{Actor: a}, step: step}).run(ctx)
	case result.UndoTemplate, result.UndoAbort:
		return (&workloadRollback{attempt: attempt{Actor: a}, step: step}).run(ctx)
	default:
		return step.Action(result.ActionRefused, step.Message)
	}
}

// persist calls try, which reads before it writes, until it has a lasting answer.
func (a *Actor) persist(ctx context.Context, try func() error) error {
	backoff := apiserver.NewBackoff()
	var giveUpAt time.Time
	for {
		err := a.Client.Retry(ctx, a.OutageTimeout, try)
		giveUpAt = cmp.Or(giveUpAt, time.Now().Add(settleTime))
		again := kube.IsConflict(err) || errors.Is(err, errUnsettled)
		if !again || time.Now().After(giveUpAt) || !apiserver.Sleep(ctx, backoff.Step()) {
			return err
		}
	}
}

// patch keeps track of what may have been written.
func (a *attempt) patch(ctx context.Context, q kube.Query, patch apiserver.Patch) error {
	if a.DryRun {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	err := a.Client.Patch(ctx, q, patch)
	class := kube.ClassOf(err)
	a.wrote = a.wrote || err == nil
	a.unanswered = a.unanswered || class == kube.Unavailable || class == kube.Silent || class == kube.Malformed
	return err
}

// stopped describes an action that ended before it was known to have taken effect.
func (a *attempt) stopped(ctx context.Context, err error) (result.ActionOutcome, string) {
	_, refused := errors.AsType[refusal](err)
	if !refused && ctx.Err() != nil {
		err = fmt.Errorf("the run ended (%w)", context.Cause(ctx))
	}
	switch {
	case a.unanswered:
		return result.ActionFailed, "a write got no reply, so it may have taken effect; then " + err.Error()
	case refused:
		return result.ActionRefused, err.Error()
	}
	return result.ActionFailed, "nothing was written: " + err.Error()
}

// judged completes an action from the verdict on its rollout. did says what was written.
func judged(action result.Action, did string, followed result.Result) result.Action {
	action.Outcome = result.ActionFailed
	action.Message = did + ", but it was not seen to finish: " + followed.Message
	if len(followed.Targets) == 0 {
		return action
	}
	target := followed.Targets[0]
	if followed.Outcome != result.Unreachable && followed.Outcome != result.Error && followed.Outcome != result.Cancelled {
		action.Serving = &target.Serving
	}
	if followed.Outcome == result.Succeeded {
		action.Outcome = result.ActionDone
		action.Message = fmt.Sprintf("%s; %s available", did, phrase.Count(target.Replicas.Available, "replica"))
	}
	return action
}

// outlast returns a context that ends a moment after ctx, for what must not be left half done on a signal.
func outlast(ctx context.Context, extra time.Duration) (context.Context, context.CancelFunc) {
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() { time.AfterFunc(extra, cancel) })
	return longer, func() {
		stop()
		cancel()
	}
}
