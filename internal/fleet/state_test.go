package fleet

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func adviceOnSamples(t *testing.T, release string) Advice {
	t.Helper()
	plan, err := LoadPlan("testdata/plan-v1.yaml")
	require.NoError(t, err)
	state, err := LoadState("testdata/state-v1.json")
	require.NoError(t, err)
	advice, err := plan.Next(state, release, time.Date(2026, 3, 1, 10, 20, 0, 1, time.UTC))
	require.NoError(t, err)
	return advice
}

func TestVersion1StateGivesItsAdvice(t *testing.T) {
	advice := adviceOnSamples(t, "1.4.2")
	encoded, err := json.Marshal(advice)
	require.NoError(t, err)
	require.JSONEq(t, `{
		"version": 1, "outcome": "Progressing", "message": "1 to start, 1 running, 0 soaking",
		"start": [{"name": "us-2", "group": "america"}], "running": ["eu-2"], "soaking": [], "passed": ["eu-1"],
		"timedOut": ["eu-3"], "failed": ["eu-3"], "removed": ["ap-1", "ap-2"],
		"breached": false, "recheckAfterSeconds": 600, "warnings": []}`, string(encoded))
	require.Equal(t, `Progressing: 1 to start, 1 running, 0 soaking
Start:         us-2
Running:       eu-2
Timed out:     eu-3
Failed:        eu-3
Left the plan: ap-1, ap-2
Ask again when a status changes, or in 10m.
`, advice.String())
}

func TestAdviceIgnoresTheStateOfAnotherRelease(t *testing.T) {
	advice := adviceOnSamples(t, "1.4.3")
	require.Equal(t, []Member{{"eu-1", "canary"}}, advice.Start)
	require.Equal(t, []string{`the state is for release "1.4.2", not "1.4.3", so no cluster counts as started`}, advice.Warnings)
}

func TestAdviceKeepsTheSkipMarksOfAStateThatNamesNoRelease(t *testing.T) {
	state := State{Clusters: []Status{{Name: "a", Status: result.ClusterSucceeded}, {Name: "b", Status: result.ClusterSkip}}}
	plan := planOf(t, planText(all, "ab", ""))
	for release, want := range map[string][]string{"": {"a"}, "1.4.2": {"a", "b"}} {
		state.Release = release
		advice, err := plan.Next(state, "1.4.3", noon)
		require.NoError(t, err)
		require.Equal(t, want, namesOf(advice.Start))
	}
}

func TestTimesAreReadAsScriptsWriteThem(t *testing.T) {
	read := func(text string) (State, error) {
		return parseState(document(t, "state.json", `clusters: [{name: a, status: Skip, lastTransitionTime: "`+text+`"}]`))
	}
	for _, text := range []string{
		"2026-03-01T12:00:00Z", "2026-03-01T12:00:00+0000", "2026-03-01T12:00:00.000+0000", "2026-03-01T17:30:00+0530",
		"2026-03-01T07:00:00-05", "2026-03-01 13:00:00+01:00", "2026-03-01 13:00:00 +0100", "2026-03-01 12:00:00 UTC",
		"2026-03-01t12:00:00z", "2026-03-01T12:00+00:00",
	} {
		state, err := read(text)
		require.NoError(t, err)
		require.Equal(t, noon, state.Clusters[0].Since.UTC(), text)
	}
	for _, text := range []string{"2026-03-01T12:00:00", "2026-03-01 12:00:00 CST", "2026-03-01", "01/03/2026 12:00"} {
		_, err := read(text)
		require.ErrorContains(t, err, "with its zone", text)
	}
}

func TestAdviceSaysHowTheReleaseStands(t *testing.T) {
	for _, c := range []struct{ plan, statuses, want string }{
		{planText(all, "ab", ""), "a=Succeeded b=Skip", "Succeeded: every cluster has ended, and none failed"},
		{planText(all, "ab", ""), "a=Succeeded b=Failed", "Failed: b failed, and the strategy All tolerates no failure"},
		{planText(perGroup, "a*/b", ""), "a=Failed", "Failed: a failed, and group g0 is mandatory"},
		{planText(perGroup, "ab", "maxFailures: 1"), "a=Failed b=Succeeded", "Succeeded: every cluster has ended, with 1 failure within maxFailures"},
		{planText(perGroup, "ab", "maxFailures: 1"), "a=Failed b=Failed", "Failed: b failed, and group g0 tolerates only 1 failure"},
		{planText(perGroup, "a/b", "maxFailures: 10%"), "a=Failed@2 b=Failed", "Failed: a failed, and no cluster succeeded"},
		{planText(all, "ab", ""), "a=Skip b=Skip", "Failed: " + allSkipped},
		{planText(progressive, "ab", ""), "a=Failed b=Progressing", "Progressing: a failed, and maxFailures is 0; waiting for 1 cluster still running"},
	} {
		plan := planOf(t, c.plan)
		outcome, message := plan.outcomeOf(plan.Decide(statusesOf(t, c.statuses), noon))
		require.Equal(t, c.want, string(outcome)+": "+message)
	}
}

