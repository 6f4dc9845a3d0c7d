package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var titles = map[result.Outcome]string{
	result.Failed:           "the rollout did not go through",
	result.Invalid:          "the input was refused",
	result.DeadlineExceeded: "the rollout stalled",
	result.TimedOut:         "the limit was reached",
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
func (s story) title() string { return words.Join(": ", string(s.Outcome), titles[s.Outcome]) }

// headline is the run's message, with the top cause if the message does not give it.
func (s story) headline() string {
	headline := cmp.Or(s.Message, s.Reason)
	if s.ExitCode == 0 || len(s.subjects) == 0 || len(s.subjects[0].Causes) == 0 {
		return headline
	}
	for _, t := range s.subjects {
		if len(t.Causes) > 0 && (strings.Contains(headline, t.Causes[0].Reason) || len(s.Clusters) > 0 && strings.Contains(headline, t.Causes[0].Message)) {
			return headline
		}
	}
	switch top := s.subjects[0].Causes[0]; {
	case top.Reason == string(s.Outcome):
		return headline
	case strings.Contains(headline, top.Message):
		return headline + " (" + top.Reason + ")"
	default:
		return headline + " (" + words.Join(": ", top.Reason, top.Message) + ")"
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

