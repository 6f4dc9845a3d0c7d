package fleet

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// TestMain fixes the seed of the property tests. -rapid.seed and -rapid.checks still override it.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "20260301", "rapid.checks": "1000", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

// A model holds a plan's rules in a form that shares no code with [Plan.Decide].
type model struct {
	strategy                 string
	groups                   []string
	mandatory                []bool
	concurrency, maxFailures int
	soak, deadline           time.Duration

	statuses map[string]Status
	now      time.Time
}

func drawModel(t *rapid.T) *model {
	m := &model{statuses: map[string]Status{}, now: noon}
	m.strategy = rapid.SampledFrom([]string{all, progressive, perGroup}).Draw(t, "strategy")
	letters := rapid.Permutation(strings.Split("abcdefghijklmopqrstu", "")).Draw(t, "names")
	for _, size := range rapid.SliceOfN(rapid.IntRange(1, 4), 1, 5).Draw(t, "sizes") {
		m.groups, letters = append(m.groups, strings.Join(letters[:size], "")), letters[size:]
		m.mandatory = append(m.mandatory, m.strategy != all && rapid.IntRange(0, 3).Draw(t, "mandatory") == 3)
	}
	m.deadline = time.Duration(rapid.IntRange(0, 3).Draw(t, "deadline")) * time.Minute
	if m.strategy != all {
		m.maxFailures = rapid.IntRange(0, 5).Draw(t, "maxFailures")
		m.soak = time.Duration(rapid.IntRange(0, 2).Draw(t, "soak")) * time.Minute
	}
	if m.strategy == progressive {
		m.concurrency = rapid.IntRange(0, 5).Draw(t, "maxConcurrency")
	}
	return m
}

func (m *model) planText() string {
	layout := slices.Clone(m.groups)
	for i := range layout {
		if m.mandatory[i] {
			layout[i] += "*"
		}
	}
	settings := fmt.Sprintf("maxFailures: %d, minSuccessTime: %s", m.maxFailures, m.soak)
	if m.deadline > 0 {
		settings += fmt.Sprintf(", progressDeadline: %s", m.deadline)
	}
	if m.concurrency > 0 {
		settings += fmt.Sprintf(", maxConcurrency: %d", m.concurrency)
	}
	return planText(m.strategy, strings.Join(layout, "/"), settings)
}

func (m *model) everyone() string { return strings.Join(m.groups, "") }

func (m *model) having(letters string, test func(Status) bool) []string {
	return slices.DeleteFunc(strings.Split(letters, ""), func(name string) bool { return !test(m.statuses[name]) })
}

func (m *model) isFailed(s Status) bool {
	overdue := s.Status == result.ClusterProgressing && m.deadline > 0 && m.now.Sub(s.Since.Time) >= m.deadline
	return overdue || s.Status == result.ClusterFailed || s.Status == result.ClusterTimeOut
}

func (m *model) hasSoaked(s Status) bool {
	return s.Status == result.ClusterSucceeded && m.now.Sub(s.Since.Time) >= m.soak
}

func (m *model) hasEnded(s Status) bool { return m.isFailed(s) || m.hasSoaked(s) }
func (m *model) isBusy(s Status) bool   { return s.Status != "" && !m.hasEnded(s) }

func (m *model) breached() bool {
	for i, letters := range m.groups {
		failures := len(m.having(letters, m.isFailed))
		if m.mandatory[i] && failures > 0 || m.strategy == perGroup && failures > m.maxFailures {
			return true
		}
	}
	return m.strategy == progressive && len(m.having(m.everyone(), m.isFailed)) > m.maxFailures
}

func (m *model) passes() bool {
	succeeded := m.having(m.everyone(), func(s Status) bool { return s.Status == result.ClusterSucceeded })
	failed := m.having(m.everyone(), m.isFailed)
	return len(succeeded) > 0 && !m.breached() && (m.strategy != all || len(failed) == 0)
}

func (m *model) set(name string, status result.ClusterStatus) {
	m.statuses[name] = Status{Status: status, Since: Time{m.now}}
}

func (m *model) start(t *rapid.T, name string) {
	require.NotContains(t, m.statuses, name, "started twice")
	require.False(t, m.breached(), "started after a breach")
	own := slices.IndexFunc(m.groups, func(letters string) bool { return strings.Contains(letters, name) })
	for i, letters := range m.groups {
		if m.mandatory[i] && (!m.mandatory[own] || i < own) {
			require.Len(t, m.having(letters, m.hasSoaked), len(letters), "started before a mandatory group had succeeded")
		}
		if m.strategy == perGroup && !m.mandatory[own] && i < own {
			require.Len(t, m.having(letters, m.hasEnded), len(letters), "started before an earlier group had ended")
		}
	}
	m.set(name, result.ClusterProgressing)
	if m.concurrency > 0 {
		require.LessOrEqual(t, len(m.having(m.everyone(), m.isBusy)), m.concurrency)
	}
}

// happen lets one busy cluster move on, or lets time pass.
func (m *model) happen(t *rapid.T, decision Decision) {
	busy := m.having(m.everyone(), m.isBusy)
	if len(busy) == 0 {
		return
	}
	if decision.RecheckAfter > 0 && rapid.IntRange(0, 3).Draw(t, "wait") == 3 {
		m.now = m.now.Add(decision.RecheckAfter)
		return
	}
	name := rapid.SampledFrom(busy).Draw(t, "cluster")
	next := rapid.SampledFrom([]result.ClusterStatus{
		result.ClusterSucceeded, result.ClusterSucceeded, result.ClusterSucceeded, result.ClusterFailed, result.ClusterTimeOut,
	}).Draw(t, "status")
	if status := m.statuses[name]; status.Status == next {
		m.now = status.Since.Add(m.soak)
		return
	}
	m.set(name, next)
	m.now = m.now.Add(time.Duration(rapid.IntRange(0, 20).Draw(t, "seconds")) * time.Second)
}

func TestAnyPlanEndsAndKeepsItsRulesInAnyOrderOfEvents(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		m := drawModel(r)
		plan := planOf(t, m.planText())
		for step := 0; ; step++ {
			require.Less(r, step, 6*plan.size, "the run does not end")
			decision := plan.Decide(m.statuses, m.now)
			require.Equal(r, m.breached(), decision.Breached)
			if decision.Done() {
				outcome, _ := plan.outcomeOf(decision)
				require.Equal(r, m.passes(), outcome == result.Succeeded)
				break
			}
			for _, member := range decision.Start {
				m.start(r, member.Name)
			}
			m.happen(r, decision)
		}
		if !m.breached() {
			require.Len(r, m.having(m.everyone(), m.hasEnded), plan.size, "ended early")
		}
	})
}
