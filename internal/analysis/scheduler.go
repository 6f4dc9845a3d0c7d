package analysis

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// settleTime is how long queries in flight may take once a metric has ended the run. The worst metric
	// gives the verdict, so that must not depend on which answer came first.
	settleTime = 2 * time.Second
)

// scheduler measures each metric when it is due.
type scheduler struct {
	*Runner
	gauges  []*gauge
	answers chan answer
	// end is when metrics with no count stop. It is zero while the rollout is under way.
	end time.Time
}

// gauge is one metric with its place in the schedule.
type gauge struct {
	template.Metric
	provider provider.Provider
	index    int
	name     string
	due      time.Time
	busy     bool
	// started is when the latest measurement began. It is zero before the first.
	started time.Time
}

type answer struct {
	gauge    *gauge
	measured Measured
}

func newScheduler(r *Runner, metrics []template.Metric, providers []provider.Provider) *scheduler {
	s := &scheduler{Runner: r, answers: make(chan answer, len(metrics))}
	now := time.Now()
	for i, metric := range metrics {
		s.gauges = append(s.gauges, &gauge{Metric: metric, provider: providers[i], index: i, name: r.ledger.Report().Metrics[i].Name, due: now.Add(metric.Schedule.InitialDelay)})
	}
	if !r.plan.options.During {
		s.end = now.Add(r.plan.options.Duration)
	}
	return s
}

func (s *scheduler) run(ctx context.Context) {
	var inFlight sync.WaitGroup
	defer inFlight.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for !s.ledger.Done() && !s.ledger.CannotPass() {
		var rolloutDone <-chan struct{}
		if s.end.IsZero() {
			rolloutDone = s.rolloutDone
		}
		wake := s.launchDue(ctx, &inFlight)
		select {
		case answer := <-s.answers:
			s.take(ctx, answer)
		case <-rolloutDone:
			s.end = time.Now().Add(s.plan.options.Duration)
		case <-wake:
		case <-ctx.Done():
			return
		}
	}
	s.settle(ctx)
}

// launchDue starts the measurements that are due, and returns a channel that fires when the next one is.
func (s *scheduler) launchDue(ctx context.Context, inFlight *sync.WaitGroup) <-chan time.Time {
	var waits []time.Duration
	for _, g := range s.gauges {
		if g.busy || s.ledger.Status(g.index).Finished {
			continue
		}
		if s.ledger.Status(g.index).DuringRollout && !s.end.IsZero() {
			s.restart(g)
		}
		switch wait := time.Until(s.nextTime(g)); {
		case s.ledger.Status(g.index).Idle:
		case wait > 0:
			waits = append(waits, wait)
		default:
			g.busy, g.started = true, time.Now()
			inFlight.Go(func() {
				defer guard.Catch(ctx)
				s.answers <- answer{g, measure(ctx, g.Metric, g.provider, s.plan.mask)}
			})
		}
	}
	if len(waits) == 0 {
		return nil
	}
	return time.After(slices.Min(waits))
}

func (s *scheduler) restart(g *gauge) {
	s.publish(Event{Restarted: g.name})
	if !g.Limits.Endless() {
		g.due = time.Now().Add(g.Schedule.InitialDelay)
	}
}

// nextTime brings the measurement of a metric with no count forward to the end, so that the time since the
// one before is judged too.
func (s *scheduler) nextTime(g *gauge) time.Time {
	if g.Limits.Endless() && !g.started.IsZero() && g.started.Before(s.end) && s.end.Before(g.due) {
		return s.end
	}
	return g.due
}

func (s *scheduler) take(ctx context.Context, answer answer) {
	g, measured := answer.gauge, answer.measured
	g.busy = false
	if ctx.Err() != nil {
		return // What a cancelled request returned says nothing of the metric.
	}
	measured.Metric = g.name
	measured.Last = g.Limits.Endless() && !s.end.IsZero() && !g.started.Before(s.end) && !s.plan.overruns(g.Limits, measured)
	s.publish(Event{Measured: &measured})
	g.due = time.Now().Add(g.Schedule.Interval)
	if measured.Phase == result.PhaseError && !s.ledger.Status(g.index).AcceptsNoData {
		g.due = time.Now().Add(verdict.ErrorRetryInterval)
	}
}

// overruns reports whether a metric with no count goes on past the end of the rollout. With no duration of its
// own, one measurement is all that it has of the new revision. That must not leave a run of successes unfinished,
// nor pass because a limit tolerates one bad result.
func (p *Plan) overruns(limits verdict.Limits, latest Measured) bool {
	switch {
	case p.options.Duration > 0:
		return false
	case latest.Phase == result.PhaseSuccessful, latest.NoData && p.options.OnNoData == verdict.NoDataPass:
		return limits.ConsecutiveSuccesses > 0
	default:
		return limits.Failures >= 0 // Otherwise nothing would end it.
	}
}

func (s *scheduler) settle(ctx context.Context) {
	patience := time.After(settleTime)
	for slices.ContainsFunc(s.gauges, func(g *gauge) bool { return g.busy && g.Spec.Provider.Job == nil }) {
		select {
		case answer := <-s.answers:
			s.take(ctx, answer)
		case <-patience:
			s.publish(Event{Stopped: true})
			return
		case <-ctx.Done():
			return
		}
	}
	s.publish(Event{Stopped: true})
}