func TestATimeIsRequiredOnlyWhereSomethingCountsFromIt(t *testing.T) {
	state := State{Clusters: []Status{{Name: "a", Status: result.ClusterSucceeded}, {Name: "b", Status: result.ClusterProgressing}}}
	_, err := planOf(t, planText(perGroup, "ab", "")).Next(state, "", noon)
	require.NoError(t, err)
	_, err = planOf(t, planText(perGroup, "ab", "minSuccessTime: 1m")).Next(state, "", noon)
	require.EqualError(t, err, `cluster "a" is Succeeded but has no lastTransitionTime, which minSuccessTime counts from`)
	_, err = planOf(t, planText(perGroup, "ab", "progressDeadline: 1m")).Next(state, "", noon)
	require.EqualError(t, err, `cluster "b" is Progressing but has no lastTransitionTime, which progressDeadline counts from`)
}

func TestMissingOrEmptyStateSaysThatNothingHasStarted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "state.json")
	state, err := LoadState(path)
	require.NoError(t, err)
	require.Empty(t, state.Clusters)
	for _, text := range []string{"", "\n", "{}"} {
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		state, err = LoadState(path)
		require.NoError(t, err)
		require.Empty(t, state.Clusters)
	}
}

var badStates = map[string]string{
	`{"version": 2, "waves": []}`:         "the file has version 2",
	`groups: []`:                          `unknown field "groups"`,
	`clusters: {a: Failed}`:               "clusters must be a list",
	`clusters: [{status: Failed}]`:        "clusters[0].name is empty",
	`clusters: [{name: a, status: Done}]`: `clusters[0].status must be ToApply, Progressing, Succeeded, Failed, TimeOut or Skip, got "Done"`,
	`clusters: [{name: a, status: Skip}, {name: a, status: Failed}]`:  `cluster "a" is listed twice`,
	`clusters: [{name: a, status: Skip, lastTransitionTime: "9:30"}]`: `lastTransitionTime must be a time with its zone, such as 2026-03-01T09:30:00Z, got "9:30"`,
	`clusters: [{name: a, status: Skip, pausedSeconds: -1}]`:          "pausedSeconds must be from 0",
}

func TestBadStateNamesTheFileAndTheCause(t *testing.T) {
	for text, want := range badStates {
		_, err := parseState(document(t, "state.json", text))
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, "state.json")
	}
	_, err := parseState(document(t, "state.json", `{"clusters": [`+strings.Repeat("{},", MaxClusters)+"{}]}"))
	require.EqualError(t, err, "state.json: more than the limit of 50000 clusters")
}

func FuzzState(f *testing.F) {
	f.Add(`clusters: [{name: a, status: Progressing, lastTransitionTime: "9999-01-01T00:00:00Z", pausedSeconds: 1}]`)
	for text := range badStates {
		f.Add(text)
	}
	plan := planOf(f, planText(progressive, "a*/bc", "minSuccessTime: 1m, progressDeadline: 1h"))
	f.Fuzz(func(t *testing.T, text string) {
		for _, document := range documents("state.json", text) {
			state, err := parseState(document)
			if err != nil {
				require.ErrorContains(t, err, "state.json")
				continue
			}
			decision := plan.Decide(state.statuses(), noon)
			require.GreaterOrEqual(t, decision.RecheckAfter, time.Duration(0))
			require.False(t, decision.Breached && len(decision.Start) > 0)
		}
	})
}

func TestAMisspelledSkipMarkIsRefused(t *testing.T) {
	text := planText(all, "ab", "")
	for _, name := range []string{"B", "b "} {
		_, err := planOf(t, text).Next(State{Clusters: []Status{{Name: name, Status: result.ClusterSkip}}}, "", noon)
		require.ErrorContains(t, err, `did you mean "b"?`)

		_, err = New(t.Context(), withState(t, text, `clusters: [{name: "`+name+`", status: Skip}]`))
		require.ErrorContains(t, err, `did you mean "b"?`)
	}
}
