package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

const usualLatency = 40 * time.Millisecond

// A comparedScene has a Prometheus that is given its pods' traffic ahead of time, so that no scrape can be late.
type comparedScene struct {
	scene
	prometheus *testbed.Prometheus
	t          *testing.T
}

func newComparedScene(t *testing.T) comparedScene {
	s := newScene(t)
	server, err := testbed.StartPrometheus(t.Context(), testbed.Tool(t, "prometheus"), t.TempDir(), "")
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return comparedScene{scene: s, prometheus: server, t: t}
}

func (s comparedScene) runningPods() []*corev1.Pod {
	return slices.DeleteFunc(s.Pods(""), func(pod *corev1.Pod) bool { return pod.DeletionTimestamp != nil })
}

func (s comparedScene) store(pods []*corev1.Pod, from, until time.Time, latency time.Duration, labels ...string) {
	samples := new(testbed.Samples)
	for _, pod := range pods {
		samples.AddTraffic(testbed.Traffic{
			Namespace: s.Name, Pod: pod.Name, From: from, Until: until,
			Interval: 250 * time.Millisecond, Rate: 1000, Errors: 0.001, Latency: latency, Labels: labels,
		})
	}
	require.NoError(s.t, s.prometheus.Store(s.t.Context(), samples))
}

// serve stores the traffic of the running pods from now on.
func (s comparedScene) serve(latency time.Duration, labels ...string) {
	s.store(s.runningPods(), time.Now(), time.Now().Add(testbed.Patience), latency, labels...)
}

// replace rolls out the next revision. The running pods serve until its first pod is created, however late that is.
func (s comparedScene) replace(next api.Object) {
	old := s.runningPods()
	from := time.Now().Add(-time.Minute)
	s.Roll(next)
	first := slices.MinFunc(s.runningPods(), func(a, b *corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	s.store(old, from, first.CreationTimestamp.Time, usualLatency)
}

// release rolls out a first and a second revision, whose pods have the usual latency and this one.
func (s comparedScene) release(first, second api.Object, latency time.Duration) {
	s.Roll(first)
	s.replace(second)
	s.serve(latency)
}

func (s comparedScene) compare(args ...string) recordedGate {
	return s.wait(append([]string{"--compare", "--prometheus=" + s.prometheus.URL, "--analysis-duration=12s", "--warm-up=1s"}, args...)...)
}

func TestCompareCatchesAReleaseThatIsReadyButSlower(t *testing.T) {
	for kind, build := range map[string]func(image string) api.Object{
		"deploy": func(image string) api.Object { return testbed.Deployment("web", 2, image) },
		"sts":    func(image string) api.Object { return testbed.StatefulSet("web", 2, image) },
		"ds":     func(image string) api.Object { return testbed.DaemonSet("web", image) },
	} {
		t.Run(kind, func(t *testing.T) {
			s := newComparedScene(t)
			s.release(build("web:v1"), build("web:v2"), 2*usualLatency)
			page := filepath.Join(t.TempDir(), "report.html")
			run := s.compare(kind+"/web", "--html-file="+page, "--analysis-duration=30s").ends(result.AnalysisFailed)
			assert.Contains(t, run.Result.Message, "metric latency-mean failed: 90.7ms against 45.3ms before the rollout")
			assert.Contains(t, run.Stdout, "query: http_request_duration_seconds_sum{")
			assert.Contains(t, run.Summary, "| 45.3ms | 90.7ms |")
			html, err := os.ReadFile(page)
			require.NoError(t, err)
			assert.Contains(t, string(html), `<g class="old">`)
			assert.Contains(t, string(html), `<g class="new">`)
		})
	}
}

func TestComparePassesTheSameBesideATemplateThatKnowsThePods(t *testing.T) {
	s := newComparedScene(t)
	endpoint := newHealthEndpoint(t)
	second := testbed.Deployment("web", 1, "web:v2")
	second.Spec.Template.Spec.Containers[0].ReadinessProbe.HTTPGet.Path = "/am-i-up"
	s.Roll(testbed.Deployment("web", 1, "web:v1"))
	oldHash := s.podOf("web:v1").Labels["pod-template-hash"]
	s.replace(second)
	newHash := s.podOf("web:v2").Labels["pod-template-hash"]
	s.serve(usualLatency)
	s.serve(10*usualLatency, "path=/am-i-up")

	template := analysisFlag(t, `args: [{name: old-hash}, {name: new-hash}, {name: old-pods}, {name: new-pods}], metrics: [{name: m, provider:
		{web: {url: "`+endpoint.URL+`/{{args.old-hash}}/{{args.new-hash}}/{{args.old-pods}}/{{args.new-pods}}"}}}]`)
	run := s.compare("deploy/web", template, "--analysis-during").ends(result.Succeeded)
	assert.Contains(t, run.Result.Message, "all 5 metrics passed")
	want := []string{"", oldHash, newHash, "web-" + oldHash + "-[a-z0-9]{5}", "web-" + newHash + "-[a-z0-9]{5}"}
	assert.Equal(t, strings.Join(want, "/"), endpoint.lastPath.Load())
}

func TestCompareSkipsAFirstRevision(t *testing.T) {
	s := newScene(t)
	s.Roll(webDeployment(1))
	run := s.wait("deploy/web", "--compare", "--prometheus="+newHealthEndpoint(t).URL).ends(result.Succeeded)
	assert.Contains(t, run.Result.Message, "the comparison was skipped: web is in its first revision")
}

func TestADeadProviderIsWarnedOfWhileTheRolloutGoesOn(t *testing.T) {
	s := newScene(t)
	// The port of a closed httptest server could go to another test's.
	port, err := testbed.FreePort()
	require.NoError(t, err)
	dead := "127.0.0.1:" + port
	s.update(webDeployment(1), "web:v2-unready")
	gate := s.StartGate("wait", "deploy/web", "--compare", "--prometheus=http://"+dead, "--analysis-duration=2s", "--warm-up=0")
	gate.AwaitOutput("a provider of the analysis did not answer: cannot reach " + dead)
	s.heal(1, "web:v2-unready")
	assert.Equal(t, result.ReasonMetricError, gate.Wait().Require(result.Error).Result.Reason)
}
