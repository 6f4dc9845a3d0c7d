package compare

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const (
	oldPod = "web-5d4b-aaaaa"
	newPod = "web-7c9f-bbbbb"
)

// counter is a series that gains so much a second.
type counter struct {
	metric string
	labels string
	rate   float64
}

// addCounters scrapes a pod from one time to another. Its labels are separated by spaces.
func addCounters(samples *testbed.Samples, podLabels string, from, until float64, counters ...counter) {
	for at := from; at <= until; at += scrapeInterval {
		for _, c := range counters {
			samples.Add(c.metric, moment(at), c.rate*(at-from), strings.Fields(podLabels+" "+c.labels)...)
		}
	}
}

func steady(namespace, pod string, from, until float64) testbed.Traffic {
	return testbed.Traffic{
		Namespace: namespace, Pod: pod, From: moment(from), Until: moment(until),
		Interval: scrapeInterval * time.Second, Rate: 50, Errors: 0.001, Latency: 50 * time.Millisecond,
	}
}

// addHTTPAndGRPC has both versions serve HTTP well. The new pod's gRPC calls end with that code.
func addHTTPAndGRPC(samples *testbed.Samples, namespace string, callRate float64, newCode string) {
	for pod, code := range map[string]string{oldPod: "OK", newPod: newCode} {
		samples.AddTraffic(steady(namespace, pod, -900, 600))
		addCounters(samples, "namespace="+namespace+" pod="+pod, -900, 600, counter{"grpc_server_handled_total", "grpc_code=" + code, callRate})
	}
}

// These names and labels are as their exporters document them. The new pod fails a tenth of its requests, refuses a
// fifth, and takes 50 ms for each.
func TestConventionsByTheirDocumentedNames(t *testing.T) {
	t.Parallel()
	server := startPrometheus(t, "")
	for name, c := range map[string]struct {
		counter, histogram      string
		unit                    float64
		good, refused, failed   string
		ignored, pod, namespace string
	}{
		"micrometer": {
			histogram: "http_server_requests_seconds", unit: 1,
			good: "status=200 uri=/orders", refused: "status=404 uri=NOT_FOUND", failed: "status=500 uri=/orders",
			ignored: "status=200 uri=/actuator/health/readiness", pod: "kubernetes_pod_name", namespace: "kubernetes_namespace",
		},
		"opentelemetry-1": {
			histogram: "http_server_duration_milliseconds", unit: 1000,
			good: "http_status_code=200", refused: "http_status_code=429", failed: "http_status_code=502",
			ignored: "http_status_code=200 http_route=/metrics", pod: "k8s_pod_name", namespace: "k8s_namespace_name",
		},
		"fastapi": {
			counter: "http_requests_total", histogram: "http_request_duration_seconds", unit: 1,
			good: "status=2xx", refused: "status=4xx", failed: "status=5xx", ignored: "status=2xx handler=/health",
		},
		"flask": {
			histogram: "flask_http_request_duration_seconds", unit: 1,
			good: "status=200", refused: "status=400", failed: "status=500", ignored: "status=200 path=/ready",
		},
		"grpc": {
			histogram: "grpc_server_call_duration_seconds", unit: 1,
			good: "grpc_status=OK", refused: "grpc_status=NOT_FOUND", failed: "grpc_status=DEADLINE_EXCEEDED",
			ignored: "grpc_status=OK grpc_method=grpc.health.v1.Health/Check",
		},
		"opentelemetry-rpc": {
			histogram: "rpc_server_call_duration_seconds", unit: 1,
			good: "rpc_response_status_code=OK", refused: "rpc_response_status_code=INVALID_ARGUMENT", failed: "rpc_response_status_code=INTERNAL",
			ignored: "rpc_response_status_code=OK rpc_method=grpc.health.v1.Health/Check",
		},
		"istio": {
			counter: "istio_requests_total", histogram: "istio_request_duration_milliseconds", unit: 1000,
			good: "reporter=destination response_code=200", refused: "reporter=destination response_code=404",
			failed: "reporter=destination response_code=200 grpc_response_status=14", ignored: "reporter=source response_code=503",
		},
		"linkerd": {
			counter: "response_total", histogram: "response_latency_ms", unit: 1000,
			good: "direction=inbound status_code=200 classification=success", refused: "direction=inbound status_code=404 classification=success",
			failed: "direction=inbound classification=failure", ignored: "direction=inbound status_code=200 route_name=probe",
		},
	} {
		t.Run(name, func(t *testing.T) {
			samples := new(testbed.Samples)
			add := func(pod, labels string, rate float64) {
				podLabels := fmt.Sprintf("%s=%s %s=%s", cmp.Or(c.namespace, "namespace"), name, cmp.Or(c.pod, "pod"), pod)
				counters := []counter{{c.histogram + "_count", labels, rate}, {c.histogram + "_sum", labels, rate * 0.05 * c.unit}}
				if c.counter != "" {
					counters = append(counters, counter{c.counter, labels, rate})
				}
				addCounters(samples, podLabels, -300, 600, counters...)
			}
			add(oldPod, c.good, 100)
			for labels, rate := range map[string]float64{c.good: 70, c.refused: 20, c.failed: 10, c.ignored: 500} {
				add(newPod, labels, rate)
			}
			require.NoError(t, server.Store(t.Context(), samples))
			outcome := gate.Analyze(t.Context(), pastOptions(server, name))
			require.Equal(t, result.AnalysisFailed, outcome.Outcome, outcome.Message)
			assert.InDelta(t, 10, metricOf(t, outcome, "5xx-rate").Comparison.New, 0.01)
			assert.InDelta(t, 20, metricOf(t, outcome, "4xx-rate").Comparison.New, 0.01)
			assert.InDelta(t, 0.05, metricOf(t, outcome, "latency-mean").Comparison.New, 0.0001)
			assert.Contains(t, metricOf(t, outcome, "latency-mean").Comparison.Source, c.histogram)
		})
	}
}

