package analysis

import (
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Event is one thing that happened in an analysis. One field is set, and none holds a secret.
// Recordings are made of these, so a field is never renamed or given a new meaning.
type Event struct {
	// Started comes first.
	Started  *Terms    `json:"started,omitempty"`
	Measured *Measured `json:"measured,omitempty"`
	// Restarted names a metric that ran alongside the rollout, and from now on measures the finished one.
	Restarted string `json:"restarted,omitempty"`
	// Reported is the whole state of a metric that a controller measures.
	Reported *result.Metric `json:"reported,omitempty"`
	// Aborted ends an analysis that cannot go on.
	Aborted *result.Verdict `json:"aborted,omitempty"`
	// Stopped says that nothing more will be measured.
	Stopped bool `json:"stopped,omitempty"`
}

// Terms are all that it takes to judge the measurements.
type Terms struct {
	Metrics []MetricTerms `json:"metrics"`
	// OnNoData is "inconclusive", "pass" or "fail".
	OnNoData string `json:"onNoData"`
	// During says that the rollout is still under way.
	During bool `json:"during,omitempty"`
}

// MetricTerms describe one metric.
type MetricTerms struct {
	Name             string `json:"name"`
	Provider         string `json:"provider"`
	Query            string `json:"query,omitempty"`
	SuccessCondition string `json:"successCondition,omitempty"`
	FailureCondition string `json:"failureCondition,omitempty"`
	DryRun           bool   `json:"dryRun,omitempty"`
	// Outlook is shown until the first measurement.
	Outlook   string          `json:"outlook,omitempty"`
	Retention int             `json:"retention"`
	Limits    template.Limits `json:"limits"`
}

// Measured is a finished measurement.
type Measured struct {
	Metric string `json:"metric"`
	result.Measurement
	// NoData marks an error that is a NaN or an empty result.
	NoData bool `json:"noData,omitempty"`
	// Last ends a metric that has no count, unless it is an error.
	Last bool `json:"last,omitempty"`
}

func (t MetricTerms) pending() result.Metric {
	return result.Metric{
		Name: t.Name, Provider: t.Provider, Phase: result.PhasePending, Message: t.Outlook, DryRun: t.DryRun, Query: t.Query,
		SuccessCondition: t.SuccessCondition, FailureCondition: t.FailureCondition, Measurements: []result.Measurement{},
	}
}
