package result

import "time"

// Action is one thing that the gate did to a target, tried to do, or refused to do.
type Action struct {
	Action ActionKind `json:"action"`
	Target TargetRef  `json:"target"`
	// ToRevision is the revision that a rollback or an abort goes back to.
	ToRevision string        `json:"toRevision,omitempty"`
	Outcome    ActionOutcome `json:"outcome"`
	Message    string        `json:"message"`
	// Serving says whether any replica was available afterwards. It is nil where the gate did not look.
	Serving *bool `json:"serving,omitempty"`
}

// ActionKind says what an action does.
type ActionKind string

// Later releases may add kinds.
const (
	// ActionRollback restores an earlier pod template, or an earlier revision of a Helm release.
	ActionRollback ActionKind = "Rollback"
	// ActionAbort returns an unfinished Argo Rollout to its stable revision.
	ActionAbort ActionKind = "Abort"
	// ActionPromote ends one pause of an Argo Rollout.
	ActionPromote ActionKind = "Promote"
)

// ActionOutcome is how an action ended.
type ActionOutcome string

const (
	// ActionDone says that the action took effect. For a rollback or an abort, the earlier revision was seen to serve.
	ActionDone ActionOutcome = "Done"
	// ActionFailed says that the action did not reach its end. The message says whether anything was written.
	ActionFailed ActionOutcome = "Failed"
	// ActionRefused says that the gate chose to write nothing.
	ActionRefused ActionOutcome = "Refused"
	// ActionPlanned is for a dry run, and says that the gate would act.
	ActionPlanned ActionOutcome = "Planned"
)

// The reasons of runs that an action decided.
const (
	ReasonRolledBack      = "RolledBack"
	ReasonRollbackPlanned = "RollbackPlanned"
	ReasonRollbackFailed  = "RollbackFailed"
	ReasonRollbackRefused = "RollbackRefused"
	ReasonCannotAct       = "CannotAct"
)

// RollbackOutcome sums up the run's rollbacks and aborts by the worst of them. It is empty if there were none.
func (r Result) RollbackOutcome() ActionOutcome {
	for _, outcome := range []ActionOutcome{ActionFailed, ActionRefused, ActionPlanned, ActionDone} {
		for _, action := range r.Actions {
			if action.Action != ActionPromote && action.Outcome == outcome {
				return outcome
			}
		}
	}
	return ""
}

// Undo is what a rollback of the run would do with one target.
type Undo struct {
	Method UndoMethod `json:"method"`
	// Message says why a target is refused or left alone.
	Message string `json:"message,omitempty"`
	// Release is the Helm release that goes back. For an abort, it is the release that owns the Rollout.
	Release *TargetRef `json:"release,omitempty"`
	// Generation and From say what was judged, so that a later deploy is not overwritten.
	Generation int64        `json:"generation,omitempty"`
	From       HistoryEntry `json:"from,omitzero"`
	To         HistoryEntry `json:"to,omitzero"`
	// Workload is the revision that was judged of a workload that Helm owns. Generation is then that workload's.
	Workload HistoryEntry `json:"workload,omitzero"`
}

// UndoMethod is how a target goes back.
type UndoMethod string

// Later releases may add methods.
const (
	// UndoTemplate restores the pod template from the workload's history.
	UndoTemplate UndoMethod = "Template"
	// UndoAbort aborts an Argo Rollout.
	UndoAbort UndoMethod = "Abort"
	// UndoHelm runs `helm rollback`.
	UndoHelm UndoMethod = "Helm"
	// UndoRefuse is for a target that should go back, but that the gate will not touch.
	UndoRefuse UndoMethod = "Refuse"
	// UndoLeaveAlone is for a target that need not go back, or that goes back with its release.
	UndoLeaveAlone UndoMethod = "LeaveAlone"
)

// HistoryEntry is one revision in the history of a workload or a Helm release.
type HistoryEntry struct {
	// Name is that of the ReplicaSet or ControllerRevision. It is empty for a Helm release.
	Name string `json:"name,omitempty"`
	// Revision is its number.
	Revision  string    `json:"revision,omitempty"`
	CreatedAt time.Time `json:"createdAt,omitzero"`
}
