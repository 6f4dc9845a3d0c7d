package judge

import "slices"

// Counts are the requests that some pods answered in some time.
type Counts struct {
	Requests     float64
	ServerErrors float64
	ClientErrors float64
	// Timed is how many requests had their duration measured, and Seconds is the sum of those durations.
	Timed   float64
	Seconds float64
	// Buckets[i] counts the requests that took longer than the side's Bounds[i-1], and at most Bounds[i].
	Buckets []float64
}

// add adds other that many times. A factor of -1 takes it away.
func (c *Counts) add(other Counts, factor float64) {
	c.Requests += factor * other.Requests
	c.ServerErrors += factor * other.ServerErrors
	c.ClientErrors += factor * other.ClientErrors
	c.Timed += factor * other.Timed
	c.Seconds += factor * other.Seconds
	if c.Buckets == nil && other.Buckets != nil {
		c.Buckets = make([]float64, len(other.Buckets))
	}
	for i, count := range other.Buckets {
		c.Buckets[i] += factor * count
	}
}

func (c Counts) without(part Counts) Counts {
	c.Buckets = slices.Clone(c.Buckets)
	c.add(part, -1)
	return c
}

func sum(parts []Counts) Counts {
	var total Counts
	for _, part := range parts {
		total.add(part, 1)
	}
	return total
}

// Side is the traffic of one version.
type Side struct {
	// Rows hold one Counts for each step, and are all of one length. A row is a pod, or a group of them if there
	// are many.
	Rows [][]Counts
	// Pods is how many pods the rows stand for.
	Pods int
	// Bounds are the upper ends of the latency buckets in seconds, in rising order. The last is infinite.
	Bounds []float64
}

// Len is the number of steps.
func (s Side) Len() int {
	if len(s.Rows) == 0 {
		return 0
	}
	return len(s.Rows[0])
}

// Until returns the first steps.
func (s Side) Until(steps int) Side {
	s.Rows = slices.Clone(s.Rows)
	for i, row := range s.Rows {
		s.Rows[i] = row[:min(steps, len(row))]
	}
	return s
}

// Steps returns the counts of all pods together, step by step.
func (s Side) Steps() []Counts {
	steps := make([]Counts, s.Len())
	for _, row := range s.Rows {
		for i, counts := range row {
			steps[i].add(counts, 1)
		}
	}
	return steps
}

// Total returns the counts of all pods and steps.
func (s Side) Total() Counts { return sum(s.Steps()) }

// keeping empties the steps that are not to be kept.
func (s Side) keeping(keep func(step int) bool) Side {
	s.Rows = slices.Clone(s.Rows)
	for i, row := range s.Rows {
		s.Rows[i] = make([]Counts, len(row))
		for step, counts := range row {
			if keep(step) {
				s.Rows[i][step] = counts
			}
		}
	}
	return s
}
