package result

// Remedy is one step that restores a target. The gate only reports it.
type Remedy struct {
	// Action says what the step does.
	Action RemedyAction `json:"action"`
	// ToRevision is the revision that a rollback restores, as the kind's own undo command takes it.
	ToRevision string `json:"toRevision,omitempty"`
	// Pod is the pod to delete.
	Pod string `json:"pod,omitempty"`
	// Command does the step from a shell, in the cluster that was judged.
	Command string `json:"command"`
}

// RemedyAction is what a remedy does.
type RemedyAction string

// Later releases may add actions.
const (
	// RemedyResume ends a pause that would make the rollback fail.
	RemedyResume RemedyAction = "Resume"
	// RemedyRollback restores the last revision that is known to have served.
	RemedyRollback RemedyAction = "Rollback"
	// RemedyAbort returns an unfinished Argo Rollout to its stable revision.
	RemedyAbort RemedyAction = "Abort"
	// RemedyDeletePod removes a stuck pod that the rollback alone would leave in place.
	RemedyDeletePod RemedyAction = "DeletePod"
)
