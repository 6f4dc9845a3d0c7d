package workload

import (
	"maps"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// replicaSets are a Deployment's. Current and previous are empty, never nil, where there is none.
type replicaSets struct {
	names    map[string]bool
	current  *appsv1.ReplicaSet
	previous *appsv1.ReplicaSet
}

func readReplicaSets(view View, owner *kube.Object, selector string, template *corev1.PodTemplateSpec) (replicaSets, bool, error) {
	sets := replicaSets{names: map[string]bool{}, current: &appsv1.ReplicaSet{}, previous: &appsv1.ReplicaSet{}}
	objects, known := view.Detail(kube.Query{Resource: kube.ReplicaSets, Namespace: owner.Namespace, Labels: selector})
	for _, object := range objects {
		if !ownedBy(owner)(object) {
			continue
		}
		set, err := kube.Decode[appsv1.ReplicaSet](object)
		if err != nil {
			return sets, false, err
		}
		sets.names[set.Name] = true
		switch {
		case sameTemplate(set.Spec.Template, *template):
			// The controller takes the oldest of several.
			if sets.current.Name == "" || set.CreationTimestamp.Before(&sets.current.CreationTimestamp) {
				sets.current = set
			}
		case betterFallback(set, sets.previous):
			sets.previous = set
		}
	}
	return sets, known, nil
}

func sameTemplate(a, b corev1.PodTemplateSpec) bool {
	for _, template := range []*corev1.PodTemplateSpec{&a, &b} {
		template.Labels = maps.Clone(template.Labels)
		delete(template.Labels, appsv1.DefaultDeploymentUniqueLabelKey)
	}
	return equality.Semantic.DeepEqual(&a, &b)
}

// betterFallback prefers the revision that serves most, since the one before a bad release may be bad too.
func betterFallback(a, b *appsv1.ReplicaSet) bool {
	if a.Status.AvailableReplicas != b.Status.AvailableReplicas {
		return a.Status.AvailableReplicas > b.Status.AvailableReplicas
	}
	first, _ := strconv.Atoi(a.Annotations[deploymentRevision])
	second, _ := strconv.Atoi(b.Annotations[deploymentRevision])
	return first > second
}

func (s replicaSets) creationFault() *progress.Fault {
	failure := find(s.current.Status.Conditions, func(c appsv1.ReplicaSetCondition) bool {
		return c.Type == appsv1.ReplicaSetReplicaFailure && c.Reason == reasonFailedCreate
	})
	if failure.Status != corev1.ConditionTrue {
		return nil
	}
	return creationFault(failure.Reason, failure.Message)
}
