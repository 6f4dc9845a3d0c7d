package engine

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// maxExplained bounds the requests for events and logs when a run ends with many targets unfinished.
const maxExplained = 20

func (e *Engine) timeoutAt() time.Duration { return cmp.Or(e.settings.Timeout, never) }

// worstOutage returns the lost query whose patience ends first, and when.
func (e *Engine) worstOutage() (*entry, time.Duration) {
	var worst *entry
	end := never
	for en := range e.store.lost {
		patience := en.failure.Class.RetryLimit(e.settings.OutageTimeout, e.store.contacted)
		needed := false
		for _, f := range en.readers {
			needed = needed || f.phase < explaining
		}
		if at := after(en.lostAt, patience); needed && patience > 0 && (at < end || at == end && worst != nil && en.failure.Message < worst.failure.Message) {
			worst, end = en, at
		}
	}
	return worst, end
}

func (e *Engine) checkLimits() {
	switch worst, end := e.worstOutage(); {
	case end <= e.now:
		verdict := worst.failure.Class.Verdict(worst.failure.Message)
		if e.store.contacted {
			verdict.Message = fmt.Sprintf("gave up after %s: %s", e.settings.OutageTimeout, verdict.Message)
		}
		e.stop(verdict, verdict.Outcome, 0)
	case e.timeoutAt() > e.now:
	case !e.store.contacted && len(e.follows) > 0:
		message := fmt.Sprintf("the API server did not answer within the --timeout of %s", e.settings.Timeout)
		if worst != nil {
			message = worst.failure.Message
		}
		e.stop(result.Verdict{Outcome: result.Unreachable, Reason: result.ReasonAPIUnreachable, Message: message}, result.Unreachable, 0)
	default:
		message := fmt.Sprintf("not finished within the --timeout of %s", e.settings.Timeout)
		// The timeout is often a little short of the platform's own, so the causes cannot take long.
		e.stop(result.Verdict{Outcome: result.TimedOut, Reason: result.ReasonTimeout, Message: message}, result.TimedOut, 2*time.Second)
	}
}

// stop decides the run, unless it has been, and gives its unfinished targets an outcome and some time
// to find their causes.
func (e *Engine) stop(verdict result.Verdict, leftover result.Outcome, allowed time.Duration) {
	if e.verdict == nil {
		// The first failure stands, whatever ends the wait for the others.
		e.verdict, e.checks.blamed = &verdict, e.checks.culprit != nil
		e.checks.leftover = result.Verdict{Outcome: leftover, Reason: verdict.Reason, Message: verdict.Message}
		if leftover == result.Progressing {
			e.checks.leftover.Reason = result.ReasonUnfinished
		}
	}
	explained := 0
	for _, f := range e.follows {
		if f.phase == finished {
			continue
		}
		f.giveUpAt = min(f.giveUpAt, after(e.now, allowed))
		if !f.passing && f.phase == watching {
			if explained++; explained > maxExplained {
				f.giveUpAt = e.now
			}
		}
		f.wake = f.giveUpAt
		switch {
		case f.phase == explaining:
			f.explain()
		// A target that is about to have a verdict of its own may as well get it.
		case leftover == result.Progressing && f.giveUpAt > e.now && (f.phase == confirming || !f.waited && f.tracker != nil):
		default:
			f.abandon(e.checks.leftover)
		}
	}
}
