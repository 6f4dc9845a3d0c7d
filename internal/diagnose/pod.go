package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// examinePod returns what a pod's status alone says is wrong with it.
func examinePod(pod *corev1.Pod, now time.Time) []*finding {
	failed := pod.Status.Phase == corev1.PodFailed
	if pod.Status.Phase == corev1.PodSucceeded || pod.DeletionTimestamp != nil && !failed {
		return nil
	}
	if failed && pod.Status.Reason != "" {
		return []*finding{{rank: rankScheduling, Cause: result.Cause{Reason: pod.Status.Reason, Message: pod.Status.Message}}}
	}
	if disruption := condition(pod, corev1.DisruptionTarget); disruption.Status == corev1.ConditionTrue {
		return []*finding{{rank: rankScheduling, Cause: result.Cause{Reason: disruption.Reason, Message: disruption.Message}}}
	}
	// Such a pod fails only because it was told to stop, so its exit codes are no crash.
	if pod.DeletionTimestamp != nil && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways {
		return nil
	}
	if scheduled := condition(pod, corev1.PodScheduled); pod.Spec.NodeName == "" && len(pod.Status.ContainerStatuses) == 0 && !isReady(pod) {
		return []*finding{{rank: rankScheduling, group: scheduled.Message, Cause: result.Cause{
			Reason: cmp.Or(scheduled.Reason, "Pending"), Message: cmp.Or(scheduled.Message, "no scheduler has placed the pod on a node"),
		}}}
	}
	var findings []*finding
	for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		c := container{pod: pod, status: &status, init: i < len(pod.Status.InitContainerStatuses)}
		if f := c.examine(now); f != nil {
			f.Container = status.Name
			findings = append(findings, f)
		}
	}
	if len(findings) > 0 || failed || isReady(pod) {
		return findings
	}
	return []*finding{notReady(pod)}
}

// notReady is for a pod that is held back by something other than a container.
func notReady(pod *corev1.Pod) *finding {
	if pod.Status.Phase != corev1.PodRunning {
		return &finding{rank: rankWaiting, refine: blameWarning, Cause: result.Cause{
			Reason: "ContainerCreating", Message: "the node has not started the pod's containers",
		}}
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if state := condition(pod, gate.ConditionType); state.Status != corev1.ConditionTrue {
			return &finding{rank: rankProbe, group: string(gate.ConditionType), Cause: result.Cause{
				Reason:  "ReadinessGate",
				Message: fmt.Sprintf("readiness gate %s is not met: %s", gate.ConditionType, cmp.Or(state.Message, state.Reason, "nothing has set it")),
			}}
		}
	}
	return &finding{rank: rankWaiting, refine: blameWarning, Cause: result.Cause{Reason: "NotReady", Message: "the pod runs but is not ready"}}
}

func isReady(pod *corev1.Pod) bool {
	return condition(pod, corev1.PodReady).Status == corev1.ConditionTrue
}

func condition(pod *corev1.Pod, kind corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == kind {
			return c
		}
	}
	return corev1.PodCondition{}
}
