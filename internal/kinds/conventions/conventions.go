package conventions

import (
	"cmp"
	"encoding/json"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// How long after an object's creation its controller may take to write a status, and to add a condition to one.
const (
	firstStatusWait    = 30 * time.Second
	firstConditionWait = 10 * time.Second
)

// unversionedHold gives a controller time to withdraw a verdict that does not say which generation it is about.
const unversionedHold = 5 * time.Second

type conventional struct {
	Status *conventionalStatus `json:"status"`
}

type conventionalStatus struct {
	// ObservedGeneration is a number in quotes for some controllers.
	ObservedGeneration json.Number         `json:"observedGeneration"`
	Conditions         workload.Conditions `json:"conditions"`
}

// Read judges an object of a kind that has no reader, by observedGeneration and the conditions
// Ready, Reconciling and Stalled.
func Read(view workload.View, object *kube.Object) (*workload.Reading, error) {
	decoded, err := kube.Decode[conventional](object)
	if err != nil {
		return nil, err
	}
	if decoded.Status == nil {
		return noConventions(view, object, "it has no status", firstStatusWait), nil
	}
	status := decoded.Status
	ready, reconciling, stalled := status.Conditions.Get("Ready"), status.Conditions.Get("Reconciling"), status.Conditions.Get("Stalled")
	observed, err := status.ObservedGeneration.Int64()
	versioned := err == nil
	behind := versioned && observed < object.Generation

	r := Outline(object)
	// Some controllers advance observedGeneration only on success, and date their failures in the condition.
	current := func(c workload.Condition) bool {
		return c.Exists() && !c.Outdated(object.Generation) && (!behind || c.ObservedGeneration != 0)
	}
	r.Fresh = current(ready) || current(reconciling) || current(stalled)
	r.Serving = ready.IsTrue()
	switch {
	case !behind && !ready.Exists() && !reconciling.Exists() && !stalled.IsTrue():
		// That the controller has seen the spec does not say that it has finished.
		return noConventions(view, object, "its status has no Ready or Reconciling condition", firstConditionWait), nil
	case !r.Fresh:
	case stalled.IsTrue() && current(stalled):
		r.Enter(progress.Failed, cmp.Or(stalled.Reason, "Stalled"), stalled.Text())
		if !versioned && stalled.ObservedGeneration == 0 {
			DoubtUndatedStatus(r, object)
		}
	case ready.Exists() && !ready.IsTrue():
		r.Message = ready.Text()
		if ready.IsFalse() {
			r.AddCause(cmp.Or(ready.Reason, "NotReady"), ready.Text())
		}
	case reconciling.Exists() && !reconciling.IsFalse():
		r.Message = reconciling.Text()
	case behind || stalled.IsTrue() || !current(cmp.Or(ready, reconciling)):
		r.Message = "the status does not yet describe the current generation"
	default:
		verdict := cmp.Or(ready, reconciling)
		r.Phase, r.Message, r.Serving = progress.Complete, verdict.Text(), true
		if !versioned && verdict.ObservedGeneration == 0 {
			DoubtUndatedStatus(r, object)
		}
	}
	r.Marks = map[progress.Mark]float64{workload.MarkConditions: float64(status.Conditions.CountTrue())}
	return r, nil
}

// DoubtUndatedStatus is for a verdict that names no generation, and so may be from before an edit.
func DoubtUndatedStatus(r *workload.Reading, object *kube.Object) {
	if object.Generation > 1 {
		r.ConfirmFor = unversionedHold
		r.Warnings = append(r.Warnings, "its status names no generation, so it may describe the spec before the last change")
	}
}

func noConventions(view workload.View, object *kube.Object, lack string, wait time.Duration) *workload.Reading {
	r := Outline(object)
	r.Fresh = true
	r.NoReadiness = true
	r.Enter(progress.Unknown, result.ReasonCannotJudge, "nothing says when it is done: "+lack+". Write a rule for its kind and pass it with --rules FILE, "+
		`such as: rules: [{group: GROUP, kind: KIND, complete: 'status.phase == "Ready"'}]`)
	// Kinds without a generation, such as ConfigMap, never get a status.
	if left := wait - view.Now().Sub(object.CreationTimestamp.Time); left > 0 && object.Generation > 0 {
		r.ConfirmFor = wait
		r.RereadAfter(left)
	}
	return r
}

// Outline starts the reading of an object whose kind is not known. Its revision is its generation. Only a
// change to the containers of a pod template counts as another rollout, since anything else in the spec may
// be scaling or a controller's own edit.
func Outline(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.PodAccess = progress.PodsNone
	r.UID, r.Revision = string(object.UID), strconv.FormatInt(object.Generation, 10)
	templated, err := kube.Decode[struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}](object)
	if err != nil || len(templated.Spec.Template.Spec.Containers) == 0 {
		return r // Whatever spec.template is here, it is no pod template.
	}
	pod := &templated.Spec.Template.Spec
	r.Template, r.Images = workload.Digest([][]corev1.Container{pod.Containers, pod.InitContainers}), workload.ImagesOf(pod)
	return r
}
