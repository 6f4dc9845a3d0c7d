package engine_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kinds/flux"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	laterCommit = "cafe2c3d4e5f60718293a4b5c6d7e8f901234567"
	fleetURL    = "https://git.example.com/fleet"
	fluxMain    = "url: " + fleetURL + ", ref: {branch: main}"
	fluxOther   = "url: https://git.example.com/other, ref: {branch: main}"
	argoMain    = "repoURL: " + fleetURL + ", targetRevision: main"
)

// awaitingRoot is a run that waits for the release root to apply the new commit.
func awaitingRoot(t *testing.T, group, kind string) *run {
	r := newRun(t, workload.Target{Resource: kinds.Find(kinds.Catalog(), group, kind).Resource, Kind: kind, Namespace: "shop", Name: "root"})
	r.settings.Policy.Revision = newCommit
	return r
}

func (r *run) fetched(plural, name, spec, commit, at string) *run {
	return r.put(plural, fmt.Sprintf(`{metadata: {name: %s, namespace: shop}, spec: {%s},
status: {artifact: {revision: "main@sha1:%s", lastUpdateTime: "2026-01-01T%s:00Z"}}}`, name, spec, commit, at))
}

// kustomization has applied the commit from the source of its own name.
func (r *run) kustomization(name, sourceKind, commit string, members ...string) *run {
	return r.put("kustomizations", fmt.Sprintf(`{metadata: {name: %s, uid: %[1]s, namespace: shop, generation: 1},
spec: {sourceRef: {kind: %s, name: %[1]s}},
status: {observedGeneration: 1, lastAttemptedRevision: "main@sha1:%[3]s", lastAppliedRevision: "main@sha1:%[3]s",
conditions: [{type: Ready, status: "True", observedGeneration: 1}], inventory: {entries: [%s]}}}`, name, sourceKind, commit, strings.Join(members, ", ")))
}

func (r *run) gitKustomization(name, source, commit string, members ...string) *run {
	return r.fetched("gitrepositories", name, source, commit, "11:50").kustomization(name, "GitRepository", commit, members...)
}

func nestedKustomization(name string) string {
	return "{id: shop_" + name + "_kustomize.toolkit.fluxcd.io_Kustomization}"
}

// application has synced the commit at 11:50, and was last compared at the given time.
func (r *run) application(name, source, commit, comparedAt string, members ...string) *run {
	const destination = "destination: {name: in-cluster}"
	return r.put("applications", fmt.Sprintf(`{metadata: {name: %s, uid: %[1]s, namespace: shop}, spec: {source: {%s}, %s},
status: {reconciledAt: "2026-01-01T%s:00Z", sync: {status: Synced, revision: %s, comparedTo: {source: {%[2]s}, %[3]s}}, resources: [%[6]s],
operationState: {phase: Succeeded, startedAt: "2026-01-01T11:50:00Z", syncResult: {revision: %[5]s, resources: [%[6]s]}}}}`,
		name, source, destination, comparedAt, commit, strings.Join(members, ", ")))
}

func nestedApplication(name string) string {
	return "{group: argoproj.io, kind: Application, namespace: shop, name: " + name + ", status: Synced}"
}

// holds reports whether the run is still waiting after longer than a fault's grace. If not, it must have passed.
func (r *run) holds() bool {
	r.t.Helper()
	if !r.start().pass(5 * time.Minute).engine.Done() {
		return true
	}
	r.passes()
	return false
}

func (r *run) passes() {
	r.t.Helper()
	got := r.result()
	require.Equal(r.t, result.Succeeded, got.Outcome, got.Message)
}

