package gate

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/action"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kinds/argo"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// FailureAction is what to do when the verdict goes against the release.
type FailureAction string

const (
	// FailureReport only says how to go back.
	FailureReport FailureAction = "report"
	// FailureRollback restores the last revision that served, and aborts an unfinished Argo Rollout.
	FailureRollback FailureAction = "rollback"
)

func (r *run) intent() action.Intent {
	acts := r.mode == waiting || r.mode == checkingActions
	return action.Intent{
		Rollback:        acts && r.OnFailure == FailureRollback,
		Promote:         acts && r.Policy.OnPause == PausePromote,
		AfterCompletion: r.command != nil || r.Analysis.Wanted() || r.Soak > 0 || r.Policy.StableFor != nil && *r.Policy.StableFor > 0,
	}
}

// CheckActions asks the cluster whether the actions that the options call for would be allowed, and looks for Helm
// where it is needed. [Wait] and [Run] do this themselves. It changes nothing, and the targets need not exist yet.
func CheckActions(ctx context.Context, options Options) result.Result {
	options.Targets.AllowEmpty = true
	return newRun(options, checkingActions).execute(ctx)
}

func (r *run) checkActionsAlone(ctx context.Context) result.Result {
	verdict := result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonComplete, Message: "the actions are allowed"}
	err := r.checkInput()
	if err == nil {
		err = r.findTargets(ctx)
	}
	if err == nil {
		err = r.checkActions(ctx)
	}
	if err != nil {
		verdict = verdictOf(err)
	}
	return result.New(verdict, r.started, time.Now())
}

// checkActions finds a missing permission or program before the wait.
func (r *run) checkActions(ctx context.Context) error {
	intent := r.intent()
	if !intent.Rollback && !intent.Promote {
		return nil
	}
	err := r.actor(r.client).Check(ctx, r.resolution.Targets, intent)
	if err != nil && kube.ClassOf(err) == "" {
		return &target.Error{Verdict: result.Verdict{Outcome: result.Error, Reason: result.ReasonCannotAct, Message: err.Error()}}
	}
	return err
}

// actor can promote. A rollback needs more, which [run.undo] adds.
func (r *run) actor(client *apiserver.Client) *action.Actor {
	return &action.Actor{Client: client, OutageTimeout: r.OutageTimeout}
}

// promote answers the engine's request. The actions are kept here, so that the result has them however the run ends.
func (l *live) promote(ctx context.Context, promotions []engine.Promotion) engine.Input {
	var refused []string
	for _, promotion := range promotions {
		client := l.client
		if promotion.Target.Destination {
			client = l.destination
		}
		done := l.actor(client).Promote(ctx, promotion.Target, promotion.UID, promotion.Pause, promotion.Step)
		l.promotions = append(l.promotions, done)
		if done.Outcome == result.ActionRefused {
			refused = append(refused, promotion.UID)
		}
		if done.Outcome == result.ActionFailed {
			message := promotion.Target.String() + " could not be promoted: " + done.Message
			return engine.Input{Stop: &result.Verdict{Outcome: result.Error, Reason: result.ReasonCannotAct, Message: message}}
		}
	}
	answer := engine.Input{Promoted: true}
	if len(refused) > 0 {
		answer.NotPromoted = &refused
	}
	return answer
}

// act does what the options ask for once there is a verdict. The outcome stays that of the failure.
func (r *run) act(ctx context.Context, outcome *result.Result) {
	// Pipelines retry an Unreachable run as it is, and take it to have changed nothing.
	if len(outcome.Actions) > 0 && outcome.Outcome == result.Unreachable {
		outcome.Outcome = result.Error
		outcome.ExitCode = outcome.Outcome.ExitCode()
		outcome.Message += "; a promotion had started"
	}
	if !r.intent().Rollback || !remedy.CallsForRollback(outcome.Outcome) {
		return
	}
	steps, err := remedy.Plan(outcome.Targets)
	if err != nil {
		outcome.Warnings = append(outcome.Warnings, "nothing was rolled back: "+err.Error())
		return
	}
	r.undo(ctx, outcome, steps, false)
}

