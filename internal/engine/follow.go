package engine

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// reread is how often a step that should end by itself is read again, so that its reader can find it overdue.
const reread = 30 * time.Second

// phase is how far a follow has come.
type phase int

const (
	watching phase = iota
	// confirming is while everything is read afresh, since a verdict must not rest on a watch that may
	// have gone silent or on pods that lag behind their workload.
	confirming
	// explaining is while events and logs are read.
	explaining
	finished
)

// follow takes one target to its verdict.
type follow struct {
	engine  *Engine
	target  workload.Target
	reader  workload.Reader
	tracker *progress.Tracker

	phase phase
	holds []hold
	wake  time.Duration
	// waited is set once any time has passed since the view was loaded.
	waited bool
	// passing says that the target has passed, and stays watched for the sake of an analysis or a soak.
	passing bool
	// giveUpAt is when the run stops waiting for this target's confirmation or causes.
	giveUpAt time.Duration
	// statusDueAt is when a new object must have a status that can be judged.
	statusDueAt time.Duration

	object    *kube.Object
	reading   workload.Reading
	status    progress.Status
	report    report
	departed  departed
	crashLogs crashLogs
}

func newFollow(e *Engine, t workload.Target, catalog workload.Catalog) *follow {
	f := &follow{engine: e, target: t, reader: workload.ReadConventions, wake: never, giveUpAt: never, statusDueAt: never}
	f.target.Object = nil
	for _, kind := range catalog {
		if kind.Group == t.Resource.Group && kind.Kind == t.Kind {
			f.reader = kind.Read
		}
	}
	f.status.Verdict = result.Verdict{Outcome: result.Progressing, Reason: "NotSeen", Message: "not read yet"}
	own := e.store.entry(t.Query())
	own.isTarget = true
	f.subscribe(&view{used: []*entry{own}})
	return f
}

// step is called whenever anything that the target depends on has changed, the time included.
func (f *follow) step() {
	f.keepCrashLog()
	switch {
	case f.phase == finished:
	case f.phase == explaining:
		f.explain()
	case f.engine.now >= f.giveUpAt:
		f.abandon(f.engine.checks.leftover)
	case f.tracker != nil:
		f.judge()
	}
}

func (f *follow) judge() {
	e := f.engine
	f.wake = f.giveUpAt
	v, err := f.read()
	f.subscribe(v)
	since, lost, missed := v.blindSince()
	if lost || missed {
		f.status = f.tracker.Unseen(instant(e.now), instant(since))
	}
	switch {
	case lost:
		f.phase, f.waited = watching, true
		f.await(v)
		f.publish()
		return
	case !v.whole():
		f.await(v)
		return
	case err != nil:
		f.cannotJudge(v, err)
		return
	}
	f.observe()
	switch {
	case f.status.Outcome != result.Progressing:
		f.decide(v)
	case e.settings.Once && f.status.Reason != progress.ReasonConfirming:
		f.conclude()
	case e.verdict != nil:
		f.abandon(e.checks.leftover)
	default:
		f.carryOn(v)
	}
}

// await gets the lookups that have no answer yet.
func (f *follow) await(v *view) {
	if f.engine.settings.Once {
		f.load(v)
	} else {
		f.watch(v, false)
	}
}

func (f *follow) observe() {
	e := f.engine
	if e.settings.Once {
		f.status = f.tracker.ObserveOnce(instant(e.now), f.reading.Snapshot)
	} else {
		f.status = f.tracker.Observe(instant(e.now), f.reading.Snapshot)
	}
	if f.reading.Missing && f.status.Outcome == result.Error && f.target.Namespace != "" {
		f.status.Message += " in namespace " + f.target.Namespace
	}
	for _, warnings := range [][]string{f.reading.Warnings, f.status.Warnings} {
		for _, warning := range warnings {
			e.warn(f.label() + ": " + warning)
		}
	}
	f.noteReading()
}

func (f *follow) carryOn(v *view) {
	// If a fresh read overturned a verdict, the watches had missed something.
	overturned := f.phase == confirming && !v.fetching()
	f.watch(v, overturned)
	f.readCrashLog()
	f.phase, f.waited, f.passing = watching, true, false
	if next := f.status.Next; !next.IsZero() {
		f.wake = min(f.wake, after(f.engine.now, next.Sub(instant(f.engine.now))))
	}
	if f.status.State == result.StateRunning {
		f.wake = min(f.wake, after(f.engine.now, reread))
	}
	f.publish()
}

// decide acts on a verdict of the tracker's, once it is sure.
func (f *follow) decide(v *view) {
	e := f.engine
	stays := f.passed() && !f.reading.Batch && e.keepsWatching()
	// A finished Job may be deleted at once, and would be gone by a second look.
	final := f.reading.Batch && (f.reading.Phase == progress.Complete || f.reading.Phase == progress.Failed)
	if stays && f.passing || !final && f.waited && !f.confirmed(v) {
		return
	}
	if !stays {
		f.conclude()
		return
	}
	f.watch(v, false)
	f.phase, f.waited, f.passing = watching, true, true
	f.publish()
}

// confirmed starts a fresh read of the view, unless one is under way, and reports whether it has ended.
func (f *follow) confirmed(v *view) bool {
	if f.phase == watching {
		f.phase, f.passing = confirming, false
		for _, en := range v.used {
			if !en.refused() {
				f.engine.fetch(en)
			}
		}
	}
	return !v.fetching()
}

// passed reports whether the verdict lets the pipeline go on.
func (f *follow) passed() bool {
	return f.status.Outcome == result.Succeeded ||
		f.status.Outcome == result.Paused && f.engine.settings.Policy.OnPause == progress.PauseSucceed
}
