package load

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const claimName = "shop-data"

// Fault is one way in which new pods fail, as the cluster reports it.
type Fault struct {
	Name string
	// Shown is text that only an explanation of this fault contains.
	Shown string

	// lastStage is as far as the pods get.
	lastStage stage
	// waiting is the container's reason for not running, and exit is how its last run ended.
	waiting corev1.ContainerStateWaiting
	exit    *corev1.ContainerStateTerminated
	// event is the reason of a Warning event, and message is its text.
	event   string
	message string
	// claimMessage is the text of a Warning event on the pod's claim.
	claimMessage string
}

var backOff = corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff", Message: "back-off 40s restarting failed container"}

// Crash is a container that exits with an error as soon as it starts.
var Crash = Fault{
	Name:      "CrashLoopBackOff",
	Shown:     CrashLog,
	lastStage: running,
	waiting:   backOff,
	exit:      &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 2},
	event:     "BackOff",
	message:   "Back-off restarting failed container app",
}

// Faults are the causes that docs/troubleshooting.md lists for a Deployment.
var Faults = []Fault{
	Crash,
	{
		Name:      "OOMKilled",
		Shown:     "OOMKilled",
		lastStage: running,
		waiting:   backOff,
		exit:      &corev1.ContainerStateTerminated{Reason: "OOMKilled", ExitCode: 137},
	},
	{
		Name:      "StartError",
		Shown:     "executable file not found",
		lastStage: creating,
		waiting:   backOff,
		exit:      &corev1.ContainerStateTerminated{Reason: "StartError", ExitCode: 128, Message: "executable file not found"},
	},
	{
		Name:      "LivenessProbeFailed",
		Shown:     "statuscode: 500",
		lastStage: running,
		waiting:   backOff,
		exit:      &corev1.ContainerStateTerminated{Reason: "Error", ExitCode: 137},
		event:     "Unhealthy",
		message:   "Liveness probe failed: HTTP probe failed with statuscode: 500",
	},
	{
		Name:      "ReadinessProbeFailed",
		Shown:     "statuscode: 503",
		lastStage: running,
		event:     "Unhealthy",
		message:   "Readiness probe failed: HTTP probe failed with statuscode: 503",
	},
	{
		Name:      "ImagePullBackOff",
		Shown:     "manifest unknown",
		lastStage: creating,
		waiting:   corev1.ContainerStateWaiting{Reason: "ErrImagePull", Message: "failed to pull: manifest unknown"},
		event:     "Failed",
		message:   "Failed to pull image: manifest unknown",
	},
	{
		Name:      "InvalidImageName",
		Shown:     "invalid reference format",
		lastStage: creating,
		waiting:   corev1.ContainerStateWaiting{Reason: "InvalidImageName", Message: "invalid reference format"},
	},
	{
		Name:      "CreateContainerConfigError",
		Shown:     "shop-settings",
		lastStage: creating,
		waiting:   corev1.ContainerStateWaiting{Reason: "CreateContainerConfigError", Message: `configmap "shop-settings" not found`},
	},
	{
		Name:      "FailedMount",
		Shown:     "MountVolume.SetUp failed",
		lastStage: creating,
		event:     "FailedMount",
		message:   `MountVolume.SetUp failed for volume "data"`,
	},
	{
		Name:      "Unschedulable",
		Shown:     "Insufficient memory",
		lastStage: pending,
		event:     "FailedScheduling",
		message:   "0/3 nodes are available: 3 Insufficient memory.",
	},
	{
		Name:         "UnboundClaim",
		Shown:        "gp33",
		lastStage:    pending,
		event:        "FailedScheduling",
		message:      "0/3 nodes are available: pod has unbound immediate PersistentVolumeClaims.",
		claimMessage: `storageclass.storage.k8s.io "gp33" not found`,
	},
	{
		Name:      "FailedCreate",
		Shown:     "exceeded quota",
		lastStage: absent,
		event:     "FailedCreate",
		message:   `pods "web" is forbidden: exceeded quota: compute`,
	},
}

// report writes what the cluster would say of one new pod that has the fault.
func (w *workload) report(i int, fault Fault) {
	if fault.lastStage == absent {
		w.createError = fault.message
		w.publish(newRevision)
		w.warn("ReplicaSet", w.revisionName(newRevision), fault.event, fault.message)
		return
	}
	if fault.claimMessage != "" {
		w.store.put("persistentvolumeclaims", &corev1.PersistentVolumeClaim{
			TypeMeta:   typeOf("v1", "PersistentVolumeClaim"),
			ObjectMeta: newMeta(claimName, metav1.Now(), nil),
			Status:     corev1.PersistentVolumeClaimStatus{Phase: corev1.ClaimPending},
		})
		w.warn("PersistentVolumeClaim", claimName, "ProvisioningFailed", fault.claimMessage)
	}
	pod := w.pod(newRevision, i, fault.lastStage)
	if fault.event != "" {
		w.warn("Pod", pod.Name, fault.event, fault.message)
	}
	switch {
	case fault.lastStage == pending:
		pod.Status.Conditions = []corev1.PodCondition{{
			Type:               corev1.PodScheduled,
			Status:             corev1.ConditionFalse,
			Reason:             corev1.PodReasonUnschedulable,
			Message:            fault.message,
			LastTransitionTime: metav1.Now(),
		}}
	case fault.waiting.Reason != "":
		fault.apply(&pod.Status.ContainerStatuses[0])
	default:
		return // Only the event tells of this fault.
	}
	w.store.put("pods", pod)
}

func (f Fault) apply(status *corev1.ContainerStatus) {
	status.State = corev1.ContainerState{Waiting: &f.waiting}
	status.Started = new(false)
	if f.exit != nil {
		exit := *f.exit
		exit.StartedAt = metav1.NewTime(time.Now().Add(-time.Second))
		exit.FinishedAt = metav1.Now()
		status.LastTerminationState.Terminated = &exit
		status.RestartCount = 3
	}
}

func (w *workload) warn(kind, name, reason, message string) {
	event := &corev1.Event{
		TypeMeta:       typeOf("v1", "Event"),
		ObjectMeta:     newMeta(name+"."+reason, metav1.Now(), nil),
		InvolvedObject: corev1.ObjectReference{Kind: kind, Namespace: Namespace, Name: name, UID: uidOf(name)},
		Type:           corev1.EventTypeWarning,
		Reason:         reason,
		Message:        message,
		Count:          1,
		FirstTimestamp: metav1.Now(),
		LastTimestamp:  metav1.Now(),
	}
	event.ManagedFields = nil
	if kind == "Pod" && (reason == "Unhealthy" || reason == "BackOff" || reason == "Failed") {
		event.InvolvedObject.FieldPath = "spec.containers{" + containerName + "}"
	}
	w.store.put("events", event)
}
