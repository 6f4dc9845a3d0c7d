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

func ReadRevision(view workload.View, object *kube.Object) (*workload.Reading, error) {
	revision, err := kube.Decode[knativeRevision](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	describeKnativeTemplate(r, &revision.Spec, object.Annotations)
	// A Revision cannot be edited.
	r.UID, r.Template, r.Revision = string(object.UID), "", object.Name
	if r.Fresh = knativeFresh(r, object, revision.Status.ObservedGeneration, revision.Status.Conditions); !r.Fresh {
		return r, nil
	}
	describeRevision(r, object.Name, revision)
	if r.Serving = revision.Status.Conditions.Get("Ready").IsTrue(); r.Serving {
		r.Phase = progress.Complete
	}
	r.Serving = r.Serving || revision.Status.ActualReplicas > 0
	return r, readKnativePods(r, view, object.Namespace, "revision="+object.Name, object.Name)
}

func describeKnativeTemplate(r *workload.Reading, pod *corev1.PodSpec, annotations map[string]string) {
	r.IncludePodSpec(pod, 0)
	// Knative's sidecar always probes the user's container.
	r.NoProbe = false
	if deadline, err := time.ParseDuration(annotations[knativeGroup+"/progress-deadline"]); err == nil && deadline > 0 {
		r.Deadline = deadline
	}
}

// knativeFresh cannot go by observedGeneration alone, which advances even when a child lags or the reconcile failed.
func knativeFresh(r *workload.Reading, object *kube.Object, observed int64, all workload.Conditions) bool {
	stale := workload.Find(all, func(c workload.Condition) bool { return c.Reason == "OutOfDate" || c.Reason == "NewObservedGenFailure" })
	if stale.Exists() {
		r.AddCause(stale.Reason, stale.Text())
	}
	return observed >= object.Generation && !stale.Exists()
}

// describeRevision reads a Revision's progress and what holds it up. Knative calls all of these failures, but most can heal.
func describeRevision(r *workload.Reading, name string, revision *knativeRevision) {
	status := &revision.Status
	r.Replicas = result.Replicas{Desired: status.DesiredReplicas, Updated: status.ActualReplicas, Ready: status.ActualReplicas, Available: status.ActualReplicas}
	ready, resources, container := status.Conditions.Get("Ready"), status.Conditions.Get("ResourcesAvailable"), status.Conditions.Get("ContainerHealthy")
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
		r.Fault, r.Timeout = cmp.Or(waiting, r.Fault), &progress.Timeout{Message: resources.Text()}
	default:
		// The scheduler's reasons are left to the deadline.
		r.AddCause(cmp.Or(reason, "ResourcesUnavailable"), resources.Text())
	}
}

func readKnativePods(r *workload.Reading, view workload.View, namespace, label, revision string) error {
	// Knative scales a ready Revision to zero when it has no requests, and keeps the old one's pods for a while.
	if r.Phase == progress.Complete && r.Replicas.Desired == 0 {
		r.PodAccess = progress.PodsNone
		return nil
	}
	r.KeepsOldPods = true
	byRevision := workload.ByLabel(knativeGroup+"/revision", revision)
	return r.ReadPods(view, workload.PodSource{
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
}
