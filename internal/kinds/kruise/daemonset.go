package kruise

import (
	"errors"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

func ReadDaemonSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[kruiseWorkload](object)
	if err != nil {
		return nil, err
	}
	strategy, status := &set.Spec.UpdateStrategy, &set.Status
	r := set.outline(object)
	status.Count(r)
	kept, err := strategy.podsKept(r.Replicas.Desired, math.Floor)
	if err != nil || !r.Fresh {
		return r, err
	}
	err = readKruisePods(r, view, object, set, "", func(pod *progress.Pod) { pod.Slot = builtin.NodeOf(pod.Source) })
	if err != nil {
		return r, err
	}
	// The partition can be set to hold back the first pods too. v1alpha1 has an annotation for that.
	if r.Replicas.Old > 0 || set.Spec.ScaleStrategy.PartitionedScaling || object.Annotations["daemonset.kruise.io/progressive-create-pod"] == "true" {
		unselected, err := oldPodsOutside(r, view, strategy.RollingUpdate.Selector)
		if err != nil {
			return r, err
		}
		r.Counts.Partition = max(kept, unselected)
	}
	if goal := r.Replicas.Desired - r.Counts.Partition; r.Replicas.Updated > goal && r.Replicas.Old > 0 {
		// More are updated than the partition asks for when a canary is undone. Its broken pod must not pass as a kept one.
		r.Counts.UpdatedAvailable = max(goal-int(status.CurrentNumberScheduled-status.NumberAvailable), 0)
	}
	judgeKruise(r, set, r.Replicas.Old > 0)
	selector, err := workload.SelectorText(set.Spec.Selector)
	if err != nil {
		return r, err
	}
	if err := builtin.JudgeNodes(view, r, status.DaemonSetStatus, workload.HistoryQuery(object, selector)); err != nil {
		return r, err
	}
	return r, explainKruise(r, view, object, set)
}

// oldPodsOutside counts the pods that stay old because the update is limited to other nodes.
func oldPodsOutside(r *workload.Reading, view workload.View, limit *metav1.LabelSelector) (int, error) {
	selector, err := workload.SelectorText(limit)
	if selector == "" {
		return 0, err
	}
	nodes, known := view.LookUp(kube.Query{Resource: kube.Nodes, Labels: selector})
	if !known || r.PodAccess != progress.PodsRead {
		return 0, errors.New("its update is limited to some nodes, and telling which needs the right to list nodes and pods")
	}
	count := 0
	for _, pod := range r.Pods.All() {
		if pod.Outdated() && !slices.ContainsFunc(nodes, func(node *kube.Object) bool { return node.Name == pod.Slot }) {
			count++
		}
	}
	return count, nil
}
