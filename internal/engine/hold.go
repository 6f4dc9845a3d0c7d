package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A target is on hold while its deployer may yet change it. The deployer is its parent or the deploy command.
// On hold, a target cannot pass. Until the deployer is seen to have touched it, it stands by, and cannot fail either.

const reasonOnHold = result.ReasonNotApplied

// hold is how a target stands towards its deployer.
type hold struct {
	active bool
	// standingBy says that the tracker is not being asked.
	standingBy bool
	// freshFrom is the number of the first fetch that counts as a fresh read, or zero if none is wanted.
	freshFrom int
	// looked says that the target has had a whole reading.
	looked bool

	// first is what the target was when it was put on hold, or nil until that is known.
	first *identity
	// touched says that the deployer has changed it.
	touched bool
	// causes are the last that it showed, since a deployer that gives up may undo the change at once.
	causes []result.Cause

	// These are what its release says of it.
	hook      bool
	applied   bool
	since     time.Time
	elsewhere *workload.Elsewhere
}

// putOnHold also takes back a pass.
func (f *follower) putOnHold() {
	if f.skipped || f.failed() {
		return
	}
	if !f.hold.active {
		f.hold.active = true
		f.hold.first = nil
		f.hold.touched = false
	}
	f.reopen()
}

// readAgain has a target on hold read afresh, which ends the hold if nothing else keeps it.
func (f *follower) readAgain() {
	if f.hold.active && !f.skipped && !f.failed() {
		f.hold.freshFrom = f.engine.fetches + 1
		f.reopen()
	}
	f.stepSoon()
}

// reopen makes a target that has come to an end be followed again.
func (f *follower) reopen() {
	if f.phase == finished {
		f.own = f.engine.store.entry(f.target.Query())
		f.own.essential = true
		f.subscribe(&view{used: []*entry{f.own}})
	}
	if f.phase >= passing {
		f.giveUpAt = never
		f.report.causes = nil
		f.start(f.trackerStart(), true)
	}
	f.stepSoon()
}

// deployer names what the target is on hold for. It is empty once all of them are done.
func (f *follower) deployer() string {
	pending := func(parent *follower) bool {
		return parent.phase < explaining && (parent.release.pending || parent.hold.active)
	}
	if parent := workload.Find(f.dependents, pending); parent != nil {
		return parent.label()
	}
	if f.engine.commandHolds() {
		return "the deploy command"
	}
	return ""
}

// awaitsFreshRead fetches what was read before the deployer finished. It reports false once all of it is new.
func (f *follower) awaitsFreshRead(v *view) bool {
	if f.hold.freshFrom == 0 {
		return false
	}
	waiting := false
	for _, en := range v.used {
		if v.doesWithout(en) || en.refused() && en != f.own {
			continue
		}
		if en.fetchNumber < f.hold.freshFrom {
			en.followed = en.followed && !en.refused()
			f.engine.fetch(en)
		}
		waiting = waiting || en.fetching
	}
	return waiting
}

// judgeOnHold takes a whole look at a target on hold.
func (f *follower) judgeOnHold(v *view, look look) {
	readAfresh := f.hold.freshFrom > 0
	f.hold.freshFrom = 0
	if refusal, refused := f.refuseCommand(look); refused {
		f.status.Verdict = refusal
		f.conclude()
		return
	}
	if look.err != nil {
		f.standBy(look.err.Error())
	} else {
		f.observe(look)
	}
	if !readAfresh || f.deployer() != "" {
		f.act(v)
		return
	}
	f.hold.active = false
	f.waited = true
	if f.hold.standingBy {
		f.restartTracker()
	}
	f.readChildrenAgain()
	f.judge()
}

// track asks the tracker, where the target is to be judged at all.
func (f *follower) track() {
	f.noteTouch()
	if f.hold.active && len(f.early.causes) > 0 {
		f.hold.causes = f.early.causes
	}
	if f.hold.active && (!f.hold.touched || f.reading.Missing) {
		f.standBy("waiting for " + f.deployerName() + " to apply it")
		return
	}
	if f.hold.standingBy {
		f.restartTracker()
	}
	f.askTracker()
	// The deployer may change it more than once, and then only the last change counts.
	if f.hold.active && (f.status.Outcome == result.Superseded || f.leftPinnedRevision()) {
		f.restartTracker()
		f.askTracker()
	}
}

// leftPinnedRevision reports whether a release is on its way to a revision that it has not named yet.
func (f *follower) leftPinnedRevision() bool {
	return f.kind.NeedsRevision && f.status.Revision != "" && (!f.reading.Fresh || f.reading.Revision == "")
}

func (f *follower) askTracker() {
	e := f.engine
	f.tracker.SetJobRunning(e.targets.runningJobs > 0)
	f.tracker.SetOutage(e.store.catchUp.outage)
	if e.settings.Once {
		f.status = f.tracker.ObserveOnce(e.now, &f.reading.Snapshot)
	} else {
		f.status = f.tracker.Observe(e.now, &f.reading.Snapshot)
	}
}

func (f *follower) restartTracker() {
	f.hold.standingBy = false
	f.tracker = progress.New(f.policy, f.trackerStart())
}

func (f *follower) standBy(message string) {
	f.hold.standingBy = true
	f.status = progress.Status{State: result.StateWaiting}
	f.status.Verdict = result.Verdict{Outcome: result.Progressing, Reason: reasonOnHold, Message: message}
	f.setRunsJob(false)
}

// applyHold keeps a target on hold from passing, and from ending on what the deployer may still fix.
func (f *follower) applyHold() {
	if !f.hold.active || f.hold.standingBy {
		return
	}
	childrenOnHold := f.status.Reason == reasonAwaitingChildren && !slices.ContainsFunc(f.children, (*follower).atWork)
	if childrenOnHold {
		f.status.Message = f.reading.Message
	}
	if childrenOnHold || f.passed() || f.status.Outcome == result.Error {
		message := fmt.Sprintf("%s; waiting for %s to finish", f.status.Message, f.deployerName())
		f.status.Verdict = result.Verdict{Outcome: result.Progressing, Reason: reasonOnHold, Message: message}
		f.status.State = result.StateSettling
	}
}

func (f *follower) deployerName() string {
	if name := f.deployer(); name != "" {
		return name
	}
	return "its deployer"
}
