package workload

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// podSource says where a workload's pods are.
type podSource struct {
	namespace string
	selector  string
	// owns tells the workload's pods from others that match the selector. Nil accepts all.
	owns func(pod *kube.Object) bool
	// updated tells the pods of the current template. Nil accepts all.
	updated         func(pod *kube.Object) bool
	minReadySeconds int32
	// slot names the place that a pod fills, for a kind whose pods cannot stand in for each other.
	slot func(pod *corev1.Pod) string
}

// ownedBy accepts the objects that owner controls.
func ownedBy(owner *kube.Object) func(*kube.Object) bool {
	return func(object *kube.Object) bool { return object.Controller().UID == owner.UID }
}

// labelled accepts the objects that carry a label with this value, and none if the value is empty.
func labelled(key, value string) func(*kube.Object) bool {
	return func(object *kube.Object) bool { return value != "" && object.Labels[key] == value }
}

func selectorText(selector *metav1.LabelSelector) (string, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return "", fmt.Errorf("spec.selector: %w", err)
	}
	return parsed.String(), nil
}

// readPods fills in Pods, PodAccess and Members, and raises Counts.UpdatedAvailable if the pods show more
// than the status can. It returns all of the workload's pods.
func (r *Reading) readPods(view View, source podSource) ([]*kube.Object, error) {
	if view.Brief() || source.selector == "" {
		return nil, nil
	}
	matching, ok := view.Detail(kube.Query{Resource: kube.Pods, Namespace: source.namespace, Labels: source.selector})
	if !ok {
		r.PodAccess = progress.PodsDenied
		return nil, nil
	}
	r.PodAccess = progress.PodsRead
	var owned []*kube.Object
	available := 0
	for _, object := range matching {
		if source.owns != nil && !source.owns(object) {
			continue
		}
		pod, err := kube.Decode[corev1.Pod](object)
		if err != nil {
			return nil, err
		}
		owned = append(owned, object)
		updated := source.updated == nil || source.updated(object)
		if updated {
			r.Members = append(r.Members, object)
		}
		if finished(pod) {
			continue
		}
		r.Pods = append(r.Pods, source.describe(pod, updated, view.Now()))
		if updated && isAvailable(pod, source.minReadySeconds, view.Now()) {
			available++
		}
	}
	if r.Counts != nil {
		r.Counts.UpdatedAvailable = max(r.Counts.UpdatedAvailable, min(available, r.Replicas.Available, r.Replicas.Updated))
	}
	return owned, nil
}

func (s podSource) describe(pod *corev1.Pod, updated bool, now time.Time) progress.Pod {
	described := progress.Pod{
		UID: string(pod.UID), Name: pod.Name, Updated: updated, Terminating: leaving(pod),
		Scheduled: pod.Spec.NodeName != "", Ready: podCondition(pod, corev1.PodReady).Status == corev1.ConditionTrue,
	}
	if s.slot != nil {
		described.Slot = s.slot(pod)
	}
	if updated {
		describeContainers(&described, pod, s.minReadySeconds, now)
	}
	return described
}

func finished(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed
}

// leaving includes a pod that is being evicted or preempted and is not yet marked for deletion.
func leaving(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil || podCondition(pod, corev1.DisruptionTarget).Status == corev1.ConditionTrue
}

func isAvailable(pod *corev1.Pod, minReadySeconds int32, now time.Time) bool {
	ready := podCondition(pod, corev1.PodReady)
	return ready.Status == corev1.ConditionTrue && !leaving(pod) &&
		(minReadySeconds == 0 || now.Sub(ready.LastTransitionTime.Time) > seconds(minReadySeconds))
}

func podCondition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	return find(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
}

// find returns the first item that matches, or the zero value.
func find[T any](items []T, matches func(T) bool) T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	var none T
	return none
}
