package progress

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// proofTime is how long a container must run, beyond any short run before it, to be believed.
const proofTime = 10 * time.Second

const shorterProof = "the recorded run did not wait to see its containers stay up, so that was left out of the judgement"

// evidence is what has been counted towards a pass. Its zero value is not enough for one.
type evidence struct {
	// counted says that enough was seen, once the waits below are over.
	counted bool
	// shortfall says what is missing otherwise.
	shortfall string
	// unproven pods are up, but must stay so for proofLeft.
	unproven  int
	proofLeft time.Duration
	// confirmFor is how long the status must stay complete, where it has to stand in for the pods.
	confirmFor time.Duration
}

func lacking(format string, args ...any) evidence {
	return evidence{shortfall: fmt.Sprintf(format, args...)}
}

// countEvidence is for a workload whose status has reached its goal. Pods that can be read outrank that status.
func (t *Tracker) countEvidence(j *judgement) evidence {
	switch {
	case j.Batch, j.PodAccess == PodsNone:
		return evidence{counted: true}
	case j.PodAccess == PodsRead:
		return t.countPods(j)
	case j.PodAccess == PodsUnread:
		return lacking("its status is complete, but its pods have not been read")
	case j.wantsNone(), t.policy.StableFor != nil:
		return evidence{counted: true}
	case j.PodAccess == PodsNotRecorded && (!j.NoProbe || j.MinReady > 0):
		return evidence{counted: true}
	case t.policy.FirstReleaseProof && (!j.NoProbe || j.MinReady > 0):
		j.warn(shorterProof)
		return evidence{counted: true}
	case j.NoProbe && !t.policy.FirstReleaseProof:
		return evidence{counted: true, confirmFor: j.LivenessWindow + proofTime}
	}
	// A crash loop would take the status back within this time.
	return evidence{counted: true, confirmFor: proofTime}
}

func (t *Tracker) countPods(j *judgement) evidence {
	relaxed := t.relaxed(j)
	if old := j.outdatedPods(); old > j.partition() && !j.KeepsOldPods && !relaxed {
		return lacking("its status is complete, but it still runs %s of an earlier revision", phrase.Count(old, "pod"))
	}
	// Both lists hold how long a pod must still stay up. Every pod that is not excused must do so, and so must
	// the required number of candidates.
	var mandatory, candidates []time.Duration
	for _, pod := range t.rollout.pods.awaited {
		excused := relaxed || pod.added && pod.merelyStarting()
		if !pod.Up() {
			if excused {
				continue
			}
			return lacking("%s, but pod %s is not ready", j.describeCounts(), pod.Name)
		}
		wait := t.proofLeft(j, pod)
		if !excused {
			mandatory = append(mandatory, wait)
		}
		// While the controller is still at work, an added replica must not stand in for one that is missing.
		if !pod.added || relaxed || j.Phase == Complete {
			candidates = append(candidates, wait)
		}
	}
	required := t.requiredPods(j)
	if len(candidates) < required {
		return lacking("%s, but only %d of %s of this revision can be seen ready", j.describeCounts(), len(candidates), phrase.Count(required, "pod"))
	}
	slices.Sort(candidates)
	ofMandatory := unprovenAmong(mandatory)
	ofRequired := unprovenAmong(candidates[:required])
	return evidence{
		counted:   true,
		unproven:  max(ofMandatory.unproven, ofRequired.unproven),
		proofLeft: max(ofMandatory.proofLeft, ofRequired.proofLeft),
	}
}

func unprovenAmong(waits []time.Duration) evidence {
	var e evidence
	for _, wait := range waits {
		if wait > 0 {
			e.unproven++
			e.proofLeft = max(e.proofLeft, wait)
		}
	}
	return e
}

// requiredPods is never zero, unless the user wants none.
func (t *Tracker) requiredPods(j *judgement) int {
	switch {
	case j.wantsNone():
		return 0
	case j.Counts == nil:
		return max(j.MinPods, 1)
	}
	return max(t.needed(j), 1)
}

// outdatedPods counts the pods of earlier revisions that have not been told to go, less the excused ones.
func (j *judgement) outdatedPods() int {
	count := j.Pods.Counts().Outdated
	if count == 0 || len(j.ExcusedSlots) == 0 {
		return count
	}
	for _, pod := range j.Pods.All() {
		if pod.Outdated() && j.ExcusedSlots[pod.Slot] {
			count--
		}
	}
	return count
}

// proofLeft is how long a pod that is up must stay so before it counts.
func (t *Tracker) proofLeft(j *judgement, pod *trackedPod) time.Duration {
	if t.policy.StableFor != nil {
		return 0
	}
	var left time.Duration
	for _, container := range pod.containers {
		if needed := t.proofAge(j, container); needed > 0 {
			age := container.provenAge(pod.Pod, j.Now, t.clocks.spent[seenClock])
			left = max(left, t.waitLeft(j, needed, age))
		}
	}
	return left
}

// proofAge is the age from which a running container counts.
func (t *Tracker) proofAge(j *judgement, container trackedContainer) time.Duration {
	var age time.Duration
	switch {
	case !container.NoProbe:
	case t.policy.FirstReleaseProof && j.MinReady > 0 && container.crashes() == 0:
		j.warn(shorterProof)
	case t.policy.FirstReleaseProof:
		age = max(proofTime, j.MinReady)
	default:
		age = max(j.LivenessWindow+proofTime, j.MinReady)
	}
	longRun := max(t.policy.FaultGrace, proofTime)
	// A guess includes the image pull and the back-offs, so it cannot show that the run was a long one.
	if container.crashes() > 0 && (container.LastRun < longRun || container.LastRunGuessed) {
		age = max(age, min(container.LastRun, longRun)+proofTime)
	}
	return age
}

// noteWorkingPod remembers whether the awaited revision has worked, which decides what a later scale to zero means.
// A revision that was ready once and has crashed since has not.
func (t *Tracker) noteWorkingPod(j *judgement) {
	r := t.rollout
	failing := false
	for _, pod := range r.pods.awaited {
		if pod.Up() {
			left := t.proofLeft(j, pod)
			if left == 0 {
				r.worked = true
				return
			}
			j.wakeAfter(left)
		}
		failing = failing || pod.faulty()
	}
	if failing {
		r.worked = false
	}
}

// Works reports whether a pod is up and its own timestamps show that it is not in a crash loop.
// It is for pods that the tracker does not follow, such as those of an earlier revision.
func (p *Pod) Works(now time.Time) bool {
	unproven := func(c Container) bool {
		if c.Restarts > c.RestartsBeforeUpdate {
			return c.age(p, now) < min(c.LastRun, DefaultFaultGrace)+proofTime
		}
		return c.NoProbe && c.age(p, now) < proofTime
	}
	return p.Up() && !p.Finished && !slices.ContainsFunc(p.Containers, unproven)
}
