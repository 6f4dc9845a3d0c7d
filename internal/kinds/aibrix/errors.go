package aibrix

import (
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// readReplicaFailure sets Fault from the ReplicaFailure condition of the objects that create a workload's pods.
func readReplicaFailure(r *workload.Reading, objects []*kube.Object, isCurrent func(*kube.Object) bool) error {
	type withConditions struct {
		Status struct {
			Conditions workload.Conditions `json:"conditions"`
		} `json:"status"`
	}
	for _, object := range objects {
		if object.DeletionTimestamp != nil || !isCurrent(object) {
			continue
		}
		decoded, err := kube.Decode[withConditions](object)
		if err != nil {
			return err
		}
		if failure := decoded.Status.Conditions.Get("ReplicaFailure"); failure.IsTrue() {
			r.Fault = workload.CreationFault(result.ReasonFailedCreate, object.Name+": "+failure.Text())
			return nil
		}
	}
	return nil
}

// dropPassingQuotaFault drops a quota error while a new pod is starting, since the old pod that then goes frees its share.
func dropPassingQuotaFault(r *workload.Reading) {
	pods := r.Pods.Counts()
	if r.Fault != nil && r.Fault.Kind == progress.FaultQuota && pods.Outdated > 0 && pods.Ready < pods.Awaited {
		r.Fault = nil
	}
}
