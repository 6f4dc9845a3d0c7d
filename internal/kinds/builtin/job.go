package builtin

import (
	"cmp"
	"fmt"
	"time"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// These measures of progress let a Job that keeps retrying reach its backoffLimit.
const (
	markFailures progress.Mark = "failures"
	markAttempts progress.Mark = "attempts"
)

// The controller doubles its wait after each failure:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/job/backoff_utils.go
const (
	firstJobBackOff   = 10 * time.Second
	longestJobBackOff = 10 * time.Minute
)

type job struct {
	Spec struct {
		Completions             *int32                `json:"completions"`
		Parallelism             *int32                `json:"parallelism"`
		Suspend                 bool                  `json:"suspend"`
		TTLSecondsAfterFinished *int32                `json:"ttlSecondsAfterFinished"`
		Selector                *metav1.LabelSelector `json:"selector"`
		Template                workload.PodTemplate  `json:"template"`
	} `json:"spec"`
	Status struct {
		Active     int32               `json:"active"`
		Ready      int32               `json:"ready"`
		Succeeded  int32               `json:"succeeded"`
		Failed     int32               `json:"failed"`
		Conditions workload.Conditions `json:"conditions"`
	} `json:"status"`
}

// ReadJob reads a Job.
func ReadJob(view workload.View, object *kube.Object) (*workload.Reading, error) {
	j, err := kube.Decode[job](object)
	if err != nil {
		return nil, err
	}
	status := &j.Status
	r := newBatchReading(object)
	r.IncludePodSpec(&j.Spec.Template.Spec, 0)
	r.Expires = j.Spec.TTLSecondsAfterFinished != nil
	r.Replicas = result.Replicas{
		Desired:   int(ptr.Deref(j.Spec.Completions, 1)),
		Updated:   int(status.Active + status.Succeeded),
		Ready:     int(status.Ready),
		Available: int(status.Succeeded),
	}
	r.Message = fmt.Sprintf("%d of %d completions, %d active, %d failed", status.Succeeded, r.Replicas.Desired, status.Active, status.Failed)
	if status.Conditions.Get(string(batchv1.JobComplete)).IsTrue() {
		r.Phase = progress.Complete
		return r, nil
	}
	selector, err := workload.SelectorText(j.Spec.Selector)
	if err != nil {
		return nil, err
	}
	source := workload.PodSource{Namespace: object.Namespace, Selector: selector, Key: r.UID, Owns: workload.ControlledBy(object)}
	if err := r.ReadPods(view, source); err != nil {
		return nil, err
	}
	work := judgeWork(r, &j.Spec.Template.PodTemplateSpec)
	r.Marks = map[progress.Mark]float64{
		markFailures: float64(max(int(status.Failed), work.failedPods) + work.restarts),
		markAttempts: float64(status.Active + status.Succeeded + status.Failed),
	}

	switch failure := j.failure(); {
	case failure.Exists():
		r.Enter(progress.Failed, cmp.Or(failure.Reason, "JobFailed"), cmp.Or(failure.Message, "the Job failed"))
		if len(r.Pods.All()) == 0 && status.Failed == 0 {
			return r, r.ReadCreationEvents(view, object)
		}
	case j.Spec.Suspend:
		r.Enter(progress.Paused, "JobSuspended", "spec.suspend is set")
	case ptr.Deref(j.Spec.Parallelism, 1) == 0:
		r.Enter(progress.Paused, "JobSuspended", "spec.parallelism is 0")
	// The status stands in for pods that may not be listed, or that MultiKueue runs in another cluster.
	case work.running || len(r.Pods.All()) == 0 && status.Ready > 0:
		r.Enter(progress.Running, "JobRunning", r.Message)
	case work.backingOff:
		r.BackOff = backOff(work.restarts + 1)
	case status.Active == 0:
		// A failure that podFailurePolicy ignores is missing from the status, but lengthens the wait all the same.
		r.BackOff = backOff(max(int(status.Failed), work.failedPods))
		return r, r.ReadCreationEvents(view, object)
	}
	return r, nil
}

// newBatchReading starts the reading of work that runs once. Admission may edit its template, so its UID alone is its revision.
func newBatchReading(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.Revision = workload.ShortUID(object)
	r.FirstRevision = true
	r.Fresh = true
	r.Batch = true
	return r
}

func (j *job) failure() workload.Condition {
	for _, kind := range []batchv1.JobConditionType{batchv1.JobFailed, batchv1.JobFailureTarget} {
		if condition := j.Status.Conditions.Get(string(kind)); condition.IsTrue() {
			return condition
		}
	}
	return workload.Condition{}
}

// backOff is the longest wait before the next attempt. The kubelet's, between restarts, starts the same and is capped sooner.
func backOff(failures int) time.Duration {
	if failures == 0 {
		return 0
	}
	const lastDoubling = 10
	return min(firstJobBackOff<<min(failures-1, lastDoubling), longestJobBackOff)
}

// ReadRemovedJob judges a Job that its TTL has removed, by the event that its controller wrote when it ended.
func ReadRemovedJob(view workload.View, target workload.Target, uid string) (*workload.Reading, error) {
	objects, _ := view.LookUp(kube.Query{
		Resource:  kube.Events,
		Namespace: target.Namespace,
		Fields:    "involvedObject.kind=Job,involvedObject.name=" + target.Name,
	})
	var events []*corev1.Event
	var latest *corev1.Event
	for _, object := range objects {
		event, err := kube.Decode[corev1.Event](object)
		if err != nil {
			return nil, err
		}
		events = append(events, event)
		if latest == nil || laterEvent(event, latest) {
			latest = event
		}
	}
	if latest == nil {
		return nil, nil
	}
	// Events outlive their Job, so those of an earlier Job of the same name may be among them.
	uid = cmp.Or(uid, string(latest.InvolvedObject.UID))
	end := workload.Find(events, func(event *corev1.Event) bool { return string(event.InvolvedObject.UID) == uid && endsJob(event) })
	if end == nil {
		return nil, nil
	}
	r := newBatchReading(&kube.Object{Meta: kube.Meta{UID: end.InvolvedObject.UID}})
	r.EndedAt = workload.LastSeen(end)
	if end.Type == corev1.EventTypeWarning {
		r.Enter(progress.Failed, end.Reason, end.Message+"; the Job has since been removed")
	} else {
		r.Enter(progress.Complete, "", "its events say that it completed; it has since been removed")
	}
	return r, nil
}

// laterEvent breaks a tie in whole seconds by the name, which ends in the time in nanoseconds.
func laterEvent(a, b *corev1.Event) bool {
	return cmp.Or(workload.LastSeen(a).Compare(workload.LastSeen(b)), cmp.Compare(a.Name, b.Name)) > 0
}

// endsJob recognizes the events of recordJobFinished:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/job/job_controller.go
func endsJob(event *corev1.Event) bool {
	switch event.Reason {
	case "Completed", batchv1.JobReasonBackoffLimitExceeded, batchv1.JobReasonDeadlineExceeded, batchv1.JobReasonPodFailurePolicy,
		batchv1.JobReasonFailedIndexes, batchv1.JobReasonMaxFailedIndexesExceeded:
		return true
	}
	return false
}
