package e2e

import (
	"context"
	"errors"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
	"github.com/rollout-gate/rollout-gate/test/tools"
)

const clusterMode = "--analysis-mode=cluster"

func TestAnalysisWithArgoRollouts(t *testing.T) {
	t.Parallel()
	cluster := testbed.New(t)
	tools.StartArgoRollouts(t, cluster)
	for name, test := range map[string]func(*testing.T, scene){
		"verdicts match the controller's":            testVerdictsMatchTheControllers,
		"a finished run is judged as a target":       testAFinishedRunAsATarget,
		"templates come from the cluster":            testTemplatesFromTheCluster,
		"cluster mode runs another provider":         testClusterModeRunsAnotherProvider,
		"cluster mode runs a Job":                    testClusterModeRunsAJob,
		"cluster mode ends a metric with no count":   testClusterModeEndsAMetricWithNoCount,
		"cluster mode runs alongside the rollout":    testClusterModeDuringTheRollout,
		"cluster mode does not pass a run cut short": testClusterModeRunCutShort,
		"cluster mode shows no secret":               testClusterModeShowsNoSecret,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scene{cluster.Namespace(t), t}
			test(t, s)
			assert.Empty(t, s.gateAnalysisRuns())
		})
	}
}

// This runs beside no other test, since the gate has only a second or so after a signal.
func TestCancelledAnalysisWithArgoRollouts(t *testing.T) {
	cluster := testbed.New(t)
	tools.StartArgoRollouts(t, cluster)
	for name, test := range map[string]func(*testing.T, scene){
		"is never successful":        testACancelledRunIsNeverSuccessful,
		"is deleted in cluster mode": testClusterModeDeletesItsRunOnASignal,
	} {
		t.Run(name, func(t *testing.T) { test(t, scene{cluster.Namespace(t), t}) })
	}
}

func (s scene) gateAnalysisRuns() []*unstructured.Unstructured {
	return testbed.List(s.Namespace, api.Ref("argoproj.io/v1alpha1", "AnalysisRun", "", ""), "app.kubernetes.io/managed-by=rollout-gate")
}

func TestAnalysisClusterModeNeedsArgoRollouts(t *testing.T) {
	t.Parallel()
	run := testbed.New(t).Namespace(t).Gate("analyze", clusterMode, analysisFlag(t, newHealthEndpoint(t).spec(""))).Require(result.Error)
	assert.Contains(t, run.Result.Message, "needs Argo Rollouts installed")
}

func testAFinishedRunAsATarget(t *testing.T, s scene) {
	server := newScriptServer(t)
	const tolerant = "count: 3, interval: 1s, failureLimit: 3"
	for name, c := range map[string]struct {
		metric scriptedMetric
		want   result.Outcome
	}{
		"tolerated": {graded(tolerant, "1 1 0"), result.Succeeded},
		"all-bad":   {graded(tolerant, "0"), result.Failed},
		"no-data":   {promSeries("failureCondition: 'result[0] > 1'", "NaN"), result.Inconclusive},
		"not-json":  {answered("successCondition: result", scriptedWebPath, "<html>"), result.Inconclusive},
	} {
		run := s.createAnalysisRun(name, comparison{metrics: []scriptedMetric{c.metric}}.render(s, server, name))
		require.Equal(t, result.PhaseSuccessful, s.awaitAnalysisRun(run).Phase, name)
		s.wait("analysisrun/" + name).ends(c.want)
	}
}

func testTemplatesFromTheCluster(t *testing.T, s scene) {
	endpoint := newHealthEndpoint(t)
	s.ApplyYAML(analysisTemplate("ClusterAnalysisTemplate", "everywhere", endpoint.spec("count: '{{args.count}}', interval: 10ms")+", args: [{name: count}]") +
		analysisTemplate("AnalysisTemplate", "release", "templates: [{templateName: everywhere, clusterScope: true}]"))
	for _, sources := range [][]string{
		{"--analysis=clusteranalysistemplate/everywhere"},
		{"--analysis=analysistemplate/release"},
		{"--analysis=analysistemplate/release", "--analysis=clusteranalysistemplate/everywhere"},
		{analysisFlag(t, "templates: [{templateName: release}]")},
	} {
		report := s.start("analyze", append(sources, "--arg=count=2")...).ends(result.Succeeded).Result.Analysis
		require.Len(t, report.Metrics, 1)
		assert.Equal(t, 2, report.Metrics[0].Successful)
	}
	assert.Equal(t, "cannot read analysistemplate/absent: it does not exist in namespace "+s.Name,
		s.Gate("analyze", "--analysis=analysistemplate/absent").Require(result.Invalid).Result.Message)
	s.WithRole("nobody").Gate("analyze", "--analysis=analysistemplate/release").Require(result.Error)
}

