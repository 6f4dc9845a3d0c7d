package words

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Comparison says in one sentence what a comparison found.
func Comparison(c *result.Comparison) string {
	return fmt.Sprintf("%s against %s %s: %s, where %s is allowed",
		Amount(c.New, c.Unit), Amount(c.Old, c.Unit), Baseline(c), Increase(c), Allowed(c))
}

// Baseline says when the old pods were measured.
func Baseline(c *result.Comparison) string {
	if c.Baseline == result.BaselineAlongside {
		return "on the old pods alongside"
	}
	return "before the rollout"
}

// Increase is the difference with its interval, such as "+3.9 points (+3.1 to +4.2)".
func Increase(c *result.Comparison) string {
	return fmt.Sprintf("%s (%s to %s)", increase(c.Increase.Estimate, c.Unit), signed(c.Increase.Low), signed(c.Increase.High))
}

// Allowed is the largest increase that passes.
func Allowed(c *result.Comparison) string { return increase(c.Allowed, c.Unit) }

func increase(value float64, unit result.Unit) string {
	if unit == result.UnitPercent {
		return signed(value) + " points"
	}
	return signed(value) + "%"
}

// Amount is a share or a duration, such as "0.12%" or "48ms".
func Amount(value float64, unit result.Unit) string {
	switch {
	case unit == result.UnitPercent:
		return short(value) + "%"
	case value < 1:
		return short(value*1000) + "ms"
	default:
		return short(value) + "s"
	}
}

func signed(value float64) string {
	if value < 0 && short(-value) != "0" {
		return short(value)
	}
	return "+" + short(math.Abs(value))
}

// short keeps about three digits, and at most two decimals.
func short(value float64) string {
	scale := 100.0
	switch size := math.Abs(value); {
	case size >= 100:
		scale = 1
	case size >= 10:
		scale = 10
	}
	return strconv.FormatFloat(math.Round(value*scale)/scale, 'f', -1, 64)
}

// Evidence says what a comparison rests on.
func Evidence(c *result.Comparison) string {
	return fmt.Sprintf("%d requests against %d %s, by %s", c.NewRequests, c.OldRequests, Baseline(c), c.Source)
}

// ComparisonCharts draws each version in at most width bars, on one scale from zero to the limit or beyond.
func ComparisonCharts(c *result.Comparison, width int) (older, newer string) {
	oldValues := condense(c.OldSeries, width)
	newValues := condense(c.NewSeries, width)
	highest := slices.Max(slices.Concat(oldValues, newValues, []float64{Limit(c), math.SmallestNonzeroFloat64}))
	bars := []rune("▁▂▃▄▅▆▇█")
	draw := func(values []float64) string {
		chart := make([]rune, len(values))
		for i, value := range values {
			chart[i] = bars[int(math.Round(max(value, 0)/highest*float64(len(bars)-1)))]
		}
		return string(chart)
	}
	return draw(oldValues), draw(newValues)
}

// Limit is the highest value that the new pods are allowed.
func Limit(c *result.Comparison) float64 {
	if c.Unit == result.UnitPercent {
		return c.Old + c.Allowed
	}
	return c.Old * (1 + c.Allowed/100)
}

// condense averages a series down to at most that many values.
func condense(series []result.Point, count int) []float64 {
	values := make([]float64, min(count, len(series)))
	for i := range values {
		part := series[i*len(series)/len(values) : (i+1)*len(series)/len(values)]
		for _, point := range part {
			values[i] += point.Value / float64(len(part))
		}
	}
	return values
}
