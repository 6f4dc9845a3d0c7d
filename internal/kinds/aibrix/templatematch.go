package aibrix

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// madeFrom reports whether a pod has what a template asks for, where no label tells its revision. It allows for
// all that defaults, controllers and webhooks add.
func madeFrom(pod *kube.Pod, template *corev1.PodTemplateSpec) bool {
	// DeepDerivative passes over what its first argument leaves out.
	within := equality.Semantic.DeepDerivative
	if !within(template.Annotations, pod.Annotations) || !within(template.Labels, pod.Labels) || !within(template.Spec.NodeSelector, pod.Spec.NodeSelector) {
		return false
	}
	containers := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	for _, want := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		have := workload.Find(containers, func(c kube.Container) bool { return c.Name == want.Name })
		if have.Image != want.Image || !slices.Equal(have.Command, want.Command) || !slices.Equal(have.Args, want.Args) || !within(want.Resources, have.Resources) {
			return false
		}
		for _, variable := range want.Env {
			if !slices.ContainsFunc(have.Env, func(v corev1.EnvVar) bool { return within(variable, v) }) {
				return false
			}
		}
	}
	return true
}
