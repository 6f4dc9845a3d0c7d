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
	for _, held := range f.holds {
		if held.entry.failing() && len(e.store.lost) == 0 {
			e.warn(held.entry.failure.Message + "; the report has less detail")
		}
	}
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
		if unseen := f.status.State == "" || f.status.State == result.StateUnseen; unseen && outcome.Outcome != result.Progressing {
			f.status.Message = outcome.Message
		}
		f.status.Outcome = outcome.Outcome
	}
	f.conclude()
}

func (f *follow) explain() {
	e := f.engine
	// What is wrong with another revision explains nothing.
	if f.status.Outcome != result.Succeeded && f.status.Awaited && f.object != nil {
		v := &view{follow: f}
		f.report.causes = diagnose.Causes(v, f.object, f.departed.restore(f.reading), e.settings.LogLines)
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
		} else {
			verdict.Message = withCause(verdict.Message, f.report.causes[0])
		}
	}
	f.believePods()
	f.phase, f.wake = finished, never
	f.release(func(hold) bool { return true })
	f.object, f.reading.Members, f.reading.Pods, f.tracker = nil, nil, nil, nil
	f.departed, f.crashLogs = nil, crashLogs{}
	f.publish()
}

// believePods corrects the counts of a status that has not yet caught up with the pods that decided the verdict.
func (f *follow) believePods() {
	r := &f.reading
	if r.Counts == nil || len(r.Pods) == 0 {
		return
	}
	ready, readyOld := 0, 0
	for _, pod := range r.Pods {
		if pod.Ready && !pod.Terminating {
			if ready++; !pod.Updated {
				readyOld++
			}
		}
	}
	if f.passed() {
		r.Replicas.Ready, r.Replicas.Available = max(r.Replicas.Ready, ready), max(r.Replicas.Available, r.Counts.UpdatedAvailable+readyOld)
		return
	}
	r.Replicas.Ready, r.Replicas.Available, r.Serving = min(r.Replicas.Ready, ready), min(r.Replicas.Available, ready), r.Serving && ready > 0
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
