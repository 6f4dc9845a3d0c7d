package kueue

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const (
	kueueQueueName = "kueue.x-k8s.io/queue-name"
	kueuePrebuilt  = "kueue.x-k8s.io/prebuilt-workload-name"
	kueuePodGroup  = "kueue.x-k8s.io/pod-group-name"
	kueueGate      = "kueue.x-k8s.io/admission"
)

// ApplyAdmission amends the reading of an object that Kueue holds back, by suspending it or by gating its pods.
// It looks nothing up for an object that shows no sign of either.
func ApplyAdmission(view workload.View, object *kube.Object, reading *workload.Reading) error {
	if reading.Phase == progress.Complete || reading.Phase == progress.Failed {
		return nil
	}
	// Kueue can be set to manage Jobs that name no queue.
	if isSuspended(object) && (reading.Batch || inQueue(&object.Meta)) {
		return amendSuspended(reading, view, object)
	}
	if reading.Phase != progress.Rolling || !reading.Fresh {
		return nil
	}
	gated := gatedPod(reading)
	if gated == nil {
		return nil
	}
	wl, _, err := findKueueWorkload(view, workloadOf(gated))
	switch {
	case err != nil:
		return err
	case wl == nil || wl.finished().Exists():
		reading.Enter(progress.Queued, "WaitingForQuota", "Kueue holds pod "+gated.Name)
	case wl.admitted():
		return nil
	default:
		err = awaitAdmission(reading, view, wl)
	}
	// The workload's own controller knows nothing of queues, and its clock runs on.
	reading.Timeout = nil
	return err
}

func amendSuspended(r *workload.Reading, view workload.View, object *kube.Object) error {
	wl, known, err := findKueueWorkload(view, workloadOf(&object.Meta))
	switch {
	case err != nil:
		return err
	case wl == nil && !inQueue(&object.Meta):
		return nil
	case !known:
		r.Enter(progress.Queued, "WaitingForQuota", "suspended for Kueue, whose Workloads cannot be read")
	case wl == nil || wl.finished().Exists():
		// Kueue makes one within moments, so this is left to the deadline and not to the queue's longer limit.
		r.Enter(progress.Rolling, "", "suspended; waiting for Kueue to create its Workload")
	case wl.admitted():
		awaitStart(r)
	default:
		err = awaitAdmission(r, view, wl)
	}
	// The controller of a suspended object need not have looked at it.
	r.Fresh = true
	return err
}

// gatedPod returns a pod that waits for admission, unless a pod that was admitted has yet to become ready:
// the queue must not hide that one's stall.
func gatedPod(r *workload.Reading) *kube.Meta {
	var gated *kube.Meta
	for _, pod := range r.Pods.All() {
		switch {
		case !pod.Awaited():
		case slices.Contains(pod.Source.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: kueueGate}):
			gated = cmp.Or(gated, &pod.Source.Meta)
		case !pod.Ready:
			return nil
		}
	}
	return gated
}

func inQueue(object *kube.Meta) bool {
	return cmp.Or(labelOrAnnotation(object, kueueQueueName), labelOrAnnotation(object, kueuePrebuilt)) != ""
}

func labelOrAnnotation(object *kube.Meta, key string) string {
	return cmp.Or(object.Labels[key], object.Annotations[key])
}

// workloadOf finds the Workloads of a pod or of a suspended object.
func workloadOf(object *kube.Meta) kube.Query {
	if name := cmp.Or(labelOrAnnotation(object, kueuePrebuilt), labelOrAnnotation(object, kueuePodGroup)); name != "" {
		return kube.Query{Resource: kueueWorkloads, Namespace: object.Namespace, Name: name}
	}
	return kueueQuery(object.Namespace, string(object.UID))
}

// isSuspended reads the field by which Kueue holds Jobs and their like. Kubeflow keeps it under runPolicy.
func isSuspended(object *kube.Object) bool {
	suspendable, err := kube.Decode[struct {
		Spec struct {
			Suspend   bool
			RunPolicy struct{ Suspend bool }
		}
	}](object)
	return err == nil && (suspendable.Spec.Suspend || suspendable.Spec.RunPolicy.Suspend)
}
