package verdict

import "github.com/rollout-gate/rollout-gate/pkg/result"

// Event is one thing that happened in an analysis. One field is set, and none holds a secret.
type Event struct {
	// Started comes first.
	Started  *Spec     `json:"started,omitempty"`
	Measured *Measured `json:"measured,omitempty"`
	// Restarted names a metric that ran alongside the rollout, and from now on measures the finished one.
	Restarted string `json:"restarted,omitempty"`
	// Reported is the whole state of a metric that a controller measures, or that compares new pods with old.
	Reported *result.Metric `json:"reported,omitempty"`
	// Aborted ends an analysis that cannot go on.
	Aborted *result.Verdict `json:"aborted,omitempty"`
	// Stopped says that nothing more will be measured.
	Stopped bool `json:"stopped,omitempty"`
}

// The values of [Spec.OnNoData].
const (
	NoDataInconclusive = "inconclusive"
	NoDataPass         = "pass"
	NoDataFail         = "fail"
)

// Spec holds all that it takes to judge the measurements.
type Spec struct {
	Metrics []MetricSpec `json:"metrics"`
	// OnNoData says how a metric ends whose query keeps returning NaN or nothing.
	OnNoData string `json:"onNoData"`
	// During says that the rollout is still under way.
	During bool `json:"during,omitempty"`
}

// MetricSpec describes one metric.
type MetricSpec struct {
	Name             string `json:"name"`
	Provider         string `json:"provider"`
	Query            string `json:"query,omitempty"`
	SuccessCondition string `json:"successCondition,omitempty"`
	FailureCondition string `json:"failureCondition,omitempty"`
	DryRun           bool   `json:"dryRun,omitempty"`
	// PendingMessage is shown until the first measurement.
	PendingMessage string `json:"outlook,omitempty"`
	// Retention is how many measurements are kept.
	Retention int    `json:"retention"`
	Limits    Limits `json:"limits"`
}

// Pending returns the report of the metric before its first measurement.
func (m MetricSpec) Pending() result.Metric {
	return result.Metric{
		Name:             m.Name,
		Provider:         m.Provider,
		Phase:            result.PhasePending,
		Message:          m.PendingMessage,
		DryRun:           m.DryRun,
		Query:            m.Query,
		SuccessCondition: m.SuccessCondition,
		FailureCondition: m.FailureCondition,
		Measurements:     []result.Measurement{},
	}
}

// Limits decide a metric from its measurements.
type Limits struct {
	// Count is zero for a metric that goes on until it is ended.
	Count int `json:"count"`
	// Failures is -1 where any number is tolerated.
	Failures          int `json:"failureLimit"`
	Inconclusive      int `json:"inconclusiveLimit"`
	ConsecutiveErrors int `json:"consecutiveErrorLimit"`
	// ConsecutiveSuccesses is zero where no run of successes is needed.
	ConsecutiveSuccesses int `json:"consecutiveSuccessLimit"`
}

// DefaultConsecutiveErrors is the consecutiveErrorLimit of a metric that sets none, as in Argo Rollouts.
const DefaultConsecutiveErrors = 4

// Endless reports whether the metric has an interval and no count.
func (l Limits) Endless() bool { return l.Count == 0 }

// Measured is a finished measurement.
type Measured struct {
	Metric string `json:"metric"`
	result.Measurement
	// NoData marks an error that is a NaN or an empty result.
	NoData bool `json:"noData,omitempty"`
	// Permanent marks an error that no retry can fix.
	Permanent bool `json:"permanent,omitempty"`
	// Last ends a metric that has no count, unless it is an error.
	Last bool `json:"last,omitempty"`
	// Causes say why a Job did not succeed. Its log text appears here and in no message.
	Causes []result.Cause `json:"causes,omitempty"`
}
