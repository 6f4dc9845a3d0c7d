package target_test

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

func api(apiVersion, kind string, shortNames ...string) kube.APIResource {
	group, version := path.Split(apiVersion)
	singular := strings.ToLower(kind)
	return kube.APIResource{
		Resource: kube.Resource{Group: strings.TrimSuffix(group, "/"), Version: version, Plural: singular + "s"},
		Kind:     kind, Singular: singular, ShortNames: shortNames, Namespaced: !strings.HasPrefix(kind, "Cluster"),
	}
}

var (
	builtIn = []kube.APIResource{
		api("apps/v1", "Deployment", "deploy"), api("apps/v1", "StatefulSet", "sts"), api("batch/v1", "Job"), api("v1", "Pod", "po"),
	}
	catalog = workload.Catalog{
		{APIResource: builtIn[0]}, {APIResource: builtIn[1]}, {APIResource: builtIn[2]},
		{APIResource: builtIn[3], NotBySelector: true},
		{APIResource: api("apps.kruise.io/", "StatefulSet", "asts", "sts")},
		{APIResource: api("serving.knative.dev/", "Service", "ksvc")},
		{APIResource: api("serving.knative.dev/", "Revision")},
		{APIResource: api("kueue.x-k8s.io/", "Workload", "wl", "kwl")},
		{APIResource: api("argoproj.io/", "Rollout", "ro")},
		{APIResource: kube.APIResource{Resource: kube.Resource{Group: "cert-manager.io"}, Kind: "Certificate"}},
		{APIResource: kube.APIResource{Resource: kube.Resource{Group: "example.com"}, Kind: "Database"}},
	}
	// served lacks Argo's Rollout and the Database.
	served = append([]kube.APIResource{
		api("v1", "Service", "svc"), api("v1", "Secret"), api("v1", "ConfigMap", "cm"),
		api("apps/v1", "FutureSet"),
		api("apps.kruise.io/v1beta1", "StatefulSet", "asts", "sts"), api("apps.kruise.io/v1alpha1", "StatefulSet", "asts", "sts"),
		api("serving.knative.dev/v1", "Service", "ksvc"), api("serving.knative.dev/v1", "Revision"),
		api("kueue.x-k8s.io/v1beta2", "Workload", "kwl"),
		api("argoproj.io/v1alpha1", "Application", "app"),
		api("networking.internal.knative.dev/v1alpha1", "Certificate"), api("cert-manager.io/v1", "Certificate", "cert"),
		api("a.example.com/v1", "Widget"), api("b.example.com/v1", "Widget"), api("b.example.com/v1", "ClusterWidget"),
		api("metrics.k8s.io/v1beta1", "PodMetric"),
	}, builtIn...)
)

// cluster serves discovery and lists.
type cluster struct {
	// objects are kept by resource, such as "deployments.apps".
	objects map[string][]metav1.ObjectMeta
	// refusals give the status for each path that starts with the key.
	refusals map[string]int
	// widgetSchema holds the fields of the OpenAPI schema of a.example.com's Widget. Without it there is none.
	widgetSchema string
	requests     atomic.Int32
}

func (c *cluster) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c.requests.Add(1)
	for prefix, status := range c.refusals {
		if strings.HasPrefix(r.URL.Path, prefix) {
			w.WriteHeader(status)
			return
		}
	}
	if err := json.NewEncoder(w).Encode(c.answer(r)); err != nil {
		w.WriteHeader(http.StatusInternalServerError)
	}
}

