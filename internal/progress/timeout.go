package progress

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// timeoutState is what to make of the controller's own timeout.
type timeoutState int

const (
	timeoutNone timeoutState = iota
	// timeoutInherited was left by an earlier revision.
	timeoutInherited
	// timeoutAtStart was there at first sight. Someone may have mended its cause since.
	timeoutAtStart
	timeoutAppeared
	// timeoutDismissed is one that the gate knows better than.
	timeoutDismissed
)

func (t *Tracker) noteTimeout(l *look, progressed bool) {
	r := t.rollout
	switch {
	case l.Timeout == nil:
		r.timeout = timeoutNone
	case !r.answered && t.staleTimeout:
		r.timeout = timeoutInherited
	case r.timeout == timeoutInherited:
	case l.Timeout.Advisory || progressed:
		r.timeout = timeoutDismissed
	case !r.answered:
		r.timeout = timeoutAtStart
	case r.timeout != timeoutNone:
	case t.policy.ProgressDeadline > 0 || !r.excusedAt.IsZero() && l.now.Sub(r.excusedAt) < t.deadline:
		r.timeout = timeoutDismissed
	default:
		r.timeout = timeoutAppeared
	}
}

func (t *Tracker) controllerTimedOut(l *look) (result.Verdict, bool) {
	switch state, grace := t.rollout.timeout, min(t.policy.FaultGrace, t.deadline); {
	case state == timeoutNone || state == timeoutInherited:
	case state == timeoutDismissed || t.policy.ProgressDeadline > 0:
		l.warn("its controller reports ProgressDeadlineExceeded; the gate goes by its own deadline of %s", t.deadline)
	case state == timeoutAppeared || l.once:
		return deadlineExceeded(reasonDeadline, fmt.Sprintf("its controller saw no progress for %s (%s)", t.deadline, l.describe())), true
	case l.expired(t.clocks.run(stallClock), grace):
		return deadlineExceeded(reasonDeadline, fmt.Sprintf("it had already timed out, and made no progress in another %s (%s)", grace, l.describe())), true
	}
	return result.Verdict{}, false
}
