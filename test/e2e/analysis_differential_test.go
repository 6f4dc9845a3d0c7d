package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// A scriptServer gives each of its scripts' replies in turn, and then the last again. "error" is a 500.
type scriptServer struct {
	*httptest.Server
	mutex   sync.Mutex
	scripts map[string][]string
	served  map[string]int
}

func newScriptServer(t *testing.T) *scriptServer {
	server := &scriptServer{scripts: map[string][]string{}, served: map[string]int{}}
	server.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.mutex.Lock()
		defer server.mutex.Unlock()
		name := strings.Split(r.URL.Path, "/")[1]
		replies := server.scripts[name]
		reply := replies[min(server.served[name], len(replies)-1)]
		server.served[name]++
		if reply == "error" {
			w.WriteHeader(http.StatusInternalServerError)
		}
		_, _ = io.WriteString(w, reply)
	}))
	t.Cleanup(server.Close)
	return server
}

// add returns the address of a new script.
func (s *scriptServer) add(name string, replies ...string) string {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.scripts[name] = replies
	return s.URL + "/" + name
}

// lost reports whether a metric of a run was given more replies than it has measurements.
func (s *scriptServer) lost(run, metric string, measurements int) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.served[run+"-"+metric] > measurements
}

// A scriptedMetric has ADDRESS in its provider where its script is served, and NAME for a Secret with that address.
type scriptedMetric struct {
	fields, provider string
	replies          []string
}

// A comparison is a template that is run by the controller, by the gate, and by the gate through the controller.
type comparison struct {
	name    string
	metrics []scriptedMetric
	spec    string
	// argo is the phase that the controller gives.
	argo result.Phase
	// safeguard names the reason why the gate gives another.
	safeguard string
	gate      result.Outcome
	// throughController is set where cluster mode knows too little to give the gate's own outcome.
	throughController result.Outcome
	invalid           bool
}

// render returns the template's spec, with scripts that nothing else consumes.
func (c comparison) render(s scene, server *scriptServer, id string) string {
	var metrics []string
	for i, metric := range c.metrics {
		name := fmt.Sprintf("%s-m%d", id, i)
		address := server.add(name, metric.replies...)
		if strings.Contains(metric.provider, "NAME") {
			s.ApplyYAML(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {name: %s}, stringData: {address: %q, api-key: the-api-key, app-key: the-app-key}}", name, address))
		}
		provider := strings.NewReplacer("ADDRESS", `"`+address+`"`, "NAME", name).Replace(metric.provider)
		metrics = append(metrics, fmt.Sprintf("{name: m%d, provider: {%s}, %s}", i, provider, metric.fields))
	}
	return "metrics: [" + strings.Join(metrics, ", ") + "], " + c.spec
}

type argoRunStatus struct {
	Phase         result.Phase
	Message       string
	MetricResults []argoMetricResult
}

type argoMetricResult struct {
	Name                                    string
	Phase                                   result.Phase
	Successful, Failed, Inconclusive, Error int
	Measurements                            []result.Measurement
}

func (s scene) createAnalysisRun(name, spec string) *unstructured.Unstructured {
	return s.ApplyYAML(analysisTemplate("AnalysisRun", name, spec))[0]
}

func (s scene) awaitAnalysisRun(run *unstructured.Unstructured) (status argoRunStatus) {
	testbed.Await(s.Namespace, run, func(current *unstructured.Unstructured) bool {
		text, err := json.Marshal(current.Object["status"])
		require.NoError(s.t, err)
		require.NoError(s.t, json.Unmarshal(text, &status))
		return !slices.Contains([]result.Phase{"", result.PhasePending, result.PhaseRunning}, status.Phase)
	})
	return status
}

// testVerdictsMatchTheControllers repeats a comparison in which the controller lost a reply. On a loaded machine
// it works from a stale cache, measures twice and keeps one result, so that it has not seen the script.
func testVerdictsMatchTheControllers(t *testing.T, s scene) {
	const rounds = 6
	server, pending := newScriptServer(t), analysisComparisons()
	for round := 0; round < rounds && len(pending) > 0; round++ {
		// All start before any is awaited, as an error costs ten seconds on both sides.
		var attempts []attempt
		for i, c := range pending {
			attempts = append(attempts, c.start(s, server, fmt.Sprintf("r%d-c%d", round, i)))
		}
		pending = nil
		for _, a := range attempts {
			status, local, cluster := s.awaitAnalysisRun(a.run), a.local.Wait().Result, a.cluster.Wait().Result
			if a.lostAReply(server, status, cluster.Analysis) {
				t.Logf("the controller lost a reply in %q", a.name)
				pending = append(pending, a.comparison)
				continue
			}
			t.Run(a.name, func(t *testing.T) { a.check(t, status, local, cluster) })
		}
	}
	assert.Empty(t, pending)
}

