package progress

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// timeoutState is what to make of the controller's own timeout.
type timeoutState int

const (
	timeoutNone timeoutState = iota
	// timeoutInherited was left by an earlier revision.
	timeoutInherited
	// timeoutAtStart was there at first sight. Someone may have fixed its cause since.
	timeoutAtStart
	// timeoutAppeared came during the wait.
	timeoutAppeared
	// timeoutDismissed is contradicted by what the gate saw, or overruled by a deadline that the user chose.
	timeoutDismissed
)

func (t *Tracker) noteTimeout(j *judgement, progressed bool) {
	r := t.rollout
	contradicted := r.lastActivity != nil && j.at-*r.lastActivity < t.deadline.length
	switch {
	case j.Timeout == nil:
		r.timeout = timeoutNone
	case !r.observed && t.inheritsTimeout:
		r.timeout = timeoutInherited
	case r.timeout == timeoutInherited:
	case j.Timeout.Advisory || progressed:
		r.timeout = timeoutDismissed
	case !r.observed:
		r.timeout = timeoutAtStart
	case r.timeout != timeoutNone:
	case t.deadline.overrules || contradicted:
		r.timeout = timeoutDismissed
	default:
		r.timeout = timeoutAppeared
	}
}

func (t *Tracker) controllerTimedOut(j *judgement) (result.Verdict, bool) {
	state := t.rollout.timeout
	switch {
	case state == timeoutNone || state == timeoutInherited:
		return result.Verdict{}, false
	case state == timeoutDismissed || t.deadline.overrules:
		j.warn("its controller reports ProgressDeadlineExceeded; the gate goes by its own deadline of %s", phrase.Duration(t.deadline.length))
		return result.Verdict{}, false
	case state == timeoutAppeared || j.once:
		message := fmt.Sprintf("its controller saw no progress for %s (%s)", t.deadline, j.describe())
		return deadlineExceeded(result.ReasonProgressDeadlineExceeded, message), true
	}
	grace := min(t.policy.FaultGrace, t.deadline.length)
	left := grace - t.clocks.run(stallClock)
	j.endsIn(left)
	message := fmt.Sprintf("it had already timed out, and made no progress in another %s (%s)", phrase.Duration(grace), j.describe())
	return deadlineExceeded(result.ReasonProgressDeadlineExceeded, message), left <= 0
}
