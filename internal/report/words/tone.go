package words

import "github.com/rollout-gate/rollout-gate/pkg/result"

// Tone is how a reader should take a status. Tones sort by how much attention they need, most first.
type Tone int

// The tones.
const (
	Bad Tone = iota
	Held
	Busy
	Idle
	Good
)

var looks = [...]struct{ emoji, mark, colour string }{
	Bad:  {"❌", "✗", "31"},
	Held: {"⚠️", "!", "33"},
	Busy: {"⏳", "•", "36"},
	Idle: {"⚪", "-", "2"},
	Good: {"✅", "✓", "32"},
}

// Emoji stands for the tone in Markdown.
func (t Tone) Emoji() string { return looks[t].emoji }

// Mark stands for the tone in one column of a terminal.
func (t Tone) Mark() string { return looks[t].mark }

// Palette says whether a stream takes colour.
type Palette bool

// Paint colours text that is already safe.
func (p Palette) Paint(tone Tone, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + looks[tone].colour + "m" + text + "\x1b[0m"
}

// OutcomeTone takes an outcome that it does not know for a failure.
func OutcomeTone(outcome result.Outcome) Tone {
	switch outcome {
	case result.Succeeded:
		return Good
	case result.Progressing:
		return Busy
	case result.Paused, result.Cancelled:
		return Held
	default:
		return Bad
	}
}

// PhaseTone is the tone of an analysis or a measurement.
func PhaseTone(phase result.Phase) Tone {
	switch phase {
	case result.PhaseSuccessful:
		return Good
	case result.PhaseRunning:
		return Busy
	case result.PhasePending:
		return Idle
	case result.PhaseInconclusive:
		return Held
	default:
		return Bad
	}
}

// MetricTone is never Bad for a dry run, or for a metric that was cut short: neither decides anything.
func MetricTone(metric *result.Metric) Tone {
	if metric.Reason == "Stopped" {
		return Idle
	}
	if metric.DryRun {
		return max(PhaseTone(metric.Phase), Held)
	}
	return PhaseTone(metric.Phase)
}

// ClusterTone is the tone of one cluster of a fleet.
func ClusterTone(status result.ClusterStatus) Tone {
	switch status {
	case result.ClusterSucceeded:
		return Good
	case result.ClusterProgressing:
		return Busy
	case result.ClusterToApply, result.ClusterSkip:
		return Idle
	default:
		return Bad
	}
}
