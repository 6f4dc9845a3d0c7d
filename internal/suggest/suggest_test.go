package suggest_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

func TestClosest(t *testing.T) {
	known := []string{"deployment", "deployments", "job", "ds", "statefulset"}
	for word, want := range map[string]string{
		"deploymnet": "deployment", "deplyments": "deployments", "jbo": "job", "stateful-set": "statefulset",
		"banana": "", "d": "", "": "",
	} {
		require.Equal(t, want, suggest.Closest(word, known), word)
	}
}
