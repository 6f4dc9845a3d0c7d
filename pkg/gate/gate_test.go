package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func outcomes(r result.Result) (all []result.Outcome) {
	for _, target := range r.Targets {
		all = append(all, target.Outcome)
	}
	return all
}

func TestCost(t *testing.T) {
	play(t, "a finished workload takes one request, and one each for its history and pods", func(t *testing.T, s *scenario) {
		s.show(set{updated: 3})
		s.start().ends(result.Succeeded, 0)
		assert.Equal(t, 3, s.count("", ""))
	})
	play(t, "so do all that a selector finds", func(t *testing.T, s *scenario) {
		s.options.Targets = gate.Targets{Args: []string{"sts"}, Selector: "tier=front"}
		s.show(set{updated: 3})
		s.show(set{name: "api", updated: 3})
		s.start().ends(result.Succeeded, 0)
		assert.Equal(t, 3, s.count("", ""))
	})
	play(t, "an idle wait only renews its watches", func(t *testing.T, s *scenario) {
		s.show(set{})
		s.start()
		reads := s.count("get", "") + s.count("list", "")
		time.Sleep(9 * minute)
		assert.Equal(t, reads, s.count("get", "")+s.count("list", ""))
		s.ends(result.DeadlineExceeded, 10*minute)
	})
	play(t, "many targets share their watches, and each still gets its own pods", func(t *testing.T, s *scenario) {
		s.options.Targets.Args = []string{"sts"}
		for i := range 40 {
			s.options.Targets.Args = append(s.options.Targets.Args, fmt.Sprint("web", i))
			s.show(set{name: fmt.Sprint("web", i)})
		}
		s.options.KeepGoing = true
		s.start()
		assert.Equal(t, 1, s.count("watch", "pods"))
		assert.Equal(t, 1, s.count("watch", "statefulsets"))
		time.Sleep(minute)
		s.showPod("web7", time.Now(), 0)
		r := s.ends(result.DeadlineExceeded, 11*minute)
		assert.InDelta(t, 660, r.Targets[7].DurationSeconds, 1)
		assert.InDelta(t, 600, r.Targets[8].DurationSeconds, 1)
	})
}

func TestClockSkewChangesNothing(t *testing.T) {
	for _, skew := range []time.Duration{-time.Hour, time.Hour} {
		for age, wait := range map[time.Duration]time.Duration{0: 10 * time.Second, minute: 0} {
			play(t, fmt.Sprint(skew, " ", age), func(_ *testing.T, s *scenario) {
				s.skew = skew
				s.show(set{updated: 3, noProbe: true})
				s.showPod("web", time.Now().Add(-age), 0)
				s.start().ends(result.Succeeded, wait)
			})
		}
	}
}

