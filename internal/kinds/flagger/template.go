package flagger

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// This file undoes what Flagger changes as it copies a template to the primary. Its own hash of a template
// depends on the Kubernetes library that it was built with, so the gate cannot compute that.
// https://github.com/fluxcd/flagger/blob/v1.36.1/pkg/canary/deployment_controller.go

const (
	promotionAnnotation = "flagger-id"
	// parkingSelector keeps a DaemonSet off every node.
	parkingSelector = "flagger.app/scale-to-zero"
	// fluxMarker is in the keys of the labels and annotations that Flagger leaves out of the copy.
	fluxMarker = "toolkit.fluxcd.io"
)

func withoutParking(template *workload.PodTemplate) *workload.PodTemplate {
	if _, parked := template.Spec.NodeSelector[parkingSelector]; !parked {
		return template
	}
	plain := &workload.PodTemplate{PodTemplateSpec: *template.DeepCopy()}
	delete(plain.Spec.NodeSelector, parkingSelector)
	return plain
}

// isCopyOf allows for a primary that someone has restarted since the promotion.
func isCopyOf(primary, target *workload.PodTemplate) bool {
	own := primary.RestartMarkers()
	wanted := target.RestartMarkers()
	hasRestart := wanted.Count == 0 || own.Digest == wanted.Digest || own.RestartedAt.After(wanted.RestartedAt)
	return hasRestart && primary.Digest() == target.Digest()
}

// asDeployed returns the primary's template as it was on the target.
func asDeployed(primary, target *workload.PodTemplate, trackedConfigs map[string]string) *workload.PodTemplate {
	template := &workload.PodTemplate{PodTemplateSpec: *primary.DeepCopy()}
	delete(template.Annotations, promotionAnnotation)
	template.Annotations = withFluxMarkers(template.Annotations, target.Annotations)
	template.Labels = withFluxMarkers(template.Labels, target.Labels)
	restoreLabels(template.Labels, target.Labels)
	restoreSelectors(&template.Spec, &target.Spec)
	renamedConfigs(trackedConfigs).restoreReferences(&template.Spec)
	return template
}

func withFluxMarkers(own, target map[string]string) map[string]string {
	all := map[string]string{}
	maps.Copy(all, own)
	for key, value := range target {
		if strings.Contains(key, fluxMarker) {
			all[key] = value
		}
	}
	return all
}

// restoreSelectors covers the selectors by which a pod refers to its own kind.
func restoreSelectors(primary, target *corev1.PodSpec) {
	own := podSelectors(primary)
	wanted := podSelectors(target)
	for i := range min(len(own), len(wanted)) {
		restoreLabels(own[i].MatchLabels, wanted[i].MatchLabels)
		for j := range min(len(own[i].MatchExpressions), len(wanted[i].MatchExpressions)) {
			restoreValues(own[i].MatchExpressions[j].Values, wanted[i].MatchExpressions[j].Values)
		}
	}
}

func restoreLabels(own, wanted map[string]string) {
	for key, value := range wanted {
		if own[key] == value+primarySuffix {
			own[key] = value
		}
	}
}

func restoreValues(own, wanted []string) {
	for i := range min(len(own), len(wanted)) {
		if own[i] == wanted[i]+primarySuffix {
			own[i] = wanted[i]
		}
	}
}

func podSelectors(spec *corev1.PodSpec) []*metav1.LabelSelector {
	var selectors []*metav1.LabelSelector
	add := func(selector *metav1.LabelSelector) {
		if selector != nil {
			selectors = append(selectors, selector)
		}
	}
	for _, constraint := range spec.TopologySpreadConstraints {
		add(constraint.LabelSelector)
	}
	if spec.Affinity == nil || spec.Affinity.PodAntiAffinity == nil {
		return selectors
	}
	for _, term := range spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		add(term.LabelSelector)
	}
	for _, term := range spec.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution {
		add(term.PodAffinityTerm.LabelSelector)
	}
	return selectors
}

// renamedConfigs has a key such as "configmap/settings" for each object that the primary has its own copy of.
type renamedConfigs map[string]string

func (r renamedConfigs) restore(kind string, name *string) {
	original, renamed := strings.CutSuffix(*name, primarySuffix)
	if _, tracked := r[kind+"/"+original]; renamed && tracked {
		*name = original
	}
}

func (r renamedConfigs) restoreReferences(spec *corev1.PodSpec) {
	for i := range spec.Volumes {
		r.restoreVolume(&spec.Volumes[i])
	}
	for i := range spec.Containers {
		r.restoreVariables(&spec.Containers[i])
	}
	for i := range spec.InitContainers {
		r.restoreVariables(&spec.InitContainers[i])
	}
}

func (r renamedConfigs) restoreVolume(volume *corev1.Volume) {
	switch {
	case volume.ConfigMap != nil:
		r.restore("configmap", &volume.ConfigMap.Name)
	case volume.Secret != nil:
		r.restore("secret", &volume.Secret.SecretName)
	case volume.Projected != nil:
		for _, source := range volume.Projected.Sources {
			if source.ConfigMap != nil {
				r.restore("configmap", &source.ConfigMap.Name)
			}
			if source.Secret != nil {
				r.restore("secret", &source.Secret.Name)
			}
		}
	}
}

func (r renamedConfigs) restoreVariables(container *corev1.Container) {
	for _, variable := range container.Env {
		switch from := variable.ValueFrom; {
		case from == nil:
		case from.ConfigMapKeyRef != nil:
			r.restore("configmap", &from.ConfigMapKeyRef.Name)
		case from.SecretKeyRef != nil:
			r.restore("secret", &from.SecretKeyRef.Name)
		}
	}
	for _, from := range container.EnvFrom {
		if from.ConfigMapRef != nil {
			r.restore("configmap", &from.ConfigMapRef.Name)
		}
		if from.SecretRef != nil {
			r.restore("secret", &from.SecretRef.Name)
		}
	}
}
