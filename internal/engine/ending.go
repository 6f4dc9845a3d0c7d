package engine

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/diagnose"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// explanationTime is the time allowed for reading events and logs.
	explanationTime = 5 * time.Second
	// maxExplained bounds the requests for events and logs when many targets are unfinished.
	maxExplained = 20
)

// ending is how a run was decided.
type ending struct {
	verdict result.Verdict
	// culprit is the target whose verdict is the run's, or nil. Its message is not whole until it has its causes.
	culprit *follower
	// leftover is the verdict on the targets that have none of their own.
	leftover result.Verdict
}

// stop decides the run, unless it has been, and gives its unfinished targets an outcome and some time
// to find their causes.
func (e *Engine) stop(verdict result.Verdict, leftover result.Outcome, allowed time.Duration) {
	if e.ending == nil {
		// The first failure stands, whatever ends the wait for the others.
		e.ending = &ending{verdict: verdict, culprit: e.culprit, leftover: verdict}
		e.ending.leftover.Outcome = leftover
		if leftover == result.Progressing {
			e.ending.leftover.Reason = result.ReasonUnfinished
		}
	}
	// Those that already show a fault get the requests.
	followers := slices.Clone(e.targets.all)
	slices.SortStableFunc(followers, func(a, b *follower) int { return cmp.Compare(min(len(b.early.causes), 1), min(len(a.early.causes), 1)) })
	unexplained := 0
	for _, f := range followers {
		if f.phase == finished {
			continue
		}
		f.giveUpAt = min(f.giveUpAt, after(e.now, allowed))
		if f.phase == watching {
			unexplained++
		}
		if f.phase == watching && unexplained > maxExplained {
			f.giveUpAt = e.now
		}
		f.setWake(f.giveUpAt)
		f.windUp(leftover)
	}
}

// windUp ends a target when the run has ended, now or as soon as it has what it is waiting for.
func (f *follower) windUp(leftover result.Outcome) {
	e := f.engine
	hasTime := f.giveUpAt > e.now
	aboutToDecide := f.phase == confirming || f.phase == watching && !f.waited
	switch {
	case f.phase == explaining:
		f.explain()
	case hasTime && leftover == result.Progressing && aboutToDecide:
	case hasTime && e.behind() && f.phase == watching:
		// Causes are not drawn from a view that is known to be old.
	default:
		f.abandon()
	}
}

// abandon ends a target that has no verdict of its own when the run ends.
func (f *follower) abandon() {
	if f.hold.hook && f.report.uid == "" {
		f.withdraw()
		return
	}
	f.catchUp()
	leftover := f.engine.ending.leftover
	switch {
	case f.failedChild() != nil:
		f.applyChildren()
	case f.phase == passing && f.passed():
	case leftover.Outcome != result.Progressing:
		f.status.Outcome = leftover.Outcome
		f.status.Reason = leftover.Reason
		if f.status.State == "" || f.status.State == result.StateUnseen {
			f.status.Message = leftover.Message
		}
	case f.status.Outcome != result.Progressing:
		f.status.Outcome = leftover.Outcome
		f.status.Reason = leftover.Reason
	case len(f.early.causes) > 0:
		f.status.Reason = f.early.causes[0].Reason
	}
	f.conclude()
}

// catchUp takes in the changes that were waiting for their turn.
func (f *follower) catchUp() {
	if !f.outdated || f.tracker == nil || f.engine.behind() {
		return
	}
	v := f.newView()
	look := f.look(v)
	f.subscribe(v)
	if look.err == nil && v.whole() && !v.blindness().lost && !f.hookIsAbsent(look) {
		f.observe(look)
	}
}

// conclude makes the current status the target's verdict.
func (f *follower) conclude() {
	e := f.engine
	for _, s := range f.subscriptions {
		if s.entry.failing() && len(e.store.lost) == 0 {
			e.warn(s.entry.failure.Message + "; the report has less detail")
		}
	}
	f.report.endedAt = e.now
	f.status.State = result.StateEnded
	f.status.TimeLeft = 0
	f.giveUpAt = min(f.giveUpAt, after(e.now, explanationTime))
	f.setPhase(explaining)
	f.setRunsJob(false)
	f.setHeld(false)
	if f.failed() && e.culprit == nil && e.ending == nil {
		e.culprit = f
		e.reach(result.MilestoneTargetFailed, f)
	}
	f.leaveChildren()
	f.streamLogs()
	f.explain()
}

