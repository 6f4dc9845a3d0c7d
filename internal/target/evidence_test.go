package target_test

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

func object(apiVersion, kind string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata: {name: a}\n", apiVersion, kind)
}

// withRules replaces the rules of the test catalog. Each is written as KIND.GROUP.
func withRules(rules ...string) target.Scope {
	scope := inShop
	scope.Catalog = slices.DeleteFunc(slices.Clone(catalog), func(kind workload.Kind) bool { return kind.Plural == "" })
	for _, rule := range rules {
		var kind workload.Kind
		kind.Kind, kind.Group, _ = strings.Cut(rule, ".")
		scope.Catalog = append(scope.Catalog, kind)
	}
	return scope
}

func TestAManifestsKindIsFollowedInAnyCase(t *testing.T) {
	resolution := new(cluster).resolve(t, piped(object("apps/v1", "deployment")+object("v1", "Pod")+
		object("serving.knative.dev/v1", "service")+object("cert-manager.io/v1", "certificate")))
	require.Equal(t, []string{
		"apps/v1/shop/deployment/a", "v1/shop/pod/a", "serving.knative.dev/v1/shop/service/a",
		"cert-manager.io/v1/shop/certificate/a",
	}, targets(resolution))
	require.Equal(t, "Deployment", resolution.Targets[0].Kind)
	require.False(t, resolution.Targets[3].Optional, "it has a rule")
}

func TestANearMissInAManifestIsInvalid(t *testing.T) {
	const deployment = `did you mean kind Deployment of group "apps"?`
	for written, want := range map[string]string{
		"apps/v1 Deploymnet":            deployment,
		"apps/v1 Deployments":           deployment,
		"app/v1 Deployment":             deployment,
		"Apps/v1 Deployment":            deployment,
		"app/v1 Deploymnet":             deployment,
		"apps Deployment":               deployment,
		"v1 Deployment":                 deployment,
		"extensions/v1beta1 Deployment": deployment,
		"apps/v1 Job":                   `kind Job of group "batch"`,
		"v1 ConfgMap":                   "kind ConfigMap of the core group",
		"v1 list":                       "kubectl api-resources",
		"argoproj.io/v1alpha1 Rolout":   `kind Rollout of group "argoproj.io"`,
		"argoproj.com/v1alpha1 Rollout": `kind Rollout of group "argoproj.io"`,
		"certmanager.io/v1 Certificate": `kind Certificate of group "cert-manager.io"`,
		"a.example.com/v1 Wigdet":       `kind Widget of group "a.example.com"`,
	} {
		apiVersion, kind, _ := strings.Cut(written, " ")
		_, err := new(cluster).resolveIn(t, inShop, piped(object(apiVersion, kind)))
		requireVerdict(t, err, "Invalid UnknownKind", want)
	}
}

func TestAKindOfALaterKubernetesIsSkipped(t *testing.T) {
	resolution := new(cluster).resolve(t, piped(object("apps/v1", "FutureSet")))
	require.Equal(t, []string{"FutureSet/a: no reader or rule for this kind"}, skipped(resolution))
}

func TestACustomResourceIsOptionalUnlessItsSchemaRulesOutConditions(t *testing.T) {
	const open = `"x-kubernetes-preserve-unknown-fields": true`
	for schema, followed := range map[string]bool{
		``:   true,
		open: true,
		open + `, "properties": {"metadata": {}}`:                                       true,
		`"properties": {"status": {"properties": {"conditions": {"type": "array"}}}}`:   true,
		`"properties": {"status": {` + open + `, "properties": {"phase": {}}}}`:         true,
		`"properties": {"status": {"allOf": [{"$ref": "#/components/schemas/other"}]}}`: true,
		`"properties": {"metadata": {}, "spec": {}}`:                                    false,
		`"properties": {"status": {"properties": {"parents": {}}}}`:                     false,
	} {
		resolution := (&cluster{widgetSchema: schema}).resolve(t, piped(object("a.example.com/v1", "Widget")))
		if followed {
			require.Equal(t, []string{"a.example.com/v1/shop/widget/a"}, targets(resolution), schema)
			require.True(t, resolution.Targets[0].Optional)
		} else {
			require.Equal(t, []string{"Widget/a: no rule for this kind, and it has no status conditions"}, skipped(resolution), schema)
		}
	}
}

func TestANamedCustomResourceIsNotOptional(t *testing.T) {
	spec := piped(object("a.example.com/v1", "Widget"))
	spec.Args = []string{"widget.a.example.com/a"}
	resolution := new(cluster).resolve(t, spec)
	require.Len(t, resolution.Targets, 1)
	require.False(t, resolution.Targets[0].Optional)
}

func TestACustomResourceThatCannotBeLookedUpIsAnError(t *testing.T) {
	c := &cluster{refusals: map[string]int{"/apis": http.StatusForbidden}}
	_, err := c.resolveIn(t, withRules(), piped(object("a.example.com/v1", "Widget")))
	requireVerdict(t, err, "Error Forbidden", "--exclude")
}