func TestSeveralTargets(t *testing.T) {
	two := func(s *scenario) {
		s.options.Targets.Args = []string{"sts/api", "sts/web"}
		s.show(set{name: "api"})
		s.show(set{})
	}
	play(t, "the first failure ends the run", func(t *testing.T, s *scenario) {
		two(s)
		s.start().remove("statefulsets", set{}.String())
		r := s.ends(result.Failed, 0)
		assert.Equal(t, []result.Outcome{result.Progressing, result.Failed}, outcomes(r))
		assert.Equal(t, "statefulset/web in shop: was deleted during the wait", r.Message)
	})
	play(t, "and keeps its outcome when the others are followed on", func(t *testing.T, s *scenario) {
		two(s)
		s.options.KeepGoing, s.options.Timeout = true, minute
		s.start().show(set{image: "web:3"})
		r := s.ends(result.Superseded, minute)
		assert.Equal(t, []result.Outcome{result.TimedOut, result.Superseded}, outcomes(r))
		assert.Empty(t, r.Targets[1].RollbackCommand)
	})
	play(t, "a cancel ends all", func(t *testing.T, s *scenario) {
		two(s)
		s.start().cancel()
		assert.Equal(t, []result.Outcome{result.Cancelled, result.Cancelled}, outcomes(s.ends(result.Cancelled, 0)))
	})
	play(t, "a single look judges each", func(t *testing.T, s *scenario) {
		two(s)
		s.show(set{name: "api", updated: 3})
		assert.Equal(t, []result.Outcome{result.Succeeded, result.Progressing}, outcomes(s.startWith(gate.Status).ends(result.Progressing, 0)))
		assert.Zero(t, s.count("watch", ""))
	})
	play(t, "an accepted pause does not hide another's failure", func(t *testing.T, s *scenario) {
		two(s)
		s.options.Policy.OnPause = gate.PauseSucceed
		s.show(set{name: "api", spec: onDelete})
		assert.Equal(t, 3, s.start().ends(result.DeadlineExceeded, 10*minute).ExitCode)
	})
	play(t, "an expected image binds those that use its repository", func(t *testing.T, s *scenario) {
		s.options.Targets.Args, s.options.Policy.ExpectImages = []string{"sts/api", "sts/web"}, []string{"web:3"}
		s.options.Policy.AppearTimeout = 2 * minute
		s.show(set{name: "api", updated: 3})
		s.start()
		time.Sleep(minute)
		s.show(set{updated: 3})
		assert.Equal(t, []result.Outcome{result.Succeeded, result.DeadlineExceeded}, outcomes(s.ends(result.DeadlineExceeded, 11*minute)))
	})
	play(t, "or all if none does", func(t *testing.T, s *scenario) {
		s.options.Targets.Args, s.options.Policy.ExpectImages = []string{"sts/api", "sts/web"}, []string{"typo:3"}
		s.show(set{name: "api", updated: 3})
		s.show(set{updated: 3})
		s.showPod("api", time.Now(), 5)
		r := s.start().ends(result.DeadlineExceeded, 10*minute)
		assert.Equal(t, "ImageNotSeen", r.Targets[0].Causes[0].Reason, "the old release's restarts are not the cause")
	})
}

func TestSoak(t *testing.T) {
	soaking := func(s *scenario) {
		s.options.Soak = 5 * minute
		s.show(set{updated: 3})
		s.showPod("web", time.Now().Add(-time.Hour), 0)
		s.start()
		time.Sleep(minute)
	}
	play(t, "passes a workload that stays well", func(_ *testing.T, s *scenario) {
		soaking(s)
		s.ends(result.Succeeded, 5*minute)
	})
	play(t, "leaves out an outage", func(_ *testing.T, s *scenario) {
		soaking(s)
		s.disturb(always(refuse))
		time.Sleep(2 * minute)
		s.disturb(nil)
		s.ends(result.Succeeded, 7*minute)
	})
	play(t, "fails one that restarts", func(t *testing.T, s *scenario) {
		soaking(s)
		s.showPod("web", time.Now(), 1)
		r := s.ends(result.Failed, minute)
		assert.Equal(t, "Degraded", r.Reason)
	})
	play(t, "looks once more before it ends", func(_ *testing.T, s *scenario) {
		soaking(s)
		time.Sleep(230 * time.Second)
		s.mute()
		s.show(set{image: "web:3", updated: 3})
		s.ends(result.Superseded, 5*minute)
	})
}

func TestBadOptionsAreInvalidBeforeAnyRequest(t *testing.T) {
	for flag, spoil := range map[string]func(*gate.Options){
		"--timeout":        func(o *gate.Options) { o.Timeout = -1 },
		"--outage-timeout": func(o *gate.Options) { o.OutageTimeout = -1 },
		"--poll-interval":  func(o *gate.Options) { o.PollInterval = -1 },
		"--log-lines":      func(o *gate.Options) { o.LogLines = 1001 },
		"absent.yaml":      func(o *gate.Options) { o.Analysis.Templates = []string{"absent.yaml"} },
	} {
		play(t, flag, func(t *testing.T, s *scenario) {
			spoil(&s.options)
			assert.ErrorContains(t, gate.Check(t.Context(), s.options), flag)
			assert.Contains(t, s.start().ends(result.Invalid, 0).Message, flag)
			assert.Zero(t, s.count("", ""))
		})
	}
}
