package action_test

import (
	"context"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/action"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func releaseAndAbort() []remedy.Step {
	release := result.TargetRef{Kind: "Helm", Name: "shop"}
	return []remedy.Step{
		{Undo: result.Undo{Method: result.UndoHelm, Release: &release}, Ref: release},
		{Undo: result.Undo{Method: result.UndoAbort, Release: &release}, Ref: result.TargetRef{Kind: "Rollout", Name: "web"}},
	}
}

func TestHelmWaitsForTheAborts(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var aborted atomic.Bool
		actions := action.UndoAll(t.Context(), releaseAndAbort(), func(_ context.Context, step remedy.Step) result.Action {
			if step.Method == result.UndoAbort {
				time.Sleep(time.Minute)
				aborted.Store(true)
			}
			assert.True(t, aborted.Load())
			return step.Action(result.ActionDone, "")
		})
		assert.Len(t, actions, 2)
	})
}

func TestARefusedAbortCountsUnlessItsReleaseWentBack(t *testing.T) {
	for helm, want := range map[result.ActionOutcome]int{result.ActionDone: 1, result.ActionRefused: 2, result.ActionFailed: 2} {
		actions := action.UndoAll(t.Context(), releaseAndAbort(), func(_ context.Context, step remedy.Step) result.Action {
			if step.Method == result.UndoAbort {
				return step.Action(result.ActionRefused, "")
			}
			return step.Action(helm, "")
		})
		assert.Len(t, actions, want, helm)
	}
}
