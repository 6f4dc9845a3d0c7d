package render

import (
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// releases says what each target runs, and how that differs from its previous revision.
func (w *markdownWriter) releases() {
	known := filter(w.targets, func(t namedTarget) bool { return len(t.Images)+len(t.Changes) > 0 })
	shown, more := first(known, w.sections)
	if len(shown) == 0 {
		return
	}
	w.add("### What changed")
	for _, t := range shown {
		images, _ := first(t.Images, w.changes)
		w.add(phrase.Join(" uses ", code(t.label), strings.Join(mapped(images, code), ", ")))
		changes, moreChanges := first(t.Changes, w.changes)
		w.table([]string{"Field", "From", "To"}, mapped(changes, func(change result.Change) []string {
			if change.From == "" && change.To == "" {
				return []string{code(change.Field), "not shown", "not shown"}
			}
			return []string{code(change.Field), code(change.From), code(change.To)}
		}))
		w.leftOut(moreChanges, "more change")
	}
	w.leftOut(more, "more target")
}

// phases says how long the pods took over each part of their start.
func (w *markdownWriter) phases() {
	shown, _ := first(filter(w.targets, func(t namedTarget) bool { return len(t.Phases) > 0 }), w.sections)
	var rows [][]string
	for _, t := range shown {
		var name string
		if len(w.targets) > 1 {
			name = code(t.label)
		}
		for _, phase := range t.Phases {
			rows = append(rows, []string{
				name,
				w.escape(words.PodPhase(phase.Name)),
				words.Seconds(phase.MedianSeconds),
				words.Seconds(phase.SlowestSeconds),
				code(phase.SlowestPod),
			})
		}
	}
	if len(rows) > 0 {
		w.add("### Where the time went")
		w.table([]string{"Target", "Phase", "Median", "Slowest", "Slowest pod"}, rows)
	}
}
