// Package progress decides when a rollout has finished, stalled or failed.
//
// A [Tracker] is fed snapshots of one workload and the time. It does no I/O and reads no clock, and each
// answer says when to ask again:
//
//	status := tracker.Observe(now, snapshot)
//	if status.Outcome == result.Progressing {
//		// Call Observe again when the workload changes, or at status.Next.
//	}
//
// A verdict follows from the latest snapshot and is not remembered, so a caller that doubts its view may
// look again and carry on. Only a failure that a restart or an unready replica caused stands for good.
package progress

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Status is the tracker's answer. Its outcome is Progressing until there is a verdict.
type Status struct {
	result.Verdict
	State result.State
	// Next is when the answer may change with no change in the workload, or zero for never.
	Next time.Time
	// TimeLeft is how long the state may last before a limit ends it, or zero if none will.
	TimeLeft time.Duration

	// Awaited says that the snapshot was of the awaited revision.
	Awaited bool
	// Revision is the awaited revision, once its controller has named it.
	Revision string
	Deadline time.Duration
	// Paused and Queued are totals over the whole wait.
	Paused time.Duration
	Queued time.Duration
	// Warnings hold for this snapshot.
	Warnings []string
}

// Tracker follows one workload.
type Tracker struct {
	policy       Policy
	minAvailable share
	clocks       clocks
	deadline     time.Duration

	appeared bool
	guarding bool
	// staleTimeout says that the last snapshot before the awaited revision had a controller's timeout.
	staleTimeout bool
	// rollout is nil until the awaited revision has been seen.
	rollout *rollout
}

// rollout is what is remembered about the awaited revision.
type rollout struct {
	uid, template, revision string

	answered bool
	// phase is that of the last fresh snapshot.
	phase   Phase
	best    bestValues
	goal    goal
	runs    runs
	faults  faultTimes
	steady  steadiness
	timeout timeoutState
	// missingAt is the seen time at which the workload was found deleted, while it stays so.
	missingAt *time.Duration
	// excusedAt is the last time that something happened which the controller's deadline may not allow for.
	excusedAt time.Time
}

// New returns a tracker for a policy that has passed [Policy.Validate].
func New(policy Policy) *Tracker {
	minAvailable, _ := parseShare(policy.MinAvailable)
	return &Tracker{policy: policy, minAvailable: minAvailable, deadline: cmp.Or(policy.ProgressDeadline, DefaultDeadline)}
}

// Observe judges a snapshot. The time must come from a monotonic clock.
func (t *Tracker) Observe(now time.Time, s Snapshot) Status {
	return t.observe(&look{Snapshot: s, now: now})
}

// ObserveOnce is Observe for a caller that will not wait, so a timeout that the controller has already
// reported gets no time to clear.
func (t *Tracker) ObserveOnce(now time.Time, s Snapshot) Status {
	return t.observe(&look{Snapshot: s, now: now, once: true})
}

// Unseen says that the workload has been out of sight from the given time on. Every clock stands still
// until the next snapshot.
func (t *Tracker) Unseen(now, since time.Time) Status {
	t.clocks.advance(now)
	t.clocks.rewind(now.Sub(since))
	t.clocks.running = nil
	t.clocks.unseen = true
	return t.status(&look{now: now}, progressing(result.ReasonAPIUnreachable, "it cannot be read from the API server; the clock is stopped"), result.StateUnseen)
}

// Guard is for a workload that has passed and must stay well while other checks run. From here on, a
// restart or a replica that turns unready is a failure, and so is another revision.
func (t *Tracker) Guard() { t.guarding = true }

// look is one snapshot with the answer that is being put together for it.
type look struct {
	Snapshot
	now  time.Time
	once bool

	awaited    bool
	wake, left time.Duration
	warnings   []string
}

// expired reports whether a limit has been reached, and otherwise asks to be woken when it will be.
func (l *look) expired(spent, limit time.Duration) bool {
	if spent >= limit {
		return true
	}
	if left := limit - spent; l.wake == 0 || left < l.wake {
		l.wake, l.left = left, left
	}
	return false
}

func (l *look) warn(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(l.warnings, text) {
		l.warnings = append(l.warnings, text)
	}
}

func (t *Tracker) observe(l *look) Status {
	if t.rollout != nil && (t.clocks.unseen || t.rollout.phase != Rolling && t.rollout.phase != Complete) {
		t.rollout.excusedAt = l.now
	}
	t.clocks.advance(l.now)
	t.clocks.running, t.clocks.unseen = nil, false
	t.clocks.run(seenClock)
	if !l.Missing {
		t.appeared = true
		t.deadline = cmp.Or(t.policy.ProgressDeadline, l.Deadline, DefaultDeadline+l.Budget)
	}
	verdict, state := t.judge(l)
	if verdict.Outcome != result.Progressing {
		state, l.wake, l.left = result.StateEnded, 0, 0
	}
	return t.status(l, verdict, state)
}