func (c *cluster) answer(r *http.Request) any {
	if r.URL.Path == "/apis" {
		return groupList()
	}
	if r.URL.Path == "/openapi/v3/apis/a.example.com/v1" && c.widgetSchema != "" {
		return json.RawMessage(`{"components": {"schemas": {"other": {"properties": {"metadata": {}}}, "widget": {` +
			`"x-kubernetes-group-version-kind": [{"group": "a.example.com", "version": "v1", "kind": "Widget"}],` +
			c.widgetSchema + `}}}}`)
	}
	var list metav1.APIResourceList
	_, rest, _ := strings.Cut(r.URL.Path[1:], "/")
	for _, s := range served {
		if rest == s.APIVersion() {
			list.APIResources = append(list.APIResources, metav1.APIResource{
				Name: s.Plural, SingularName: s.Singular, Kind: s.Kind, ShortNames: s.ShortNames, Namespaced: s.Namespaced,
			})
		} else if strings.HasPrefix(rest, s.APIVersion()+"/") && path.Base(rest) == s.Plural {
			return c.list(s, r)
		}
	}
	return list
}

func groupList() metav1.APIGroupList {
	var list metav1.APIGroupList
	for _, s := range served {
		if s.Group == "" {
			continue
		}
		version := metav1.GroupVersionForDiscovery{Version: s.Version}
		if i := slices.IndexFunc(list.Groups, func(g metav1.APIGroup) bool { return g.Name == s.Group }); i >= 0 {
			list.Groups[i].Versions = append(list.Groups[i].Versions, version)
		} else {
			list.Groups = append(list.Groups, metav1.APIGroup{Name: s.Group, PreferredVersion: version})
		}
	}
	return list
}

func (c *cluster) list(s kube.APIResource, r *http.Request) any {
	selector, err := labels.Parse(r.URL.Query().Get("labelSelector"))
	if err != nil {
		return err
	}
	var list metav1.PartialObjectMetadataList
	for _, meta := range c.objects[s.String()] {
		inScope := !strings.Contains(r.URL.Path, "/namespaces/") || strings.Contains(r.URL.Path, "/namespaces/"+meta.Namespace+"/")
		if inScope && selector.Matches(labels.Set(meta.Labels)) {
			list.Items = append(list.Items, metav1.PartialObjectMetadata{ObjectMeta: meta})
		}
	}
	return list
}

var inShop = target.Scope{Catalog: catalog, Namespace: "shop", OutageTimeout: time.Nanosecond}

func (c *cluster) connect(t testing.TB) *apiserver.Client {
	t.Helper()
	server := httptest.NewServer(c)
	t.Cleanup(server.Close)
	client, err := apiserver.New(&rest.Config{Host: server.URL}, apiserver.Options{})
	require.NoError(t, err)
	return client
}

func (c *cluster) resolveIn(t *testing.T, scope target.Scope, spec target.Spec) (target.Resolution, error) {
	t.Helper()
	request, err := target.Parse(spec)
	require.NoError(t, err)
	return request.Resolve(t.Context(), c.connect(t), scope)
}

func (c *cluster) resolve(t *testing.T, spec target.Spec) target.Resolution {
	t.Helper()
	resolution, err := c.resolveIn(t, inShop, spec)
	require.NoError(t, err)
	return resolution
}

func words(text string) target.Spec { return target.Spec{Args: strings.Fields(text)} }

func piped(text string) target.Spec {
	return target.Spec{Filenames: []string{"-"}, Stdin: strings.NewReader(text)}
}

func targets(resolution target.Resolution) []string {
	var names []string
	for _, found := range resolution.Targets {
		names = append(names, path.Join(found.Resource.APIVersion(), found.Namespace, found.String()))
	}
	return names
}

func skipped(resolution target.Resolution) []string {
	var lines []string
	for _, left := range resolution.Skipped {
		lines = append(lines, left.Kind+"/"+left.Name+": "+left.Reason)
	}
	return lines
}

func requireVerdict(t *testing.T, err error, outcomeAndReason, message string) {
	t.Helper()
	var failure *target.Error
	require.ErrorAs(t, err, &failure)
	require.Equal(t, outcomeAndReason, string(failure.Verdict.Outcome)+" "+failure.Verdict.Reason)
	require.Contains(t, failure.Verdict.Message, message)
}

func writeFiles(t *testing.T, files map[string]string) string {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		file := filepath.Join(root, name)
		require.NoError(t, os.MkdirAll(filepath.Dir(file), 0o750))
		require.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	}
	return root
}
