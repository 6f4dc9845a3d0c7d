package workload

import (
	"cmp"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const knativeGroup = "serving.knative.dev"

var knativeRevisions = kube.Resource{Group: knativeGroup, Plural: "revisions"}

func init() {
	register(Kind{Read: readKnativeRevision, APIResource: kube.APIResource{
		Resource: knativeRevisions, Kind: "Revision", Singular: "revision", ShortNames: []string{"rev"}, Namespaced: true,
	}})
}

type knativeRevision struct {
	Spec   corev1.PodSpec `json:"spec"`
	Status struct {
		ObservedGeneration int64      `json:"observedGeneration"`
		Conditions         conditions `json:"conditions"`
		ActualReplicas     int        `json:"actualReplicas"`
		DesiredReplicas    int        `json:"desiredReplicas"`
	} `json:"status"`
}

func readKnativeRevision(view View, object *kube.Object) (Reading, error) {
	revision, err := kube.Decode[knativeRevision](object)
	if err != nil {
		return Reading{}, err
	}
	var r Reading
	r.describeKnativeTemplate(&revision.Spec, object.Annotations)
	// A Revision cannot be edited.
	r.UID, r.Template, r.Revision = string(object.UID), "", object.Name
	if r.Fresh = r.knativeFresh(object, revision.Status.ObservedGeneration, revision.Status.Conditions); !r.Fresh {
		return r, nil
	}
	r.describeRevision(object.Name, revision)
	if r.Serving = revision.Status.Conditions.get("Ready").isTrue(); r.Serving {
		r.Phase = progress.Complete
	}
	r.Serving = r.Serving || revision.Status.ActualReplicas > 0
	return r, r.readKnativePods(view, object.Namespace, "revision="+object.Name, object.Name)
}

func (r *Reading) describeKnativeTemplate(pod *corev1.PodSpec, annotations map[string]string) {
	r.describeTemplate(&corev1.PodTemplateSpec{Spec: *pod}, 0)
	// Knative's sidecar always probes the user's container.
	r.Unguarded, r.Unprobed = false, false
	if deadline, err := time.ParseDuration(annotations[knativeGroup+"/progress-deadline"]); err == nil && deadline > 0 {
		r.Deadline = deadline
	}
}

// knativeFresh cannot go by observedGeneration alone, which advances even when a child lags or the reconcile failed.
func (r *Reading) knativeFresh(object *kube.Object, observed int64, all conditions) bool {
	stale := find(all, func(c condition) bool { return c.Reason == "OutOfDate" || c.Reason == "NewObservedGenFailure" })
	if stale.exists() {
		r.addCause(stale.Reason, stale.text())
	}
	return observed >= object.Generation && !stale.exists()
}

// describeRevision reads a Revision's progress and what holds it up. Knative calls all of these failures, but most can heal.
func (r *Reading) describeRevision(name string, revision *knativeRevision) {
	status := &revision.Status
	r.Replicas = result.Replicas{Desired: status.DesiredReplicas, Updated: status.ActualReplicas, Ready: status.ActualReplicas, Available: status.ActualReplicas}
	ready, resources, container := status.Conditions.get("Ready"), status.Conditions.get("ResourcesAvailable"), status.Conditions.get("ContainerHealthy")
	r.Marks = map[progress.Mark]float64{"revision conditions": float64(conditions{ready, resources, container}.achieved())}
	if ready.isTrue() {
		r.Message = "Revision " + name + " is ready"
		return
	}
	r.Message = joinParts(": ", "Revision "+name+" is not ready", ready.Reason)

	if container.isFalse() {
		r.Fault = &progress.Fault{Kind: progress.FaultCrash, Reason: cmp.Or(container.Reason, "ContainerUnhealthy"), Message: container.text()}
		if !strings.HasPrefix(container.Reason, "ExitCode") {
			r.Fault.Kind = progress.FaultImage
		}
	}
	if resources.isFalse() {
		r.describeRevisionResources(resources)
	}
}

func (r *Reading) describeRevisionResources(resources condition) {
	waiting := WaitingFault(&corev1.ContainerStatus{State: corev1.ContainerState{
		Waiting: &corev1.ContainerStateWaiting{Reason: resources.Reason, Message: resources.Message},
	}})
	switch reason := resources.Reason; {
	case reason == "NotOwned":
		r.enter(progress.Failed, reason, resources.text())
	case reason == reasonFailedCreate:
		r.Fault = creationFault(reason, resources.text())
	case reason == "ProgressDeadlineExceeded":
		r.Timeout = &progress.Timeout{Message: resources.text()}
	// A container's reason for waiting appears only once the Deployment has timed out.
	case waiting != nil || slices.Contains([]string{"ContainerCreating", "PodInitializing", "CrashLoopBackOff"}, reason):
		r.Fault, r.Timeout = cmp.Or(waiting, r.Fault), &progress.Timeout{Message: resources.text()}
	default:
		// The scheduler's reasons are left to the deadline.
		r.addCause(cmp.Or(reason, "ResourcesUnavailable"), resources.text())
	}
}

func (r *Reading) readKnativePods(view View, namespace, label, revision string) error {
	_, err := r.readPods(view, podSource{
		namespace: namespace, selector: knativeGroup + "/" + label, updated: labelled(knativeGroup+"/revision", revision),
	})
	for _, pod := range r.Pods {
		for i := range pod.Containers {
			pod.Containers[i].Unprobed = false
		}
	}
	return err
}
