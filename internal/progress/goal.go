package progress

import (
	"cmp"
	"slices"
)

// goal remembers how large the rollout was, so that replicas added during the wait do not hold it up.
type goal struct {
	initial int
	lowest  int
	desired int
	// baseline is how many of the desired replicas were not added during the wait.
	baseline int
	// rises is the sum of all rises in the desired count. No more slots than that can have been added.
	rises int
	// originalSlots says of each slot that has been seen whether the rollout had it from the start.
	originalSlots map[string]bool
	// started says that the first snapshot has been taken in.
	started bool
}

func (g *goal) start(desired int) {
	*g = goal{initial: desired, lowest: desired, desired: desired, originalSlots: map[string]bool{}}
}

// update takes in the desired count and the pods, and marks the pods that were added.
func (g *goal) update(s *Snapshot, awaited []*trackedPod) {
	g.rises += max(s.Replicas.Desired-g.desired, 0)
	g.desired = s.Replicas.Desired
	g.lowest = min(g.lowest, g.desired)
	for _, pod := range s.Pods.All() {
		if pod.Slot == "" || pod.Role == RoleSurplus || s.ExcusedSlots[pod.Slot] {
			continue
		}
		if _, known := g.originalSlots[pod.Slot]; !known {
			// An original slot may have no pod at first sight.
			g.originalSlots[pod.Slot] = !g.started || len(g.originalSlots) < g.initial
		}
	}
	g.started = true
	if len(g.originalSlots) > 0 {
		g.markAddedSlots(awaited)
		return
	}
	g.baseline = max(g.lowest, 1)
	g.markNewestPods(awaited, s.MinPods == 0)
}

// markAddedSlots marks the pods in slots that the rollout did not start with. It ignores the lowest desired count,
// since a node that drops out for a moment comes back as the same slot.
func (g *goal) markAddedSlots(awaited []*trackedPod) {
	added := 0
	for _, pod := range awaited {
		pod.added = !g.originalSlots[pod.Slot] && added < g.rises
		if pod.added {
			added++
		}
	}
	g.baseline = max(min(g.initial, g.desired-added), 1)
}

// markNewestPods marks the pods beyond the baseline as added, the newest first. Among pods of one age, it picks the unready ones.
func (g *goal) markNewestPods(awaited []*trackedPod, podsAreReplicas bool) {
	for _, pod := range awaited {
		pod.added = false
	}
	if !podsAreReplicas || g.desired <= g.baseline || len(awaited) <= g.baseline {
		return
	}
	byAge := slices.Clone(awaited)
	slices.SortStableFunc(byAge, func(a, b *trackedPod) int {
		return cmp.Or(falseFirst(a.afterScaleUp, b.afterScaleUp), a.CreatedAt.Compare(b.CreatedAt), falseFirst(b.Ready, a.Ready))
	})
	for _, pod := range byAge[g.baseline:] {
		pod.added = true
	}
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

func (j *judgement) wantsNone() bool { return j.Scalable && j.Replicas.Desired == 0 }

func (j *judgement) partition() int {
	if j.Counts == nil {
		return 0
	}
	return j.Counts.Partition
}

// full is how many replicas the workload itself means to update. It needs Counts.
func (j *judgement) full() int {
	return max(j.Replicas.Desired-j.Counts.Partition-j.Counts.Excused, 0)
}

// needed is how many replicas must be updated and available. It needs Counts.
func (t *Tracker) needed(j *judgement) int {
	baseline := t.rollout.goal.baseline
	return min(j.full(), max(baseline-j.Counts.Partition, 1), t.minAvailable.of(baseline))
}

// relaxed reports whether --min-available lets the workload pass on some of its replicas.
func (t *Tracker) relaxed(j *judgement) bool {
	return j.Counts != nil && t.minAvailable != everyReplica && !j.wantsNone()
}

// spare is how many of the pods may be unhealthy under --min-available.
func (t *Tracker) spare(j *judgement) int {
	if !t.relaxed(j) {
		return 0
	}
	return j.full() - t.needed(j)
}

// statusReached reports whether the status shows a finished rollout. The evidence is counted afterwards.
func (t *Tracker) statusReached(j *judgement) bool {
	if j.Phase == Complete {
		return true
	}
	if j.Counts == nil {
		if t.minAvailable != everyReplica && !j.Batch && j.Phase == Rolling {
			j.warn("--min-available does not apply to this workload, which must complete in full")
		}
		return false
	}
	needed := t.needed(j)
	if j.Phase != Rolling && j.Phase != Paused || needed == 0 || j.Counts.UpdatedAvailable < needed {
		return false
	}
	oldRemain := j.Replicas.Old > j.Counts.Partition
	if t.relaxed(j) {
		return needed < j.full() || oldRemain
	}
	// Only the pods can show that the replicas which are not available are added ones that are merely starting.
	return needed < j.full() && !oldRemain && j.PodAccess == PodsRead
}
