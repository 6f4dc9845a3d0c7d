// Package engine takes a run from observations to its result.
//
// It does no I/O and reads no clock. A driver feeds it inputs with their times, carries out its requests
// and calls Tick when asked to, so a live run and the replay of its recording take the same steps.
package engine

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Settings are all that decides a run besides its inputs. Recordings store them as JSON.
type Settings struct {
	StartedAt time.Time         `json:"startedAt"`
	Targets   []workload.Target `json:"targets"`
	Skipped   []result.Skipped  `json:"skipped,omitempty"`
	Warnings  []string          `json:"warnings,omitempty"`
	// Context is the kubeconfig context that a rollback command must name, if any.
	Context string `json:"context,omitempty"`

	Policy progress.Policy `json:"policy"`
	// Once judges the targets as they are, with no waiting.
	Once           bool          `json:"once,omitempty"`
	KeepGoing      bool          `json:"keepGoing,omitempty"`
	Timeout        time.Duration `json:"timeout,omitempty"`
	OutageTimeout  time.Duration `json:"outageTimeout,omitempty"`
	Soak           time.Duration `json:"soak,omitempty"`
	LogLines       int           `json:"logLines"`
	Analysis       bool          `json:"analysis,omitempty"`
	AnalysisDuring bool          `json:"analysisDuring,omitempty"`
}

// Input is one thing that happened. Exactly one field is set.
type Input struct {
	Observed *kube.Observation `json:"observed,omitempty"`
	Analysis *analysis.Event   `json:"analysis,omitempty"`
	// Stop ends the run with this verdict, as a signal does.
	Stop *result.Verdict `json:"stop,omitempty"`
}

// Requests are what the driver is to do.
type Requests struct {
	Fetch, Follow, Drop []kube.Query
	StartAnalysis       *analysis.Subject
	// RolloutDone is to be passed on to the analysis.
	RolloutDone bool
}

// Engine is one run. Its times count from the run's start.
type Engine struct {
	settings       Settings
	onUpdate       func(result.Update)
	manyNamespaces bool

	now      time.Duration
	store    store
	follows  []*follow
	requests Requests
	warnings warnings

	// sighted is set once every target has been read, which is when judging begins.
	sighted bool
	// delayed says that some target was slow to be read, so that the first sight of the others may be old.
	delayed bool
	stage   result.Stage
	checks  checks
	// verdict is set once the run is decided. Its targets may still be looking for causes.
	verdict *result.Verdict
}

// New starts a run, with its first requests ready. Targets that come with their object are not requested:
// the driver must supply those as Loaded events.
func New(settings Settings, catalog workload.Catalog, at time.Duration, onUpdate func(result.Update)) *Engine {
	if onUpdate == nil {
		onUpdate = func(result.Update) {}
	}
	e := &Engine{settings: settings, onUpdate: onUpdate, now: at, store: newStore(), stage: result.StageRollout}
	for _, warning := range settings.Warnings {
		e.warn(warning)
	}
	for _, t := range settings.Targets {
		f := newFollow(e, t, catalog)
		e.follows = append(e.follows, f)
		e.manyNamespaces = e.manyNamespaces || t.Namespace != settings.Targets[0].Namespace
		if t.Object == nil {
			e.fetch(e.store.entry(t.Query()))
		}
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
	case input.Analysis != nil:
		e.measured(input.Analysis)
	case input.Stop != nil:
		e.stop(*input.Stop, input.Stop.Outcome, hastyExplanation)
	}
	e.advance()
}

// Next returns when Tick is due, if ever.
func (e *Engine) Next() (time.Duration, bool) {
	next := never
	for _, f := range e.follows {
		next = min(next, f.wake)
	}
	if e.verdict == nil {
		_, outageEnd := e.worstOutage()
		next = min(next, e.timeoutAt(), outageEnd, e.soakEnd())
	}
	return max(next, e.now), next != never
}

// Tick acts on the time limits that have been reached.
func (e *Engine) Tick(at time.Duration) {
	e.setTime(at)
	for _, f := range e.follows {
		if f.wake <= e.now {
			f.step()
		}
	}
	e.checkLimits()
	e.advance()
}

// Done reports whether the result is ready.
func (e *Engine) Done() bool {
	return e.verdict != nil && e.all(func(f *follow) bool { return f.phase == finished })
}

// Known reports whether a query has been answered.
func (e *Engine) Known(q kube.Query) bool {
	entry := e.store.entries[q]
	return entry != nil && entry.answered()
}

// never is a time that no run reaches.
const never time.Duration = 1<<63 - 1

// after adds without overflow, since a limit may be as large as the user likes.
func after(start, length time.Duration) time.Duration { return start + min(length, never-start) }

// instant gives the trackers a time that no wall clock affects.
func instant(at time.Duration) time.Time { return time.Unix(0, 0).Add(at) }

func (e *Engine) setTime(at time.Duration) {
	at = max(at, e.now)
	if e.soakEnd() != never {
		e.checks.soaked += at - e.now
	}
	e.now = at
}

func (e *Engine) observed(event *kube.Observation) {
	if event.Type == kube.Notice {
		e.warn(event.Message)
		return
	}
	e.delayed = e.delayed || event.Type == kube.Lost
	entry := e.store.apply(e.now, event)
	if e.sighted {
		for _, f := range entry.readersInOrder() {
			f.step()
		}
	}
}

func (e *Engine) fetch(entry *entry) {
	if !entry.fetching {
		entry.fetching = true
		e.requests.Fetch = append(e.requests.Fetch, entry.query)
	}
}

func (e *Engine) all(holds func(*follow) bool) bool {
	for _, f := range e.follows {
		if !holds(f) {
			return false
		}
	}
	return true
}

func (e *Engine) update(update result.Update) {
	update.Elapsed, update.Stage = e.now, e.stage
	e.onUpdate(update)
}
