package gate_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/fleet"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The first release wrote these states and results. Never change them.
func TestStoredFleetsKeepTheirVerdicts(t *testing.T) {
	for name, want := range map[string]result.Outcome{
		"succeeded": result.Succeeded,
		"failed":    result.Failed,
		"killed":    result.Progressing,
	} {
		path := "testdata/fleet-v1/" + name
		plan, err := fleet.LoadPlan(path + "-plan.yaml")
		require.NoError(t, err)
		state, err := fleet.LoadState(path + "-state.json")
		require.NoError(t, err)
		advice, err := plan.Next(state, state.Release, time.Date(2026, time.December, 29, 11, 0, 0, 0, time.UTC))
		require.NoError(t, err)
		assert.Equal(t, want, advice.Outcome, name)

		// A run that is killed leaves no result.
		if want != result.Progressing {
			assert.Equal(t, want, readStoredResult(t, path+"-result.json").Outcome, name)
		}
	}
}
