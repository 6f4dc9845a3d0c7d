package progress

import (
	"cmp"
	"fmt"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (t *Tracker) waitOutPause(l *look) result.Verdict {
	t.clocks.run(pausedTotal)
	reason, limit := cmp.Or(l.Reason, "Paused"), t.policy.PauseTimeout
	switch length := t.clocks.run(holdClock); {
	case t.rollout.timeout == timeoutAtStart || t.rollout.timeout == timeoutAppeared:
		return deadlineExceeded(reasonDeadline, "it timed out before it was paused: "+l.Timeout.Message)
	case t.policy.OnPause != PauseWait:
		return result.Verdict{Outcome: result.Paused, Reason: reason, Message: "paused: " + l.describe()}
	case limit > 0 && l.expired(length, limit):
		return result.Verdict{Outcome: result.Paused, Reason: result.ReasonPauseTimeout, Message: fmt.Sprintf("still paused after %s: %s", limit, l.describe())}
	}
	return progressing(reason, "paused: "+l.describe())
}

func (t *Tracker) waitInQueue(l *look) result.Verdict {
	t.clocks.run(queuedTotal)
	if length, limit := t.clocks.run(holdClock), t.policy.QueueTimeout; limit > 0 && l.expired(length, limit) {
		return result.Verdict{Outcome: result.TimedOut, Reason: result.ReasonQueueTimeout, Message: fmt.Sprintf("not admitted within %s: %s", limit, l.describe())}
	}
	return progressing(cmp.Or(l.Reason, "Queued"), "queued: "+l.describe())
}
