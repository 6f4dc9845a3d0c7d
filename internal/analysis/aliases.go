package analysis

import "github.com/rollout-gate/rollout-gate/internal/analysis/verdict"

// These names have moved to package verdict.
type (
	Ledger      = verdict.Evaluator
	Event       = verdict.Event
	Subject     = verdict.Subject
	Terms       = verdict.Spec
	MetricTerms = verdict.MetricSpec
	Measured    = verdict.Measured
)
