// Package judge decides whether a new version serves its requests worse than the old one. It has no clock and does
// no I/O. docs/compare.md explains the method.
//
// For each measure it estimates the increase from old to new, and an interval around it that allows for chance. The
// new version is worse if the whole interval lies above the allowance, and within it if the whole interval lies below.
package judge

import (
	"math"
	"time"
)

const (
	// failRisk is small because a failure is looked for at every step. Noise that lasts is drawn only once however
	// often it is looked at, so it takes lastingRisk at both ends.
	failRisk    = 0.005
	lastingRisk = 0.1
	// passRisk is taken once, at the end.
	passRisk = 0.1

	// leastSteps keeps one burst, which can straddle two steps, from being a verdict.
	leastSteps = 3
	// leastRequests is how many each side needs for any verdict.
	leastRequests = 100
	// recentSteps are also judged alone, so that a good start does not dilute a fault that sets in late.
	recentSteps = 6
	// clientErrorFactor widens the allowance for 4xx, which clients cause too.
	clientErrorFactor = 10
	// longestFactor bounds the search for the time that a verdict would need.
	longestFactor = 150
)

// Allowance is how much worse the new version may be.
type Allowance struct {
	// Errors is a difference of shares, such as 0.005. Half of the old share is allowed if that is more.
	Errors float64
	// Latency is a relative slowdown, such as 0.25.
	Latency float64
}

// Evidence is the traffic of both versions so far.
type Evidence struct {
	New Side
	Old Side
	// Alongside says that Old covers the same steps as New. Otherwise it is from an earlier stretch of time.
	Alongside bool
	Step      time.Duration
	// ProbeRate is how many requests a second each pod may get from probes that the counts could not leave out.
	ProbeRate float64
}

// Verdict is what the evidence shows so far.
type Verdict int

const (
	// NotEnoughTraffic means that there are too few requests to tell.
	NotEnoughTraffic Verdict = iota
	// TooCloseToCall means that the interval holds the allowance.
	TooCloseToCall
	// Within means that the new version is no worse than is allowed. It counts only at the end.
	Within
	// Worse is final.
	Worse
)

// Finding is the comparison of one measure.
type Finding struct {
	Verdict Verdict
	// OldRequests and NewRequests are those that were compared. The fields below them are set only if Compared is.
	OldRequests float64
	NewRequests float64
	Compared    bool
	// Old and New are shares or seconds.
	Old float64
	New float64
	// Increase, Low, High and Allowed are differences of shares, or relative slowdowns.
	Increase float64
	Low      float64
	High     float64
	Allowed  float64

	// Longer is how many times as long a verdict would take at this rate, or zero if no time would bring one.
	Longer float64
	// Recent is how many steps were judged, if only the latest were.
	Recent int
	// Outage is how many steps were left out because both versions were in trouble.
	Outage int
	// OnlyProbes says that a side has no more traffic than probes would make.
	OnlyProbes bool
	// Stopped says that the new pods have served nothing but probes lately.
	Stopped bool
	// Unresolved says that the percentile of both versions lies above the histogram's highest bound.
	Unresolved bool
}

// Judge compares one measure.
func Judge(measure Measure, evidence Evidence, allowance Allowance) Finding {
	stopped := evidence.stopped(measure)
	evidence.Alongside = evidence.Alongside && evidence.Old.Len() == evidence.New.Len()
	var outage map[int]bool
	if evidence.Alongside {
		outage = sharedOutage(evidence.New, evidence.Old)
		isCalm := func(step int) bool { return !outage[step] }
		evidence.New = evidence.New.keeping(isCalm)
		evidence.Old = evidence.Old.keeping(isCalm)
	}
	finding := evidence.weigh(measure, allowance)
	if finding.Verdict != Worse && evidence.New.Len() > recentSteps {
		if recent := evidence.latest().weigh(measure, allowance); recent.Verdict == Worse {
			finding = recent
			finding.Recent = recentSteps
		}
	}
	if stopped && finding.Compared && finding.Verdict != Worse {
		finding.Verdict = NotEnoughTraffic
		finding.Stopped = true
		finding.Longer = 0
	}
	finding.Outage = len(outage)
	return finding
}

