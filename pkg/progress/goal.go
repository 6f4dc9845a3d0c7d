package progress

// goal remembers how large the rollout was, so that replicas added during the wait do not hold it up.
type goal struct {
	desired int
	// baseline is the lowest desired count so far.
	baseline int
	// late says of each slot whether it was first seen after replicas had been added.
	late map[string]bool
}

func (g *goal) follow(l *look, answered bool) {
	g.desired = l.Replicas.Desired
	if !answered {
		g.baseline, g.late = g.desired, map[string]bool{}
	}
	g.baseline = min(g.baseline, g.desired)
	for _, pod := range l.Pods {
		if _, known := g.late[pod.Slot]; !known && pod.Slot != "" {
			g.late[pod.Slot] = g.desired > g.baseline
		}
	}
}

// full is how many replicas the workload itself means to update.
func (l *look) full() int {
	if l.Counts == nil {
		return l.Replicas.Desired
	}
	return max(l.Replicas.Desired-l.Counts.Partition, 0)
}

// needed is how many replicas must be updated and available.
func (t *Tracker) needed(l *look) int {
	if l.Counts == nil {
		return l.full()
	}
	baseline := max(t.rollout.goal.baseline, 1)
	return min(l.full(), max(baseline-l.Counts.Partition, 1), t.minAvailable.of(baseline))
}

// spare is how many of the pods may be unwell under --min-available.
func (t *Tracker) spare(l *look) int {
	if l.Counts == nil || t.minAvailable == everyReplica {
		return 0
	}
	return l.full() - t.needed(l)
}

// reached reports whether the counts are those of a finished rollout. Whether to believe them comes later.
func (t *Tracker) reached(l *look) bool {
	if l.Phase == Complete {
		return true
	}
	if l.Counts == nil {
		if t.minAvailable != everyReplica && !l.Batch && l.Phase == Rolling {
			l.warn("--min-available does not apply to this workload, which must complete in full")
		}
		return false
	}
	needed := t.needed(l)
	if l.Phase != Rolling && l.Phase != Paused || needed == 0 || l.Counts.UpdatedAvailable-t.lateAndReady(l) < needed {
		return false
	}
	if t.minAvailable != everyReplica {
		return needed < l.full() || l.Replicas.Old > l.Counts.Partition
	}
	return needed < l.full() && l.Replicas.Old <= l.Counts.Partition
}

// lateAndReady counts the added pods that must not stand in for an original one.
func (t *Tracker) lateAndReady(l *look) int {
	count := 0
	for pod := range l.awaitedPods() {
		if pod.Ready && t.rollout.goal.late[pod.Slot] {
			count++
		}
	}
	return count
}

// warnOfShortfall is for a rollout that passes before its controller calls it complete.
func (t *Tracker) warnOfShortfall(l *look) {
	switch baseline := t.rollout.goal.baseline; {
	case l.Phase == Complete:
	case t.minAvailable != everyReplica:
		l.warn("passed by --min-available=%s with %s", t.policy.MinAvailable, l.describe())
	default:
		l.warn("scaled from %d to %d replicas during the wait; the added ones were not awaited", baseline, l.Replicas.Desired)
	}
}