// An attempt is a comparison under way.
type attempt struct {
	comparison
	id             string
	run            *unstructured.Unstructured
	local, cluster *testbed.Process
}

func (c comparison) start(s scene, server *scriptServer, id string) attempt {
	return attempt{
		comparison: c, id: id,
		run:     s.createAnalysisRun(id, c.render(s, server, id+"-argo")),
		local:   s.StartGate("analyze", analysisFlag(s.t, c.render(s, server, id+"-local"))),
		cluster: s.StartGate("analyze", clusterMode, analysisFlag(s.t, c.render(s, server, id+"-cluster"))),
	}
}

func (a attempt) lostAReply(server *scriptServer, status argoRunStatus, followed *result.Analysis) bool {
	return slices.ContainsFunc(status.MetricResults, func(m argoMetricResult) bool {
		return server.lost(a.id+"-argo", m.Name, m.Successful+m.Failed+m.Inconclusive+m.Error)
	}) || followed != nil && slices.ContainsFunc(followed.Metrics, func(m result.Metric) bool {
		return server.lost(a.id+"-cluster", m.Name, m.Successful+m.Failed+m.Inconclusive+m.Errors)
	})
}

func (c comparison) check(t *testing.T, status argoRunStatus, local, cluster result.Result) {
	require.Equal(t, c.argo, status.Phase, "the controller's phase: %s", status.Message)
	assert.Equal(t, cmp.Or(c.throughController, local.Outcome), cluster.Outcome, "cluster mode: %s", cluster.Message)
	switch {
	case c.invalid:
		assert.Empty(t, status.MetricResults)
		assert.Equal(t, result.Invalid, local.Outcome, local.Message)
	case c.safeguard != "":
		assert.Equal(t, c.gate, local.Outcome, "%s: %s", c.safeguard, local.Message)
		assert.Equal(t, c.safeguard == safeguardNoData, local.Reason == "NoData")
	default:
		require.NotNil(t, local.Analysis, local.Message)
		assert.Equal(t, status.Phase, local.Analysis.Phase, local.Message)
		for _, metric := range local.Analysis.Metrics {
			if metric.Reason != "Stopped" {
				assertSameMetric(t, status, metric)
			}
		}
	}
}

func assertSameMetric(t *testing.T, status argoRunStatus, ours result.Metric) {
	i := slices.IndexFunc(status.MetricResults, func(r argoMetricResult) bool { return r.Name == ours.Name })
	require.GreaterOrEqual(t, i, 0)
	theirs := status.MetricResults[i]
	assert.Equal(t, theirs.Phase, ours.Phase)
	assert.Equal(t, []int{theirs.Successful, theirs.Failed, theirs.Inconclusive, theirs.Error}, []int{ours.Successful, ours.Failed, ours.Inconclusive, ours.Errors})
	require.Len(t, ours.Measurements, len(theirs.Measurements))
	for i, measurement := range theirs.Measurements {
		assert.Equal(t, measurement.Phase, ours.Measurements[i].Phase)
		if measurement.Phase != result.PhaseError { // The controller drops the value of an error.
			assert.Equal(t, measurement.Value, ours.Measurements[i].Value)
		}
	}
}

// testACancelledRunIsNeverSuccessful shows the one safeguard that no script of measurements can.
func testACancelledRunIsNeverSuccessful(t *testing.T, s scene) {
	const fields = "count: 1000, interval: 1s"
	theirs, ours := newHealthEndpoint(t), newHealthEndpoint(t)
	run := s.createAnalysisRun("cancelled", theirs.spec(fields))
	gate := s.start("analyze", analysisFlag(t, ours.spec(fields)))
	theirs.awaitRequests(t, 1)
	ours.awaitRequests(t, 1)
	s.Patch(run, `{"spec": {"terminate": true}}`)
	gate.Signal(syscall.SIGINT)
	assert.Equal(t, result.PhaseSuccessful, s.awaitAnalysisRun(run).Phase)
	assert.Equal(t, result.PhaseInconclusive, gate.ends(result.Cancelled).Result.Analysis.Phase)
}
