// Package result defines what a run of the gate reports: the result document, its outcomes and their exit codes.
//
// Fields are only ever added. Strings that come from the cluster are unescaped, so escape them for wherever
// they are shown.
package result

import "time"

// SchemaVersion is the version of the result document.
const SchemaVersion = 1

// Result is the verdict on a whole run.
type Result struct {
	SchemaVersion int `json:"schemaVersion"`
	Verdict
	ExitCode        int       `json:"exitCode"`
	StartedAt       time.Time `json:"startedAt"`
	FinishedAt      time.Time `json:"finishedAt"`
	DurationSeconds float64   `json:"durationSeconds"`
	Warnings        []string  `json:"warnings"`
	Targets         []Target  `json:"targets"`
	// Skipped lists the objects that a manifest or selector matched but that were not followed.
	Skipped  []Skipped `json:"skipped,omitempty"`
	Analysis *Analysis `json:"analysis,omitempty"`
	Clusters []Cluster `json:"clusters,omitempty"`
	// Command is set where the run started a deploy command. A fleet reports its commands by cluster.
	Command *Command `json:"command,omitempty"`
	// Actions are what the gate did about the verdict, or refused to do.
	Actions []Action `json:"actions,omitempty"`
	// Culprit is the target that decided a run that did not pass. It is nil where no target did.
	Culprit *TargetRef `json:"culprit,omitempty"`
	// Cluster is the cluster that was judged. It is nil for a fleet, and for a run that needed none.
	Cluster *Connection `json:"cluster,omitempty"`
}

// Passed reports whether the pipeline may go on. That is so for Succeeded, and for a pause that was accepted.
func (r Result) Passed() bool {
	return r.ExitCode == 0 && (r.Outcome == Succeeded || r.Outcome == Paused)
}

// Connection names a cluster, and holds no credential.
type Connection struct {
	// Context is the kubeconfig context. It is empty where none was used, as inside a pod.
	Context string `json:"context,omitempty"`
	// Server is the API server's address.
	Server string `json:"server"`
	// Kubeconfig is the kubeconfig file, unless it is the one that kubectl reads by default.
	Kubeconfig string `json:"kubeconfig,omitempty"`
	// ServerOverridden says that Server was given by itself, and so does not follow from Context.
	ServerOverridden bool `json:"serverOverridden,omitempty"`
}

// New returns a result with the verdict's usual exit code and no targets.
func New(verdict Verdict, started, finished time.Time) Result {
	return Result{
		SchemaVersion:   SchemaVersion,
		Verdict:         verdict,
		ExitCode:        verdict.Outcome.ExitCode(),
		StartedAt:       started.UTC().Truncate(time.Millisecond),
		FinishedAt:      finished.UTC().Truncate(time.Millisecond),
		DurationSeconds: finished.Sub(started).Round(time.Millisecond).Seconds(),
		Warnings:        []string{},
		Targets:         []Target{},
	}
}

// Skipped is an object that was left out, and why.
type Skipped struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	Reason    string `json:"reason"`
}

// ClusterStatus is how far a release has come in one cluster of a fleet.
type ClusterStatus string

// The cluster statuses, named as in Open Cluster Management.
const (
	ClusterToApply     ClusterStatus = "ToApply"
	ClusterProgressing ClusterStatus = "Progressing"
	ClusterSucceeded   ClusterStatus = "Succeeded"
	ClusterFailed      ClusterStatus = "Failed"
	ClusterTimeOut     ClusterStatus = "TimeOut"
	ClusterSkip        ClusterStatus = "Skip"
)

// Cluster is the verdict on one cluster of a fleet.
type Cluster struct {
	Name   string        `json:"name"`
	Group  string        `json:"group"`
	Status ClusterStatus `json:"status"`
	// Outcome, Reason and Message are absent for a cluster that was never started.
	Outcome         Outcome  `json:"outcome,omitempty"`
	Reason          string   `json:"reason,omitempty"`
	Message         string   `json:"message,omitempty"`
	DurationSeconds float64  `json:"durationSeconds"`
	Targets         []Target `json:"targets"`
	// Causes are those that belong to no target, such as a deploy command that failed.
	Causes   []Cause   `json:"causes,omitempty"`
	Analysis *Analysis `json:"analysis,omitempty"`
}
