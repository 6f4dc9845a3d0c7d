package gate_test

import (
	"net/http"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const minute = time.Minute

func TestOutages(t *testing.T) {
	for name, answer := range map[string]int{
		"refused connections": refuse, "503": http.StatusServiceUnavailable, "429": http.StatusTooManyRequests, "401": http.StatusUnauthorized,
	} {
		play(t, name+" stop the clock", func(_ *testing.T, s *scenario) {
			s.show(set{})
			s.start()
			time.Sleep(9 * minute)
			s.disturb(always(answer))
			time.Sleep(4 * minute)
			s.disturb(nil)
			s.ends(result.DeadlineExceeded, 14*minute)
		})
	}
	play(t, "so do errors that are slow to come", func(_ *testing.T, s *scenario) {
		s.options.Policy.ProgressDeadline = 2 * minute
		s.show(set{})
		s.start().disturb(func(call) int { time.Sleep(3 * time.Second); return http.StatusBadGateway })
		time.Sleep(4 * minute)
		s.disturb(nil)
		time.Sleep(minute)
		s.show(set{updated: 3})
		s.ends(result.Succeeded, 5*minute)
	})
	play(t, "one of the history alone holds up nothing", func(t *testing.T, s *scenario) {
		s.disturb(func(r call) int {
			return map[string]int{"controllerrevisions": http.StatusInternalServerError}[r.resource]
		})
		s.show(set{})
		s.start()
		time.Sleep(minute)
		s.show(set{updated: 3})
		assert.Contains(t, s.ends(result.Succeeded, minute).Warnings[0], "controllerrevisions")
	})
	play(t, "a long one is Unreachable", func(_ *testing.T, s *scenario) {
		s.show(set{})
		s.start().disturb(always(refuse))
		s.ends(result.Unreachable, 5*minute)
	})
	play(t, "a server that never answered gets five seconds", func(_ *testing.T, s *scenario) {
		s.disturb(always(refuse))
		s.start().ends(result.Unreachable, 5*time.Second)
	})
	play(t, "a server that hangs is Unreachable at the timeout", func(_ *testing.T, s *scenario) {
		s.options.Timeout = 10 * time.Second
		s.disturb(always(hang))
		s.start().ends(result.Unreachable, 10*time.Second)
	})
	play(t, "bad credentials are not worth a retry", func(_ *testing.T, s *scenario) {
		s.disturb(always(http.StatusUnauthorized))
		s.start().ends(result.Error, time.Second)
	})
	play(t, "watches that always expire fall back on lists", func(_ *testing.T, s *scenario) {
		s.show(set{})
		s.disturb(func(r call) int { return map[string]int{"watch": http.StatusGone}[r.verb] })
		s.start()
		time.Sleep(minute)
		s.show(set{updated: 3})
		s.ends(result.Succeeded, minute)
	})
}

func TestSilentWatches(t *testing.T) {
	play(t, "a success behind one is found before the deadline fails it", func(_ *testing.T, s *scenario) {
		s.options.Policy.ProgressDeadline = 20 * time.Second
		s.show(set{})
		s.start().mute()
		s.show(set{updated: 3})
		s.ends(result.Succeeded, 20*time.Second)
	})
	play(t, "one is noticed by itself", func(_ *testing.T, s *scenario) {
		s.show(set{})
		s.start().mute()
		s.show(set{updated: 3})
		s.ends(result.Succeeded, 70*time.Second)
	})
	play(t, "a pause that came and went behind one is not a stall", func(_ *testing.T, s *scenario) {
		s.options.Policy.ProgressDeadline = 20 * time.Second
		s.show(set{})
		s.start().mute()
		s.show(set{generation: 1, spec: onDelete})
		time.Sleep(19 * time.Second)
		s.show(set{generation: 2})
		s.ends(result.DeadlineExceeded, 40*time.Second)
	})
	play(t, "a crash behind one does not pass", func(t *testing.T, s *scenario) {
		s.show(set{updated: 3, noProbe: true})
		s.showPod("web", time.Now(), 0)
		s.start().mute()
		time.Sleep(8 * time.Second)
		s.showPod("web", time.Now(), 1)
		assert.GreaterOrEqual(t, s.ends(result.Succeeded, 18*time.Second).DurationSeconds, 18.0)
	})
	play(t, "a proxy that swallows all of them does not stop the clock for good", func(t *testing.T, s *scenario) {
		s.show(set{})
		s.disturb(func(r call) int { return map[string]int{"watch": hang}[r.verb] })
		assert.Contains(t, s.start().ends(result.DeadlineExceeded, 10*minute+140*time.Second).Warnings[0], "polling")
	})
}

func TestPermissions(t *testing.T) {
	getOnly := func(r call) int {
		if r.verb == "get" && r.resource == "statefulsets" {
			return 0
		}
		return http.StatusForbidden
	}
	play(t, "get on the workload is enough", func(t *testing.T, s *scenario) {
		s.disturb(getOnly)
		s.show(set{})
		s.start()
		time.Sleep(minute)
		s.show(set{updated: 3})
		assert.Contains(t, s.ends(result.Succeeded, minute+10*time.Second).Warnings, "not allowed to list pods in namespace shop, so the report has less detail")
	})
	play(t, "so are list and watch without get", func(_ *testing.T, s *scenario) {
		s.disturb(func(r call) int { return map[string]int{"get": http.StatusForbidden}[r.verb] })
		s.show(set{})
		s.start().show(set{updated: 3})
		s.ends(result.Succeeded, 0)
	})
	play(t, "all but that may be withdrawn", func(_ *testing.T, s *scenario) {
		s.show(set{})
		s.start().disturb(getOnly)
		time.Sleep(minute)
		s.show(set{updated: 3})
		s.ends(result.Succeeded, minute+10*time.Second)
	})
	play(t, "a moment without any, as after a restart, is no verdict", func(_ *testing.T, s *scenario) {
		s.show(set{})
		s.start().disturb(always(http.StatusForbidden))
		time.Sleep(3 * time.Second)
		s.disturb(nil)
		time.Sleep(minute)
		s.show(set{updated: 3})
		s.ends(result.Succeeded, 63*time.Second)
	})
	play(t, "nor does it cost a permission that had not been used before the restart", func(t *testing.T, s *scenario) {
		s.show(set{})
		s.disturb(func(r call) int { return map[bool]int{true: refuse}[r.verb != "get"] })
		s.start()
		time.Sleep(10 * time.Second)
		s.disturb(always(http.StatusForbidden))
		time.Sleep(6 * time.Second)
		s.disturb(nil)
		time.Sleep(minute)
		s.show(set{updated: 3})
		assert.Empty(t, s.ends(result.Succeeded, 76*time.Second).Warnings)
	})
	play(t, "losing the workload alone is an error", func(_ *testing.T, s *scenario) {
		s.show(set{})
		s.start().disturb(func(r call) int { return map[string]int{"statefulsets": http.StatusForbidden}[r.resource] })
		s.ends(result.Error, 11*time.Second)
	})
	play(t, "losing all for good is an error", func(t *testing.T, s *scenario) {
		s.show(set{})
		s.start().disturb(always(http.StatusForbidden))
		assert.Equal(t, "Forbidden", s.ends(result.Error, 11*time.Second).Reason)
	})
}
