package progress

// goal remembers how large the rollout was, so that replicas added during the wait do not hold it up.
type goal struct {
	initial, lowest, desired int
	// original says of each slot whether it was among the first to be seen, as many as were desired then.
	original map[string]bool
}

func (g *goal) follow(l *look, answered bool) {
	g.desired = l.Replicas.Desired
	if !answered {
		g.initial, g.lowest, g.original = g.desired, g.desired, map[string]bool{}
	}
	g.lowest = min(g.lowest, g.desired)
	for _, pod := range l.Pods {
		if _, known := g.original[pod.Slot]; !known && pod.Slot != "" {
			g.original[pod.Slot] = len(g.original) < g.initial
		}
	}
}

func (g *goal) added(pod *Pod) bool { return pod.Slot != "" && !g.original[pod.Slot] }

// baseline is how many of the desired replicas were not added during the wait.
func (g *goal) baseline(l *look) int {
	if len(g.original) == 0 {
		return max(g.lowest, 1)
	}
	// A node that drops out for a moment comes back as the same slot, so the lowest count would mislead.
	added := 0
	for pod := range l.awaitedPods() {
		if g.added(pod) {
			added++
		}
	}
	return max(min(g.initial, g.desired-added), 1)
}

// originals returns how many of the available replicas fill an original slot, and whether every such slot
// that has a pod has a good one. An added pod must not stand in for them.
func (g *goal) originals(l *look) (available int, allWell bool) {
	available, allWell = l.Counts.UpdatedAvailable, true
	for pod := range l.awaitedPods() {
		switch added := g.added(pod); {
		case added && pod.Ready:
			available--
		case !added && pod.Slot != "" && !pod.Ready:
			allWell = false
		}
	}
	return available, allWell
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
	baseline := t.rollout.goal.baseline(l)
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
	available, allWell := t.rollout.goal.originals(l)
	if l.Phase != Rolling && l.Phase != Paused || needed == 0 || available < needed {
		return false
	}
	if t.minAvailable != everyReplica {
		return needed < l.full() || l.Replicas.Old > l.Counts.Partition
	}
	return needed < l.full() && l.Replicas.Old <= l.Counts.Partition && allWell
}

// warnOfShortfall is for a rollout that passes before its controller calls it complete.
func (t *Tracker) warnOfShortfall(l *look) {
	switch {
	case l.Phase == Complete:
	case t.minAvailable != everyReplica:
		l.warn("passed by --min-available=%s with %s", t.policy.MinAvailable, l.describe())
	default:
		l.warn("scaled from %d to %d replicas during the wait; the added ones were not awaited", t.rollout.goal.baseline(l), l.Replicas.Desired)
	}
}
