package render

import (
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
)

func (w *markdownWriter) analysis() {
	if len(w.metrics) == 0 {
		return
	}
	w.add("### Analysis")
	shown, more := first(w.metrics, w.rows)
	compared, others := splitCompared(shown)
	w.comparisons(compared)
	rows := mapped(others, func(m namedMetric) []string {
		passes := prefixed("passes if ", safe.Code(m.SuccessCondition, w.text))
		fails := prefixed("fails if ", safe.Code(m.FailureCondition, w.text))
		return []string{
			code(m.label),
			m.tone().Emoji() + " " + w.escape(words.MetricStatus(m.Metric)),
			phrase.Join("; ", passes, fails),
			words.Measured(m.Metric),
			words.Chart(m.Metric, chartWidth),
			safe.Code(words.Latest(m.Metric), maxValue),
		}
	})
	w.table([]string{"Metric", "Result", "Condition", "Measurements", "Chart", "Latest"}, rows)
	w.leftOut(more, "more metric")
	shown, _ = first(w.metrics, w.sections)
	for i, m := range shown {
		switch {
		case repeatsMessage(shown, i):
		case m.tone() <= words.Warning:
			w.failedMetric(m)
		case len(m.Measurements) > 0:
			w.folded("Measurements of "+m.label, func() { w.measurements(m) })
		}
	}
}

func (w *markdownWriter) failedMetric(m namedMetric) {
	w.add("#### " + code(m.label) + ": " + w.escape(words.MetricStatus(m.Metric)))
	w.add(w.escape(m.Message))
	query, _ := first(safe.Lines(m.Query, w.text), w.logLines)
	if len(query) > 0 {
		w.add(safe.Fence("text", query))
	}
	w.measurements(m)
	w.listCauses(m.Causes)
}

func (w *markdownWriter) measurements(m namedMetric) {
	rows := mapped(listedMeasurements(m.Metric), func(one listedMeasurement) []string {
		verdict := words.PhaseTone(one.Phase).Emoji() + " " + w.escape(string(one.Phase))
		if one.deciding {
			verdict += " **← decided it**"
		}
		return []string{clock(one.StartedAt), safe.Code(one.Value, maxValue), verdict, safe.Markdown(one.Message, w.text/2)}
	})
	w.table([]string{"Time (UTC)", "Value", "Result", "Message"}, rows)
}
