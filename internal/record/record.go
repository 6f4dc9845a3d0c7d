// Package record writes and reads recordings: a run's settings and then its inputs, as JSON Lines.
package record

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	format  = "rollout-gate-recording"
	version = 1
)

// Header is a recording's first line.
type Header struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// At is how long it took to find the targets.
	At       time.Duration   `json:"at"`
	Settings engine.Settings `json:"settings"`
	Rules    rules.Set       `json:"rules,omitzero"`
	// Refusal is the verdict on a run that ended before any waiting. No other line follows.
	Refusal *result.Verdict `json:"refusal,omitempty"`
}

// Line is any later line: an input, or the requests that the run had just made.
type Line struct {
	// At counts from the start of the run.
	At time.Duration `json:"at"`
	engine.Input
	// Fetch and Follow tell a replay which answers are on their way.
	Fetch  []kube.Query `json:"fetch,omitempty"`
	Follow []kube.Query `json:"follow,omitempty"`
	// Warnings came after the verdict, from cleaning up. They are on the last line, with End.
	Warnings []string `json:"warnings,omitempty"`
	End      bool     `json:"end,omitempty"`
}
