// Package progress decides when a rollout has finished, stalled or failed.
//
// A [Tracker] is fed snapshots of one workload and the time since the run began. It does no I/O and reads no
// clock, and each answer says when to ask again.
//
// A pass needs evidence: the status must reach its goal (goal.go), the pods must confirm it (evidence.go),
// and the remaining waits must end (settle.go). No other path leads to success.
//
// A verdict follows from the latest snapshot and is not remembered, so a caller that is unsure of its view may
// read again and carry on. Only a failure that a restart or an unready replica caused stands for good.
package progress

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Status is the tracker's answer. Its outcome is Progressing until there is a verdict.
type Status struct {
	result.Verdict
	State result.State
	// WakeIn is how long until the answer may change with no change in the workload, or zero for never.
	WakeIn time.Duration
	// TimeLeft is how long the state may last before a limit ends it, or zero if none will.
	TimeLeft time.Duration

	// Awaited says that the snapshot was of the awaited revision.
	Awaited bool
	// Revision is the awaited revision, once its controller has named it.
	Revision string
	Deadline time.Duration
	// DeadlineSource says where Deadline comes from, if that is known.
	DeadlineSource string
	// Paused and Queued are totals over the whole wait.
	Paused time.Duration
	Queued time.Duration
	// Warnings hold for this snapshot.
	Warnings []string
}

// Tracker follows one workload.
type Tracker struct {
	// policy is the given one with the workload's own limits.
	policy         Policy
	given          Policy
	minAvailable   share
	manifestImages []string
	clocks         clocks
	deadline       deadline
	outage         Outage

	// appeared says that the workload has existed at some time.
	appeared        bool
	mustStayHealthy bool
	jobRunning      bool
	// inheritsTimeout and wantedReplicas carry over from the revision before the awaited one.
	inheritsTimeout bool
	wantedReplicas  bool
	obstacleIsPause bool
	// rollout is nil until the awaited revision has been seen.
	rollout *rollout
}

// rollout is what is remembered about the awaited revision.
type rollout struct {
	uid      string
	template string
	images   []string
	restart  RestartMarkers
	revision string

	// observed says that a fresh snapshot has been seen, and phase is that of the last one.
	observed bool
	phase    Phase
	// wantedReplicas and hadPods say that the revision has at some time wanted replicas, or had a pod.
	// worked says that one of its pods has worked, and that they have not all failed since.
	wantedReplicas bool
	hadPods        bool
	worked         bool

	best   bestValues
	goal   goal
	pods   podHistory
	faults faultSpans
	// restartsBesideJob is a crash loop's count of restarts when a Job was last seen running beside it.
	restartsBesideJob int
	steadiness        steadiness
	timeout           timeoutState
	// missingAt is the seen time at which the workload was found deleted, while it stays so.
	missingAt *time.Duration
	// lastActivity is the latest progress, pause, queueing or outage. The controller's own deadline may not allow for it.
	lastActivity *time.Duration
}

// Start describes one workload at the time when its tracker is made.
type Start struct {
	// Waited is how much of the time for the workload to appear has already passed.
	Waited time.Duration
	// ManifestImages hold the wait until the live images agree with them.
	ManifestImages []string
}

// New returns a tracker for a policy that has passed [Policy.Validate].
func New(policy Policy, start Start) *Tracker {
	minAvailable, _ := parseShare(policy.MinAvailable)
	t := &Tracker{policy: policy, given: policy, minAvailable: minAvailable, deadline: chooseDeadline(policy, 0, &Snapshot{})}
	t.clocks.spent[seenClock] = start.Waited
	t.manifestImages = start.ManifestImages
	return t
}

// Observe judges a snapshot. The time must come from a monotonic clock.
func (t *Tracker) Observe(at time.Duration, s *Snapshot) Status {
	return t.observe(&judgement{Snapshot: *s, at: at})
}

// ObserveOnce is Observe for a caller that will not wait, so a timeout that the controller has already
// reported gets no time to clear.
func (t *Tracker) ObserveOnce(at time.Duration, s *Snapshot) Status {
	return t.observe(&judgement{Snapshot: *s, at: at, once: true})
}

// Unseen says that the workload has been out of sight from the given time on. Every clock stands still
// until the next snapshot.
func (t *Tracker) Unseen(at, since time.Duration) Status {
	t.clocks.advance(at)
	t.clocks.rewind(at - since)
	t.clocks.stop()
	t.clocks.unseen = true
	verdict := progressing(result.ReasonAPIUnreachable, "it cannot be read from the API server; the clock is stopped")
	return t.status(&judgement{}, verdict, result.StateUnseen)
}

// RequireHealth is for a workload that has passed and is watched while other checks run. From here on a
// restart, a replica that stays unready and another revision are each a failure.
func (t *Tracker) RequireHealth() { t.mustStayHealthy = true }

// ExpectImages replaces the images that a revision must have to be pinned: those of the policy, and the manifest's.
func (t *Tracker) ExpectImages(expected, manifest []string) {
	t.policy.ExpectImages = expected
	t.manifestImages = manifest
}

