package workload

import (
	"cmp"
	"fmt"
	"slices"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func init() {
	register(Kind{Read: readJob, APIResource: kube.APIResource{Resource: kube.Jobs, Kind: "Job", Singular: "job", Namespaced: true}})
}

// markAttempts lets a Job that keeps retrying reach its backoffLimit.
const markAttempts progress.Mark = "attempts"

func readJob(view View, object *kube.Object) (Reading, error) {
	job, err := kube.Decode[batchv1.Job](object)
	if err != nil {
		return Reading{}, err
	}
	status := &job.Status
	var r Reading
	r.describeTemplate(&job.Spec.Template, 0)
	// A Job runs once, and admission may edit its template, so its UID alone is its revision.
	r.UID, r.Template, r.Revision = string(object.UID), "", string(object.UID[:min(len(object.UID), 8)])
	r.Fresh, r.Batch, r.Unprobed, r.Unguarded = true, true, false, false
	r.Replicas = result.Replicas{
		Desired: int(ptr.Deref(job.Spec.Completions, 1)), Updated: int(status.Active + status.Succeeded),
		Ready: int(ptr.Deref(status.Ready, 0)), Available: int(status.Succeeded),
	}
	r.Expires = job.Spec.TTLSecondsAfterFinished != nil
	r.Marks = map[progress.Mark]float64{markAttempts: float64(status.Failed)}

	selector, err := selectorText(job.Spec.Selector)
	if err != nil {
		return r, err
	}
	pods, err := r.readPods(view, podSource{namespace: object.Namespace, selector: selector, owns: ownedBy(object)})
	if err != nil {
		return r, err
	}
	working, err := r.readJobPods(job)
	if err != nil {
		return r, err
	}

	counts := fmt.Sprintf("%d of %d completions, %d active, %d failed", status.Succeeded, r.Replicas.Desired, status.Active, status.Failed)
	switch failed := cmp.Or(jobCondition(job, batchv1.JobFailed), jobCondition(job, batchv1.JobFailureTarget)); {
	case jobCondition(job, batchv1.JobComplete) != nil:
		r.enter(progress.Complete, "", counts)
	case failed != nil:
		r.enter(progress.Failed, cmp.Or(failed.Reason, "JobFailed"), cmp.Or(failed.Message, "the Job failed"))
	case ptr.Deref(job.Spec.Suspend, false):
		r.enter(progress.Paused, "JobSuspended", "spec.suspend is set")
	case ptr.Deref(job.Spec.Parallelism, 1) == 0:
		r.enter(progress.Paused, "JobSuspended", "spec.parallelism is 0")
	case working:
		r.enter(progress.Running, "JobRunning", counts)
	default:
		r.Message = counts
		if status.Active == 0 {
			return r, r.readCreationEvents(view, object, pods)
		}
	}
	return r, nil
}

// readJobPods reports whether any pod's main container is at work.
func (r *Reading) readJobPods(job *batchv1.Job) (bool, error) {
	template := &job.Spec.Template
	if r.PodAccess != progress.PodsRead || len(template.Spec.Containers) == 0 {
		// A running pod is ready unless a probe says otherwise, and then only Active is left to go by.
		hasProbe := slices.ContainsFunc(lastingContainers(&template.Spec), probed)
		assumed := r.Replicas.Ready == 0 && job.Status.Active > 0 && (hasProbe || job.Status.Ready == nil)
		if assumed && r.PodAccess == progress.PodsDenied {
			r.Warnings = append(r.Warnings, "without its pods, an active Job is taken to be running, so no deadline applies; set --timeout")
		}
		return r.Replicas.Ready > 0 || assumed, nil
	}
	main := find(template.Spec.Containers, func(c corev1.Container) bool {
		return c.Name == template.Annotations["kubectl.kubernetes.io/default-container"]
	}).Name
	main = cmp.Or(main, template.Spec.Containers[0].Name)

	working := false
	for _, object := range r.Members {
		pod, err := kube.Decode[corev1.Pod](object)
		if err != nil {
			return false, err
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			r.Marks[markAttempts] += float64(container.RestartCount)
		}
		// On a dead node, a container is shown as running for good.
		if finished(pod) || leaving(pod) {
			continue
		}
		state := find(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.Name == main }).State
		working = working || state.Running != nil
		other := find(pod.Status.ContainerStatuses, func(c corev1.ContainerStatus) bool { return c.State.Running != nil })
		if state.Terminated != nil && other.Name != "" && len(r.Causes) == 0 {
			r.Causes = append(r.Causes, result.Cause{
				Reason: result.ReasonSidecarStillRunning, Count: 1, Pods: []string{pod.Name}, Container: other.Name,
				Message: fmt.Sprintf("container %s exited with code %d, but %s keeps running, so the pod does not finish",
					main, state.Terminated.ExitCode, other.Name),
			})
		}
	}
	return working, nil
}

func jobCondition(job *batchv1.Job, kind batchv1.JobConditionType) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if condition.Type == kind && condition.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}
