package argocd_test

import (
	"slices"
	"strings"
	"testing"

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

func TestALeftoverIsNoMember(t *testing.T) {
	members := kindstest.Load(t, "testdata/application.yaml")[0].ReadCase(t, "only a leftover differs").Release.Members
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
