package progress

// bestValues holds the highest value that each measure of progress has had.
type bestValues map[Mark]float64

// update reports whether any measure is at a new best. A measure's first value is only its starting point.
// With rebase, the current values then become the best ones.
func (b *bestValues) update(s *Snapshot, rebase bool) bool {
	if *b == nil {
		*b = bestValues{}
	}
	improved := false
	measure(s, func(mark Mark, value float64) {
		best, known := (*b)[mark]
		improved = improved || known && value > best
		if !known || value > best || rebase {
			(*b)[mark] = value
		}
	})
	return improved
}

// measure calls note with every measure of progress. Those that should fall are negated.
func measure(s *Snapshot, note func(Mark, float64)) {
	count := func(mark Mark, value int) { note(mark, float64(value)) }
	count("replicas.updated", s.Replicas.Updated)
	count("replicas.old", -s.Replicas.Old)
	if s.Counts == nil {
		// An old replica that recovers is not progress, so these count only where nothing better is known.
		count("replicas.ready", s.Replicas.Ready)
		count("replicas.available", s.Replicas.Available)
	} else {
		count("replicas.updatedReady", max(min(s.Replicas.Updated, s.Replicas.Ready-s.Replicas.Old), 0))
		count("replicas.updatedAvailable", s.Counts.UpdatedAvailable)
	}
	if s.PodAccess == PodsRead {
		counts := s.Pods.Counts()
		count("pods.created", counts.Awaited)
		count("pods.scheduled", counts.Scheduled)
		count("pods.pulled", counts.Pulled)
		count("pods.initialized", counts.Initialized)
		count("pods.started", counts.Started)
		count("pods.ready", counts.Ready)
		count("pods.old", -counts.Outdated-counts.OldTerminating)
	}
	for mark, value := range s.Marks {
		note(mark, value)
	}
}