// explain finds the causes of a verdict other than success, and finishes once it has them or its time is up.
func (f *follower) explain() {
	e := f.engine
	if !f.explainByChildren() {
		f.setWake(f.giveUpAt)
		return
	}
	// What is wrong with another revision explains nothing, and a child explains its own failure.
	needsCauses := f.status.Outcome != result.Succeeded && f.status.Awaited && f.failedChild() == nil
	if needsRelease := f.needsOwningRelease(); needsCauses || needsRelease {
		v := f.newView()
		if needsCauses {
			f.report.causes = diagnose.Causes(v, f.subject())
			f.revealVariablesOf(f.report.causes)
		}
		if needsRelease {
			f.readOwningRelease(v)
		}
		f.subscribe(v)
		if !v.whole() && e.now < f.giveUpAt {
			f.fetchUnanswered(v)
			f.setWake(f.giveUpAt)
			return
		}
	}
	if f.hold.active && len(f.report.causes) == 0 && !f.status.Awaited {
		f.report.causes = f.hold.causes
	}
	switch verdict := &f.status.Verdict; {
	case verdict.Outcome == result.Succeeded:
	case f.failedChild() != nil, verdict.Reason == reasonOnHold:
	case len(f.report.causes) == 0:
		f.report.causes = []result.Cause{{Reason: verdict.Reason, Message: verdict.Message, Count: 1, Pods: []string{}}}
	default:
		verdict.Message = withCause(verdict.Message, f.report.causes[0])
	}
	if f.status.Awaited {
		f.report.phases, f.report.pods = diagnose.Phases(f.reading, f.pods.Stopped(), f.clusterTime(0), f.clusterTime(f.report.endedAt))
	}
	f.believePods()
	f.finish()
	f.publish()
}

// subject is what the diagnosis works from.
func (f *follower) subject() diagnose.Subject {
	subject := diagnose.Subject{
		Owner:     f.object,
		Reading:   f.reading,
		CrashLogs: f.early.logs,
		LogLines:  f.engine.settings.LogLines,
	}
	if f.reading.Phase == progress.Failed || f.status.Reason == result.ReasonScaledToZero {
		subject.Departed = f.pods.Departed()
	}
	return subject
}

// skip takes a target out of the result.
func (f *follower) skip(reason string) {
	e := f.engine
	e.settings.Skipped = append(e.settings.Skipped, result.Skipped{Kind: f.target.Kind, Namespace: f.target.Namespace, Name: f.target.Name, Reason: reason})
	f.withdraw()
}

// withdraw takes a target out of the result, and out of the live view, without a word.
func (f *follower) withdraw() {
	f.skipped = true
	f.engine.targets.skipped++
	f.setHeld(false)
	f.setRunsJob(false)
	f.finish()
	if f.report.shown != (shown{}) {
		f.engine.show(result.Update{Withdrawn: f.ref()})
	}
}

// finish lets go of all but what the result needs, since a run may have thousands of targets.
func (f *follower) finish() {
	f.setPhase(finished)
	f.setWake(never)
	f.early.forget(f)
	f.unsubscribe(func(subscription) bool { return true })
	f.object = nil
	f.tracker = nil
	f.reading.Pods = nil
	f.pods = workload.PodIndex{}
	f.early = earlyCauses{}
}

// believePods corrects the counts of a status that has not yet caught up with the pods that decided the verdict.
func (f *follower) believePods() {
	r := f.reading
	if r.Counts == nil || len(r.Pods.All()) == 0 {
		return
	}
	pods := r.Pods.Counts()
	ready := pods.Ready + pods.OtherReady
	if f.passed() {
		r.Replicas.Ready = max(r.Replicas.Ready, ready)
		r.Replicas.Available = max(r.Replicas.Available, r.Counts.UpdatedAvailable+pods.OtherReady)
		return
	}
	r.Replicas.Ready = min(r.Replicas.Ready, ready)
	r.Replicas.Available = min(r.Replicas.Available, ready)
	r.Serving = r.Serving && ready > 0
}

// withCause puts the top cause into a message, without saying anything twice.
func withCause(message string, cause result.Cause) string {
	switch {
	case strings.Contains(message, cause.Message):
		return message
	case strings.Contains(message, cause.Reason):
		return message + ": " + cause.Message
	}
	return message + ": " + cause.Reason + ": " + cause.Message
}