func TestANestedKustomizationAwaitsTheCommitOfItsBranch(t *testing.T) {
	const image = "url: oci://registry.example.com/fleet"
	const bucket = "endpoint: s3.example.com, bucketName: fleet"
	plurals := map[string]string{"GitRepository": "gitrepositories", "OCIRepository": "ocirepositories", "Bucket": "buckets"}
	for name, c := range map[string]struct {
		kind, root, nested string
		held               bool
	}{
		"the same branch":     {"GitRepository", fluxMain, fluxMain, true},
		"another spelling":    {"GitRepository", fluxMain, "url: 'ssh://git@git.example.com:22/Fleet.git', ref: {name: refs/heads/main}", true},
		"the default branch":  {"GitRepository", "url: " + fleetURL, "url: " + fleetURL + ", ref: {branch: master}", true},
		"a tag that moves":    {"GitRepository", "url: " + fleetURL + ", ref: {tag: prod}", "url: " + fleetURL + ", ref: {name: refs/tags/prod}", true},
		"another repository":  {"GitRepository", fluxMain, fluxOther, false},
		"another branch":      {"GitRepository", fluxMain, "url: " + fleetURL + ", ref: {branch: stable}", false},
		"a tag":               {"GitRepository", fluxMain, "url: " + fleetURL + ", ref: {branch: main, tag: main}", false},
		"a range of versions": {"GitRepository", fluxMain, "url: " + fleetURL + ", ref: {branch: main, semver: 1.x}", false},
		"a fixed commit":      {"GitRepository", fluxMain, "url: " + fleetURL + ", ref: {branch: main, commit: " + oldCommit + "}", false},
		"no address recorded": {"GitRepository", "", "", false},
		"the same OCI tag":    {"OCIRepository", image, image + ", ref: {tag: latest}", true},
		"another OCI tag":     {"OCIRepository", image, image + ", ref: {tag: stable}", false},
		"an OCI digest":       {"OCIRepository", image, image + ", ref: {digest: 'sha256:0a1b'}", false},
		"another OCI filter":  {"OCIRepository", image + ", ref: {semver: 1.x}", image + ", ref: {semver: 1.x, semverFilter: rc}", false},
		"the same bucket":     {"Bucket", bucket, bucket, true},
		"part of a bucket":    {"Bucket", bucket, bucket + ", prefix: apps", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := awaitingRoot(t, flux.KustomizeGroup, "Kustomization")
			r.fetched(plurals[c.kind], "root", c.root, newCommit, "11:50").kustomization("root", c.kind, newCommit, nestedKustomization("apps"))
			r.fetched(plurals[c.kind], "apps", c.nested, oldCommit, "11:00").kustomization("apps", c.kind, oldCommit)
			require.Equal(t, c.held, r.holds())
			r.fetched(plurals[c.kind], "apps", c.nested, newCommit, "12:05").kustomization("apps", c.kind, newCommit).passes()
		})
	}
}

func TestNestedFluxReleases(t *testing.T) {
	withRoot := func(t *testing.T, member string) *run {
		return awaitingRoot(t, flux.KustomizeGroup, "Kustomization").gitKustomization("root", fluxMain, newCommit, member)
	}
	apps := nestedKustomization("apps")
	t.Run("below another repository, with a failure that the commit fixes", func(t *testing.T) {
		const web = "{id: shop_web_test.invalid_Widget}"
		r := withRoot(t, nestedKustomization("team")).gitKustomization("team", fluxOther, laterCommit, apps)
		require.True(t, r.gitKustomization("apps", fluxMain, oldCommit, web).web("Failed").holds())
		r.web("Complete", "revision: '2'").gitKustomization("apps", fluxMain, newCommit, web).passes()
	})
	t.Run("a source that never fetches", func(t *testing.T) {
		got := withRoot(t, apps).gitKustomization("apps", fluxMain, oldCommit).start().result()
		assert.Equal(t, result.DeadlineExceeded, got.Outcome)
		assert.Contains(t, got.Message, "waiting for gitrepository/apps to fetch revision "+newCommit)
	})
	t.Run("a source that has fetched a later commit", func(t *testing.T) {
		r := withRoot(t, apps).fetched("gitrepositories", "apps", fluxMain, laterCommit, "11:55")
		assert.False(t, r.kustomization("apps", "GitRepository", laterCommit).holds())
	})
	t.Run("a commit that proves to be later", func(t *testing.T) {
		r := withRoot(t, apps).gitKustomization("apps", fluxMain, laterCommit)
		require.True(t, r.holds())
		r.fetched("gitrepositories", "root", fluxMain, laterCommit, "12:05").passes()
	})
	t.Run("a parent's source that may not be read", func(t *testing.T) {
		r := withRoot(t, apps).gitKustomization("apps", fluxMain, oldCommit).kustomization("root", "ExternalArtifact", newCommit, apps)
		r.denied = []string{"externalartifacts"}
		got := r.start().result()
		assert.Equal(t, result.Error, got.Outcome)
		assert.Contains(t, got.Message, "get externalartifacts")
	})
	t.Run("a chart from the same branch", func(t *testing.T) {
		const chart = `{metadata: {name: cart, namespace: shop}, spec: {sourceRef: {kind: GitRepository, name: charts}},
status: {artifact: {revision: 1.0.0}, observedSourceArtifactRevision: "main@sha1:%s"}}`
		r := withRoot(t, "{id: shop_cart_helm.toolkit.fluxcd.io_HelmRelease}").fetched("gitrepositories", "charts", fluxMain, oldCommit, "11:00")
		r.put("helmcharts", fmt.Sprintf(chart, oldCommit)).put("helmreleases", `{metadata: {name: cart, uid: cart, namespace: shop, generation: 1},
status: {observedGeneration: 1, lastAttemptedGeneration: 1, lastAttemptedRevision: 1.0.0, helmChart: shop/cart, inventory: {},
conditions: [{type: Ready, status: "True", observedGeneration: 1}], history: [{version: 1, status: deployed, chartVersion: 1.0.0}]}}`)
		require.True(t, r.holds())
		r.fetched("gitrepositories", "charts", fluxMain, newCommit, "12:05").put("helmcharts", fmt.Sprintf(chart, newCommit)).passes()
	})
}

