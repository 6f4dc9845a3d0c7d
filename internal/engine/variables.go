package engine

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The driver masks the values of credential-named variables. It learns those of each template, and those of each
// pod before any text about that pod is read or shown.

func (e *Engine) revealVariables(variables []corev1.EnvVar) {
	for _, declared := range variables {
		variable := Variable{Name: declared.Name, Value: declared.Value}
		if variable.Value != "" && !e.variables[variable] {
			e.variables[variable] = true
			e.requests.Variables = append(e.requests.Variables, variable)
		}
	}
}

func (e *Engine) revealVariablesOfTemplate(template *workload.PodTemplate) {
	for _, containers := range [][]corev1.Container{template.Spec.InitContainers, template.Spec.Containers} {
		for i := range containers {
			e.revealVariables(containers[i].Env)
		}
	}
}

func (f *follower) revealVariablesOf(causes []result.Cause) {
	for _, cause := range causes {
		if len(cause.Pods) > 0 {
			f.revealVariablesOfPod(cause.Pods[0])
		}
	}
}

func (f *follower) revealVariablesOfPod(name string) {
	pod := f.reading.Pods.Get(name)
	if pod == nil {
		pod = workload.Find(f.pods.Departed(), func(departed *progress.Pod) bool { return departed.Name == name })
	}
	if pod == nil {
		return
	}
	for _, container := range slices.Concat(pod.Source.Spec.InitContainers, pod.Source.Spec.Containers) {
		f.engine.revealVariables(container.Env.Value())
	}
}
