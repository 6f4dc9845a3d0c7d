package engine

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Stage is one step in a run's plan. A kind may come more than once.
type Stage struct {
	Kind StageKind
	// Duration is the length of a Soak, or the time between the searches of FindTargets.
	Duration time.Duration
	// Early starts an Analyze stage during the stage before it, as soon as every target's revision is known.
	Early bool
}

// StageKind says what a stage does. Recordings store these values.
type StageKind string

const (
	// FindTargets waits for a selector to match something.
	FindTargets StageKind = "FindTargets"
	// Deploy runs the user's command, while the targets are on hold. It can only be the first stage.
	Deploy StageKind = "Deploy"
	// Rollout follows every target until it passes.
	Rollout StageKind = "Rollout"
	// Analyze measures while the targets stay watched.
	Analyze StageKind = "Analyze"
	// Promote ends the pauses at which the targets passed, and goes back to Rollout if there were any.
	Promote StageKind = "Promote"
	// Soak keeps the targets watched for a time.
	Soak StageKind = "Soak"
	// LastLook reads every target afresh after the stages that took time.
	LastLook StageKind = "LastLook"
)

// Plan returns the usual stages: the rollout, then an analysis and a soak if they are wanted.
func Plan(analyze, early bool, soak time.Duration) []Stage {
	stages := []Stage{{Kind: Rollout}}
	if analyze {
		stages = append(stages, Stage{Kind: Analyze, Early: early})
	}
	if soak > 0 {
		stages = append(stages, Stage{Kind: Soak, Duration: soak})
	}
	if len(stages) > 1 {
		stages = append(stages, Stage{Kind: LastLook})
	}
	return stages
}

// CheckStages refuses a plan that the engine cannot run.
func CheckStages(stages []Stage) error {
	for _, stage := range stages {
		if rulesFor(stage.Kind).done == nil {
			return fmt.Errorf("there is no stage called %q", stage.Kind)
		}
		if stage.Kind == FindTargets && stage.Duration <= 0 {
			return errors.New("a search for targets needs an interval")
		}
	}
	if !slices.ContainsFunc(stages, func(stage Stage) bool { return stage.Kind == Rollout }) {
		return errors.New("the stages include no rollout")
	}
	return nil
}

// plan is how far the run has come through its stages.
type plan struct {
	stages []Stage
	index  int
	// seenFor is how long the current stage has lasted, less the time in which the cluster was out of sight.
	seenFor time.Duration
	// shown is the stage that updates name.
	shown result.Stage
	// searchAt is when FindTargets searches again, or never while a search is under way.
	searchAt time.Duration
	// promoting says that the driver has yet to answer, and repeats that the Rollout stage comes next.
	promoting bool
	repeats   bool
}

func (p *plan) current() Stage { return p.stages[p.index] }

func (p *plan) remaining() []Stage { return p.stages[p.index+1:] }

// stageRules are what one kind of stage does. Only done is required.
type stageRules struct {
	enter func(*Engine)
	// proceed is called after every input and tick while the stage lasts.
	proceed func(*Engine)
	done    func(*Engine) bool
	// next is when the stage needs a tick.
	next func(*Engine) time.Duration
}

// rulesFor is the table of stages.
func rulesFor(kind StageKind) stageRules {
	switch kind {
	case FindTargets:
		return stageRules{enter: (*Engine).awaitSearch, proceed: (*Engine).search, done: (*Engine).searchDone, next: (*Engine).nextSearch}
	case Deploy:
		return stageRules{proceed: (*Engine).startCommand, done: (*Engine).commandDone, next: (*Engine).commandWake}
	case Rollout:
		return stageRules{enter: (*Engine).enterRollout, proceed: (*Engine).startEarlyAnalysis, done: (*Engine).targetsDone}
	case Analyze:
		return stageRules{enter: (*Engine).enterAnalysis, done: (*Engine).analysisDone}
	case Promote:
		return stageRules{enter: (*Engine).enterPromotion, done: (*Engine).promotionDone}
	case Soak:
		return stageRules{enter: (*Engine).enterSoak, done: (*Engine).soakDone, next: (*Engine).soakEnd}
	case LastLook:
		return stageRules{enter: (*Engine).judgeAfresh, done: (*Engine).targetsDone}
	}
	return stageRules{}
}

