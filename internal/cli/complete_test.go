package cli

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCompletionOffersNamesNamespacesAndContexts(t *testing.T) {
	lists := map[string]string{
		"/api/v1/namespaces":                        `{"metadata": {"name": "shop"}}, {"metadata": {"name": "search"}}, {"metadata": {"name": "ads"}}`,
		"/apis/apps/v1/namespaces/shop/deployments": `{"metadata": {"name": "web"}}, {"metadata": {"name": "api"}}`,
		"/api/v1/namespaces/shop/secrets":           `{"metadata": {"name": "sh.helm.release.v1.cart.v2", "labels": {"name": "cart"}}}`,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		_, _ = io.WriteString(w, `{"items": [`+lists[request.URL.Path]+`]}`)
	}))
	defer server.Close()
	gone := httptest.NewServer(nil)
	gone.Close()
	inFolderWith(t, map[string]string{"team.yaml": "namespace: shop", "kubeconfig": fmt.Sprintf(`
current-context: prod
clusters: [{name: up, cluster: {server: %q}}, {name: down, cluster: {server: %q}}]
contexts: [{name: prod, context: {cluster: up}}, {name: preview, context: {cluster: down}}]`, server.URL, gone.URL)})
	for line, want := range map[string]string{
		"wait -n shop deploy/":                   "deploy/api deploy/web",
		"wait --config team.yaml deploy/w":       "deploy/web",
		"check -n shop deployment w":             "web",
		"wait -n shop helm/":                     "helm/cart",
		"wait -n s":                              "search shop",
		"analyze --context pr":                   "preview prod",
		"wait --context preview -n shop deploy/": "",
	} {
		code, printed := runProcess(t.Context(), process("__complete "+line, "KUBECONFIG=kubeconfig"))
		assert.Zero(t, code, line)
		assert.Equal(t, strings.Fields(want+" :4"), strings.Fields(printed), line)
	}
}
