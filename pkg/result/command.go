package result

// ReasonNotApplied is the reason of a target whose release or deploy command had not finished.
const ReasonNotApplied = "NotApplied"

// Command describes the deploy command of a run that started one. Such a run is not safe to repeat as it is.
type Command struct {
	// Failure says how the command failed, with the end of its output. It is nil if the command succeeded, or
	// was still running at the verdict.
	Failure *Cause `json:"failure,omitempty"`
}

// Before is a target as it was before the deploy command.
type Before struct {
	// Revision is empty if the controller had not named one.
	Revision string `json:"revision"`
	// Served says that this revision was fully rolled out, with no pod that was failing.
	Served bool `json:"served"`
}
