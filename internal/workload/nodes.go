package workload

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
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
	lost, err := lostNodes(view, r.Pods)
	if len(lost) == 0 || err != nil {
		return err
	}
	r.Pods = slices.DeleteFunc(r.Pods, func(p progress.Pod) bool { return lost[p.Slot] != nodeWell })
	served := map[string]bool{}
	for _, pod := range r.Pods {
		served[pod.Slot] = served[pod.Slot] || pod.Updated && pod.Ready && !pod.Terminating
	}
	// The desired count already lacks a node that has left, and one whose new taint makes its pod misscheduled.
	unready := 0
	for _, state := range lost {
		if state == nodeUnready {
			unready++
		}
	}
	goal := r.Replicas.Desired - max(unready-r.misscheduled, 0)
	behind := slices.ContainsFunc(r.Pods, func(p progress.Pod) bool { return !served[p.Slot] || !p.Updated && !p.Terminating })
	names := strings.Join(slices.Sorted(maps.Keys(lost)), ", ")
	switch {
	case goal > 0 && !behind && r.Counts.UpdatedAvailable >= goal:
		r.Phase = progress.Complete
		r.Warnings = append(r.Warnings, fmt.Sprintf("node %s is not ready or has left, so its pod is not awaited", names))
	case !slices.ContainsFunc(r.Pods, func(p progress.Pod) bool { return !p.Ready }):
		r.Causes = append(r.Causes, result.Cause{Reason: result.ReasonNodeNotReady, Count: len(lost), Message: fmt.Sprintf(
			"node %s is not ready, and its pod uses up maxUnavailable, so no other is replaced; mend or remove the node, or raise maxUnavailable", names)})
	}
	return nil
}

type nodeState int

const (
	nodeWell nodeState = iota
	nodeUnready
	nodeGone
)

// lostNodes looks only at the nodes of pods that hold the rollout up.
func lostNodes(view View, pods []progress.Pod) (map[string]nodeState, error) {
	lost := map[string]nodeState{}
	for _, pod := range pods {
		// A network plugin's own bad release makes its node unready, so a pod with a fault is never excused.
		faulty := pod.Fault != nil || slices.ContainsFunc(pod.Containers, func(c progress.Container) bool { return c.Restarts > 0 && !c.Running })
		if pod.Slot == "" || pod.Ready && !pod.Terminating || faulty {
			continue
		}
		state, err := readNode(view, pod.Slot)
		if err != nil {
			return nil, err
		}
		if state != nodeWell {
			lost[pod.Slot] = state
		}
	}
	return lost, nil
}

func readNode(view View, name string) (nodeState, error) {
	found, known := view.Detail(kube.Query{Resource: kube.Nodes, Name: name})
	switch {
	case !known:
		return nodeWell, nil
	case len(found) == 0:
		return nodeGone, nil
	}
	node, err := kube.Decode[struct {
		Status struct{ Conditions []corev1.NodeCondition }
	}](found[0])
	if err != nil {
		return nodeWell, err
	}
	ready := find(node.Status.Conditions, func(c corev1.NodeCondition) bool { return c.Type == corev1.NodeReady })
	if ready.Status == corev1.ConditionFalse || ready.Status == corev1.ConditionUnknown {
		return nodeUnready, nil
	}
	return nodeWell, nil
}
