package judge

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// Measure is one way in which a version can be worse.
type Measure int

const (
	// ServerErrors is the share of requests that failed.
	ServerErrors Measure = iota
	// ClientErrors is the share of requests that were refused.
	ClientErrors
	// MeanLatency is the mean duration, in seconds.
	MeanLatency
	// TailLatency is the 95th percentile of the durations, in seconds.
	TailLatency
)

const (
	tailShare = 0.95
	// leastSeconds keeps the logarithm of a latency finite where an exporter rounds to zero.
	leastSeconds = 1e-6
)

// IsShare tells a share, which is compared by its difference, from a latency, which is compared by its ratio.
func (m Measure) IsShare() bool { return m == ServerErrors || m == ClientErrors }

// Size is how many requests the measure rests on.
func (m Measure) Size(c Counts) float64 {
	switch m {
	case MeanLatency:
		return c.Timed
	case TailLatency:
		var total float64
		for _, count := range c.Buckets {
			total += count
		}
		return total
	default:
		return c.Requests
	}
}

// holds reports whether there is anything to measure. Taking counts apart leaves rounding errors, not zeros.
func (m Measure) holds(c Counts) bool { return m.Size(c) > 1e-6 }

// Value returns the share or the seconds, or false if there were no requests.
func (m Measure) Value(c Counts, bounds []float64) (float64, bool) {
	if !m.holds(c) {
		return 0, false
	}
	switch m {
	case ServerErrors:
		return c.ServerErrors / c.Requests, true
	case ClientErrors:
		return c.ClientErrors / c.Requests, true
	case MeanLatency:
		return max(c.Seconds/c.Timed, leastSeconds), true
	default:
		return findTail(c, bounds).seconds, true
	}
}

// level is the value on the scale on which two versions are subtracted.
func (m Measure) level(c Counts, bounds []float64) float64 {
	value, _ := m.Value(c, bounds)
	if m.IsShare() {
		return value
	}
	return math.Log(max(value, leastSeconds))
}

// increase turns a difference of levels into a difference of shares, or a relative slowdown.
func (m Measure) increase(difference float64) float64 {
	if m.IsShare() {
		return difference
	}
	return math.Expm1(difference)
}

// tail is a 95th percentile, with what its bucket leaves open.
type tail struct {
	seconds float64
	// blur is how far off the logarithm of seconds may be. It is large where one bucket holds most requests.
	blur float64
	// beyond says that the percentile lies above the highest bound, which seconds then is.
	beyond bool
}

// findTail takes the durations inside a bucket to be log-normal. Prometheus takes them to be uniform, by which
// a small slowdown across a bound looks like a large one.
func findTail(c Counts, bounds []float64) tail {
	total := TailLatency.Size(c)
	var below float64
	index := 0
	for index < len(bounds)-1 && below+c.Buckets[index] < tailShare*total {
		below += c.Buckets[index]
		index++
	}
	if index == len(bounds)-1 {
		return tail{seconds: max(bounds[max(index-1, 0)], leastSeconds), beyond: true}
	}
	upper := max(bounds[index], leastSeconds)
	lower := upper / 2
	if index > 0 && bounds[index-1] > 0 {
		lower = bounds[index-1]
	}
	// The half keeps the score of a share of 0 or 1 finite.
	score := func(count float64) float64 { return mathext.NormalQuantile((max(count, 0) + 0.5) / (total + 1)) }
	inside := c.Buckets[index]
	position := (score(tailShare*total) - score(below)) / (score(below+inside) - score(below))
	width := math.Log(upper / lower)
	return tail{seconds: lower * math.Exp(position*width), blur: width * square(inside/total)}
}
