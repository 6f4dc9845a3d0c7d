package progress

import (
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// steadiness notices a workload getting worse, as opposed to being scaled or having a pod evicted.
type steadiness struct {
	pods map[string]podHealth
	// shaky holds the pods that have been unwell since the rollout reached its goal.
	shaky map[string]bool
	// reachedAt is the desired count at the last snapshot, if that one had reached its goal.
	reachedAt *int
	// setbacks counts the times that a stable period has started again, and loopingAt is the seen time of the third.
	setbacks  int
	loopingAt time.Duration
	// verdict is remembered, since a setback is over by the next snapshot.
	verdict result.Verdict
}

type podHealth struct {
	ready    bool
	restarts int
}

// checkSteadiness restarts the stable period after a setback, or fails a workload that is being guarded.
func (t *Tracker) checkSteadiness(l *look, reached bool) (result.Verdict, bool) {
	s := &t.rollout.steady
	var setback string
	if l.hasAwaitedPods() || len(s.pods) > 0 && l.PodAccess == PodsRead {
		setback = s.comparePods(l, t.spare(l), t.guarding || t.clocks.spent[stableClock] > 0)
	} else if s.reachedAt != nil && *s.reachedAt == l.Replicas.Desired && !reached {
		setback = "it is no longer complete (" + l.describe() + ")"
	}
	s.reachedAt = nil
	if reached {
		s.reachedAt = new(l.Replicas.Desired)
	}
	switch {
	case l.Batch || setback == "" || s.verdict.Outcome != "":
	case t.guarding:
		s.verdict = failed(result.ReasonDegraded, "degraded after it had rolled out: "+setback)
	default:
		t.restartStablePeriod(setback)
	}
	return s.verdict, s.verdict.Outcome != ""
}

// restartStablePeriod fails a workload whose setbacks keep coming. It may be complete between them, and
// then no deadline would ever end the wait.
func (t *Tracker) restartStablePeriod(setback string) {
	s, seen, stableFor := &t.rollout.steady, t.clocks.spent[seenClock], t.policy.StableFor
	underWay := stableFor != nil && t.clocks.spent[stableClock] > 0
	t.clocks.reset(stableClock)
	if !underWay || !t.policy.FailFast {
		return
	}
	if s.setbacks++; s.setbacks <= crashLoopRestarts {
		s.loopingAt = seen
	} else if seen-s.loopingAt >= max(t.policy.FaultGrace, t.deadline) {
		s.verdict = failed(result.ReasonUnstable, fmt.Sprintf("it never stays well for %s: %s, for setback number %d", *stableFor, setback, s.setbacks))
	}
}

// comparePods describes a pod that restarted or turned unready, once more than spare pods are unwell.
func (s *steadiness) comparePods(l *look, spare int, periodStarted bool) string {
	if !periodStarted || s.shaky == nil {
		s.shaky = map[string]bool{}
	}
	var setback string
	current := map[string]podHealth{}
	for pod := range l.awaitedPods() {
		health := podHealth{ready: pod.Ready}
		for _, container := range pod.Containers {
			health.restarts += container.Restarts
		}
		current[pod.UID] = health
		switch before, known := s.pods[pod.UID]; {
		case known && health.restarts > before.restarts:
			setback, s.shaky[pod.UID] = fmt.Sprintf("pod %s restarted", pod.Name), true
		case before.ready && !health.ready:
			setback, s.shaky[pod.UID] = fmt.Sprintf("pod %s turned unready", pod.Name), true
		case !periodStarted && !health.ready:
			s.shaky[pod.UID] = true
		}
	}
	s.pods = current
	if len(s.shaky) <= spare {
		return ""
	}
	return setback
}
