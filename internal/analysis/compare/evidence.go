package compare

import (
	"context"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/judge"
	"github.com/rollout-gate/rollout-gate/internal/analysis/traffic"
)

const (
	// rolloutSearch is how far back the start of a rollout is looked for, where the pods were not read.
	rolloutSearch = 6 * time.Hour
	// usualProbeRate stands for a liveness probe, a readiness probe and a scrape, each every ten seconds.
	usualProbeRate = 0.3
	// The old pods still serve if they do so in servingSteps of the steps, with servingRate of their earlier traffic.
	// Below that they are draining, or get only probes.
	servingSteps = 0.8
	servingRate  = 0.05
)

// stretch is the traffic of one version in a window.
type stretch struct {
	judge.Side
	window traffic.Window
}

func (s stretch) rate() float64 {
	if s.Len() == 0 {
		return 0
	}
	return s.Total().Requests / float64(s.Len())
}

func (s stretch) until(steps int) stretch {
	s.Side = s.Until(steps)
	return s
}

// observation is all that one source shows.
type observation struct {
	source    traffic.Source
	newer     stretch
	alongside stretch
	before    stretch
	probeRate float64
}

// weight is how much traffic both versions have.
func (o *observation) weight() float64 {
	return min(o.newer.rate(), max(o.alongside.rate(), o.before.rate()))
}

func (r *run) reader() traffic.Reader {
	return traffic.Reader{
		Prometheus:   r.Prometheus,
		Namespace:    r.sides.Namespace,
		ProbePaths:   r.sides.ProbePaths,
		MetricsPaths: r.sides.MetricsPaths,
		WarmUp:       r.WarmUp,
		Own:          r.Own,
	}
}

// read returns what each known metric of the pods shows. The first sees at least half as much traffic as any other,
// so it is not an HTTP server that only answers the probes of a gRPC service.
func (r *run) read(ctx context.Context, window traffic.Window) ([]*observation, error) {
	sources, err := r.discover(ctx, window.End(window.Steps))
	if err != nil {
		return nil, err
	}
	var candidates []*observation
	var most float64
	for _, source := range sources {
		candidate, err := r.observe(ctx, source, window)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, candidate)
		most = max(most, candidate.weight())
	}
	if main := slices.IndexFunc(candidates, func(o *observation) bool { return o.weight() >= most/2 }); main > 0 {
		candidates[0], candidates[main] = candidates[main], candidates[0]
	}
	return candidates, nil
}

// discover turns to the old pods if the new ones export nothing, since a series appears only with its first request.
func (r *run) discover(ctx context.Context, end time.Time) ([]traffic.Source, error) {
	sources, err := r.reader().Discover(ctx, r.sides.New, end, end.Sub(r.start))
	if err != nil || len(sources) > 0 {
		return sources, err
	}
	if !r.sides.FirstStart.IsZero() {
		return r.reader().Discover(ctx, r.sides.Old, r.sides.FirstStart, r.Duration)
	}
	return r.reader().Discover(ctx, r.sides.Old, r.start, r.Duration)
}

func (r *run) observe(ctx context.Context, source traffic.Source, window traffic.Window) (*observation, error) {
	o := &observation{source: source}
	var err error
	o.newer, err = r.readStretch(ctx, source, r.sides.New, window)
	if err == nil && r.sides.Old != r.sides.New {
		o.alongside, err = r.readStretch(ctx, source, r.sides.Old, window)
	}
	if err == nil {
		o.before, err = r.readEarlier(ctx, source)
	}
	if err != nil {
		return nil, err
	}
	leftOut, err := r.reader().LeavesOutProbes(ctx, source, r.sides.New, window.End(window.Steps))
	if !leftOut {
		o.probeRate = max(r.sides.ProbeRate, usualProbeRate)
	}
	return o, err
}

func (r *run) readStretch(ctx context.Context, source traffic.Source, pods traffic.Pods, window traffic.Window) (stretch, error) {
	side, err := r.reader().Read(ctx, source, pods, window)
	return stretch{Side: side, window: window}, err
}

// readEarlier returns the old pods' last stretch before the rollout, which is as long as the comparison.
func (r *run) readEarlier(ctx context.Context, source traffic.Source) (stretch, error) {
	if known, found := r.earlier[source.Metrics()]; found {
		return known, nil
	}
	end, err := r.rolloutStart(ctx, source)
	if err != nil {
		return stretch{}, err
	}
	window := traffic.Window{Step: r.step(), Steps: int(r.Duration / r.step())}
	window.Start = end.Add(-time.Duration(window.Steps) * window.Step)
	earlier, err := r.readStretch(ctx, source, r.sides.Old, window)
	if err == nil {
		r.earlier[source.Metrics()] = earlier
	}
	return earlier, err
}

func (r *run) rolloutStart(ctx context.Context, source traffic.Source) (time.Time, error) {
	switch first := r.sides.FirstStart; {
	case !first.IsZero() && first.Before(r.start):
		return first, nil
	case !first.IsZero() || r.sides.Reused:
		return r.start, nil
	default:
		return r.reader().FirstSeen(ctx, source, r.sides.New, r.start, rolloutSearch)
	}
}

// baseline returns the old pods' traffic as it was known after so many steps, and whether it is of those steps.
func (o *observation) baseline(steps int) (stretch, bool) {
	alongside := o.alongside.until(steps)
	if alongside.rate() == 0 || alongside.rate() < servingRate*o.before.rate() {
		return o.before, false
	}
	// Old pods that left in between, or that were switched off a moment ago, do not count.
	served := 0
	oldSteps := alongside.Steps()
	for i, step := range oldSteps {
		if step.Requests >= alongside.rate()*servingRate {
			served = i + 1
		}
	}
	if float64(served) < servingSteps*float64(steps) && o.before.rate() > 0 {
		return o.before, false
	}
	return alongside, true
}
