package render

import (
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	chartWidth      = 20
	maxMeasurements = 10
	maxValue        = 120
)

func (p *page) analysis() {
	if len(p.metrics) == 0 {
		return
	}
	p.add("### Analysis")
	shown, more := first(p.metrics, p.rows)
	rows := make([][]string, len(shown))
	for i, m := range shown {
		rows[i] = []string{
			safe.Code(m.label, maxName), words.MetricTone(m.Metric).Emoji() + " " + p.escape(words.MetricStatus(m.Metric)),
			words.Join("; ", prefixed("passes if ", safe.Code(m.SuccessCondition, p.text)), prefixed("fails if ", safe.Code(m.FailureCondition, p.text))),
			words.Measured(m.Metric), words.Chart(m.Metric, chartWidth), safe.Code(words.Latest(m.Metric), maxValue),
		}
	}
	p.table([]string{"Metric", "Result", "Condition", "Measurements", "Chart", "Latest"}, rows)
	p.leftOut(more, "more metric")
	shown, _ = first(p.metrics, p.sections)
	for _, m := range shown {
		p.metric(m)
	}
}

// metric tells a metric that did not pass in the open, and folds the others away.
func (p *page) metric(m metric) {
	if words.MetricTone(m.Metric) > words.Held {
		if len(m.Measurements) > 0 {
			p.add("<details><summary>Measurements of " + html.EscapeString(safe.Line(m.label, maxName)) + "</summary>")
			p.measurements(m)
			p.add("</details>")
		}
		return
	}
	p.add("#### " + safe.Code(m.label, maxName) + ": " + p.escape(words.MetricStatus(m.Metric)))
	p.add(p.escape(p.unlessTold(m.Message)))
	if query := safe.Lines(m.Query, p.text); len(query) > 0 {
		query, _ = first(query, p.logLines)
		p.add(safe.Fence("text", query))
	}
	p.measurements(m)
}

func (p *page) measurements(m metric) {
	deciding := words.Deciding(m.Metric)
	var rows [][]string
	for i, measurement := range m.Measurements {
		if i < len(m.Measurements)-maxMeasurements && i != deciding {
			continue
		}
		verdict := words.PhaseTone(measurement.Phase).Emoji() + " " + p.escape(string(measurement.Phase))
		if i == deciding {
			verdict += " **← decided it**"
		}
		rows = append(rows, []string{clock(measurement), safe.Code(measurement.Value, maxValue), verdict, safe.Markdown(firstLine(measurement.Message), p.text/2)})
	}
	p.table([]string{"Time (UTC)", "Value", "Result", "Message"}, rows)
	if lines := safe.Lines(decidingOutput(m.Metric), p.text); len(lines) > 0 {
		p.add(safe.Fence("text", last(lines, p.logLines)))
	}
}

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// decidingOutput is what follows the first line of the deciding measurement's message, such as a Job's log.
func decidingOutput(m *result.Metric) string {
	i := words.Deciding(m)
	if i < 0 {
		return ""
	}
	_, rest, _ := strings.Cut(m.Measurements[i].Message, "\n")
	return rest
}

func clock(measurement result.Measurement) string {
	if measurement.StartedAt.IsZero() {
		return ""
	}
	return measurement.StartedAt.UTC().Format(time.TimeOnly)
}

// decision names the measurement that kept a metric from passing, if one did.
func decision(m *result.Metric) string {
	i := words.Deciding(m)
	if i < 0 {
		return ""
	}
	deciding := m.Measurements[i]
	if deciding.Message = firstLine(deciding.Message); strings.Contains(m.Message, deciding.Message) {
		deciding.Message = ""
	}
	return fmt.Sprintf("decided by the measurement%s: %s", prefixed(" at ", clock(deciding)),
		words.Join(", ", strings.TrimSpace(deciding.Value), string(deciding.Phase), deciding.Message))
}
