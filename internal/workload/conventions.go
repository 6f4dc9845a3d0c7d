package workload

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// How long after an object's creation its controller may take to write a status, and to add a condition to one.
const (
	firstStatusWait    = 30 * time.Second
	firstConditionWait = 10 * time.Second
)

// unversionedHold gives a controller time to withdraw a verdict that does not say which generation it is about.
const unversionedHold = 5 * time.Second

// NotYetError is a reader's error that a new object's first status may still clear. It stands once Wait has passed.
type NotYetError struct {
	error
	Wait time.Duration
}

type conventional struct {
	Status *conventionalStatus `json:"status"`
}

type conventionalStatus struct {
	// ObservedGeneration is a number in quotes for some controllers.
	ObservedGeneration json.Number `json:"observedGeneration"`
	Conditions         conditions  `json:"conditions"`
}

// ReadConventions judges an object of a kind that has no reader, by observedGeneration and the conditions
// Ready, Reconciling and Stalled.
func ReadConventions(view View, object *kube.Object) (Reading, error) {
	decoded, err := kube.Decode[conventional](object)
	if err != nil {
		return Reading{}, err
	}
	if decoded.Status == nil {
		return Reading{}, noConventions(view, object, "it has no status", firstStatusWait)
	}
	status := decoded.Status
	ready, reconciling, stalled := status.Conditions.get("Ready"), status.Conditions.get("Reconciling"), status.Conditions.get("Stalled")
	observed, err := status.ObservedGeneration.Int64()
	versioned := err == nil
	behind := versioned && observed < object.Generation

	r := Outline(object)
	// Some controllers advance observedGeneration only on success, and date their failures in the condition.
	current := func(c condition) bool {
		return c.exists() && !c.outdated(object.Generation) && (!behind || c.ObservedGeneration != 0)
	}
	r.Fresh = current(ready) || current(reconciling) || current(stalled)
	r.Serving = ready.isTrue()
	switch {
	case !behind && !ready.exists() && !reconciling.exists() && !stalled.isTrue():
		// That the controller has seen the spec does not say that it has finished.
		return r, noConventions(view, object, "its status has no Ready or Reconciling condition", firstConditionWait)
	case !r.Fresh:
	case stalled.isTrue() && current(stalled):
		r.enter(progress.Failed, cmp.Or(stalled.Reason, "Stalled"), stalled.text())
		if !versioned && stalled.ObservedGeneration == 0 {
			r.DoubtUndatedStatus(object)
		}
	case ready.exists() && !ready.isTrue():
		r.Message = ready.text()
		if ready.isFalse() {
			r.addCause(cmp.Or(ready.Reason, "NotReady"), ready.text())
		}
	case reconciling.exists() && !reconciling.isFalse():
		r.Message = reconciling.text()
	case behind || stalled.isTrue() || !current(cmp.Or(ready, reconciling)):
		r.Message = "the status does not yet describe the current generation"
	default:
		verdict := cmp.Or(ready, reconciling)
		r.Phase, r.Message, r.Serving = progress.Complete, verdict.text(), true
		if !versioned && verdict.ObservedGeneration == 0 {
			r.DoubtUndatedStatus(object)
		}
	}
	r.Marks = map[progress.Mark]float64{markConditions: float64(status.Conditions.achieved())}
	return r, nil
}

// DoubtUndatedStatus is for a verdict that names no generation, and so may be from before an edit.
func (r *Reading) DoubtUndatedStatus(object *kube.Object) {
	if object.Generation > 1 {
		r.Hold = unversionedHold
		r.Warnings = append(r.Warnings, "its status names no generation, so it may describe the spec before the last change")
	}
}

const markConditions progress.Mark = "conditions met"

// achieved counts the conditions that are true, less those whose being true is no good news.
func (list conditions) achieved() int {
	count := 0
	for _, c := range list {
		if c.isTrue() && c.Type != "Reconciling" && c.Type != "Stalled" {
			count++
		}
	}
	return count
}

func noConventions(view View, object *kube.Object, lack string, wait time.Duration) error {
	err := errors.New("nothing says when it is done: " + lack + ". Write a rule for its kind and pass it with --rules FILE, " +
		`such as: rules: [{group: GROUP, kind: KIND, complete: 'status.phase == "Ready"'}]`)
	// Kinds without a generation, such as ConfigMap, never get a status.
	if left := wait - view.Now().Sub(object.CreationTimestamp.Time); left > 0 && object.Generation > 0 {
		return &NotYetError{error: err, Wait: min(left, wait)}
	}
	return err
}

// Outline starts the reading of an object whose kind is not known. Its revision is its generation. Only a
// change to the containers of a pod template counts as another rollout, since anything else in the spec may
// be scaling or a controller's own edit.
func Outline(object *kube.Object) Reading {
	var r Reading
	r.UID, r.Revision = string(object.UID), strconv.FormatInt(object.Generation, 10)
	templated, err := kube.Decode[struct {
		Spec struct{ Template corev1.PodTemplateSpec }
	}](object)
	if err != nil || len(templated.Spec.Template.Spec.Containers) == 0 {
		return r // Whatever spec.template is here, it is no pod template.
	}
	pod := &templated.Spec.Template.Spec
	r.Template, r.Images = fingerprint([][]corev1.Container{pod.Containers, pod.InitContainers}), imagesOf(pod)
	return r
}

func imagesOf(pod *corev1.PodSpec) []string {
	var images []string
	for _, container := range slices.Concat(pod.Containers, pod.InitContainers) {
		images = append(images, container.Image)
	}
	return images
}
