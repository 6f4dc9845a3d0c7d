package engine

import (
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/diagnose"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// explanation is the time allowed for reading events and logs.
	explanation = 5 * time.Second
	// hastyExplanation leaves time to write the files after a signal.
	hastyExplanation = 500 * time.Millisecond
)

// conclude makes the current status the target's verdict.
func (f *follow) conclude() {
	e := f.engine
	f.passing, f.report.endedAt = false, e.now
	f.status.State, f.status.TimeLeft = result.StateEnded, 0
	f.phase, f.giveUpAt = explaining, min(f.giveUpAt, after(e.now, explanation))
	if !f.passed() && e.checks.culprit == nil && f.status.Outcome != result.Progressing {
		e.checks.culprit = f
	}
	f.explain()
}

// abandon ends a target that has no verdict of its own when the run ends.
func (f *follow) abandon(outcome result.Verdict) {
	if !f.passing {
		if f.status.Outcome != result.Progressing || outcome.Outcome != result.Progressing {
			f.status.Reason = outcome.Reason
		}
		f.status.Outcome = outcome.Outcome
	}
	f.conclude()
}

func (f *follow) explain() {
	e := f.engine
	if f.status.Outcome != result.Succeeded && f.object != nil {
		v := &view{follow: f}
		f.report.causes = diagnose.Causes(v, f.object, &f.reading, e.settings.LogLines)
		if !v.whole() && e.now < f.giveUpAt {
			f.subscribe(v)
			f.load(v)
			f.wake = f.giveUpAt
			return
		}
	}
	if verdict := &f.status.Verdict; verdict.Outcome != result.Succeeded {
		if len(f.report.causes) == 0 {
			f.report.causes = []result.Cause{{Reason: verdict.Reason, Message: verdict.Message, Count: 1, Pods: []string{}}}
		} else if verdict.Outcome != result.Superseded {
			verdict.Message = withCause(verdict.Message, f.report.causes[0])
		}
	}
	f.phase, f.wake = finished, never
	f.release(func(hold) bool { return true })
	f.object, f.reading.Members, f.reading.Pods, f.tracker = nil, nil, nil, nil
	f.publish()
}

// withCause puts the top cause into a message, without saying anything twice.
func withCause(message string, cause result.Cause) string {
	switch {
	case strings.Contains(message, cause.Message):
		return message
	case strings.Contains(message, cause.Reason):
		return message + ": " + cause.Message
	}
	return message + ": " + cause.Reason + ": " + cause.Message
}
