package e2e

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// seenMeasured is what the progress output says once a measurement has passed.
const seenMeasured = `\d+ passed`

// analysisTemplate returns a template whose spec is written in YAML's flow style, without its braces.
func analysisTemplate(kind, name, spec string) string {
	return fmt.Sprintf("---\n{apiVersion: argoproj.io/v1alpha1, kind: %s, metadata: {name: %s}, spec: {%s}}\n", kind, name, spec)
}

// analysisFlag writes a template to a file, and returns the flag that names it.
func analysisFlag(t *testing.T, spec string) string {
	path := filepath.Join(t.TempDir(), "checks.yaml")
	require.NoError(t, os.WriteFile(path, []byte(analysisTemplate("AnalysisTemplate", "checks", spec)), 0o600))
	return "--analysis=" + path
}

func analysisExample(t *testing.T, name string) string {
	return "--analysis=" + filepath.Join(testbed.Root(t), "examples", "analysis", name+".yaml")
}

// A healthEndpoint answers {"status": "ok"} until it is spoilt.
type healthEndpoint struct {
	*httptest.Server
	spoilt   atomic.Bool
	requests atomic.Int32
	lastPath atomic.Value
}

func newHealthEndpoint(t *testing.T) *healthEndpoint {
	endpoint := new(healthEndpoint)
	endpoint.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		endpoint.lastPath.Store(r.URL.Path)
		endpoint.requests.Add(1)
		status := "ok"
		if endpoint.spoilt.Load() {
			status = "down"
		}
		_, _ = io.WriteString(w, `{"status": "`+status+`"}`)
	}))
	t.Cleanup(endpoint.Close)
	return endpoint
}

// spec is that of a template with one metric, called health, which has these further fields.
func (e *healthEndpoint) spec(fields string) string {
	return `metrics: [{name: health, successCondition: 'result == "ok"', provider: {web: {url: "` + e.URL + `", jsonPath: "{$.status}"}}, ` + fields + `}]`
}

// awaitRequests returns once the endpoint has been asked so many more times.
func (e *healthEndpoint) awaitRequests(t *testing.T, count int32) {
	wanted := e.requests.Load() + count
	require.Eventually(t, func() bool { return e.requests.Load() >= wanted }, testbed.Patience, shortLimit/100)
}

// allOutputs is a folder for every file that the gate can write.
type allOutputs struct{ folder string }

func (o allOutputs) analyze(args ...string) []string {
	return append([]string{"analyze", "--junit-file=" + o.folder + "/junit.xml", "--record=" + o.folder + "/recording.jsonl", "--results-dir=" + o.folder}, args...)
}

// text returns all that a run printed or wrote.
func (o allOutputs) text(t *testing.T, run testbed.Run) string {
	files, err := filepath.Glob(o.folder + "/*")
	require.NoError(t, err)
	require.NotEmpty(t, files)
	texts := []string{run.Stdout, run.Stderr, run.Summary}
	for _, path := range append(files, run.ResultFile) {
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		texts = append(texts, string(content))
	}
	return strings.Join(texts, "\n")
}
