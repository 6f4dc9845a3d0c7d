package judge

import (
	"math"
	"slices"
)

// A step is troubled if its errors are up by outageErrors and by far more than chance, or its latency by outageSlowdown.
const (
	outageErrors     = 0.01
	outageDeviations = 4
	outageSlowdown   = 2
)

// sharedOutage marks the steps in which both versions were in trouble, as when a database is down. Left in, they
// would raise the old error rate and the allowance with it, and so hide a fault. Pods are scraped at different
// moments, so trouble on one side may show a step later on the other, and the steps around it are marked too.
// If that comes to most of the time, it is no exception, and none is marked.
func sharedOutage(newer, older Side) map[int]bool {
	marked := map[int]bool{}
	troubledNew := troubledSteps(newer)
	for step, troubled := range troubledSteps(older) {
		from := max(step-1, 0)
		to := min(step+2, newer.Len())
		if troubled && slices.Contains(troubledNew[from:to], true) {
			for i := from; i < to; i++ {
				marked[i] = true
			}
		}
	}
	if 2*len(marked) > newer.Len() {
		return nil
	}
	return marked
}

func troubledSteps(side Side) []bool {
	steps := side.Steps()
	usualErrors := median(ServerErrors, steps)
	usualLatency := median(MeanLatency, steps)
	troubled := make([]bool, len(steps))
	for i, step := range steps {
		expected := usualErrors * step.Requests
		excess := step.ServerErrors - expected
		failing := excess > outageErrors*step.Requests && excess > outageDeviations*math.Sqrt(expected+1)
		slow := step.Seconds > outageSlowdown*usualLatency*step.Timed
		troubled[i] = failing || slow
	}
	return troubled
}

func median(measure Measure, steps []Counts) float64 {
	var values []float64
	for _, step := range steps {
		if value, measured := measure.Value(step, nil); measured {
			values = append(values, value)
		}
	}
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[(len(values)-1)/2]
}