func (e *Engine) stageRules() stageRules { return rulesFor(e.plan.current().Kind) }

func (r stageRules) wakeAt(e *Engine) time.Duration {
	if r.next == nil {
		return never
	}
	return r.next(e)
}

// advance is the one transition function. It moves the run on as far as it can go.
func (e *Engine) advance() {
	for e.ending == nil {
		e.beginJudging()
		rules := e.stageRules()
		if rules.proceed != nil {
			rules.proceed(e)
		}
		failure, failed := e.failure()
		switch {
		case failed:
			e.stop(failure, result.Progressing, explanationTime)
		case !rules.done(e):
			e.noteClock()
			return
		case len(e.plan.remaining()) == 0:
			e.ending = &ending{verdict: e.summary()}
		default:
			e.enterStage(e.nextStage())
		}
	}
}

func (e *Engine) enterStage(index int) {
	e.plan.index = index
	e.plan.seenFor = 0
	if enter := e.stageRules().enter; enter != nil {
		enter(e)
	}
}

// failure returns the verdict that ends the run before its plan does, if there is one.
func (e *Engine) failure() (result.Verdict, bool) {
	if e.culprit != nil {
		followsOthers := (e.settings.KeepGoing || e.settings.Once) && (e.plan.current().Kind == Rollout || e.command.underWay())
		return e.culprit.status.Verdict, !followsOthers || e.targets.allIn(passing, explaining, finished)
	}
	if e.plan.current().Kind == Deploy && !e.commandDone() {
		return e.commandFailure()
	}
	if e.nothingToFollow() {
		return result.Verdict{Outcome: result.Error, Reason: result.ReasonNoMatch, Message: e.settings.NoMatch}, true
	}
	return e.analysisFailure()
}

// keepsWatching reports whether a target that passes must stay watched for a later stage.
func (e *Engine) keepsWatching() bool { return e.ending == nil && len(e.plan.remaining()) > 0 }

func (e *Engine) targetsDone() bool {
	if e.keepsWatching() {
		return e.targets.allIn(passing, finished)
	}
	return e.targets.allIn(finished)
}

func (e *Engine) enterRollout() {
	e.plan.shown = result.StageRollout
	e.judgeAfresh()
}

// judgeAfresh makes each target that has passed earn its verdict again.
func (e *Engine) judgeAfresh() {
	for _, f := range e.targets.all {
		if f.phase == passing {
			f.setPhase(watching)
			f.step()
		}
	}
}

// requireHealth turns any later restart, outage or new revision of a target into a failure.
func (e *Engine) requireHealth() {
	for _, f := range e.targets.all {
		if f.phase == passing {
			f.tracker.RequireHealth()
		}
	}
}

func (e *Engine) enterSoak() {
	e.requireHealth()
	e.plan.shown = result.StageSoak
	e.show(result.Update{Note: "soaking for " + phrase.Duration(e.plan.current().Duration)})
	e.reach(result.MilestoneSoakStarted, e.targets.reported()...)
}

func (e *Engine) soakDone() bool {
	return e.plan.seenFor >= e.plan.current().Duration && e.targetsDone()
}

func (e *Engine) soakEnd() time.Duration {
	left := e.plan.current().Duration - e.plan.seenFor
	if left <= 0 || e.blind() {
		return never
	}
	return after(e.now, left)
}

// noteClock reports when the run begins or ceases to wait only for a person, for admission or for the API server.
func (e *Engine) noteClock() {
	undecided := e.targets.countIn(sighting, watching, confirming)
	stopped := undecided > 0 && e.targets.held == undecided
	switch {
	case stopped == e.clockStopped:
	case stopped:
		e.reach(result.MilestoneClockStopped)
	default:
		e.reach(result.MilestoneClockResumed)
	}
	e.clockStopped = stopped
}
