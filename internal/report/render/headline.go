package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var titles = map[result.Outcome]string{
	result.Failed:           "the rollout did not go through",
	result.Invalid:          "the input was refused",
	result.DeadlineExceeded: "the rollout stalled",
	result.TimedOut:         "the gate stopped waiting",
	result.Paused:           "the rollout waits for a person",
	result.Superseded:       "another revision took over",
	result.AnalysisFailed:   "a metric failed",
	result.Inconclusive:     "the analysis could not decide",
	result.Error:            "the gate has no verdict to give",
	result.Progressing:      "the rollout is not finished",
	result.Unreachable:      "the cluster did not answer",
	result.Cancelled:        "the gate was stopped",
}

// title is the outcome, with its meaning for a reader who does not know the outcomes.
func (s story) title() string {
	meaning := titles[s.Outcome]
	switch {
	case s.pauseAccepted():
		meaning += ", and the step passes"
	case s.Outcome == result.DeadlineExceeded && slices.Contains(notArrived, s.Reason):
		meaning = "the release did not arrive"
	}
	return words.Join(": ", string(s.Outcome), meaning)
}

// notArrived holds the reasons of a wait in which the awaited release was never seen.
var notArrived = []string{"ImageNotSeen", "RevisionNotSeen"}

func (s story) pauseAccepted() bool { return s.Outcome == result.Paused && s.ExitCode == 0 }

// headline is the run's message, with the top cause if the message does not give it.
func (s story) headline() string {
	headline := cmp.Or(s.Message, s.Reason)
	if s.ExitCode == 0 || len(s.subjects) == 0 || len(s.subjects[0].Causes) == 0 {
		return headline
	}
	t := s.subjects[0]
	switch top := t.Causes[0]; {
	case top.Reason == string(s.Outcome), strings.Contains(headline, top.Reason):
		return headline
	case !strings.Contains(headline, top.Message):
		return headline + "; " + words.Join(": ", t.label, top.Reason, top.Message)
	case len(s.Clusters) > 0:
		// A fleet's message already ends in brackets.
		return headline
	default:
		return headline + " (" + top.Reason + ")"
	}
}

// unlessTold is text, or nothing if the run's message has said it.
func (s story) unlessTold(text string) string {
	if strings.Contains(safe.Line(s.Message, maxMessage), safe.Line(text, maxMessage)) {
		return ""
	}
	return text
}

// footer gives the facts that a script would act on.
func (s story) footer() string {
	return words.Join(", ", fmt.Sprintf("Exit code %d", s.ExitCode), prefixed("reason ", s.Reason), "after "+words.Seconds(s.DurationSeconds))
}
