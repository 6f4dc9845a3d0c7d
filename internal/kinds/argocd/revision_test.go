package argocd_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAwaitedRevisions(t *testing.T) {
	table := kindstest.Load(t, "testdata/application.yaml")[0]
	commit := func(digit string) string { return strings.Repeat(digit, 40) }
	for _, c := range []struct {
		state, awaited string
		want           result.Outcome
	}{
		{"synced", "bbbbbbb", result.Succeeded},
		{"synced", commit("a"), result.Superseded},
		{"synced", commit("c"), result.DeadlineExceeded},
		{"a commit that changes nothing starts no sync", commit("b"), result.Succeeded},
		{"a later commit is about to be synced", commit("b"), result.Superseded},
		{"a later commit may change only a nested Application", commit("b"), result.Superseded},
		{"a sync by hand has ended, and its commit has not been compared", commit("b"), result.DeadlineExceeded},
		{"several sources", commit("b"), result.Succeeded},
		{"several sources", "1.4.0", result.Succeeded},
		{"hydrated", commit("c"), result.Succeeded},
		{"hydrated", commit("b"), result.Succeeded},
		{"the commit before failed to sync", commit("b"), result.Failed},
		{"a render error names no commit", commit("c"), result.Failed},
		{"a render error names no commit", commit("b"), result.Failed},
	} {
		t.Run(c.state+"/"+c.awaited, func(t *testing.T) {
			i := slices.IndexFunc(table.Cases, func(known kindstest.Case) bool { return known.Name == c.state })
			require.GreaterOrEqual(t, i, 0)
			reading, err := table.Read(&workloadtest.View{Awaits: workload.Awaited{Revision: c.awaited}}, table.JSON(t, table.Cases[i]))
			require.NoError(t, err)
			policy := progress.DefaultPolicy()
			policy.Revision = c.awaited
			status := kindstest.Outcome(policy, reading)
			assert.Equal(t, c.want, status.Outcome, status.Message)
		})
	}
}

func TestAnErrorFromBeforeTheWaitCountsOnceArgoCDHasTriedAgain(t *testing.T) {
	table := kindstest.Load(t, "testdata/application.yaml")[0]
	ago := func(d time.Duration) string { return new(workloadtest.View).Now().Add(-d).Format(time.RFC3339) }
	for name, c := range map[string]struct {
		since, compared, waited time.Duration
		counts                  bool
	}{
		"not tried since":           {time.Hour, time.Minute, time.Second, false},
		"tried again":               {time.Hour, time.Second, time.Minute, true},
		"began during the wait":     {time.Second, time.Hour, time.Minute, true},
		"not tried for a long time": {time.Hour, time.Hour, 3 * time.Minute, true},
	} {
		failure := map[string]any{"type": "ComparisonError", "lastTransitionTime": ago(c.since)}
		state := kindstest.Case{Status: map[string]any{"reconciledAt": ago(c.compared), "conditions": []any{failure}}}
		reading, err := table.Read(&workloadtest.View{Awaits: workload.Awaited{Waited: c.waited}}, table.JSON(t, state))
		require.NoError(t, err)
		assert.Equal(t, progress.Rolling, reading.Phase, name)
		assert.Equal(t, c.counts, reading.Fault != nil, name)
		assert.Equal(t, c.counts, reading.Obstacle != nil, name)
	}
}

func TestAnApplicationSetTakesNoRevision(t *testing.T) {
	table := kindstest.Load(t, "testdata/applicationset.yaml")[0]
	_, err := table.Read(&workloadtest.View{Awaits: workload.Awaited{Revision: "1.0.0", Named: true}}, table.JSON(t, kindstest.Case{}))
	require.ErrorContains(t, err, "name the Applications")
}

func TestOnlyWhatIsRenderedIsAMember(t *testing.T) {
	members := kindstest.Load(t, "testdata/application.yaml")[0].ReadCase(t, "an entry with no status is not Argo CD's to sync").Release.Members
	assert.Equal(t, []workload.Member{{Group: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "web", Applied: true}}, members)
}

func TestANamesakeInAnotherClusterIsNotOwned(t *testing.T) {
	elsewhere := kindstest.Load(t, "testdata/application.yaml")[0].ReadCase(t, "healthy in another cluster").Release.Elsewhere
	for metadata, want := range map[string]bool{
		`annotations: {argocd.argoproj.io/tracking-id: "shop:apps/Deployment:shop/web"}`:        true,
		`annotations: {argocd.argoproj.io/tracking-id: "argocd_shop:apps/Deployment:shop/web"}`: true,
		`annotations: {argocd.argoproj.io/tracking-id: "staging:apps/Deployment:shop/web"}`:     false,
		`labels: {app.kubernetes.io/instance: shop}`:                                            true,
		`labels: {app: shop}`: false,
	} {
		assert.Equal(t, want, elsewhere.Owns(workloadtest.Object(t, "metadata: {namespace: shop, "+metadata+"}")), metadata)
	}
}

func TestACommitThatStartsNoSyncKeepsTheDateOfTheLastOne(t *testing.T) {
	table := kindstest.Load(t, "testdata/application.yaml")[0]
	assert.Equal(t, table.ReadCase(t, "synced").Release.Since, table.ReadCase(t, "a commit that changes nothing starts no sync").Release.Since)
}
