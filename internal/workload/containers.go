package workload

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// waitingFaults are the kubelet's reasons for a container that cannot be created.
var waitingFaults = map[string]progress.FaultKind{
	"InvalidImageName":           progress.FaultFatal,
	"ErrImagePull":               progress.FaultImage,
	"ImagePullBackOff":           progress.FaultImage,
	"ErrImageNeverPull":          progress.FaultImage,
	"ImageInspectError":          progress.FaultImage,
	"RegistryUnavailable":        progress.FaultImage,
	"SignatureValidationFailed":  progress.FaultImage,
	"CreateContainerConfigError": progress.FaultConfig,
	"CreateContainerError":       progress.FaultConfig,
}

// WaitingFault returns the image or configuration error that holds a container back, if any.
func WaitingFault(status *corev1.ContainerStatus) *progress.Fault {
	waiting := status.State.Waiting
	if waiting == nil {
		return nil
	}
	kind, isFault := waitingFaults[waiting.Reason]
	if !isFault {
		return nil
	}
	message := fmt.Sprintf("container %s: %s", status.Name, waiting.Message)
	if kind != progress.FaultConfig && !strings.Contains(message, status.Image) {
		message = fmt.Sprintf("container %s, image %s: %s", status.Name, status.Image, waiting.Message)
	}
	// The kubelet alternates between two reasons for one fault; programs get one.
	reason := strings.Replace(waiting.Reason, "ErrImagePull", "ImagePullBackOff", 1)
	return &progress.Fault{Kind: kind, Reason: reason, Message: strings.TrimSuffix(message, ": ")}
}

func describeContainers(described *progress.Pod, pod *corev1.Pod, minReadySeconds int32, now time.Time) {
	lasting := lastingContainers(&pod.Spec)
	for _, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if fault := WaitingFault(&status); fault != nil && (described.Fault == nil || fault.Kind == progress.FaultFatal) {
			described.Fault = fault
		}
		if status.ImageID != "" || status.State.Waiting == nil || status.RestartCount > 0 {
			described.Pulled++
		}
		if ptr.Deref(status.Started, status.State.Running != nil) {
			described.Started++
		}
		spec := find(lasting, func(c *corev1.Container) bool { return c.Name == status.Name })
		if ended := status.State.Terminated; spec == nil && ended != nil && ended.ExitCode == 0 {
			described.Initialised++
			continue
		}
		container := runHistory(pod, &status, now)
		container.Unprobed = spec != nil && !probed(spec) && minReadySeconds == 0
		described.Containers = append(described.Containers, container)
	}
}

func runHistory(pod *corev1.Pod, status *corev1.ContainerStatus, now time.Time) progress.Container {
	container := progress.Container{Name: status.Name, Restarts: int(status.RestartCount)}
	running := status.State.Running
	if running == nil {
		return container
	}
	container.Running = true
	if !running.StartedAt.IsZero() {
		container.Age = max(now.Sub(running.StartedAt.Time), 0)
	}
	switch last := status.LastTerminationState.Terminated; {
	case last != nil && last.StartedAt.Unix() > 0: // A container that could not start has the epoch here.
		container.LastRun = max(last.FinishedAt.Sub(last.StartedAt.Time), 0)
	case last == nil && status.RestartCount > 0:
		// The kubelet sometimes omits the last state after a failed liveness probe; take the average run.
		since := ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp)
		container.LastRun = max(running.StartedAt.Sub(since.Time), 0) / time.Duration(status.RestartCount)
	}
	return container
}