func TestWhatIsReadAndWhatIsMissing(t *testing.T) {
	t.Parallel()
	server := startPrometheus(t, "")
	requests := func(code string, rate float64) counter { return counter{"http_requests_total", code, rate} }
	for name, c := range map[string]struct {
		fill    func(samples *testbed.Samples, namespace string)
		options func(*gate.Options)
		outcome result.Outcome
		reason  string
		says    []string
	}{
		"the old pods alongside": {
			fill: func(s *testbed.Samples, ns string) {
				s.AddTraffic(steady(ns, oldPod, -900, 600))
				s.AddTraffic(steady(ns, newPod, 0, 600))
			},
			outcome: result.Succeeded, says: []string{"on the old pods alongside"},
		},
		"the old pods' last stretch, long before": {
			fill: func(s *testbed.Samples, ns string) {
				s.AddTraffic(steady(ns, oldPod, -2900, -2000))
				s.AddTraffic(steady(ns, newPod, -2000, 600))
			},
			outcome: result.Succeeded, says: []string{"before the rollout"},
		},
		"a name that is reused": {
			fill: func(s *testbed.Samples, ns string) {
				s.AddTraffic(steady(ns, "db-0", -900, 0))
				slower := steady(ns, "db-0", 10, 600)
				slower.Latency *= 2
				s.AddTraffic(slower)
			},
			options: func(o *gate.Options) {
				o.Analysis.NewPods = "db-0"
				o.Analysis.OldPods = "db-0"
			},
			outcome: result.AnalysisFailed, says: []string{"113ms against 56.7ms before the rollout"},
		},
		"new pods that stop serving": {
			fill: func(s *testbed.Samples, ns string) {
				s.AddTraffic(steady(ns, oldPod, -900, 600))
				s.AddTraffic(steady(ns, newPod, 0, 300))
			},
			outcome: result.Inconclusive, reason: result.ReasonNotEnoughTraffic, says: []string{"none in the last quarter"},
		},
		"gRPC calls that fail beside good HTTP": {
			fill:    func(s *testbed.Samples, ns string) { addHTTPAndGRPC(s, ns, 36, "Internal") },
			outcome: result.AnalysisFailed, says: []string{"100% against 0%"},
		},
		"good gRPC calls beside good HTTP": {
			fill:    func(s *testbed.Samples, ns string) { addHTTPAndGRPC(s, ns, 36, "OK") },
			outcome: result.Succeeded,
		},
		"a few gRPC calls beside good HTTP": {
			fill:    func(s *testbed.Samples, ns string) { addHTTPAndGRPC(s, ns, 0.1, "OK") },
			outcome: result.Succeeded,
		},
		"new pods that export nothing, whatever --on-no-data says": {
			fill:    func(s *testbed.Samples, ns string) { s.AddTraffic(steady(ns, oldPod, -900, 0)) },
			options: func(o *gate.Options) { o.Analysis.OnNoData = "pass" },
			outcome: result.Inconclusive, reason: result.ReasonNotEnoughTraffic, says: []string{"no requests to the new pods"},
		},
		"no latency": {
			fill: func(s *testbed.Samples, ns string) {
				addCounters(s, "namespace="+ns+" pod="+oldPod, -900, 600, requests("code=200", 50))
				addCounters(s, "namespace="+ns+" pod="+newPod, 0, 600, requests("code=200", 50))
			},
			outcome: result.Inconclusive, reason: result.ReasonNoData, says: []string{"but not http_request_duration_seconds"},
		},
		"no status": {
			fill: func(s *testbed.Samples, ns string) {
				addCounters(s, "namespace="+ns+" pod="+oldPod, -900, 600, requests("status=failed", 50))
				addCounters(s, "namespace="+ns+" pod="+newPod, 0, 600, requests("status=failed", 50))
			},
			outcome: result.Inconclusive, reason: result.ReasonNoData, says: []string{"no label with a status code"},
		},
		"no known metric": {
			fill: func(s *testbed.Samples, ns string) {
				addCounters(s, "namespace="+ns+" pod="+newPod, 0, 600, counter{"orders_total", "", 1}, counter{"go_goroutines", "", 1})
			},
			outcome: result.Inconclusive, reason: result.ReasonNoData,
			says: []string{"They have orders_total, go_goroutines", "Looked for http_server_request_duration_seconds"},
		},
		"a pattern with quotes stays a pattern": {
			fill:    func(s *testbed.Samples, ns string) { s.AddTraffic(steady(ns, newPod, 0, 600)) },
			options: func(o *gate.Options) { o.Analysis.NewPods = `x\.y"} or {pod=~".+` },
			outcome: result.Inconclusive, reason: result.ReasonNoData, says: []string{"no series at all"},
		},
		"a template's own metrics": {
			fill: func(s *testbed.Samples, ns string) {
				addCounters(s, "namespace="+ns+" pod="+oldPod, -900, 600, counter{"orders_total", "result=done", 50})
				addCounters(s, "namespace="+ns+" pod="+newPod, 0, 600, counter{"orders_total", "result=done", 45}, counter{"orders_total", "result=lost", 5})
			},
			options: func(o *gate.Options) {
				o.Analysis.Compare = false
				o.Analysis.Templates = []string{"orders.yaml"}
				o.Files = map[string][]byte{"orders.yaml": []byte(`{apiVersion: argoproj.io/v1alpha1, kind: AnalysisTemplate, metadata: {name: t},
  spec: {metrics: [{name: orders, provider: {plugin: {rollout-gate/compare: {requests: orders_total, errors: 'orders_total{result="lost"}'}}}}]}}`)}
			},
			outcome: result.AnalysisFailed, says: []string{"orders/error-rate failed: 10% against 0%"},
		},
		"a start in the future": {
			fill:    func(s *testbed.Samples, ns string) { s.AddTraffic(steady(ns, newPod, 0, 600)) },
			options: func(o *gate.Options) { o.Analysis.Since = time.Now().Add(24 * time.Hour) },
			outcome: result.Error, says: []string{"--since lies in the future"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			namespace := strings.Join(strings.Fields(name), "-")
			samples := new(testbed.Samples)
			c.fill(samples, namespace)
			require.NoError(t, server.Store(t.Context(), samples))
			options := pastOptions(server, namespace)
			if c.options != nil {
				c.options(&options)
			}
			outcome := gate.Analyze(t.Context(), options)
			require.Equal(t, c.outcome, outcome.Outcome, outcome.Message)
			if c.reason != "" {
				assert.Equal(t, c.reason, outcome.Reason)
			}
			for _, text := range c.says {
				assert.Contains(t, outcome.Message+outcome.Analysis.Metrics[0].Message, text)
			}
		})
	}
}

