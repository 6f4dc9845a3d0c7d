package progress

import (
	"slices"
	"time"
)

const (
	// usualDelay is how old a run may be when a healthy node reports it, with timestamps in whole seconds.
	usualDelay = 3 * time.Second
	// maxLateness bounds the extra wait, since a node's slow clock looks like a late report too.
	maxLateness = 30 * time.Second
)

// runs remembers, by pod, how each current run came into sight.
type runs map[string]map[run]sighting

type run struct {
	container string
	restarts  int
}

type sighting struct {
	// at is a reading of the seen clock.
	at time.Duration
	// lateness is how much later than usual the start was reported.
	lateness time.Duration
}

// correctAges replaces each age by the time for which the run is known to have lasted.
func (r *runs) correctAges(l *look, seen time.Duration) {
	current := runs{}
	l.Pods = slices.Clone(l.Pods)
	for pod := range l.awaitedPods() {
		earlier, watched := (*r)[pod.UID]
		pod.Containers, current[pod.UID] = slices.Clone(pod.Containers), map[run]sighting{}
		for i := range pod.Containers {
			container := &pod.Containers[i]
			if !container.Running {
				continue
			}
			key := run{container.Name, container.Restarts}
			first, known := earlier[key]
			if !known {
				first.at = seen
			}
			if !known && watched {
				first.lateness = min(max(container.Age-usualDelay, 0), maxLateness)
			}
			current[pod.UID][key], container.Age = first, first.provenAge(container.Age, seen)
		}
	}
	*r = current
}

func (s sighting) provenAge(reported, seen time.Duration) time.Duration {
	inSight := seen - s.at
	if s.lateness > 0 {
		// An overloaded kubelet will be late with a crash too, and may have fallen further behind by then.
		return inSight + usualDelay - s.lateness
	}
	// A node's clock may be ahead of the API server's.
	return max(reported, inSight)
}
