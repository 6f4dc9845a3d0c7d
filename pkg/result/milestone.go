package result

import "time"

// Milestone is a turning point of a run that is still going. Every milestone is delivered, in order, so a
// program can base decisions on them. An [Update] is only for display.
type Milestone struct {
	// Kind says what happened.
	Kind MilestoneKind
	// Elapsed counts from the start of the run.
	Elapsed time.Duration
	// Targets holds every target as it stands when the soak starts, and the one that failed for MilestoneTargetFailed.
	Targets []Target
}

// MilestoneKind names a turning point.
type MilestoneKind string

// Later releases may add kinds.
const (
	// MilestoneClockStopped says that the run now waits only for a person, for admission or for the API server.
	MilestoneClockStopped MilestoneKind = "ClockStopped"
	// MilestoneClockResumed ends such a wait.
	MilestoneClockResumed MilestoneKind = "ClockResumed"
	// MilestoneAnalysisStarted says that the rollout has passed and the analysis decides next.
	MilestoneAnalysisStarted MilestoneKind = "AnalysisStarted"
	// MilestoneSoakStarted says that everything has passed and only the soak remains.
	MilestoneSoakStarted MilestoneKind = "SoakStarted"
	// MilestoneTargetFailed says that the run can no longer pass, though it may go on following other targets.
	MilestoneTargetFailed MilestoneKind = "TargetFailed"
)
