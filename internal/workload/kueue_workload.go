package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

var kueueWorkloads = kube.Resource{Group: "kueue.x-k8s.io", Plural: "workloads"}

func init() {
	register(Kind{Read: readKueueWorkload, APIResource: kube.APIResource{
		Resource: kueueWorkloads, Kind: "Workload", Singular: "workload", Namespaced: true,
		ShortNames: []string{"wl", "kwl", "kueueworkload", "kueueworkloads"},
	}})
}

const (
	kueueJobUID = "kueue.x-k8s.io/job-uid"

	markAdmission progress.Mark = "admission"
)

// kueueWorkload holds the fields that v1beta1 and v1beta2 share.
type kueueWorkload struct {
	Metadata kube.Meta `json:"metadata"`
	Spec     struct {
		Active    *bool  `json:"active"`
		QueueName string `json:"queueName"`
		PodSets   []struct {
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"podSets"`
	} `json:"spec"`
	Status struct {
		Conditions      conditions       `json:"conditions"`
		AdmissionChecks []admissionCheck `json:"admissionChecks"`
		RequeueState    struct {
			RequeueAt metav1.Time `json:"requeueAt"`
		} `json:"requeueState"`
	} `json:"status"`
}

type admissionCheck struct {
	Name    string `json:"name"`
	State   string `json:"state"`
	Message string `json:"message"`
}

func readKueueWorkload(view View, object *kube.Object) (Reading, error) {
	workload, err := kube.Decode[kueueWorkload](object)
	if err != nil {
		return Reading{}, err
	}
	if uid := object.Labels[kueueJobUID]; workload.finished().Reason == "WorkloadSliceReplaced" && uid != "" {
		replacement, _, err := findKueueWorkload(view, kueueQuery(object.Namespace, uid))
		if err != nil {
			return Reading{}, err
		}
		workload = cmp.Or(replacement, workload)
	}

	var r Reading
	switch finished := workload.finished(); {
	case finished.Reason == "Succeeded":
		r.enter(progress.Complete, "", finished.text())
	case finished.Reason == "WorkloadSliceReplaced":
		r.Message = "waiting for the Workload that replaces this one"
	case finished.exists():
		r.enter(progress.Failed, "Workload"+strings.TrimPrefix(cmp.Or(finished.Reason, "Failed"), "Workload"), finished.text())
	case workload.admitted():
		r, err = readAdmittedWorkload(view, workload)
	default:
		err = r.awaitAdmission(view, workload)
	}
	// A finished Workload is cleaned away with its Job, and keeps its verdict as that does.
	r.Batch = r.Batch || workload.finished().exists()
	r.UID, r.Template, r.Revision, r.Fresh, r.Images = string(object.UID), "", shortUID(object), true, nil
	for i := range workload.Spec.PodSets {
		r.Images = append(r.Images, imagesOf(&workload.Spec.PodSets[i].Template.Spec)...)
	}
	return r, err
}

func shortUID(object *kube.Object) string { return string(object.UID[:min(len(object.UID), 8)]) }

// readAdmittedWorkload lets the owner's status decide, since the Workload's own says little once it is admitted.
func readAdmittedWorkload(view View, workload *kueueWorkload) (Reading, error) {
	for _, owner := range workload.Metadata.OwnerReferences {
		query := kube.Query{Namespace: workload.Metadata.Namespace, Name: owner.Name}
		var read Reader
		switch owner.APIVersion + " " + owner.Kind {
		case "batch/v1 Job":
			query.Resource, read = kube.Jobs, readJob
		case "apps/v1 StatefulSet":
			query.Resource, read = kube.StatefulSets, readStatefulSet
		default:
			continue
		}
		if found, _ := view.Require(query); len(found) == 1 && found[0].UID == owner.UID {
			r, err := read(view, found[0])
			if isSuspended(found[0]) && r.Phase == progress.Paused {
				r.awaitStart()
			}
			return r, err
		}
	}
	var r Reading
	if ready := workload.Status.Conditions.get("PodsReady"); ready.isFalse() {
		r.Message = "admitted; " + ready.text()
	} else {
		r.enter(progress.Running, "Admitted", "admitted, and not yet finished")
	}
	r.Marks = map[progress.Mark]float64{markAdmission: 1}
	return r, nil
}

// awaitStart is for the moment between a Workload's admission and the resuming of its owner.
func (r *Reading) awaitStart() {
	r.enter(progress.Rolling, "", "admitted; waiting for Kueue to start it")
}

// finished returns the Finished condition if it is true.
func (w *kueueWorkload) finished() condition {
	if finished := w.Status.Conditions.get("Finished"); finished.isTrue() {
		return finished
	}
	return condition{}
}

func (w *kueueWorkload) active() bool { return ptr.Deref(w.Spec.Active, true) }

// admitted cannot go by the Admitted condition alone, which stays true while evicted pods stop.
func (w *kueueWorkload) admitted() bool {
	all := w.Status.Conditions
	return all.get("Admitted").isTrue() && w.active() && !all.get("Evicted").isTrue() &&
		!all.get("DeactivationTarget").isTrue() && w.rejectedCheck().State == ""
}

func (w *kueueWorkload) rejectedCheck() admissionCheck {
	return find(w.Status.AdmissionChecks, func(c admissionCheck) bool { return c.State == "Rejected" })
}

// awaitAdmission says why a Workload that is neither admitted nor finished does not run.
func (r *Reading) awaitAdmission(view View, workload *kueueWorkload) error {
	all := workload.Status.Conditions
	target, evicted, quota := all.get("DeactivationTarget"), all.get("Evicted"), all.get("QuotaReserved")
	cause, deactivated := strings.CutPrefix(evicted.Reason, "DeactivatedDueTo")
	switch rejected := workload.rejectedCheck(); {
	case rejected.State != "":
		r.enter(progress.Failed, "AdmissionCheckRejected", joinParts(": ", "admission check "+rejected.Name+" was rejected", rejected.Message))
	case target.isTrue():
		return r.failDeactivated(view, workload, target.Reason, target.text())
	// A Workload that someone has reactivated keeps the condition until it gets quota again.
	case evicted.isTrue() && deactivated && !workload.active():
		return r.failDeactivated(view, workload, cause, evicted.text())
	case !workload.active():
		r.enter(progress.Paused, "WorkloadDeactivated", "spec.active is false on Workload "+workload.Metadata.Name)
	case evicted.isTrue():
		r.enter(progress.Queued, "Evicted", workload.evictionMessage(evicted, quota))
	case quota.isTrue():
		r.enter(progress.Queued, "AdmissionChecks", workload.checksMessage())
	default:
		r.enter(progress.Queued, "WaitingForQuota", joinParts(": ", "waiting for quota in queue "+workload.Spec.QueueName, quota.Message))
	}
	return nil
}

func (r *Reading) failDeactivated(view View, workload *kueueWorkload, cause, message string) error {
	if cause != "AdmissionCheck" {
		r.enter(progress.Failed, cmp.Or(cause, "WorkloadDeactivated"), message)
		return nil
	}
	// Eviction overwrites the check's message, which Kueue before v0.19 then keeps only in an event.
	const reason = "AdmissionCheckRejected"
	events, _ := view.Require(kube.Query{Resource: kube.Events, Namespace: workload.Metadata.Namespace, Fields: "reason=" + reason})
	var newest time.Time
	for _, object := range events {
		event, err := kube.Decode[corev1.Event](object)
		if err != nil {
			return err
		}
		if at := LastSeen(event); event.InvolvedObject.UID == workload.Metadata.UID && !at.Before(newest) {
			newest, message = at, event.Message
		}
	}
	r.enter(progress.Failed, reason, message)
	return nil
}

func (w *kueueWorkload) evictionMessage(evicted, quota condition) string {
	parts := []string{"evicted and queued again: " + evicted.text()}
	if at := w.Status.RequeueState.RequeueAt; !at.IsZero() {
		parts = append(parts, "next attempt at "+at.UTC().Format(time.RFC3339))
	}
	if quota.isFalse() && quota.Message != evicted.Message {
		parts = append(parts, quota.Message)
	}
	return joinParts("; ", parts...)
}

func (w *kueueWorkload) checksMessage() string {
	var waiting, ready []string
	for _, check := range w.Status.AdmissionChecks {
		text := joinParts(": ", fmt.Sprintf("admission check %s is %s", check.Name, check.State), check.Message)
		if check.State == "Ready" {
			ready = append(ready, text)
		} else {
			waiting = append(waiting, text)
		}
	}
	if len(waiting) > 0 {
		return joinParts("; ", waiting...)
	}
	// This is the last message before admission, which the result keeps, so it too says what was waited for.
	return joinParts("; ", "quota is reserved", joinParts("; ", ready...), w.Status.Conditions.get("Admitted").Message)
}

func kueueQuery(namespace, ownerUID string) kube.Query {
	return kube.Query{Resource: kueueWorkloads, Namespace: namespace, Labels: kueueJobUID + "=" + ownerUID}
}

// findKueueWorkload returns the newest of the matching Workloads, an unfinished one if there is any, or nil.
// It reports false if Workloads cannot be read.
func findKueueWorkload(view View, query kube.Query) (*kueueWorkload, bool, error) {
	objects, known := view.Require(query)
	var workloads []*kueueWorkload
	for _, object := range objects {
		workload, err := kube.Decode[kueueWorkload](object)
		if err != nil {
			return nil, known, err
		}
		workloads = append(workloads, workload)
	}
	if len(workloads) == 0 {
		return nil, known, nil
	}
	rank := func(w *kueueWorkload) int {
		switch finished := w.finished(); {
		case !finished.exists():
			return 2
		case finished.Reason != "WorkloadSliceReplaced":
			return 1
		}
		return 0
	}
	return slices.MaxFunc(workloads, func(a, b *kueueWorkload) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), a.Metadata.CreationTimestamp.Compare(b.Metadata.CreationTimestamp.Time))
	}), known, nil
}
