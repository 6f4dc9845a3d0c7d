package engine

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// This file is the Deploy stage. The targets are read, the driver runs the command while they are on hold, and
// they are searched for again, since the command may have made more.

// CommandEnd is how the deploy command ended.
type CommandEnd struct {
	// Failure is nil if it succeeded.
	Failure *result.Cause
}

type commandStep int

const (
	noCommand commandStep = iota
	readingBefore
	commandRunning
	searchingAfter
	commandSucceeded
	commandFailed
)

type commandState struct {
	step commandStep
	// startedAt is by the cluster's clock.
	startedAt time.Time
	failure   *result.Cause
	// giveUpAt ends the wait for a target that explains the failure.
	giveUpAt time.Duration
}

func (e *Engine) commandHolds() bool {
	return e.command.step != noCommand && e.command.step != commandSucceeded
}

// startCommand waits until it is known what every target was before.
func (e *Engine) startCommand() {
	unread := func(f *follower) bool { return f.phase != finished && (!f.hold.looked || f.release.unclassified) }
	if e.command.step != readingBefore || e.culprit != nil || slices.ContainsFunc(e.targets.all, unread) {
		return
	}
	// Children come after their parents, and a parent has served only if they have.
	for _, f := range slices.Backward(e.targets.all) {
		if before := f.report.before; before != nil {
			before.Served = before.Served && !slices.ContainsFunc(f.children, (*follower).wasNotServing)
		}
	}
	e.command.step = commandRunning
	e.command.startedAt = e.store.clusterTime(e.now, false)
	e.requests.StartCommand = true
}

func (e *Engine) commandEnded(end CommandEnd) {
	e.command.failure = end.Failure
	if e.ending != nil || e.command.step != commandRunning {
		return
	}
	if end.Failure == nil {
		e.command.step = searchingAfter
		e.requests.FindTargets = true
		return
	}
	e.command.step = commandFailed
	e.command.giveUpAt = after(e.now, explanationTime)
	for _, f := range e.targets.all {
		f.readAgain()
	}
}

// foundAfterCommand makes the targets those that the search found, and ends their hold.
func (e *Engine) foundAfterCommand(found Found) {
	e.command.step = commandSucceeded
	kept := map[*follower]bool{}
	added := Found{Skipped: found.Skipped, Warnings: found.Warnings}
	for _, target := range found.Targets {
		if f := e.targets.byQuery[target.Query()]; f != nil {
			kept[f] = true
		} else {
			added.Targets = append(added.Targets, target)
		}
	}
	for _, f := range e.targets.all {
		switch {
		case f.parent != nil:
		case kept[f] || len(f.dependents) > 0:
			f.readAgain()
		default:
			f.drop()
		}
	}
	e.settings.Skipped = nil
	e.addTargets(added)
}

func (e *Engine) commandDone() bool { return e.command.step == commandSucceeded }

func (e *Engine) commandWake() time.Duration {
	if e.command.step == commandFailed {
		return e.command.giveUpAt
	}
	return never
}

// commandFailure gives the targets that the command changed one fresh look, since they may tell more.
func (e *Engine) commandFailure() (result.Verdict, bool) {
	if e.command.step != commandFailed {
		return result.Verdict{}, false
	}
	busy := func(f *follower) bool {
		return f.phase == confirming || f.phase < passing && (f.hold.freshFrom > 0 || f.outdated || f.awaitsSightOfChild())
	}
	verdict := result.Verdict{Outcome: result.Failed, Reason: result.ReasonCommandFailed, Message: e.command.failure.Message}
	return verdict, e.now >= e.command.giveUpAt || !slices.ContainsFunc(e.targets.all, busy)
}

// refuseCommand keeps the command from running where its target could not be judged afterwards.
func (f *follower) refuseCommand(look look) (result.Verdict, bool) {
	switch {
	case f.engine.command.step != readingBefore || f.parent != nil:
	case look.err != nil:
		return f.verdictOf(look.err), true
	case look.reading.Phase == progress.Unknown && look.reading.Reason == result.ReasonForbidden && !look.reading.AcceptedIfEmptyAllowed:
		return result.Verdict{Outcome: result.Error, Reason: look.reading.Reason, Message: look.reading.Message}, true
	}
	return result.Verdict{}, false
}

func (f *follower) noteBaseline() {
	r := f.reading
	if f.engine.command.step == readingBefore && !r.Missing {
		f.report.before = &result.Before{Revision: r.Revision, Served: r.Fresh && r.Phase == progress.Complete && f.podsWork()}
	}
}

func (f *follower) wasNotServing() bool {
	before := f.report.before
	differs := func(declared string) bool {
		return len(f.reading.Images) > 0 && !image.AgreesWithManifest(f.reading.Images, declared)
	}
	return !f.reading.NoReadiness && (before == nil || !before.Served || slices.ContainsFunc(f.target.ManifestImages, differs))
}

// podsWork reports whether no pod that can be read gives the lie to a complete status.
func (f *follower) podsWork() bool {
	broken := func(pod *progress.Pod) bool { return pod.Awaited() && !f.reading.Batch && !pod.Works(f.reading.Now) }
	return !slices.ContainsFunc(f.reading.Pods.All(), broken)
}

// changed reports whether the deploy command changed the target. It is nil where no command ran.
func (f *follower) changed() *bool {
	if f.engine.command.step <= readingBefore {
		return nil
	}
	if release := f.owningRelease(); release != nil && !*release.changed() {
		return new(false)
	}
	return new(f.report.changed || f.hold.hook)
}

// describeCommand adds what the command did to the result.
func (e *Engine) describeCommand(r *result.Result) {
	if e.command.step <= readingBefore {
		return
	}
	r.Command = &result.Command{Failure: e.command.failure}
	if r.Reason == result.ReasonCommandFailed && e.ending.culprit == nil {
		if f := e.mostTelling(result.Progressing); f != nil && len(f.report.causes) > 0 && len(f.report.causes[0].Pods) > 0 {
			r.Message += "; " + withCause(f.qualifiedLabel(), f.report.causes[0])
		}
	}
	// Pipelines retry an Unreachable run as it is, which would deploy a second time.
	if r.Outcome == result.Unreachable {
		r.Outcome = result.Error
		r.ExitCode = r.Outcome.ExitCode()
		r.Message += "; the deploy command had started, so check the rollout with `wait` before running it again"
	}
	changed := func(target result.Target) bool { return *target.Changed }
	if r.Passed() && len(r.Targets) > 0 && !slices.ContainsFunc(r.Targets, changed) {
		r.Message += "; the command changed no target"
	}
}

func (c *commandState) underWay() bool { return c.step == commandRunning || c.step == searchingAfter }
