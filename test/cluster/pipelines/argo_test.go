package pipelines

import (
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const templatePath = "argo-workflows/rollout-gate.yaml"

var argoManifests = []string{
	"argo-workflows/rbac.yaml", "argo-workflows/opt-in/rbac-deploy.yaml", templatePath,
	"examples/argo-workflows/rbac.yaml", "examples/argo-workflows/rbac-actions.yaml",
	"examples/argo-workflows/notify.yaml", "examples/argo-workflows/deploy.yaml",
}

var argoTests = map[string]func(*testing.T, *scene){
	"good": func(t *testing.T, s *scene) {
		s.runOldApp()
		status := runExampleWorkflow(s, s.newApp, "5m")
		requireGood(t, s, status.gateOutputs())
		assert.Equal(t, "Succeeded", status.Phase)
		assert.Equal(t, result.Succeeded, s.keptResult("run").Outcome)
		assert.Empty(t, s.posts())
	},
	"second bad deploy": func(t *testing.T, s *scene) {
		s.runOldAppAndStall()
		status := runExampleWorkflow(s, s.missingImage(), badDeployDeadline)
		requireRolledBack(t, s, status.gateOutputs())
		assert.Equal(t, "Failed", status.Phase)
		assert.Contains(t, status.gateOutputs()["summary"], "Rolled back")
		assert.Len(t, status.attempts(), 1)
		assert.Contains(t, s.posts(), "(rollback done)")
	},
	"gate cannot start": func(t *testing.T, s *scene) {
		// The gate requests more than this, and the example's other pods less.
		s.ApplyYAML(`{apiVersion: v1, kind: LimitRange, metadata: {name: small}, spec: {limits: [{type: Container, max: {memory: 150Mi}}]}}`)
		assert.NotEqual(t, "Succeeded", runExampleWorkflow(s, s.newApp, "5m").Phase)
		assert.Contains(t, s.posts(), "160Mi")
	},
	"helm": func(t *testing.T, s *scene) {
		checkHelmExample(t, s, templatePath, func(name, tag string) (bool, map[string]string, string) {
			run := s.startNamed(name, s.read("examples/argo-workflows/helm.yaml"), map[string]string{"tag": tag}, "arguments", "parameters")
			status := awaitWorkflow(s, run)
			return status.Phase == "Succeeded", status.gateOutputs(), "reports/" + name
		})
	},
	"stalled":                     testArgoStalled,
	"two gates":                   testArgoTwoGates,
	"pod deleted":                 testArgoPodDeleted,
	"pod deleted after a command": testArgoPodDeletedAfterACommand,
	"hostile": func(t *testing.T, s *scene) {
		requireHostileInputStayedText(t, awaitWorkflow(s, startTemplate(s, hostileInputs)).gateOutputs())
	},
	"fleet with analysis as an assigned user": func(t *testing.T, s *scene) {
		inputs := s.prepareFleet()
		maps.Copy(inputs, map[string]string{"files-configmap": "files", "kubeconfig-secret": "clusters", "run-as-user": "auto"})
		outputs := awaitWorkflow(s, startTemplate(s, inputs, fmt.Sprintf("securityContext: {runAsUser: %d}", assignedUser))).gateOutputs()
		s.requireFleetRan(outputs)
		s.requireOnlyTheAssignedUser()
		assert.Contains(t, outputs["summary"], "api-version")
	},
	"unreachable": func(t *testing.T, s *scene) {
		// The test's own app listens on no port.
		s.runOldApp()
		server := "https://" + net.JoinHostPort(s.Pods("app=web")[0].Status.PodIP, "8443")
		status := awaitWorkflow(s, startTemplate(s, map[string]string{"targets": "deploy/web", "extra-args": "--server=" + server}))
		assert.Equal(t, "Unreachable", status.gateOutputs()["outcome"])
		assert.Equal(t, 3, strings.Count(s.Kubectl("logs", s.Pods("!app")[0].Name, "--container=main"), "trying again"))
	},
	"cancel": func(t *testing.T, s *scene) {
		run := startTemplate(s, s.endlessWait())
		s.awaitGate("main")
		// Argo collects outputs only from a pod that it has seen run, and whose sidecar has announced them.
		awaitStatus(s, run, func(status workflowStatus) bool {
			return slices.ContainsFunc(status.attempts(), func(pod workflowNode) bool { return pod.Phase == "Running" && pod.TaskResultSynced != nil })
		})
		s.Patch(run, `{"spec": {"shutdown": "Stop"}}`)
		status := awaitWorkflow(s, run)
		assert.Equal(t, "Cancelled", status.attempts()[0].Outputs.Parameters.byName()["outcome"])
		assert.Len(t, status.attempts(), 1)
	},
}

type argoOutputs struct{ Parameters namedValues }

type workflowNode struct {
	DisplayName, Type, Phase, Message string
	TaskResultSynced                  *bool
	Outputs                           argoOutputs
}

type workflowStatus struct {
	Phase, Message, FinishedAt string
	Outputs                    argoOutputs
	Nodes                      map[string]workflowNode
}

// gateOutputs are those of the step as a whole, which is what later steps see.
func (w workflowStatus) gateOutputs() map[string]string {
	return w.node("gate").Outputs.Parameters.byName()
}

func (w workflowStatus) node(name string) workflowNode {
	for _, node := range w.Nodes {
		if node.DisplayName == name {
			return node
		}
	}
	return workflowNode{}
}

func (w workflowStatus) attempts() (pods []workflowNode) {
	for _, node := range w.Nodes {
		if node.Type == "Pod" && strings.HasPrefix(node.DisplayName, "gate(") {
			pods = append(pods, node)
		}
	}
	return pods
}

func awaitWorkflow(s *scene, run *unstructured.Unstructured) workflowStatus {
	s.t.Helper()
	status := awaitStatus(s, run, func(status workflowStatus) bool { return status.FinishedAt != "" })
	for _, node := range status.Nodes {
		s.t.Logf("%s %s: %s: %s", node.Type, node.DisplayName, node.Phase, node.Message)
	}
	s.t.Logf("Workflow %s: %s: %s", run.GetName(), status.Phase, status.Message)
	return status
}

func runExampleWorkflow(s *scene, image, deadline string) workflowStatus {
	s.t.Helper()
	s.prepareExample("reports")
	parameters := map[string]string{"deployment": "web", "image": image, "progress-deadline": deadline, "kubectl-image": s.tools}
	return awaitWorkflow(s, s.start(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  workflowTemplateRef: {name: deploy}
`, parameters, "arguments", "parameters"))
}

// startTemplate passes an empty image unless inputs name one, which must mean the default.
func startTemplate(s *scene, inputs map[string]string, moreOfSpec ...string) *unstructured.Unstructured {
	s.t.Helper()
	parameters := map[string]string{"image": ""}
	maps.Copy(parameters, inputs)
	var arguments []map[string]string
	for name := range parameters {
		arguments = append(arguments, map[string]string{"name": name, "value": "{{workflow.parameters." + name + "}}"})
	}
	list, err := json.Marshal(arguments)
	require.NoError(s.t, err)
	return s.start(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  entrypoint: main
  serviceAccountName: rollout-gate
  `+strings.Join(moreOfSpec, "\n  ")+`
  templates:
    - name: main
      steps:
        - - name: gate
            templateRef: {name: rollout-gate, template: gate}
            arguments: {parameters: `+string(list)+`}
`, parameters, "arguments", "parameters")
}

// submitTemplate does what `argo submit --from workflowtemplate/rollout-gate` does.
func submitTemplate(s *scene, inputs map[string]string) *unstructured.Unstructured {
	s.t.Helper()
	return s.start(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  workflowTemplateRef: {name: rollout-gate}
`, inputs, "arguments", "parameters")
}

func testArgoStalled(t *testing.T, s *scene) {
	s.SetImage(s.web, s.missingImage())
	s.Patch(s.web, `{"spec": {"replicas": 1}}`)

	status := awaitWorkflow(s, submitTemplate(s, map[string]string{"targets": "deploy/web", "progress-deadline": "10s"}))

	step := status.node("run")
	var whole result.Result
	require.NoError(t, json.Unmarshal([]byte(step.Outputs.Parameters.byName()["result"]), &whole))
	require.Equal(t, result.DeadlineExceeded, whole.Outcome)
	assert.Equal(t, "web", whole.Targets[0].Name)
	assert.Contains(t, step.Message, "DeadlineExceeded: "+step.Outputs.Parameters.byName()["message"])
	assert.Equal(t, step.Message, status.Message)
}

func testArgoTwoGates(t *testing.T, s *scene) {
	s.prepareExample("reports")
	variable := s.prepareBadVariable()

	status := awaitWorkflow(s, s.start(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  entrypoint: main
  onExit: exit
  serviceAccountName: rollout-gate
  securityContext: {runAsUser: 65532, runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  templates:
    - name: main
      dag:
        failFast: false
        tasks:
          - name: first
            templateRef: {name: rollout-gate, template: gate}
            arguments: {parameters: [{name: targets, value: deploy/web}, {name: env-secret, value: variables}]}
          - name: second
            depends: first.Failed
            templateRef: {name: rollout-gate, template: gate}
            arguments: {parameters: [{name: targets, value: deploy/web}]}
          - name: promote
            depends: first && second
            template: promote
    - name: promote
      suspend: {duration: "0"}
    - name: exit
      steps:
        - - name: notify
            templateRef: {name: notify, template: post}
`, nil, "arguments", "parameters"))

	assert.Equal(t, "Failed", status.Phase)
	assert.Equal(t, "Invalid", status.node("first").Outputs.Parameters.byName()["outcome"])
	assert.Equal(t, "Succeeded", status.node("second").Outputs.Parameters.byName()["outcome"])
	assert.Empty(t, status.Outputs.Parameters, "a global output would hold the last gate's success")
	assert.Regexp(t, `^run failed: main: Error \(exit code 2\): Invalid: `+variable, s.posts())
}

// deleteGatePod removes the pod at once. After a graceful deletion a slow node can leave the stopped pod in view for so
// long that Argo takes it for a failure, which it does not retry.
func deleteGatePod(s *scene, run *unstructured.Unstructured) {
	s.t.Helper()
	// Until Argo has seen the pod run, it creates a missing one again and counts no retry.
	awaitStatus(s, run, func(status workflowStatus) bool { return status.node("gate(0)").Phase == "Running" })
	s.Kubectl("delete", "pod", "--force", s.awaitGate("main").Name)
}

func testArgoPodDeleted(t *testing.T, s *scene) {
	run := startTemplate(s, s.endlessWait())

	deleteGatePod(s, run)
	s.SetImage(s.web, s.newApp)

	status := awaitWorkflow(s, run)
	assert.Equal(t, "Succeeded", status.gateOutputs()["outcome"])
	assert.Len(t, status.attempts(), 2)
}

func testArgoPodDeletedAfterACommand(t *testing.T, s *scene) {
	inputs := s.endlessWait()
	maps.Copy(inputs, map[string]string{
		"image": s.tools, "service-account": "rollout-gate-deploy", "deploy-command": "kubectl\nannotate\ndeploy/web\nran=yes",
	})
	run := startTemplate(s, inputs)
	s.until("the command", func() bool { return testbed.Get(s.Namespace, s.web).Annotations["ran"] != "" })
	s.Patch(s.web, `{"metadata": {"annotations": {"ran": null}}}`)

	deleteGatePod(s, run)

	status := awaitWorkflow(s, run)
	assert.Equal(t, "Failed", status.Phase)
	assert.Equal(t, "NotRepeated", status.gateOutputs()["reason"])
	assert.Empty(t, testbed.Get(s.Namespace, s.web).Annotations["ran"])
}
