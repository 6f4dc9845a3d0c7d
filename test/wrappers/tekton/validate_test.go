// Package tekton_test puts the Tekton manifests through the checks of Tekton's admission webhook.
// It is a module of its own because Tekton pins other Kubernetes libraries than the gate does.
package tekton_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	v1 "github.com/tektoncd/pipeline/pkg/apis/pipeline/v1"
	"github.com/tektoncd/pipeline/pkg/apis/pipeline/v1beta1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"knative.dev/pkg/apis"
	"sigs.k8s.io/yaml"
)

const root = "../../.."

type resource interface {
	metav1.Object
	apis.Defaultable
	apis.Validatable
}

func admit(ctx context.Context, manifest string, into resource) error {
	if err := yaml.UnmarshalStrict([]byte(manifest), into); err != nil {
		return err
	}
	// The API server completes a generated name before any webhook validates it.
	if prefix := into.GetGenerateName(); prefix != "" {
		into.SetName(prefix + "abcde")
	}
	ctx = apis.WithinCreate(ctx)
	into.SetDefaults(ctx)
	if problems := into.Validate(ctx); problems != nil {
		return problems
	}
	return nil
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestTektonAdmitsTheManifests(t *testing.T) {
	for pattern, empty := range map[string]func() resource{
		"tekton/task/*/*/*.yaml":        func() resource { return new(v1.Task) },
		"tekton/stepaction/*/*/*.yaml":  func() resource { return new(v1beta1.StepAction) },
		"tekton/*/*/*/samples/*.yaml":   func() resource { return new(v1.TaskRun) },
		"examples/tekton/pipeline.yaml": func() resource { return new(v1.Pipeline) },
		"examples/tekton/notify.yaml":   func() resource { return new(v1.Task) },
		"examples/tekton/helm.yaml":     func() resource { return new(v1.PipelineRun) },
		"examples/tekton/run.yaml":      func() resource { return new(v1.PipelineRun) },
	} {
		paths, err := filepath.Glob(filepath.Join(root, pattern))
		require.NoError(t, err)
		require.NotEmpty(t, paths, pattern)
		for _, path := range paths {
			t.Run(strings.TrimPrefix(path, root+"/"), func(t *testing.T) {
				require.NoError(t, admit(t.Context(), read(t, path), empty()))
			})
		}
	}
}

func TestTektonRefusesAnUndeclaredParam(t *testing.T) {
	for kind, into := range map[string]resource{"task": new(v1.Task), "stepaction": new(v1beta1.StepAction)} {
		manifest := read(t, filepath.Join(root, "tekton", kind, "rollout-gate/0.1/rollout-gate.yaml"))
		broken := strings.Replace(manifest, "$(params.targets)", "$(params.tragets)", 1)
		require.ErrorContains(t, admit(t.Context(), broken, into), "tragets", kind)
	}
}
