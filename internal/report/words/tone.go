package words

import "github.com/rollout-gate/rollout-gate/pkg/result"

// Tone is how a reader should take a status. Tones sort by how much attention they need, most first.
type Tone int

const (
	// Bad is a failure.
	Bad Tone = iota
	// Warning needs a look, as a pause or an inconclusive metric does.
	Warning
	// Busy is still under way.
	Busy
	// Idle has not started, or was stopped.
	Idle
	// Good is a pass.
	Good
)

var looks = [...]struct{ name, emoji, mark, color string }{
	Bad:     {"bad", "❌", "✗", "31"},
	Warning: {"warning", "⚠️", "!", "33"},
	Busy:    {"busy", "⏳", "•", "36"},
	Idle:    {"idle", "⚪", "-", "2"},
	Good:    {"good", "✅", "✓", "32"},
}

// String is the tone's class in the HTML page.
func (t Tone) String() string { return looks[t].name }

// Emoji stands for the tone in Markdown.
func (t Tone) Emoji() string { return looks[t].emoji }

// Mark stands for the tone in one column of a terminal.
func (t Tone) Mark() string { return looks[t].mark }

// Palette says whether a stream takes color.
type Palette bool

// Paint colors text that is already safe.
func (p Palette) Paint(tone Tone, text string) string {
	if !p || text == "" {
		return text
	}
	return "\x1b[" + looks[tone].color + "m" + text + "\x1b[0m"
}

// OutcomeTone takes an outcome that it does not know for a failure.
func OutcomeTone(outcome result.Outcome) Tone {
	switch outcome {
	case result.Succeeded:
		return Good
	case result.Progressing:
		return Busy
	case result.Paused, result.Cancelled:
		return Warning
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
		return Warning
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
		return max(PhaseTone(metric.Phase), Warning)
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
