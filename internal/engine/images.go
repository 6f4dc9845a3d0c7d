package engine

import (
	"fmt"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// An expected image binds the targets that use its repository. While none does it binds them all, so it is never
// dropped. The deploy may change who uses what, so the images are bound again at each reading.

// imageUse is what is known of the images of a target that the user asked for.
type imageUse struct {
	// seen says that it has been seen to have some.
	seen bool
	// expected are the expected images whose repository it uses.
	expected []string
}

// noteImages tells the other targets when an expected image gains its first user or loses its last.
func (f *follower) noteImages(images []string) {
	t := &f.engine.targets
	var used []string
	for _, expected := range f.engine.settings.Policy.ExpectImages {
		uses := image.UsesRepository(images, expected)
		if uses {
			used = append(used, expected)
		}
		if uses == slices.Contains(f.images.expected, expected) {
			continue
		}
		wasUsed := t.imageUsers[expected] > 0
		t.imageUsers[expected] += sign(uses)
		if wasUsed != (t.imageUsers[expected] > 0) {
			f.tellOtherTargets()
		}
	}
	f.images = imageUse{seen: len(images) > 0, expected: used}
}

func (f *follower) tellOtherTargets() {
	for _, other := range f.engine.targets.all {
		if other != f && other.parent == nil && other.phase == watching {
			other.stepSoon()
		}
	}
}

// bindImages gives the tracker the images that the target must have, going by its latest reading.
func (f *follower) bindImages() {
	if f.parent != nil || len(f.engine.settings.Policy.ExpectImages) == 0 {
		return
	}
	if len(f.reading.Images) > 0 {
		f.noteImages(f.reading.Images)
	}
	bound := f.boundImages()
	gained := slices.ContainsFunc(bound, func(expected string) bool { return !slices.Contains(f.policy.ExpectImages, expected) })
	f.policy.ExpectImages = bound
	if gained && f.hold.active {
		f.restartTracker()
	}
	f.tracker.ExpectImages(bound, f.trackerStart().ManifestImages)
}

func (f *follower) boundImages() []string {
	t := &f.engine.targets
	all := f.engine.settings.Policy.ExpectImages
	mayRunThem := func(other *follower) bool {
		return other.parent == nil && !other.skipped && (other.images.seen || !other.target.Optional && !other.kind.Supporting)
	}
	switch {
	case !mayRunThem(f) && slices.ContainsFunc(t.all, mayRunThem):
		return nil
	case !f.knowsImages(), f.needsPin() && len(f.images.expected) == 0:
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), func(expected string) bool {
		return t.imageUsers[expected] > 0 && !slices.Contains(f.images.expected, expected)
	})
}

// knowsImages is false for a release whose children may yet show more.
func (f *follower) knowsImages() bool {
	if f.reading.Release == nil || f.release.declaresImages || f.isOutOfReach() {
		return true
	}
	unknown := func(child *follower) bool { return !child.hold.hook && (!child.hold.looked || !child.knowsImages()) }
	return f.release.listed && !f.release.unclassified && !slices.ContainsFunc(f.children, unknown)
}

// learnsImages reports whether a release must read its children to see if the expected images have arrived.
func (f *follower) learnsImages() bool {
	if len(f.policy.ExpectImages) > 0 && f.status.Reason == result.ReasonImageNotSeen {
		return true
	}
	return slices.ContainsFunc(f.dependents, (*follower).learnsImages)
}

// isOutOfReach reports whether the target is a release whose members are in a cluster that the run cannot read.
func (f *follower) isOutOfReach() bool {
	return f.reading.Release != nil && f.reading.Release.Elsewhere != nil && !f.awaited().ReadsElsewhere
}

func (f *follower) releaseOutOfReach() *follower {
	if f.isOutOfReach() {
		return f
	}
	if child := workload.Find(f.children, func(child *follower) bool { return child.releaseOutOfReach() != nil }); child != nil {
		return child.releaseOutOfReach()
	}
	return nil
}

// refuseHiddenImage ends the wait for an image that only a cluster out of reach could show.
func (f *follower) refuseHiddenImage() {
	if f.status.Reason != result.ReasonImageNotSeen || !f.knowsImages() {
		return
	}
	remote := f.releaseOutOfReach()
	hidden := workload.Find(f.policy.ExpectImages, func(expected string) bool { return !slices.Contains(f.images.expected, expected) })
	if remote == nil || hidden == "" {
		return
	}
	f.status.Verdict = result.Verdict{Outcome: result.Error, Reason: result.ReasonCannotJudge, Message: fmt.Sprintf(
		"the gate cannot look for image %s, since the objects of %s are in another cluster (%s); pass --destination-context, or --revision in place of --expect-image",
		hidden, remote.label(), remote.reading.Release.Elsewhere.Name)}
}
