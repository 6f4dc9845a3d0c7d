package render

import (
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// MaxSummary keeps a summary small enough to be posted as a comment on a pull request.
const MaxSummary = 60_000

// maxNotes bounds the lists that are beside the point, such as warnings.
const maxNotes = 20

// detail is how much of a result a summary shows.
type detail struct {
	// rows bounds each table and list, and sections the targets and the metrics that are told in full.
	rows, sections, causes, logLines int
	// text bounds one message or log line, in bytes.
	text int
}

// A summary takes the first level of detail at which it fits.
var levels = []detail{
	{rows: 100, sections: 10, causes: 5, logLines: 200, text: 1000},
	{rows: 50, sections: 5, causes: 3, logLines: 20, text: 500},
	{rows: 20, sections: 2, causes: 2, logLines: 10, text: 300},
	{rows: 5, sections: 1, causes: 1, logLines: 5, text: 160},
}

// Markdown is the summary, in at most limit bytes. It is empty if not even the verdict fits.
func Markdown(r *result.Result, limit int) []byte {
	s := tell(r)
	for _, level := range levels {
		if text := (&page{story: s, detail: level}).whole(); len(text) <= limit {
			return text
		}
	}
	least := page{story: s, detail: levels[len(levels)-1]}
	least.verdict()
	if text := least.bytes(); len(text) <= limit {
		return text
	}
	return nil
}

// page is a Markdown summary in the making.
type page struct {
	story
	detail
	blocks []string
}

func (p *page) whole() []byte {
	p.verdict()
	if service, ok := p.service(); ok {
		p.serving(service)
	}
	if len(p.Clusters) > 0 {
		p.clusterTable()
	} else {
		p.targetTable()
	}
	p.troubles()
	p.analysis()
	p.warnings()
	p.timeline()
	p.nextSteps()
	p.skipped()
	p.add("_" + p.escape(p.footer()) + "._")
	return p.bytes()
}

func (p *page) add(block string) {
	if block != "" {
		p.blocks = append(p.blocks, block)
	}
}

func (p *page) bytes() []byte { return []byte(strings.Join(p.blocks, "\n\n") + "\n") }

func (p *page) escape(text string) string { return safe.Markdown(text, p.text) }

func (p *page) message(text string) string { return p.escape(abridge(text, p.text)) }

func (p *page) verdict() {
	p.add(fmt.Sprintf("## %s %s\n%s", words.OutcomeTone(p.Outcome).Emoji(), p.escape(p.title()), p.message(p.headline())))
}

func (p *page) serving(s service) {
	p.add(words.Join(": ", "**"+s.verdict+"**", p.escape(s.evidence)) + ".")
}

// table takes cells that are already escaped, and leaves out the columns in which all are empty.
func (p *page) table(header []string, rows [][]string) {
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
	p.add(strings.Join(lines, "|\n") + "|")
}

func anyFilled(rows [][]string, column int) bool {
	for _, row := range rows {
		if row[column] != "" {
			return true
		}
	}
	return false
}

func (p *page) list(items []string, more int) {
	if more > 0 {
		items = append(items, fmt.Sprintf("and %d more", more))
	}
	p.add("- " + strings.Join(items, "\n- "))
}

func (p *page) targetTable() {
	shown, more := first(p.subjects, p.rows)
	rows := make([][]string, len(shown))
	for i, t := range shown {
		rows[i] = []string{
			safe.Code(words.Name(t.Target), maxName), p.escape(t.Namespace), t.tone().Emoji() + " " + p.escape(status(t.Target)),
			p.escape(t.Revision), p.escape(standing(t.Target)), servingCell(t.Target), timeSpent(t.Target),
		}
	}
	p.table([]string{"Target", "Namespace", "Outcome", "Revision", "Replicas", "Serving", "Time"}, rows)
	if more > 0 {
		p.add("…" + p.escape(andMore(outcomes(p.subjects[len(shown):]))) + ".")
	}
}

func (p *page) clusterTable() {
	shown, hidden := clustersToShow(p.Clusters, p.rows)
	rows := make([][]string, len(shown))
	for i, cluster := range shown {
		rows[i] = []string{
			p.escape(cluster.Group), safe.Code(cluster.Name, maxName),
			words.ClusterTone(cluster.Status).Emoji() + " " + p.escape(string(cluster.Status)),
			clusterTime(cluster), safe.Markdown(abridge(clusterDetail(cluster), p.text/2), p.text),
		}
	}
	p.table([]string{"Group", "Cluster", "Status", "Time", "Detail"}, rows)
	if len(hidden) > 0 {
		p.add("…" + p.escape(andMore(hidden)) + ".")
	}
}

func (p *page) troubles() {
	troubled := p.troubled()
	shown, more := first(troubled, p.sections)
	for _, t := range shown {
		if p.toldAlready(t, len(troubled)) {
			continue
		}
		p.add("### What happened to " + safe.Code(t.label, maxName))
		p.add(p.escape(p.preamble(t)))
		if len(troubled) > 1 && serves(t.Target) {
			p.serving(serviceOf(t.Target))
		}
		causes, moreCauses := first(t.findings(), p.causes)
		for i := range causes {
			p.cause(&causes[i])
		}
		p.leftOut(moreCauses, "more cause")
	}
	p.leftOut(more, "more affected target")
}

func (p *page) leftOut(count int, noun string) {
	if count > 0 {
		p.add("The result file has " + words.Count(count, noun) + ".")
	}
}

func (p *page) cause(cause *result.Cause) {
	lead := "**" + p.escape(cause.Reason) + "**"
	if cause.Reason == "" {
		lead = "**Cause**"
	}
	if whom := scope(cause); whom != "" {
		lead += " (" + p.escape(whom) + ")"
	}
	p.add(words.Join(": ", lead, p.message(cause.Message)))
	p.add(prefixed("Seen in ", podNames(cause, safe.Code)))
	if lines := safe.Lines(cause.LogTail, p.text); len(lines) > 0 {
		p.add("The log ends with:")
		p.add(safe.Fence("text", last(lines, p.logLines)))
	}
}

func (p *page) warnings() {
	shown, more := first(p.Warnings, min(p.rows, maxNotes))
	if len(shown) == 0 {
		return
	}
	p.add("### Warnings")
	p.list(edit(shown, func(warning *string) { *warning = p.escape(*warning) }), more)
}

func (p *page) nextSteps() {
	advice, rollbacks := p.advice(), p.rollbacks(p.rows)
	if len(advice)+len(rollbacks) == 0 {
		return
	}
	p.add("### What to do next")
	for _, paragraph := range advice {
		p.add(paragraph)
	}
	if len(rollbacks) > 0 {
		p.add(rollbackLead)
		p.add(safe.Fence("sh", rollbacks))
	}
}

func (p *page) skipped() {
	shown, more := first(p.Skipped, p.rows)
	if len(shown) == 0 {
		return
	}
	items := make([]string, len(shown))
	for i, skipped := range shown {
		items[i] = safe.Code(skippedName(skipped), maxName) + ": " + p.escape(skipped.Reason)
	}
	p.add("<details><summary>" + words.Count(len(p.Skipped), "object") + " skipped</summary>")
	p.list(items, more)
	p.add("</details>")
}
