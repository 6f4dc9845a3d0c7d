package gate_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The kubelet sends its report a few seconds after the API server is back.
func TestACrashDuringAnOutageIsSeen(t *testing.T) {
	crashUnseen := func(s *scenario, noProbe bool) {
		s.disturb(always(refuse))
		time.Sleep(minute)
		s.disturb(nil)
		time.Sleep(8 * time.Second)
		require.Empty(s.t, s.results, "the gate has ended on a status from before the outage")
		s.putPod("web", 0, time.Now(), 1, noProbe)
	}
	play(t, "in a container that has just started, whose wait begins again", func(_ *testing.T, s *scenario) {
		s.show(set{updated: 3, noProbe: true})
		s.showPod("web", time.Now(), 0)
		crashUnseen(s.start(), true)
		s.ends(result.Succeeded, 78*time.Second)
	})
	play(t, "at the end of a soak", func(t *testing.T, s *scenario) {
		s.options.Soak = minute
		s.show(set{updated: 3})
		s.start()
		time.Sleep(minute - time.Second)
		crashUnseen(s, false)
		assert.Equal(t, result.ReasonDegraded, s.ends(result.Failed, 127*time.Second).Reason)
	})
	play(t, "while the last read of a soak hangs, though an event comes before its answer", func(_ *testing.T, s *scenario) {
		s.options.Soak = minute
		s.show(set{updated: 3})
		s.start()
		hangFrom := time.Now().Add(55 * time.Second)
		backAt := hangFrom.Add(30 * time.Second)
		s.disturb(func(call) int {
			if time.Now().After(hangFrom) {
				time.Sleep(time.Until(backAt))
			}
			return 0
		})
		time.Sleep(time.Until(backAt) - time.Millisecond)
		s.show(set{updated: 3})
		time.Sleep(5 * time.Second)
		s.putPod("web", 0, time.Now(), 1, false)
		s.ends(result.Failed, 90*time.Second)
	})
	play(t, "while the watches are cut and the lists hang", func(_ *testing.T, s *scenario) {
		s.options.Soak = minute
		s.show(set{updated: 3})
		s.start()
		time.Sleep(55 * time.Second)
		backAt := time.Now().Add(25 * time.Second)
		s.disturb(func(r call) int {
			if r.verb == "watch" && time.Now().Before(backAt) {
				return refuse
			}
			time.Sleep(time.Until(backAt))
			return 0
		})
		time.Sleep(33 * time.Second)
		s.putPod("web", 0, time.Now(), 1, false)
		s.ends(result.Failed, 88*time.Second)
	})
}

func TestTheWaitForTheKubeletsAfterAnOutage(t *testing.T) {
	justStarted := func(s *scenario) *scenario {
		s.show(set{updated: 3, noProbe: true})
		s.showPod("web", time.Now(), 0)
		return s
	}
	play(t, "follows one that came before all targets were read", func(_ *testing.T, s *scenario) {
		s.options.Targets.Args = []string{"sts/web", "sts/db"}
		justStarted(s).show(set{name: "db", updated: 3})
		s.disturb(func(r call) int { return map[string]int{"db": refuse}[r.name] })
		s.start().disturb(always(refuse))
		time.Sleep(minute)
		s.disturb(nil)
		s.ends(result.Succeeded, 72*time.Second)
	})
	play(t, "follows a server that hangs and then answers", func(_ *testing.T, s *scenario) {
		justStarted(s).start().mute()
		backAt := time.Now().Add(18 * time.Second)
		s.disturb(func(call) int {
			time.Sleep(time.Until(backAt))
			return 0
		})
		s.ends(result.Succeeded, 26*time.Second)
	})
	play(t, "is short after a short one", func(_ *testing.T, s *scenario) {
		justStarted(s).start()
		time.Sleep(9 * time.Second)
		s.disturb(always(refuse))
		time.Sleep(time.Second)
		s.disturb(nil)
		s.ends(result.Succeeded, 12*time.Second)
	})
	play(t, "comes only once on a server that is always slow", func(_ *testing.T, s *scenario) {
		s.options.Soak = minute
		s.show(set{updated: 3})
		s.disturb(func(call) int {
			time.Sleep(5 * time.Second)
			return 0
		})
		s.start().ends(result.Succeeded, 85*time.Second)
	})
	play(t, "ends on a server that fails each read at first", func(t *testing.T, s *scenario) {
		s.options.Soak = 20 * time.Second
		s.options.Timeout = 15 * minute
		s.show(set{updated: 3})
		var podLists atomic.Int32
		s.disturb(func(r call) int {
			if r.verb == "list" && r.resource == "pods" && podLists.Add(1)%5 != 0 {
				return http.StatusServiceUnavailable
			}
			return 0
		})
		ended := <-s.start().results
		s.cancel()
		assert.Equal(t, result.Succeeded, ended.Outcome)
	})
	for down, up := range map[time.Duration]time.Duration{6 * time.Second: 4 * time.Second, 10 * time.Second: 8 * time.Second} {
		play(t, fmt.Sprintf("ends on a server that is down for %s and up for %s", down, up), func(t *testing.T, s *scenario) {
			s.options.Soak = 20 * time.Second
			justStarted(s).start()
			for began := time.Now(); len(s.results) == 0; {
				require.Less(t, time.Since(began), 10*minute)
				s.disturb(always(refuse))
				time.Sleep(down)
				s.disturb(nil)
				time.Sleep(up)
			}
			assert.Equal(t, result.Succeeded, (<-s.results).Outcome)
			s.cancel()
		})
	}
}
