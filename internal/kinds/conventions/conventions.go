// Package conventions judges an object whose kind has no reader, by observedGeneration and the well-known conditions.
package conventions

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// firstConditionWait is how long after an object's creation its controller may take to add a condition to a status.
const firstConditionWait = 10 * time.Second

// These well-known conditions hold up an object that says that it is ready.
var (
	mustBeTrue = []string{
		"Ready", "Available", "Synced", "Healthy", "Reconciled", "Accepted", "Programmed", "ResolvedRefs", "Valid",
	}
	mustNotBeTrue = []string{
		"Stalled", "Reconciling", "Degraded", "Failed", "Failure", "Error", "ReconcileError", "ReplicaFailure", "NotReady",
	}
)

// finishedWords are those with which a controller that imitates a Deployment leaves Progressing true at the end.
var finishedWords = []string{"available", "complete", "succe", "ready", "finished", "done", "deployed", "reconciled"}

type conventional struct {
	Status *status `json:"status"`
}

type status struct {
	// ObservedGeneration is a number in quotes for some controllers.
	ObservedGeneration json.Number         `json:"observedGeneration"`
	Conditions         workload.Conditions `json:"conditions"`
}

// Read reads an object of any kind.
func Read(view workload.View, object *kube.Object) (*workload.Reading, error) {
	decoded, err := kube.Decode[conventional](object)
	if err != nil {
		return nil, err
	}
	if decoded.Status == nil {
		return noReadiness(view, object, "it has no status", StatusWait), nil
	}
	all := decoded.Status.Conditions
	observed, err := decoded.Status.ObservedGeneration.Int64()
	dated := err == nil
	readiness := cmp.Or(all.Get("Ready"), all.Get("Available"), all.Get("Reconciling"))
	behind := dated && observed < object.Generation
	if !dated && readiness.Exists() {
		behind = conditionsAreBehind(all, object.Generation)
	}
	// Some controllers advance observedGeneration only on success, and date their failures in the condition.
	isCurrent := func(c workload.Condition) bool {
		return c.Exists() && !c.Outdated(object.Generation) && (!behind || c.ObservedGeneration != 0)
	}
	stalled := all.Get("Stalled")
	if !behind && !readiness.Exists() && !stalled.IsTrue() {
		// That the controller has seen the spec does not say that it has finished.
		return noReadiness(view, object, "its status has no Ready, Available or Reconciling condition", firstConditionWait), nil
	}

	r := Outline(object)
	r.Fresh = isCurrent(readiness) || isCurrent(all.Get("Reconciling")) || isCurrent(stalled)
	r.Serving = readiness.IsTrue() && readiness.Type != "Reconciling"
	r.Marks = map[progress.Mark]float64{workload.MarkConditions: float64(countMet(all))}
	unmet := firstUnmet(all, readiness, object.Generation)
	decisive := readiness
	switch {
	case !r.Fresh:
		return r, nil
	case stalled.IsTrue() && isCurrent(stalled):
		decisive = stalled
		r.Enter(progress.Failed, cmp.Or(stalled.Reason, "Stalled"), stalled.Text())
	case unmet.Exists():
		describeUnmet(r, unmet, readiness)
		return r, nil
	case behind || stalled.IsTrue() || !isCurrent(readiness):
		r.Message = "the status does not yet describe the current generation"
		return r, nil
	default:
		Complete(r, readiness.Text())
	}
	if !dated && decisive.ObservedGeneration == 0 {
		ConfirmUndatedStatus(r, object, view.Now())
	}
	return r, nil
}

// conditionsAreBehind reports whether the conditions that must be true name a generation, but only an earlier one.
// A controller may name it in Synced, for example, and not in Ready.
func conditionsAreBehind(all workload.Conditions, generation int64) bool {
	var observed int64
	for _, kind := range mustBeTrue {
		observed = max(observed, all.Get(kind).ObservedGeneration)
	}
	return observed > 0 && observed < generation
}

// firstUnmet returns a condition that stands between the object and success, or the zero value.
func firstUnmet(all workload.Conditions, readiness workload.Condition, generation int64) workload.Condition {
	if isUnmet(readiness) {
		return readiness
	}
	return workload.Find(all, func(c workload.Condition) bool {
		// Available can be true of the last version for the whole of an update.
		updating := readiness.Type == "Available" && isUpdating(c)
		return !c.Outdated(generation) && (isUnmet(c) || updating)
	})
}

func isUnmet(c workload.Condition) bool {
	switch {
	case slices.Contains(mustBeTrue, c.Type):
		return !c.IsTrue()
	case c.Type == "Reconciling":
		return !c.IsFalse()
	case c.Type == "Progressing":
		return c.Reason == result.ReasonProgressDeadlineExceeded
	}
	return c.IsTrue() && slices.Contains(mustNotBeTrue, c.Type)
}

func isUpdating(c workload.Condition) bool {
	inReason := func(word string) bool { return strings.Contains(strings.ToLower(c.Reason), word) }
	negated := inReason("not") || inReason("unavailable") || inReason("waiting")
	return c.Type == "Progressing" && c.IsTrue() && (negated || !slices.ContainsFunc(finishedWords, inReason))
}

func describeUnmet(r *workload.Reading, unmet, readiness workload.Condition) {
	r.Message = unmet.Text()
	if unmet != readiness && unmet.Message != "" {
		r.Message = unmet.Type + " is " + string(unmet.Status) + ": " + unmet.Message
	}
	isAtWork := unmet.Type == "Reconciling" || isUpdating(unmet) || !unmet.IsTrue() && !unmet.IsFalse()
	switch {
	case isAtWork:
	case unmet.IsFalse():
		r.AddCause(cmp.Or(unmet.Reason, "Not"+unmet.Type), r.Message)
	default:
		r.AddCause(cmp.Or(unmet.Reason, unmet.Type), r.Message)
	}
}

// countMet counts the conditions whose being true is good news.
func countMet(all workload.Conditions) int {
	count := 0
	for _, c := range all {
		if c.IsTrue() && !slices.Contains(mustNotBeTrue, c.Type) {
			count++
		}
	}
	return count
}

// noReadiness gives the controller of a new object some time to add what it lacks.
func noReadiness(view workload.View, object *kube.Object, lack string, wait time.Duration) *workload.Reading {
	r := Outline(object)
	r.Fresh = true
	r.NoReadiness = true
	r.Enter(progress.Unknown, result.ReasonCannotJudge, "nothing says when it is done: "+lack+
		". Write a rule for its kind and pass it with --rules FILE, "+
		`such as: rules: [{group: GROUP, kind: KIND, complete: 'status.phase == "Ready"'}]`)
	left := wait - view.Now().Sub(object.CreationTimestamp.Time)
	// Kinds without a generation, such as ConfigMap, never get a status.
	if left > 0 && object.Generation > 0 {
		r.ConfirmFor = wait
		r.RereadAfter(left)
	}
	return r
}
