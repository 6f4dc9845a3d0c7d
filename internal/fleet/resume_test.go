package fleet

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// stopped leaves the state of a run in which a finished, b failed, c was soaking and d had not started.
func stopped(t *testing.T) Options {
	t.Helper()
	options := optionsFor(t, planText(perGroup, "a/bc/d", "maxFailures: 1, minSuccessTime: 10m"))
	options.StateFile, options.Release = filepath.Join(t.TempDir(), "new", "state.json"), "1.4.2"
	r := (&script{steps: map[string]string{"b": "Failed"}}).play(t, options, 15*time.Minute, result.Result{})
	require.Equal(t, "Succeeded Failed Progressing ToApply", statusesIn(r))
	return options
}

func TestResuming(t *testing.T) {
	const resumed, anew = "b@0 c@0 d@10", "a@0 b@10 c@10 d@20"
	for name, c := range map[string]struct {
		change          func(*Options, *result.Result)
		starts, warning string
	}{
		"the same release":    {func(*Options, *result.Result) {}, resumed, ""},
		"a longer time limit": {func(o *Options, _ *result.Result) { o.Gate.Policy.ProgressDeadline = time.Hour }, resumed, ""},
		"another release":     {func(o *Options, _ *result.Result) { o.Release = "1.4.3" }, anew, `is for release "1.4.2"`},
		"no release":          {func(o *Options, _ *result.Result) { o.Release = "" }, anew, "--release: there is no deploy command"},
		"other targets":       {func(o *Options, _ *result.Result) { o.Gate.Targets.Args = []string{"deploy/api"} }, anew, "is for another release"},
		"another image":       {func(o *Options, _ *result.Result) { o.Gate.Policy.ExpectImages = []string{"web:2"} }, anew, "is for another release"},
		"a new revision":      {func(_ *Options, r *result.Result) { r.Targets[0].Revision = "3" }, anew, "it runs another revision now"},
		"a re-created target": {func(_ *Options, r *result.Result) { r.Targets[0].UID = "77e0" }, anew, "it runs another revision now"},
		"a degraded target":   {func(_ *Options, r *result.Result) { *r = ending(result.Progressing) }, anew, "takes its turn again: as scripted"},
	} {
		t.Run(name, func(t *testing.T) {
			options, live, s := stopped(t), ending(result.Succeeded), &script{}
			c.change(&options, &live)
			r := s.play(t, options, 0, live)
			require.Equal(t, result.Succeeded, r.Outcome)
			require.Equal(t, c.starts, strings.Join(s.starts, " "))
			require.Contains(t, r.Warnings[0], c.warning)
		})
	}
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
	r := s.play(t, options, 0, ending(result.Succeeded))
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

func TestAClusterMarkedSkipIsLeftAlone(t *testing.T) {
	options, s := stopped(t), &script{}
	text, err := os.ReadFile(options.StateFile)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(options.StateFile, []byte(strings.Replace(string(text), "Failed", "Skip", 1)), 0o600))
	r := s.play(t, options, 0, ending(result.Succeeded))
	require.Equal(t, "Succeeded Skip Succeeded Succeeded", statusesIn(r))
	require.Equal(t, []string{"c@0", "d@10"}, s.starts)
	require.Contains(t, r.Warnings, "marked Skip in the state file, and left as they are: b")
}
