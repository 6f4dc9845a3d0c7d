package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// stopped leaves the state of a run in which a finished, b failed, c was soaking and d had not started.
func stopped(t *testing.T) Options {
	t.Helper()
	options := optionsFor(t, planText(perGroup, "a/bc/d", "maxFailures: 1, minSuccessTime: 10m"))
	options.StateFile, options.Release = filepath.Join(t.TempDir(), "new", "state.json"), "1.4.2"
	r := (&script{steps: map[string]string{"b": "Failed"}}).play(t, options, 15*time.Minute)
	require.Equal(t, "Succeeded Failed Progressing ToApply", statusesIn(r))
	return options
}

func TestResuming(t *testing.T) {
	const resumed, anew, another = "b@0 c@0 d@10", "a@0 b@10 c@10 d@20", "is for another release"
	for name, c := range map[string]struct {
		change          func(*Options)
		starts, warning string
	}{
		"the same release":    {func(*Options) {}, resumed, ""},
		"a longer time limit": {func(o *Options) { o.Gate.Policy.ProgressDeadline = time.Hour }, resumed, ""},
		"another release":     {func(o *Options) { o.Release = "1.4.3" }, anew, `is for release "1.4.2"`},
		"no release":          {func(o *Options) { o.Release = "" }, anew, "--release: there is no deploy command"},
		"other targets":       {func(o *Options) { o.Gate.Targets.Args = []string{"deploy/api"} }, anew, another},
		"another image":       {func(o *Options) { o.Gate.Policy.ExpectImages = []string{"web:2"} }, anew, another},
		"one more check":      {func(o *Options) { o.Gate.Policy.WaitOldPods = true }, anew, another},
	} {
		t.Run(name, func(t *testing.T) {
			options := stopped(t)
			c.change(&options)
			s := &script{}
			r := s.play(t, options, 0)
			require.Equal(t, result.Succeeded, r.Outcome)
			require.Equal(t, c.starts, strings.Join(s.starts, " "))
			require.Contains(t, r.Warnings[0], c.warning)
		})
	}
}

func TestAClusterThatNoLongerRunsTheReleaseStartsAgain(t *testing.T) {
	for warning, later := range map[string]change{
		"a: deployed by an earlier run, but starts again: it runs another revision now": edited(func(t *result.Target) { t.Revision = "3" }),
		"it runs another revision now": edited(func(t *result.Target) { t.UID = "77e0" }),
		"starts again: no answer":      {status: resultOf(result.Verdict{Outcome: result.Unreachable, Message: "no answer"})},
	} {
		s := &script{later: map[string]change{"a": later}}
		s.during = func(string, gate.Options) {
			s.mutex.Lock()
			defer s.mutex.Unlock()
			clear(s.later)
		}
		r := s.play(t, stopped(t), 0)
		require.Equal(t, []string{"a@0", "b@10", "c@10", "d@20"}, s.starts)
		require.Contains(t, r.Warnings[0], warning)
	}
}

func TestAClusterThatBrokeBetweenTwoRunsCountsAsFailed(t *testing.T) {
	options := stopped(t)
	writeFile(t, options.PlanFile, planText(perGroup, "a*/bc/d", "maxFailures: 1"))
	s := &script{later: map[string]change{"a": breaks(0)}}
	r := s.play(t, options, 0)
	require.Equal(t, result.Failed, r.Outcome)
	require.Equal(t, "Failed ToApply ToApply ToApply", statusesIn(r))
	require.Empty(t, s.starts)

	retry := &script{}
	require.True(t, retry.play(t, options, 0).Passed())
	require.Contains(t, retry.starts, "a@0")
}

// The file is as version 1 first wrote it, so neither it nor the fingerprint in it may be brought up to date.
func TestVersion1StateResumes(t *testing.T) {
	options, s := stopped(t), &script{}
	stored, err := os.ReadFile("testdata/state-v1-stopped.json")
	require.NoError(t, err)
	written, err := os.ReadFile(options.StateFile)
	require.NoError(t, err)
	require.Contains(t, string(written), `"version": 1,`)
	require.NoError(t, os.WriteFile(options.StateFile, stored, 0o600))
	r := s.play(t, options, 0)
	require.Equal(t, "AlreadyDone", r.Clusters[0].Reason)
	require.Equal(t, []string{"b@0", "c@0", "d@10"}, s.starts)
}

func TestNextReadsTheStateThatARunWrote(t *testing.T) {
	options := stopped(t)
	plan, err := LoadPlan(options.PlanFile)
	require.NoError(t, err)
	state, err := LoadState(options.StateFile)
	require.NoError(t, err)
	advice, err := plan.Next(state, "1.4.2", time.Now())
	require.NoError(t, err)
	require.Equal(t, []string{"c"}, advice.Soaking, "time that nobody watched is no soak")
	require.Equal(t, []string{"b"}, advice.Failed)
	require.Empty(t, advice.Start)
}

// The first release of the gate wrote this state for the files in testdata/release, which must not change either.
func TestVersion1StateOfAReleaseWithFilesIsRecognized(t *testing.T) {
	stored, err := os.ReadFile("testdata/state-v1-files.json")
	require.NoError(t, err)
	t.Chdir("testdata/release")
	options := withState(t, planText(all, "a", ""), string(stored))
	options.Release = "1.4.2"
	options.Overrides.Context.Namespace = "shop"
	options.Gate.Targets = gate.Targets{Filenames: []string{"app.yaml"}}
	options.Gate.RuleFiles = []string{"rules.yaml"}
	options.Gate.Analysis.Templates = []string{"check.yaml"}
	options.Gate.Analysis.Args = []string{"site={cluster}"}
	options.Gate.Policy.StableFor = new(30 * time.Second)
	options.Gate.Policy.ExpectImages = []string{"web:2"}
	require.Empty(t, (&script{}).fleet(t, options).DryRun().Warnings)

	options.Gate.RuleFiles = nil
	require.Contains(t, (&script{}).fleet(t, options).DryRun().Warnings[0], "is for another release")
}
