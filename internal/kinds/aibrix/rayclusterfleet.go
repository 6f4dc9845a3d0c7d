package aibrix

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

type rayClusterFleet struct {
	Spec struct {
		Replicas                *int32                `json:"replicas"`
		Paused                  bool                  `json:"paused"`
		MinReadySeconds         int32                 `json:"minReadySeconds"`
		ProgressDeadlineSeconds *int32                `json:"progressDeadlineSeconds"`
		Selector                *metav1.LabelSelector `json:"selector"`
		Template                struct {
			Spec struct {
				RayVersion       string     `json:"rayVersion"`
				HeadGroupSpec    rayGroup   `json:"headGroupSpec"`
				WorkerGroupSpecs []rayGroup `json:"workerGroupSpecs"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64               `json:"observedGeneration"`
		Replicas           int32               `json:"replicas"`
		UpdatedReplicas    int32               `json:"updatedReplicas"`
		ReadyReplicas      int32               `json:"readyReplicas"`
		AvailableReplicas  int32               `json:"availableReplicas"`
		Conditions         workload.Conditions `json:"conditions"`
	} `json:"status"`
}

type rayGroup struct {
	RayStartParams map[string]string      `json:"rayStartParams"`
	Template       corev1.PodTemplateSpec `json:"template"`
}

// ReadRayClusterFleet reads a port of the Deployment controller whose replicas are RayClusters.
func ReadRayClusterFleet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	fleet, err := kube.Decode[rayClusterFleet](object)
	if err != nil {
		return nil, err
	}
	spec, status := &fleet.Spec, &fleet.Status
	r := workload.NewReading(object)
	for _, group := range append([]rayGroup{spec.Template.Spec.HeadGroupSpec}, spec.Template.Spec.WorkerGroupSpecs...) {
		r.IncludePodSpec(&group.Template.Spec, spec.MinReadySeconds)
	}
	// KubeRay adds probes of its own.
	r.NoProbe = false
	r.UID, r.Template = string(object.UID), workload.Digest(spec.Template)
	r.Deadline = workload.OwnDeadline(spec.ProgressDeadlineSeconds)
	r.Count(ptr.Deref(spec.Replicas, 1), workload.ReplicaStatus{Replicas: status.Replicas, UpdatedReplicas: status.UpdatedReplicas, ReadyReplicas: status.ReadyReplicas, AvailableReplicas: status.AvailableReplicas})
	complete := r.AllUpdated()
	r.Counts = nil
	r.Fresh = status.ObservedGeneration >= object.Generation

	switch progressing := status.Conditions.Get("Progressing"); {
	case progressing.Reason == "ReplicaSetCreateError":
		r.Fresh, r.Fault = true, workload.CreationFault(progressing.Reason, progressing.Message)
		r.CountAllAsOld()
		return r, nil
	case !r.Fresh:
		return r, nil
	case complete:
		r.Phase = progress.Complete
	case spec.Paused:
		r.Enter(progress.Paused, "FleetPaused", "spec.paused is set")
	default:
		r.Message = fmt.Sprintf("%d of %d RayClusters updated, %d available, %d old", r.Replicas.Updated, r.Replicas.Desired, r.Replicas.Available, r.Replicas.Old)
	}
	return r, readFleetDetail(r, view, object, fleet)
}

func readFleetDetail(r *workload.Reading, view workload.View, object *kube.Object, fleet *rayClusterFleet) error {
	newest, err := newestFleetSet(view, object, fleet)
	if err != nil {
		return err
	}
	// The controller fails to save the revision on the fleet itself.
	current := newest.Name
	r.Revision = newest.Annotations[builtin.DeploymentRevision]
	if failure := fleet.Status.Conditions.Get("ReplicaFailure"); failure.IsTrue() {
		r.Fault = workload.CreationFault(result.ReasonFailedCreate, failure.Text())
	}
	if progressing := fleet.Status.Conditions.Get("Progressing"); progressing.Reason == "ProgressDeadlineExceeded" {
		if named := builtin.ReplicaSetNamedIn(progressing.Message); named == "" || current == "" || named == current {
			r.Timeout = &progress.Timeout{Message: progressing.Text()}
		}
	}
	if current == "" && r.Replicas.Old > 0 {
		return nil // Nothing tells the new pods from the old ones.
	}
	return r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  aibrixGroup + "/raycluster-fleet-name=" + object.Name,
		Key:       current,
		// A RayCluster is named after its set.
		Classify: func(pod *progress.Pod) {
			pod.Role = workload.RoleIf(strings.HasPrefix(pod.Source.Controller().Name, current))
		},
	})
}

// newestFleetSet returns the RayClusterReplicaSet of the current revision, or the zero value.
func newestFleetSet(view workload.View, object *kube.Object, fleet *rayClusterFleet) (newest kube.Meta, err error) {
	selector, err := workload.SelectorText(fleet.Spec.Selector)
	if err != nil {
		return newest, err
	}
	sets, _ := view.LookUp(kube.Query{
		Resource: kube.Resource{Group: aibrixGroup, Plural: "rayclusterreplicasets"}, Namespace: object.Namespace, Labels: selector,
	})
	for _, set := range sets {
		if (set.Controller().UID == object.UID) && (newest.Name == "" || progress.LaterRevision(set.Annotations[builtin.DeploymentRevision], newest.Annotations[builtin.DeploymentRevision])) {
			newest = set.Meta
		}
	}
	return newest, nil
}
