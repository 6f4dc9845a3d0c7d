package workload

import (
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReasonPartitionReached marks a rollout that is complete as far as its partition allows.
const ReasonPartitionReached = "PartitionReached"

// count fills in Replicas, Serving and Counts from a status that counts pods, where total includes old ones.
func (r *Reading) count(desired, total, updated, ready, available int32) {
	r.Replicas = result.Replicas{
		Desired: int(desired), Updated: int(updated), Ready: int(ready), Available: int(available), Old: int(max(total-updated, 0)),
	}
	r.Serving = available > 0
	// The status does not say which replicas are the available ones, so assume that every old one is.
	r.Counts = &progress.Counts{UpdatedAvailable: max(min(r.Replicas.Updated, r.Replicas.Available-r.Replicas.Old), 0)}
}

// allUpdated reports whether every desired replica is updated and available, with no old one left.
func (r *Reading) allUpdated() bool {
	return r.Replicas.Old == 0 && r.Counts.UpdatedAvailable >= r.Replicas.Desired
}

func (r *Reading) enter(phase progress.Phase, reason, message string) {
	r.Phase, r.Reason, r.Message = phase, reason, message
}

// pauseOnDelete is for a workload with old pods whose strategy replaces none.
func (r *Reading) pauseOnDelete() {
	r.enter(progress.Paused, "OnDelete", "the update strategy is OnDelete, so old pods stay until someone deletes them")
}