// undo carries out the steps, and adds them to the result.
func (r *run) undo(ctx context.Context, outcome *result.Result, steps []remedy.Step, dryRun bool) {
	if r.OnRollback != nil && !dryRun {
		interim := *outcome
		interim.Actions = slices.Clone(outcome.Actions)
		for _, step := range steps {
			unknown := step.Action(result.ActionFailed, "the gate was stopped during the rollback, which may have taken effect")
			if step.Method == result.UndoRefuse {
				unknown = step.Action(result.ActionRefused, step.Message)
			}
			interim.Actions = append(interim.Actions, unknown)
		}
		r.redactor.Result(&interim)
		r.OnRollback(interim)
	}

	var oneAtATime sync.Mutex
	actor := r.actor(r.client)
	actor.DryRun = dryRun
	actor.Note = func(note string) {
		oneAtATime.Lock()
		defer oneAtATime.Unlock()
		if r.OnUpdate != nil {
			r.OnUpdate(result.Update{Elapsed: time.Since(r.started), Stage: result.StageRollback, Note: note})
		}
	}
	actor.Follow = func(ctx context.Context, awaited action.Awaited) result.Result {
		return r.followRollback(ctx, awaited, actor.Note)
	}
	actor.Kubeconfig = kubeconfig.Cluster{Config: r.Config, Namespace: r.Namespace, Connection: r.Connection}.Export
	actor.Environ = os.Environ()
	actor.Output = noteWriter(actor.Note)

	outcome.Actions = append(outcome.Actions, action.UndoAll(ctx, steps, actor.Undo)...)
	took := result.New(outcome.Verdict, r.started, time.Now())
	outcome.FinishedAt = took.FinishedAt
	outcome.DurationSeconds = took.DurationSeconds
}

// noteWriter takes one line in each call.
type noteWriter func(string)

func (w noteWriter) Write(line []byte) (int, error) {
	w("helm: " + strings.TrimSpace(string(line)))
	return len(line), nil
}

// followRollback is a run inside the run, with a deadline of its own and no --timeout. It is not recorded.
// It never promotes, since it runs no analysis and the pause may be another deploy's.
func (r *run) followRollback(ctx context.Context, awaited action.Awaited, note func(string)) result.Result {
	inner := &run{Options: DefaultOptions(), mode: followingRollback, started: time.Now(), redactor: r.redactor, client: r.client}
	inner.Policy.ProgressDeadline = r.Policy.ProgressDeadline
	inner.Policy.DefaultProgressDeadline = r.Policy.DefaultProgressDeadline
	inner.Policy.DeadlineSource = r.Policy.DeadlineSource
	inner.Policy.Enforced = r.Policy.Enforced
	inner.Policy.FailFast = r.Policy.FailFast
	inner.Policy.FaultGrace = r.Policy.FaultGrace
	inner.Policy.MinAvailable = r.Policy.MinAvailable
	inner.Policy.OnPause = PauseFail
	if awaited.PauseTimeout > 0 {
		inner.Policy.OnPause = PauseWait
		inner.Policy.PauseTimeout = awaited.PauseTimeout
	}
	inner.Policy.Revision = awaited.Revision
	// A long --stable-for is a test of the new revision, which the old one need not take again.
	if stableFor := r.Policy.StableFor; stableFor != nil && *stableFor == 0 {
		inner.Policy.StableFor = stableFor
	}
	inner.LogLines = 0
	inner.OutageTimeout = r.OutageTimeout
	inner.Poll = r.Poll
	inner.PollInterval = r.PollInterval
	inner.request = r.request
	inner.catalog = r.catalog
	if awaited.Abort {
		rollouts := kube.APIResource{Resource: awaited.Target.Resource, Kind: awaited.Target.Kind}
		inner.catalog = kinds.Catalog(workload.Kind{APIResource: rollouts, Read: argo.ReadAbort})
	}
	inner.resolution.Targets = []workload.Target{awaited.Target}
	var last string
	inner.OnUpdate = func(update result.Update) {
		if followed := update.Target; followed != nil && followed.Parent == nil && followed.Message != last {
			last = followed.Message
			note(awaited.Target.String() + " is going back: " + cmp.Or(last, string(update.State)))
		}
	}
	return inner.follow(ctx)
}
