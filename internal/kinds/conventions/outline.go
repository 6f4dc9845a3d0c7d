package conventions

import (
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// StatusWait is how long a controller may take to write the status after an object is created or edited.
const StatusWait = 30 * time.Second

type templated struct {
	Spec struct {
		Template corev1.PodTemplateSpec `json:"template"`
	} `json:"spec"`
}

type scalable struct {
	Spec struct {
		Replicas *int64 `json:"replicas"`
	} `json:"spec"`
}

// Outline starts the reading of an object whose kind is not known. Its revision is its generation. Only a
// change to the containers of a pod template counts as another rollout, since anything else in the spec may
// be scaling or a controller's own edit.
func Outline(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.PodAccess = progress.PodsNone
	r.Revision = strconv.FormatInt(object.Generation, 10)
	// Kinds without a generation, such as Secret, have no revisions to tell apart.
	if object.Generation > 0 {
		if decoded, err := kube.Decode[unscaled](object); err == nil {
			r.Unscaled = decoded.digest
		}
	}
	// In an unknown kind these fields may have any shape, so one that does not decode is left out.
	if decoded, err := kube.Decode[scalable](object); err == nil && decoded.Spec.Replicas != nil {
		r.WantsReplicas = *decoded.Spec.Replicas > 0
		r.Scalable = *decoded.Spec.Replicas == 0
	}
	if decoded, err := kube.Decode[templated](object); err == nil && len(decoded.Spec.Template.Spec.Containers) > 0 {
		pod := &decoded.Spec.Template.Spec
		r.Template = workload.Digest([][]corev1.Container{pod.Containers, pod.InitContainers})
		r.Images = workload.ImagesOf(pod)
	}
	return r
}

// Complete marks an outlined object as done.
func Complete(r *workload.Reading, message string) {
	r.Phase = progress.Complete
	r.Serving = !r.Scalable
	r.Message = message
	if r.Scalable {
		r.Message = "it wants no replicas"
	}
}

// ConfirmUndatedStatus is for a status that names no generation, and so may be from before an edit. Its verdict
// stands once the status has been written after the edit, or the controller has had time to do so.
func ConfirmUndatedStatus(r *workload.Reading, object *kube.Object, now time.Time) {
	if object.Generation <= 1 {
		return
	}
	if object.EditedAt.IsZero() {
		r.ConfirmFor = StatusWait
		return
	}
	// The times are whole seconds, so a write in the same second may have come before the edit.
	left := StatusWait - now.Sub(object.EditedAt)
	if left <= 0 || object.StatusWrittenAt.After(object.EditedAt) {
		return
	}
	r.ConfirmFor = StatusWait
	r.RereadAfter(left)
	if r.RevisionIsIdentity {
		// The last release's revision must not be taken for the awaited one.
		r.Fresh = false
	}
}
