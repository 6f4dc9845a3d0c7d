package engine

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A parent passes only when its children have, and fails with any of them. What is particular to the children of
// a release is in release.go.

const reasonAwaitingChildren = "AwaitingChildren"

// adoptChildren makes the children that the reader names part of the run.
func (f *follower) adoptChildren() {
	switch {
	case f.engine.ending != nil:
	case f.reading.Release != nil:
		f.handDownHeads()
		f.followRelease()
	case !f.kind.Release:
		f.adoptNamed()
	}
}

// adoptNamed is for a parent that is no release. A child that is a target already is on hold until the parent has
// the awaited revision, since what it shows until then is from before the deploy. Any other joins only then.
func (f *follower) adoptNamed() {
	holding := f.release.pending
	f.release.pending = !f.status.Awaited || !f.reading.Fresh
	for _, target := range f.reading.Children {
		target.Destination = f.target.Destination
		known := f.engine.targets.byQuery[target.Query()] != nil
		if !known && f.release.pending {
			continue
		}
		if child, isNew := f.adopt(target); isNew && known {
			child.putOnHold()
			holding = true
		}
	}
	if holding && !f.release.pending {
		f.readChildrenAgain()
	}
}

func (f *follower) readChildrenAgain() {
	for _, child := range f.children {
		child.readAgain()
	}
}

// adopt returns the child, and whether it is new to this parent. One that is a target already keeps its own policy.
// It returns nil for one that would close a cycle.
func (f *follower) adopt(target workload.Target) (*follower, bool) {
	e := f.engine
	child := e.targets.byQuery[target.Query()]
	switch {
	case child == nil:
		child = e.join(target, childPolicy(e.settings.Policy))
		child.parent = f
		// What is already in the store may be from before the parent named it.
		child.start(child.trackerStart(), child.own.answered())
		if f.hold.active {
			child.putOnHold()
		}
		child.stepSoon()
	case slices.Contains(child.dependents, f):
		return child, false
	case child == f:
		return nil, false
	case child.dependsOn(f):
		e.warn(f.label() + " and " + child.label() + " are in a cycle, each a part of the other, so each is judged once")
		return nil, false
	}
	f.children = append(f.children, child)
	child.dependents = append(child.dependents, f)
	return child, true
}

// childPolicy leaves out the expectations, which the parent has met on the child's behalf.
func childPolicy(policy progress.Policy) progress.Policy {
	policy.ExpectImages = nil
	policy.Revision = ""
	policy.AfterRevision = ""
	policy.FirstRevisionOnly = false
	return policy
}

// trackerStart holds the target until it has its manifest's images, unless the user has named others.
func (f *follower) trackerStart() progress.Start {
	if !f.policy.ExpectManifest || len(f.policy.ExpectImages) > 0 {
		return progress.Start{}
	}
	return progress.Start{ManifestImages: f.target.ManifestImages}
}

// disown lets go of a child, which leaves the run unless something else wants it.
func (f *follower) disown(child *follower) {
	f.children = slices.DeleteFunc(f.children, func(other *follower) bool { return other == child })
	child.dependents = slices.DeleteFunc(child.dependents, func(other *follower) bool { return other == f })
	switch {
	case child.parent == nil:
		child.readAgain()
	case len(child.dependents) == 0:
		child.drop()
	default:
		child.parent = child.dependents[0]
		child.readAgain()
	}
}

// drop takes a target that turned out to be no part of the deploy out of the run, with its children.
func (f *follower) drop() {
	e := f.engine
	for _, child := range slices.Clone(f.children) {
		f.disown(child)
	}
	delete(e.targets.byQuery, f.target.Query())
	f.noteImages(nil)
	if !f.skipped {
		f.withdraw()
	}
}

// dependsOn keeps two targets from waiting for each other.
func (f *follower) dependsOn(other *follower) bool {
	return f == other || slices.ContainsFunc(f.children, func(child *follower) bool { return child.dependsOn(other) })
}

// failedChild returns a child whose verdict is a failure, or nil. A parent that has failed by itself has none.
func (f *follower) failedChild() *follower {
	if f.release.failed {
		return nil
	}
	return workload.Find(f.children, (*follower).failed)
}

// applyChildren makes the status wait for the children, and fail with any of them.
func (f *follower) applyChildren() {
	if child := f.failedChild(); child != nil {
		f.failWith(child)
		return
	}
	if !f.passed() {
		return
	}
	unfinished := workload.Find(f.children, f.waitsFor)
	paused := workload.Find(f.children, func(child *follower) bool { return child.status.Outcome == result.Paused })
	switch {
	case f.release.problem.Outcome != "":
		f.status.Verdict = f.release.problem
	case f.release.unclassified:
		f.awaitChildren("looking up the kinds of its objects")
	case unfinished != nil:
		f.awaitChildren("waiting for " + unfinished.label())
	case paused != nil:
		f.failWith(paused)
	}
}

