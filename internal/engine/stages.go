package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// checks is the state of what follows the rollout.
type checks struct {
	ledger    analysis.Ledger
	analysing bool
	soaked    time.Duration
	// closing is set once only a last look at the targets remains.
	closing bool
	// culprit is the first target that failed.
	culprit *follow
	// blamed says that the run's verdict is the culprit's, whose message is not whole until it has its causes.
	blamed bool
	// leftover is the verdict on the targets that have none when the run ends.
	leftover result.Verdict
}

// advance moves the run on as far as it can go.
func (e *Engine) advance() {
	if e.verdict != nil {
		return
	}
	if !e.sighted && !e.beginJudging() {
		return
	}
	if e.endOnFailure() {
		return
	}
	if e.settings.AnalysisDuring && e.all((*follow).pinned) {
		e.startAnalysis()
	}
	if e.keepsWatching() && e.all(func(f *follow) bool { return f.passing || f.phase == finished && f.passed() }) {
		e.runChecks()
	}
	if !e.endOnFailure() && !e.keepsWatching() && e.all(func(f *follow) bool { return f.phase == finished }) {
		e.verdict = new(e.summary())
	}
}

// beginJudging waits for a first sight of every target, so that their watches can be shared and an
// expected image bound to those that use its repository.
func (e *Engine) beginJudging() bool {
	if !e.all(func(f *follow) bool { return f.holds[0].entry.answered() }) {
		return false
	}
	images, known := e.imagesInUse()
	if !known {
		return false
	}
	e.sighted = true
	everywhere := slices.Concat(images...)
	for i, f := range e.follows {
		policy := e.settings.Policy
		policy.AppearTimeout = max(policy.AppearTimeout-e.now, min(policy.AppearTimeout, 1))
		policy.ExpectImages = slices.DeleteFunc(slices.Clone(policy.ExpectImages), func(expected string) bool {
			return !image.UsesRepository(images[i], expected) && image.UsesRepository(everywhere, expected)
		})
		f.tracker, f.waited = progress.New(policy), e.delayed
		f.step()
	}
	return true
}

// imagesInUse returns each target's images, if any is expected. It reports false while a target may yet appear.
func (e *Engine) imagesInUse() ([][]string, bool) {
	images, known := make([][]string, len(e.follows)), true
	if len(e.settings.Policy.ExpectImages) == 0 || len(e.follows) == 1 {
		return images, true
	}
	for i, f := range e.follows {
		v := &view{follow: f, brief: true}
		_, reading, _ := f.readThrough(v) // An error is met again when the target is judged.
		f.subscribe(v)
		images[i], f.wake = reading.Images, never
		switch limit := e.settings.Policy.AppearTimeout; {
		case !v.whole():
			f.load(v)
			known = false
		case reading.Missing && e.now < limit && !e.settings.Once:
			f.watch(v, false)
			f.wake, known, e.delayed = limit, false, true
		}
	}
	return images, known
}

func (e *Engine) endOnFailure() bool {
	if verdict, certain := e.checks.ledger.Verdict(); e.checks.analysing && certain && verdict.Outcome != result.Succeeded && e.checks.culprit == nil {
		e.stop(verdict, result.Progressing, explanation)
		return true
	}
	culprit := e.checks.culprit
	patient := (e.settings.KeepGoing || e.settings.Once) && e.stage == result.StageRollout
	if culprit == nil || patient && !e.all(func(f *follow) bool { return f.passing || f.phase >= explaining }) {
		return false
	}
	e.stop(culprit.status.Verdict, result.Progressing, explanation)
	return true
}

// keepsWatching reports whether a target that passes must stay watched.
func (e *Engine) keepsWatching() bool {
	return (e.settings.Analysis || e.settings.Soak > 0) && !e.checks.closing && e.verdict == nil
}

func (f *follow) pinned() bool {
	return f.phase >= explaining || f.status.State != "" && f.status.State != result.StateWaiting && f.reading.Fresh
}

// runChecks is called while every target passes.
func (e *Engine) runChecks() {
	if e.stage == result.StageRollout {
		for _, f := range e.follows {
			if f.passing {
				f.tracker.Guard()
			}
		}
		if e.settings.Analysis {
			e.stage, e.requests.RolloutDone = result.StageAnalysis, true
			e.startAnalysis()
		}
	}
	if verdict, certain := e.checks.ledger.Verdict(); e.settings.Analysis && (!certain || verdict.Outcome != result.Succeeded) {
		return
	}
	if e.settings.Soak > 0 && e.stage != result.StageSoak {
		e.stage = result.StageSoak
		e.update(result.Update{Note: fmt.Sprintf("soaking for %s", e.settings.Soak)})
	}
	if e.checks.soaked >= e.settings.Soak {
		e.checks.closing = true
		for _, f := range e.follows {
			f.step()
		}
	}
}

func (e *Engine) startAnalysis() {
	if e.checks.analysing {
		return
	}
	e.checks.analysing, e.requests.StartAnalysis = true, &analysis.Subject{}
	if len(e.follows) == 1 {
		f := e.follows[0]
		e.requests.StartAnalysis = &analysis.Subject{Namespace: f.target.Namespace, Name: f.target.Name, Revision: f.status.Revision}
	}
}

func (e *Engine) measured(event *analysis.Event) {
	if e.verdict == nil {
		e.checks.ledger.Apply(*event)
		e.update(result.Update{Analysis: new(e.checks.ledger.Report())})
	}
}

// soakEnd is never unless the soak is running, which it does not while anything is out of sight.
func (e *Engine) soakEnd() time.Duration {
	if e.stage != result.StageSoak || e.checks.soaked >= e.settings.Soak || len(e.store.lost) > 0 {
		return never
	}
	return after(e.now, e.settings.Soak-e.checks.soaked)
}
