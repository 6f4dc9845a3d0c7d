package render

import (
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The runner keeps ten annotations of each level for a step, and 4,096 characters of each.
const (
	maxAnnotations    = 10
	maxAnnotationText = 4000
)

var (
	annotationText     = strings.NewReplacer("%", "%25", "\n", "%0A")
	annotationProperty = strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
)

// StepOutputs is what to append to $GITHUB_OUTPUT.
func StepOutputs(r *result.Result) []byte {
	var out []byte
	for _, value := range Values {
		out = fmt.Appendf(out, "%s=%s\n", value.Name, value.Of(r))
	}
	return out
}

// Annotations are the only workflow commands that the gate prints: an error for the run, one for each
// further target or metric at fault, and the warnings.
func Annotations(r *result.Result) []byte {
	var out []byte
	counts := map[string]int{}
	annotate := func(level, title, text string) {
		if counts[level]++; counts[level] > maxAnnotations {
			return
		}
		lines := edit(safe.Lines(text, maxAnnotationText), func(line *string) { *line = safe.Console(*line) })
		out = fmt.Appendf(out, "::%s title=%s::%s\n", level, annotationProperty.Replace(safe.Console(safe.Line(title, maxName))),
			annotationText.Replace(safe.Clip(strings.Join(lines, "\n"), maxAnnotationText)))
	}
	if r.ExitCode != 0 {
		s := tell(r)
		text := s.headline()
		if service, ok := s.service(); ok {
			text += "\n" + service.String()
		}
		annotate("error", s.title(), text)
		for _, t := range s.subjects {
			if t.tone() == words.Bad && !t.headlined && len(s.subjects) > 1 {
				annotate("error", t.label+": "+string(t.Outcome), t.Message)
			}
		}
		for _, m := range s.metrics {
			if words.MetricTone(m.Metric) == words.Bad && !m.headlined && len(s.metrics) > 1 {
				annotate("error", "metric "+m.label+": "+string(m.Phase), words.Join("\n", m.Message, words.Condition(m.Metric), decision(m.Metric)))
			}
		}
	}
	for _, warning := range r.Warnings {
		annotate("warning", "rollout-gate", warning)
	}
	return out
}
