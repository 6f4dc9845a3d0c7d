package record

import (
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

type wireComparison struct {
	Source        string      `json:"source"`
	Baseline      string      `json:"baseline"`
	Unit          string      `json:"unit"`
	Old           float64     `json:"old"`
	New           float64     `json:"new"`
	Increase      float64     `json:"increase"`
	Low           float64     `json:"low"`
	High          float64     `json:"high"`
	Allowed       float64     `json:"allowed"`
	OldRequests   int         `json:"oldRequests"`
	NewRequests   int         `json:"newRequests"`
	NeededSeconds float64     `json:"neededSeconds,omitempty"`
	OldSeries     []wirePoint `json:"oldSeries"`
	NewSeries     []wirePoint `json:"newSeries"`
}

type wirePoint struct {
	At    time.Time `json:"at"`
	Value float64   `json:"value"`
}

func convertComparison(c converter, wire *wireComparison, own *result.Comparison) {
	text(c, &wire.Source, &own.Source)
	constant(c, &wire.Baseline, &own.Baseline)
	constant(c, &wire.Unit, &own.Unit)
	plain(c, &wire.Increase, &own.Increase.Estimate)
	plain(c, &wire.Low, &own.Increase.Low)
	plain(c, &wire.High, &own.Increase.High)
	plain(c, &wire.Old, &own.Old)
	plain(c, &wire.New, &own.New)
	plain(c, &wire.Allowed, &own.Allowed)
	plain(c, &wire.OldRequests, &own.OldRequests)
	plain(c, &wire.NewRequests, &own.NewRequests)
	plain(c, &wire.NeededSeconds, &own.NeededSeconds)
	list(c, &wire.OldSeries, &own.OldSeries, convertPoint)
	list(c, &wire.NewSeries, &own.NewSeries, convertPoint)
}

func convertPoint(c converter, wire *wirePoint, own *result.Point) {
	plain(c, &wire.At, &own.At)
	plain(c, &wire.Value, &own.Value)
}
