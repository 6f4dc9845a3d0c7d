package supporting

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var storageClasses = kube.Resource{Group: "storage.k8s.io", Version: "v1", Plural: "storageclasses"}

// waitForFirstConsumer is both a class's binding mode and the reason of the event that it leads to:
// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/volume/persistentvolume/pv_controller.go
const waitForFirstConsumer = "WaitForFirstConsumer"

type claim struct {
	Spec struct {
		StorageClassName string `json:"storageClassName"`
		VolumeName       string `json:"volumeName"`
	} `json:"spec"`
	Status struct {
		Phase corev1.PersistentVolumeClaimPhase `json:"phase"`
	} `json:"status"`
}

// ReadClaim awaits a PersistentVolumeClaim's being bound.
func ReadClaim(view workload.View, object *kube.Object) (*workload.Reading, error) {
	c, err := kube.Decode[claim](object)
	if err != nil {
		return nil, err
	}
	r := newReading(object)
	switch c.Status.Phase {
	case corev1.ClaimBound:
		return complete(r, "bound"), nil
	case corev1.ClaimLost:
		r.Enter(progress.Failed, "ClaimLost", "the volume that it was bound to is gone")
		return r, nil
	}
	latest, err := latestEvent(view, object)
	if err != nil {
		return nil, err
	}
	nodeChosen := object.Annotations["volume.kubernetes.io/selected-node"] != ""
	if !nodeChosen && c.Spec.VolumeName == "" && (latest.Reason == waitForFirstConsumer || bindsLate(view, c.Spec.StorageClassName)) && isUnused(view, object) {
		return complete(r, "it binds when a pod first uses it, and none does"), nil
	}
	r.Enter(progress.Rolling, result.ReasonUnboundClaim, "not bound")
	if latest.Message != "" {
		r.AddCause(result.ReasonUnboundClaim, latest.Message)
	}
	return r, nil
}

// latestEvent is empty if there is none. It takes any type, since FailedBinding is a Normal event.
func latestEvent(view workload.View, object *kube.Object) (*corev1.Event, error) {
	objects, _ := view.LookUp(kube.Query{Resource: kube.Events, Namespace: object.Namespace, Fields: "involvedObject.kind=PersistentVolumeClaim"})
	latest := &corev1.Event{}
	for _, listed := range objects {
		event, err := kube.Decode[corev1.Event](listed)
		if err != nil {
			return nil, err
		}
		// A provisioner's failure alternates with the controller's word that it is waiting for it.
		lessTelling := latest.Type == corev1.EventTypeWarning && event.Type != corev1.EventTypeWarning
		moreTelling := latest.Type != corev1.EventTypeWarning && event.Type == corev1.EventTypeWarning
		if event.InvolvedObject.UID == object.UID && !lessTelling && (moreTelling || !workload.LastSeen(event).Before(workload.LastSeen(latest))) {
			latest = event
		}
	}
	return latest, nil
}

func bindsLate(view workload.View, className string) bool {
	if className == "" {
		return false
	}
	classes, _ := view.LookUp(kube.Query{Resource: storageClasses, Name: className})
	return slices.ContainsFunc(classes, func(object *kube.Object) bool {
		class, err := kube.Decode[struct{ VolumeBindingMode string }](object)
		return err == nil && class.VolumeBindingMode == waitForFirstConsumer
	})
}

// isUnused needs only the pending pods, since none can start with a claim that is not bound.
func isUnused(view workload.View, object *kube.Object) bool {
	pods, known := view.LookUp(kube.Query{Resource: kube.Pods, Namespace: object.Namespace, Fields: "status.phase=Pending"})
	mounts := func(volume kube.Volume) bool {
		return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == object.Name
	}
	return known && !slices.ContainsFunc(pods, func(listed *kube.Object) bool {
		pod, err := listed.Pod()
		return err != nil || slices.ContainsFunc(pod.Spec.Volumes, mounts)
	})
}
