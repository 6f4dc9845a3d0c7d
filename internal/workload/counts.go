package workload

import (
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// MarkUpdatedAvailable is a measure of progress for a kind that has no Counts.
const MarkUpdatedAvailable progress.Mark = "updated and available"

// ReplicaStatus holds the counters of a status, under the names that most kinds give them.
type ReplicaStatus struct {
	// Replicas includes those of earlier revisions, as do the ready and available ones.
	Replicas          int32 `json:"replicas"`
	UpdatedReplicas   int32 `json:"updatedReplicas"`
	ReadyReplicas     int32 `json:"readyReplicas"`
	AvailableReplicas int32 `json:"availableReplicas"`
}

// Count fills in Replicas, Serving and Counts from a status that counts replicas.
func (r *Reading) Count(desired int32, status ReplicaStatus) {
	r.Scalable = true
	r.Replicas = result.Replicas{
		Desired:   int(desired),
		Updated:   int(status.UpdatedReplicas),
		Ready:     int(status.ReadyReplicas),
		Available: int(status.AvailableReplicas),
		Old:       int(max(status.Replicas-status.UpdatedReplicas, 0)),
	}
	r.Serving = status.AvailableReplicas > 0
	// The status does not say which replicas are the available ones, so assume that every old one is.
	r.Counts = &progress.Counts{UpdatedAvailable: max(min(r.Replicas.Updated, r.Replicas.Available-r.Replicas.Old), 0)}
}

// AllUpdated reports whether every desired replica is updated and available, with no old one left.
func (r *Reading) AllUpdated() bool {
	return r.Replicas.Old == 0 && r.Counts.UpdatedAvailable >= r.Replicas.Desired
}

// CountAllAsOld is for a controller that could not begin the update, so that its status describes the revision before.
func (r *Reading) CountAllAsOld() {
	r.Revision = ""
	r.Counts = nil
	r.Replicas.Old += r.Replicas.Updated
	r.Replicas.Updated = 0
}

// PauseOnDelete is for a workload with old pods whose strategy replaces none.
func (r *Reading) PauseOnDelete() {
	r.Enter(progress.Paused, "OnDelete", "the update strategy is OnDelete, so old pods stay until someone deletes them")
}
