package judge

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// These say how much two runs of the same version are taken to differ before any data says more.
const (
	// usualPodSpread is the relative standard deviation between pods. It weighs as much as usualPods observed ones.
	usualPodSpread = 0.05
	usualPods      = 3
	// usualLatencyDrift and usualErrorDrift are the relative change from one stretch of time to the next.
	usualLatencyDrift = 0.04
	usualErrorDrift   = 0.15
)

const (
	// driftParts is how many parts of the old pods' stretch are held against each other to see it drift.
	driftParts = 3
	// maxCorrelation caps an estimate that a few steps make unreliable, and that a fault's onset inflates.
	maxCorrelation = 0.6
	// countingSteps is what the known noise of counting adds to the degrees of freedom of the observed noise.
	countingSteps = 6
)

// difference is the new level less the old one, with the variances that chance alone gives it.
type difference struct {
	estimate float64
	// passing is the noise that more time averages away.
	passing float64
	// lasting is the noise that stays however long the pods are watched: between pods, and between then and now.
	lasting float64
	// steps is how many independent observations passing rests on.
	steps int
}

// margin is how far chance may have moved the estimate, given the risk of being wrong about the passing noise.
func (d difference) margin(passingRisk float64) float64 {
	passing := studentQuantile(passingRisk, float64(d.steps-1+countingSteps)) * math.Sqrt(d.passing)
	lasting := mathext.NormalQuantile(1-lastingRisk) * math.Sqrt(d.lasting)
	return math.Hypot(passing, lasting)
}

// longer is the difference as it would be after watching that many times as long.
func (d difference) longer(factor float64) difference {
	d.passing /= factor
	d.steps = int(float64(d.steps) * factor)
	return d
}

func square(x float64) float64 { return x * x }

// studentQuantile is the value that Student's t exceeds with that probability.
func studentQuantile(risk, freedom float64) float64 {
	x := mathext.InvRegIncBeta(freedom/2, 0.5, 2*risk)
	return math.Sqrt(freedom * (1 - x) / x)
}

// sample is one side, added up for one measure.
type sample struct {
	measure Measure
	side    Side
	steps   []Counts
	total   Counts
	level   float64
}

func newSample(measure Measure, side Side) sample {
	s := sample{measure: measure, side: side, steps: side.Steps()}
	s.total = sum(s.steps)
	s.level = measure.level(s.total, side.Bounds)
	return s
}

func (s sample) size() float64 { return s.measure.Size(s.total) }

// observations counts the steps of the busiest row, since steps that are shorter than the scrape interval add none.
func (s sample) observations() int {
	most := 0
	for _, row := range s.side.Rows {
		most = max(most, len(s.filled(row)))
	}
	return most
}

// span counts the steps from the first with requests to the last.
func (s sample) span() int {
	first := slices.IndexFunc(s.steps, s.measure.holds)
	last := len(s.steps) - 1
	for !s.measure.holds(s.steps[last]) {
		last--
	}
	return last - first + 1
}

func (s sample) filled(parts []Counts) []Counts {
	return slices.DeleteFunc(slices.Clone(parts), func(part Counts) bool { return !s.measure.holds(part) })
}

// pull is how much a part moves the level.
func (s sample) pull(part Counts) float64 {
	rest := s.total.without(part)
	if !s.measure.holds(part) || !s.measure.holds(rest) {
		return 0
	}
	return s.level - s.measure.level(rest, s.side.Bounds)
}

func (s sample) pulls(parts []Counts) []float64 {
	var pulls []float64
	for _, part := range s.filled(parts) {
		pulls = append(pulls, s.pull(part))
	}
	return pulls
}

// countingNoise is the variance that so many requests alone give, at that level. Two more errors than were seen
// keep a few flawless requests from looking certain. For latency it takes durations to spread by half their mean.
func (m Measure) countingNoise(level, size float64) float64 {
	if !m.IsShare() {
		return 0.25 / size
	}
	share := (level*size + 2) / (size + 4)
	return share * (1 - share) / size
}

// podNoise is the variance that comes from having these pods rather than others.
func (s sample) podNoise() float64 {
	usual := usualPodSpread * usualPodSpread / float64(max(s.side.Pods, 1))
	if s.measure.IsShare() {
		// One pod that keeps failing requests is a fault of the release, so what is observed excuses nothing.
		return usual * s.level * s.level
	}
	var rows []Counts
	for _, row := range s.side.Rows {
		rows = append(rows, sum(row))
	}
	pulls := s.pulls(rows)
	observed := float64(len(pulls) - 1)
	return (usualPods*usual + observed*jackknife(pulls)) / (usualPods + observed)
}

// driftNoise is the variance of the level from this stretch of time to a later one.
func (s sample) driftNoise() float64 {
	if s.measure.IsShare() {
		return square(usualErrorDrift * s.level)
	}
	steps := s.filled(s.steps)
	var parts []Counts
	for i := range driftParts {
		parts = append(parts, sum(steps[i*len(steps)/driftParts:(i+1)*len(steps)/driftParts]))
	}
	return max(usualLatencyDrift*usualLatencyDrift, driftParts*jackknife(s.pulls(parts)))
}

// subtract compares two samples that both hold requests. Alongside, each step of one is held against the same step
// of the other, which cancels whatever hit both.
func subtract(newer, older sample, alongside bool) difference {
	d := difference{
		estimate: newer.level - older.level,
		lasting:  newer.podNoise() + older.podNoise(),
		steps:    min(newer.observations(), older.observations()),
	}
	if alongside {
		var pulls []float64
		for i, step := range newer.steps {
			if newer.measure.holds(step) || older.measure.holds(older.steps[i]) {
				pulls = append(pulls, newer.pull(step)-older.pull(older.steps[i]))
			}
		}
		d.passing = noiseOverTime(pulls)
	} else {
		d.passing = noiseOverTime(newer.pulls(newer.steps)) + noiseOverTime(older.pulls(older.steps))
		d.lasting += older.driftNoise()
	}
	counting := newer.measure.countingNoise(newer.level, newer.size()) + older.measure.countingNoise(older.level, older.size())
	d.passing = max(d.passing, counting)
	return d
}

// jackknife is the variance of a statistic, given how much each of its independent parts moves it.
func jackknife(pulls []float64) float64 {
	count := float64(len(pulls))
	if count < 2 {
		return 0
	}
	return (count - 1) / count * covariation(pulls, 0)
}

// noiseOverTime is the jackknife for steps, which count for less if each resembles the one before.
func noiseOverTime(pulls []float64) float64 {
	variance := jackknife(pulls)
	if variance == 0 {
		return 0
	}
	correlation := min(max(covariation(pulls, 1)/covariation(pulls, 0), 0), maxCorrelation)
	return variance * (1 + correlation) / (1 - correlation)
}

// covariation sums the products of the deviations from the mean that lie lag places apart.
func covariation(values []float64, lag int) float64 {
	var mean, total float64
	for _, value := range values {
		mean += value / float64(len(values))
	}
	for i := lag; i < len(values); i++ {
		total += (values[i] - mean) * (values[i-lag] - mean)
	}
	return total
}
