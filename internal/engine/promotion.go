package engine

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// This file is the Promote stage. It has the driver end the pauses at which the targets passed, and sends the run
// back to its Rollout stage, until no target is at a pause.

// Promotion asks for one pause of one Argo Rollout to be ended.
type Promotion struct {
	Target workload.Target
	UID    string
	// Pause is as in [progress.Snapshot].
	Pause string
	// Step describes the pause to people.
	Step string
}

// pauses remembers how far a target has been taken through the pauses of its strategy.
type pauses struct {
	// analyzed is the pause at which the latest analysis began.
	analyzed string
	// promoted is the latest pause that the driver was asked to end.
	promoted string
}

// WithPromotion adds a Promote stage after the rollout and its analysis.
func WithPromotion(stages []Stage) []Stage {
	at := slices.IndexFunc(stages, func(stage Stage) bool { return stage.Kind == Soak || stage.Kind == LastLook })
	if at < 0 {
		return append(stages, Stage{Kind: Promote}, Stage{Kind: LastLook})
	}
	return slices.Insert(stages, at, Stage{Kind: Promote})
}

// awaitsPromotion reports whether the target, or a child of it, has passed as far as a declared pause.
func (f *follower) awaitsPromotion() bool {
	return f.policy.OnPause == progress.PausePromote && f.status.Outcome == result.Paused && f.status.Reason != result.ReasonPauseTimeout
}

func (e *Engine) notePausesUnderAnalysis() {
	for _, f := range e.targets.all {
		f.pauses.analyzed = f.reading.DeclaredPause
	}
}

// discountPromotedPause keeps a view that is a moment behind from getting one pause analyzed and promoted twice.
func (f *follower) discountPromotedPause() {
	r := f.reading
	if r.DeclaredPause != "" && r.DeclaredPause == f.pauses.promoted {
		r.DeclaredPause = ""
		r.Enter(progress.Rolling, "", "promoted; waiting for the controller to go on")
	}
}

func (e *Engine) enterPromotion() {
	for _, f := range e.targets.all {
		pause := f.reading.DeclaredPause
		// If someone else promoted it during the analysis, that analysis says nothing of this pause.
		analyzed := e.analysis.evaluator == nil || pause == f.pauses.analyzed
		if f.phase == passing && f.awaitsPromotion() && pause != "" && analyzed {
			f.pauses.promoted = pause
			e.requests.Promote = append(e.requests.Promote, Promotion{Target: f.target, UID: f.reading.UID, Pause: pause, Step: f.reading.Step})
			e.plan.promoting = true
		}
	}
	e.plan.repeats = slices.ContainsFunc(e.targets.all, func(f *follower) bool { return f.phase == passing && f.awaitsPromotion() })
	if !e.plan.repeats {
		return
	}
	for _, f := range e.targets.all {
		if f.phase == passing {
			f.tracker.ExpectChange()
		}
	}
}

// promotionAnswered forgets each promotion that was refused, since its target may come back to the same pause.
func (e *Engine) promotionAnswered(refused []string) {
	e.plan.promoting = false
	for _, f := range e.targets.all {
		if f.pauses.promoted != "" && slices.Contains(refused, f.reading.UID) {
			f.pauses.promoted = ""
			f.stepSoon()
		}
	}
}

func (e *Engine) promotionDone() bool { return !e.plan.promoting }

// nextStage returns the index of the stage that follows the current one.
func (e *Engine) nextStage() int {
	if !e.plan.repeats {
		return e.plan.index + 1
	}
	e.plan.repeats = false
	e.analysis.stage = -1
	return slices.IndexFunc(e.plan.stages, func(stage Stage) bool { return stage.Kind == Rollout })
}
