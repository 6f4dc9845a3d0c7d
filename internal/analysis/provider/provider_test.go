package provider

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/yaml"

	"github.com/rollout-gate/rollout-gate/internal/analysis/cluster"
	"github.com/rollout-gate/rollout-gate/internal/analysis/condition"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// stub is a loopback server that remembers what it was asked.
type stub struct {
	*httptest.Server
	mu       sync.Mutex
	requests []seen
}

type seen struct {
	*http.Request
	body string
}

func serve(t *testing.T, handler http.HandlerFunc) *stub {
	s := new(stub)
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		assert.NoError(t, err)
		s.mu.Lock()
		s.requests = append(s.requests, seen{r, string(body)})
		s.mu.Unlock()
		handler(w, r)
	}))
	t.Cleanup(s.Close)
	return s
}

func answering(status int, body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func (s *stub) all() []seen {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.requests
}

func (s *stub) last() seen { return s.all()[len(s.all())-1] }

func envOf(connect func() (*apiserver.Client, string, error)) Env {
	return Env{Redactor: redact.New(), Cluster: cluster.New(connect, 0), LargeReplies: NewReplyQueue()}
}

func offline() Env {
	return envOf(func() (*apiserver.Client, string, error) { return nil, "", errors.New("no cluster is configured") })
}

// withSecrets is a cluster that holds Secrets, each under "namespace/name". The analysis runs in "shop".
func withSecrets(t *testing.T, secrets map[string]map[string][]byte) Env {
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		data, found := secrets[strings.Replace(strings.TrimPrefix(r.URL.Path, "/api/v1/namespaces/"), "/secrets", "", 1)]
		if !found {
			answering(http.StatusNotFound, `{"kind": "Status"}`)(w, r)
			return
		}
		assert.NoError(t, json.NewEncoder(w).Encode(map[string]any{"data": data}))
	})
	return envOf(func() (*apiserver.Client, string, error) {
		client, err := apiserver.New(&rest.Config{Host: server.URL}, apiserver.Options{})
		return client, "shop", err
	})
}

// build makes the provider of a metric that is written as YAML, with ADDRESS for the server's.
func build(t *testing.T, env Env, text, address string) (Provider, error) {
	var metric template.Metric
	require.NoError(t, yaml.UnmarshalStrict([]byte(strings.ReplaceAll(text, "ADDRESS", address)), &metric.Spec))
	var keys struct{ Provider map[string]any }
	require.NoError(t, yaml.Unmarshal([]byte(text), &keys))
	for name := range keys.Provider {
		metric.Provider = name
	}
	var err error
	metric.Conditions, err = condition.Parse(metric.Spec.SuccessCondition, "")
	require.NoError(t, err)
	return New(t.Context(), metric, env)
}

func measureOnce(t *testing.T, text, address string) (Sample, error) {
	source, err := build(t, offline(), text, address)
	require.NoError(t, err)
	return source.Measure(t.Context())
}

// exchange is a reply, and the sample or the error that it must give.
type exchange struct {
	status int
	body   string
	want   Sample
	err    string
}

func (e exchange) check(t *testing.T, sample Sample, err error) {
	if e.err != "" {
		assert.ErrorContains(t, err, e.err)
		return
	}
	require.NoError(t, err)
	assert.Equal(t, e.want, sample)
}