func TestCountsAreExactAcrossAFirstErrorAGapAndAReset(t *testing.T) {
	t.Parallel()
	server := startPrometheus(t, "")
	samples := new(testbed.Samples)
	samples.AddTraffic(steady("shop", oldPod, -900, 600))
	labels := "namespace=shop pod=" + newPod
	served := counter{"http_requests_total", "code=200", 100}
	addCounters(samples, labels, -300, 300, served)
	addCounters(samples, labels, 330, 600, served)
	for _, at := range []float64{60, 90, 270, 300} {
		samples.Add("http_requests_total", moment(at), 57, "namespace=shop", "pod="+newPod, "code=500")
	}
	require.NoError(t, server.Store(t.Context(), samples))
	comparison := metricOf(t, gate.Analyze(t.Context(), pastOptions(server, "shop")), "5xx-rate").Comparison
	require.NotNil(t, comparison)
	assert.Equal(t, 570*100+57, comparison.NewRequests)
	assert.InDelta(t, 100*57.0/57057, comparison.New, 1e-5)
}

func TestQueriesAndRepliesStaySmallFor5000Pods(t *testing.T) {
	t.Parallel()
	server := startPrometheus(t, "")
	samples := new(testbed.Samples)
	sampled := 0
	for i := range 5000 {
		suffix := strconv.FormatInt(int64(36*36*36*36+i), 36)
		if strings.ContainsAny(suffix[3:4], "245") {
			sampled++
		}
		addCounters(samples, "namespace=shop pod=web-7c9f-"+suffix, -90, 120,
			counter{"http_requests_total", "code=200", 9}, counter{"http_requests_total", "code=500", 1})
	}
	samples.AddTraffic(steady("shop", oldPod, -900, 600))
	require.NoError(t, server.Store(t.Context(), samples))

	var mu sync.Mutex
	var longestQuery, longestReply int
	address, err := url.Parse(server.URL)
	require.NoError(t, err)
	meter := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.Header.Del("Accept-Encoding")
		reply := httptest.NewRecorder()
		httputil.NewSingleHostReverseProxy(address).ServeHTTP(reply, r)
		mu.Lock()
		defer mu.Unlock()
		longestQuery = max(longestQuery, int(r.ContentLength))
		longestReply = max(longestReply, reply.Body.Len())
		_, _ = io.Copy(w, reply.Body)
	}))
	t.Cleanup(meter.Close)
	options := pastOptions(server, "shop")
	options.Analysis.Prometheus = meter.URL
	outcome := gate.Analyze(t.Context(), options)
	require.Equal(t, result.AnalysisFailed, outcome.Outcome, outcome.Message)
	assert.Equal(t, sampled*10*90, metricOf(t, outcome, "5xx-rate").Comparison.NewRequests)
	mu.Lock()
	defer mu.Unlock()
	assert.Less(t, longestQuery, 7000, "a GET of 8 KiB is the most that many proxies take")
	assert.Less(t, longestReply, 100_000)
}
