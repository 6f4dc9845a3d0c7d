// Package argo_test puts the WorkflowTemplates through the validation of Argo Workflows itself.
// It is a module of its own because Argo Workflows pins other Kubernetes libraries than the gate does.
package argo_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v4/pkg/apis/workflow/v1alpha1"
	"github.com/argoproj/argo-workflows/v4/util/logging"
	"github.com/argoproj/argo-workflows/v4/workflow/templateresolution"
	"github.com/argoproj/argo-workflows/v4/workflow/validate"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

const (
	shipped = "argo-workflows/rollout-gate.yaml"
	notify  = "examples/argo-workflows/notify.yaml"
	example = "examples/argo-workflows/deploy.yaml"
)

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join("../../..", path))
	require.NoError(t, err)
	return string(content)
}

func parse(t *testing.T, manifest string) *wfv1.WorkflowTemplate {
	t.Helper()
	var template wfv1.WorkflowTemplate
	require.NoError(t, yaml.UnmarshalStrict([]byte(manifest), &template))
	return &template
}

// installed is a namespace, with its WorkflowTemplates by name.
type installed map[string]*wfv1.WorkflowTemplate

func (i installed) Get(_ context.Context, name string) (*wfv1.WorkflowTemplate, error) {
	if i[name] == nil {
		return nil, fmt.Errorf("no WorkflowTemplate %q", name)
	}
	return i[name].DeepCopy(), nil
}

func check(t *testing.T, manifest string) error {
	t.Helper()
	namespace := installed{"rollout-gate": parse(t, read(t, shipped)), "notify": parse(t, read(t, notify))}
	return validate.ValidateWorkflowTemplate(logging.TestContext(t.Context()), namespace,
		&templateresolution.NullClusterWorkflowTemplateGetter{}, parse(t, manifest), nil, validate.ValidateOpts{})
}

func TestArgoAcceptsTheTemplates(t *testing.T) {
	for _, path := range []string{shipped, notify, example, "examples/argo-workflows/helm.yaml"} {
		require.NoError(t, check(t, read(t, path)), path)
	}
}

func TestTheArtifactTemplateCanStandInForTheDefaultOne(t *testing.T) {
	caller := strings.Replace(read(t, example), "template: gate}", "template: gate-with-artifacts}", 1)
	require.Contains(t, caller, "gate-with-artifacts")
	require.NoError(t, check(t, caller))
}

func TestArgoRefusesAnUndeclaredInput(t *testing.T) {
	broken := strings.Replace(read(t, shipped), "inputs.parameters.targets", "inputs.parameters.tragets", 1)
	require.ErrorContains(t, check(t, broken), "tragets")
}

func TestTheDefaultTemplateNeedsNoArtifactRepository(t *testing.T) {
	template := parse(t, read(t, shipped))
	gate := template.GetTemplateByName(template.Spec.Entrypoint)
	require.Empty(t, gate.Inputs.Artifacts)
	require.Empty(t, gate.Outputs.Artifacts)
}
