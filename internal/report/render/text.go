package render

import (
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// maxReleasesInText keeps a run with many targets from ending in pages of images.
const maxReleasesInText = 3

// TextStyle describes the terminal that a summary is for. Its zero value is for a log.
type TextStyle struct {
	Palette words.Palette
	// Width is the number of columns, or zero for no limit.
	Width int
}

// Text is the summary for a terminal or a CI log. It ends with the verdict, since the end is what stays on the screen.
func Text(r *result.Result, style TextStyle) []byte {
	w := textWriter{summary: summarize(r), detail: fullDetail, style: style}
	w.add("", prefixed("Cluster: ", words.Cluster(r.Cluster)))
	w.notes()
	if len(r.Clusters) > 0 {
		w.clusterTable()
	} else {
		w.targetTable()
	}
	w.targetSections()
	w.analysis()
	w.nextSteps()
	w.actions()
	w.verdict()
	return safe.Document([]byte(w.String() + "\n"))
}

// textWriter collects the lines of a plain summary.
type textWriter struct {
	summary
	detail
	style TextStyle
	lines []string
}

func (w *textWriter) String() string { return strings.Join(w.lines, "\n") }

func (w *textWriter) add(indent, text string) {
	if text != "" {
		w.lines = append(w.lines, indent+safe.Line(text, w.text))
	}
}

// addLines takes lines that are already visible.
func (w *textWriter) addLines(indent string, lines []string) {
	for _, line := range lines {
		w.lines = append(w.lines, indent+line)
	}
}

// gap starts a paragraph.
func (w *textWriter) gap() {
	if len(w.lines) > 0 && w.lines[len(w.lines)-1] != "" {
		w.lines = append(w.lines, "")
	}
}

func (w *textWriter) leftOut(indent string, count int, noun string) {
	if count > 0 {
		w.add(indent, "and "+phrase.Count(count, noun))
	}
}

func (w *textWriter) actions() {
	w.gap()
	for _, line := range w.actionLines(w.sections) {
		w.add("", line)
	}
}

func (w *textWriter) verdict() {
	w.gap()
	// A message about bad input may point at a place on its own lines.
	w.addLines("", last(safe.Lines(w.headline(), maxMessage), w.logLines))
	w.add("", w.serving().sentence())
	tone := words.OutcomeTone(w.Outcome)
	w.lines = append(w.lines, w.style.Palette.Paint(tone, tone.Mark()+" "+safe.Line(w.title(), maxName)))
}

// table leaves out empty columns, and then as many of the optional ones as it takes to fit the screen.
func (w *textWriter) table(header []string, rows [][]string, optional ...string) {
	if len(rows) == 0 {
		return
	}
	cells := [][]string{header}
	for _, row := range rows {
		cells = append(cells, mapped(row, func(cell string) string { return safe.Line(cell, maxName) }))
	}
	const gutter = 2
	widths := make([]int, len(header))
	total := -gutter
	for column := range header {
		if !anyFilled(rows, column) {
			continue
		}
		for _, row := range cells {
			widths[column] = max(widths[column], uniseg.StringWidth(row[column])+gutter)
		}
		total += widths[column]
	}
	for _, title := range optional {
		if w.style.Width > 0 && total > w.style.Width {
			column := slices.Index(header, title)
			total -= widths[column]
			widths[column] = 0
		}
	}
	w.gap()
	for _, row := range cells {
		var line strings.Builder
		for column, cell := range row {
			if widths[column] > 0 {
				line.WriteString(words.Pad(cell, widths[column]))
			}
		}
		w.lines = append(w.lines, strings.TrimRight(line.String(), " "))
	}
}

func (w *textWriter) targetTable() {
	shown, more := first(w.tableRows(), w.rows)
	rows := mapped(asTree(shown), func(t namedTarget) []string {
		return []string{t.branch + t.label, t.status(), t.Revision, replicasCell(t.Target), timeCell(t.Target)}
	})
	w.table([]string{"TARGET", "OUTCOME", "REVISION", "REPLICAS", "TIME"}, rows, "TIME", "REVISION", "REPLICAS")
	if more > 0 {
		w.add("", andMore(outcomes(w.tableRows()[len(shown):])))
	}
}

func (w *textWriter) clusterTable() {
	shown, hidden := clustersToShow(w.Clusters, w.rows)
	rows := mapped(shown, func(c *result.Cluster) []string {
		return []string{c.Group, c.Name, string(c.Status), clusterTime(c), clusterDetail(c)}
	})
	w.table([]string{"GROUP", "CLUSTER", "STATUS", "TIME", "DETAIL"}, rows)
	if len(hidden) > 0 {
		w.add("", andMore(hidden))
	}
}

// targetSections puts the targets with causes last, where they stay on the screen.
func (w *textWriter) targetSections() {
	others := filter(w.targets, func(t namedTarget) bool { return t.hasRelease() && !t.needsExplaining() && !w.standsForChild(t) })
	others, _ = first(others, maxReleasesInText)
	for _, t := range others {
		w.gap()
		w.add("", t.label)
		w.release(t)
	}

	several := len(w.affectedWorkloads()) > 1
	shown, more := first(w.explained(), w.sections)
	for _, t := range shown {
		w.gap()
		w.add("", phrase.Join(": ", t.heading(), t.lead()))
		w.release(t)
		if several {
			w.add("  ", servingOf(t.Target).sentence())
		}
		w.listCauses("  ", t.findings())
	}
	w.leftOut("", more, "more affected target")
}

func (w *textWriter) release(t namedTarget) {
	w.add("  images: ", strings.Join(t.Images, ", "))
	changes, more := first(t.Changes, w.changes)
	for _, change := range changes {
		w.add("  changed: ", words.Change(change))
	}
	w.leftOut("  ", more, "more change")
	medians := mapped(t.Phases, func(phase result.PodPhase) string {
		return words.PodPhase(phase.Name) + " " + words.Seconds(phase.MedianSeconds)
	})
	w.add("  median pod: ", strings.Join(medians, ", "))
}

func (w *textWriter) listCauses(indent string, causes []result.Cause) {
	shown, more := first(causes, w.causes)
	for _, cause := range shown {
		w.add(indent, phrase.Join(": ", cause.Reason, cause.Message))
		w.add(indent+"  ", words.Scope(&cause))
		w.addLines(indent+"  | ", last(safe.Lines(cause.LogTail, w.text), w.logLines))
	}
	w.leftOut(indent, more, "more cause")
}

func (w *textWriter) analysis() {
	shown, more := first(w.metrics, w.rows)
	compared, others := splitCompared(shown)
	w.comparisons(compared)
	rows := mapped(others, func(m namedMetric) []string {
		return []string{
			m.label,
			words.MetricStatus(m.Metric),
			words.Measured(m.Metric),
			words.Chart(m.Metric, chartWidth),
			safe.Line(words.Latest(m.Metric), maxValue/3),
			words.Condition(m.Metric),
		}
	})
	w.table([]string{"METRIC", "RESULT", "MEASUREMENTS", "CHART", "LATEST", "CONDITION"}, rows, "CONDITION", "CHART")
	w.leftOut("", more, "more metric")
	shown, _ = first(w.metrics, w.sections)
	for i, m := range shown {
		if m.tone() > words.Warning || repeatsMessage(shown, i) {
			continue
		}
		w.gap()
		w.add("", phrase.Join(": ", "metric "+m.label, m.Message))
		w.add("  query: ", m.Query)
		w.add("  ", decision(m.Metric))
		w.listCauses("  ", m.Causes)
	}
}

func (w *textWriter) notes() {
	w.add("Skipped ", skippedCounts(w.Skipped))
	warnings, more := first(w.Warnings, maxNotes)
	for _, warning := range warnings {
		w.add("Warning: ", warning)
	}
	w.leftOut("", more, "more warning")
}

func (w *textWriter) nextSteps() {
	w.gap()
	w.addLines("", w.advice())
	for _, note := range w.noRollbackNotes(w.sections) {
		w.add("", note)
	}
	w.rollback(w.rollbackScript(w.rows))
}

func (w *textWriter) rollback(script []string) {
	if len(script) > 0 {
		w.add("", rollbackLead)
		w.addLines("  ", script)
	}
}
