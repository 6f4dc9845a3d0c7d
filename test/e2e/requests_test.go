package e2e

import (
	"io"
	"log"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// requestLog holds the method and URL of each request that went through a proxy.
type requestLog struct {
	mutex    sync.Mutex
	requests []string
}

func (l *requestLog) all() []string {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	return slices.Clone(l.requests)
}

// logged returns the scene as reached through a proxy that notes every request.
func (s scene) logged() (scene, *requestLog) {
	s.t.Helper()
	return s.loggedAfter(func() {})
}

// loggedAfter is logged with a proxy that calls hold before it passes each request on.
func (s scene) loggedAfter(hold func()) (scene, *requestLog) {
	s.t.Helper()
	server, err := url.Parse(s.Config.Host)
	require.NoError(s.t, err)
	transport, err := rest.TransportFor(s.Config)
	require.NoError(s.t, err)
	noted := &requestLog{}
	proxy := httptest.NewServer(&httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			hold()
			noted.mutex.Lock()
			defer noted.mutex.Unlock()
			noted.requests = append(noted.requests, request.In.Method+" "+request.In.URL.String())
			request.SetURL(server)
		},
	})
	s.t.Cleanup(proxy.Close)
	return scene{s.Through(&rest.Config{Host: proxy.URL}), s.t}, noted
}

// roundTrips holds requests back until no more come, and then answers them together.
type roundTrips struct {
	mutex sync.Mutex
	count int
	// quiet releases the current round by closing released.
	quiet    *time.Timer
	released chan struct{}
}

func (r *roundTrips) hold() {
	const quietFor = 2 * time.Second
	r.mutex.Lock()
	if r.quiet == nil || !r.quiet.Stop() {
		r.count++
		r.released = make(chan struct{})
	}
	released := r.released
	r.quiet = time.AfterFunc(quietFor, func() { close(released) })
	r.mutex.Unlock()
	<-released
}

func (r *roundTrips) made() int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.count
}

func TestFinishedWorkloadCostsTwoRoundTrips(t *testing.T) {
	for target, workload := range map[string]api.Object{
		"deploy/web": webDeployment(2),
		"sts/web":    testbed.StatefulSet("web", 2, "web:v1"),
		"ds/web":     testbed.DaemonSet("web", "web:v1"),
		"job/web":    testbed.Job("web", "web:v1"),
	} {
		t.Run(target, func(t *testing.T) {
			var trips roundTrips
			s, requests := newScene(t).loggedAfter(trips.hold)
			s.Roll(workload)
			s.wait(target).ends(result.Succeeded)
			assert.Contains(t, []int{1, 2}, trips.made(), requests.all())
			assert.NotContains(t, strings.Join(requests.all(), "\n"), "watch=")
		})
	}
}

func TestPollNeverWatches(t *testing.T) {
	s, requests := newScene(t).logged()
	s.update(webDeployment(2), "web:v2-unready")
	gate := s.wait("deploy/web", "--poll", "--poll-interval=500ms").after(seenRolling)
	s.heal(2, "web:v2-unready")
	gate.ends(result.Succeeded)
	assert.NotContains(t, strings.Join(requests.all(), "\n"), "watch=")
}

func TestFailingRunOnlyReads(t *testing.T) {
	s, requests := newScene(t).logged()
	s.update(webDeployment(1), "web:v2-crash")
	s.wait("deploy/web", shortGrace, "--log-lines=0").ends(result.Failed)
	require.NotEmpty(t, requests.all())
	for _, request := range requests.all() {
		assert.Regexp(t, "^GET ", request)
		assert.NotContains(t, request, "/log")
		assert.NotContains(t, request, "/secrets")
	}
}
