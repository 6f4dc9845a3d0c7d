package render

import (
	"path"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// comparedWidth is the length of each version's chart, which keeps the table of a comparison within 80 columns.
const comparedWidth = 8

// splitCompared parts the metrics that hold new pods against old ones from the others.
func splitCompared(metrics []namedMetric) (compared, others []namedMetric) {
	for _, m := range metrics {
		if m.Provider == result.ProviderCompare {
			compared = append(compared, m)
		} else {
			others = append(others, m)
		}
	}
	return compared, others
}

// comparedCells are a metric's old and new value, its increase, its allowance and its chart.
func comparedCells(c *result.Comparison) []string {
	if c == nil {
		return make([]string, 5)
	}
	older, newer := words.ComparisonCharts(c, comparedWidth)
	return []string{words.Amount(c.Old, c.Unit), words.Amount(c.New, c.Unit), words.Increase(c), words.Allowed(c), older + " " + newer}
}

// comparedSources says once what each comparison read.
func comparedSources(metrics []namedMetric) []string {
	var sources, lines []string
	for _, m := range metrics {
		// The metrics of one comparison share a prefix, as web/5xx-rate and web/latency-mean do.
		source := path.Dir(m.Name)
		if c := m.Comparison; c != nil && !slices.Contains(sources, source) {
			sources = append(sources, source)
			lines = append(lines, "Compared "+words.Evidence(c)+".")
		}
	}
	return lines
}

// repeatsMessage reports whether an earlier metric says the same, as all of a comparison's do when it has no data.
func repeatsMessage(metrics []namedMetric, index int) bool {
	m := metrics[index]
	return m.Provider == result.ProviderCompare &&
		slices.ContainsFunc(metrics[:index], func(other namedMetric) bool { return other.Message == m.Message })
}

func (w *textWriter) comparisons(metrics []namedMetric) {
	rows := mapped(metrics, func(m namedMetric) []string {
		return append([]string{m.label, words.MetricStatus(m.Metric)}, comparedCells(m.Comparison)...)
	})
	w.table([]string{"METRIC", "RESULT", "OLD", "NEW", "INCREASE", "ALLOWED", "OLD, NEW"}, rows, "ALLOWED", "OLD, NEW")
	for _, line := range comparedSources(metrics) {
		w.add("", line)
	}
}

func (w *markdownWriter) comparisons(metrics []namedMetric) {
	rows := mapped(metrics, func(m namedMetric) []string {
		status := m.tone().Emoji() + " " + w.escape(words.MetricStatus(m.Metric))
		return append([]string{code(m.label), status}, comparedCells(m.Comparison)...)
	})
	w.table([]string{"Metric", "Result", "Old", "New", "Increase", "Allowed", "Chart of old, new"}, rows)
	for _, line := range comparedSources(metrics) {
		w.add(w.escape(line))
	}
}

// versionsChart draws both versions on one time axis. A baseline from before the rollout is to the left of the new.
type versionsChart struct {
	Versions []versionLine
	Values   []tick
	Times    []tick
	Limit    tick
}

type versionLine struct {
	// Name is "old" or "new".
	Name   string
	Points []point
	Lines  []segment
}

// newVersionsChart returns nil if there is nothing to draw.
func newVersionsChart(c *result.Comparison) *versionsChart {
	if c == nil || len(c.OldSeries) == 0 || len(c.NewSeries) == 0 {
		return nil
	}
	older := last(c.OldSeries, 2*maxChartPoints)
	newer := last(c.NewSeries, 2*maxChartPoints)
	limit := words.Limit(c)
	all := slices.Concat(older, newer)
	vertical := scaleOf(append(mapped(all, func(p result.Point) float64 { return p.Value }), 0, limit))
	seconds := func(p result.Point) float64 { return float64(p.At.UnixMilli()) / 1e3 }
	horizontal := scaleOf(mapped(all, seconds))
	mark := func(value float64) tick {
		return tick{At: 100 - vertical.at(value), Label: words.Amount(value, c.Unit)}
	}
	chart := &versionsChart{Values: []tick{mark(vertical.low), mark(vertical.high)}, Limit: mark(limit)}
	slices.SortFunc(all, func(a, b result.Point) int { return a.At.Compare(b.At) })
	for _, p := range []result.Point{all[0], all[len(all)-1]} {
		chart.Times = append(chart.Times, tick{At: horizontal.at(seconds(p)), Label: clock(p.At)})
	}
	draw := func(name string, series []result.Point) versionLine {
		line := versionLine{Name: name}
		for i, p := range series {
			title := phrase.Join(", ", name, clock(p.At), words.Amount(p.Value, c.Unit))
			line.Points = append(line.Points, point{X: horizontal.at(seconds(p)), Y: 100 - vertical.at(p.Value), Title: title})
			if i > 0 {
				line.Lines = append(line.Lines, segment{From: line.Points[i-1], To: line.Points[i]})
			}
		}
		return line
	}
	chart.Versions = []versionLine{draw("old", older), draw("new", newer)}
	return chart
}
