package progress

import (
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// unreadyTolerance is how long a replica of a workload that has passed may be unready.
const unreadyTolerance = 30 * time.Second

// steadiness notices a workload getting worse, as opposed to being scaled or having a pod evicted.
type steadiness struct {
	// unsteadyPods holds, by UID, the pods that have been unhealthy since the rollout reached its goal.
	unsteadyPods map[string]bool
	// reachedWith is the desired count at which the status last reached its goal. Scaling clears it.
	reachedWith *int
	// incompleteAt is the seen time at which the status then fell short of it.
	incompleteAt *time.Duration
	// updatedAvailable is the previous snapshot's count of updated and available replicas, where pods are not read.
	updatedAvailable int
	// setbacks counts the times that a stable period has started again, and loopingAt is the seen time of the third.
	setbacks  int
	loopingAt time.Duration
	// verdict is remembered, since a setback may be over by the next snapshot.
	verdict result.Verdict
}

// checkSteadiness restarts the stable period after a setback, or fails a workload that must stay healthy.
func (t *Tracker) checkSteadiness(j *judgement, reached bool) (result.Verdict, bool) {
	s := &t.rollout.steadiness
	var setback string
	if j.PodAccess == PodsRead {
		setback = t.podSetback(j)
	} else {
		setback = t.statusSetback(j, reached)
		t.noteLostReplica(j)
	}
	switch {
	case j.Batch || setback == "" || s.verdict.Outcome != "":
	case t.mustStayHealthy:
		s.verdict = failed(result.ReasonDegraded, "degraded after it had rolled out: "+setback)
	default:
		t.restartStablePeriod(setback)
	}
	return s.verdict, s.verdict.Outcome != ""
}

// restartStablePeriod fails a workload whose setbacks keep coming. It may be complete between them, and
// then no deadline would ever end the wait.
func (t *Tracker) restartStablePeriod(setback string) {
	s := &t.rollout.steadiness
	underWay := t.policy.StableFor != nil && t.clocks.spent[stableClock] > 0
	t.clocks.reset(stableClock)
	if !underWay || !t.policy.FailFast {
		return
	}
	s.setbacks++
	switch seen := t.clocks.spent[seenClock]; {
	case s.setbacks <= crashLoopRestarts:
		s.loopingAt = seen
	case seen-s.loopingAt >= max(t.policy.FaultGrace, t.deadline.length):
		s.verdict = failed(result.ReasonUnstable,
			fmt.Sprintf("it never stays healthy for %s: %s, for setback number %d", phrase.Duration(*t.policy.StableFor), setback, s.setbacks))
	}
}

// podSetback describes a pod that restarted or turned unready, once more pods are unhealthy than can be spared.
func (t *Tracker) podSetback(j *judgement) string {
	s := &t.rollout.steadiness
	periodStarted := t.mustStayHealthy || t.clocks.spent[stableClock] > 0
	if s.unsteadyPods == nil {
		s.unsteadyPods = map[string]bool{}
	}
	if !periodStarted {
		clear(s.unsteadyPods)
	}
	spare := t.spare(j)
	var setback string
	for _, pod := range t.rollout.pods.awaited {
		toleranceOver := false
		if t.mustStayHealthy {
			toleranceOver = t.runTolerance(j, pod.unreadyAt)
		}
		switch {
		case pod.justRestarted:
			setback = fmt.Sprintf("pod %s restarted", pod.Name)
		case pod.justTurnedUnready && !t.mustStayHealthy:
			setback = fmt.Sprintf("pod %s turned unready", pod.Name)
		case toleranceOver:
			setback = fmt.Sprintf("pod %s has been unready for %s", pod.Name, phrase.Duration(unreadyTolerance))
		case periodStarted || pod.Ready || spare == 0:
			continue
		}
		s.unsteadyPods[pod.UID] = true
	}
	if len(s.unsteadyPods) <= spare {
		return ""
	}
	return setback
}

// statusSetback is podSetback for a workload whose pods are not read.
func (t *Tracker) statusSetback(j *judgement, reached bool) string {
	s := &t.rollout.steadiness
	switch {
	case reached:
		s.reachedWith = new(j.Replicas.Desired)
		s.incompleteAt = nil
		return ""
	case s.reachedWith == nil || *s.reachedWith != j.Replicas.Desired:
		s.reachedWith = nil
		return ""
	case !t.mustStayHealthy:
		s.reachedWith = nil
		return "it is no longer complete (" + j.describe() + ")"
	}
	if s.incompleteAt == nil {
		s.incompleteAt = new(t.clocks.spent[seenClock])
	}
	toleranceOver := t.runTolerance(j, s.incompleteAt)
	if !toleranceOver {
		return ""
	}
	return fmt.Sprintf("it has not been complete for %s (%s)", phrase.Duration(unreadyTolerance), j.describe())
}

// noteLostReplica starts the check of a status again when it loses a replica. Under --min-available, pods that
// crash in turn could otherwise keep the status at its goal.
func (t *Tracker) noteLostReplica(j *judgement) {
	if !t.relaxed(j) {
		return
	}
	s := &t.rollout.steadiness
	if j.Counts.UpdatedAvailable < s.updatedAvailable && !t.mustStayHealthy {
		t.clocks.reset(completeClock)
	}
	s.updatedAvailable = j.Counts.UpdatedAvailable
}

// runTolerance reports whether something has been unready for too long, and otherwise asks to be woken when it will be.
func (t *Tracker) runTolerance(j *judgement, since *time.Duration) bool {
	if since == nil {
		return false
	}
	left := unreadyTolerance - (t.clocks.spent[seenClock] - *since)
	j.endsIn(left)
	return left <= 0
}
