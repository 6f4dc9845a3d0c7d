package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// longAnalysis is the schedule of a metric that outlasts any test.
const longAnalysis = "count: 10000, interval: 200ms"

func TestAnalysisFollowsTheRolloutAndTakesItsNames(t *testing.T) {
	s, endpoint := newScene(t), newHealthEndpoint(t)
	s.update(webDeployment(1), "web:v2-unready")
	gate := s.wait("deploy/web", analysisFlag(t, `args: [{name: namespace}, {name: name}, {name: revision}],
		metrics: [{name: m, provider: {web: {url: "`+endpoint.URL+`/{{args.namespace}}/{{args.name}}/{{args.revision}}"}}}]`)).after(seenRolling)
	assert.Zero(t, endpoint.requests.Load())
	s.heal(1, "web:v2-unready")
	gate.ends(result.Succeeded)
	assert.Equal(t, "/"+s.Name+"/web/2", endpoint.lastPath.Load())
}

func TestAnalysisOfAnotherNamespaceIsRefused(t *testing.T) {
	s, endpoint := newScene(t), newHealthEndpoint(t)
	s.Roll(webDeployment(1))
	template := analysisFlag(t, `args: [{name: namespace, value: staging}],
		metrics: [{name: m, provider: {web: {url: "`+endpoint.URL+`/{{args.namespace}}"}}}]`)
	assert.Contains(t, s.Gate("wait", "deploy/web", template).Require(result.Invalid).Result.Message, "--arg namespace="+s.Name)
	assert.Zero(t, endpoint.requests.Load())
	s.Gate("wait", "deploy/web", template, "--arg=namespace=staging").Require(result.Succeeded)
	assert.Equal(t, "/staging", endpoint.lastPath.Load())
}

func TestAnalysisDryRunDoesNotReachAnotherFile(t *testing.T) {
	t.Parallel()
	endpoint := newHealthEndpoint(t)
	endpoint.spoilt.Store(true)
	other := filepath.Join(t.TempDir(), "other.yaml")
	spec := "dryRun: [{metricName: '.*'}], " + strings.Replace(endpoint.spec(""), "name: health", "name: trial", 1)
	require.NoError(t, os.WriteFile(other, []byte(analysisTemplate("AnalysisTemplate", "other", spec)), 0o600))
	testbed.Command{Args: []string{"analyze", "--analysis=" + other, analysisFlag(t, endpoint.spec(""))}}.
		Run(t).Require(result.AnalysisFailed)
}

func TestAnalysisEndsAtOnceOnATypeError(t *testing.T) {
	s, endpoint := newScene(t), newHealthEndpoint(t)
	template := analysisFlag(t, strings.Replace(endpoint.spec(""), `result == "ok"`, "result > 1", 1))
	assert.Contains(t, s.start("analyze", template).ends(result.Error).Result.Message, "mismatched types string and int")
	assert.EqualValues(t, 1, endpoint.requests.Load())
}

func TestAnalysisDoesNotRunAfterAFailedRollout(t *testing.T) {
	s, endpoint := newScene(t), newHealthEndpoint(t)
	s.update(webDeployment(1), "web:v2-unready")
	s.wait("deploy/web", shortDeadline, analysisFlag(t, endpoint.spec(""))).ends(result.DeadlineExceeded)
	assert.Contains(t, s.wait("deploy/web", analysisFlag(t, endpoint.spec("interval: 1s"))).ends(result.Invalid).Result.Message, "would never end")
	assert.Zero(t, endpoint.requests.Load())
}

func TestAnalysisAtAPause(t *testing.T) {
	s, endpoint := newScene(t), newHealthEndpoint(t)
	web := webDeployment(2)
	s.update(web, "web:v2-unready")
	s.pause(web)
	s.heal(1, "web:v2-unready")
	args := []string{"deploy/web", "--on-pause=succeed", analysisFlag(t, endpoint.spec(""))}

	gate := s.wait(args...)
	assert.Equal(t, result.PhaseSuccessful, gate.replayed(gate.Wait().RequireExit(result.Paused, 0)).Result.Analysis.Phase)
	endpoint.spoilt.Store(true)
	s.wait(args...).ends(result.AnalysisFailed)
}

