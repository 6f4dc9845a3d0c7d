package flux_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAwaitedRevisions(t *testing.T) {
	commit := func(digit string) string { return strings.Repeat(digit, 40) }
	for _, c := range []struct {
		file, state, awaited string
		want                 result.Outcome
	}{
		{"kustomization", "applied", commit("b"), result.Succeeded},
		{"kustomization", "applied", "bbbbbbb", result.Succeeded},
		{"kustomization", "applied", "main@sha1:" + commit("b"), result.Succeeded},
		{"kustomization", "applied", "main", result.DeadlineExceeded},
		{"kustomization", "applied", commit("a"), result.Superseded},
		{"kustomization", "applied", commit("c"), result.DeadlineExceeded},
		{"kustomization", "Ready is left over, and the source has a later commit", commit("b"), result.Succeeded},
		{"kustomization", "Ready is left over, and the source has a later commit", commit("c"), result.DeadlineExceeded},
		{"kustomization", "the source fails to fetch", commit("c"), result.Failed},
		{"kustomization", "the source fails to fetch", commit("b"), result.Succeeded},
		{"kustomization", "the source may not be read", commit("b"), result.Succeeded},
		{"kustomization", "suspended", commit("c"), result.Paused},
		{"kustomization", "an OCI artifact", "1.4.0", result.Succeeded},
		{"kustomization", "an OCI artifact", "sha256:dddddddddddddddddddd", result.Succeeded},
		{"kustomization", "an OCI artifact", commit("b"), result.Succeeded},
		{"helmrelease", "released", "1.1.0", result.Succeeded},
		{"helmrelease", "released", "1.0.0", result.Superseded},
		{"helmrelease", "the edit names a chart that does not exist", "1.1.0", result.Failed},
		{"helmrelease", "a chart from an OCI repository", "1.1.0", result.Succeeded},
		{"helmrelease", "a chart from an OCI repository", "sha256:dddddddddddd0123", result.Succeeded},
		{"helmrelease", "a chart from a commit", commit("b"), result.Succeeded},
		{"helmrelease", "a chart from a commit", commit("c"), result.DeadlineExceeded},
	} {
		t.Run(c.file+"/"+c.state+"/"+c.awaited, func(t *testing.T) {
			policy := progress.DefaultPolicy()
			policy.Revision = c.awaited
			status := kindstest.Outcome(policy, read(t, c.file, c.state, c.awaited))
			assert.Equal(t, c.want, status.Outcome, status.Message)
		})
	}
}

func TestARevisionThatHasNotArrivedDoesNotPassAsAPause(t *testing.T) {
	policy := progress.DefaultPolicy()
	policy.Revision = "ccccccc"
	policy.OnPause = progress.PauseSucceed
	status := kindstest.Outcome(policy, read(t, "kustomization", "suspended", policy.Revision))
	assert.Equal(t, result.DeadlineExceeded, status.Outcome)
	assert.Contains(t, status.Message, "spec.suspend")
}

func TestMembers(t *testing.T) {
	web := workload.Member{Group: "apps", Version: "v1", Kind: "Deployment", Namespace: "shop", Name: "web"}
	role := workload.Member{Group: "rbac.authorization.k8s.io", Version: "v1", Kind: "ClusterRole", Name: "system:shop"}
	assert.Equal(t, []workload.Member{web, role}, read(t, "kustomization", "applied", "").Release.Members)
	assert.Equal(t, []workload.Member{web}, read(t, "helmrelease", "no inventory", "").Release.Members)
}

func TestWhatWasAppliedBeforeAPauseIsJudged(t *testing.T) {
	assert.True(t, read(t, "kustomization", "the source is suspended", "").Release.Members[0].Applied)
}

func read(t *testing.T, file, state, awaited string) *workload.Reading {
	t.Helper()
	table := kindstest.Load(t, "testdata/"+file+".yaml")[0]
	i := slices.IndexFunc(table.Cases, func(c kindstest.Case) bool { return c.Name == state })
	require.GreaterOrEqual(t, i, 0)
	view := table.Cases[i].View(t)
	view.Awaits.Revision = awaited
	view.Awaits.Named = awaited != ""
	reading, err := table.Read(view, table.JSON(t, table.Cases[i]))
	require.NoError(t, err)
	return reading
}
