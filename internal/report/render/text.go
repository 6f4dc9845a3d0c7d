package render

import (
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Text is the summary for a terminal or a CI log.
func Text(r *result.Result, palette words.Palette) []byte {
	s := sheet{story: tell(r), detail: levels[0]}
	tone := words.OutcomeTone(r.Outcome)
	s.lines = []string{palette.Paint(tone, tone.Mark()+" "+safe.Line(s.title(), maxName))}
	// A message about bad input may point at a place on its own lines.
	s.lines = append(s.lines, s.excerpt("", s.headline(), maxMessage)...)
	if service, ok := s.service(); ok {
		s.add("", service.String())
	}
	if len(r.Clusters) > 0 {
		s.clusterTable()
	} else {
		s.targetTable()
	}
	s.troubles()
	s.analysis()
	s.notes()
	s.nextSteps()
	return safe.Document([]byte(strings.Join(s.lines, "\n") + "\n"))
}

// sheet is a plain summary in the making.
type sheet struct {
	story
	detail
	lines []string
}

func (s *sheet) add(indent, text string) {
	if text != "" {
		s.lines = append(s.lines, indent+abridge(text, s.text))
	}
}

func (s *sheet) gap() { s.lines = append(s.lines, "") }

func (s *sheet) excerpt(indent, text string, limit int) []string {
	return edit(last(safe.Lines(text, limit), s.logLines), func(line *string) { *line = indent + *line })
}

// table leaves out the columns in which all cells are empty.
func (s *sheet) table(header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	var out strings.Builder
	columns := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range slices.Concat([][]string{header}, rows) {
		var cells []string
		for column, cell := range row {
			if anyFilled(rows, column) {
				cells = append(cells, abridge(cell, maxName))
			}
		}
		_, _ = fmt.Fprintln(columns, strings.Join(cells, "\t")) // A strings.Builder cannot fail.
	}
	_ = columns.Flush()
	s.gap()
	for line := range strings.Lines(out.String()) {
		s.lines = append(s.lines, strings.TrimRight(line, " \n"))
	}
}

func (s *sheet) targetTable() {
	shown, more := first(s.subjects, s.rows)
	rows := make([][]string, len(shown))
	for i, t := range shown {
		rows[i] = []string{t.label, status(t.Target), t.Revision, standing(t.Target), timeSpent(t.Target)}
	}
	s.table([]string{"TARGET", "OUTCOME", "REVISION", "REPLICAS", "TIME"}, rows)
	if more > 0 {
		s.add("", andMore(outcomes(s.subjects[len(shown):])))
	}
}

func (s *sheet) clusterTable() {
	shown, hidden := clustersToShow(s.Clusters, s.rows)
	rows := make([][]string, len(shown))
	for i, cluster := range shown {
		rows[i] = []string{cluster.Group, cluster.Name, string(cluster.Status), clusterTime(cluster), clusterDetail(cluster)}
	}
	s.table([]string{"GROUP", "CLUSTER", "STATUS", "TIME", "DETAIL"}, rows)
	if len(hidden) > 0 {
		s.add("", andMore(hidden))
	}
}

func (s *sheet) troubles() {
	troubled := s.troubled()
	shown, more := first(troubled, s.sections)
	for _, t := range shown {
		if s.toldAlready(t, len(troubled)) {
			continue
		}
		s.gap()
		s.add("", words.Join(": ", t.label, s.preamble(t)))
		if len(troubled) > 1 && serves(t.Target) {
			s.add("  ", serviceOf(t.Target).String())
		}
		s.listCauses(t.findings(), "  ")
	}
	s.leftOut("", more, "more affected target")
}

func (s *sheet) listCauses(all []result.Cause, indent string) {
	causes, more := first(all, s.causes)
	for i := range causes {
		cause := &causes[i]
		lead := cause.Reason
		if whom := scope(cause); whom != "" {
			lead += " (" + whom + ")"
		}
		s.add(indent, words.Join(": ", lead, cause.Message))
		s.add(indent+"  ", prefixed("seen in ", podNames(cause, safe.Line)))
		s.lines = append(s.lines, s.excerpt(indent+"  | ", cause.LogTail, s.text)...)
	}
	s.leftOut(indent, more, "more cause")
}

func (s *sheet) leftOut(indent string, count int, noun string) {
	if count > 0 {
		s.add(indent, "and "+words.Count(count, noun))
	}
}

func (s *sheet) analysis() {
	shown, more := first(s.metrics, s.rows)
	rows := make([][]string, len(shown))
	for i, m := range shown {
		rows[i] = []string{
			m.label, words.MetricStatus(m.Metric), words.Measured(m.Metric), words.Chart(m.Metric, chartWidth),
			safe.Line(words.Latest(m.Metric), maxValue/3), words.Condition(m.Metric),
		}
	}
	s.table([]string{"METRIC", "RESULT", "MEASUREMENTS", "CHART", "LATEST", "CONDITION"}, rows)
	s.leftOut("", more, "more metric")
	shown, _ = first(s.metrics, s.sections)
	for _, m := range shown {
		if words.MetricTone(m.Metric) <= words.Held {
			s.gap()
			s.add("", words.Join(": ", "metric "+m.label, s.unlessTold(m.Message)))
			s.add("  query: ", s.unlessTold(m.Query))
			s.add("  ", decision(m.Metric))
			s.lines = append(s.lines, s.excerpt("  | ", decidingOutput(m.Metric), s.text)...)
		}
	}
}

func (s *sheet) notes() {
	if len(s.Warnings)+len(s.Skipped) > 0 {
		s.gap()
	}
	warnings, more := first(s.Warnings, maxNotes)
	for _, warning := range warnings {
		s.add("Warning: ", warning)
	}
	s.leftOut("", more, "more warning")
	skipped, more := first(s.Skipped, maxNotes)
	for _, object := range skipped {
		s.add("Skipped ", skippedName(object)+": "+object.Reason)
	}
	s.leftOut("", more, "more skipped object")
}

func (s *sheet) nextSteps() {
	advice, rollbacks := s.advice(), s.rollbacks(s.rows)
	if len(advice)+len(rollbacks) > 0 {
		s.gap()
	}
	s.lines = append(s.lines, advice...)
	if len(rollbacks) > 0 {
		s.add("", rollbackLead)
		s.lines = append(s.lines, edit(rollbacks, func(command *string) { *command = "  " + *command })...)
	}
}
