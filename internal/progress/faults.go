package progress

import (
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	crashLoopRestarts = 3
	// faultMemory is the least time for which a fault must be gone before its return gets a new grace.
	faultMemory = time.Minute
)

// faultSpans holds, by kind, the faults seen since the last progress.
type faultSpans [FaultFatal]faultSpan

type faultSpan struct {
	seen    bool
	present bool
	// since and until are readings of the fault clock.
	since time.Duration
	until time.Duration
	// restartsAtGraceEnd is a crash loop's count when the grace ran out, or zero before that.
	restartsAtGraceEnd int
}

// forget is for progress, which grants every fault a new grace. In work that runs to an end each new attempt
// is progress, so there a crash keeps the grace that it has.
func (f *faultSpans) forget(batch bool) {
	crash := f[FaultCrash]
	*f = faultSpans{}
	if batch {
		f[FaultCrash] = crash
	}
}

func (f *faultSpan) update(present bool, now, memory time.Duration) {
	if f.present {
		f.until = now
	}
	if present && (!f.seen || now-f.until > memory) {
		*f = faultSpan{seen: true, since: now, until: now}
	}
	f.present = present
}

func (t *Tracker) fatalFault(j *judgement) *Fault {
	if j.Fault != nil && j.Fault.Kind == FaultFatal {
		return j.Fault
	}
	for _, pod := range t.rollout.pods.awaited {
		if pod.Fault != nil && (pod.Fault.Kind == FaultFatal || pod.Fault.Kind == FaultImage && t.policy.NoImageGrace) {
			return pod.Fault
		}
	}
	return nil
}

// unlessFaulty returns the given verdict, unless a fault has outlasted its grace.
func (t *Tracker) unlessFaulty(j *judgement, verdict result.Verdict) result.Verdict {
	now := t.clocks.run(faultClock)
	loop := t.crashLoop(j)
	var first, lasting *Fault
	for kind, fault := range t.currentFaults(j, loop) {
		span := &t.rollout.faults[kind]
		waitsForJob := FaultKind(kind) == FaultCrash && t.jobRunning && !j.Batch
		if waitsForJob {
			*span = faultSpan{}
			t.rollout.restartsBesideJob = loop.restarts
		}
		span.update(fault != nil && !waitsForJob, now, max(t.policy.FaultGrace, faultMemory))
		if first == nil {
			first = fault
		}
		if !span.present || !t.policy.FailFast || lasting != nil {
			continue
		}
		outlasted := t.runGrace(j, span, fault, loop)
		if outlasted {
			lasting = fault
		}
	}
	switch {
	case lasting != nil:
		return failed(lasting.Reason, fmt.Sprintf("%s for %s with no progress", lasting.Reason, phrase.Duration(t.policy.FaultGrace)))
	case first != nil:
		verdict.Message += "; " + first.Reason
	}
	return verdict
}

// runGrace reports whether a fault has outlasted its grace, and otherwise asks to be woken when it may have.
// A container that is running when the grace ends may first show that it stays up.
func (t *Tracker) runGrace(j *judgement, span *faultSpan, fault *Fault, loop crashLoop) bool {
	left := t.policy.FaultGrace - (t.clocks.spent[faultClock] - span.since)
	if left > 0 {
		j.endsIn(left)
		return false
	}
	if fault != loop.fault {
		return true
	}
	// The kubelet's back-off can be longer than the grace, and the pod has not yet been tried since the Job ended.
	retryIn := loop.backOff - (t.clocks.spent[faultClock] - span.since)
	if loop.restarts == t.rollout.restartsBesideJob && retryIn > 0 {
		j.endsIn(retryIn)
		return false
	}
	if span.restartsAtGraceEnd == 0 {
		span.restartsAtGraceEnd = loop.restarts
	}
	if loop.down || loop.restarts > span.restartsAtGraceEnd {
		return true
	}
	j.endsIn(loop.proofLeft)
	return false
}

// currentFaults returns one fault of each kind that gets a grace.
func (t *Tracker) currentFaults(j *judgement, loop crashLoop) [FaultFatal]*Fault {
	var faults [FaultFatal]*Fault
	add := func(fault *Fault) {
		if fault != nil && fault.Kind < FaultFatal && faults[fault.Kind] == nil {
			faults[fault.Kind] = fault
		}
	}
	add(loop.fault)
	for _, pod := range t.rollout.pods.awaited {
		add(pod.Fault)
	}
	add(j.Fault)
	if j.AwaitsNewReplica() || j.Pods.Counts().OldTerminating > 0 {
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
	// fault is nil if there are none.
	fault    *Fault
	restarts int
	// backOff is the longest that the kubelet may wait before it restarts one of them.
	backOff time.Duration
	// down says that one of them is not running. Otherwise all have recovered after proofLeft.
	down      bool
	proofLeft time.Duration
}

var crashLoopFault = &Fault{Kind: FaultCrash, Reason: result.ReasonCrashLoopBackOff}

func (t *Tracker) crashLoop(j *judgement) crashLoop {
	var loop crashLoop
	if !j.Batch {
		for _, pod := range t.rollout.pods.awaited {
			t.addCrashes(&loop, j, pod)
		}
	}
	return loop
}

func (t *Tracker) addCrashes(loop *crashLoop, j *judgement, pod *trackedPod) {
	for _, container := range pod.containers {
		if container.crashes() < crashLoopRestarts {
			continue
		}
		recoveredAt := max(t.proofAge(j, container), proofTime)
		left := recoveredAt - container.provenAge(pod.Pod, j.Now, t.clocks.spent[seenClock])
		if container.Running && left <= 0 {
			continue
		}
		loop.fault = crashLoopFault
		loop.restarts += container.crashes()
		loop.backOff = max(loop.backOff, kubeletBackOff(container.crashes()))
		loop.down = loop.down || !container.Running
		loop.proofLeft = max(loop.proofLeft, left)
	}
}

// kubeletBackOff allows some time for the restart itself:
// https://kubernetes.io/docs/concepts/workloads/pods/pod-lifecycle/#restart-policy
func kubeletBackOff(restarts int) time.Duration {
	const (
		first        = 10 * time.Second
		longest      = 5 * time.Minute
		lastDoubling = 5
	)
	return min(first<<min(restarts-1, lastDoubling), longest) + proofTime
}

// faultsAreSpared reports whether any faults are only in pods that --min-available can do without.
func (t *Tracker) faultsAreSpared(j *judgement) bool {
	sound := 0
	for _, pod := range t.rollout.pods.awaited {
		var loop crashLoop
		t.addCrashes(&loop, j, pod)
		if pod.Fault == nil && loop.fault == nil {
			sound++
		}
	}
	return sound == len(t.rollout.pods.awaited) || t.relaxed(j) && sound >= t.needed(j)
}