func testClusterModeRunsAnotherProvider(t *testing.T, s scene) {
	server := newScriptServer(t)
	template := analysisFlag(t, `metrics: [{name: m, successCondition: result.rate < 0.1,
		provider: {skywalking: {address: "`+server.add("m", `{"data": {"rate": 0.01}}`, `{"data": {"rate": 0.5}}`)+`", interval: 1m, query: "{rate}"}}}]`)
	assert.Contains(t, s.Gate("analyze", template).Require(result.Invalid).Result.Message, clusterMode)
	assert.Equal(t, "skywalking", s.start("analyze", template, clusterMode).ends(result.Succeeded).Result.Analysis.Metrics[0].Provider)
	s.start("analyze", template, clusterMode).ends(result.AnalysisFailed)

	misspelt := analysisFlag(t, newHealthEndpoint(t).spec("failureLimt: 1"))
	assert.Contains(t, s.Gate("analyze", misspelt, clusterMode).Require(result.Invalid).Result.Message, "failureLimt")
}

func testClusterModeRunsAJob(t *testing.T, s scene) {
	least := s.WithRole("least", testbed.Rule("create,get,delete", "argoproj.io", "analysisruns"))
	// The controller, unlike the gate, loses a Job that is deleted the moment that it ends.
	lasting := func(image string) string {
		return analysisFlag(t, "metrics: ["+strings.Replace(jobMetric("smoke", image, ""), "ttlSecondsAfterFinished: 0, ", "", 1)+"]")
	}
	least.Gate("analyze", clusterMode, lasting("test:v1")).Require(result.Succeeded)
	assert.Regexp(t, `Job \S+ failed`, least.Gate("analyze", clusterMode, lasting("test:exit.1")).Require(result.AnalysisFailed).Result.Message)
	s.Eventually(func(context.Context) error {
		if len(testbed.List(s.Namespace, testbed.Job("", ""), "")) > 0 {
			return errors.New("the controller's Jobs are still there")
		}
		return nil
	})
}

func testClusterModeEndsAMetricWithNoCount(t *testing.T, s scene) {
	run := s.start("analyze", clusterMode, "--analysis-duration=3s", analysisFlag(t, newHealthEndpoint(t).spec("interval: 1s"))).ends(result.Succeeded)
	assert.GreaterOrEqual(t, run.Result.DurationSeconds, 3.0)
}

func testClusterModeDuringTheRollout(t *testing.T, s scene) {
	counted, endless := newHealthEndpoint(t), newHealthEndpoint(t)
	s.update(webDeployment(1), "web:v2-unready")
	start := func(endpoint *healthEndpoint, fields string) recordedGate {
		return s.wait("deploy/web", clusterMode, "--analysis-during", analysisFlag(t, endpoint.spec(fields))).after(seenMeasured)
	}
	passesEarly, failsEarly, passes := start(counted, ""), start(endless, "interval: 1s"), start(newHealthEndpoint(t), "interval: 1s")
	counted.spoilt.Store(true)
	endless.spoilt.Store(true)
	assert.Equal(t, result.Progressing, failsEarly.ends(result.AnalysisFailed).Target("web").Outcome)
	s.heal(1, "web:v2-unready")
	passesEarly.ends(result.AnalysisFailed)
	passes.ends(result.Succeeded)
}

func testClusterModeRunCutShort(t *testing.T, s scene) {
	endpoint := newHealthEndpoint(t)
	start := func() recordedGate {
		return s.start("analyze", clusterMode, analysisFlag(t, endpoint.spec("count: 1000, interval: 1s"))).after(seenMeasured)
	}
	gate := start()
	s.Patch(s.gateAnalysisRuns()[0], `{"spec": {"terminate": true}}`)
	assert.Contains(t, gate.ends(result.Inconclusive).Result.Message, "was terminated")

	gate = start()
	s.Delete(s.gateAnalysisRuns()[0])
	assert.Contains(t, gate.ends(result.Error).Result.Message, "does not exist")
}

func testClusterModeDeletesItsRunOnASignal(t *testing.T, s scene) {
	gate := s.start("analyze", clusterMode, analysisFlag(t, newHealthEndpoint(t).spec("count: 1000, interval: 1s"))).after(seenMeasured)
	gate.Signal(syscall.SIGINT)
	gate.ends(result.Cancelled)
	assert.Empty(t, s.gateAnalysisRuns())
}

func testClusterModeShowsNoSecret(t *testing.T, s scene) {
	echo := newEchoServer(t)
	applyAnalysisSecret(s.Namespace)
	template := analysisFlag(t, "args: ["+secretArgument+`], metrics: [{name: m, successCondition: 'result == "x"', provider: {web: {url: "`+echo.URL+`/ok?q={{args.s}}"}}}]`)
	for _, ns := range []*testbed.Namespace{s.Namespace, s.WithRole("no-secrets", testbed.Rule("create,get,delete", "argoproj.io", "analysisruns"))} {
		outputs := allOutputs{t.TempDir()}
		run := ns.Gate(outputs.analyze(clusterMode, template)...).Require(result.AnalysisFailed)
		assert.Contains(t, run.Result.Analysis.Metrics[0].Measurements[0].Value, "*****")
		assertNoSecret(t, outputs.text(t, run))
	}
	assert.Contains(t, echo.text(), secretWord)
	assert.Contains(t, s.Gate("analyze", clusterMode, template, "--arg=s=x").Require(result.Invalid).Result.Message, "for all to read")
}
