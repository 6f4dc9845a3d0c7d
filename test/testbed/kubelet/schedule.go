package kubelet

import (
	"context"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// schedule reports whether the pod was bound to a node before ctx ended.
func (p *pod) schedule(ctx context.Context) bool {
	reported := false
	for {
		object := p.object.Load()
		if object.Spec.NodeName != "" {
			return true
		}
		if object.Spec.SchedulerName != corev1.DefaultSchedulerName {
			return false
		}
		if len(object.Spec.SchedulingGates) == 0 {
			if node, obstacle := p.kubelet.chooseNode(object); node != "" {
				// A failed binding is sent again on the next round.
				_, _ = p.kubelet.client.Post(ctx, object, "binding", &corev1.Binding{
					TypeMeta: coreKind("Binding"), ObjectMeta: metav1.ObjectMeta{Name: object.Name, UID: object.UID},
					Target: corev1.ObjectReference{Kind: "Node", Name: node},
				})
			} else if !reported {
				reported = p.reportUnschedulable(ctx, obstacle) == nil
			}
		}
		if !p.awaitChange(ctx) {
			return false
		}
	}
}

func (p *pod) reportUnschedulable(ctx context.Context, message string) error {
	p.warn(ctx, "", "FailedScheduling", message)
	status := corev1.PodStatus{Conditions: []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, LastTransitionTime: metav1.Now(),
		Reason: corev1.PodReasonUnschedulable, Message: message,
	}}}
	return p.kubelet.client.Patch(ctx, p.object.Load(), types.StrategicMergePatchType, map[string]any{"status": status}, "status")
}

// chooseNode returns a node for the pod, or else the scheduler's explanation.
func (k *Kubelet) chooseNode(object *corev1.Pod) (node, obstacle string) {
	k.mutex.Lock()
	defer k.mutex.Unlock()
	const format = "0/%[1]d nodes are available: %[1]d %s. preemption: 0/%[1]d nodes are available: %[1]d Preemption is not helpful for scheduling."
	if podBehaviour(object).has("unschedulable") {
		return "", fmt.Sprintf(format, len(k.nodes), "Insufficient cpu")
	}
	if pinned := pinnedNode(object); pinned != "" {
		return pinned, ""
	}
	fitting := slices.DeleteFunc(slices.Sorted(maps.Keys(k.nodes)), func(name string) bool { return !fits(object, k.nodes[name]) })
	if len(fitting) == 0 {
		return "", fmt.Sprintf(format, len(k.nodes), "node(s) didn't match Pod's node affinity/selector")
	}
	return fitting[int(crc32.ChecksumIEEE([]byte(object.Name)))%len(fitting)], ""
}

// pinnedNode returns the node that the DaemonSet controller meant the pod for.
func pinnedNode(object *corev1.Pod) string {
	affinity := object.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return ""
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		if len(term.MatchFields) > 0 {
			return term.MatchFields[0].Values[0]
		}
	}
	return ""
}

func fits(object *corev1.Pod, node *corev1.Node) bool {
	for _, taint := range node.Spec.Taints {
		tolerates := func(toleration corev1.Toleration) bool { return toleration.Key == "" || toleration.Key == taint.Key }
		if !slices.ContainsFunc(object.Spec.Tolerations, tolerates) {
			return false
		}
	}
	return isReady(node) && labels.SelectorFromSet(object.Spec.NodeSelector).Matches(labels.Set(node.Labels))
}
