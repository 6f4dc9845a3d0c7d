package pipelines

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

var tektonManifests = []string{
	"tekton/rbac.yaml", "tekton/task/rollout-gate/0.1/rollout-gate.yaml", "tekton/stepaction/rollout-gate/0.1/rollout-gate.yaml",
	"examples/tekton/rbac.yaml", "examples/tekton/rbac-actions.yaml", "examples/tekton/pipeline.yaml",
}

var tektonTests = map[string]func(*testing.T, *scene){
	"good": func(t *testing.T, s *scene) {
		s.runOldApp()
		passed, results := runExamplePipeline(s, s.newApp, "5m")
		requireGood(t, s, results)
		assert.True(t, passed)
	},
	"second bad deploy": func(t *testing.T, s *scene) {
		s.runOldAppAndStall()
		passed, results := runExamplePipeline(s, s.missingImage(), badDeployDeadline)
		requireRolledBack(t, s, results)
		assert.False(t, passed)
	},
	"hostile": func(t *testing.T, s *scene) {
		_, results := awaitTekton(s, startTask(s, hostileInputs, "[]"))
		requireHostileInputStayedText(t, results)
		assert.Len(t, results, 8, "every result has a value, or tasks that use it are skipped")
	},
	"fleet with analysis": func(_ *testing.T, s *scene) {
		_, results := awaitTekton(s, startTask(s, s.prepareFleet(), `
    - {name: source, configMap: {name: files}}
    - {name: kubeconfig, secret: {secretName: clusters}}
    - {name: reports, emptyDir: {}}`))
		s.requireFleetRan(results)
	},
	"empty kubeconfig workspace": func(t *testing.T, s *scene) {
		_, results := awaitTekton(s, startTask(s, map[string]string{"targets": "deploy/web"}, "[{name: kubeconfig, emptyDir: {}}]"))
		assert.Equal(t, "Invalid", results["outcome"], "the pod's own cluster must not stand in for the missing one")
	},
	"step action good": func(t *testing.T, s *scene) {
		s.runOldApp()
		passed, results := runStepAction(s, map[string]string{"targets": "deploy/web"})
		assert.Equal(t, "Succeeded", results["outcome"])
		assert.True(t, passed)
	},
	"step action stalled": func(t *testing.T, s *scene) {
		s.SetImage(s.web, s.missingImage())
		s.Patch(s.web, `{"spec": {"replicas": 1}}`)
		passed, results := runStepAction(s, map[string]string{"targets": "deploy/web", "progress-deadline": "10s"})
		assert.Equal(t, "DeadlineExceeded", results["outcome"])
		assert.False(t, passed)
	},
	"step action hostile": func(t *testing.T, s *scene) {
		_, results := runStepAction(s, hostileInputs)
		requireHostileInputStayedText(t, results)
	},
	"cancel": testTektonCancel,
}

type tektonStatus struct {
	Conditions []struct{ Status, Message string }
	Results    namedValues
}

func awaitTekton(s *scene, run *unstructured.Unstructured) (passed bool, results map[string]string) {
	s.t.Helper()
	status := awaitStatus(s, run, func(status tektonStatus) bool {
		return len(status.Conditions) > 0 && status.Conditions[0].Status != "Unknown"
	})
	s.t.Logf("%s %s: %+v", run.GetKind(), run.GetName(), status)
	return status.Conditions[0].Status == "True", status.Results.byName()
}

func runExamplePipeline(s *scene, image, deadline string) (passed bool, gateResults map[string]string) {
	s.t.Helper()
	parameters := map[string]string{"deployment": "web", "image": image, "progress-deadline": deadline, "kubectl-image": s.tools}
	passed, _ = awaitTekton(s, s.start(s.read("examples/tekton/run.yaml"), parameters, "params"))
	_, gateResults = awaitTekton(s, api.Ref("tekton.dev/v1", "TaskRun", s.Name, "run-gate"))
	return passed, gateResults
}

func startTask(s *scene, inputs map[string]string, workspaces string) *unstructured.Unstructured {
	s.t.Helper()
	return s.start(s.read("tekton/task/rollout-gate/0.1/samples/wait.yaml")+"  workspaces: "+workspaces, inputs, "params")
}

func runStepAction(s *scene, inputs map[string]string) (passed bool, results map[string]string) {
	s.t.Helper()
	return awaitTekton(s, s.start(`
apiVersion: tekton.dev/v1
kind: TaskRun
spec:
  serviceAccountName: rollout-gate
  taskSpec:
    params: [{name: targets}, {name: progress-deadline, default: ""}, {name: extra-args, default: ""}]
    results:
      - {name: outcome, value: $(steps.gate.results.outcome)}
      - {name: message, value: $(steps.gate.results.message)}
    steps:
      - name: gate
        ref: {name: rollout-gate}
        params:
          - {name: targets, value: $(params.targets)}
          - {name: progress-deadline, value: $(params.progress-deadline)}
          - {name: extra-args, value: $(params.extra-args)}
`, inputs, "params"))
}

// Tekton closes a cancelled TaskRun before its pod has ended, so the results are read where the step left them.
func testTektonCancel(t *testing.T, s *scene) {
	run := startTask(s, s.endlessWait(), "[]")
	pod := s.awaitGate("step-gate")
	s.Patch(pod, `{"metadata": {"finalizers": ["example.com/keep"]}}`)
	defer s.Patch(pod, `{"metadata": {"finalizers": null}}`)

	s.Patch(run, `{"spec": {"status": "TaskRunCancelled"}}`)

	passed, _ := awaitTekton(s, run)
	require.False(t, passed)
	s.until("the step to end", func() bool { return testbed.Get(s.Namespace, pod).Status.ContainerStatuses[0].State.Terminated != nil })
	assert.Contains(t, testbed.Get(s.Namespace, pod).Status.ContainerStatuses[0].State.Terminated.Message, `"key":"outcome","value":"Cancelled"`)
}
