package gate_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (s *scenario) waitForABug() *guard.Bug {
	_, bug := guard.Run(s.t.Context(), func(ctx context.Context) result.Result { return gate.Wait(ctx, s.options) })
	return bug
}

func TestAPanicEndsTheRunAndNotTheProcess(t *testing.T) {
	for _, verb := range []string{"get", "list", "watch"} {
		play(t, "behind a "+verb, func(t *testing.T, s *scenario) {
			s.show(set{updated: 1})
			s.disturb(func(r call) int {
				if r.verb == verb {
					panic("out of range")
				}
				return 0
			})
			assert.ErrorContains(t, s.waitForABug(), "out of range")
			assert.Equal(t, "InternalError", gate.Replay(t.Context(), &s.recording, gate.ReplayOptions{}).Reason)
		})
	}
	play(t, "in the engine, with watches open", func(t *testing.T, s *scenario) {
		s.show(set{updated: 1})
		s.options.OnUpdate = func(update result.Update) {
			if update.Elapsed > 0 {
				panic("out of range")
			}
		}
		assert.ErrorContains(t, s.waitForABug(), "out of range")
		requests := s.count("", "")
		time.Sleep(time.Hour)
		assert.Equal(t, requests, s.count("", ""))
	})
}
