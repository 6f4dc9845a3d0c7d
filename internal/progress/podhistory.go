package progress

import (
	"maps"
	"slices"
	"time"
)

const (
	// usualDelay is how old a run may be when a healthy node reports it, with timestamps in whole seconds.
	usualDelay = 3 * time.Second
	// maxLateness bounds the extra wait, since a node's slow clock looks like a late report too.
	maxLateness = 30 * time.Second
)

// podHistory remembers what only watching can tell about the awaited pods.
type podHistory struct {
	byUID map[string]*trackedPod
	// awaited are the pods that the latest snapshot is judged by, in order of name.
	awaited []*trackedPod
	round   int
}

// trackedPod is an awaited pod with its history. Its times are readings of the seen clock.
type trackedPod struct {
	*Pod
	containers []trackedContainer
	// round is the last update in which the pod was present.
	round int
	// afterScaleUp says that the desired count had already risen when the pod was first seen.
	afterScaleUp bool
	// added says that the pod is one of the replicas that were added during the wait.
	added bool
	// justRestarted and justTurnedUnready describe the latest update.
	justRestarted     bool
	justTurnedUnready bool
	// unreadyAt is when the pod stopped being ready, while it stays so.
	unreadyAt *time.Duration
}

type trackedContainer struct {
	*Container
	// restartsBeforeUpdate is remembered, since the pod shows it only until the next restart.
	restartsBeforeUpdate int
	// seenAt is when the current run was first seen, and lateness how much later than usual that was.
	seenAt   time.Duration
	lateness time.Duration
}

// update takes in a snapshot's pods. Only those that changed cost more than a comparison.
func (h *podHistory) update(s *Snapshot, seen time.Duration, scaledUp bool) {
	h.awaited = h.awaited[:0]
	if s.PodAccess != PodsRead {
		return
	}
	if h.byUID == nil {
		h.byUID = map[string]*trackedPod{}
	}
	h.round++
	for _, pod := range s.Pods.All() {
		if !pod.Awaited() || s.ExcusedSlots[pod.Slot] {
			continue
		}
		tracked := h.byUID[pod.UID]
		if tracked == nil {
			tracked = &trackedPod{afterScaleUp: scaledUp}
			h.byUID[pod.UID] = tracked
		}
		tracked.round = h.round
		tracked.update(pod, s.Now, seen)
		h.awaited = append(h.awaited, tracked)
	}
	if len(h.byUID) > len(h.awaited) {
		maps.DeleteFunc(h.byUID, func(_ string, tracked *trackedPod) bool { return tracked.round != h.round })
	}
}

func (p *trackedPod) update(pod *Pod, now time.Time, seen time.Duration) {
	p.justRestarted = false
	p.justTurnedUnready = false
	if p.Pod == pod {
		return
	}
	watched := p.Pod != nil
	containers := make([]trackedContainer, len(pod.Containers))
	for i := range pod.Containers {
		current := &pod.Containers[i]
		before := p.container(current.Name)
		containers[i] = before.updated(current, seen)
		if watched && current.Running && !before.sameRun(current) {
			containers[i].lateness = min(max(current.age(pod, now)-usualDelay, 0), maxLateness)
		}
		if before.Container != nil && containers[i].crashes() > before.crashes() {
			p.justRestarted = true
		}
	}
	switch {
	case pod.Ready:
		p.unreadyAt = nil
	case watched && p.Ready:
		p.justTurnedUnready = true
		p.unreadyAt = &seen
	}
	p.Pod = pod
	p.containers = containers
}

// container returns the zero value for a container that has not been seen.
func (p *trackedPod) container(name string) trackedContainer {
	for _, container := range p.containers {
		if container.Name == name {
			return container
		}
	}
	return trackedContainer{}
}

// faulty reports whether the pod has a fault or has ever crashed.
func (p *trackedPod) faulty() bool {
	crashed := func(c trackedContainer) bool { return c.Stopped || c.crashes() > 0 }
	return p.Fault != nil || slices.ContainsFunc(p.containers, crashed)
}

// merelyStarting reports whether nothing has gone wrong with the pod so far.
func (p *trackedPod) merelyStarting() bool { return !p.faulty() && p.unreadyAt == nil }

func (c trackedContainer) updated(current *Container, seen time.Duration) trackedContainer {
	if !c.sameRun(current) {
		c.seenAt = seen
		c.lateness = 0
	}
	c.Container = current
	c.restartsBeforeUpdate = max(c.restartsBeforeUpdate, current.RestartsBeforeUpdate)
	return c
}

func (c trackedContainer) sameRun(current *Container) bool {
	return c.Container != nil && c.Running && c.Restarts == current.Restarts
}

// crashes counts the restarts of the awaited revision. A restart for a new image is none.
func (c trackedContainer) crashes() int { return max(c.Restarts-c.restartsBeforeUpdate, 0) }

// provenAge is how long the current run is known to have lasted.
func (c trackedContainer) provenAge(pod *Pod, now time.Time, seen time.Duration) time.Duration {
	inSight := seen - c.seenAt
	if c.lateness > 0 {
		// An overloaded kubelet that reported the start late will report a crash late too.
		return inSight + usualDelay - c.lateness
	}
	// A node's clock may be ahead of the API server's, which makes the reported age too small.
	return max(c.age(pod, now), inSight)
}
