package engine

import (
	"fmt"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Result returns the result of a run that is done.
func (e *Engine) Result() result.Result {
	verdict := *e.verdict
	switch unfinished := e.first(verdict.Outcome); {
	case e.checks.blamed:
		verdict = e.checks.culprit.headline()
	case verdict.Outcome == result.TimedOut && unfinished != nil && unfinished.status.Message != verdict.Message:
		verdict.Message += "; " + unfinished.headline().Message
	}
	r := result.New(verdict, e.settings.StartedAt, e.settings.StartedAt.Add(e.now))
	if verdict.Outcome == result.Paused && e.settings.Policy.OnPause == progress.PauseSucceed {
		r.ExitCode = 0
	}
	r.Warnings, r.Skipped = e.warnings.list(), e.settings.Skipped
	for _, f := range e.follows {
		r.Targets = append(r.Targets, f.result())
	}
	if e.checks.analysing {
		if _, certain := e.checks.ledger.Verdict(); !certain {
			e.checks.ledger.Apply(analysis.Event{Stopped: true})
		}
		r.Analysis = new(e.checks.ledger.Report())
	}
	return r
}

func (e *Engine) first(outcome result.Outcome) *follow {
	if i := slices.IndexFunc(e.follows, func(f *follow) bool { return f.status.Outcome == outcome }); i >= 0 {
		return e.follows[i]
	}
	return nil
}

func (f *follow) headline() result.Verdict {
	verdict := f.status.Verdict
	verdict.Message = f.label() + ": " + verdict.Message
	return verdict
}

// summary is the verdict on a run in which nothing failed.
func (e *Engine) summary() result.Verdict {
	if unfinished := e.first(result.Progressing); unfinished != nil {
		return unfinished.headline()
	}
	measured, _ := e.checks.ledger.Verdict()
	var verdict result.Verdict
	switch paused := e.first(result.Paused); {
	case paused != nil:
		verdict = paused.headline()
	case len(e.follows) == 1:
		verdict = e.follows[0].headline()
	case len(e.follows) > 1:
		verdict = result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonComplete, Message: fmt.Sprintf("all %d targets are complete", len(e.follows))}
	case e.settings.Analysis:
		return measured
	default:
		return result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonNoTargets, Message: "nothing matched, which --allow-empty accepts"}
	}
	if e.settings.Analysis {
		verdict.Message += "; " + measured.Message
	}
	return verdict
}
