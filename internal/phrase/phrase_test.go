package phrase_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

func TestDurationLeavesOutTrailingZeros(t *testing.T) {
	for _, text := range []string{"0s", "40s", "10m", "1h", "1h10m", "1h0m3s"} {
		duration, err := time.ParseDuration(text)
		require.NoError(t, err)
		require.Equal(t, text, phrase.Duration(duration))
	}
}

func TestCountsAndLists(t *testing.T) {
	require.Equal(t, "1 pod, 0 nodes", phrase.Join(", ", phrase.Count(1, "pod"), "", phrase.Count(0, "node")))
}
