package e2e

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// serveShopMetrics is an application whose services each have steady traffic, by the clock.
func serveShopMetrics(t *testing.T, namespace string) *httptest.Server {
	started := time.Now()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		for name, perSecond := range map[string]struct{ good, bad, quick float64 }{
			"healthy": {100, 0, 100}, "erroring": {70, 30, 100}, "slow": {100, 0, 10},
		} {
			labels, seconds := fmt.Sprintf(`namespace=%q,service=%q`, namespace, name), time.Since(started).Seconds()
			fmt.Fprintf(w, "http_requests_total{%s,code=\"200\"} %f\n", labels, perSecond.good*seconds)
			if perSecond.bad > 0 {
				fmt.Fprintf(w, "http_requests_total{%s,code=\"503\"} %f\n", labels, perSecond.bad*seconds)
			}
			all := perSecond.good + perSecond.bad
			for bound, count := range map[string]float64{"0.1": perSecond.quick, "2": all, "+Inf": all} {
				fmt.Fprintf(w, "http_request_duration_seconds_bucket{%s,le=%q} %f\n", labels, bound, count*seconds)
			}
		}
	}))
	t.Cleanup(server.Close)
	return server
}

// startPrometheus returns a Prometheus that has begun to scrape the application.
func startPrometheus(t *testing.T, application *httptest.Server) *testbed.Prometheus {
	config := fmt.Sprintf("{global: {scrape_interval: 500ms}, scrape_configs: [{job_name: shop, static_configs: [{targets: [%q]}]}]}", application.Listener.Addr())
	server, err := testbed.StartPrometheus(t.Context(), testbed.Tool(t, "prometheus"), t.TempDir(), config)
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	require.NoError(t, server.Await(t.Context(), func(ctx context.Context) error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, server.URL+"/api/v1/query?query=rate(http_requests_total[1m])", nil)
		if err != nil {
			return err
		}
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if body, _ := io.ReadAll(response.Body); !strings.Contains(string(body), "healthy") {
			return errors.New("nothing is scraped yet")
		}
		return nil
	}))
	return server
}

func TestAnalysisAgainstPrometheus(t *testing.T) {
	s := newScene(t)
	prometheus := startPrometheus(t, serveShopMetrics(t, s.Name))
	address := prometheus.URL
	// The idle service's counters are stored ahead of time, since a few late scrapes would turn its NaN into no data at all.
	standstill := new(testbed.Samples)
	standstill.AddTraffic(testbed.Traffic{
		Namespace: s.Name, Pod: "idle", From: time.Now().Add(-time.Minute), Until: time.Now().Add(2 * testbed.Patience),
		Interval: time.Second, Latency: usualLatency, Labels: []string{"service=idle"},
	})
	require.NoError(t, prometheus.Store(t.Context(), standstill))
	release := func(name string, args ...string) recordedGate {
		s.Apply(testbed.Deployment(name, 1, "web:v1"))
		return s.wait(append(args, "deploy/"+name, analysisExample(t, "error-rate"), analysisExample(t, "latency"),
			"--arg=address="+address, "--arg=window=4s", "--arg=count=2")...)
	}
	query := func(fields, settings string) recordedGate {
		return s.start("analyze", analysisFlag(t, "metrics: [{name: m, "+fields+", provider: {prometheus: {address: '"+address+"', "+settings+"}}}]"))
	}
	junit := filepath.Join(t.TempDir(), "junit.xml")
	// They run at once, as those with no data wait out their retries.
	healthy, erroring, slow := release("healthy"), release("erroring", "--junit-file="+junit), release("slow")
	unscraped, idle := release("unscraped"), release("idle")
	ranged := query("successCondition: 'len(result) == 3 && all(result, # == 2)'",
		`query: vector(2), rangeQuery: {start: 'now() - duration("25s")', end: now(), step: 10s}`)
	scalar := query("successCondition: result == 4", "query: scalar(count(count by (service) (http_requests_total)))")
	malformed := query("consecutiveErrorLimit: 0", "query: 'sum(up'")

	report := healthy.ends(result.Succeeded).Result.Analysis
	require.Len(t, report.Metrics, 2)
	assert.Equal(t, "[0]", report.Metrics[0].Measurements[len(report.Metrics[0].Measurements)-1].Value)

	run := erroring.ends(result.AnalysisFailed)
	assert.Regexp(t, "metric error-rate failed: \\[0\\.[23]\\d*\\] does not meet successCondition `result\\[0\\] <= 0.05`", run.Result.Message)
	assert.Contains(t, run.Headline(), "error-rate")
	cases, err := os.ReadFile(junit)
	require.NoError(t, err)
	assert.Regexp(t, `(?s)<testcase[^>]*error-rate[^>]*>\s*<failure`, string(cases))

	assert.Contains(t, slow.ends(result.AnalysisFailed).Result.Message, "metric latency failed")

	ranged.ends(result.Succeeded)
	scalar.ends(result.Succeeded)
	assert.Contains(t, malformed.ends(result.Error).Result.Message, "parse error")

	run = unscraped.ends(result.Inconclusive)
	assert.Equal(t, "NoData", run.Result.Reason)
	assert.Regexp(t, `returned nothing: .*service="unscraped"`, run.Result.Message)

	run = idle.ends(result.Inconclusive)
	assert.Equal(t, "NoData", run.Result.Reason)
	assert.Contains(t, run.Result.Message, "returned NaN")
}
