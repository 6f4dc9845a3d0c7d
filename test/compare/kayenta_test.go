package compare

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

// This file has the rule of Kayenta's NetflixACAJudge, with the direction "increase", as the benchmark's yardstick:
// https://github.com/spinnaker/kayenta/tree/master/kayenta-judge

// kayentaQuantile is the normal quantile of its confidence of 98%.
const kayentaQuantile = 2.326348

// kayentaHigh reports whether it classifies the canary as High. An allowed ratio of 1 is its default.
func kayentaHigh(canary, baseline []float64, allowedRatio float64) bool {
	if len(canary) == 0 || len(baseline) == 0 {
		return false
	}
	low, estimate := shiftInterval(canary, baseline, kayentaQuantile)
	// It ignores the effect size if either mean is zero.
	ratioCounts := mean(canary) > 0 && mean(baseline) > 0
	return low > 0.25*math.Abs(estimate) && (!ratioCounts || mean(canary)/mean(baseline) >= allowedRatio)
}

// shiftInterval returns the lower bound of the Mann-Whitney interval for the shift, and the Hodges-Lehmann estimate.
// The rank statistic changes only at the pairwise differences, so no solver is needed.
func shiftInterval(x, y []float64, quantile float64) (low, estimate float64) {
	var differences []float64
	for _, a := range x {
		for _, b := range y {
			differences = append(differences, a-b)
		}
	}
	slices.Sort(differences)
	pairs := float64(len(differences))
	total := float64(len(x) + len(y))
	deviation := math.Sqrt(pairs / 12 * (total + 1 - (ties(x)+ties(y))/(total*(total-1))))
	rank := max(1, int(math.Ceil(pairs/2-0.5-quantile*deviation)))
	return differences[rank-1], (differences[(len(differences)-1)/2] + differences[len(differences)/2]) / 2
}

func ties(values []float64) float64 {
	sizes := map[float64]float64{}
	for _, value := range values {
		sizes[value]++
	}
	var sum float64
	for _, size := range sizes {
		sum += size*size*size - size
	}
	return sum
}

func mean(values []float64) float64 {
	var sum float64
	for _, value := range values {
		sum += value
	}
	return sum / float64(len(values))
}

func TestKayentasRuleGivesItsPublishedValues(t *testing.T) {
	low, estimate := shiftInterval([]float64{10, 20, 30, 40}, []float64{1, 2, 3, 4}, 1.959964)
	assert.Equal(t, 6.0, low)
	assert.Equal(t, 22.5, estimate)

	ones := slices.Repeat([]float64{1}, 10)
	assert.False(t, kayentaHigh(append(slices.Repeat([]float64{100}, 7), 1, 1, 1), ones, 1), "a known miss of Kayenta's")
	assert.True(t, kayentaHigh(slices.Repeat([]float64{100}, 10), ones, 1))
}
