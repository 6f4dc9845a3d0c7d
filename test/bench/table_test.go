package bench

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// medians are those of several runs, in milliseconds and MiB.
type medians struct{ time, memory float64 }

// inTurn runs two things alternately, so that a change in the machine's load meets both.
func inTurn(rounds int, first, second func() usage) (medians, medians) {
	var times, memories [2][]float64
	for range rounds {
		for i, run := range []func() usage{first, second} {
			used := run()
			times[i] = append(times[i], milliseconds(used.Elapsed))
			memories[i] = append(memories[i], used.peakMiB())
		}
	}
	of := func(i int) medians { return medians{time: median(times[i]), memory: median(memories[i])} }
	return of(0), of(1)
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	return (sorted[(len(sorted)-1)/2] + sorted[len(sorted)/2]) / 2
}

// table is the benchmark's report, in Markdown.
type table struct {
	rows   []string
	missed int
	// notes are figures that have no target.
	notes []string
}

func (t *table) add(met bool, cells ...string) {
	verdict := "met"
	if !met {
		verdict = "MISSED"
		t.missed++
	}
	t.rows = append(t.rows, "| "+strings.Join(append(cells, verdict), " | ")+" |")
}

// ratio adds a row whose target is at most limit times what the figure is compared with.
func (t *table) ratio(work, unit string, figure float64, peer string, peerFigure, limit float64) {
	t.add(figure <= limit*peerFigure, work, amount(figure, unit), peer+": "+amount(peerFigure, unit),
		fmt.Sprintf("%.3g x", figure/peerFigure), fmt.Sprintf("at most %g x", limit))
}

// atMost adds a row with an absolute target. The comparison, which may be empty, is only shown.
func (t *table) atMost(work, unit string, figure float64, comparison string, limit float64) {
	t.add(figure <= limit, work, amount(figure, unit), comparison, "", "at most "+amount(limit, unit))
}

func amount(figure float64, unit string) string {
	return strings.TrimSpace(strings.TrimSuffix(fmt.Sprintf("%.1f", figure), ".0") + " " + unit)
}

func (t *table) String() string {
	const head = "| Work | rollout-gate | Compared with | Result | Target | |\n|---|---|---|---|---|---|"
	return fmt.Sprintf("%s\n%s\n\n%d of %d targets are met.\n%s",
		head, strings.Join(t.rows, "\n"), len(t.rows)-t.missed, len(t.rows), strings.Join(t.notes, "\n"))
}
