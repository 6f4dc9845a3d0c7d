package kubelet

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// unmetGate describes the first readiness gate whose condition is not true. It is empty if all are.
func unmetGate(object *corev1.Pod) string {
	for _, gate := range object.Spec.ReadinessGates {
		switch status := conditionStatus(object, gate.ConditionType); status {
		case corev1.ConditionTrue:
		case "":
			return fmt.Sprintf("corresponding condition of pod readiness gate %q does not exist.", gate.ConditionType)
		default:
			return fmt.Sprintf("the status of pod readiness gate %q is not \"True\", but %s", gate.ConditionType, status)
		}
	}
	return ""
}

func conditionStatus(object *corev1.Pod, kind corev1.PodConditionType) corev1.ConditionStatus {
	i := slices.IndexFunc(object.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == kind })
	if i < 0 {
		return ""
	}
	return object.Status.Conditions[i].Status
}

// followGates publishes the status again once a controller's write has left the Ready condition out of date.
func (p *pod) followGates(ctx context.Context, object *corev1.Pod) {
	if len(object.Spec.ReadinessGates) == 0 || podBehaviour(object).has("manual") {
		return
	}
	due := conditionStatus(object, corev1.ContainersReady) == corev1.ConditionTrue && unmetGate(object) == ""
	if ready := conditionStatus(object, corev1.PodReady) == corev1.ConditionTrue; ready != due {
		p.change(ctx, func() {})
	}
}
