package workload

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// waitingFaultKind sorts the kubelet's reasons for a container that cannot be created:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/kubelet/images/types.go
func waitingFaultKind(reason string) (progress.FaultKind, bool) {
	switch reason {
	case "InvalidImageName":
		return progress.FaultFatal, true
	case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "ImageInspectError", "RegistryUnavailable", "SignatureValidationFailed":
		return progress.FaultImage, true
	case "CreateContainerConfigError", "CreateContainerError":
		return progress.FaultConfig, true
	}
	return 0, false
}

// WaitingFault returns the image or configuration error that holds a container back, if any.
func WaitingFault(status *kube.ContainerStatus) *progress.Fault {
	waiting := status.State.Waiting
	if waiting == nil {
		return nil
	}
	kind, isFault := waitingFaultKind(waiting.Reason)
	if !isFault {
		return nil
	}
	message := fmt.Sprintf("container %s: %s", status.Name, waiting.Message)
	if kind != progress.FaultConfig && !strings.Contains(message, status.Image) {
		message = fmt.Sprintf("container %s, image %s: %s", status.Name, status.Image, waiting.Message)
	}
	// The kubelet alternates between two reasons for a failed pull. The result always gives the same one.
	reason := strings.Replace(waiting.Reason, "ErrImagePull", result.ReasonImagePullBackOff, 1)
	return &progress.Fault{Kind: kind, Reason: reason, Message: strings.TrimSuffix(message, ": ")}
}

// DescribePod puts a pod into the tracker's terms, as an updated one.
func DescribePod(pod *kube.Pod) *progress.Pod {
	described := &progress.Pod{
		Source:      pod,
		UID:         string(pod.UID),
		Name:        pod.Name,
		CreatedAt:   pod.CreationTimestamp.Time,
		Role:        progress.RoleUpdated,
		Finished:    pod.Finished(),
		Terminating: pod.Terminating(),
		Scheduled:   pod.Spec.NodeName != "",
		Ready:       pod.Ready(),
	}
	if pod.DeletionTimestamp != nil {
		described.GraceEndsAt = pod.DeletionTimestamp.Time
	}
	for i := range pod.Status.InitContainerStatuses {
		status := &pod.Status.InitContainerStatuses[i]
		spec := findContainer(pod.Spec.InitContainers, status.Name)
		describeContainer(described, status, spec, isSidecar(spec.RestartPolicy))
	}
	for i := range pod.Status.ContainerStatuses {
		status := &pod.Status.ContainerStatuses[i]
		describeContainer(described, status, findContainer(pod.Spec.Containers, status.Name), true)
	}
	return described
}

func findContainer(containers []kube.Container, name string) kube.Container {
	return Find(containers, func(c kube.Container) bool { return c.Name == name })
}

// describeContainer adds one container to the pod. A lasting one runs for the pod's whole life.
func describeContainer(pod *progress.Pod, status *kube.ContainerStatus, spec kube.Container, lasting bool) {
	if fault := WaitingFault(status); fault != nil && (pod.Fault == nil || fault.Kind == progress.FaultFatal) {
		pod.Fault = fault
	}
	if status.ImageID != "" || status.State.Waiting == nil || status.RestartCount > 0 {
		pod.Pulled++
	}
	if hasStarted(status) {
		pod.Started++
	}
	if ended := status.State.Terminated; !lasting && ended != nil && ended.ExitCode == 0 {
		pod.Initialized++
		return
	}
	container := progress.Container{
		Name:     status.Name,
		NoProbe:  lasting && spec.ReadinessProbe == nil && spec.StartupProbe == nil,
		Restarts: int(status.RestartCount),
		Stopped:  status.State.Terminated != nil || status.State.Waiting != nil && status.LastTerminationState.Terminated != nil,
	}
	if running := status.State.Running; running != nil {
		container.Running = true
		container.StartedAt = running.StartedAt.Time
		container.LastRun = lastRun(pod.Source, status, running)
		container.LastRunGuessed = status.RestartCount > 0 && status.LastTerminationState.Terminated == nil
	}
	pod.Containers = append(pod.Containers, container)
}

func hasStarted(status *kube.ContainerStatus) bool {
	return ptr.Deref(status.Started, status.State.Running != nil)
}

// lastRun is how long the run before the current one lasted.
func lastRun(pod *kube.Pod, status *kube.ContainerStatus, running *corev1.ContainerStateRunning) time.Duration {
	switch last := status.LastTerminationState.Terminated; {
	case last != nil && last.StartedAt.Unix() > 0: // A container that could not start has the epoch here.
		return max(last.FinishedAt.Sub(last.StartedAt.Time), 0)
	case last == nil && status.RestartCount > 0:
		// The kubelet sometimes omits the last state after a failed liveness probe, so take the average run.
		since := ptr.Deref(pod.Status.StartTime, pod.CreationTimestamp)
		return max(running.StartedAt.Sub(since.Time), 0) / time.Duration(status.RestartCount)
	}
	return 0
}
