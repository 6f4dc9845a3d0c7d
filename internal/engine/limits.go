package engine

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// LagLimit is how long a driver may be unable to keep up before it must say so.
	LagLimit = time.Second
	// timeoutExplanationTime is short, since --timeout is often only a little below the platform's own limit.
	timeoutExplanationTime = 2 * time.Second
)

func (e *Engine) timeoutAt() time.Duration { return cmp.Or(e.settings.Timeout, never) }

func (e *Engine) behind() bool { return e.behindSince != never }

// blind reports whether any part of the view is known to be old.
func (e *Engine) blind() bool { return len(e.store.lost) > 0 || e.behind() }

// setBehind starts or ends a time that is treated like an outage.
func (e *Engine) setBehind(behind bool) {
	if behind == e.behind() {
		return
	}
	if e.behind() {
		// A list that the server is slow to answer looks the same as a backlog.
		e.store.catchUp.grant(e.behindSince, e.behindSince, e.now)
	}
	e.behindSince = never
	if behind {
		e.behindSince = max(e.now-LagLimit, 0)
	}
	for _, f := range e.targets.all {
		f.step()
	}
}

// fallBehind stops the target's clocks, and judges nothing.
func (f *follower) fallBehind() {
	e := f.engine
	since := max(e.behindSince, f.judgeFrom)
	if f.status.State == result.StateUnseen {
		since = e.now
	}
	f.status = f.tracker.Unseen(e.now, min(since, e.now))
	f.status.Message = "the gate is catching up with the cluster's changes; the clock is stopped"
	f.setPhase(watching)
	f.waited = true
	f.publish()
}

// outage is a time in which the cluster cannot be seen, and the verdict that it leads to.
type outage struct {
	endsAt  time.Duration
	verdict result.Verdict
}

// worstOutage returns the outage whose limit is reached first. If there is none, it ends never.
func (e *Engine) worstOutage() outage {
	worst := outage{endsAt: never}
	if e.behind() && e.settings.OutageTimeout > 0 {
		worst.endsAt = after(e.behindSince, max(e.settings.OutageTimeout, time.Minute))
		worst.verdict = kube.Unavailable.Verdict("the cluster's changes arrive faster than the gate can read them; give it more CPU")
	}
	for en := range e.store.lost {
		limit := en.failure.Class.RetryLimit(e.settings.OutageTimeout, e.store.contacted)
		needed := slices.ContainsFunc(en.readers, func(f *follower) bool { return f.phase < explaining })
		if !needed || limit == 0 {
			continue
		}
		// The message breaks a tie, so that a replay picks the same one.
		endsAt := after(en.lostAt, limit)
		if cmp.Or(cmp.Compare(endsAt, worst.endsAt), cmp.Compare(en.failure.Message, worst.verdict.Message)) < 0 {
			worst = outage{endsAt: endsAt, verdict: en.failure.Class.Verdict(en.failure.Message)}
		}
	}
	return worst
}

func (e *Engine) checkLimits() {
	worst := e.worstOutage()
	if worst.endsAt <= e.now {
		if e.store.contacted {
			worst.verdict.Message = fmt.Sprintf("gave up after %s: %s", phrase.Duration(e.settings.OutageTimeout), worst.verdict.Message)
		}
		e.stop(worst.verdict, worst.verdict.Outcome, 0)
		return
	}
	if e.timeoutAt() > e.now {
		return
	}
	timeout := phrase.Duration(e.settings.Timeout)
	if !e.store.contacted && len(e.targets.all) > 0 {
		message := cmp.Or(worst.verdict.Message, "the API server did not answer within the --timeout of "+timeout)
		e.stop(kube.Unavailable.Verdict(message), result.Unreachable, 0)
		return
	}
	timedOut := result.Verdict{Outcome: result.TimedOut, Reason: result.ReasonTimeout, Message: "not finished within the --timeout of " + timeout}
	if e.plan.current().Kind == FindTargets {
		timedOut.Message = fmt.Sprintf("not started within the --timeout of %s: %s", timeout, e.settings.NoMatch)
	}
	e.stop(timedOut, result.TimedOut, timeoutExplanationTime)
}
