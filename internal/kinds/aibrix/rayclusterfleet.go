package aibrix

import (
	"fmt"
	"strings"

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
		Template                rayClusterTemplate    `json:"template"`
	} `json:"spec"`
	Status struct {
		workload.ReplicaStatus
		ObservedGeneration int64               `json:"observedGeneration"`
		Conditions         workload.Conditions `json:"conditions"`
	} `json:"status"`
}

// ReadRayClusterFleet reads a port of the Deployment controller whose replicas are RayClusters.
func ReadRayClusterFleet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	fleet, err := kube.Decode[rayClusterFleet](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	fleet.Spec.Template.describe(r, fleet.Spec.MinReadySeconds)
	r.Fresh = fleet.Status.ObservedGeneration >= object.Generation
	r.Deadline = workload.OwnDeadline(fleet.Spec.ProgressDeadlineSeconds)
	r.Count(ptr.Deref(fleet.Spec.Replicas, 1), fleet.Status.ReplicaStatus)
	complete := r.AllUpdated()
	r.Counts = nil
	// Each RayCluster has a head pod. Ray's autoscaler decides about the workers.
	r.MinPods = r.Replicas.Desired

	switch progressing := fleet.Status.Conditions.Get("Progressing"); {
	case progressing.Reason == "ReplicaSetCreateError":
		r.Fresh = true
		r.Fault = workload.CreationFault(progressing.Reason, progressing.Message)
		r.CountAllAsOld()
		return r, nil
	case !r.Fresh:
		return r, nil
	case complete:
		r.Phase = progress.Complete
	case fleet.Spec.Paused:
		r.Enter(progress.Paused, "FleetPaused", "spec.paused is set")
	default:
		r.Message = fmt.Sprintf("%d of %d RayClusters updated, %d available, %d old",
			r.Replicas.Updated, r.Replicas.Desired, r.Replicas.Available, r.Replicas.Old)
	}
	selector, err := workload.SelectorText(fleet.Spec.Selector)
	if err != nil {
		return nil, err
	}
	// The controller fails to save the revision on the fleet itself:
	// https://github.com/vllm-project/aibrix/blob/e3e10f9/pkg/controller/rayclusterfleet/sync.go
	current := newestReplicaSet(view, object, selector)
	r.Revision = current.Annotations[builtin.DeploymentRevision]
	r.FirstRevision = r.FirstRevision || r.Revision == "1"
	if err := readRayPods(view, object, current.Name, r); err != nil {
		return nil, err
	}
	fleet.readConditions(current.Name, r)
	if r.Phase != progress.Rolling || r.Fault != nil {
		return r, nil
	}
	// KubeRay reports a pod that it cannot create on the RayCluster:
	// https://github.com/ray-project/kuberay/blob/v1.2.1/ray-operator/controllers/ray/raycluster_controller.go
	clusters, _ := view.LookUp(kube.Query{Resource: kube.Resource{Group: "ray.io", Plural: "rayclusters"}, Namespace: object.Namespace, Labels: selector})
	err = readReplicaFailure(r, clusters, func(cluster *kube.Object) bool { return cluster.Controller().UID == current.UID })
	dropPassingQuotaFault(r)
	return r, err
}

func (fleet *rayClusterFleet) readConditions(currentSet string, r *workload.Reading) {
	if failure := fleet.Status.Conditions.Get("ReplicaFailure"); failure.IsTrue() {
		r.Fault = workload.CreationFault(result.ReasonFailedCreate, failure.Text())
	}
	progressing := fleet.Status.Conditions.Get("Progressing")
	named := builtin.ReplicaSetNamedIn(progressing.Message)
	inherited := named != "" && currentSet != "" && named != currentSet
	if progressing.Reason == result.ReasonProgressDeadlineExceeded && !inherited {
		r.Timeout = &progress.Timeout{Message: progressing.Text()}
	}
}

// readRayPods tells a pod's revision by its RayCluster, which is named after its RayClusterReplicaSet.
func readRayPods(view workload.View, object *kube.Object, currentSet string, r *workload.Reading) error {
	if currentSet == "" && r.Replicas.Old > 0 {
		// Nothing tells the new pods from the old ones.
		r.PodAccess = progress.PodsDenied
		return nil
	}
	return r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  group + "/raycluster-fleet-name=" + object.Name,
		Key:       currentSet,
		Classify: func(pod *progress.Pod) {
			pod.Role = workload.RoleIf(strings.HasPrefix(pod.Source.Controller().Name, currentSet))
		},
	})
}

// newestReplicaSet returns the RayClusterReplicaSet of the current revision, or the zero value.
func newestReplicaSet(view workload.View, object *kube.Object, selector string) kube.Meta {
	sets, _ := view.LookUp(kube.Query{
		Resource:  kube.Resource{Group: group, Plural: "rayclusterreplicasets"},
		Namespace: object.Namespace,
		Labels:    selector,
	})
	var newest kube.Meta
	for _, set := range sets {
		newer := newest.Name == "" || progress.LaterRevision(set.Annotations[builtin.DeploymentRevision], newest.Annotations[builtin.DeploymentRevision])
		if newer && set.Controller().UID == object.UID {
			newest = set.Meta
		}
	}
	return newest
}
