package e2e

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// listenOffLoopback listens on an address of this machine that an Endpoints object may hold.
func listenOffLoopback(t *testing.T) net.Listener {
	addresses, err := net.InterfaceAddrs()
	require.NoError(t, err)
	for _, address := range addresses {
		if network, ok := address.(*net.IPNet); ok && network.IP.To4() != nil && network.IP.IsGlobalUnicast() {
			listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", network.IP.String()+":0")
			require.NoError(t, err)
			return listener
		}
	}
	t.Skip("SKIPPED: the service proxy refuses loopback, and this machine has no other address")
	return nil
}

// serveAsService puts the handler behind port 9090 of a Service called metrics. No pod runs, but the proxy wants one
// that has the address.
func (s scene) serveAsService(t *testing.T, handler http.Handler) {
	server := &httptest.Server{Listener: listenOffLoopback(t), Config: &http.Server{Handler: handler}}
	server.Start()
	t.Cleanup(server.Close)
	ip, port, err := net.SplitHostPort(server.Listener.Addr().String())
	require.NoError(t, err)
	objects := s.ApplyYAML(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: metrics}, spec: {nodeName: elsewhere, containers: [{name: app, image: metrics}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: metrics}, spec: {clusterIP: None, ports: [{port: 9090}]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: metrics},
  subsets: [{addresses: [{ip: %s, targetRef: {kind: Pod, namespace: %s, name: metrics}}], ports: [{port: %s}]}]}`, ip, s.Name, port))
	s.PatchStatus(objects[0], fmt.Sprintf(`{"status": {"podIP": %q, "podIPs": [{"ip": %q}]}}`, ip, ip))
}

func TestViaClusterGoesThroughTheServiceProxy(t *testing.T) {
	s := newComparedScene(t)
	s.release(testbed.Deployment("web", 1, "web:v1"), testbed.Deployment("web", 1, "web:v2"), usualLatency)
	elsewhere := newHealthEndpoint(t)
	prometheus, err := url.Parse(s.prometheus.URL)
	require.NoError(t, err)
	mux := http.NewServeMux()
	mux.Handle("/api/", httputil.NewSingleHostReverseProxy(prometheus))
	mux.Handle("/moved", http.RedirectHandler("/ok", http.StatusFound))
	mux.Handle("/away", http.RedirectHandler(elsewhere.URL, http.StatusFound))
	mux.HandleFunc("/ok", func(http.ResponseWriter, *http.Request) {})
	var credentials atomic.Int32
	s.serveAsService(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			credentials.Add(1)
		}
		mux.ServeHTTP(w, r)
	}))
	address := "http://metrics." + s.Name + ":9090"
	web := func(path string) string {
		return analysisFlag(t, `metrics: [{name: m, consecutiveErrorLimit: 0, provider: {web: {url: "`+address+path+`"}}}]`)
	}
	proxying := s.WithRole("proxying", testbed.Rule("get", "", "services/proxy"),
		testbed.Rule("get,list,watch", "", "pods"), testbed.Rule("get,list,watch", "apps", "deployments,replicasets"))

	run := proxying.Gate("wait", "deploy/web", "--via-cluster", web("/moved"),
		"--compare", "--prometheus="+address, "--analysis-duration=12s", "--warm-up=1s").Require(result.Succeeded)
	assert.Contains(t, run.Result.Message, "all 5 metrics passed")
	assert.NotContains(t, run.Stderr, "did not answer")

	run = proxying.Gate("analyze", "--via-cluster", web("/away")).Require(result.Error)
	assert.Contains(t, run.Result.Message, "follows no redirect to another server")
	assert.Zero(t, elsewhere.requests.Load())
	assert.Zero(t, credentials.Load())

	run = s.WithRole("reading", testbed.Rule("get", "", "pods")).Gate("analyze", "--via-cluster", web("/ok")).Require(result.Error)
	assert.Contains(t, run.Result.Message, "needs the permission to get services/proxy in namespace "+s.Name)
}
