package workload

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

const (
	kueueQueueName = "kueue.x-k8s.io/queue-name"
	kueuePrebuilt  = "kueue.x-k8s.io/prebuilt-workload-name"
	kueuePodGroup  = "kueue.x-k8s.io/pod-group-name"
	kueueGate      = "kueue.x-k8s.io/admission"
)

// HoldForKueue amends the reading of an object that Kueue holds back, by suspending it or by gating its pods.
// It looks nothing up for an object that shows no sign of either.
func HoldForKueue(view View, object *kube.Object, reading *Reading) error {
	if reading.Phase == progress.Complete || reading.Phase == progress.Failed {
		return nil
	}
	// Kueue can be set to manage Jobs that name no queue.
	if isSuspended(object) && (reading.Batch || inQueue(&object.Meta)) {
		return reading.holdSuspended(view, object)
	}
	if reading.Phase != progress.Rolling || !reading.Fresh {
		return nil
	}
	gated, err := reading.gatedPod()
	if gated == nil {
		return err
	}
	workload, _, err := findKueueWorkload(view, workloadOf(gated))
	switch {
	case err != nil:
		return err
	case workload == nil || workload.finished().exists():
		reading.enter(progress.Queued, "WaitingForQuota", "Kueue holds pod "+gated.Name)
	case workload.admitted():
		return nil
	default:
		err = reading.awaitAdmission(view, workload)
	}
	// The workload's own controller knows nothing of queues, and its clock runs on.
	reading.Timeout = nil
	return err
}

func (r *Reading) holdSuspended(view View, object *kube.Object) error {
	workload, known, err := findKueueWorkload(view, workloadOf(object))
	switch {
	case err != nil:
		return err
	case workload == nil && !inQueue(&object.Meta):
		return nil
	case !known:
		r.enter(progress.Queued, "WaitingForQuota", "suspended for Kueue, whose Workloads cannot be read")
	case workload == nil || workload.finished().exists():
		// Kueue makes one within moments, so this is left to the deadline and not to the queue's longer limit.
		r.enter(progress.Rolling, "", "suspended; waiting for Kueue to create its Workload")
	case workload.admitted():
		r.awaitStart()
	default:
		err = r.awaitAdmission(view, workload)
	}
	// The controller of a suspended object need not have looked at it.
	r.Fresh = true
	return err
}

// gatedPod returns a pod that waits for admission, unless a pod that was admitted has yet to become ready:
// the queue must not hide that one's stall.
func (r *Reading) gatedPod() (*kube.Object, error) {
	var gated *kube.Object
	for _, object := range r.Members {
		pod, err := kube.Decode[corev1.Pod](object)
		switch {
		case err != nil:
			return nil, err
		case finished(pod) || leaving(pod):
		case slices.Contains(pod.Spec.SchedulingGates, corev1.PodSchedulingGate{Name: kueueGate}):
			gated = cmp.Or(gated, object)
		case podCondition(pod, corev1.PodReady).Status != corev1.ConditionTrue:
			return nil, nil
		}
	}
	return gated, nil
}

func inQueue(object *kube.Meta) bool {
	return cmp.Or(labelOrAnnotation(object, kueueQueueName), labelOrAnnotation(object, kueuePrebuilt)) != ""
}

func labelOrAnnotation(object *kube.Meta, key string) string {
	return cmp.Or(object.Labels[key], object.Annotations[key])
}

// workloadOf finds the Workloads of a pod or of a suspended object.
func workloadOf(object *kube.Object) kube.Query {
	if name := cmp.Or(labelOrAnnotation(&object.Meta, kueuePrebuilt), labelOrAnnotation(&object.Meta, kueuePodGroup)); name != "" {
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