// stopped reports whether the new pods served nothing but probes in the last quarter of the time.
func (e Evidence) stopped(measure Measure) bool {
	steps := e.New.Steps()
	lastQuarter := steps[len(steps)*3/4:]
	served := sum(lastQuarter)
	return !measure.holds(served) || served.Requests <= e.probeLimit(e.New.Pods, len(lastQuarter))
}

func (e Evidence) latest() Evidence {
	first := e.New.Len() - recentSteps
	isRecent := func(step int) bool { return step >= first }
	e.New = e.New.keeping(isRecent)
	if e.Alongside {
		e.Old = e.Old.keeping(isRecent)
	}
	return e
}

func (e Evidence) weigh(measure Measure, allowance Allowance) Finding {
	newer := newSample(measure, e.New)
	older := newSample(measure, e.Old)
	f := Finding{OldRequests: older.size(), NewRequests: newer.size()}
	if !measure.holds(newer.total) || !measure.holds(older.total) {
		return f
	}
	d := subtract(newer, older, e.Alongside)
	limit := allowance.limit(measure, older.level)
	low := d.estimate - d.margin(failRisk)
	high := d.estimate + d.margin(passRisk)
	canPass := true
	if measure == TailLatency {
		newTail := findTail(newer.total, e.New.Bounds)
		oldTail := findTail(older.total, e.Old.Bounds)
		low -= max(newTail.blur, oldTail.blur)
		canPass = !newTail.beyond
		f.Unresolved = newTail.beyond && oldTail.beyond
	}
	f.Compared = true
	f.Old, _ = measure.Value(older.total, e.Old.Bounds)
	f.New, _ = measure.Value(newer.total, e.New.Bounds)
	f.Increase = measure.increase(d.estimate)
	f.Low = measure.increase(low)
	f.High = measure.increase(high)
	f.Allowed = measure.increase(limit)
	f.OnlyProbes = e.onlyProbes(newer) || e.onlyProbes(older)

	hasLeast := func(factor float64) bool {
		return factor*min(f.OldRequests, f.NewRequests) >= leastRequests && factor*float64(d.steps) >= leastSteps
	}
	// hasEnough reports whether two equal versions would pass on that many times the requests, if nothing else varied.
	hasEnough := func(factor float64) bool {
		counting := measure.countingNoise(older.level, factor*f.NewRequests) + measure.countingNoise(older.level, factor*f.OldRequests)
		return hasLeast(factor) && difference{passing: counting, steps: d.steps}.margin(passRisk) <= limit
	}
	switch {
	case f.OnlyProbes:
	case hasLeast(1) && low > limit:
		f.Verdict = Worse
	case hasLeast(1) && high <= limit && canPass:
		f.Verdict = Within
	case !hasEnough(1):
		f.Longer = search(hasEnough)
	default:
		f.Verdict = TooCloseToCall
		if canPass {
			f.Longer = timeToVerdict(d, limit)
		}
	}
	return f
}

// limit is the allowance as a difference of levels.
func (a Allowance) limit(measure Measure, oldLevel float64) float64 {
	switch measure {
	case ServerErrors:
		return max(a.Errors, oldLevel/2)
	case ClientErrors:
		return max(clientErrorFactor*a.Errors, oldLevel/2)
	default:
		return math.Log1p(a.Latency)
	}
}

func (e Evidence) onlyProbes(s sample) bool { return s.size() <= e.probeLimit(s.side.Pods, s.span()) }

// probeLimit is the count of requests of which probes could be half.
func (e Evidence) probeLimit(pods, steps int) float64 {
	return 2 * e.ProbeRate * float64(pods*steps) * e.Step.Seconds()
}

func timeToVerdict(d difference, limit float64) float64 {
	if d.estimate <= limit {
		return search(func(factor float64) bool { return d.estimate+d.longer(factor).margin(passRisk) <= limit })
	}
	return search(func(factor float64) bool { return d.estimate-d.longer(factor).margin(failRisk) > limit })
}

// search returns about the least factor above 1 that is enough, or zero if none is.
func search(enough func(factor float64) bool) float64 {
	const growth = 1.25
	for factor := growth; factor < longestFactor; factor *= growth {
		if enough(factor) {
			return factor
		}
	}
	return 0
}
