package access_test

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/access"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func TestThePermissionOfARequest(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	var requests access.Requests
	transport := requests.Wrap(server.Client().Transport)
	for line, want := range map[string]string{
		"GET /apis/apps/v1/deployments":                                         "list deployments.apps in the whole cluster",
		"GET /k8s/clusters/c1/api/v1/namespaces/shop/secrets/keys":              "get secrets keys in namespace shop",
		"DELETE /apis/batch/v1/namespaces/shop/jobs/rollout-gate-x":             "delete jobs.batch in namespace shop",
		"GET /api/v1/namespaces/mon/services/http:prom:9090/proxy/api/v1/query": "get services/proxy http:prom:9090 in namespace mon",
		"GET /apis/argoproj.io/v1alpha1/clusteranalysistemplates/latency":       "get clusteranalysistemplates.argoproj.io latency in the whole cluster",
		"GET /apis/apps/v1":                   "",
		"GET /openapi/v3/apis/example.com/v1": "",
	} {
		method, path, _ := strings.Cut(line, " ")
		request, err := http.NewRequestWithContext(t.Context(), method, server.URL+path, nil)
		require.NoError(t, err)
		response, err := transport.RoundTrip(request)
		require.NoError(t, err)
		require.NoError(t, response.Body.Close())
		var noted []string
		for _, p := range requests.Take() {
			noted = append(noted, p.Verb+" "+p.Subject())
		}
		assert.Equal(t, want, strings.Join(noted, ", "), line)
	}
}

func TestRolesAreOneForEachNamespace(t *testing.T) {
	permissions := slices.Concat(
		access.Optionally(access.On(kube.Query{Resource: kube.Pods, Namespace: "no"}, "watch", "list")),
		access.On(kube.Query{Resource: kube.Pods, Namespace: "no"}, "list"),
		access.On(kube.Query{Resource: kube.Nodes}, "get"),
		access.On(kube.Query{Resource: kube.Jobs, Namespace: "orders", Destination: true}, "get"),
	)
	assert.Equal(t, `apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rollout-gate
rules:
  - apiGroups: [""]
    resources: [nodes]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: rollout-gate
  namespace: "no"
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: [list, watch]
---
# For the cluster of --destination-context:
# apiVersion: rbac.authorization.k8s.io/v1
# kind: Role
# metadata:
#   name: rollout-gate
#   namespace: orders
# rules:
#   - apiGroups: [batch]
#     resources: [jobs]
#     verbs: [get]
`, access.Roles(permissions))
}
