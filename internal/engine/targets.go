package engine

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// targets holds the run's followers, with sums that spare each input a pass over all of them.
type targets struct {
	all     []*follower
	byQuery map[kube.Query]*follower
	// wakes holds when each follower must take its next step, by its index in all.
	wakes []time.Duration

	inPhase [phaseCount]int
	// unread counts the sighting followers whose object has not arrived.
	unread int
	// held counts the followers whose clock is stopped, and runningJobs those that are a Job at work.
	held        int
	runningJobs int
	// sampling counts the followers that watch events for early causes, and crashReads the logs read for them.
	sampling   int
	crashReads int
	skipped    int
	// imageUsers counts, for each expected image, the targets that use its repository.
	imageUsers map[string]int

	manyNamespaces bool
	// firstSightIsOld says that some target was slow to be read, so that what is known of the others may be stale.
	firstSightIsOld bool
}

func (t *targets) countIn(phases ...phase) int {
	count := 0
	for _, phase := range phases {
		count += t.inPhase[phase]
	}
	return count
}

func (t *targets) allIn(phases ...phase) bool { return t.countIn(phases...) == len(t.all) }

func (t *targets) nextWake() time.Duration {
	if len(t.wakes) == 0 {
		return never
	}
	return slices.Min(t.wakes)
}

// reported leaves out the targets that were skipped.
func (t *targets) reported() []*follower {
	return slices.DeleteFunc(slices.Clone(t.all), func(f *follower) bool { return f.skipped })
}

// only returns the one target that the user means, or nil if there are several. A custom resource that merely
// stands beside it in a manifest does not count, and nor does a child.
func (t *targets) only() *follower {
	meant := slices.DeleteFunc(t.reported(), func(f *follower) bool { return f.parent != nil })
	if len(meant) > 1 {
		meant = slices.DeleteFunc(meant, func(f *follower) bool { return f.target.Optional || f.kind.Supporting })
	}
	if len(meant) != 1 {
		return nil
	}
	return meant[0]
}

// addTargets takes in the targets that the user asked for. They are judged once all have been seen.
func (e *Engine) addTargets(found Found) {
	for _, warning := range found.Warnings {
		e.warn(warning)
	}
	e.settings.Skipped = append(e.settings.Skipped, found.Skipped...)
	for _, target := range found.Targets {
		f := e.join(target, e.settings.Policy)
		e.targets.unread++
		if target.Object == nil {
			e.fetch(f.own)
		}
	}
	if err := e.bindAwaited(); err != nil {
		invalid := result.Verdict{Outcome: result.Invalid, Reason: result.ReasonInvalidInput, Message: err.Error()}
		e.stop(invalid, invalid.Outcome, 0)
	}
}

// join adds a follower, in the phase sighting.
func (e *Engine) join(target workload.Target, policy progress.Policy) *follower {
	t := &e.targets
	target.Object = nil
	f := &follower{
		engine:   e,
		index:    len(t.all),
		target:   target,
		kind:     kinds.Find(e.catalog, target.Resource.Group, target.Kind),
		policy:   policy,
		own:      e.store.entry(target.Query()),
		reading:  &workload.Reading{},
		giveUpAt: never,
	}
	f.hold.active = e.commandHolds()
	f.hold.since = e.command.startedAt
	f.status.Verdict = result.Verdict{Outcome: result.Progressing, Reason: "NotSeen", Message: "not read yet"}
	t.all = append(t.all, f)
	t.wakes = append(t.wakes, never)
	t.byQuery[target.Query()] = f
	t.inPhase[sighting]++
	t.manyNamespaces = t.manyNamespaces || target.Namespace != t.all[0].target.Namespace
	e.requests.Joined = append(e.requests.Joined, target)

	f.own.essential = true
	f.subscribe(&view{used: []*entry{f.own}})
	// Another target's crash loop may be judged before this Job is.
	f.setRunsJob(target.Resource == kube.Jobs)
	return f
}

// noteFirstSight is the step of a follower that is still sighting.
func (f *follower) noteFirstSight() {
	f.setWake(never)
	if f.own.answered() && !f.sighted {
		f.sighted = true
		f.engine.targets.unread--
	}
}

// beginJudging waits for a first sight of every target, so that their look-ups can share requests and an
// expected image can be bound to those that use its repository.
func (e *Engine) beginJudging() {
	t := &e.targets
	if t.inPhase[sighting] == 0 || t.unread > 0 || e.plan.current().Kind == FindTargets {
		return
	}
	asked := slices.DeleteFunc(slices.Clone(t.all), func(f *follower) bool { return f.phase != sighting })
	images, known := e.imagesInUse(asked)
	if !known {
		return
	}
	for i, f := range asked {
		f.noteImages(images[i])
		start := f.trackerStart()
		start.Waited = e.now
		f.start(start, t.firstSightIsOld)
	}
	for _, f := range asked {
		f.step()
	}
}

// imagesInUse returns each target's images, if any is expected. It reports false while some are unknown.
func (e *Engine) imagesInUse(asked []*follower) ([][]string, bool) {
	images := make([][]string, len(asked))
	if len(e.settings.Policy.ExpectImages) == 0 || len(e.targets.all) == 1 {
		return images, true
	}
	known := true
	appearBy := e.settings.Policy.AppearTimeout
	for i, f := range asked {
		v := f.newView()
		look := f.look(v)
		f.subscribe(v)
		switch {
		case look.err != nil: // It is met again when the target is judged.
		case len(look.reading.Images) > 0:
			images[i] = look.reading.Images
		case !v.whole():
			f.fetchUnanswered(v)
			known = false
		case look.reading.Missing && e.now < appearBy && !e.settings.Once && !e.commandHolds():
			f.watch(v)
			f.setWake(appearBy)
			e.targets.firstSightIsOld = true
			known = false
		}
	}
	return images, known
}

// setRunsJob keeps count of the Jobs at work, and tells the other targets when the last one ends.
func (f *follower) setRunsJob(running bool) {
	t := &f.engine.targets
	if running == f.runsJob {
		return
	}
	f.runsJob = running
	wasRunning := t.runningJobs > 0
	t.runningJobs += sign(running)
	if wasRunning == (t.runningJobs > 0) {
		return
	}
	for _, other := range t.all {
		if other.phase == watching && other.waited && !other.reading.Batch {
			other.stepSoon()
		}
	}
}

// sign counts something in or out.
func sign(in bool) int {
	if in {
		return 1
	}
	return -1
}
