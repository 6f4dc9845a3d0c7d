package builtin

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReadPod reads a pod that is a target itself. One that does not restart is judged by its final phase, and any
// other as a workload of one replica.
func ReadPod(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	pod, err := object.Pod()
	if err != nil {
		return nil, err
	}
	// A pod's metadata and spec have the shape of a template.
	template, err := kube.Decode[corev1.PodTemplateSpec](object)
	if err != nil {
		return nil, err
	}
	r := newBatchReading(object)
	r.Batch = pod.Spec.RestartPolicy == corev1.RestartPolicyNever || pod.Spec.RestartPolicy == corev1.RestartPolicyOnFailure
	r.IncludePodSpec(&template.Spec, 0)
	r.Template = workload.Digest(r.Images)
	r.PodAccess = progress.PodsRead
	r.Pods = &progress.PodSet{}
	r.Pods.Put(workload.DescribePod(pod))
	r.Serving = pod.Ready()
	r.Replicas = result.Replicas{Desired: 1, Updated: 1}
	if r.Serving {
		r.Replicas.Ready = 1
		r.Replicas.Available = 1
	}
	switch {
	case pod.Status.Phase == corev1.PodSucceeded && r.Batch:
		r.Enter(progress.Complete, "", "it ran to its end")
	case pod.Finished():
		r.Enter(progress.Failed, cmp.Or(pod.Status.Reason, "PodFailed"), cmp.Or(pod.Status.Message, "the pod failed"))
	case r.Batch:
		judgeRunningPod(r, template)
	case pod.Ready():
		r.Enter(progress.Complete, "", "it is ready")
		if object.Generation > 1 && runsAnotherImage(pod) {
			// The old container stays ready until the kubelet has stopped it. A runtime may also report another
			// name of the same image, so the difference only delays the verdict.
			r.ConfirmFor = workload.Seconds(ptr.Deref(template.Spec.TerminationGracePeriodSeconds, 0)) + terminationSlack
		}
	default:
		r.Message = "it is not ready"
	}
	return r, nil
}

// runsAnotherImage reports whether a container seems not to have followed an edit of its image.
func runsAnotherImage(pod *kube.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(status kube.ContainerStatus) bool {
		spec := workload.Find(pod.Spec.Containers, func(c kube.Container) bool { return c.Name == status.Name })
		return !image.Contains([]string{status.Image, status.ImageID}, spec.Image)
	})
}

func judgeRunningPod(r *workload.Reading, template *corev1.PodTemplateSpec) {
	r.Message = "it has not finished"
	work := judgeWork(r, template)
	// No backoffLimit ends a bare pod's restarts.
	const crashLoopRestarts = 3
	switch {
	case work.restarts >= crashLoopRestarts && work.backingOff:
		r.Fault = &progress.Fault{Kind: progress.FaultCrash, Reason: result.ReasonCrashLoopBackOff, Message: "its container keeps failing"}
	case work.running:
		r.Enter(progress.Running, "PodRunning", "it is running")
	}
}
