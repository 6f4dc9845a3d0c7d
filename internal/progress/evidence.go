package progress

import (
	"iter"
	"slices"
	"time"
)

// proofTime is how long a container must run, beyond any short run before it, to be believed.
const proofTime = 10 * time.Second

// awaitedPods are the pods that are judged.
func (l *look) awaitedPods() iter.Seq[*Pod] {
	return func(yield func(*Pod) bool) {
		for i := range l.Pods {
			if pod := &l.Pods[i]; pod.Updated && !pod.Terminating && !yield(pod) {
				return
			}
		}
	}
}

// proofAge is the age from which a running container counts.
func (t *Tracker) proofAge(c Container) time.Duration {
	switch {
	case c.Restarts > 0 && c.LastRun < t.policy.FaultGrace:
		return c.LastRun + proofTime
	case c.Unprobed:
		return proofTime
	}
	return 0
}

// proofLeft is how long until the pod counts. It reports false for a pod that has a container down.
func (t *Tracker) proofLeft(pod *Pod) (time.Duration, bool) {
	var left time.Duration
	for _, container := range pod.Containers {
		if !container.Running && (container.Unprobed || container.Restarts > 0) {
			return 0, false
		}
		if age := t.proofAge(container); age > 0 {
			left = max(left, age-container.Age)
		}
	}
	return left, true
}

// unproven tells how long until enough pods count, and how many must yet show that they stay up.
// It reports false if too few are up at all.
func (t *Tracker) unproven(l *look) (left time.Duration, count int, up bool) {
	var waits []time.Duration
	total := 0
	for pod := range l.awaitedPods() {
		total++
		// A complete status vouches for readiness, which the pods may be slower to show.
		if wait, running := t.proofLeft(pod); running && (pod.Ready || l.Phase == Complete) {
			waits = append(waits, wait)
		}
	}
	needed := total
	if l.Counts != nil {
		needed = min(total, t.needed(l))
	}
	if len(waits) < needed {
		return 0, 0, false
	}
	slices.Sort(waits)
	for _, wait := range waits[:needed] {
		if wait > 0 {
			left, count = wait, count+1
		}
	}
	return left, count, true
}
