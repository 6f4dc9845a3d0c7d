package judge

import (
	"cmp"
	"math"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

var (
	usualAllowance = Allowance{Errors: 0.005, Latency: 0.25}
	usualBounds    = []float64{0.025, 0.05, 0.1, 0.25, 0.5, 1, math.Inf(1)}
)

// load is the traffic of one pod in one step, with log-normal durations.
type load struct {
	requests float64
	errors   float64
	median   float64
	spread   float64
}

func sideOf(pods, steps int, edit func(pod, step int, l *load)) Side {
	side := Side{Pods: pods, Bounds: usualBounds, Rows: make([][]Counts, pods)}
	for pod := range pods {
		for step := range steps {
			l := load{requests: 1000, errors: 0.001, median: 0.06, spread: 0.5}
			if edit != nil {
				edit(pod, step, &l)
			}
			counts := Counts{Requests: l.requests, ServerErrors: l.requests * l.errors, Timed: l.requests}
			counts.Seconds = l.requests * l.median * math.Exp(l.spread*l.spread/2)
			var below float64
			for _, bound := range usualBounds {
				upTo := l.requests * math.Erfc(-math.Log(bound/l.median)/l.spread/math.Sqrt2) / 2
				counts.Buckets = append(counts.Buckets, upTo-below)
				below = upTo
			}
			side.Rows[pod] = append(side.Rows[pod], counts)
		}
	}
	return side
}

func TestVerdicts(t *testing.T) {
	always := func(edit func(*load)) func(int, int, *load) { return func(_, _ int, l *load) { edit(l) } }
	during := func(from, until int, errors, otherwise float64) func(int, int, *load) {
		return func(_, step int, l *load) {
			l.errors = otherwise
			if step >= from && step < until {
				l.errors = errors
			}
		}
	}
	tight := func(median float64) func(int, int, *load) {
		return always(func(l *load) { *l = load{requests: 1000, median: median, spread: 0.001} })
	}
	few := always(func(l *load) { l.requests = 1 })
	for name, c := range map[string]struct {
		measure      Measure
		newer, older func(pod, step int, l *load)
		steps        int
		probeRate    float64
		want         Verdict
	}{
		"the same":                        {want: Within},
		"errors up within the allowance":  {newer: during(0, 0, 0, 0.004), want: Within},
		"errors up by the allowance":      {newer: during(0, 0, 0, 0.006), want: TooCloseToCall},
		"errors up beyond it":             {newer: during(0, 0, 0, 0.02), want: Worse},
		"half of a high rate is allowed":  {newer: during(0, 0, 0, 0.12), older: during(0, 0, 0, 0.1), want: Within},
		"two steps are no evidence":       {newer: during(0, 0, 0, 0.5), steps: 2, want: NotEnoughTraffic},
		"one burst is no failure":         {newer: during(0, 2, 0.3, 0.001), steps: 3, want: TooCloseToCall},
		"a fault that sets in late":       {newer: during(12, 18, 0.03, 0.001), want: Worse},
		"an outage of both":               {newer: during(5, 8, 0.5, 0.001), older: during(6, 9, 0.4, 0.001), want: Within},
		"an outage hides no fault":        {newer: during(5, 8, 0.5, 0.02), older: during(5, 8, 0.5, 0.001), want: Worse},
		"a small burst excuses no outage": {newer: during(5, 8, 0.5, 0.001), older: during(6, 7, 0.02, 0.001), want: TooCloseToCall},
		"one pod that keeps failing": {want: Worse, newer: func(pod, _ int, l *load) {
			l.errors = 0.1 * float64(pod)
		}},
		"a few requests":  {newer: few, older: few, want: NotEnoughTraffic},
		"no new requests": {newer: always(func(l *load) { l.requests = 0 }), want: NotEnoughTraffic},
		"only probes in the end": {probeRate: 0.3, want: NotEnoughTraffic, newer: func(_, step int, l *load) {
			if step >= 6 {
				l.requests = 9
			}
		}},
		"no more than probes":        {probeRate: 20, want: NotEnoughTraffic},
		"a little slower":            {measure: MeanLatency, newer: always(func(l *load) { l.median *= 1.1 }), want: Within},
		"much slower":                {measure: MeanLatency, newer: always(func(l *load) { l.median *= 1.7 }), want: Worse},
		"a longer tail":              {measure: TailLatency, newer: always(func(l *load) { l.spread = 1 }), want: Worse},
		"a small step over a bound":  {measure: TailLatency, newer: tight(0.26), older: tight(0.24), want: TooCloseToCall},
		"a tail beyond every bucket": {measure: TailLatency, newer: tight(50), older: tight(0.9), want: TooCloseToCall},
	} {
		steps := cmp.Or(c.steps, 18)
		evidence := Evidence{New: sideOf(2, steps, c.newer), Old: sideOf(2, steps, c.older), Alongside: true, Step: 30 * time.Second, ProbeRate: c.probeRate}
		finding := Judge(c.measure, evidence, usualAllowance)
		assert.Equal(t, c.want, finding.Verdict, "%s: %+v", name, finding)
	}
}

func TestTheTimeThatItAsksForIsEnough(t *testing.T) {
	quiet := func(_, _ int, l *load) { *l = load{requests: 10, median: 0.06, spread: 0.5} }
	after := func(steps int) Finding {
		return Judge(ServerErrors, Evidence{New: sideOf(1, steps, quiet), Old: sideOf(1, steps, quiet), Step: time.Second}, usualAllowance)
	}
	finding := after(18)
	assert.Equal(t, NotEnoughTraffic, finding.Verdict)
	assert.Equal(t, Within, after(int(math.Ceil(18*finding.Longer))).Verdict)
}

func TestThePercentileOfLogNormalDurationsIsExact(t *testing.T) {
	side := sideOf(1, 100, nil)
	tail, _ := TailLatency.Value(side.Total(), side.Bounds)
	assert.InEpsilon(t, 0.06*math.Exp(1.644854*0.5), tail, 0.005)
}

func TestStudentsQuantileMatchesTheTables(t *testing.T) {
	assert.InDelta(t, 2.228, studentQuantile(0.025, 10), 0.001)
	assert.InDelta(t, 3.355, studentQuantile(0.005, 8), 0.001)
}
