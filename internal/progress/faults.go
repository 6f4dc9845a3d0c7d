package progress

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	crashLoopRestarts = 3
	// faultMemory is the least time for which a fault must be gone before its return gets a new grace.
	faultMemory = time.Minute
)

// faultTimes holds, by kind, the faults seen since the last progress.
type faultTimes [FaultFatal]faultTime

type faultTime struct {
	seen, present bool
	// since and until are readings of the fault clock.
	since, until time.Duration
	// restarts is the count when the grace ran out, or zero before that.
	restarts int
}

func fatalFault(l *look) *Fault {
	if l.Fault != nil && l.Fault.Kind == FaultFatal {
		return l.Fault
	}
	for pod := range l.awaitedPods() {
		if pod.Fault != nil && pod.Fault.Kind == FaultFatal {
			return pod.Fault
		}
	}
	return nil
}

// unlessFaulty returns the given verdict, unless a fault has outlasted its grace.
func (t *Tracker) unlessFaulty(l *look, otherwise result.Verdict) result.Verdict {
	now, grace := t.clocks.run(faultClock), t.policy.FaultGrace
	loop := t.crashLoop(l)
	verdict, named := otherwise, false
	for kind, fault := range currentFaults(l, loop) {
		times := &t.rollout.faults[kind]
		times.note(fault != nil, now, max(grace, faultMemory))
		if fault == nil || verdict.Outcome != result.Progressing {
			continue
		}
		if !named {
			verdict.Message, named = verdict.Message+"; "+fault.Reason, true
		}
		if !t.policy.FailFast || !l.expired(now-times.since, grace) || fault == loop.fault && times.reprieve(l, loop) {
			continue
		}
		verdict = failed(fault.Reason, fmt.Sprintf("%s for %s with no progress", fault.Reason, grace))
	}
	return verdict
}

func (f *faultTime) note(present bool, now, memory time.Duration) {
	if f.present {
		f.until = now
	}
	if present && (!f.seen || now-f.until > memory) {
		*f = faultTime{seen: true, since: now, until: now}
	}
	f.present = present
}

// reprieve lets the runs that are under way when the grace ends show whether they are the good ones.
func (f *faultTime) reprieve(l *look, loop crashLoop) bool {
	if f.restarts == 0 {
		f.restarts = loop.restarts
	}
	if loop.down || loop.restarts > f.restarts {
		return false
	}
	l.expired(0, loop.proofLeft)
	return true
}

// currentFaults returns one fault of each kind that gets a grace, the most actionable first.
func currentFaults(l *look, loop crashLoop) [FaultFatal]*Fault {
	var faults [FaultFatal]*Fault
	add := func(fault *Fault) {
		if fault != nil && fault.Kind >= 0 && fault.Kind < FaultFatal && faults[fault.Kind] == nil {
			faults[fault.Kind] = fault
		}
	}
	add(loop.fault)
	for pod := range l.awaitedPods() {
		add(pod.Fault)
	}
	add(l.Fault)
	if l.AwaitsNewReplica() || slices.ContainsFunc(l.Pods, func(p Pod) bool { return !p.Updated && p.Terminating }) {
		faults[FaultQuota] = nil
	}
	return faults
}

// AwaitsNewReplica reports whether an old replica will go once a new one that already exists is available.
// That frees its share of a quota, so a quota error is not yet what holds the rollout up.
func (s *Snapshot) AwaitsNewReplica() bool {
	return s.Counts != nil && s.Replicas.Old > s.Counts.Partition && s.Replicas.Updated > s.Counts.UpdatedAvailable
}

// crashLoop sums up the containers that keep restarting.
type crashLoop struct {
	fault     *Fault
	restarts  int
	down      bool
	proofLeft time.Duration
}

func (t *Tracker) looping(c Container) bool {
	return c.Restarts >= crashLoopRestarts && (!c.Running || t.recoveryLeft(c) > 0)
}

func (t *Tracker) recoveryLeft(c Container) time.Duration {
	return max(t.proofAge(c), proofTime) - c.Age
}

// enoughSoundPods reports whether any faults are only in replicas that are not awaited.
func (t *Tracker) enoughSoundPods(l *look) bool {
	sound, total := 0, 0
	for pod := range l.awaitedPods() {
		if total++; pod.Fault == nil && !slices.ContainsFunc(pod.Containers, t.looping) {
			sound++
		}
	}
	return sound == total || l.Counts != nil && sound >= t.needed(l)
}

func (t *Tracker) crashLoop(l *look) crashLoop {
	var loop crashLoop
	if l.Batch {
		return loop
	}
	for pod := range l.awaitedPods() {
		for _, container := range pod.Containers {
			if !t.looping(container) {
				continue
			}
			loop.restarts += container.Restarts
			loop.down = loop.down || !container.Running
			loop.proofLeft = max(loop.proofLeft, t.recoveryLeft(container))
			loop.fault = &Fault{Kind: FaultCrash, Reason: result.ReasonCrashLoopBackOff}
		}
	}
	return loop
}
