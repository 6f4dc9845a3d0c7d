package workload

import (
	"fmt"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/progress"
)

// nodeOf is the node that a DaemonSet's pod is for, which its affinity names until it is scheduled.
func nodeOf(pod *corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil {
		return pod.Spec.NodeName
	}
	if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				if len(field.Values) == 1 {
					return field.Values[0]
				}
			}
		}
	}
	return ""
}

// excuseLostNodes leaves out a DaemonSet's pods on nodes that are gone or not ready, and completes the
// rollout if nothing else holds it up.
func (r *Reading) excuseLostNodes(view View) error {
	lost := map[string]bool{}
	for _, pod := range r.Pods {
		if pod.Slot == "" || pod.Ready && !pod.Terminating {
			continue
		}
		switch isLost, err := nodeLost(view, pod.Slot); {
		case err != nil:
			return err
		// A network plugin's own bad release makes its node unready, so a pod with a fault is never excused.
		case isLost && pod.Fault == nil && !slices.ContainsFunc(pod.Containers, func(c progress.Container) bool { return c.Restarts > 0 && !c.Running }):
			lost[pod.Slot] = true
		}
	}
	if len(lost) == 0 {
		return nil
	}
	for _, node := range slices.Sorted(maps.Keys(lost)) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("node %s is not ready or has left, so its pod is not awaited", node))
	}
	r.Pods = slices.DeleteFunc(r.Pods, func(p progress.Pod) bool { return lost[p.Slot] })
	behind := slices.ContainsFunc(r.Pods, func(p progress.Pod) bool { return !p.Terminating && (!p.Updated || !p.Ready) })
	if goal := r.Replicas.Desired - len(lost); goal > 0 && !behind && r.Counts.UpdatedAvailable >= goal {
		r.Phase = progress.Complete
	}
	return nil
}

func nodeLost(view View, name string) (bool, error) {
	found, known := view.Detail(kube.Query{Resource: kube.Nodes, Name: name})
	if len(found) == 0 {
		return known, nil
	}
	node, err := kube.Decode[struct {
		Status struct{ Conditions []corev1.NodeCondition }
	}](found[0])
	if err != nil {
		return false, err
	}
	ready := find(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	return ready.Status == corev1.ConditionFalse || ready.Status == corev1.ConditionUnknown, nil
}
