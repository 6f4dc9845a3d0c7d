package result

import "time"

// Update is news from a run that is still going. Exactly one of Target, Withdrawn, Analysis, Cluster, Warning, Note
// and Log is set.
type Update struct {
	// Elapsed counts from the start of the run.
	Elapsed time.Duration
	Stage   Stage

	// Connection names the cluster. It comes with every update of a target.
	Connection *Connection
	// Target is a target that changed, with the causes known so far and no timeline. Its outcome is Progressing until it ends.
	Target *Target
	// State is what Target is doing.
	State State
	// TimeLeft is how long Target may stay in State before a limit ends it, or zero if none will.
	TimeLeft time.Duration

	// Withdrawn is a target of earlier updates that turned out to be no part of the run.
	Withdrawn *TargetRef

	Analysis *Analysis
	Cluster  *Cluster
	Warning  string
	Note     string
	// Log is one line of a pod's log, where logs are streamed.
	Log *LogLine
}

// LogLine is one line of a container's log.
type LogLine struct {
	Pod       string
	Container string
	Text      string
}

// Stage is the part of a run that is under way.
type Stage string

// The stages, in order.
const (
	StageRollout  Stage = "Rollout"
	StageAnalysis Stage = "Analysis"
	// StageSoak begins once everything has passed, if a soak was asked for.
	StageSoak Stage = "Soak"
	// StageRollback begins after a failure, if a rollback was asked for.
	StageRollback Stage = "Rollback"
)
