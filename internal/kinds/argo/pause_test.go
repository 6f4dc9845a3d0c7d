package argo_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAcceptingAPauseWithoutPods(t *testing.T) {
	table := kindstest.Load(t, "testdata/argo.yaml")[0]
	policy := progress.DefaultPolicy()
	policy.OnPause = progress.PauseSucceed
	for name, want := range map[string]result.Outcome{
		"a preview that only the status describes":                result.Paused,
		"a preview whose ReplicaSet is available":                 result.Paused,
		"a preview whose ReplicaSet is unavailable":               result.DeadlineExceeded,
		"a paused canary that the status shows to be unavailable": result.DeadlineExceeded,
	} {
		assert.Equal(t, want, kindstest.Outcome(policy, table.ReadCase(t, name)).Outcome, name)
	}
}