func TestOnlyAControllerThatIsJudgedStandsInForWhatItOwns(t *testing.T) {
	owned := func(apiVersion, kind, name, owner string) string {
		return fmt.Sprintf("---\n{apiVersion: %s, kind: %s, metadata: {name: %s, uid: %[3]s, "+
			"ownerReferences: [{uid: %s, controller: true}]}}\n", apiVersion, kind, name, owner)
	}
	resolution := new(cluster).resolve(t, piped(
		owned("v1", "Pod", "web-1-a", "web-1")+owned("apps/v1", "ReplicaSet", "web-1", "web")+
			owned("apps/v1", "Deployment", "web", "widget")+owned("a.example.com/v1", "Widget", "widget", "absent")+
			owned("v1", "Pod", "alone", "loop")+owned("apps/v1", "ReplicaSet", "loop", "loop")))
	require.Equal(t,
		[]string{"apps/v1/shop/deployment/web", "a.example.com/v1/shop/widget/widget", "v1/shop/pod/alone"}, targets(resolution))
	require.Contains(t, skipped(resolution), "Pod/web-1-a: controlled by deployment/web")
}

func TestOnlyImagesThatNameAVersionAreExpected(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("ab", 32)
	for expected, images := range map[bool][]string{
		true: {
			"web:v2", "web:latest", "localhost:5000/a/web:1.0-SNAPSHOT", "Registry.Example.com/web:v2", "web" + digest,
			"web:v2" + digest, "minio/minio:RELEASE.2024-01-01T00-00-00Z", "web:STABLE", "web:sha-1234", "[::1]:5000/web:v2",
		},
		false: {
			"", "web", "localhost:5000/web", "web:", "web:${TAG}", "web:$TAG", "$(image)", "web:{{ .Values.tag }}",
			"web:<tag>", "web:%TAG%", "web:#{Tag}#", "ko://example.com/web", "web:__tag__", "web:IMAGE_TAG",
			"web:placeholder", "REGISTRY/web:v2", "${REGISTRY}/web:v2", "IMAGE:v2", "web@sha256:DIGEST",
		},
	} {
		for _, image := range images {
			manifest := object("v1", "Pod") + fmt.Sprintf("spec: {containers: [{image: %q}]}", image)
			found := new(cluster).resolve(t, piped(manifest)).Targets[0].ManifestImages
			assert.Equal(t, expected, slices.Equal(found, []string{image}), image)
		}
	}
}

func TestTheLastManifestOfAnObjectGivesItsImages(t *testing.T) {
	web := func(image string) string {
		return object("apps/v1", "Deployment") + "spec: {template: {spec: {containers: [{image: " + image + "}]}}}\n"
	}
	spec := piped(web("web:v1") + web("web:v2"))
	spec.Args = []string{"deploy/a"}
	require.Equal(t, []string{"web:v2"}, new(cluster).resolve(t, spec).Targets[0].ManifestImages)
}

func podOf(apiVersion, kind, name string, labels ...string) metav1.ObjectMeta {
	pod := ownedBy(kind, name, name+"-pod")
	pod.OwnerReferences[0].APIVersion = apiVersion
	for _, label := range labels {
		pod.Labels[label] = "abc"
	}
	return pod
}

func TestABareSelectorDoesNotPassOverAPodWhoseOwnerItMayNotList(t *testing.T) {
	const (
		statefulSets = "/apis/apps/v1/namespaces/shop/statefulsets"
		deployments  = "/apis/apps/v1/namespaces/shop/deployments"
		kruise       = "/apis/apps.kruise.io/v1beta1/"
		discovery    = "/apis/apps.kruise.io"
		argo         = "/apis/argoproj.io"
	)
	db := podOf("apps/v1", "StatefulSet", "db")
	web := podOf("apps/v1", "ReplicaSet", "web-abc", "pod-template-hash")
	advanced := podOf("apps.kruise.io/v1beta1", "StatefulSet", "db")
	leaving := db
	leaving.DeletionTimestamp = new(metav1.Now())
	for name, c := range map[string]struct {
		refused string
		pod     metav1.ObjectMeta
		// permission is empty where the run goes on.
		permission, owner string
	}{
		"StatefulSet":           {statefulSets, db, "statefulsets.apps", "statefulset/db"},
		"Deployment":            {deployments, web, "deployments.apps", "deployment/web"},
		"custom kind":           {kruise, advanced, "statefulsets.apps.kruise.io", "statefulset/db"},
		"discovery refused":     {discovery, advanced, "statefulsets.apps.kruise.io", "statefulset/db"},
		"Rollout":               {argo, podOf("apps/v1", "ReplicaSet", "ro-abc", "rollouts-pod-template-hash"), "rollouts.argoproj.io", "rollout/ro"},
		"owner in between":      {kruise, podOf("apps.kruise.io/v1", "PodSet", "set"), "statefulsets.apps.kruise.io", "podset/set"},
		"an owner it may list":  {refused: kruise, pod: db},
		"no custom pods":        {refused: discovery, pod: web},
		"an unsupported owner":  {refused: kruise, pod: podOf("example.org/v1", "Cluster", "db")},
		"a pod with no owner":   {refused: statefulSets, pod: labelled("debug")},
		"a pod that is leaving": {refused: statefulSets, pod: leaving},
	} {
		t.Run(name, func(t *testing.T) {
			server := shop()
			server.objects["pods"] = []metav1.ObjectMeta{c.pod}
			server.refusals = map[string]int{c.refused: http.StatusForbidden}
			spec := target.Spec{Selector: "app=shop"}
			resolution, err := server.resolveIn(t, withRules(), spec)
			if c.permission != "" {
				requireVerdict(t, err, "Error Forbidden", "Grant list on "+c.permission+", or leave it out with --exclude "+c.owner+":")
				spec.Exclude = []string{c.owner}
				resolution, err = server.resolveIn(t, withRules(), spec)
			}
			require.NoError(t, err)
			require.Len(t, resolution.Warnings, 1)
			require.NotContains(t, strings.Join(targets(resolution), " "), "/pod/")
		})
	}
}

