package argo

import (
	"cmp"
	"fmt"
	"strconv"
	"time"

	argo "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// templateSource is where a Rollout gets its pods from: its own spec, or the object that workloadRef names.
type templateSource struct {
	// template is nil, and selector may be empty, if the referenced object cannot be read.
	template *corev1.PodTemplateSpec
	selector string
	// observed says that the controller has seen the referenced object's last change.
	observed bool
	// missing says that the referenced object does not exist, if so.
	missing string
}

// referenceWait is how long the referenced object may take to be applied after the Rollout.
const referenceWait = 30 * time.Second

var referableResources = map[string]kube.Resource{
	"Deployment":  kube.Deployments,
	"ReplicaSet":  kube.ReplicaSets,
	"PodTemplate": {Version: "v1", Plural: "podtemplates"},
}

type referencedWorkload struct {
	// Template is where a PodTemplate keeps it.
	Template *corev1.PodTemplateSpec `json:"template"`
	Spec     struct {
		Template *corev1.PodTemplateSpec `json:"template"`
		Selector *metav1.LabelSelector   `json:"selector"`
	} `json:"spec"`
}

func rolloutTemplate(view workload.View, ro *argo.Rollout) (source templateSource, err error) {
	ref := ro.Spec.WorkloadRef
	if ref == nil {
		source = templateSource{template: &ro.Spec.Template, observed: true}
		source.selector, err = workload.SelectorText(ro.Spec.Selector)
		return source, err
	}
	var found []*kube.Object
	known := false
	if resource, supported := referableResources[ref.Kind]; supported && ref.Name != "" {
		found, known = view.LookUp(kube.Query{Resource: resource, Namespace: ro.Namespace, Name: ref.Name})
	}
	selector := ro.Spec.Selector
	switch {
	case !known:
		// This annotation trails the object that it describes, so it is only second best.
		source.observed = ro.Annotations["rollout.argoproj.io/workload-generation"] == ro.Status.WorkloadObservedGeneration
	case len(found) == 0:
		source.missing = fmt.Sprintf("spec.workloadRef names %s %s, which does not exist", ref.Kind, ref.Name)
		return source, nil
	default:
		referenced, err := kube.Decode[referencedWorkload](found[0])
		if err != nil {
			return source, err
		}
		generation, _ := strconv.ParseInt(ro.Status.WorkloadObservedGeneration, 10, 64)
		source.template, source.observed = cmp.Or(referenced.Spec.Template, referenced.Template), generation >= found[0].Generation
		selector = cmp.Or(selector, referenced.Spec.Selector)
	}
	source.selector, err = workload.SelectorText(selector)
	return source, err
}
