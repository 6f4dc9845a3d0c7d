package engine

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// rereadRunning is how often a step that should end by itself is read again, so that its reader can find it overdue.
	rereadRunning = 30 * time.Second
	// pacePerObject spaces a target's judgments, whose cost grows with its objects. Changes in between are judged together.
	pacePerObject = 20 * time.Microsecond
	// A verdict does not wait for a list of more than largeList objects to be read again if its watch spoke within
	// recentlyHeard. The workload itself is always read again, and its status would show what the watch had missed.
	largeList     = 500
	recentlyHeard = 5 * time.Second
)

// phase is how far a follower has come.
type phase int

const (
	// sighting is until every target has been read once.
	sighting phase = iota
	watching
	// confirming is while everything is read afresh, since a verdict must not rest on a watch that may
	// have gone silent or on pods that lag behind their workload.
	confirming
	// passing is a target that has passed, and stays watched for a later stage.
	passing
	// explaining is while events and logs are read.
	explaining
	finished
	phaseCount
)

// follower takes one target to its verdict.
type follower struct {
	engine *Engine
	// index is its place in the engine's lists.
	index   int
	target  workload.Target
	kind    workload.Kind
	policy  progress.Policy
	tracker *progress.Tracker

	// parent is the target that brought this one into the run. Dependents are all those that wait for it.
	parent     *follower
	dependents []*follower
	children   []*follower
	release    releaseState
	hold       hold
	origin     origin
	pauses     pauses
	images     imageUse

	phase phase
	// sighted, runsJob, held and skipped say that it is included in the sum of that kind in [targets].
	sighted bool
	runsJob bool
	held    bool
	skipped bool
	// unpinned says that it is a release that needs a revision, and that no flag names one.
	unpinned bool
	// waited says that time has passed since its objects were first read, so that a verdict must be confirmed.
	waited bool
	// confirmationWasCut says that a failed request has interrupted the fresh read of a verdict.
	confirmationWasCut bool
	// judgeFrom is the earliest time at which a routine change is judged. outdated says that one is waiting.
	judgeFrom time.Duration
	outdated  bool
	// giveUpAt is when the run stops waiting for this target's confirmation or causes.
	giveUpAt time.Duration

	own           *entry
	subscriptions []subscription
	pods          workload.PodIndex

	object  *kube.Object
	reading *workload.Reading
	status  progress.Status
	report  report
	early   earlyCauses
}

func (f *follower) start(start progress.Start, firstSightIsOld bool) {
	f.tracker = progress.New(f.policy, start)
	f.waited = firstSightIsOld
	f.early.startedAt = f.engine.now
	f.setPhase(watching)
}

func (f *follower) setPhase(phase phase) {
	if phase == f.phase {
		return
	}
	f.engine.targets.inPhase[f.phase]--
	f.engine.targets.inPhase[phase]++
	f.phase = phase
	f.tellParents()
}

func (f *follower) setWake(at time.Duration) { f.engine.targets.wakes[f.index] = at }

// wakeBy asks for a step at that time or sooner.
func (f *follower) wakeBy(at time.Duration) { f.setWake(min(f.engine.targets.wakes[f.index], at)) }

// wakeIn is wakeBy for a wait, of which zero means none.
func (f *follower) wakeIn(wait time.Duration) {
	if wait > 0 {
		f.wakeBy(after(f.engine.now, wait))
	}
}

// stepSoon is for a change that can wait for the pace of a large target.
func (f *follower) stepSoon() {
	if f.phase != finished {
		f.outdated = true
		f.wakeBy(max(f.engine.now, f.judgeFrom))
	}
}

// step is called whenever anything that the target depends on has changed, the time included.
func (f *follower) step() {
	f.keepCrashLog()
	switch {
	case f.phase == finished:
	case f.phase == explaining:
		f.explain()
	case f.engine.now >= f.giveUpAt:
		f.abandon()
	case f.phase == sighting:
		f.noteFirstSight()
	case f.engine.behind():
		f.setWake(f.giveUpAt)
		f.fallBehind()
	default:
		f.judge()
	}
}

func (f *follower) judge() {
	e := f.engine
	f.setWake(f.giveUpAt)
	v := f.newView()
	look := f.look(v)
	f.subscribe(v)
	f.outdated = false
	f.judgeFrom = after(e.now, time.Duration(v.objectCount()+len(f.children))*pacePerObject)

	blind := v.blindness()
	if blind.lost || blind.missed {
		f.status = f.tracker.Unseen(e.now, blind.since)
	}
	switch {
	case blind.lost:
		f.loseSight()
		f.waited = true
		f.awaitLookUps(v, look)
		f.publish()
	case !v.whole():
		f.awaitLookUps(v, look)
	case !f.awaitsFreshRead(v):
		f.judgeWhole(v, look)
	}
}

// loseSight takes back a pass, or a confirmation that is under way. A confirmation starts again only once, since a
// server that refuses each first try would never let one finish.
func (f *follower) loseSight() {
	if f.phase == confirming {
		if f.confirmationWasCut {
			return
		}
		f.confirmationWasCut = true
	}
	f.setPhase(watching)
}

