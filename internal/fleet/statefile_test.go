package fleet

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func withState(t *testing.T, plan, state string) Options {
	t.Helper()
	options := optionsFor(t, plan)
	options.StateFile = writeFile(t, filepath.Join(t.TempDir(), "state.json"), state)
	return options
}

func skipMarksIn(t *testing.T, path string) []string {
	t.Helper()
	state, err := LoadState(path)
	require.NoError(t, err)
	var names []string
	for _, status := range state.Clusters {
		if status.Status == result.ClusterSkip {
			names = append(names, status.Name)
		}
	}
	return names
}

func TestASkipMarkHoldsUnlessTheStateNamesAnotherRelease(t *testing.T) {
	const marks = "clusters: [{name: b, status: Skip}, {name: retired, status: Skip}]\n"
	for name, c := range map[string]struct {
		header, release string
		holds           bool
	}{
		"the same release":        {header: "release: v2", release: "v2", holds: true},
		"changed checks":          {header: "release: v2\nfingerprint: other", release: "v2", holds: true},
		"no release in the state": {release: "v2", holds: true},
		"no release in the run":   {header: "release: v2", holds: true},
		"no release at all":       {holds: true},
		"another release":         {header: "release: v1", release: "v2"},
	} {
		t.Run(name, func(t *testing.T) {
			options := withState(t, planText(all, "ab", ""), marks+c.header)
			options.Release = c.release
			s := &script{}
			r := s.play(t, options, 0)
			require.True(t, r.Passed())
			if !c.holds {
				require.Equal(t, []string{"a@0", "b@0"}, s.starts)
				require.Empty(t, skipMarksIn(t, options.StateFile))
				return
			}
			require.Equal(t, []string{"a@0"}, s.starts)
			require.Equal(t, []string{"b", "retired"}, skipMarksIn(t, options.StateFile))
			require.Contains(t, r.Warnings, "marked Skip in the state file, and left as they are: b")
		})
	}
}

func TestASkipMarkMadeDuringTheRunHolds(t *testing.T) {
	options := withState(t, planText(perGroup, "a/b/c", ""), "")
	s := &script{steps: map[string]string{"a": "Rolling:2m"}}
	synctest.Test(t, func(t *testing.T) {
		ended := make(chan result.Result)
		f := s.fleet(t, options)
		go func() { ended <- f.Run(t.Context()) }()
		synctest.Wait()
		writeFile(t, options.StateFile, "clusters: [{name: a, status: Skip}, {name: b, status: Skip}]")
		require.Equal(t, "Succeeded Skip Succeeded", statusesIn(<-ended), "a had started already")
	})
	require.Equal(t, []string{"a", "b"}, skipMarksIn(t, options.StateFile))
}

func TestAFleetWhoseClustersAreAllSkippedDoesNotPass(t *testing.T) {
	r := (&script{}).play(t, withState(t, planText(all, "a", ""), "clusters: [{name: a, status: Skip}]"), 0)
	require.Equal(t, result.Error, r.Outcome)
	require.Equal(t, allSkipped, r.Message)
}

func TestASecondRunOnAStateFileIsRefused(t *testing.T) {
	options := withState(t, planText(all, "a", ""), "")
	linked := options
	linked.StateFile = filepath.Join(t.TempDir(), "link.json")
	require.NoError(t, os.Symlink(options.StateFile, linked.StateFile))
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan result.Result)
		first := (&script{steps: map[string]string{"a": "Rolling:1h"}}).fleet(t, options)
		go func() { ended <- first.Run(ctx) }()
		synctest.Wait()
		before, err := os.ReadFile(options.StateFile)
		require.NoError(t, err)

		second := &script{during: func(string, gate.Options) { t.Error("the second run started a cluster") }}
		for _, options := range []Options{options, linked} {
			r := second.fleet(t, options).Run(ctx)
			require.Equal(t, result.Invalid, r.Outcome)
			require.Contains(t, r.Message, "is in use by another run")
		}
		after, err := os.ReadFile(options.StateFile)
		require.NoError(t, err)
		require.Equal(t, string(before), string(after))
		cancel()
		<-ended
	})
	require.True(t, (&script{}).play(t, linked, 0).Passed())
	_, err := os.Readlink(linked.StateFile)
	require.NoError(t, err, "the link was replaced")
}

func TestTheStateFileMayNotBeAnInput(t *testing.T) {
	options := withState(t, planText(all, "a", ""), "# No workloads yet.\n")
	options.Gate.Targets.Filenames = []string{options.StateFile}
	options.Gate.Targets.Args = nil
	options.Gate.Targets.AllowEmpty = true
	_, err := New(t.Context(), options)
	require.ErrorContains(t, err, "--state would overwrite")
}
