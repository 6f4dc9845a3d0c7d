package engine

import (
	"reflect"

	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// A nested release has no revision flag. It learns what to await from the heads of the releases above it.

// handDownHeads has the releases below judged again when this one sees another revision.
func (f *follower) handDownHeads() {
	if heads := f.reading.Release.Heads; !reflect.DeepEqual(heads, f.release.heads) {
		f.release.heads = heads
		f.tellNestedReleases()
	}
}

func (f *follower) tellNestedReleases() {
	for _, child := range f.children {
		if child.kind.Release {
			child.stepSoon()
			child.tellNestedReleases()
		}
	}
}

// awaitedHeads is nil once the target has a revision of its own to await, which a later commit can only supersede.
func (f *follower) awaitedHeads() []workload.Head {
	pinned := f.status.Revision != "" && !f.hold.active
	if !f.kind.Release || f.policy.Revision != "" || pinned {
		return nil
	}
	return f.headsAbove()
}

func (f *follower) headsAbove() []workload.Head {
	var heads []workload.Head
	for _, parent := range f.dependents {
		heads = append(heads, parent.release.heads...)
		heads = append(heads, parent.headsAbove()...)
	}
	return heads
}
