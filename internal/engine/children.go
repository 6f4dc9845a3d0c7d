package engine

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// adoptChildren makes the children that the reader names part of the run. One that is a target already keeps
// its own policy.
func (f *follower) adoptChildren() {
	e := f.engine
	if !f.status.Awaited || !f.reading.Fresh || e.ending != nil {
		return
	}
	for _, target := range f.reading.Children {
		child := e.targets.byQuery[target.Query()]
		if child == nil {
			child = e.join(target, childPolicy(f.policy))
			child.parent = f
			// What is already in the store may be from before the parent named it.
			child.start(progress.Start{}, child.own.answered())
			child.stepSoon()
		}
		if !slices.Contains(child.dependents, f) && !child.dependsOn(f) {
			f.children = append(f.children, child)
			child.dependents = append(child.dependents, f)
		}
	}
}

// childPolicy leaves out the expectations, which the parent has met on the child's behalf.
func childPolicy(parent progress.Policy) progress.Policy {
	policy := parent
	policy.ExpectImages = nil
	policy.Revision = ""
	policy.AfterRevision = ""
	policy.FirstRevisionOnly = false
	return policy
}

// dependsOn keeps two targets from waiting for each other.
func (f *follower) dependsOn(other *follower) bool {
	return f == other || slices.ContainsFunc(f.children, func(child *follower) bool { return child.dependsOn(other) })
}

// failedChild returns a child whose verdict is a failure, or nil.
func (f *follower) failedChild() *follower {
	return workload.Find(f.children, (*follower).failed)
}

// applyChildren makes the status wait for the children, and fail with any of them.
func (f *follower) applyChildren() {
	if child := f.failedChild(); child != nil {
		f.status.Verdict = child.status.Verdict
		f.status.Message = child.label() + ": " + child.status.Message
		return
	}
	if !f.passed() {
		return
	}
	unfinished := workload.Find(f.children, func(child *follower) bool { return !child.skipped && !child.hasPassed() })
	paused := workload.Find(f.children, func(child *follower) bool { return child.status.Outcome == result.Paused })
	switch {
	case unfinished != nil:
		f.status.Verdict = result.Verdict{Outcome: result.Progressing, Reason: reasonAwaitingChildren, Message: "waiting for " + unfinished.label()}
		f.status.State = result.StateRunning
	case paused != nil:
		f.status.Verdict = paused.status.Verdict
		f.status.Message = paused.label() + ": " + paused.status.Message
	}
}

const reasonAwaitingChildren = "AwaitingChildren"

// awaitsChild reports whether the target would pass but for a child that is still being followed.
func (f *follower) awaitsChild() bool {
	undecided := func(child *follower) bool { return child.phase < passing }
	return f.status.Reason == reasonAwaitingChildren && slices.ContainsFunc(f.children, undecided)
}
