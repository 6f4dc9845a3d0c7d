// Package engine takes a run from observations to its result.
//
// It does no I/O and reads no clock. A driver feeds it inputs with their times, carries out its requests
// and calls Tick when asked to, so a live run and the replay of its recording take the same steps.
//
// The run goes through the stages of its plan (stages.go). Each target has a follower (follower.go), which reads
// it through a view of the store, asks its tracker for a verdict, confirms that verdict and explains it.
package engine

import (
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/shutdown"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// never is a time that no run reaches.
const never time.Duration = 1<<63 - 1

// Engine is one run. Its times count from the run's start.
type Engine struct {
	settings Settings
	catalog  workload.Catalog

	now      time.Duration
	store    store
	requests Requests
	warnings warnings
	// variables holds those that the driver has been told of.
	variables map[Variable]bool

	targets  targets
	plan     plan
	analysis analysisState
	streams  logStreams
	command  commandState
	// fetches numbers the requests for a fresh read.
	fetches    int
	treatments map[treatmentKey]*treatmentEntry
	// destinationName is what the releases call the cluster that [Settings.Destination] is used for.
	destinationName string
	// behindSince is when the driver fell behind the cluster's changes, or never.
	behindSince time.Duration
	// clockStopped is what the last milestone about the clock said.
	clockStopped bool

	// culprit is the first target that failed.
	culprit *follower
	// ending is set once the run is decided. Its targets may still be looking for causes.
	ending *ending
}

// New starts a run, with its first requests ready. Targets that come with their object are not requested:
// the driver must supply those as Loaded observations.
func New(settings Settings, catalog workload.Catalog, at time.Duration) *Engine {
	e := &Engine{
		settings:    settings,
		catalog:     catalog,
		now:         at,
		store:       newStore(),
		variables:   map[Variable]bool{},
		treatments:  map[treatmentKey]*treatmentEntry{},
		targets:     targets{byQuery: map[kube.Query]*follower{}, imageUsers: map[string]int{}},
		plan:        plan{stages: slices.Clone(settings.Stages), shown: result.StageRollout},
		behindSince: never,
	}
	if e.plan.current().Kind == Deploy {
		e.command.step = readingBefore
	}
	e.settings.Targets = nil
	e.settings.Skipped = nil
	e.addTargets(Found{Targets: settings.Targets, Skipped: settings.Skipped, Warnings: settings.Warnings})
	if e.ending == nil {
		e.enterStage(0)
	}
	e.advance()
	return e
}

// Requests returns what has been asked for since the last call.
func (e *Engine) Requests() Requests {
	requests := e.requests
	e.requests = Requests{}
	return requests
}

// Handle takes in one input. Every tick that is due by then must have been run.
func (e *Engine) Handle(at time.Duration, input Input) {
	e.setTime(at)
	switch {
	case input.Observed != nil:
		e.observed(input.Observed)
	case input.Found != nil:
		e.found(*input.Found)
	case input.Classified != nil:
		e.classified(*input.Classified)
	case input.CommandEnded != nil:
		e.commandEnded(*input.CommandEnded)
	case input.Analysis != nil:
		e.measured(*input.Analysis)
	case input.Promoted:
		e.promotionAnswered(ptr.Deref(input.NotPromoted, nil))
	case input.Behind != nil:
		e.setBehind(*input.Behind)
	case input.Stop != nil:
		e.stop(*input.Stop, input.Stop.Outcome, shutdown.Diagnose)
	}
	e.advance()
}

// Next returns when Tick is due, if ever.
func (e *Engine) Next() (time.Duration, bool) {
	next := e.targets.nextWake()
	if e.ending == nil {
		next = min(next, e.timeoutAt(), e.worstOutage().endsAt, e.stageRules().wakeAt(e))
	}
	return max(next, e.now), next != never
}

// Tick acts on the time limits that have been reached.
func (e *Engine) Tick(at time.Duration) {
	e.setTime(at)
	for i, wake := range e.targets.wakes {
		if wake <= e.now {
			e.targets.all[i].step()
		}
	}
	if e.ending == nil {
		e.checkLimits()
	}
	e.advance()
}

// Done reports whether the result is ready.
func (e *Engine) Done() bool {
	return e.ending != nil && e.targets.allIn(finished)
}

// Stage is the part of the run that is under way.
func (e *Engine) Stage() result.Stage { return e.plan.shown }

// Known reports whether a query has been answered.
func (e *Engine) Known(q kube.Query) bool {
	entry := e.store.entries[q]
	return entry != nil && entry.answered()
}

// after adds without overflow, since a limit may be as large as the user likes.
func after(start, length time.Duration) time.Duration { return start + min(length, never-start) }

func (e *Engine) setTime(at time.Duration) {
	at = max(at, e.now)
	if !e.blind() {
		e.plan.seenFor += at - e.now
	}
	e.now = at
}

func (e *Engine) observed(event *kube.Observation) {
	if event.Type == kube.Notice {
		e.warn(event.Message)
		return
	}
	if event.Type == kube.Lost {
		e.targets.firstSightIsOld = true
	}
	entry, urgent := e.store.apply(e.now, event)
	// A reader may let go of the entry when it is told.
	for _, f := range slices.Clone(entry.readers) {
		if urgent {
			f.step()
		} else {
			f.stepSoon()
		}
	}
}

func (e *Engine) fetch(entry *entry) {
	if !entry.fetching {
		e.fetches++
		entry.fetching = true
		entry.fetchNumber = e.fetches
		entry.fetchedAt = e.now
		e.requests.Fetch = append(e.requests.Fetch, entry.query)
	}
}

func (e *Engine) show(update result.Update) {
	update.Elapsed = e.now
	update.Stage = e.plan.shown
	e.requests.Updates = append(e.requests.Updates, update)
}

func (e *Engine) reach(kind result.MilestoneKind, followers ...*follower) {
	milestone := result.Milestone{Kind: kind, Elapsed: e.now}
	for _, f := range followers {
		milestone.Targets = append(milestone.Targets, f.result())
	}
	e.requests.Milestones = append(e.requests.Milestones, milestone)
}