func checkExchanges(t *testing.T, metric string, exchanges map[string]exchange) {
	for name, e := range exchanges {
		t.Run(name, func(t *testing.T) {
			sample, err := measureOnce(t, metric, serve(t, answering(e.status, e.body)).URL)
			e.check(t, sample, err)
		})
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	t.Setenv(prometheusAddressVariable, "")
	for settings, want := range map[string]string{
		`prometheus: {query: up}`:                                                            "prometheus.address is missing",
		`prometheus: {address: "prometheus:9090", query: up}`:                                "must be a URL that starts with http://",
		`prometheus: {address: ADDRESS}`:                                                     "prometheus.query is missing",
		`prometheus: {address: ADDRESS, query: up, timeout: -1}`:                             "timeout must be 1 second or more",
		`prometheus: {address: ADDRESS, query: up, headers: [{key: "a b", value: c}]}`:       "HTTP does not allow",
		`prometheus: {address: ADDRESS, query: up, rangeQuery: {start: "5m", end: now()}}`:   "rangeQuery.start `5m` must give a time",
		`prometheus: {address: ADDRESS, query: up, rangeQuery: {start: now(), end: now()}}`:  "rangeQuery.step must be given",
		`prometheus: {address: ADDRESS, query: up, authentication: {oauth2: {clientId: a}}}`: "tokenUrl is missing",
		`web: {url: ADDRESS, authentication: {oauth2: {tokenUrl: ADDRESS, clientId: a}}}`:    "needs a clientId and a clientSecret",
		`web: {url: ADDRESS, authentication: {sigv4: {region: eu-west-1}}}`:                  "prometheus provider only",
		`web: {url: ADDRESS, body: x}`:                                                       "needs web.method POST or PUT",
		`web: {url: ADDRESS, method: POST, body: x, jsonBody: {a: 1}}`:                       "not both",
		`web: {url: ADDRESS, method: post}`:                                                  "web.method must be",
		`web: {url: ADDRESS, jsonPath: $.ok}`:                                                "must be in braces",
		`web: {url: ADDRESS, jsonPath: "{$.ok"}`:                                             "is not valid",
		`graphite: {address: ADDRESS, query: app.errors}`:                                    "as in target=",
		`datadog: {apiVersion: v3, query: q}`:                                                "must be v1 or v2",
		`datadog: {apiVersion: v2}`:                                                          "either query or queries",
		`datadog: {apiVersion: v2, query: q, queries: {a: q}}`:                               "either query or queries",
		`datadog: {queries: {a: q}}`:                                                         "need apiVersion: v2",
		`datadog: {query: q, aggregator: avg}`:                                               "need apiVersion: v2",
		`datadog: {apiVersion: v2, query: q, formula: a}`:                                    "formula needs queries",
		`datadog: {apiVersion: v2, queries: {a: q, b: q}}`:                                   "need a formula",
		`datadog: {apiVersion: v2, query: q, aggregator: median}`:                            "aggregator must be one of",
		`datadog: {query: q, interval: 5 minutes}`:                                           "datadog.interval must be a duration",
		`datadog: {query: q, requestTimeout: 0s}`:                                            "more than zero",
		`datadog: {query: q, secretRef: {namespaced: true}}`:                                 "needs a name",
		`newRelic: {query: q}`:                                                               "--analysis-mode=cluster",
	} {
		_, err := build(t, offline(), "provider: {"+settings+"}", "http://service.invalid")
		assert.ErrorContains(t, err, want, settings)
	}
}

func TestAReplyHasASizeLimit(t *testing.T) {
	const metric = "provider: {web: {url: ADDRESS}}"
	_, err := measureOnce(t, metric, serve(t, answering(http.StatusOK, strings.Repeat("x", maxReplyBytes))).URL)
	require.NoError(t, err)
	_, err = measureOnce(t, metric, serve(t, answering(http.StatusOK, strings.Repeat("x", maxReplyBytes+1))).URL)
	assert.ErrorContains(t, err, "larger than the limit of 8 MiB")
}

func TestAReplyHasALimitOfObjects(t *testing.T) {
	const metric = "{successCondition: len(result) > 0, provider: {web: {url: ADDRESS}}}"
	objects := func(count int) string {
		return serve(t, answering(http.StatusOK, "["+strings.Repeat("{},", count)+"0]")).URL
	}
	sample, err := measureOnce(t, metric, objects(maxJSONObjects))
	require.NoError(t, err)
	assert.Len(t, sample.Value, maxJSONObjects+1, "the conditions see all of it")
	assert.Len(t, sample.Text, maxExcerptBytes)
	_, err = measureOnce(t, metric, objects(maxJSONObjects+1))
	assert.ErrorContains(t, err, "more than the limit of 250000 JSON objects")
}

// cannedReply answers without a network, so that it works on the fake clock.
type cannedReply string

func (c cannedReply) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(string(c)))}, nil
}

