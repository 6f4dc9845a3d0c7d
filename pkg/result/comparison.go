package result

import "time"

// ProviderCompare is the provider of the metrics that hold new pods against old ones.
const ProviderCompare = "compare"

// Comparison holds one measure of the new pods against the same measure of the old ones.
type Comparison struct {
	// Source names the metrics that were read.
	Source   string   `json:"source"`
	Baseline Baseline `json:"baseline"`
	// Unit is that of Old, New and the series. An increase of UnitPercent is in percentage points, and one of
	// UnitSeconds is in percent of Old.
	Unit Unit    `json:"unit"`
	Old  float64 `json:"old"`
	New  float64 `json:"new"`
	// Increase is negative where the new pods do better. The metric fails if Low is above Allowed, and can pass if
	// High is not.
	Increase    Interval `json:"increase"`
	Allowed     float64  `json:"allowed"`
	OldRequests int      `json:"oldRequests"`
	NewRequests int      `json:"newRequests"`
	// NeededSeconds is about how long an inconclusive comparison would have to be. It is zero if no time would do.
	NeededSeconds float64 `json:"neededSeconds,omitempty"`
	// OldSeries and NewSeries have a point for each step in which there were requests.
	OldSeries []Point `json:"oldSeries"`
	NewSeries []Point `json:"newSeries"`
}

// Baseline says when the old pods were measured.
type Baseline string

// The baselines.
const (
	// BaselineAlongside is the same minutes as the new pods.
	BaselineAlongside Baseline = "Alongside"
	// BaselineBefore is their last stretch before the rollout.
	BaselineBefore Baseline = "Before"
)

// Unit is what a comparison measures in.
type Unit string

// The units.
const (
	UnitPercent Unit = "percent"
	UnitSeconds Unit = "seconds"
)

// Interval is an estimate, with the range in which chance leaves the true value.
type Interval struct {
	Estimate float64 `json:"estimate"`
	Low      float64 `json:"low"`
	High     float64 `json:"high"`
}

// Point is a value over the step that ended at a time.
type Point struct {
	At    time.Time `json:"at"`
	Value float64   `json:"value"`
}

// The reasons of a comparison's metrics. The first two are also reasons of a run.
const (
	ReasonNotEnoughTraffic = "NotEnoughTraffic"
	ReasonTooCloseToCall   = "TooCloseToCall"
	// ReasonWorse is a metric on which the new pods are worse than is allowed.
	ReasonWorse = "Worse"
	// ReasonSkipped is a metric that passes because there is nothing to compare, as in a first revision.
	ReasonSkipped = "Skipped"
)
