package e2e

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

func jobMetric(name, image, fields string) string {
	return "{name: " + name + ", provider: {job: {metadata: {labels: {team: shop}}, spec: {backoffLimit: 0, ttlSecondsAfterFinished: 0, " +
		"template: {spec: {restartPolicy: Never, containers: [{name: test, image: '" + image + "'}]}}}}}, " + fields + "}"
}

func jobAnalysis(t *testing.T, image string) string {
	return analysisFlag(t, "metrics: ["+jobMetric("smoke", image, "")+"]")
}

// requireNoAnalysisJobs checks that the gate's Jobs were gone when it exited, and that their pods follow.
func (s scene) requireNoAnalysisJobs() {
	s.t.Helper()
	require.Empty(s.t, testbed.List(s.Namespace, testbed.Job("", ""), ""))
	s.Eventually(func(context.Context) error {
		if pods := s.Pods("rollout-gate/analysis-job"); len(pods) > 0 {
			return fmt.Errorf("%d pods are left", len(pods))
		}
		return nil
	})
}

func TestAnalysisJobPasses(t *testing.T) {
	s := newScene(t)
	s.Apply(webDeployment(1))
	run := s.wait("deploy/web", analysisExample(t, "smoke-test"), analysisFlag(t, "metrics: ["+jobMetric("Run_Twice", "test:v1", "count: 2, interval: 1s")+"]")).ends(result.Succeeded)
	assert.Equal(t, 1, run.Result.Analysis.Metrics[0].Successful)
	assert.Equal(t, 2, run.Result.Analysis.Metrics[1].Successful)
	s.requireNoAnalysisJobs()
}

func TestAnalysisJobFailsWithItsLog(t *testing.T) {
	s := newScene(t)
	s.SetLog("GET /cart\nexpected 200, got 500\n")
	run := s.start("analyze", jobAnalysis(t, "test:exit.3")).ends(result.AnalysisFailed)
	causes := run.Result.Analysis.Metrics[0].Causes
	require.NotEmpty(t, causes)
	assert.Equal(t, new(3), causes[0].ExitCode)
	assert.Contains(t, causes[0].LogTail, "expected 200, got 500")
	assert.Contains(t, run.Result.Message, "exited with code 3")
	assert.NotContains(t, run.Result.Message+run.Result.Analysis.Metrics[0].Measurements[0].Message, "expected 200")
	assert.Contains(t, run.Summary, "expected 200, got 500")
	assert.Contains(t, run.Stdout, "expected 200, got 500")

	outputs := allOutputs{t.TempDir()}
	silent := s.Gate(outputs.analyze(jobAnalysis(t, "test:exit.3"), "--log-lines=0")...).Require(result.AnalysisFailed)
	assert.NotContains(t, outputs.text(t, silent), "expected 200")
	s.requireNoAnalysisJobs()
}

func TestAnalysisJobIsExplainedThoughItsPodsAreGone(t *testing.T) {
	s := newScene(t)
	s.SetLog("expected 200, got 500\n")
	start := func(s scene, image, from, to string) recordedGate {
		return s.start("analyze", analysisFlag(t, "metrics: ["+strings.NewReplacer(from, to, "Never", "OnFailure").Replace(jobMetric("smoke", image, ""))+"]"))
	}
	full := scene{testbed.Shared(t).Namespace(t), t}
	full.ApplyYAML(`{apiVersion: v1, kind: ResourceQuota, metadata: {name: none}, spec: {hard: {pods: "0"}}}`)
	// Until the quota has a status, pods are refused with another message.
	full.Kubectl("wait", "quota/none", "--for=jsonpath={.status.hard.pods}=0", "--timeout=2m")
	const deadline = "activeDeadlineSeconds: 3600"
	restarted, unplaced, refused := start(s, "test:crash.3s-exit.3", "backoffLimit: 0", "backoffLimit: 3"),
		start(s, "test:unschedulable", "backoffLimit: 0", deadline), start(full, "test:v1", "backoffLimit: 0", deadline)
	// A Job's deadline is brought forward only once there is a cause to find.
	unschedulable := s.AwaitPods(1, func(pod *corev1.Pod) bool { return !isScheduled(pod) && len(pod.Status.Conditions) > 0 })[0]
	const shortened = `{"spec": {"activeDeadlineSeconds": 8}}`
	s.Patch(testbed.Job(unschedulable.OwnerReferences[0].Name, ""), shortened)
	full.Eventually(func(context.Context) error {
		if len(testbed.List(full.Namespace, testbed.Job("", ""), "")) == 0 {
			return errors.New("there is no Job yet")
		}
		return nil
	})
	overQuota := testbed.List(full.Namespace, testbed.Job("", ""), "")[0]
	full.awaitEvent(overQuota, "FailedCreate")
	full.Patch(overQuota, shortened)

	run := restarted.ends(result.AnalysisFailed)
	assert.Regexp(t, `\(BackoffLimitExceeded\): .*exited with code 3`, run.Result.Message)
	assert.Contains(t, run.Summary, "expected 200, got 500")
	assert.Regexp(t, `\(DeadlineExceeded\): .*0/\d+ nodes`, unplaced.ends(result.AnalysisFailed).Result.Message)
	assert.Regexp(t, `quota: none`, refused.ends(result.AnalysisFailed).Result.Message)
}

