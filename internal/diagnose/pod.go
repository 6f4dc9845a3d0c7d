package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A healthy pod is past these states within these times.
const (
	normalCreation  = 5 * time.Second
	normalStartTime = 30 * time.Second
)

// examinePod returns what a pod's status alone says is wrong with it.
func examinePod(described *progress.Pod, now time.Time) []*finding {
	pod := described.Source
	failed := pod.Status.Phase == corev1.PodFailed
	disruption := pod.Condition(corev1.DisruptionTarget)
	switch {
	case pod.Status.Phase == corev1.PodSucceeded || pod.DeletionTimestamp != nil && !failed:
		return nil
	case failed && pod.Status.Reason != "":
		return []*finding{{rank: rankScheduling, Cause: result.Cause{Reason: pod.Status.Reason, Message: pod.Status.Message}}}
	case disruption.Status == corev1.ConditionTrue:
		return []*finding{{rank: rankScheduling, Cause: result.Cause{Reason: disruption.Reason, Message: disruption.Message}}}
	case pod.DeletionTimestamp != nil && pod.Spec.RestartPolicy == corev1.RestartPolicyAlways:
		// Such a pod fails only because it was told to stop, so its exit codes are no crash.
		return nil
	case pod.Spec.NodeName == "" && len(pod.Status.ContainerStatuses) == 0 && !pod.Ready():
		return []*finding{unscheduled(pod)}
	}
	var findings []*finding
	for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		c := container{pod: pod, status: withoutUpdateRestarts(described, status), init: i < len(pod.Status.InitContainerStatuses)}
		if f := c.examine(now); f != nil {
			f.Container = status.Name
			findings = append(findings, f)
		}
	}
	if len(findings) > 0 || failed || pod.Ready() {
		return findings
	}
	return []*finding{notReady(pod)}
}

// withoutUpdateRestarts leaves out the runs that an update in place ended, which were no crashes.
func withoutUpdateRestarts(pod *progress.Pod, status kube.ContainerStatus) *kube.ContainerStatus {
	described := workload.Find(pod.Containers, func(c progress.Container) bool { return c.Name == status.Name })
	if described.RestartsBeforeUpdate == 0 {
		return &status
	}
	status.RestartCount = int32(max(described.Restarts-described.RestartsBeforeUpdate, 0)) //nolint:gosec // It came from an int32.
	restartPending := described.RestartsBeforeUpdate > described.Restarts
	if restartPending && workload.WaitingFault(&status) == nil {
		status.State = corev1.ContainerState{}
	}
	if restartPending || status.RestartCount == 0 && status.State.Running != nil {
		status.LastTerminationState = corev1.ContainerState{}
	}
	return &status
}

func unscheduled(pod *kube.Pod) *finding {
	scheduled := pod.Condition(corev1.PodScheduled)
	f := &finding{rank: rankScheduling, group: scheduled.Message, Cause: result.Cause{Reason: scheduled.Reason, Message: scheduled.Message}}
	// The scheduler writes no condition while it waits for a volume to be provisioned.
	f.mayAwaitClaim = scheduled.Message == "" || strings.Contains(strings.ToLower(scheduled.Message), "persistentvolumeclaim") ||
		strings.Contains(scheduled.Message, "VolumeBinding")
	if scheduled.Reason == "" {
		f.Reason = "Pending"
		f.normalFor = normalCreation
	}
	f.Message = cmp.Or(f.Message, "no scheduler has placed the pod on a node")
	return f
}

// notReady is for a pod that is held back by something other than a container.
func notReady(pod *kube.Pod) *finding {
	if pod.Status.Phase != corev1.PodRunning {
		return &finding{rank: rankWaiting, normalFor: normalCreation, refine: blameWarning, Cause: creating(pod)}
	}
	for _, gate := range pod.Spec.ReadinessGates {
		if state := pod.Condition(gate.ConditionType); state.Status != corev1.ConditionTrue {
			return &finding{rank: rankProbe, normalFor: normalStartTime, group: string(gate.ConditionType), Cause: result.Cause{
				Reason:  "ReadinessGate",
				Message: fmt.Sprintf("readiness gate %s is not met: %s", gate.ConditionType, cmp.Or(state.Message, state.Reason, "nothing has set it")),
			}}
		}
	}
	cause := result.Cause{Reason: "NotReady", Message: "the pod runs but is not ready"}
	return &finding{rank: rankWaiting, normalFor: normalStartTime, refine: blameWarning, Cause: cause}
}

func creating(pod *kube.Pod) result.Cause {
	cause := result.Cause{Reason: "ContainerCreating", Message: "the node has not started the pod's containers"}
	statuses := slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
	next := workload.Find(statuses, func(status kube.ContainerStatus) bool { return status.State.Waiting != nil })
	if next.Image != "" {
		cause.Message = fmt.Sprintf("the node is still pulling image %s or setting up the pod", next.Image)
	}
	return cause
}