func TestAnalysisDuringEndsARolloutEarly(t *testing.T) {
	s, endpoint := newScene(t), newHealthEndpoint(t)
	s.update(webDeployment(1), "web:v2-unready")
	gate := s.wait("deploy/web", "--analysis-during", analysisFlag(t, endpoint.spec("interval: 200ms")))
	endpoint.awaitRequests(t, 2)
	endpoint.spoilt.Store(true)
	assert.Equal(t, result.Progressing, gate.ends(result.AnalysisFailed).Target("web").Outcome)
}

func TestAnalysisDuringAlsoJudgesTheFinishedRollout(t *testing.T) {
	for outcome, spoilt := range map[result.Outcome]bool{result.Succeeded: false, result.AnalysisFailed: true} {
		t.Run(string(outcome), func(t *testing.T) {
			s, endpoint := newScene(t), newHealthEndpoint(t)
			s.update(webDeployment(1), "web:v2-unready")
			gate := s.wait("deploy/web", "--analysis-during", analysisFlag(t, endpoint.spec(""))).after(seenMeasured)
			endpoint.spoilt.Store(spoilt)
			s.heal(1, "web:v2-unready")
			assert.Len(t, gate.ends(outcome).Result.Analysis.Metrics[0].Measurements, 2)
		})
	}
}

func TestAnalysisDoesNotPassAWorkloadThatIsSuperseded(t *testing.T) {
	s, endpoint := newScene(t), newHealthEndpoint(t)
	web := webDeployment(1)
	s.Roll(web)
	gate := s.wait("deploy/web", analysisFlag(t, endpoint.spec(longAnalysis)))
	endpoint.awaitRequests(t, 1)
	s.SetImage(web, "web:v2")
	assert.Equal(t, result.PhaseInconclusive, gate.ends(result.Superseded).Result.Analysis.Phase)
}

func TestAnalysisDoesNotPassAWorkloadThatDegrades(t *testing.T) {
	s, endpoint := newScene(t), newHealthEndpoint(t)
	s.Roll(webDeployment(1))
	gate := s.wait("deploy/web", analysisFlag(t, endpoint.spec(longAnalysis))).after(seenMeasured)
	s.Behave(s.podOf("web:v1"), "unready")
	run := gate.ends(result.Failed)
	assert.Equal(t, "Degraded", run.Result.Reason)
	assert.Equal(t, result.PhaseInconclusive, run.Result.Analysis.Phase)
}

func TestAnalysisNeedsNoClusterAndReplaysWithNoProvider(t *testing.T) {
	t.Parallel()
	endpoint, outputs := newHealthEndpoint(t), allOutputs{t.TempDir()}
	live := testbed.Command{Args: outputs.analyze(analysisExample(t, "health-check"), "--arg=url="+endpoint.URL, "--arg=interval=10ms")}.
		Run(t).Require(result.Succeeded)
	endpoint.Close()
	replay := testbed.Command{Args: []string{"replay", outputs.folder + "/recording.jsonl"}}.Run(t).Require(result.Succeeded)
	require.Len(t, live.Result.Analysis.Metrics[0].Measurements, 3)
	assert.Equal(t, live.Result.Analysis, replay.Result.Analysis)
}

func TestAnalysisDurationEndsAMetricWithNoCount(t *testing.T) {
	t.Parallel()
	endpoint := newHealthEndpoint(t)
	run := testbed.Command{Args: []string{"analyze", "--analysis-duration=2s", analysisFlag(t, endpoint.spec("interval: 100ms"))}}.Run(t).Require(result.Succeeded)
	assert.GreaterOrEqual(t, run.Result.DurationSeconds, 2.0)
	assert.Equal(t, int(endpoint.requests.Load()), run.Result.Analysis.Metrics[0].Successful)
}
