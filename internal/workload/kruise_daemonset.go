package workload

import (
	"errors"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

var advancedDaemonSets = kube.Resource{Group: kruiseGroup, Plural: "daemonsets"}

func init() {
	register(Kind{Read: readAdvancedDaemonSet, APIResource: kube.APIResource{
		Resource: advancedDaemonSets, Kind: "DaemonSet", Singular: "daemonset", ShortNames: []string{"ads", "daemon"}, Namespaced: true,
	}})
}

func readAdvancedDaemonSet(view View, object *kube.Object) (Reading, error) {
	set, err := kube.Decode[kruiseWorkload](object)
	if err != nil {
		return Reading{}, err
	}
	strategy, status := &set.Spec.UpdateStrategy, &set.Status
	r := set.outline(object)
	r.count(status.DesiredNumberScheduled, status.CurrentNumberScheduled, status.UpdatedNumberScheduled, status.NumberReady, status.NumberAvailable)
	r.misscheduled = int(status.NumberMisscheduled)
	kept, err := strategy.podsKept(r.Replicas.Desired, math.Floor)
	if err != nil || !r.Fresh {
		return r, err
	}
	pods, err := r.readKruisePods(view, object, set, nodeOf)
	if err != nil {
		return r, err
	}
	// The partition can be set to hold back the first pods too. v1alpha1 has an annotation for that.
	if r.Replicas.Old > 0 || set.Spec.ScaleStrategy.PartitionedScaling || object.Annotations["daemonset.kruise.io/progressive-create-pod"] == "true" {
		unselected, err := r.oldPodsOutside(view, strategy.RollingUpdate.Selector)
		if err != nil {
			return r, err
		}
		r.Counts.Partition = max(kept, unselected)
	}
	if goal := r.Replicas.Desired - r.Counts.Partition; r.Replicas.Updated > goal && r.Replicas.Old > 0 {
		// More are updated than the partition asks for when a canary is undone. Its broken pod must not pass as a kept one.
		r.Counts.UpdatedAvailable = max(goal-int(status.CurrentNumberScheduled-status.NumberAvailable), 0)
	}
	r.judgeKruise(set, r.Replicas.Old > 0)
	if r.Phase == progress.Rolling {
		if err := r.excuseLostNodes(view); err != nil {
			return r, err
		}
	}
	if r.Replicas.Desired == 0 {
		r.Warnings = append(r.Warnings, "no node matches this DaemonSet, so it runs no pods")
	}
	return r, r.explainKruise(view, object, set, advancedDaemonSets, pods)
}

// oldPodsOutside counts the pods that stay old because the update is limited to other nodes.
func (r *Reading) oldPodsOutside(view View, limit *metav1.LabelSelector) (int, error) {
	selector, err := selectorText(limit)
	if selector == "" || view.Brief() {
		return 0, err
	}
	nodes, known := view.Detail(kube.Query{Resource: kube.Nodes, Labels: selector})
	if !known || r.PodAccess != progress.PodsRead {
		return 0, errors.New("its update is limited to some nodes, and telling which needs the right to list nodes and pods")
	}
	count := 0
	for _, pod := range r.Pods {
		if !pod.Updated && !pod.Terminating && !slices.ContainsFunc(nodes, func(node *kube.Object) bool { return node.Name == pod.Slot }) {
			count++
		}
	}
	return count, nil
}
