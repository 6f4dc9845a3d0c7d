package workload

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// PodSource says where a workload's pods are, and what each is to the rollout.
type PodSource struct {
	Namespace string
	Selector  string
	// Owns tells the workload's pods from others that match the selector. Nil accepts all.
	Owns func(pod *kube.Pod) bool
	// Classify sets the pod's Role, and its Revision and Slot where it has them. It may correct any other field.
	// Nil takes every pod for an updated one.
	Classify func(pod *progress.Pod)
	// Key must change whenever Owns or Classify would answer differently for the same pod, since a pod is
	// classified again only when it or the key changes.
	Key string
}

// Query is the look-up that finds the pods.
func (s PodSource) Query() kube.Query {
	return kube.Query{Resource: kube.Pods, Namespace: s.Namespace, Labels: s.Selector}
}

// ControlledBy accepts the pods that owner controls.
func ControlledBy(owner *kube.Object) func(*kube.Pod) bool {
	return func(pod *kube.Pod) bool { return pod.Controller().UID == owner.UID }
}

// RoleIf is the role of a pod that is, or is not, of the current template.
func RoleIf(updated bool) progress.PodRole {
	if updated {
		return progress.RoleUpdated
	}
	return progress.RoleOld
}

// ByLabel classifies pods by a label that names their revision. No pod is updated while the current one is unknown.
func ByLabel(label, current string) func(*progress.Pod) {
	return func(pod *progress.Pod) {
		pod.Revision = pod.Source.Labels[label]
		pod.Role = RoleIf(current != "" && pod.Revision == current)
	}
}

// SelectorText writes a selector as a query takes it.
func SelectorText(selector *metav1.LabelSelector) (string, error) {
	parsed, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		return "", fmt.Errorf("spec.selector: %w", err)
	}
	return parsed.String(), nil
}

// ReadPods fills in Pods and PodAccess.
func (r *Reading) ReadPods(view View, source PodSource) error {
	r.PodAccess = progress.PodsDenied
	if source.Selector == "" {
		return nil
	}
	objects, known := view.LookUp(source.Query())
	if !known {
		if view.Refusal(source.Query()) == kube.NotRecorded {
			r.PodAccess = progress.PodsNotRecorded
		}
		return nil
	}
	r.PodAccess = progress.PodsRead
	var err error
	r.Pods, err = view.PodIndex().update(objects, source, view.Now())
	return err
}

// CreditAvailablePods raises Counts.UpdatedAvailable where the pods show more than the status can, since a
// status does not say which of its replicas are the available ones.
func (r *Reading) CreditAvailablePods(now time.Time) {
	available := min(r.AvailablePods(now), r.Replicas.Available, r.Replicas.Updated)
	r.Counts.UpdatedAvailable = max(r.Counts.UpdatedAvailable, available)
}

// AvailablePods counts the awaited pods that have been ready for minReadySeconds.
func (r *Reading) AvailablePods(now time.Time) int {
	if r.MinReady == 0 {
		return r.Pods.Counts().Ready
	}
	available := 0
	for _, pod := range r.Pods.All() {
		if pod.Awaited() && pod.Ready && now.Sub(pod.Source.Condition(corev1.PodReady).LastTransitionTime.Time) > r.MinReady {
			available++
		}
	}
	return available
}
