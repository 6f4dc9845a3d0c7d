package gate_test

import (
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (s *scenario) waitForAPanic() {
	var log strings.Builder
	s.options.Logger = slog.New(slog.NewTextHandler(&log, nil))
	r := gate.Wait(s.t.Context(), s.options)
	assert.Equal(s.t, result.Error, r.Outcome)
	assert.Equal(s.t, result.ReasonInternalError, r.Reason)
	assert.Contains(s.t, r.Message, "out of range")
	assert.Contains(s.t, log.String(), "panic_test.go", "the stack is logged")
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
			s.waitForAPanic()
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
		s.waitForAPanic()
		requests := s.count("", "")
		time.Sleep(time.Hour)
		assert.Equal(t, requests, s.count("", ""))
	})
}
