package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	maxChartTargets = 6
	maxChartRows    = 16
	maxLabel        = 80
)

// stateTag gives a state its color in a Gantt chart. It is empty for a state that is not known.
func stateTag(state result.State) string {
	switch state {
	case result.StateRolling, result.StateRunning, result.StateSettling:
		return "active"
	case result.StateWaiting, result.StatePaused, result.StateQueued:
		return "done"
	case result.StateUnseen:
		return "crit"
	default:
		return ""
	}
}

// timeline draws a bar for each thing that a target did, so that a stall shows as the long one.
func (w *markdownWriter) timeline() {
	targets := filter(w.targets, func(t namedTarget) bool { return len(t.Timeline) > 0 })
	targets, _ = first(targets, min(maxChartTargets, w.sections))
	if len(targets) == 0 {
		return
	}
	axis := "%M:%S"
	if w.DurationSeconds >= time.Hour.Seconds() {
		axis = "%Hh%M"
	}
	lines := []string{"gantt", "dateFormat YYYY-MM-DD HH:mm:ss.SSS", "axisFormat " + axis, "todayMarker off"}
	for _, t := range targets {
		lines = append(lines, "section "+cmp.Or(safe.Mermaid(t.label, maxLabel), "target"))
		lines = append(lines, bars(t, max(4, maxChartRows/len(targets)))...)
	}
	w.add("### Timeline")
	w.add(safe.Fence("mermaid", lines))
}

func bars(t namedTarget, limit int) []string {
	events := filter(t.Timeline, func(e result.Event) bool { return e.State != result.StateEnded })
	end := t.Timeline[len(t.Timeline)-1].ElapsedSeconds
	if len(events) == len(t.Timeline) {
		end = max(end, t.DurationSeconds)
	}
	events = thin(events, limit)
	var lines []string
	for i, event := range events {
		// Starting with a known state keeps a message from being read as one of Mermaid's keywords.
		state := string(event.State)
		tag := stateTag(event.State)
		if tag == "" {
			state = "Other"
			tag = "done"
		}
		until := end
		if i+1 < len(events) {
			until = events[i+1].ElapsedSeconds
		} else if t.tone() == words.Bad {
			tag = "crit"
		}
		label := phrase.Join(" - ", state, safe.Mermaid(event.Message, maxLabel))
		from := event.ElapsedSeconds
		lines = append(lines, fmt.Sprintf("  %s :%s, %s, %s", label, tag, instant(from), instant(max(until, from))))
	}
	tag := "milestone"
	if t.tone() == words.Bad {
		tag = "crit, milestone"
	}
	outcome := safe.Mermaid(string(t.Outcome), maxLabel)
	return append(lines, fmt.Sprintf("  Outcome %s :%s, %s, 0s", outcome, tag, instant(end)))
}

// thin merges the shortest bars into the ones before them, starting with those that change no state.
func thin(events []result.Event, limit int) []result.Event {
	for len(events) > limit {
		changes := func(i int) bool { return events[i].State != events[i-1].State }
		length := func(i int) float64 { return events[i+1].ElapsedSeconds - events[i].ElapsedSeconds }
		least := 1
		for i := 2; i < len(events)-1; i++ {
			if cmp.Or(trueFirst(!changes(i), !changes(least)), cmp.Compare(length(i), length(least))) < 0 {
				least = i
			}
		}
		events = slices.Delete(events, least, least+1)
	}
	return events
}

// instant places elapsed time on a day that starts at zero. Mermaid has no axis for durations.
func instant(seconds float64) string {
	midnight := time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	return midnight.Add(time.Duration(seconds * float64(time.Second))).Format("2006-01-02 15:04:05.000")
}
