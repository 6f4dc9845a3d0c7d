package kube

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pod is the part of a pod that the gate uses, under the API's own field names. A large rollout holds
// thousands of them, so a field belongs here only if a reader or the diagnosis reads it.
type Pod struct {
	Meta   `json:"metadata"`
	Spec   PodSpec   `json:"spec"`
	Status PodStatus `json:"status"`
}

// PodSpec is the used part of a pod's spec.
type PodSpec struct {
	NodeName        string                     `json:"nodeName,omitempty"`
	NodeSelector    map[string]string          `json:"nodeSelector,omitempty"`
	Affinity        *Affinity                  `json:"affinity,omitempty"`
	RestartPolicy   corev1.RestartPolicy       `json:"restartPolicy,omitempty"`
	InitContainers  []Container                `json:"initContainers,omitempty"`
	Containers      []Container                `json:"containers,omitempty"`
	ReadinessGates  []corev1.PodReadinessGate  `json:"readinessGates,omitempty"`
	SchedulingGates []corev1.PodSchedulingGate `json:"schedulingGates,omitempty"`
	Volumes         []Volume                   `json:"volumes,omitempty"`
}

// Affinity keeps only the node affinity, which names the node of a DaemonSet's pod until it is scheduled.
type Affinity struct {
	NodeAffinity *corev1.NodeAffinity `json:"nodeAffinity,omitempty"`
}

// Volume keeps only the claim that a volume needs.
type Volume struct {
	Name                  string                                    `json:"name"`
	PersistentVolumeClaim *corev1.PersistentVolumeClaimVolumeSource `json:"persistentVolumeClaim,omitempty"`
	// Ephemeral is set where the claim is named after the pod and the volume.
	Ephemeral *struct{} `json:"ephemeral,omitempty"`
}

// Container is the used part of a container's spec. Of a probe, only its presence matters.
type Container struct {
	Name           string                                `json:"name"`
	Image          string                                `json:"image,omitempty"`
	Command        []string                              `json:"command,omitempty"`
	Args           []string                              `json:"args,omitempty"`
	Env            Deferred[[]corev1.EnvVar]             `json:"env,omitzero"`
	Resources      Deferred[corev1.ResourceRequirements] `json:"resources,omitzero"`
	RestartPolicy  *corev1.ContainerRestartPolicy        `json:"restartPolicy,omitempty"`
	ReadinessProbe *struct{}                             `json:"readinessProbe,omitempty"`
	StartupProbe   *struct{}                             `json:"startupProbe,omitempty"`
}

// PodStatus is the used part of a pod's status.
type PodStatus struct {
	Phase                 corev1.PodPhase   `json:"phase,omitempty"`
	Reason                string            `json:"reason,omitempty"`
	Message               string            `json:"message,omitempty"`
	StartTime             *metav1.Time      `json:"startTime,omitempty"`
	Conditions            []PodCondition    `json:"conditions,omitempty"`
	InitContainerStatuses []ContainerStatus `json:"initContainerStatuses,omitempty"`
	ContainerStatuses     []ContainerStatus `json:"containerStatuses,omitempty"`
}

// PodCondition is the used part of a pod's condition.
type PodCondition struct {
	Type               corev1.PodConditionType `json:"type"`
	Status             corev1.ConditionStatus  `json:"status"`
	Reason             string                  `json:"reason,omitempty"`
	Message            string                  `json:"message,omitempty"`
	LastTransitionTime metav1.Time             `json:"lastTransitionTime,omitzero"`
}

// ContainerStatus is the used part of a container's status.
type ContainerStatus struct {
	Name                 string                `json:"name"`
	Image                string                `json:"image,omitempty"`
	ImageID              string                `json:"imageID,omitempty"`
	Ready                bool                  `json:"ready,omitempty"`
	Started              *bool                 `json:"started,omitempty"`
	RestartCount         int32                 `json:"restartCount,omitempty"`
	State                corev1.ContainerState `json:"state,omitzero"`
	LastTerminationState corev1.ContainerState `json:"lastState,omitzero"`
}

// Condition returns the pod's condition of that type, or the zero value.
func (p *Pod) Condition(kind corev1.PodConditionType) PodCondition {
	for _, condition := range p.Status.Conditions {
		if condition.Type == kind {
			return condition
		}
	}
	return PodCondition{}
}

// Ready reports whether the pod's Ready condition is true.
func (p *Pod) Ready() bool { return p.Condition(corev1.PodReady).Status == corev1.ConditionTrue }

// Finished reports whether the pod's containers have stopped for good.
func (p *Pod) Finished() bool {
	return p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed
}

// Terminating includes a pod that is being evicted or preempted and is not yet marked for deletion.
func (p *Pod) Terminating() bool {
	return p.DeletionTimestamp != nil || p.Condition(corev1.DisruptionTarget).Status == corev1.ConditionTrue
}