func TestANestedApplicationAwaitsTheCommitOfItsBranch(t *testing.T) {
	const head = "repoURL: " + fleetURL
	for name, c := range map[string]struct {
		root, nested, comparedAt string
		held                     bool
	}{
		"the same branch":              {argoMain, argoMain, "11:55", true},
		"another spelling":             {argoMain, "repoURL: https://Git.example.com/Fleet.git/, targetRevision: refs/heads/main", "11:55", true},
		"over SSH":                     {argoMain, "repoURL: 'git@git.example.com:fleet.git', targetRevision: main", "11:55", true},
		"another branch":               {argoMain, head + ", targetRevision: other", "11:00", false},
		"another repository":           {argoMain, head + "2, targetRevision: main", "11:00", false},
		"HEAD, not compared since":     {argoMain, head, "11:00", true},
		"HEAD, which is another one":   {argoMain, head + ", targetRevision: HEAD", "11:55", false},
		"a version, and HEAD above it": {head, head + ", targetRevision: v1.4.0", "11:00", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := awaitingRoot(t, "argoproj.io", "Application").application("root", c.root, newCommit, "11:51", nestedApplication("cart"))
			require.Equal(t, c.held, r.application("cart", c.nested, oldCommit, c.comparedAt).holds())
			r.application("cart", c.nested, newCommit, "12:05").passes()
		})
	}
}

func TestAnApplicationBelowAChartAwaitsTheCommit(t *testing.T) {
	const web = "{group: test.invalid, kind: Widget, namespace: shop, name: web, status: Synced}"
	for _, before := range []string{"Complete", "Failed"} {
		t.Run(before, func(t *testing.T) {
			r := awaitingRoot(t, "argoproj.io", "Application").application("root", argoMain, newCommit, "11:51", nestedApplication("team"))
			r.application("team", "repoURL: https://charts.example.com, chart: apps, targetRevision: 1.0.0", "1.0.0", "11:51", nestedApplication("cart"))
			require.True(t, r.application("cart", argoMain, oldCommit, "11:51", web).web(before).holds())
			r.web("Complete", "revision: '2'").application("cart", argoMain, newCommit, "12:05", web).passes()
		})
	}
}

// hydrated is Application cart, which renders the main branch into another and has synced the given commit of that.
func (r *run) hydrated(extraSpec, hydration, synced, comparedAt string) *run {
	const destination = "destination: {name: in-cluster}"
	return r.put("applications", fmt.Sprintf(`{metadata: {name: cart, uid: cart, namespace: shop},
spec: {sourceHydrator: {drySource: {%s}, syncSource: {targetBranch: prod, path: cart}, %s}, %s},
status: {reconciledAt: "2026-01-01T%s:00Z", sourceHydrator: {%s},
sync: {status: Synced, revision: %s, comparedTo: {source: {repoURL: %s, targetRevision: prod, path: cart}, %[3]s}},
operationState: {phase: Succeeded, startedAt: "2026-01-01T11:00:00Z", syncResult: {revision: %[6]s}}}}`,
		argoMain, extraSpec, destination, comparedAt, hydration, synced, fleetURL))
}

func TestANestedApplicationAwaitsTheHydrationOfTheCommit(t *testing.T) {
	const rendered = "lastSuccessfulOperation: {drySHA: %s, hydratedSHA: %s, finishedAt: '2026-01-01T%s:00Z'}"
	before := fmt.Sprintf(rendered, oldCommit, "aaaaaaa", "11:00")
	after := fmt.Sprintf(rendered, newCommit, "bbbbbbb", "11:55")
	for name, c := range map[string]struct {
		spec, hydration, synced, comparedAt string
		held                                bool
	}{
		"not yet rendered":           {"", before, "aaaaaaa", "11:56", true},
		"rendered but not compared":  {"", after, "aaaaaaa", "11:54", true},
		"a branch that has moved on": {"", after, "ccccccc", "11:56", false},
		"nothing to render":          {"", before + ", lastComparedDryRevision: " + newCommit, "aaaaaaa", "11:56", false},
		"promoted by somebody else":  {"hydrateTo: {targetBranch: next}", before, "aaaaaaa", "11:56", false},
	} {
		t.Run(name, func(t *testing.T) {
			r := awaitingRoot(t, "argoproj.io", "Application").application("root", argoMain, newCommit, "11:51", nestedApplication("cart"))
			require.Equal(t, c.held, r.hydrated(c.spec, c.hydration, c.synced, c.comparedAt).holds())
			r.hydrated(c.spec, after, "bbbbbbb", "12:05").passes()
		})
	}
}