// judgeWhole is for a look that had all its answers.
func (f *follower) judgeWhole(v *view, look look) {
	if !f.hold.looked {
		f.hold.looked = true
		f.tellParents()
	}
	switch {
	case f.hookIsAbsent(look):
		f.awaitHook(v, look)
	case f.hold.active:
		f.judgeOnHold(v, look)
	case f.expiredLongAgo(look):
		f.skip("it is gone, and its release is older than events are kept")
	case look.err != nil:
		f.status.Verdict = f.verdictOf(look.err)
		f.decide(v)
	default:
		f.observe(look)
		f.act(v)
	}
}

// awaitLookUps gets what has no answer yet. A target that seems to have finished already needs no watch.
func (f *follower) awaitLookUps(v *view, look look) {
	seemsFinished := !f.waited && (!f.own.answered() || look.seemsFinal() && !f.engine.keepsWatching())
	if f.engine.settings.Once || seemsFinished {
		f.fetchUnanswered(v)
	} else {
		f.watch(v)
	}
}

// observe hands a whole reading to the tracker.
func (f *follower) observe(look look) {
	e := f.engine
	f.object = look.object
	f.reading = look.reading
	f.discountPromotedPause()
	f.allowForNewValues()
	f.includeChildren()
	if f.learnsImages() {
		f.tellParents()
	}
	f.bindImages()
	f.track()
	f.noteReading()
	f.noteOrigin()
	for _, warning := range slices.Concat(f.reading.Warnings, f.status.Warnings) {
		e.warn(f.label() + ": " + warning)
	}
	atWork := f.status.State == result.StateRunning || f.status.State == result.StateRolling
	f.setRunsJob(f.reading.Batch && atWork)
	f.adoptChildren()
	f.refuseHiddenImage()
	f.applyChildren()
	f.applyHold()
}

// act does what the tracker's answer calls for.
func (f *follower) act(v *view) {
	e := f.engine
	switch {
	case f.status.Outcome != result.Progressing:
		f.decide(v)
	case e.ending != nil:
		f.abandon()
	case e.settings.Once && f.awaitsChild():
		f.publish()
	case e.settings.Once && f.status.Reason != progress.ReasonConfirming:
		f.conclude()
	default:
		f.carryOn(v)
	}
}

func (f *follower) carryOn(v *view) {
	// If a fresh read overturned a verdict, the watches had missed something.
	if f.phase == confirming && !v.fetching() {
		f.watchAnew(v)
	} else {
		f.watch(v)
	}
	f.setPhase(watching)
	f.waited = true
	f.wakeIn(f.status.WakeIn)
	f.wakeIn(f.reading.RereadIn)
	if f.status.State == result.StateRunning {
		f.wakeIn(rereadRunning)
	}
	f.findEarlyCauses()
	f.streamLogs()
	f.publish()
}

// decide acts on a verdict, once it is sure.
func (f *follower) decide(v *view) {
	staysWatched := f.passed() && !f.reading.Batch && !f.release.pending && f.engine.keepsWatching()
	if staysWatched && f.phase == passing {
		return
	}
	if !f.passed() && f.failedChild() == nil && f.awaitsSightOfChild() {
		return
	}
	if f.needsConfirmation() {
		if f.phase != confirming {
			f.confirm(v)
		}
		if v.fetching() {
			return
		}
	}
	switch {
	case f.target.Optional && f.reading.NoReadiness && f.status.Outcome == result.Error:
		f.skip("it reports no readiness")
	case f.target.Optional && f.reading.NoReadiness && f.kind.Supporting:
		f.skip(workload.SkipNothingToAwait)
	case staysWatched:
		f.watch(v)
		f.setPhase(passing)
		f.waited = true
		f.early.forget(f)
		f.publish()
	default:
		f.conclude()
	}
}

func (f *follower) needsConfirmation() bool {
	// A finished Job may be deleted at once, and would be gone by a second look. A child confirms its own failure.
	return f.waited && !workEnded(f.reading) && f.failedChild() == nil
}

// confirm reads the view afresh.
func (f *follower) confirm(v *view) {
	e := f.engine
	f.setPhase(confirming)
	for _, en := range v.used {
		trusted := len(en.objects) > largeList && e.now-en.heardAt < recentlyHeard
		if !en.refused() && !trusted {
			e.fetch(en)
		}
	}
}

// passed reports whether the latest status, confirmed or not, lets the pipeline go on.
func (f *follower) passed() bool {
	acceptedPause := f.status.Outcome == result.Paused && f.policy.OnPause == progress.PauseSucceed
	return f.status.Outcome == result.Succeeded || acceptedPause || f.awaitsPromotion()
}

// hasPassed and failed are about a confirmed verdict.
func (f *follower) hasPassed() bool { return f.phase >= passing && f.passed() }

func (f *follower) failed() bool {
	return f.phase >= explaining && !f.skipped && !f.passed() && f.status.Outcome != result.Progressing
}

// awaitsRevision reports whether the controller has yet to take up the awaited revision. A release has done so
// only once its members are known, and a member on hold may still show the revision before.
func (f *follower) awaitsRevision() bool {
	return f.phase < passing && (!f.atWork() || !f.reading.Fresh || f.awaitsMembers())
}
