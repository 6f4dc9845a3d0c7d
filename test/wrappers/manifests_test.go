package wrappers

import (
	"maps"
	"slices"
	"testing"

	corev1 "k8s.io/api/core/v1"
)

// A wrapper is what the three platforms' files have in common.
type wrapper struct {
	name string
	// inputs maps each input to its default.
	inputs  map[string]string
	outputs []string
	env     map[string]string
	// argv is what the platform starts, or the script it runs.
	argv []string
	// reference is what a variable is set to, with INPUT and VARIABLE for the two names.
	reference string
	// own lists the inputs and outputs that only this platform has.
	own  []string
	page string
}

type actionFile struct {
	Inputs  map[string]struct{ Default string }
	Outputs map[string]struct{ Value string }
	Runs    struct {
		Args  []string
		Env   map[string]string
		Steps []struct {
			Run string
			Env map[string]string
		}
	}
}

type parameter struct {
	Name, Default, Path string
	ValueFrom           struct{ Path string }
}

type tektonFile struct {
	Spec struct {
		corev1.Container // A StepAction's spec is its step.
		Params, Results  []parameter
		Steps            []corev1.Container
	}
}

type argoTemplate struct {
	Name            string
	Inputs, Outputs struct{ Parameters, Artifacts []parameter }
	RetryStrategy   map[string]string
	Container       corev1.Container
}

const (
	taskPath       = "tekton/task/rollout-gate/0.1/rollout-gate.yaml"
	stepActionPath = "tekton/stepaction/rollout-gate/0.1/rollout-gate.yaml"
	argoPath       = "argo-workflows/rollout-gate.yaml"
)

func load[T any](t *testing.T, path string) T {
	t.Helper()
	return parse[T](t, read(t, inRepository(t, path)))
}

func argoTemplates(t *testing.T) []argoTemplate {
	t.Helper()
	return load[struct {
		Spec struct{ Templates []argoTemplate }
	}](t, argoPath).Spec.Templates
}

func allWrappers(t *testing.T) []wrapper {
	t.Helper()
	all := []wrapper{
		actionWrapper(t, "action.yml", "reports-dir", "reports", "notify", "html-file", "kubeconfig", "binary", "version", "releases-url"),
		actionWrapper(t, "github-action/action.yml", "reports-dir", "reports", "runner-folders", "notify", "html-file", "kubeconfig"),
		tektonWrapper(t, taskPath, "notify-secret", "env-secret", "reports-dir", "image"),
		tektonWrapper(t, stepActionPath, "notify-secret", "image", "html-file", "kubeconfig", "working-dir"),
	}
	for _, template := range argoTemplates(t) {
		argo := podWrapper(template.Inputs.Parameters, template.Outputs.Parameters, template.Container)
		argo.name, argo.reference, argo.page = "Argo template "+template.Name, "{{inputs.parameters.INPUT}}", "argo-workflows.md"
		argo.own = []string{
			"image", "files-configmap", "source-claim", "reports-dir", "kubeconfig-secret", "notify-secret", "env-secret",
			"service-account", "run-as-user", "summary", "result",
		}
		all = append(all, argo)
	}
	return all
}

func actionWrapper(t *testing.T, path string, own ...string) wrapper {
	t.Helper()
	file := load[actionFile](t, path)
	action := wrapper{
		name: path, inputs: map[string]string{}, outputs: slices.Collect(maps.Keys(file.Outputs)), env: file.Runs.Env,
		argv: file.Runs.Args, reference: "${{ inputs.INPUT }}", own: own, page: "github-actions.md",
	}
	for name, input := range file.Inputs {
		action.inputs[name] = input.Default
	}
	for _, step := range file.Runs.Steps {
		action.env, action.argv = step.Env, append(action.argv, step.Run)
		action.reference = "${{ inputs.INPUT || env.VARIABLE }}"
	}
	return action
}

func tektonWrapper(t *testing.T, path string, own ...string) wrapper {
	t.Helper()
	spec := load[tektonFile](t, path).Spec
	tekton := podWrapper(spec.Params, spec.Results, append(spec.Steps, spec.Container)[0])
	tekton.name, tekton.reference, tekton.own, tekton.page = path, "$(params.INPUT)", own, "tekton.md"
	return tekton
}

func podWrapper(inputs, outputs []parameter, container corev1.Container) wrapper {
	pod := wrapper{inputs: map[string]string{}, env: map[string]string{}, argv: slices.Concat(container.Command, container.Args)}
	for _, input := range inputs {
		pod.inputs[input.Name] = input.Default
	}
	for _, output := range outputs {
		pod.outputs = append(pod.outputs, output.Name)
	}
	for _, variable := range container.Env {
		pod.env[variable.Name] = variable.Value
	}
	return pod
}
