package kruise

import (
	"math"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// answerTime is how long a healthy controller may take to observe an edit.
const answerTime = 2 * time.Second

// ReadDaemonSet reads an Advanced DaemonSet.
func ReadDaemonSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[anySet](object)
	if err != nil {
		return nil, err
	}
	r := set.newReading(object)
	set.Status.Count(r)
	kept, err := set.Spec.UpdateStrategy.podsKept(r.Replicas.Desired, math.Floor)
	if err != nil {
		return nil, err
	}
	if !r.Fresh {
		return r, explainSilence(view, object, r)
	}
	if err := set.readPods(view, object, r, "", placeOnNode); err != nil {
		return nil, err
	}
	r.CreditAvailablePods(view.Now())
	hasOld := r.Replicas.Old > 0
	// The partition can be set to hold back the first pods too. v1alpha1 has an annotation for that.
	if hasOld || set.Spec.ScaleStrategy.PartitionedScaling || object.Annotations["daemonset.kruise.io/progressive-create-pod"] == "true" {
		selected, err := set.applyNodePartition(view, r, kept)
		if err != nil || !selected {
			return r, err
		}
	}
	set.judge(r, hasOld)
	selector, err := workload.SelectorText(set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	if err := builtin.JudgeNodes(view, r, set.Status.DaemonSetStatus, workload.HistoryQuery(object, selector)); err != nil {
		return nil, err
	}
	return r, set.readErrors(view, object, r)
}

// placeOnNode dates a pod from its update in place, since that is when this release reached its node.
func placeOnNode(pod *progress.Pod) {
	pod.Slot = builtin.NodeOf(pod.Source)
	if began := inPlaceUpdateOf(pod.Source).Began; began.After(pod.CreatedAt) {
		pod.CreatedAt = began
	}
}

// explainSilence looks for a creation error, since the controller writes no status for as long as it has one:
// https://github.com/openkruise/kruise/blob/v1.9.0/pkg/controller/daemonset/daemonset_controller.go
func explainSilence(view workload.View, object *kube.Object, r *workload.Reading) error {
	if object.EditedAt.IsZero() {
		return nil
	}
	if wait := answerTime - view.Now().Sub(object.EditedAt); wait > 0 {
		r.RereadAfter(wait)
		return nil
	}
	return r.ReadErrorEvents(view, workload.ErrorEvents{
		Namespace: object.Namespace,
		Reason:    result.ReasonFailedCreate,
		Since:     object.EditedAt,
		Concerns:  func(about corev1.ObjectReference) bool { return about.UID == object.UID },
	})
}

// applyNodePartition counts the pods that stay old, by the partition or because the update is limited to other
// nodes. It reports false if that cannot be told.
func (set *anySet) applyNodePartition(view workload.View, r *workload.Reading, kept int) (bool, error) {
	r.Counts.Partition = kept
	selector, err := workload.SelectorText(set.Spec.UpdateStrategy.RollingUpdate.Selector)
	if err != nil {
		return false, err
	}
	if selector != "" {
		nodes, known := view.LookUp(kube.Query{Resource: kube.Nodes, Labels: selector})
		if !known || r.PodAccess != progress.PodsRead {
			r.Enter(progress.Unknown, result.ReasonForbidden,
				"its update is limited to some nodes, and without the permission to list nodes and pods the gate cannot tell which")
			return false, nil
		}
		r.Counts.Partition = max(kept, oldPodsOutside(r, nodes))
	}
	// More are updated than the partition asks for when a canary is undone. Its broken pod must not pass as a kept one.
	if goal := r.Replicas.Desired - r.Counts.Partition; r.Replicas.Updated > goal && r.Replicas.Old > 0 {
		unavailable := int(set.Status.CurrentNumberScheduled - set.Status.NumberAvailable)
		r.Counts.UpdatedAvailable = max(goal-unavailable, 0)
	}
	return true, nil
}

func oldPodsOutside(r *workload.Reading, nodes []*kube.Object) int {
	selected := sets.New[string]()
	for _, node := range nodes {
		selected.Insert(node.Name)
	}
	count := 0
	for _, pod := range r.Pods.All() {
		if pod.Outdated() && !selected.Has(pod.Slot) {
			count++
		}
	}
	return count
}
