package pipelines

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

const taskPath = "tekton/task/rollout-gate/0.1/rollout-gate.yaml"

var tektonManifests = []string{
	"test/cluster/pipelines/testdata/limitrange.yaml",
	"tekton/rbac.yaml", "tekton/opt-in/rbac-deploy.yaml", taskPath, "tekton/stepaction/rollout-gate/0.1/rollout-gate.yaml",
	"examples/tekton/rbac.yaml", "examples/tekton/rbac-actions.yaml", "examples/tekton/notify.yaml", "examples/tekton/pipeline.yaml",
}

var tektonTests = map[string]func(*testing.T, *scene){
	"good": func(t *testing.T, s *scene) {
		s.runOldApp()
		assert.True(t, runExamplePipeline(s, "web", s.newApp, "5m"))
		requireGood(t, s, taskResults(s, "run-gate"))
		assert.Equal(t, result.Succeeded, s.keptResult("run-gate").Outcome)
		assert.Empty(t, s.posts())
	},
	"second bad deploy": func(t *testing.T, s *scene) {
		s.runOldAppAndStall()
		assert.False(t, runExamplePipeline(s, "web", s.missingImage(), badDeployDeadline))
		results := taskResults(s, "run-gate")
		requireRolledBack(t, s, results)
		assert.Contains(t, s.posts(), results["message"]+" (rollback: done)")
	},
	"deploy task fails": func(t *testing.T, s *scene) {
		assert.False(t, runExamplePipeline(s, "absent", s.newApp, "5m"))
		assert.Equal(t, "run failed. Deploy: Failed. Gate: None.\n", s.posts())
	},
	"helm": func(t *testing.T, s *scene) {
		checkHelmExample(t, s, taskPath, func(name, tag string) (bool, map[string]string, string) {
			passed, _ := awaitTekton(s, s.startNamed(name, s.read("examples/tekton/helm.yaml"), map[string]string{"tag": tag}, "params"))
			return passed, taskResults(s, name+"-gate"), "reports/" + name + "-gate"
		})
	},
	"two gates":        testTektonTwoGates,
	"unanswered pause": testTektonUnansweredPause,
	"hostile": func(t *testing.T, s *scene) {
		_, results := awaitTekton(s, startTask(s, hostileInputs, "[]"))
		requireHostileInputStayedText(t, results)
		assert.Len(t, results, 8, "every result has a value, or tasks that use it are skipped")
	},
	"fleet with analysis as an assigned user": func(_ *testing.T, s *scene) {
		_, results := awaitTekton(s, startTask(s, s.prepareFleet(), `
    - {name: source, configMap: {name: files}}
    - {name: kubeconfig, secret: {secretName: clusters}}
    - {name: reports, emptyDir: {}}
  podTemplate:
    securityContext: `+fmt.Sprintf("{runAsUser: %d}", assignedUser)))
		s.requireFleetRan(results)
		s.requireOnlyTheAssignedUser()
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
	"step action with variables": func(t *testing.T, s *scene) {
		variable := s.prepareBadVariable()
		_, results := runStepAction(s, map[string]string{"targets": "deploy/web"})
		assert.Contains(t, results["message"], variable)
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

func taskResults(s *scene, name string) map[string]string {
	s.t.Helper()
	_, results := awaitTekton(s, api.Ref("tekton.dev/v1", "TaskRun", s.Name, name))
	return results
}

func runExamplePipeline(s *scene, deployment, image, deadline string) (passed bool) {
	s.t.Helper()
	s.prepareExample("reports")
	parameters := map[string]string{"deployment": deployment, "image": image, "progress-deadline": deadline, "kubectl-image": s.tools}
	passed, _ = awaitTekton(s, s.start(s.read("examples/tekton/run.yaml"), parameters, "params"))
	return passed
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
        envFrom: [{secretRef: {name: variables, optional: true}}]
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

func testTektonTwoGates(t *testing.T, s *scene) {
	s.prepareExample("reports")
	variable := s.prepareBadVariable()

	passed, _ := awaitTekton(s, s.start(`
apiVersion: tekton.dev/v1
kind: PipelineRun
spec:
  taskRunTemplate: {serviceAccountName: rollout-gate}
  workspaces: [{name: reports, persistentVolumeClaim: {claimName: reports}}]
  pipelineSpec:
    workspaces: [{name: reports}]
    tasks:
      - name: first
        taskRef: {name: rollout-gate}
        params: [{name: targets, value: deploy/web}, {name: env-secret, value: variables}]
        workspaces: [{name: reports}]
    finally:
      - name: second
        taskRef: {name: rollout-gate}
        params: [{name: targets, value: deploy/web}]
        workspaces: [{name: reports}]
`, nil, "params"))

	assert.False(t, passed)
	assert.Contains(t, s.keptResult("run-first").Message, variable)
	assert.Equal(t, result.Succeeded, s.keptResult("run-second").Outcome)
}

// The Task's own limit is shortened, and stays below the hour of --pause-timeout as the real one does.
func testTektonUnansweredPause(t *testing.T, s *scene) {
	require.Contains(t, s.shipped(taskPath), "value: 40m")
	s.ApplyYAML(strings.Replace(s.shipped(taskPath), "value: 40m", "value: 1m", 1))
	s.runOldApp()
	s.Patch(s.web, `{"spec": {"paused": true}}`)
	s.SetImage(s.web, s.newApp)

	_, results := awaitTekton(s, s.start(`
apiVersion: tekton.dev/v1
kind: TaskRun
spec:
  serviceAccountName: rollout-gate-deploy
  taskRef: {name: rollout-gate}
`, map[string]string{"targets": "deploy/web", "on-failure": "rollback"}, "params"))

	assert.Subset(t, results, map[string]string{"outcome": "Paused", "reason": "PauseTimeout", "exit-code": "5"})
	assert.Equal(t, s.newApp, s.webImage())
}
