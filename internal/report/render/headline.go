package render

import (
	"cmp"
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// title is the outcome and its meaning, with the reason of the top cause.
func (s summary) title() string {
	title := phrase.Join(": ", string(s.Outcome), s.meaning())
	if reason := s.topReason(); reason != "" {
		return fmt.Sprintf("%s (%s)", title, reason)
	}
	return title
}

// topReason is that of the culprit's top cause, where it says more than the outcome.
func (s summary) topReason() string {
	culprit := s.culprit()
	if culprit == nil || s.ExitCode == 0 {
		return ""
	}
	if findings := culprit.findings(); len(findings) > 0 && !restates(findings[0].Reason, s.Outcome) {
		return findings[0].Reason
	}
	if !restates(culprit.Reason, s.Outcome) {
		return culprit.Reason
	}
	return ""
}

// meaning explains the outcome to a reader who does not know the outcomes.
func (s summary) meaning() string {
	switch s.Outcome {
	case result.Succeeded:
		return s.withoutPods()
	case result.Failed:
		if s.Reason == result.ReasonRollbackFailed || s.Reason == result.ReasonRollbackRefused {
			return "not everything was restored"
		}
		return "the rollout did not go through"
	case result.Invalid:
		return "the input was refused"
	case result.DeadlineExceeded:
		if neverArrived(s.Reason) {
			return "the release did not arrive"
		}
		return "the rollout stalled"
	case result.TimedOut:
		return "the gate stopped waiting"
	case result.Paused:
		if s.Passed() {
			return "the rollout waits for a person, and the step passes"
		}
		return "the rollout waits for a person"
	case result.Superseded:
		return "another revision took over"
	case result.AnalysisFailed:
		return "a metric failed"
	case result.Inconclusive:
		return "the analysis could not decide"
	case result.Error:
		return "the gate has no verdict to give"
	case result.Progressing:
		return "the rollout is not finished"
	case result.Unreachable:
		return "the cluster did not answer"
	case result.Cancelled:
		return "the gate was stopped"
	default:
		return ""
	}
}

// withoutPods qualifies a pass that says nothing about the release, because no replica was wanted.
func (s summary) withoutPods() string {
	const untested = "no pod of this revision ran"
	idle := filter(s.targets, func(t namedTarget) bool {
		return t.Outcome == result.Succeeded && t.Reason == result.ReasonScaledToZero
	})
	switch len(idle) {
	case 0:
		return ""
	case len(s.targets):
		return untested
	case 1:
		return untested + " for " + idle[0].label
	default:
		return fmt.Sprintf("%s for %d of the %d targets", untested, len(idle), len(s.targets))
	}
}

// neverArrived says that the wait ended before the awaited release was seen.
func neverArrived(reason string) bool {
	return reason == result.ReasonImageNotSeen || reason == result.ReasonRevisionNotSeen
}

// restates says that a reason adds nothing to its outcome.
func restates(reason string, outcome result.Outcome) bool {
	switch reason {
	case "", string(outcome), result.ReasonComplete:
		return true
	case result.ReasonProgressDeadlineExceeded:
		return outcome == result.DeadlineExceeded
	default:
		return false
	}
}

func (s summary) headline() string { return cmp.Or(s.Message, s.Reason) }

// footer gives the facts that a script would act on, and where they hold.
func (s summary) footer() string {
	return phrase.Join(", ",
		fmt.Sprintf("Exit code %d", s.ExitCode),
		prefixed("reason ", s.Reason),
		"after "+words.Seconds(s.DurationSeconds),
		prefixed("in cluster ", words.Cluster(s.Cluster)),
	)
}
