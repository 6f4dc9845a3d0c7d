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
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// templateSource is where a Rollout gets its pods from: its own spec, or the object that workloadRef names.
type templateSource struct {
	// template is nil, and selector may be empty, if workloadRef is invalid.
	template *corev1.PodTemplateSpec
	selector string
	// observed says that the controller has seen the referenced object's last change.
	observed bool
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

// readTemplateSource makes the phase Unknown if the referenced object is absent or may not be read.
func readTemplateSource(r *workload.Reading, view workload.View, ro *argo.Rollout) (templateSource, error) {
	ref := ro.Spec.WorkloadRef
	if ref == nil {
		selector, err := workload.SelectorText(ro.Spec.Selector)
		return templateSource{template: &ro.Spec.Template, selector: selector, observed: true}, err
	}
	resource, supported := referableResources[ref.Kind]
	if !supported || ref.Name == "" {
		return templateSource{}, nil // The controller reports InvalidSpec.
	}
	// An edit of the referenced object changes nothing in the Rollout until the controller has seen it:
	// https://github.com/argoproj/argo-rollouts/blob/v1.10.1/rollout/templateref.go
	query := kube.Query{Resource: resource, Namespace: ro.Namespace, Name: ref.Name}
	found, known := view.LookUp(query)
	if !known && r.Require(view, query, "which template its workloadRef holds") {
		return templateSource{}, nil
	}
	if len(found) == 0 {
		r.Fresh = true
		r.ConfirmFor = referenceWait
		r.Enter(progress.Unknown, result.ReasonCannotJudge, fmt.Sprintf("spec.workloadRef names %s %s, which does not exist", ref.Kind, ref.Name))
		return templateSource{}, nil
	}
	referenced, err := kube.Decode[referencedWorkload](found[0])
	if err != nil {
		return templateSource{}, err
	}
	observedGeneration, _ := strconv.ParseInt(ro.Status.WorkloadObservedGeneration, 10, 64) // It is empty at first.
	selector, err := workload.SelectorText(cmp.Or(ro.Spec.Selector, referenced.Spec.Selector))
	return templateSource{
		template: cmp.Or(referenced.Spec.Template, referenced.Template),
		selector: selector,
		observed: observedGeneration >= found[0].Generation,
	}, err
}
