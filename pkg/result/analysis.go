package result

import "time"

// Phase is the state of an analysis, a metric or a measurement, named as in Argo Rollouts.
type Phase string

// The phases.
const (
	PhasePending      Phase = "Pending"
	PhaseRunning      Phase = "Running"
	PhaseSuccessful   Phase = "Successful"
	PhaseFailed       Phase = "Failed"
	PhaseError        Phase = "Error"
	PhaseInconclusive Phase = "Inconclusive"
)

// Analysis is the verdict on the metrics of a run.
type Analysis struct {
	Phase   Phase    `json:"phase"`
	Message string   `json:"message,omitempty"`
	Metrics []Metric `json:"metrics"`
}

// Metric is one metric of an analysis, with its latest measurements.
type Metric struct {
	Name     string `json:"name"`
	Provider string `json:"provider"`
	Phase    Phase  `json:"phase"`
	Reason   string `json:"reason,omitempty"`
	Message  string `json:"message,omitempty"`
	// DryRun metrics are measured but never affect the verdict.
	DryRun           bool   `json:"dryRun,omitempty"`
	Query            string `json:"query,omitempty"`
	SuccessCondition string `json:"successCondition,omitempty"`
	FailureCondition string `json:"failureCondition,omitempty"`
	// Successful, Failed, Inconclusive and Errors count all measurements, kept or not.
	Successful   int           `json:"successful"`
	Failed       int           `json:"failed"`
	Inconclusive int           `json:"inconclusive"`
	Errors       int           `json:"errors"`
	Measurements []Measurement `json:"measurements"`
	// Comparison is set for a metric that holds new pods against old ones, once both have served requests.
	Comparison *Comparison `json:"comparison,omitempty"`
	// Causes say why the metric's last Job did not succeed.
	Causes []Cause `json:"causes,omitempty"`
}

// Measurement is one answer from a metric's provider.
type Measurement struct {
	Phase Phase `json:"phase"`
	// Value is written as Argo Rollouts writes it, such as "0.97" or "[0.97,0.99]".
	Value      string    `json:"value,omitempty"`
	Message    string    `json:"message,omitempty"`
	StartedAt  time.Time `json:"startedAt"`
	FinishedAt time.Time `json:"finishedAt"`
}
