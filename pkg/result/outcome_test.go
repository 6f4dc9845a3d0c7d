package result_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Pipelines match on these words and numbers, so none may ever change.
func TestExitCodes(t *testing.T) {
	for code, outcome := range []result.Outcome{
		"Succeeded", "Failed", "Invalid", "DeadlineExceeded", "TimedOut", "Paused", "Superseded",
		"AnalysisFailed", "Inconclusive", "Error", "Progressing", "Unreachable",
	} {
		assert.Equal(t, code, outcome.ExitCode(), outcome)
	}
	assert.Equal(t, 130, result.Outcome("Cancelled").ExitCode())
	assert.Equal(t, 9, result.Outcome("").ExitCode(), "an unknown outcome must not pass")
}