func TestLargeRepliesAreReadOneAtATimeAndDoNotTimeOutInTheQueue(t *testing.T) {
	for size, want := range map[int]time.Duration{largeReplyBytes - 1: time.Minute, largeReplyBytes: 3 * time.Minute} {
		synctest.Test(t, func(t *testing.T) {
			source, err := newService(offline(), endpoint{address: "http://service.invalid", timeout: time.Second})
			require.NoError(t, err)
			source.client.Transport = cannedReply(strings.Repeat("x", size))
			began := time.Now()
			var queries sync.WaitGroup
			for range 3 {
				queries.Go(func() {
					_, err := source.query(t.Context(), call{}, func(answer reply) (Sample, error) {
						assert.Len(t, answer.body, size)
						time.Sleep(time.Minute)
						return Sample{}, nil
					})
					assert.NoError(t, err)
				})
			}
			queries.Wait()
			assert.Equal(t, want, time.Since(began))
		})
	}
}

func TestAReplyThatNeverEndsRunsIntoTheTimeout(t *testing.T) {
	t.Parallel()
	server := serve(t, func(w http.ResponseWriter, r *http.Request) {
		assert.NoError(t, http.NewResponseController(w).Flush())
		<-r.Context().Done()
	})
	_, err := measureOnce(t, "provider: {web: {url: ADDRESS, timeoutSeconds: 1}}", server.URL)
	assert.ErrorContains(t, err, "did not answer within 1s")
}

func TestARequestEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	server := serve(t, func(_ http.ResponseWriter, r *http.Request) {
		cancel()
		<-r.Context().Done()
	})
	source, err := build(t, offline(), "provider: {web: {url: ADDRESS, timeoutSeconds: 3600}}", server.URL)
	require.NoError(t, err)
	_, err = source.Measure(ctx)
	assert.ErrorIs(t, err, context.Canceled)
}

func TestHeadersDoNotFollowARedirectToAnotherHost(t *testing.T) {
	target := serve(t, answering(http.StatusOK, "{}"))
	for host, want := range map[string]string{"127.0.0.1": "k", "localhost": ""} {
		redirect := http.RedirectHandler(strings.Replace(target.URL, "127.0.0.1", host, 1), http.StatusFound)
		_, err := measureOnce(t, "provider: {web: {url: ADDRESS, headers: [{key: X-Key, value: k}]}}", serve(t, redirect.ServeHTTP).URL)
		require.NoError(t, err)
		assert.Equal(t, want, target.last().Header.Get("X-Key"), host)
	}
}

func TestACertificateIsVerifiedUnlessInsecure(t *testing.T) {
	server := httptest.NewTLSServer(answering(http.StatusOK, oneSample))
	defer server.Close()
	for _, settings := range []string{"web: {url: ADDRESS", "prometheus: {address: ADDRESS, query: up"} {
		_, err := measureOnce(t, "provider: {"+settings+"}}", server.URL)
		assert.ErrorContains(t, err, "certificate")
		_, err = measureOnce(t, "provider: {"+settings+", insecure: true}}", server.URL)
		assert.NoError(t, err)
	}
}

func FuzzReplies(f *testing.F) {
	for _, seed := range []string{
		oneSample, `{"status":"success","data":{"resultType":"scalar","result":[1]}}`, `[{"datapoints":[[null,1],["2",2],[]]}]`,
		`{"series":[{"pointlist":[[1]]}]}`, `{"data":{"attributes":{"columns":[{"values":[null]}]}}}`, `{"a":[null,{"b":1}]}`, "null", "",
	} {
		f.Add(seed, "{$.a[?(@.b==1)].b}")
		f.Add(seed, "{range $.a[*]}{@}{end}")
	}
	f.Fuzz(func(t *testing.T, body, path string) {
		page := &web{path: path, hasConditions: true}
		for _, read := range []func(reply) (Sample, error){readPrometheus, readGraphite, readDatadogSeries, readDatadogScalar, page.read} {
			if sample, err := read(reply{status: http.StatusOK, body: []byte(body)}); err == nil {
				assert.Empty(t, sample.Phase, "only the conditions may judge")
			}
		}
	})
}
