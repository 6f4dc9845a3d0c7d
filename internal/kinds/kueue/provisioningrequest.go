package kueue

import (
	"slices"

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

// consumerAnnotations name the request whose capacity a pod uses. The second is the older name.
var consumerAnnotations = []string{
	"autoscaling.x-k8s.io/consume-provisioning-request",
	"cluster-autoscaler.kubernetes.io/consume-provisioning-request",
}

// ReadProvisioningRequest reads the Cluster Autoscaler's ProvisioningRequest.
func ReadProvisioningRequest(view workload.View, object *kube.Object) (*workload.Reading, error) {
	request, err := kube.Decode[provisioningRequest](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	r.Revision = workload.ShortUID(object)
	r.Batch = true
	// Its spec cannot change, so its status is never stale.
	r.Fresh = true
	all := request.Status.Conditions
	provisioned := all.Get("Provisioned")
	switch {
	case all.Get("Failed").IsTrue():
		r.Enter(progress.Failed, "ProvisioningFailed", all.Get("Failed").Text())
	case all.Get("CapacityRevoked").IsTrue():
		return r, judgeRevoked(r, view, object, all.Get("CapacityRevoked"))
	case all.Get("BookingExpired").IsTrue():
		return r, judgeExpired(r, view, object, all.Get("BookingExpired"))
	case provisioned.IsTrue():
		r.Enter(progress.Complete, "", provisioned.Text())
	case all.Get("Accepted").IsTrue():
		r.Enter(progress.Queued, "Provisioning", phrase.Join(": ", "accepted; waiting for capacity", provisioned.Message))
	default:
		r.Enter(progress.Queued, "Provisioning", phrase.Join(": ", "waiting to be accepted", all.Get("Accepted").Message))
	}
	return r, nil
}

// judgeRevoked fails the request, unless the Workload that asked for the capacity has succeeded.
func judgeRevoked(r *workload.Reading, view workload.View, request *kube.Object, revoked workload.Condition) error {
	r.Enter(progress.Failed, revoked.Type, revoked.Text())
	if request.Controller().Kind != "Workload" {
		return nil
	}
	owner, _, err := findKueueWorkload(view, ownerQuery(request))
	if owner != nil && owner.finished().Reason == "Succeeded" {
		r.Enter(progress.Complete, "", "provisioned and used")
	}
	return err
}

// judgeExpired asks whether the capacity was used, since a booking expires after its reservation time either way:
// https://github.com/kubernetes/autoscaler/blob/master/cluster-autoscaler/apis/provisioningrequest/autoscaling.x-k8s.io/v1/types.go
func judgeExpired(r *workload.Reading, view workload.View, request *kube.Object, expired workload.Condition) error {
	var unread []kube.Query
	if request.Controller().Kind == "Workload" {
		owner, known, err := findKueueWorkload(view, ownerQuery(request))
		if err != nil {
			return err
		}
		if owner != nil && (owner.admitted() || owner.finished().Reason == "Succeeded") {
			r.Enter(progress.Complete, "", "provisioned and used by Workload "+owner.Metadata.Name)
			return nil
		}
		if !known {
			unread = append(unread, ownerQuery(request))
		}
	}
	podQuery := kube.Query{Resource: kube.Pods, Namespace: request.Namespace}
	pods, known := view.LookUp(podQuery)
	for _, object := range pods {
		pod, err := object.Pod()
		if err != nil {
			return err
		}
		namesRequest := func(annotation string) bool { return pod.Annotations[annotation] == request.Name }
		if pod.Spec.NodeName != "" && slices.ContainsFunc(consumerAnnotations, namesRequest) {
			r.Enter(progress.Complete, "", "provisioned and used by pod "+pod.Name)
			return nil
		}
	}
	if !known {
		unread = append(unread, podQuery)
	}
	r.Enter(progress.Failed, expired.Type, phrase.Join(": ", "its booking has expired, and no pod uses it", expired.Message))
	for _, query := range unread {
		r.Require(view, query, "whether its expired booking was used")
	}
	return nil
}

func ownerQuery(request *kube.Object) kube.Query {
	return kube.Query{Resource: kueueWorkloads, Namespace: request.Namespace, Name: request.Controller().Name}
}
