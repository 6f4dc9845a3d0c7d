package progress

import (
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Pod describes one version of one of the workload's pods. It is never changed once it is in a [PodSet].
type Pod struct {
	// Source is the pod that this describes, for the readers and the diagnosis.
	Source *kube.Pod

	UID       string
	Name      string
	CreatedAt time.Time
	Role      PodRole
	// Revision is the label by which the controller tells the pod's revision.
	Revision string
	// Slot is the place that the pod fills, where pods cannot stand in for each other: a DaemonSet's node.
	Slot string

	// Finished marks a pod whose containers have stopped for good, as after an eviction. It is not counted.
	Finished    bool
	Terminating bool
	// GraceEndsAt is when a terminating pod's grace period ends.
	GraceEndsAt time.Time
	Scheduled   bool
	Ready       bool
	// Pulled, Initialized and Started count the containers that have come that far.
	Pulled      int
	Initialized int
	Started     int
	// Containers leaves out init containers that have done their work.
	Containers []Container
	// Fault is an image or configuration error. Crash loops are told from Containers.
	Fault *Fault
}

// PodRole is the part that a pod plays in a rollout.
type PodRole int

const (
	// RoleOld is a pod of an earlier revision, or one that a partition keeps.
	RoleOld PodRole = iota
	// RoleUpdated is a pod of the workload's current template.
	RoleUpdated
	// RoleSurplus is a pod of the current template that fills no wanted place and is about to go.
	RoleSurplus
)

// Awaited reports whether the pod is one of those that must work.
func (p *Pod) Awaited() bool { return p.Role == RoleUpdated && !p.Terminating && !p.Finished }

// Outdated reports whether the pod is of an earlier revision and has yet to be told to go.
func (p *Pod) Outdated() bool { return p.Role == RoleOld && !p.Terminating && !p.Finished }

// Up reports whether the pod is ready and all of its containers run. It may not have been so for long.
func (p *Pod) Up() bool {
	return p.Ready && p.Fault == nil && !slices.ContainsFunc(p.Containers, func(c Container) bool { return !c.Running })
}

// Failing reports whether the pod is down for a fault or a crash, as opposed to merely starting.
func (p *Pod) Failing() bool {
	crashed := func(c Container) bool { return c.Stopped || c.Restarts > c.RestartsBeforeUpdate }
	return !p.Up() && (p.Fault != nil || slices.ContainsFunc(p.Containers, crashed))
}

// Container is the run history of one container.
type Container struct {
	Name string
	// NoProbe says that it has no readiness or startup probe, and so is Ready whenever it has just started.
	NoProbe  bool
	Restarts int
	// RestartsBeforeUpdate is how many of the restarts came before or with an update in place, where that is known.
	RestartsBeforeUpdate int
	Running              bool
	// Stopped says that it has run and now does not. A first crash shows here before it counts as a restart.
	Stopped bool
	// StartedAt is when the current run began, by the node's clock.
	StartedAt time.Time
	// LastRun is how long the run before it lasted. It counts only after a restart.
	LastRun time.Duration
	// LastRunGuessed says that LastRun is only the most that the run can have lasted on average.
	LastRunGuessed bool
}

// age is how long the current run has lasted. A node's clock may be slow, so it is never more than the pod's age.
func (c *Container) age(pod *Pod, now time.Time) time.Duration {
	if c.StartedAt.IsZero() {
		return 0
	}
	return max(min(now.Sub(c.StartedAt), now.Sub(pod.CreatedAt)), 0)
}

// PodCounts sum up a [PodSet].
type PodCounts struct {
	// Awaited counts the pods of the current template that are not terminating. The next five counts are of those.
	Awaited     int
	Scheduled   int
	Pulled      int
	Initialized int
	Started     int
	Ready       int
	// Outdated and OldTerminating count the pods of earlier revisions.
	Outdated       int
	OldTerminating int
	// OtherReady counts the ready pods that are neither awaited nor terminating.
	OtherReady int
}

// add counts a pod in with a sign of 1, and out with -1.
func (c *PodCounts) add(pod *Pod, sign int) {
	countIf := func(counter *int, applies bool) {
		if applies {
			*counter += sign
		}
	}
	if pod.Finished {
		return
	}
	if !pod.Awaited() {
		countIf(&c.Outdated, pod.Outdated())
		countIf(&c.OldTerminating, pod.Role == RoleOld && pod.Terminating)
		countIf(&c.OtherReady, pod.Ready && !pod.Terminating)
		return
	}
	c.Awaited += sign
	c.Pulled += sign * pod.Pulled
	c.Initialized += sign * pod.Initialized
	c.Started += sign * pod.Started
	countIf(&c.Scheduled, pod.Scheduled)
	countIf(&c.Ready, pod.Ready)
}

// PodSet holds a workload's pods in order of name, with counts that each change keeps up to date.
// A nil set is empty.
type PodSet struct {
	pods   []*Pod
	counts PodCounts
}

// All returns every pod, finished ones included. The slice is valid until the set changes.
func (s *PodSet) All() []*Pod {
	if s == nil {
		return nil
	}
	return s.pods
}

// Counts returns the sums over the pods.
func (s *PodSet) Counts() PodCounts {
	if s == nil {
		return PodCounts{}
	}
	return s.counts
}

// Find returns the first pod that matches, or nil.
func (s *PodSet) Find(matches func(*Pod) bool) *Pod {
	if i := slices.IndexFunc(s.All(), matches); i >= 0 {
		return s.pods[i]
	}
	return nil
}

// Get returns the pod of that name, or nil.
func (s *PodSet) Get(name string) *Pod {
	if s == nil {
		return nil
	}
	if i, found := s.search(name); found {
		return s.pods[i]
	}
	return nil
}

// Put adds a pod, and returns the one of the same name that it replaces, or nil.
func (s *PodSet) Put(pod *Pod) *Pod {
	s.counts.add(pod, 1)
	i, found := s.search(pod.Name)
	if !found {
		s.pods = slices.Insert(s.pods, i, pod)
		return nil
	}
	replaced := s.pods[i]
	s.counts.add(replaced, -1)
	s.pods[i] = pod
	return replaced
}

// Remove takes a pod out and returns it, or nil if there is none of that name.
func (s *PodSet) Remove(name string) *Pod {
	i, found := s.search(name)
	if !found {
		return nil
	}
	removed := s.pods[i]
	s.counts.add(removed, -1)
	s.pods = slices.Delete(s.pods, i, i+1)
	return removed
}

func (s *PodSet) search(name string) (int, bool) {
	return slices.BinarySearchFunc(s.pods, name, func(pod *Pod, name string) int { return strings.Compare(pod.Name, name) })
}
