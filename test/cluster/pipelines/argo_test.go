package pipelines

import (
	"encoding/json"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var argoManifests = []string{
	"argo-workflows/rbac.yaml", "argo-workflows/rollout-gate.yaml",
	"examples/argo-workflows/rbac.yaml", "examples/argo-workflows/rbac-actions.yaml", "examples/argo-workflows/deploy.yaml",
}

var argoTests = map[string]func(*testing.T, *scene){
	"good": func(t *testing.T, s *scene) {
		s.runOldApp()
		status := runExampleWorkflow(s, s.newApp, "5m")
		requireGood(t, s, status.gateOutputs())
		assert.Equal(t, "Succeeded", status.Phase)
		assert.Equal(t, "Skipped", status.node("notify").Phase)
	},
	"second bad deploy": func(t *testing.T, s *scene) {
		s.runOldAppAndStall()
		status := runExampleWorkflow(s, s.missingImage(), badDeployDeadline)
		requireRolledBack(t, s, status.gateOutputs())
		assert.Equal(t, "Failed", status.Phase)
		assert.Contains(t, status.gateOutputs()["summary"], "Rolled back")
		assert.Len(t, status.attempts(), 1)
		assert.Equal(t, "Skipped", status.node("notify").Phase)
	},
	"submitted by itself": func(t *testing.T, s *scene) {
		s.runOldApp()
		status := awaitWorkflow(s, s.start(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  workflowTemplateRef: {name: rollout-gate}
`, map[string]string{"targets": "deploy/web"}, "arguments", "parameters"))
		assert.Equal(t, "Succeeded", status.Phase)
		assert.Equal(t, "Succeeded", status.Outputs.Parameters.byName()["rollout-gate-outcome"])
	},
	"hostile": func(t *testing.T, s *scene) {
		requireHostileInputStayedText(t, awaitWorkflow(s, startTemplate(s, hostileInputs)).gateOutputs())
	},
	"fleet with analysis": func(t *testing.T, s *scene) {
		inputs := s.prepareFleet()
		maps.Copy(inputs, map[string]string{"files-configmap": "files", "kubeconfig-secret": "clusters"})
		outputs := awaitWorkflow(s, startTemplate(s, inputs)).gateOutputs()
		s.requireFleetRan(outputs)
		assert.Contains(t, outputs["summary"], "api-version")
	},
	"unreachable": func(t *testing.T, s *scene) {
		// The test's own app listens on no port.
		s.runOldApp()
		server := "https://" + net.JoinHostPort(s.Pods("app=web")[0].Status.PodIP, "8443")
		run := startTemplate(s, map[string]string{"targets": "deploy/web", "extra-args": "--server=" + server})
		status := awaitStatus(s, run, func(status workflowStatus) bool { return len(status.attempts()) > 1 || status.FinishedAt != "" })
		assert.Greater(t, len(status.attempts()), 1, "%+v", status)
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
		assert.Equal(t, "Cancelled", status.Outputs.Parameters.byName()["rollout-gate-outcome"])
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
	s.t.Logf("Workflow: %+v", status)
	return status
}

func runExampleWorkflow(s *scene, image, deadline string) workflowStatus {
	s.t.Helper()
	parameters := map[string]string{"deployment": "web", "image": image, "progress-deadline": deadline, "kubectl-image": s.tools}
	return awaitWorkflow(s, s.start(`
apiVersion: argoproj.io/v1alpha1
kind: Workflow
spec:
  workflowTemplateRef: {name: deploy}
`, parameters, "arguments", "parameters"))
}

// startTemplate passes an empty image unless inputs name one, which must mean the default.
func startTemplate(s *scene, inputs map[string]string) *unstructured.Unstructured {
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
  templates:
    - name: main
      steps:
        - - name: gate
            templateRef: {name: rollout-gate, template: gate}
            arguments: {parameters: `+string(list)+`}
`, parameters, "arguments", "parameters")
}
