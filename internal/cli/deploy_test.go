package cli

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const liveDeployment = `{"apiVersion": "apps/v1", "kind": "Deployment",
  "metadata": {"name": "web-shop", "namespace": "shop", "uid": "1", "generation": 1, "resourceVersion": "1"},
  "spec": {"replicas": 0, "selector": {"matchLabels": {"app": "web"}}, "template": {"spec": {"containers": [
    {"name": "web", "image": "web:1", "env": [{"name": "DB_PASSWORD", "value": "planted-in-pod"}]}]}}},
  "status": {"observedGeneration": 1}}`

const manifestsWithSecrets = `
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web-shop}, spec: {template: {spec: {containers: [
  {name: web, image: "web:1", env: [{name: API_TOKEN, value: planted-in-env}, {name: MODE, value: very-fast}]}]}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: db},
  data: {first: cGxhbnRlZC1pbi1kYXRh}, stringData: {second: planted-in-text, app: web-shop, zone: eu-1, db-host: db.shop.svc}}`

func TestADeployCommandQuotesNoCredential(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		switch {
		case request.URL.Query().Has("watch"):
			<-request.Context().Done()
		case strings.HasSuffix(request.URL.Path, "/deployments/web-shop"):
			_, _ = io.WriteString(w, liveDeployment)
		case strings.HasSuffix(request.URL.Path, "/deployments"):
			_, _ = io.WriteString(w, `{"items": [`+liveDeployment+`]}`)
		default:
			_, _ = io.WriteString(w, `{"items": []}`)
		}
	}))
	defer server.Close()
	const readable = "web-shop very-fast db.shop.svc"
	const fromManifests = "planted-in-env planted-in-text planted-in-data cGxhbnRlZC1pbi1kYXRh"
	for args, quoted := range map[string]string{
		"run --context eu-1 --poll": fromManifests + " planted-in-pod",
		"fleet --plan fleet.yaml":   fromManifests,
	} {
		inFolderWith(t, map[string]string{
			"app.yaml":   manifestsWithSecrets,
			"fleet.yaml": "{groups: [{name: all, clusters: [eu-1]}], rolloutStrategy: {type: All}}",
			"kubeconfig": `{clusters: [{name: eu, cluster: {server: "` + server.URL + `"}}], contexts: [{name: eu-1, context: {cluster: eu}}]}`,
			"deploy.sh":  "echo " + readable + " " + quoted + "; exit 1",
		})
		code, printed := printedBy(t, process(args+" --kubeconfig kubeconfig -n shop -f app.yaml --result-file r.json -- sh deploy.sh"))
		require.Equal(t, 1, code, printed)
		written, err := os.ReadFile("r.json")
		require.NoError(t, err)
		assert.Contains(t, string(written), `"eu-1"`)
		for _, output := range []string{printed, string(written)} {
			assert.Contains(t, output, readable+" ***** ***** ***** *****")
			assert.NotContains(t, output, "planted")
		}
	}
}
