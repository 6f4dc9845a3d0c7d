package kubelet

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (c *container) setState(state corev1.ContainerState) {
	if c.status.State.Terminated != nil {
		c.status.LastTerminationState = c.status.State
	}
	c.status.State, c.status.Ready, c.status.Started = state, false, new(false)
}

func (c *container) setWaiting(reason, message string) {
	c.setState(corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: reason, Message: message}})
}

func (c *container) setRunning() {
	if c.status.ContainerID != "" {
		c.status.RestartCount++
	}
	c.status.ContainerID = fmt.Sprintf("containerd://%s-%s-%d", c.pod.object.Load().UID, c.spec.Name, c.status.RestartCount)
	c.status.Image = c.spec.Image
	c.status.ImageID = c.spec.Image
	c.setState(corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.Now()}})
}

func (c *container) setReady(ready bool) {
	c.status.Ready, c.status.Started = ready, new(ready || c.spec.StartupProbe == nil)
}

func (c *container) setTerminated(code int32, reason string) {
	if c.status.State.Running == nil {
		return
	}
	c.setState(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: code, Reason: reason, ContainerID: c.status.ContainerID,
		StartedAt: c.status.State.Running.StartedAt, FinishedAt: metav1.Now(),
	}})
}

// setLostIfNeverStarted gives the status that a deleted pod ends with, which hides why the container was waiting.
func (c *container) setLostIfNeverStarted() {
	if c.status.ContainerID == "" {
		c.setState(corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
			ExitCode: 137, Reason: "ContainerStatusUnknown", Message: "The container could not be located when the pod was terminated",
		}})
	}
}
