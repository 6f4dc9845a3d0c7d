// Package kueue reads Kueue's Workload and the ProvisioningRequest, and tells when Kueue holds back any other kind.
package kueue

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
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

var kueueWorkloads = kube.Resource{Group: "kueue.x-k8s.io", Plural: "workloads"}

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
			Count    int                    `json:"count"`
			Template corev1.PodTemplateSpec `json:"template"`
		} `json:"podSets"`
	} `json:"spec"`
	Status struct {
		Conditions      workload.Conditions `json:"conditions"`
		AdmissionChecks []admissionCheck    `json:"admissionChecks"`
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

// ReadWorkload reads a Workload. Once it is admitted, its Job, StatefulSet or pods decide.
func ReadWorkload(view workload.View, object *kube.Object) (*workload.Reading, error) {
	wl, err := kube.Decode[kueueWorkload](object)
	if err != nil {
		return nil, err
	}
	if uid := object.Labels[kueueJobUID]; wl.finished().Reason == "WorkloadSliceReplaced" && uid != "" {
		replacement, _, err := findKueueWorkload(view, kueueQuery(object.Namespace, uid))
		if err != nil {
			return nil, err
		}
		wl = cmp.Or(replacement, wl)
	}

	r := workload.NewReading(object)
	r.Fresh = true
	switch finished := wl.finished(); {
	case finished.Reason == "Succeeded":
		r.Enter(progress.Complete, "", finished.Text())
	case finished.Reason == "WorkloadSliceReplaced":
		r.Message = "waiting for the Workload that replaces this one"
	case finished.Exists():
		r.Enter(progress.Failed, "Workload"+strings.TrimPrefix(cmp.Or(finished.Reason, "Failed"), "Workload"), finished.Text())
	case wl.admitted():
		r, err = readAdmittedWorkload(view, wl)
	default:
		err = awaitAdmission(r, view, wl)
	}
	if err != nil {
		return nil, err
	}
	// A finished Workload is cleaned away with its Job, and keeps its verdict as that does.
	r.Batch = r.Batch || wl.finished().Exists()
	r.UID = string(object.UID)
	r.Revision = workload.ShortUID(object)
	// The reading may be the owner's. Its template must not look like a new revision of the Workload.
	r.Template = ""
	r.Restart = progress.RestartMarkers{}
	r.Images = nil
	for i := range wl.Spec.PodSets {
		r.Images = append(r.Images, workload.ImagesOf(&wl.Spec.PodSets[i].Template.Spec)...)
	}
	return r, err
}

// awaitStart is for the moment between a Workload's admission and the resuming of its owner.
func awaitStart(r *workload.Reading) {
	r.Enter(progress.Rolling, "", "admitted; waiting for Kueue to start it")
}

// finished returns the Finished condition if it is true.
func (w *kueueWorkload) finished() workload.Condition {
	if finished := w.Status.Conditions.Get("Finished"); finished.IsTrue() {
		return finished
	}
	return workload.Condition{}
}

func (w *kueueWorkload) active() bool { return ptr.Deref(w.Spec.Active, true) }

// admitted cannot go by the Admitted condition alone, which stays true while evicted pods stop:
// https://github.com/kubernetes-sigs/kueue/blob/v0.17.0/pkg/controller/jobframework/reconciler.go
func (w *kueueWorkload) admitted() bool {
	all := w.Status.Conditions
	return all.Get("Admitted").IsTrue() && w.active() && !all.Get("Evicted").IsTrue() &&
		!all.Get("DeactivationTarget").IsTrue() && w.rejectedCheck().State == ""
}

func (w *kueueWorkload) rejectedCheck() admissionCheck {
	return workload.Find(w.Status.AdmissionChecks, func(c admissionCheck) bool { return c.State == "Rejected" })
}

// awaitAdmission says why a Workload that is neither admitted nor finished does not run.
func awaitAdmission(r *workload.Reading, view workload.View, wl *kueueWorkload) error {
	all := wl.Status.Conditions
	target := all.Get("DeactivationTarget")
	evicted := all.Get("Evicted")
	quota := all.Get("QuotaReserved")
	cause, deactivated := strings.CutPrefix(evicted.Reason, "DeactivatedDueTo")
	switch rejected := wl.rejectedCheck(); {
	case rejected.State != "":
		r.Enter(progress.Failed, "AdmissionCheckRejected", phrase.Join(": ", "admission check "+rejected.Name+" was rejected", rejected.Message))
	case target.IsTrue():
		return failDeactivated(r, view, wl, target.Reason, target.Text())
	// A Workload that someone has reactivated keeps the condition until it gets quota again.
	case evicted.IsTrue() && deactivated && !wl.active():
		return failDeactivated(r, view, wl, cause, evicted.Text())
	case !wl.active():
		r.Enter(progress.Paused, "WorkloadDeactivated", "spec.active is false on Workload "+wl.Metadata.Name)
	case evicted.IsTrue():
		r.Enter(progress.Queued, "Evicted", wl.evictionMessage(evicted, quota))
	case quota.IsTrue():
		r.Enter(progress.Queued, "AdmissionChecks", wl.checksMessage())
	default:
		r.Enter(progress.Queued, "WaitingForQuota", phrase.Join(": ", "waiting for quota in queue "+wl.Spec.QueueName, quota.Message))
	}
	return nil
}

func failDeactivated(r *workload.Reading, view workload.View, wl *kueueWorkload, cause, message string) error {
	if cause != "AdmissionCheck" {
		r.Enter(progress.Failed, cmp.Or(cause, "WorkloadDeactivated"), message)
		return nil
	}
	// Eviction overwrites the check's message, which Kueue before v0.19 then keeps only in an event.
	const reason = "AdmissionCheckRejected"
	events, _ := view.LookUp(kube.Query{Resource: kube.Events, Namespace: wl.Metadata.Namespace, Fields: "reason=" + reason})
	var newest time.Time
	for _, object := range events {
		event, err := kube.Decode[corev1.Event](object)
		if err != nil {
			return err
		}
		if at := workload.LastSeen(event); event.InvolvedObject.UID == wl.Metadata.UID && !at.Before(newest) {
			newest = at
			message = event.Message
		}
	}
	r.Enter(progress.Failed, reason, message)
	return nil
}

func (w *kueueWorkload) evictionMessage(evicted, quota workload.Condition) string {
	parts := []string{"evicted and queued again: " + evicted.Text()}
	if at := w.Status.RequeueState.RequeueAt; !at.IsZero() {
		parts = append(parts, "next attempt at "+at.UTC().Format(time.RFC3339))
	}
	if quota.IsFalse() && quota.Message != evicted.Message {
		parts = append(parts, quota.Message)
	}
	return phrase.Join("; ", parts...)
}

func (w *kueueWorkload) checksMessage() string {
	var waiting, ready []string
	for _, check := range w.Status.AdmissionChecks {
		text := phrase.Join(": ", fmt.Sprintf("admission check %s is %s", check.Name, check.State), check.Message)
		if check.State == "Ready" {
			ready = append(ready, text)
		} else {
			waiting = append(waiting, text)
		}
	}
	if len(waiting) > 0 {
		return phrase.Join("; ", waiting...)
	}
	// This is the last message before admission, which the result keeps, so it too says what was waited for.
	return phrase.Join("; ", "quota is reserved", phrase.Join("; ", ready...), w.Status.Conditions.Get("Admitted").Message)
}

func kueueQuery(namespace, ownerUID string) kube.Query {
	return kube.Query{Resource: kueueWorkloads, Namespace: namespace, Labels: kueueJobUID + "=" + ownerUID}
}

// findKueueWorkload returns the newest of the matching Workloads, an unfinished one if there is any, or nil.
// It reports false if Workloads cannot be read.
func findKueueWorkload(view workload.View, query kube.Query) (*kueueWorkload, bool, error) {
	objects, known := view.LookUp(query)
	var workloads []*kueueWorkload
	for _, object := range objects {
		wl, err := kube.Decode[kueueWorkload](object)
		if err != nil {
			return nil, known, err
		}
		workloads = append(workloads, wl)
	}
	if len(workloads) == 0 {
		return nil, known, nil
	}
	rank := func(w *kueueWorkload) int {
		switch finished := w.finished(); {
		case !finished.Exists():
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
