package target_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/target"
)

func deployment(metadata string) string {
	return "---\napiVersion: apps/v1\nkind: Deployment\nmetadata: {" + metadata + "}\n"
}

const release = `
apiVersion: v1
kind: Service
metadata: {name: web}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, labels: {tier: front, version: 2, empty: }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations: {helm.sh/hook: pre-upgrade, helm.sh/hook-weight: 5}
---
apiVersion: v1
kind: List
items:
- {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db, namespace: data}}
- {apiVersion: apps/v1, kind: Deployment, metadata: {name: web, namespace: shop}}
- {apiVersion: apps/v1, kind: DeploymentList, items: [{metadata: {name: api}}]}
- {apiVersion: v1, kind: List}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: "app:web"}}
`

func TestAManifestGivesItsWorkloadsOnceAndListsTheRest(t *testing.T) {
	c := new(cluster)
	resolution := c.resolve(t, piped(release))
	require.Equal(t, []string{"apps/v1/shop/deployment/web", "apps/v1/data/statefulset/db", "apps/v1/shop/deployment/api"}, targets(resolution))
	require.Equal(t, []string{
		"Service/web: no reader or rule for this kind", "Job/migrate: Helm hook", "Role/app:web: no reader or rule for this kind",
	}, skipped(resolution))
	require.Zero(t, c.requests.Load())
}

func TestASelectorNarrowsAManifest(t *testing.T) {
	spec := piped(release)
	spec.Selector = "tier=front,version=2,empty="
	require.Equal(t, []string{"apps/v1/shop/deployment/web"}, targets(new(cluster).resolve(t, spec)))
}

func TestNamingAHookBesideItsManifestFollowsIt(t *testing.T) {
	spec := piped(release)
	spec.Args = []string{"job/migrate"}
	resolution := new(cluster).resolve(t, spec)
	require.Contains(t, targets(resolution), "batch/v1/shop/job/migrate")
	require.NotContains(t, skipped(resolution), "Job/migrate: Helm hook")
}

func TestCustomKindsInAManifestKeepTheirVersionWhereItIsServed(t *testing.T) {
	resolution := new(cluster).resolve(t, piped(`
{"apiVersion": "apps.kruise.io/v1alpha1", "kind": "StatefulSet", "metadata": {"name": "a"}}
{"apiVersion": "kueue.x-k8s.io/v1beta1", "kind": "Workload", "metadata": {"name": "a"}}
{"apiVersion": "cert-manager.io/v1", "kind": "Certificate", "metadata": {"name": "a"}}`))
	require.Equal(t, []string{
		"apps.kruise.io/v1alpha1/shop/statefulset/a", "kueue.x-k8s.io/v1beta2/shop/workload/a", "cert-manager.io/v1/shop/certificate/a",
	}, targets(resolution))
}

func TestAWorkloadThatCannotBeFollowedEndsTheRunUnlessExcluded(t *testing.T) {
	for _, c := range []struct{ text, exclude, verdict, message string }{
		{object("apps/v1", "Deploymnet"), "deploymnet/a", "Invalid UnknownKind", `document 1: this cluster does not serve kind Deploymnet of group "apps"; did you mean kind Deployment of group "apps"?`},
		{object("example.com/v1", "AllowList"), "allowlists/a", "Error CRDNotInstalled", "--exclude allowlist/NAME"},
		{deployment("generateName: web-"), "deploy/web-", "Invalid InvalidManifest", "--exclude deployment/web-"},
		{deployment("name: RELEASE-NAME-web"), "deploy/RELEASE-NAME-web", "Invalid InvalidManifest", "is not an object's name"},
		{"{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: web}}", "ro/web", "Error CRDNotInstalled", "Rollout"},
	} {
		_, err := new(cluster).resolveIn(t, inShop, piped(c.text))
		requireVerdict(t, err, c.verdict, c.message)

		spec := piped(c.text)
		spec.Exclude = []string{c.exclude}
		resolution, err := new(cluster).resolveIn(t, inShop, spec)
		require.NoError(t, err)
		require.Len(t, resolution.Skipped, 1)
	}
	_, err := new(cluster).resolveIn(t, inShop, piped(deployment("")))
	requireVerdict(t, err, "Invalid InvalidManifest", "has no metadata.name")
}

func TestFolders(t *testing.T) {
	root := writeFiles(t, map[string]string{
		"a.yaml": deployment("name: a"), "b.yml": deployment("name: b"), "notes.txt": deployment("name: notes"),
		"deep/er/c.json": `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "c"}}`,
	})
	names := func(recursive bool, path string) (names []string) {
		for _, found := range new(cluster).resolve(t, target.Spec{Filenames: []string{filepath.Join(root, path)}, Recursive: recursive}).Targets {
			names = append(names, found.Name)
		}
		return names
	}
	require.Equal(t, []string{"a", "b"}, names(false, "."))
	require.Equal(t, []string{"a", "b", "c"}, names(true, "."))
	require.Equal(t, []string{"notes"}, names(false, "notes.txt"))

	_, err := target.Parse(target.Spec{Filenames: []string{filepath.Join(root, "deep")}})
	require.ErrorContains(t, err, "-R also reads the folders inside it")
}

func TestBadManifestsNameThePlace(t *testing.T) {
	nested := strings.Repeat(`{"apiVersion": "v1", "kind": "List", "items": [`, 10) + strings.Repeat("]}", 10)
	for want, spec := range map[string]target.Spec{
		"standard input, document 2: not a Kubernetes object": piped(deployment("name: a") + "---\nreplicas: 3"),
		"document 1: the Job has no apiVersion":               piped("kind: Job"),
		`the apiVersion "a/b/c" is not GROUP/VERSION`:         piped("{kind: Job, apiVersion: a/b/c}"),
		"document 1: the document must be a mapping":          piped("release not found"),
		"document 1, item 2: metadata.name must be text":      piped("{kind: JobList, apiVersion: batch/v1, items: [{}, {metadata: {name: 7}}]}"),
		"lists are nested more than 8 deep":                   piped(nested),
		"more than the limit of 100000 objects":               piped(strings.Repeat(`{"apiVersion":"v1","kind":"A"}`, target.MaxObjects+1)),
		"200000 values for one object":                        piped(`{"apiVersion": "v1", "kind": "A", "spec": [` + strings.Repeat("1,", 200_000) + "1]}"),
		"missing.yaml: ":                                      {Filenames: []string{"missing.yaml"}},
		"-f is empty":                                         {Filenames: []string{""}},
		"-f does not download":                                {Filenames: []string{"https://example.invalid/app.yaml"}},
		"there is none":                                       {Filenames: []string{"-"}},
	} {
		_, err := target.Parse(spec)
		require.ErrorContains(t, err, want)
	}
}

func FuzzManifests(f *testing.F) {
	for _, seed := range []string{release, deployment("generateName: a"), "{kind: List, items: [null, 1]}"} {
		f.Add(seed)
	}
	client := new(cluster).connect(f)
	f.Fuzz(func(t *testing.T, text string) {
		request, err := target.Parse(piped(text))
		if err != nil {
			require.ErrorContains(t, err, "standard input")
			return
		}
		resolution, err := request.Resolve(t.Context(), client, inShop)
		if err != nil {
			require.ErrorAs(t, err, new(*target.Error))
		}
		for _, found := range resolution.Targets {
			require.Regexp(t, `^[a-z0-9-]*/[a-z0-9.-]+$`, found.Namespace+"/"+found.Name)
		}
	})
}
