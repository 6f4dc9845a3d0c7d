package knative

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const knativeGroup = "serving.knative.dev"

var knativeRevisions = kube.Resource{Group: knativeGroup, Plural: "revisions"}

type knativeRevision struct {
	Spec   corev1.PodSpec `json:"spec"`
	Status struct {
		ObservedGeneration int64               `json:"observedGeneration"`
		Conditions         workload.Conditions `json:"conditions"`
		ActualReplicas     int                 `json:"actualReplicas"`
		DesiredReplicas    int                 `json:"desiredReplicas"`
	} `json:"status"`
}

// ReadRevision reads a Revision.
func ReadRevision(view workload.View, object *kube.Object) (*workload.Reading, error) {
	revision, err := kube.Decode[knativeRevision](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	describeTemplate(r, &revision.Spec, object.Annotations)
	r.Revision = object.Name
	if !isFresh(object, revision.Status.ObservedGeneration, revision.Status.Conditions) {
		explainStaleness(r, revision.Status.Conditions)
		return r, nil
	}
	r.Fresh = true
	describeRevision(r, object.Name, revision)
	if revision.Status.Conditions.Get("Ready").IsTrue() {
		r.Phase = progress.Complete
	}
	r.Serving = r.Phase == progress.Complete || revision.Status.ActualReplicas > 0
	return r, readPods(r, view, object.Namespace, "revision="+object.Name, object.Name)
}

func describeTemplate(r *workload.Reading, pod *corev1.PodSpec, annotations map[string]string) {
	r.IncludePodSpec(pod, 0)
	// Knative's sidecar always probes the user's container.
	r.NoProbe = false
	if deadline, err := time.ParseDuration(annotations[knativeGroup+"/progress-deadline"]); err == nil && deadline > 0 {
		r.Deadline = deadline
	}
}

// isFresh cannot go by observedGeneration alone, which advances even when a child lags or the reconcile failed:
// https://github.com/knative/pkg/blob/release-1.21/reconciler/reconcile_common.go
func isFresh(object *kube.Object, observed int64, all workload.Conditions) bool {
	return observed >= object.Generation && !slices.ContainsFunc(all, isStale)
}

func isStale(c workload.Condition) bool {
	return c.Reason == "OutOfDate" || c.Reason == "NewObservedGenFailure"
}

func explainStaleness(r *workload.Reading, all workload.Conditions) {
	if stale := workload.Find(all, isStale); stale.Exists() {
		r.AddCause(stale.Reason, stale.Text())
	}
}

// describeRevision reads a Revision's progress and what holds it up. Knative calls all of these failures,
// but most can heal: https://github.com/knative/serving/blob/v0.48.2/pkg/reconciler/revision/reconcile_resources.go
func describeRevision(r *workload.Reading, name string, revision *knativeRevision) {
	status := &revision.Status
	r.Replicas = result.Replicas{Desired: status.DesiredReplicas, Updated: status.ActualReplicas, Ready: status.ActualReplicas, Available: status.ActualReplicas}
	ready := status.Conditions.Get("Ready")
	resources := status.Conditions.Get("ResourcesAvailable")
	container := status.Conditions.Get("ContainerHealthy")
	r.Marks = map[progress.Mark]float64{"revision conditions": float64(workload.Conditions{ready, resources, container}.CountTrue())}
	if ready.IsTrue() {
		r.Message = "Revision " + name + " is ready"
		return
	}
	r.Message = phrase.Join(": ", "Revision "+name+" is not ready", ready.Reason)

	if container.IsFalse() {
		r.Fault = &progress.Fault{Kind: progress.FaultCrash, Reason: cmp.Or(container.Reason, "ContainerUnhealthy"), Message: container.Text()}
		if !strings.HasPrefix(container.Reason, "ExitCode") {
			r.Fault.Kind = progress.FaultImage
		}
	}
	if resources.IsFalse() {
		describeRevisionResources(r, resources)
	}
}

func describeRevisionResources(r *workload.Reading, resources workload.Condition) {
	waiting := workload.WaitingFault(&kube.ContainerStatus{State: corev1.ContainerState{
		Waiting: &corev1.ContainerStateWaiting{Reason: resources.Reason, Message: resources.Message},
	}})
	switch reason := resources.Reason; {
	case reason == "NotOwned":
		r.Enter(progress.Failed, reason, resources.Text())
	case reason == result.ReasonFailedCreate:
		r.Fault = workload.CreationFault(reason, resources.Text())
	case reason == "ProgressDeadlineExceeded":
		r.Timeout = &progress.Timeout{Message: resources.Text()}
	// A container's reason for waiting appears only once the Deployment has timed out.
	case waiting != nil || slices.Contains([]string{"ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, reason):
		r.Fault = cmp.Or(waiting, r.Fault)
		r.Timeout = &progress.Timeout{Message: resources.Text()}
	default:
		// The scheduler's reasons are left to the deadline.
		r.AddCause(cmp.Or(reason, "ResourcesUnavailable"), resources.Text())
	}
}

func readPods(r *workload.Reading, view workload.View, namespace, label, revision string) error {
	// Knative keeps the last Revision's pods for a while.
	r.KeepsOldPods = true
	byRevision := workload.ByLabel(knativeGroup+"/revision", revision)
	err := r.ReadPods(view, workload.PodSource{
		Namespace: namespace,
		Selector:  knativeGroup + "/" + label,
		Key:       revision,
		Classify: func(pod *progress.Pod) {
			byRevision(pod)
			for i := range pod.Containers {
				pod.Containers[i].NoProbe = false
			}
		},
	})
	if err != nil {
		return err
	}
	hasNoPods := r.PodAccess == progress.PodsRead && r.Pods.Find((*progress.Pod).Awaited) == nil
	if r.Phase == progress.Complete && r.Replicas.Desired == 0 && hasNoPods {
		judgeScaledToZero(r, view, revision)
	}
	return nil
}

// judgeScaledToZero is for a ready Revision with no pods. That is healthy when it has no requests, but the autoscaler
// takes crashing pods away too: https://github.com/knative/serving/blob/v0.48.2/pkg/reconciler/autoscaling/kpa/scaler.go
func judgeScaledToZero(r *workload.Reading, view workload.View, revision string) {
	r.PodAccess = progress.PodsNone
	departed := view.PodIndex().Departed()
	worked := slices.ContainsFunc(departed, func(pod *progress.Pod) bool { return pod.Works(view.Now()) })
	switch {
	case worked:
	case len(departed) > 0:
		r.Serving = false
		r.Enter(progress.Failed, result.ReasonScaledToZero, "Revision "+revision+" was scaled to zero while none of its pods worked")
	default:
		r.Enter(progress.Complete, result.ReasonScaledToZero, "Revision "+revision+" is ready and scaled to zero, so no pod of it was seen to run")
	}
}