func TestAnalysisJobWithNoImageIsInconclusive(t *testing.T) {
	s := newScene(t)
	run := s.start("analyze", jobAnalysis(t, "test:missing")).ends(result.Inconclusive)
	assert.Contains(t, run.Result.Message, "cannot start (ImagePullBackOff)")
	s.requireNoAnalysisJobs()
}

func TestAnalysisJobIsDeletedOnCancel(t *testing.T) {
	s := newQuietScene(t)
	gate := s.start("analyze", jobAnalysis(t, "test:forever"))
	s.podOf("test:forever")
	require.Len(t, testbed.List(s.Namespace, testbed.Job("", ""), "app.kubernetes.io/managed-by=rollout-gate,team=shop"), 1)
	gate.Signal(syscall.SIGTERM)
	run := gate.Wait().RequireExit(result.Cancelled, 143)
	assert.Equal(t, result.PhaseInconclusive, run.Result.Analysis.Phase)
	s.requireNoAnalysisJobs()
}

func TestAnalysisJobIsDeletedWhenTheRunEndsFirst(t *testing.T) {
	s := newScene(t)
	s.start("analyze", jobAnalysis(t, "test:forever"), "--timeout=3s").Wait().Require(result.TimedOut)
	s.requireNoAnalysisJobs()

	both := analysisFlag(t, "metrics: ["+jobMetric("long", "test:forever", "")+", "+jobMetric("bad", "test:exit.1", "")+"]")
	assert.Equal(t, "Stopped", s.start("analyze", both).ends(result.AnalysisFailed).Result.Analysis.Metrics[0].Reason)
	s.requireNoAnalysisJobs()
}

func TestAnalysisJobIsCheckedBeforeTheRollout(t *testing.T) {
	s := newScene(t)
	s.Apply(testbed.Deployment("web", 1, "web:unready"))
	neverEnds := analysisFlag(t, "metrics: ["+strings.Replace(jobMetric("smoke", "test:v1", ""), "Never", "Always", 1)+"]")
	assert.Regexp(t, `checks.yaml: metric "smoke": .*restartPolicy`, s.Gate("wait", "deploy/web", neverEnds).Require(result.Invalid).Result.Message)

	for missing, verbs := range map[string]string{"create": "get,delete", "get": "create,delete", "delete": "create,get"} {
		run := s.WithRole("no-"+missing, testbed.Rule(verbs, "batch", "jobs")).Gate("analyze", jobAnalysis(t, "test:v1")).Require(result.Error)
		assert.Contains(t, run.Result.Message, "not allowed to "+missing+" jobs.batch")
		assert.Nil(t, run.Result.Analysis)
	}
	least := s.WithRole("least", testbed.Rule("create,get,delete", "batch", "jobs"))
	least.Gate("analyze", jobAnalysis(t, "test:v1")).Require(result.Succeeded)
	failed := least.Gate("analyze", jobAnalysis(t, "test:exit.1")).Require(result.AnalysisFailed)
	assert.Contains(t, strings.Join(failed.Result.Warnings, "\n"), "list pods")
	s.requireNoAnalysisJobs()
}
