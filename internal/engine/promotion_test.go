package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

func TestAPauseIsPromotedAgainOnlyAfterARefusal(t *testing.T) {
	for want, refused := range map[int]*[]string{1: nil, 2: {"web"}} {
		r := newRun(t, widget("web"))
		r.settings.Policy.OnPause = progress.PausePromote
		r.settings.Stages = engine.WithPromotion(r.settings.Stages)
		r.web("Paused", "pause: first").start().pass(minute)
		require.Equal(t, 1, r.count("promote web"))
		r.input(engine.Input{Promoted: true, NotPromoted: refused}).pass(minute)
		assert.Equal(t, want, r.count("promote web"))
	}
}
