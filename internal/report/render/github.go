package render

import (
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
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
		text := value.Of(r)
		if value.Name == revisionName {
			// --after-revision needs the whole list, and only a results folder is too small for it.
			text = revisions(r, maxStepRevision)
		}
		out = fmt.Appendf(out, "%s=%s\n", value.Name, text)
	}
	return out
}

// Annotations are the only workflow commands that the gate prints: an error for the run, one for each further
// target or metric that failed, and warnings.
func Annotations(r *result.Result) []byte {
	a := annotations{counts: map[string]int{}}
	if r.ExitCode != 0 {
		a.addFailures(summarize(r))
	}
	for _, warning := range r.Warnings {
		a.add("warning", "rollout-gate", warning)
	}
	return a.out
}

type annotations struct {
	out []byte
	// counts are by level.
	counts map[string]int
}

func (a *annotations) addFailures(s summary) {
	a.add("error", s.title(), phrase.Join("\n", s.headline(), s.serving().sentence()))
	for _, t := range s.targets {
		findings := t.findings()
		switch {
		case t.culprit || len(s.targets) == 1:
		case t.tone() == words.Bad:
			a.add("error", t.label+": "+string(t.Outcome), t.Message)
		case len(findings) > 0:
			a.add("warning", t.label+": "+findings[0].Reason, findings[0].Message)
		}
	}
	failed := filter(s.metrics, func(m namedMetric) bool { return m.tone() == words.Bad })
	if len(failed) == 1 && s.culprit() == nil {
		// The run's own annotation is about this metric.
		return
	}
	for _, m := range failed {
		text := phrase.Join("\n", m.Message, words.Condition(m.Metric), decision(m.Metric))
		a.add("error", "metric "+m.label+": "+string(m.Phase), text)
	}
}

func (a *annotations) add(level, title, text string) {
	a.counts[level]++
	if a.counts[level] > maxAnnotations {
		return
	}
	title = safe.Console(safe.Line(title, maxName))
	lines := mapped(safe.Lines(text, maxAnnotationText), safe.Console)
	text = safe.Clip(strings.Join(lines, "\n"), maxAnnotationText)
	a.out = fmt.Appendf(a.out, "::%s title=%s::%s\n",
		level, annotationProperty.Replace(title), annotationText.Replace(text))
}
