package e2e

import (
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// Every secret in these tests holds this word, which no encoding but base64 changes.
const (
	secretWord     = "tangerine"
	secretArgument = "{name: s, valueFrom: {secretKeyRef: {name: keys, key: main}}}"
)

// An echoServer repeats each request in its reply, as a careless service does. Its path picks the status.
type echoServer struct {
	*httptest.Server
	mutex sync.Mutex
	heard string
}

func newEchoServer(t *testing.T) *echoServer {
	echo := new(echoServer)
	echo.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		text := fmt.Sprint(r.RequestURI, " ", r.Header.Get("Authorization"), " ", r.Header.Get("DD-API-KEY"), " ", string(body))
		echo.mutex.Lock()
		defer echo.mutex.Unlock()
		echo.heard += text
		if !strings.HasPrefix(r.URL.Path, "/ok") {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprintf(w, "%q", text)
	}))
	t.Cleanup(echo.Close)
	return echo
}

func (e *echoServer) text() string {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.heard
}

func applyAnalysisSecret(ns *testbed.Namespace) {
	ns.ApplyYAML(`{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {main: "` + secretWord + `+a/b=c"}}`)
}

func assertNoSecret(t *testing.T, text string) {
	t.Helper()
	assert.NotContains(t, text, secretWord)
	for _, prefix := range []string{"", "x", "xx"} {
		assert.NotContains(t, text, base64.StdEncoding.EncodeToString([]byte(prefix + secretWord))[4:12])
	}
}

func TestAnalysisSecretsAppearInNoOutput(t *testing.T) {
	s, echo, outputs := newScene(t), newEchoServer(t), allOutputs{t.TempDir()}
	applyAnalysisSecret(s.Namespace)
	s.SetLog("connecting with " + secretWord + "+a/b=c\n")
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	t.Cleanup(dropping.Close)
	var metrics []string
	for i, provider := range []string{
		`web: {url: "URL/ok?q={{args.s}}", method: POST, jsonBody: {key: "{{args.s}}"}}`,
		`web: {url: "URL/denied", headers: [{key: Authorization, value: "Bearer {{args.plain}}"}]}`,
		`web: {url: "URL/denied", authentication: {oauth2: {tokenUrl: "URL/token", clientId: gate, clientSecret: ` + secretWord + `-client}}}`,
		`web: {url: "http://ann:` + secretWord + `-dropped@` + dropping.Listener.Addr().String() + `/{{args.s}}"}`,
		`prometheus: {address: "` + strings.Replace(echo.URL, "//", "//ann:"+secretWord+"-basic@", 1) + `", query: 'up{key="{{args.s}}"}'}`,
		`graphite: {address: "URL", query: "target={{args.api-token}}"}`,
		`datadog: {query: q}`,
		`job: {spec: {backoffLimit: 0, template: {spec: {restartPolicy: Never, containers: [{name: c, image: "test:exit.1", args: ["{{args.s}}"]}]}}}}`,
	} {
		metrics = append(metrics, fmt.Sprintf(`{name: m%d, consecutiveErrorLimit: 0, successCondition: 'result == "{{args.s}}"', provider: {%s}}`,
			i, strings.ReplaceAll(provider, `"URL`, `"`+echo.URL)))
	}
	// As dry runs, all of them come to their end.
	template := analysisFlag(t, "args: ["+secretArgument+", {name: plain}, {name: api-token}], dryRun: [{metricName: m}], metrics: ["+strings.Join(metrics, ", ")+"]")
	run := testbed.Command{
		Args: outputs.analyze(template, "--arg=plain="+secretWord+"-bearer", "--arg=api-token="+secretWord+"-named"), Kubeconfig: s.Kubeconfig,
		Env: []string{"DD_ADDRESS=" + echo.URL, "DD_API_KEY=" + secretWord + "-api", "DD_APP_KEY=" + secretWord + "-app"},
	}.Run(t).Require(result.Succeeded)

	for _, sent := range []string{"+a/b=c", "%2Ba%2Fb%3Dc", "-bearer", "-client", "-named", "-api"} {
		assert.Contains(t, echo.text(), secretWord+sent)
	}
	for _, metric := range run.Result.Analysis.Metrics {
		shown := fmt.Sprint(metric.Query, metric.Measurements, metric.Causes)
		assert.Contains(t, shown, "*****", metric.Name)
	}
	assertNoSecret(t, outputs.text(t, run))
}

func TestAnalysisUsesTheNamespaceThatItsTargetsShare(t *testing.T) {
	s, elsewhere := newScene(t), testbed.Shared(t).Namespace(t)
	applyAnalysisSecret(elsewhere)
	var manifests []byte
	for _, name := range []string{"web", "api"} {
		elsewhere.Roll(testbed.Deployment(name, 1, "web:v1"))
		manifests = fmt.Appendf(manifests, "---\n{apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: %s}}\n", name, elsewhere.Name)
	}
	path := filepath.Join(t.TempDir(), "app.yaml")
	require.NoError(t, os.WriteFile(path, manifests, 0o600))
	s.Gate("wait", "-f", path, analysisFlag(t, "args: ["+secretArgument+"], "+newHealthEndpoint(t).spec(""))).Require(result.Succeeded)
}

func TestAnalysisSecretIsCheckedBeforeTheRollout(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Deployment("web", 1, "web:unready"))
	template := analysisFlag(t, "args: ["+secretArgument+"], "+newHealthEndpoint(t).spec(""))
	assert.Contains(t, s.Gate("wait", "deploy/web", template).Require(result.Invalid).Result.Message, "cannot read Secret keys: it does not exist in namespace "+s.Name)
	s.ApplyYAML(`{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {other: x}}`)
	assert.Contains(t, s.Gate("wait", "deploy/web", template).Require(result.Invalid).Result.Message, `key "main" is not in Secret`)
	assert.Contains(t, s.WithRole("nobody").Gate("analyze", template).Require(result.Error).Result.Message, "not allowed to get secrets")
}
