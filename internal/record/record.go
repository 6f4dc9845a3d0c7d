// Package record writes and reads recordings: a run's settings and then its inputs, as JSON Lines.
//
// The types in wire.go are the file format. Nothing else is serialized, so renaming a field elsewhere
// cannot break a stored file.
package record

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/record/trim"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// Format is the value of the key "format" in the first line of every recording.
	Format = "rollout-gate-recording"
	// version is the one that is written. Every earlier one is read too.
	version = 2
)

// Header is a recording's first line.
type Header struct {
	// At is how long it took to find the targets.
	At       time.Duration
	Settings engine.Settings
	Rules    rules.Set
	// Refusal is the verdict on a run that ended before any waiting. No other line follows.
	Refusal *result.Verdict
	// ExitCode goes with a Refusal that a signal caused.
	ExitCode int
}

// ruleFields holds what the user's rules read, for each resource among the targets that has a rule.
type ruleFields map[kube.Resource]*trim.RuleFields

func (f ruleFields) add(set rules.Set, targets []workload.Target) {
	for _, target := range targets {
		i := slices.IndexFunc(set, func(rule rules.Rule) bool {
			return rule.Group == target.Resource.Group && rule.Kind == target.Kind
		})
		if i >= 0 && f[target.Resource] == nil {
			f[target.Resource] = trim.FieldsOf(set[i])
		}
	}
}

// CheckRules refuses a rule that reads the data of a Secret or a ConfigMap. No recording holds that, so the
// replay could pass what the run failed.
func (h *Header) CheckRules() error {
	byResource := ruleFields{}
	byResource.add(h.Rules, h.Settings.Targets)
	for resource, fields := range byResource {
		if trim.HoldsUserData(resource) && fields.ReadsData() {
			return fmt.Errorf("a rule reads the data of %s, which is never recorded, so the run cannot be replayed", resource)
		}
	}
	return nil
}

// Line is any later line: an input, or the requests that the run had just made.
type Line struct {
	// At counts from the start of the run.
	At time.Duration
	engine.Input
	// Fetch and Follow tell a replay which answers are on their way.
	Fetch  []kube.Query
	Follow []kube.Query
	// End marks the last line.
	End bool
	// Warnings came after the verdict, from cleaning up. They are on the last line.
	Warnings []string
	// ExitCode is what the run exits with if its outcome is Cancelled. Zero leaves it as it was.
	ExitCode int
}
