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

// outageImbalance is how much worse the new pods' trouble may be and still be the same. Scrapes can split an outage
// over two steps on one side only, but a small burst on the old pods must not excuse a fault of the new ones.
const outageImbalance = 3

// sharedOutage marks the steps in which both versions were in trouble, as when a database is down. Left in, they
// would raise the old error rate and the allowance with it, and so hide a fault. Pods are scraped at different
// moments, so trouble on one side may show a step later on the other, and the steps around it are marked too.
// If that comes to most of the time, it is no exception, and none is marked.
func sharedOutage(newer, older Side) map[int]bool {
	marked := map[int]bool{}
	newTrouble := trouble(newer)
	oldTrouble := trouble(older)
	for step := range oldTrouble {
		from := max(step-1, 0)
		to := min(step+2, newer.Len())
		worstNew := slices.Max(newTrouble[from:to])
		if oldTrouble[step] > 0 && worstNew > 0 && worstNew <= outageImbalance*slices.Max(oldTrouble[from:to]) {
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

// trouble is zero for a calm step. Otherwise it is by how many times the step exceeds outageErrors or outageSlowdown.
func trouble(side Side) []float64 {
	steps := side.Steps()
	usualErrors := median(ServerErrors, steps)
	usualLatency := median(MeanLatency, steps)
	sizes := make([]float64, len(steps))
	for i, step := range steps {
		expected := usualErrors * step.Requests
		excess := step.ServerErrors - expected
		if excess > outageErrors*step.Requests && excess > outageDeviations*math.Sqrt(expected+1) {
			sizes[i] = excess / (outageErrors * step.Requests)
		}
		if slow := outageSlowdown * usualLatency * step.Timed; slow > 0 && step.Seconds > slow {
			sizes[i] = max(sizes[i], step.Seconds/slow)
		}
	}
	return sizes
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
