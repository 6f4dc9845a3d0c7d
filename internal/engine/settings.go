package engine

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Settings are all that decides a run besides its inputs.
type Settings struct {
	StartedAt time.Time
	// Connection names the cluster. It is nil for a run that needs none.
	Connection *result.Connection
	// Destination names the cluster in which the members of releases that deploy elsewhere are read, or is nil.
	Destination *result.Connection
	Targets     []workload.Target
	Skipped     []result.Skipped
	Warnings    []string
	// NoMatch is the message for a run that turns out to have nothing to follow.
	NoMatch string

	// Stages is the run's plan. It has at least one stage.
	Stages []Stage
	Policy progress.Policy
	// Once judges the targets as they are, with no waiting.
	Once          bool
	KeepGoing     bool
	Timeout       time.Duration
	OutageTimeout time.Duration

	LogLines int
	// EarlyCauses reads events and crash logs while the targets are still followed.
	EarlyCauses bool
	// StreamLogs asks for the logs of Jobs and of new pods that are not ready.
	StreamLogs bool
}

// Input is one thing that happened. Exactly one field is set.
type Input struct {
	Observed *kube.Observation
	// Found answers [Requests.FindTargets].
	Found *Found
	// Classified answers [Requests.Classify].
	Classified *[]workload.Treatment
	// CommandEnded follows [Requests.StartCommand].
	CommandEnded *CommandEnd
	Analysis     *verdict.Event
	// Promoted answers [Requests.Promote].
	Promoted bool
	// NotPromoted comes with Promoted, and has the UID of each target whose promotion was refused.
	NotPromoted *[]string
	// Behind says that the driver has been unable to keep up for [LagLimit], or that it has caught up again.
	Behind *bool
	// Stop ends the run with this verdict, as a signal does.
	Stop *result.Verdict
}

// Found is what a search for targets turned up.
type Found struct {
	Targets  []workload.Target
	Skipped  []result.Skipped
	Warnings []string
}

// Requests are what the driver is to do, in the order of the fields.
type Requests struct {
	// Joined are the targets that have become part of the run.
	Joined []workload.Target
	// Variables are for the redactor, since the text that follows may quote their values.
	Variables  []Variable
	Updates    []result.Update
	Milestones []result.Milestone

	Drop   []kube.Query
	Fetch  []kube.Query
	Follow []kube.Query
	// StopLogs and StartLogs name logs to stream. Their lines go to the user and not to the engine.
	StopLogs  []kube.Query
	StartLogs []kube.Query

	// Classify asks what to do with the members of releases. Only the kind and the cluster are set.
	Classify []workload.Treatment
	// StartCommand runs the deploy command.
	StartCommand bool
	// Promote asks for these pauses to be ended.
	Promote []Promotion
	// FindTargets asks for one more search for the targets.
	FindTargets bool
	// StartAnalysis ends any earlier analysis, and starts one.
	StartAnalysis *verdict.Subject
	// RolloutDone is to be passed on to the analysis. It describes the targets as the rollout has left them.
	RolloutDone *verdict.Subject
}

// Variable is an environment variable of a workload's container.
type Variable struct {
	Name  string
	Value string
}
