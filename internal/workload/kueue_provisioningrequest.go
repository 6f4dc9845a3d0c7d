package workload

import (
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

func init() {
	register(Kind{Read: readProvisioningRequest, APIResource: kube.APIResource{
		Resource: kube.Resource{Group: "autoscaling.x-k8s.io", Plural: "provisioningrequests"},
		Kind:     "ProvisioningRequest", Singular: "provisioningrequest", ShortNames: []string{"provreq", "provreqs"}, Namespaced: true,
	}})
}

type provisioningRequest struct {
	Status struct {
		Conditions conditions `json:"conditions"`
	} `json:"status"`
}

func readProvisioningRequest(view View, object *kube.Object) (Reading, error) {
	request, err := kube.Decode[provisioningRequest](object)
	if err != nil {
		return Reading{}, err
	}
	all := request.Status.Conditions
	failed, revoked, expired, provisioned := all.get("Failed"), all.get("CapacityRevoked"), all.get("BookingExpired"), all.get("Provisioned")
	consumed := false
	if expired.isTrue() {
		if consumed, err = ownerWasAdmitted(view, object); err != nil {
			return Reading{}, err
		}
	}
	var r Reading
	// Its spec cannot change, so its status is never stale.
	r.UID, r.Revision, r.Fresh, r.Batch = string(object.UID), shortUID(object), true, true
	switch {
	case failed.isTrue():
		r.enter(progress.Failed, "ProvisioningFailed", failed.text())
	case revoked.isTrue():
		r.enter(progress.Failed, revoked.Type, revoked.text())
	case expired.isTrue() && !consumed:
		r.enter(progress.Failed, expired.Type, expired.text())
	case provisioned.isTrue():
		r.enter(progress.Complete, "", provisioned.text())
	case all.get("Accepted").isTrue():
		r.enter(progress.Queued, "Provisioning", joinParts(": ", "accepted; waiting for capacity", provisioned.Message))
	default:
		r.enter(progress.Queued, "Provisioning", joinParts(": ", "waiting to be accepted", all.get("Accepted").Message))
	}
	return r, nil
}

// ownerWasAdmitted reports whether the capacity went to the Workload that asked for it.
func ownerWasAdmitted(view View, request *kube.Object) (bool, error) {
	owner := request.Controller()
	if owner.Kind != "Workload" {
		return false, nil
	}
	workload, _, err := findKueueWorkload(view, kube.Query{Resource: kueueWorkloads, Namespace: request.Namespace, Name: owner.Name})
	return workload != nil && workload.admitted(), err
}
