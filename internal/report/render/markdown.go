package render

import (
	"fmt"
	"html"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// MaxSummary keeps a summary small enough to be posted as a comment on a pull request.
const MaxSummary = 60_000

// Markdown is the summary, in at most limit bytes. It is empty if not even the verdict fits.
func Markdown(r *result.Result, limit int) []byte {
	s := summarize(r)
	for _, level := range levels {
		w := markdownWriter{summary: s, detail: level}
		w.everything()
		if text := w.bytes(); len(text) <= limit {
			return text
		}
	}
	w := markdownWriter{summary: s, detail: levels[len(levels)-1]}
	w.verdict()
	if text := w.bytes(); len(text) <= limit {
		return text
	}
	return nil
}

// markdownWriter collects the blocks of a Markdown summary.
type markdownWriter struct {
	summary
	detail
	blocks []string
}

func (w *markdownWriter) everything() {
	w.verdict()
	w.addServing(w.serving())
	w.list(mapped(w.actionLines(w.sections), w.escape), 0)
	if len(w.Clusters) > 0 {
		w.clusterTable()
	} else {
		w.targetTable()
	}
	w.affectedTargets()
	w.analysis()
	w.releases()
	w.warnings()
	w.phases()
	w.timeline()
	w.nextSteps()
	w.skipped()
	w.add("_" + w.escape(w.footer()) + "._")
}

func (w *markdownWriter) add(block string) {
	if block != "" {
		w.blocks = append(w.blocks, block)
	}
}

func (w *markdownWriter) bytes() []byte { return []byte(strings.Join(w.blocks, "\n\n") + "\n") }

func (w *markdownWriter) escape(text string) string { return safe.Markdown(text, w.text) }

func code(name string) string { return safe.Code(name, maxName) }

func (w *markdownWriter) verdict() {
	emoji := words.OutcomeTone(w.Outcome).Emoji()
	w.add(fmt.Sprintf("## %s %s\n%s", emoji, w.escape(w.title()), w.escape(w.headline())))
}

func (w *markdownWriter) addServing(s serving) {
	if s.Claim != "" {
		w.add(phrase.Join(": ", "**"+s.Claim+"**", w.escape(s.Evidence)) + ".")
	}
}

// table takes cells that are already escaped, and leaves out the columns in which all are empty.
func (w *markdownWriter) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	lines := make([]string, len(rows)+2)
	for column, title := range header {
		if !anyFilled(rows, column) {
			continue
		}
		lines[0] += "| " + title + " "
		lines[1] += "|---"
		for i, row := range rows {
			lines[i+2] += "| " + row[column] + " "
		}
	}
	w.add(strings.Join(lines, "|\n") + "|")
}

// list takes items that are already escaped.
func (w *markdownWriter) list(items []string, more int) {
	if more > 0 {
		items = append(items, fmt.Sprintf("and %d more", more))
	}
	w.add(prefixed("- ", strings.Join(items, "\n- ")))
}

// folded puts what body adds behind a title that the reader can click.
func (w *markdownWriter) folded(title string, body func()) {
	w.add("<details><summary>" + html.EscapeString(safe.Line(title, maxName)) + "</summary>")
	body()
	w.add("</details>")
}

func (w *markdownWriter) leftOut(count int, noun string) {
	if count > 0 {
		w.add("The result file has " + phrase.Count(count, noun) + ".")
	}
}

func (w *markdownWriter) targetTable() {
	shown, more := first(w.tableRows(), w.rows)
	rows := mapped(asTree(shown), func(t namedTarget) []string {
		return []string{
			t.branch + code(words.Name(t.Target)),
			w.escape(t.Namespace),
			t.tone().Emoji() + " " + w.escape(t.status()),
			w.escape(t.Revision),
			w.escape(replicasCell(t.Target)),
			servingCell(t.Target),
			timeCell(t.Target),
		}
	})
	w.table([]string{"Target", "Namespace", "Outcome", "Revision", "Replicas", "Serving", "Time"}, rows)
	if more > 0 {
		w.add("…" + w.escape(andMore(outcomes(w.tableRows()[len(shown):]))) + ".")
	}
}

func (w *markdownWriter) clusterTable() {
	shown, hidden := clustersToShow(w.Clusters, w.rows)
	rows := mapped(shown, func(cluster *result.Cluster) []string {
		return []string{
			w.escape(cluster.Group),
			code(cluster.Name),
			words.ClusterTone(cluster.Status).Emoji() + " " + w.escape(string(cluster.Status)),
			clusterTime(cluster),
			safe.Markdown(clusterDetail(cluster), w.text/2),
		}
	})
	w.table([]string{"Group", "Cluster", "Status", "Time", "Detail"}, rows)
	if len(hidden) > 0 {
		w.add("…" + w.escape(andMore(hidden)) + ".")
	}
}

func (w *markdownWriter) affectedTargets() {
	several := len(w.affectedWorkloads()) > 1
	shown, more := first(w.explained(), w.sections)
	for _, t := range shown {
		w.add("### What happened to " + code(t.heading()))
		w.add(w.escape(t.lead()))
		if several {
			w.addServing(servingOf(t.Target))
		}
		w.listCauses(t.findings())
	}
	w.leftOut(more, "more affected target")
}

func (w *markdownWriter) listCauses(causes []result.Cause) {
	shown, more := first(causes, w.causes)
	for _, cause := range shown {
		reason := w.escape(cause.Reason)
		if reason == "" {
			reason = "Cause"
		}
		w.add(phrase.Join(": ", "**"+reason+"**", w.escape(cause.Message)))
		w.add(prefixed("Where: ", w.escape(words.Scope(&cause))))
		if lines := safe.Lines(cause.LogTail, w.text); len(lines) > 0 {
			w.add("The log ends with:")
			w.add(safe.Fence("text", last(lines, w.logLines)))
		}
	}
	w.leftOut(more, "more cause")
}

func (w *markdownWriter) warnings() {
	shown, more := first(w.Warnings, min(w.rows, maxNotes))
	if len(shown) > 0 {
		w.add("### Warnings")
		w.list(mapped(shown, w.escape), more)
	}
}

func (w *markdownWriter) nextSteps() {
	blocks := append(w.advice(), mapped(w.noRollbackNotes(w.sections), w.escape)...)
	if script := w.rollbackScript(w.rows); len(script) > 0 {
		blocks = append(blocks, rollbackLead, safe.Fence("sh", script))
	}
	if len(blocks) > 0 {
		w.add("### What to do next")
		w.blocks = append(w.blocks, blocks...)
	}
}

func (w *markdownWriter) skipped() {
	shown, more := first(w.Skipped, w.rows)
	if len(shown) == 0 {
		return
	}
	items := mapped(shown, func(object result.Skipped) string {
		return code(skippedName(object)) + ": " + w.escape(object.Reason)
	})
	w.folded("Skipped "+skippedCounts(w.Skipped), func() { w.list(items, more) })
}
