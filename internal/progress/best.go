package progress

import "maps"

// bestValues holds the highest value that each mark has had.
type bestValues map[Mark]float64

// improve reports whether any mark is at a new best. A mark's first value is only its starting point.
// With rebase, the current values then become the best ones.
func (b *bestValues) improve(marks map[Mark]float64, rebase bool) bool {
	if *b == nil {
		*b = bestValues{}
	}
	improved := false
	for mark, value := range marks {
		best, known := (*b)[mark]
		improved = improved || known && value > best
		if !known || value > best || rebase {
			(*b)[mark] = value
		}
	}
	return improved
}

// marksOf returns every measure of progress. Those that should fall are negated.
func marksOf(s *Snapshot) map[Mark]float64 {
	marks := map[Mark]float64{
		"replicas.updated": float64(s.Replicas.Updated),
		"replicas.old":     -float64(s.Replicas.Old),
	}
	// An old replica that recovers is not progress, so these count only where nothing better is known.
	if s.Counts == nil {
		marks["replicas.ready"], marks["replicas.available"] = float64(s.Replicas.Ready), float64(s.Replicas.Available)
	} else {
		marks["replicas.updatedReady"] = float64(max(min(s.Replicas.Updated, s.Replicas.Ready-s.Replicas.Old), 0))
		marks["replicas.updatedAvailable"] = float64(s.Counts.UpdatedAvailable)
	}
	if s.PodAccess == PodsRead {
		addPodMarks(marks, s.Pods)
	}
	maps.Copy(marks, s.Marks)
	return marks
}

func addPodMarks(marks map[Mark]float64, pods []Pod) {
	var created, scheduled, pulled, initialised, started, ready, old int
	for _, pod := range pods {
		switch {
		case !pod.Updated:
			old++
		case !pod.Terminating:
			created++
			pulled, initialised, started = pulled+pod.Pulled, initialised+pod.Initialised, started+pod.Started
			if pod.Scheduled {
				scheduled++
			}
			if pod.Ready {
				ready++
			}
		}
	}
	for mark, value := range map[Mark]int{
		"pods.created": created, "pods.scheduled": scheduled, "pods.pulled": pulled, "pods.initialised": initialised,
		"pods.started": started, "pods.ready": ready, "pods.old": -old,
	} {
		marks[mark] = float64(value)
	}
}
