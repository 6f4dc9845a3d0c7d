package workload

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

func init() {
	register(Kind{Read: readRayClusterFleet, APIResource: kube.APIResource{
		Resource: kube.Resource{Group: aibrixGroup, Plural: "rayclusterfleets"}, Kind: "RayClusterFleet", Singular: "rayclusterfleet", Namespaced: true,
	}})
}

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
		ObservedGeneration int64      `json:"observedGeneration"`
		Replicas           int32      `json:"replicas"`
		UpdatedReplicas    int32      `json:"updatedReplicas"`
		ReadyReplicas      int32      `json:"readyReplicas"`
		AvailableReplicas  int32      `json:"availableReplicas"`
		Conditions         conditions `json:"conditions"`
	} `json:"status"`
}

type rayGroup struct {
	RayStartParams map[string]string      `json:"rayStartParams"`
	Template       corev1.PodTemplateSpec `json:"template"`
}

// readRayClusterFleet reads a port of the Deployment controller whose replicas are RayClusters.
func readRayClusterFleet(view View, object *kube.Object) (Reading, error) {
	fleet, err := kube.Decode[rayClusterFleet](object)
	if err != nil {
		return Reading{}, err
	}
	spec, status := &fleet.Spec, &fleet.Status
	var r Reading
	for _, group := range append([]rayGroup{spec.Template.Spec.HeadGroupSpec}, spec.Template.Spec.WorkerGroupSpecs...) {
		r.includeTemplate(&group.Template, spec.MinReadySeconds)
	}
	// KubeRay adds probes of its own.
	r.Unguarded, r.Unprobed = false, false
	r.UID, r.Template = string(object.UID), fingerprint(spec.Template)
	r.Deadline = ownDeadline(spec.ProgressDeadlineSeconds)
	r.count(ptr.Deref(spec.Replicas, 1), status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas)
	complete := r.allUpdated()
	r.Counts = nil
	r.Fresh = status.ObservedGeneration >= object.Generation

	switch progressing := status.Conditions.get("Progressing"); {
	case progressing.Reason == "ReplicaSetCreateError":
		r.Fresh, r.Fault = true, creationFault(progressing.Reason, progressing.Message)
		r.disownCounts()
		return r, nil
	case !r.Fresh:
		return r, nil
	case complete:
		r.Phase = progress.Complete
	case spec.Paused:
		r.enter(progress.Paused, "FleetPaused", "spec.paused is set")
	default:
		r.Message = fmt.Sprintf("%d of %d RayClusters updated, %d available, %d old", r.Replicas.Updated, r.Replicas.Desired, r.Replicas.Available, r.Replicas.Old)
	}
	return r, r.readFleetDetail(view, object, fleet)
}

func (r *Reading) readFleetDetail(view View, object *kube.Object, fleet *rayClusterFleet) error {
	newest, err := newestFleetSet(view, object, fleet)
	if err != nil {
		return err
	}
	// The controller fails to save the revision on the fleet itself.
	current := newest.Name
	r.Revision = newest.Annotations[deploymentRevision]
	if failure := fleet.Status.Conditions.get("ReplicaFailure"); failure.isTrue() {
		r.Fault = creationFault(reasonFailedCreate, failure.text())
	}
	if progressing := fleet.Status.Conditions.get("Progressing"); progressing.Reason == "ProgressDeadlineExceeded" {
		if named := replicaSetInMessage.FindStringSubmatch(progressing.Message); named == nil || current == "" || named[1] == current {
			r.Timeout = &progress.Timeout{Message: progressing.text()}
		}
	}
	if current == "" && r.Replicas.Old > 0 {
		return nil // Nothing tells the new pods from the old ones.
	}
	_, err = r.readPods(view, podSource{
		namespace: object.Namespace, selector: aibrixGroup + "/raycluster-fleet-name=" + object.Name, minReadySeconds: fleet.Spec.MinReadySeconds,
		// A RayCluster is named after its set.
		updated: func(pod *kube.Object) bool { return strings.HasPrefix(pod.Controller().Name, current) },
	})
	return err
}

// newestFleetSet returns the RayClusterReplicaSet of the current revision, or the zero value.
func newestFleetSet(view View, object *kube.Object, fleet *rayClusterFleet) (newest kube.Meta, err error) {
	selector, err := selectorText(fleet.Spec.Selector)
	if err != nil {
		return newest, err
	}
	sets, _ := view.Require(kube.Query{
		Resource: kube.Resource{Group: aibrixGroup, Plural: "rayclusterreplicasets"}, Namespace: object.Namespace, Labels: selector,
	})
	for _, set := range sets {
		if ownedBy(object)(set) && (newest.Name == "" || earlierRevision(newest.Annotations[deploymentRevision], set.Annotations[deploymentRevision])) {
			newest = set.Meta
		}
	}
	return newest, nil
}