// ExpectChange takes [Tracker.RequireHealth] back, for a rollout that goes on from a pause.
func (t *Tracker) ExpectChange() {
	t.mustStayHealthy = false
	if t.rollout != nil {
		t.rollout.steadiness = steadiness{}
	}
}

// SetJobRunning says whether a Job beside the workload is at work. A crash loop may be waiting for it, as for
// a migration, so its grace starts only when the Job ends.
func (t *Tracker) SetJobRunning(running bool) { t.jobRunning = running }

func (t *Tracker) observe(j *judgement) Status {
	if r := t.rollout; r != nil && (t.clocks.unseen || r.phase != Rolling && r.phase != Complete) {
		r.lastActivity = &j.at
	}
	t.clocks.advance(j.at)
	t.clocks.stop()
	t.clocks.unseen = false
	t.clocks.run(seenClock)
	if !j.Missing {
		t.appeared = true
		t.applyLimits(j)
	}
	verdict, state := t.judge(j)
	if verdict.Outcome != result.Progressing {
		state = result.StateEnded
		j.wakeIn = 0
		j.timeLeft = 0
	}
	return t.status(j, verdict, state)
}

func (t *Tracker) status(j *judgement, verdict result.Verdict, state result.State) Status {
	status := Status{
		Verdict:        verdict,
		State:          state,
		WakeIn:         j.wakeIn,
		TimeLeft:       j.timeLeft,
		Awaited:        j.awaited,
		Deadline:       t.deadline.length,
		DeadlineSource: t.deadline.source,
		Paused:         t.clocks.spent[pausedTotal],
		Queued:         t.clocks.spent[queuedTotal],
		Warnings:       j.warnings,
	}
	if t.rollout != nil {
		status.Revision = t.rollout.revision
	}
	return status
}

// judge lists the rules in their order of precedence.
func (t *Tracker) judge(j *judgement) (result.Verdict, result.State) {
	if verdict, pinned := t.pin(j); !pinned {
		return verdict, result.StateWaiting
	}
	j.awaited = true
	if j.WantsReplicas || j.Scalable && j.Replicas.Desired > 0 {
		t.rollout.wantedReplicas = true
	}
	if !j.Fresh {
		return t.awaitController(j), result.StateRolling
	}
	t.remember(j)
	t.applyAllowEmpty(j)
	if verdict, early := t.awaitNotice(j); early {
		return verdict, result.StateSettling
	}
	if verdict, state, final := t.judgeFinalPhase(j); final {
		t.clocks.reset(completeClock)
		return verdict, state
	}
	reached := t.statusReached(j)
	if verdict, degraded := t.checkSteadiness(j, reached); degraded {
		return verdict, result.StateEnded
	}
	if reached {
		proof := t.countEvidence(j)
		if proof.counted {
			return t.settle(j, proof)
		}
		if j.Phase == Complete {
			j.Phase = Rolling
			j.Reason = "PodsNotReady"
			j.Message = proof.shortfall
		}
	}
	t.clocks.reset(completeClock)
	return t.judgeUnfinished(j)
}

// remember updates the history from a fresh snapshot.
func (t *Tracker) remember(j *judgement) {
	r := t.rollout
	if j.Revision != "" && j.Revision != r.revision {
		// An edit that is no new rollout still needs its own confirmation.
		t.clocks.reset(completeClock)
		r.revision = j.Revision
	}
	if !r.observed {
		r.goal.start(j.Replicas.Desired)
	}
	// After a wait for admission, and at a Job's next attempt, the pods start again from none. The best
	// values so far would hide their progress.
	startsAgain := r.phase == Queued || j.Batch && r.phase != Rolling
	rebase := !r.observed || j.Replicas.Desired < r.goal.desired || startsAgain
	improved := r.best.update(&j.Snapshot, rebase)
	progressed := improved && r.observed
	if progressed {
		r.lastActivity = &j.at
		r.faults.forget(j.Batch)
	}
	if progressed || !r.observed || j.Phase == Paused || j.Phase == Queued || j.Phase == Running {
		t.clocks.reset(stallClock, backOffClock)
	}
	if j.Phase != r.phase {
		t.clocks.reset(phaseClock)
	}
	r.pods.update(&j.Snapshot, t.clocks.spent[seenClock], j.Replicas.Desired > r.goal.lowest)
	r.goal.update(&j.Snapshot, r.pods.awaited)
	r.hadPods = r.hadPods || len(r.pods.awaited) > 0
	if j.Scalable {
		t.noteWorkingPod(j)
	}
	t.noteTimeout(j, progressed)
	r.observed = true
	r.phase = j.Phase
}

