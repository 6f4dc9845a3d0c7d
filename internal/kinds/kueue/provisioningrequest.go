package kueue

import (
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

type provisioningRequest struct {
	Status struct {
		Conditions workload.Conditions `json:"conditions"`
	} `json:"status"`
}

func ReadProvisioningRequest(view workload.View, object *kube.Object) (*workload.Reading, error) {
	request, err := kube.Decode[provisioningRequest](object)
	if err != nil {
		return nil, err
	}
	all := request.Status.Conditions
	failed, revoked, expired, provisioned := all.Get("Failed"), all.Get("CapacityRevoked"), all.Get("BookingExpired"), all.Get("Provisioned")
	consumed := false
	if expired.IsTrue() {
		if consumed, err = ownerWasAdmitted(view, object); err != nil {
			return nil, err
		}
	}
	r := workload.NewReading(object)
	// Its spec cannot change, so its status is never stale.
	r.UID, r.Revision, r.Fresh, r.Batch = string(object.UID), workload.ShortUID(object), true, true
	switch {
	case failed.IsTrue():
		r.Enter(progress.Failed, "ProvisioningFailed", failed.Text())
	case revoked.IsTrue():
		r.Enter(progress.Failed, revoked.Type, revoked.Text())
	case expired.IsTrue() && !consumed:
		r.Enter(progress.Failed, expired.Type, expired.Text())
	case provisioned.IsTrue():
		r.Enter(progress.Complete, "", provisioned.Text())
	case all.Get("Accepted").IsTrue():
		r.Enter(progress.Queued, "Provisioning", phrase.Join(": ", "accepted; waiting for capacity", provisioned.Message))
	default:
		r.Enter(progress.Queued, "Provisioning", phrase.Join(": ", "waiting to be accepted", all.Get("Accepted").Message))
	}
	return r, nil
}

// ownerWasAdmitted reports whether the capacity went to the Workload that asked for it.
func ownerWasAdmitted(view workload.View, request *kube.Object) (bool, error) {
	owner := request.Controller()
	if owner.Kind != "Workload" {
		return false, nil
	}
	wl, _, err := findKueueWorkload(view, kube.Query{Resource: kueueWorkloads, Namespace: request.Namespace, Name: owner.Name})
	return wl != nil && wl.admitted(), err
}