func TestABareSelectorNeedsPodsOnlyIfAKindIsRefused(t *testing.T) {
	c := shop()
	bare := target.Spec{Selector: "app=shop"}
	c.refusals = map[string]int{"/api/v1/namespaces/shop/pods": http.StatusForbidden}
	require.NotEmpty(t, c.resolve(t, bare).Targets)

	c.refusals["/apis/batch/v1/"] = http.StatusForbidden
	_, err := c.resolveIn(t, inShop, bare)
	requireVerdict(t, err, "Error Forbidden", "not allowed to list jobs.batch, nor pods")
}

func TestABareSelectorMustListAKindThatHasARule(t *testing.T) {
	c := shop()
	c.refusals = map[string]int{"/apis/cert-manager.io/v1/": http.StatusForbidden}
	_, err := c.resolveIn(t, inShop, target.Spec{Selector: "app=shop"})
	requireVerdict(t, err, "Error Forbidden", "not allowed to list certificates.cert-manager.io")
}

func TestARuleThatWouldGoUnusedByMistakeIsInvalid(t *testing.T) {
	bare := target.Spec{Selector: "app=shop"}
	for _, c := range []struct {
		rule string
		spec target.Spec
	}{
		{"Application.example.org", words("app/a")},
		{"Application.example.org", piped(object("argoproj.io/v1alpha1", "Application"))},
		{"application.argoproj.io", piped(object("argoproj.io/v1alpha1", "Application"))},
		{"Aplication.argoproj.io", words("app/a")},
		{"Aplication.argoproj.io", bare},
		{"Application.argoproj.com", bare},
		{"Application", bare},
		{"Widget.example.com", bare},
		{"Deployment", words("deploy/a")},
		{"deployment.apps", words("deploy/a")},
	} {
		_, err := shop().resolveIn(t, withRules(c.rule), c.spec)
		requireVerdict(t, err, "Invalid InvalidInput", "a rule is for kind")
	}
	for _, spec := range []target.Spec{bare, words("job/a"), piped(object("v1", "Service"))} {
		_, err := shop().resolveIn(t, withRules("Job.batch.volcano.sh", "Service.example.org"), spec)
		require.NoError(t, err, "rules for CRDs that only other clusters have")
	}
}

func TestSecretsAndConfigMapsAreNeverRead(t *testing.T) {
	c := &cluster{refusals: map[string]int{"/api/v1/": http.StatusTeapot}}
	for _, spec := range []target.Spec{words("secret/a"), words("deploy,cm"), {Args: []string{"secrets"}, Selector: "a=b"}} {
		_, err := c.resolveIn(t, withRules(), spec)
		require.Empty(t, kube.ClassOf(err))
		requireVerdict(t, err, "Invalid InvalidInput", "does not read its data")
	}
	for _, spec := range []target.Spec{{Selector: "a=b"}, piped(object("v1", "Secret"))} {
		_, err := c.resolveIn(t, withRules("Secret"), spec)
		requireVerdict(t, err, "Invalid InvalidInput", "does not read its data")
	}
}

func TestManifestsBeyondTheLimitOfTargetsAreRefused(t *testing.T) {
	var manifest strings.Builder
	for i := range target.MaxTargets + 1 {
		fmt.Fprintf(&manifest, `{"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job-%d"}}`, i)
	}
	_, err := new(cluster).resolveIn(t, inShop, piped(manifest.String()))
	requireVerdict(t, err, "Invalid TooManyTargets", "limit of 10000")
}

func TestARequestResolvesTheSameEachTimeFromAnyGoroutine(t *testing.T) {
	spec := piped(release + object("a.example.com/v1", "Widget"))
	spec.Exclude = []string{"deploy/api"}
	request, err := target.Parse(spec)
	require.NoError(t, err)
	want, err := request.Resolve(t.Context(), shop().connect(t), inShop)
	require.NoError(t, err)

	client := shop().connect(t)
	var calls sync.WaitGroup
	for range 4 {
		calls.Go(func() {
			got, err := request.Resolve(t.Context(), client, inShop)
			assert.NoError(t, err)
			assert.Equal(t, want, got)
		})
	}
	calls.Wait()
}