// waitsFor is for a parent that would pass. A release that is paused will not end the hold of its children, so it
// waits only for those that it has set to work.
func (f *follower) waitsFor(child *follower) bool {
	if f.status.Outcome == result.Paused && f.release.pending && child.hold.active {
		return child.phase < passing && (!child.hold.looked || child.atWork())
	}
	return !child.skipped && !child.hasPassed()
}

func (f *follower) failWith(child *follower) {
	f.status.Verdict = child.status.Verdict
	f.status.Message = child.label() + ": " + child.status.Message
}

func (f *follower) awaitChildren(message string) {
	f.status.Verdict = result.Verdict{Outcome: result.Progressing, Reason: reasonAwaitingChildren, Message: message}
	f.status.State = result.StateRunning
}

// awaitsChild reports whether the target has a child that is still being followed, and nothing else to wait for.
func (f *follower) awaitsChild() bool {
	waitsForThem := f.status.Reason == reasonAwaitingChildren || f.release.childAtWork || f.engine.settings.Once
	undecided := func(child *follower) bool { return child.phase < passing }
	return waitsForThem && (f.release.unclassified || slices.ContainsFunc(f.children, undecided))
}

// awaitsSightOfChild reports whether a child has yet to be read, which could explain its parent's failure.
func (f *follower) awaitsSightOfChild() bool {
	unread := func(child *follower) bool { return child.phase < passing && !child.hold.looked }
	return f.engine.ending == nil && (f.release.unclassified || slices.ContainsFunc(f.children, unread))
}

// leaveChildren ends the children that only this parent, which has its verdict, was waiting for.
func (f *follower) leaveChildren() {
	f.release.failed = f.failed() && f.failedChild() == nil
	if f.engine.ending != nil {
		return // The end of the run winds them up.
	}
	wanting := func(parent *follower) bool { return parent.phase < explaining }
	for _, child := range slices.Clone(f.children) {
		followedOn := f.engine.settings.KeepGoing && !child.hold.active && !child.hold.hook
		switch {
		case child.phase >= passing || followedOn:
		case f.passed():
			f.leaveAtPause(child)
		case child.parent == nil || slices.ContainsFunc(child.dependents, wanting):
			child.readAgain()
		default:
			child.leave()
		}
	}
}

// leaveAtPause takes a child that has no verdict out of a run that accepts its release's pause.
func (f *follower) leaveAtPause(child *follower) {
	f.disown(child)
	if child.skipped {
		target := child.target
		f.release.skipped = append(f.release.skipped, result.Skipped{Kind: target.Kind, Namespace: target.Namespace, Name: target.Name, Reason: "its release is paused"})
	}
}

// leave ends a child whose parent has ended. One that its parent never came to touch has nothing to report.
func (f *follower) leave() {
	f.catchUp()
	if f.hold.hook && f.report.uid == "" {
		f.withdraw()
		return
	}
	if len(f.early.causes) > 0 && f.status.Outcome == result.Progressing {
		f.status.Reason = f.early.causes[0].Reason
	}
	f.conclude()
}

// explainByChildren puts a child's cause into the parent's message. It reports false until the children have theirs.
func (f *follower) explainByChildren() bool {
	if f.passed() {
		return true
	}
	if f.engine.now < f.giveUpAt && slices.ContainsFunc(f.children, func(child *follower) bool { return child.phase == explaining }) {
		return false
	}
	if child := f.failedChild(); child != nil {
		f.failWith(child)
		return true
	}
	if child := f.tellingChild(); child != nil && f.release.failed {
		cause := child.report.causes[0]
		f.status.Message += "; " + withCause(child.label(), cause)
	}
	return true
}

// tellingChild returns a child, or a child's child, whose pods show a cause.
func (f *follower) tellingChild() *follower {
	for _, child := range f.children {
		if len(child.report.causes) > 0 && len(child.report.causes[0].Pods) > 0 {
			return child
		}
		if deeper := child.tellingChild(); deeper != nil {
			return deeper
		}
	}
	return nil
}

// tellParents is for any news of a child, since its parent's clock and counts depend on it.
func (f *follower) tellParents() {
	for _, dependent := range f.dependents {
		dependent.stepSoon()
	}
}

// owningRelease returns the nearest release above the target, or nil.
func (f *follower) owningRelease() *follower {
	parent := f.parent
	for parent != nil && !parent.kind.Release {
		parent = parent.parent
	}
	return parent
}