func (t *Tracker) status(l *look, verdict result.Verdict, state result.State) Status {
	status := Status{
		Verdict: verdict, State: state, TimeLeft: l.left, Warnings: l.warnings, Awaited: l.awaited,
		Deadline: t.deadline, Paused: t.clocks.spent[pausedTotal], Queued: t.clocks.spent[queuedTotal],
	}
	if l.wake > 0 {
		status.Next = l.now.Add(l.wake)
	}
	if t.rollout != nil {
		status.Revision = t.rollout.revision
	}
	return status
}

// judge lists the rules in their order of precedence.
func (t *Tracker) judge(l *look) (result.Verdict, result.State) {
	if verdict, pinned := t.pin(l); !pinned {
		return verdict, result.StateWaiting
	}
	l.awaited = true
	if !l.Fresh {
		return t.awaitController(l), result.StateRolling
	}
	t.takeIn(l)
	if l.Phase == Failed && !l.expired(t.clocks.run(holdClock), l.Hold) {
		t.clocks.reset(completeClock)
		return progressing(ReasonConfirming, fmt.Sprintf("%s; checking for %s that it stays so", l.describe(), l.Hold)), result.StateSettling
	}
	if verdict, ended := t.beyondRepair(l); ended {
		return verdict, result.StateEnded
	}
	reached := t.reached(l)
	if verdict, degraded := t.checkSteadiness(l, reached); degraded {
		return verdict, result.StateEnded
	}
	if reached {
		return t.settle(l)
	}
	t.clocks.reset(completeClock)
	if fault := fatalFault(l); fault != nil && t.policy.FailFast {
		return failed(fault.Reason, fault.Message), result.StateEnded
	}
	switch l.Phase {
	case Paused:
		return t.waitOutPause(l), result.StatePaused
	case Queued:
		return t.waitInQueue(l), result.StateQueued
	case Running:
		return t.unlessFaulty(l, progressing(cmp.Or(l.Reason, "Running"), l.describe())), result.StateRunning
	default:
		return t.keepRolling(l, cmp.Or(l.Reason, "Progressing"), l.describe()), result.StateRolling
	}
}

// takeIn updates what is remembered from a fresh snapshot.
func (t *Tracker) takeIn(l *look) {
	r := t.rollout
	r.revision = cmp.Or(l.Revision, r.revision)
	r.runs.correctAges(l, t.clocks.spent[seenClock])

	// Admission, like a Job's next attempt, starts from no pods, which no best value so far could reward.
	afresh := !r.answered || l.Replicas.Desired < r.goal.desired || r.phase == Queued || l.Batch && r.phase != Rolling
	progressed := r.best.improve(marksOf(&l.Snapshot), afresh) && r.answered
	if progressed {
		r.excusedAt, r.faults = l.now, faultTimes{}
	}
	if held := l.Phase == Paused || l.Phase == Queued || l.Phase == Running; progressed || held || !r.answered {
		t.clocks.reset(stallClock)
	}
	if l.Phase != r.phase {
		t.clocks.reset(holdClock)
	}
	r.goal.follow(l, r.answered)
	t.noteTimeout(l, progressed)
	r.answered, r.phase = true, l.Phase
}

func (t *Tracker) beyondRepair(l *look) (result.Verdict, bool) {
	switch {
	case l.Phase == Failed:
		return failed(cmp.Or(l.Reason, "Failed"), l.describe()), true
	case l.Phase == Inconclusive:
		return result.Verdict{Outcome: result.Inconclusive, Reason: cmp.Or(l.Reason, "Inconclusive"), Message: l.describe()}, true
	case l.PodAccess != PodsDenied || l.Batch:
	case t.policy.WaitOldPods:
		return cannotVerify("--wait-old-pods"), true
	case t.policy.StableFor != nil && *t.policy.StableFor > 0:
		return cannotVerify("--stable-for"), true
	}
	return result.Verdict{}, false
}

func (t *Tracker) awaitController(l *look) result.Verdict {
	t.clocks.reset(completeClock)
	if t.stalled(l) {
		return deadlineExceeded(result.ReasonNotObserved, fmt.Sprintf(
			"the controller never answered: it has not observed the current generation in %s; check that it is running", t.deadline))
	}
	return progressing(result.ReasonNotObserved, "waiting for the controller to observe the change")
}

func (t *Tracker) keepRolling(l *look, reason, message string) result.Verdict {
	if verdict, timedOut := t.controllerTimedOut(l); timedOut {
		return verdict
	}
	verdict := t.unlessFaulty(l, progressing(reason, message))
	if verdict.Outcome == result.Progressing && t.stalled(l) {
		return deadlineExceeded(reasonDeadline, fmt.Sprintf("no progress for %s (%s)", t.deadline, message))
	}
	return verdict
}

// stalled runs the progress deadline.
func (t *Tracker) stalled(l *look) bool {
	return l.expired(t.clocks.run(stallClock), t.deadline)
}
