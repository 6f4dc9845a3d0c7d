package aibrix

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// describeTemplates sets the identity of a workload that has several pod templates. The settings are all
// else that makes a revision.
func describeTemplates(r *workload.Reading, settings any, templates []*workload.PodTemplate) {
	var digests, markers []string
	for _, template := range templates {
		digests = append(digests, template.Digest())
		restart := template.RestartMarkers()
		markers = append(markers, restart.Digest)
		r.Restart.Count += restart.Count
		if restart.RestartedAt.After(r.Restart.RestartedAt) {
			r.Restart.RestartedAt = restart.RestartedAt
		}
	}
	r.Template = workload.Digest([]any{settings, digests})
	if r.Restart.Count > 0 {
		r.Restart.Digest = workload.Digest(markers)
	}
}

// madeFrom reports whether a pod has what a template asks for, where no label tells its revision. It allows for
// what defaults, controllers and webhooks add, and for an image that was moved to a mirror.
func madeFrom(pod *kube.Pod, template *workload.PodTemplate) bool {
	// DeepDerivative skips what its first argument leaves out.
	within := equality.Semantic.DeepDerivative
	if !within(template.Annotations, pod.Annotations) || !within(template.Labels, pod.Labels) || !within(template.Spec.NodeSelector, pod.Spec.NodeSelector) {
		return false
	}
	containers := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	for _, want := range slices.Concat(template.Spec.Containers, template.Spec.InitContainers) {
		have := workload.Find(containers, func(c kube.Container) bool { return c.Name == want.Name })
		sameImage := have.Image == want.Image || image.AgreesWithManifest([]string{have.Image}, want.Image)
		if !sameImage || !slices.Equal(have.Command, want.Command) || !slices.Equal(have.Args, want.Args) || !within(want.Resources, have.Resources.Value()) {
			return false
		}
		variables := have.Env.Value()
		for _, variable := range want.Env {
			if !slices.ContainsFunc(variables, func(v corev1.EnvVar) bool { return within(variable, v) }) {
				return false
			}
		}
	}
	return true
}