// awaitNotice gives a controller time to notice a change, since until then its status is about the previous revision.
// A caller that judges once does not wait.
func (t *Tracker) awaitNotice(j *judgement) (result.Verdict, bool) {
	left := j.NoticesWithin - t.clocks.spent[seenClock]
	isFinal := j.Phase == Complete || j.Phase == Failed || j.Phase == Unknown
	if left <= 0 || !isFinal || j.once {
		return result.Verdict{}, false
	}
	j.endsIn(left)
	return progressing(ReasonConfirming, fmt.Sprintf("giving its controller %s to notice a change", phrase.Duration(j.NoticesWithin))), true
}

// judgeFinalPhase covers the states in which waiting cannot help.
func (t *Tracker) judgeFinalPhase(j *judgement) (result.Verdict, result.State, bool) {
	if j.Phase == Failed || j.Phase == Unknown {
		left := min(j.ConfirmFor, t.deadline.length) - t.clocks.run(phaseClock)
		j.endsIn(left)
		switch {
		case left > 0 && j.Phase == Failed:
			message := fmt.Sprintf("%s; checking for %s that it stays so", j.describe(), phrase.Duration(j.ConfirmFor))
			return progressing(ReasonConfirming, message), result.StateSettling, true
		case left > 0 && !j.once:
			return progressing("NoStatus", "waiting for a status that can be judged"), result.StateWaiting, true
		}
	}
	var verdict result.Verdict
	switch denied := j.PodAccess == PodsDenied && !j.Batch; {
	case j.Phase == Failed:
		verdict = failed(cmp.Or(j.Reason, "Failed"), j.describe())
	case j.Phase == Inconclusive:
		verdict = result.Verdict{Outcome: result.Inconclusive, Reason: cmp.Or(j.Reason, "Inconclusive"), Message: j.describe()}
	case j.Phase == Unknown:
		verdict = cannotJudge(cmp.Or(j.Reason, result.ReasonCannotJudge), j.Message)
	case t.scaledAway(j):
		verdict = failed(result.ReasonScaledToZero, "scaled to zero before any pod of this revision had worked")
	case denied && t.policy.WaitOldPods:
		verdict = cannotJudge(result.ReasonForbidden, "--wait-old-pods cannot be verified without the permission to list pods")
	case denied && t.policy.StableFor != nil && *t.policy.StableFor > 0:
		verdict = cannotJudge(result.ReasonForbidden, "--stable-for cannot be verified without the permission to list pods")
	}
	return verdict, result.StateEnded, verdict.Outcome != ""
}

func (t *Tracker) judgeUnfinished(j *judgement) (result.Verdict, result.State) {
	if fault := t.fatalFault(j); fault != nil && t.policy.FailFast {
		return failed(fault.Reason, fault.Message), result.StateEnded
	}
	switch j.Phase {
	case Paused:
		return t.judgePause(j)
	case Queued:
		return t.judgeQueue(j), result.StateQueued
	case Running:
		return t.unlessFaulty(j, progressing(cmp.Or(j.Reason, "Running"), j.describe())), result.StateRunning
	}
	if graceLeft := t.declaredGraceLeft(j); graceLeft > 0 {
		j.wakeAfter(graceLeft)
		return t.unlessFaulty(j, progressing(reasonOldPodsRemain, j.describe()+"; an old pod is within its grace period")), result.StateRolling
	}
	if j.BackOff > t.clocks.spent[backOffClock] {
		j.wakeAfter(j.BackOff - t.clocks.run(backOffClock))
		return t.unlessFaulty(j, progressing("BackOff", j.describe()+"; waiting for its next attempt")), result.StateRunning
	}
	return t.keepRolling(j, cmp.Or(j.Reason, "Progressing"), j.describe()), result.StateRolling
}

func (t *Tracker) awaitController(j *judgement) result.Verdict {
	t.clocks.reset(completeClock)
	if j.Fault != nil {
		// Some controllers write no status for as long as they cannot create a pod.
		return t.keepRolling(j, result.ReasonNotObserved, "the controller has not finished observing the change")
	}
	left := t.runDeadline(j)
	if left <= 0 {
		return deadlineExceeded(result.ReasonNotObserved, fmt.Sprintf(
			"the controller never answered: it has not observed the current generation in %s; check that it is running", t.deadline))
	}
	return progressing(result.ReasonNotObserved, "waiting for the controller to observe the change")
}

func (t *Tracker) keepRolling(j *judgement, reason, message string) result.Verdict {
	if verdict, timedOut := t.controllerTimedOut(j); timedOut {
		return verdict
	}
	verdict := t.unlessFaulty(j, progressing(reason, message))
	left := t.runDeadline(j)
	if verdict.Outcome == result.Progressing && left <= 0 {
		return deadlineExceeded(result.ReasonProgressDeadlineExceeded, fmt.Sprintf("no progress for %s (%s)", t.deadline, message))
	}
	return verdict
}

// runDeadline keeps the progress deadline running, and returns how much of it is left.
func (t *Tracker) runDeadline(j *judgement) time.Duration {
	left := t.deadline.length - t.clocks.run(stallClock)
	j.endsIn(left)
	return left
}
