package analysis

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// drainTimeout is how long queries in flight may take once a metric has ended the run. The worst metric gives the
// verdict, so the verdict must not depend on which answer came first.
const drainTimeout = 2 * time.Second

// scheduler measures each metric when it is due.
type scheduler struct {
	*Runner
	metrics []*scheduledMetric
	answers chan answer
	// end is when metrics with no count stop. It is zero while the rollout is under way.
	end time.Time
}

// scheduledMetric is one metric with its place in the schedule.
type scheduledMetric struct {
	template.Metric
	// index and reportedName identify the metric to the evaluator.
	index        int
	reportedName string
	provider     provider.Provider
	due          time.Time
	inFlight     bool
	// started is when the latest measurement began. It is zero before the first.
	started time.Time
}

type answer struct {
	metric   *scheduledMetric
	measured verdict.Measured
}

func newScheduler(r *Runner, metrics []template.Metric, spec *verdict.Spec, providers []provider.Provider) *scheduler {
	s := &scheduler{Runner: r, answers: make(chan answer, len(metrics))}
	now := time.Now()
	for i, metric := range metrics {
		s.metrics = append(s.metrics, &scheduledMetric{
			Metric:       metric,
			index:        i,
			reportedName: spec.Metrics[i].Name,
			provider:     providers[i],
			due:          now.Add(metric.Schedule.InitialDelay),
		})
	}
	if !r.plan.options.During {
		s.end = now.Add(r.plan.options.Duration)
	}
	return s
}

func (s *scheduler) run(ctx context.Context) {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	for !s.evaluator.Done() && !s.evaluator.CannotPass() {
		var rolloutDone <-chan struct{}
		if s.end.IsZero() {
			rolloutDone = s.rolloutDone
		}
		nextDue := s.startDue(ctx, &workers)
		select {
		case answer := <-s.answers:
			s.record(ctx, answer)
		case <-rolloutDone:
			s.end = time.Now().Add(s.plan.options.Duration)
		case <-nextDue:
		case <-ctx.Done():
			return
		}
	}
	s.drain(ctx)
}

// startDue starts the measurements that are due, and returns a channel that fires when the next one is.
func (s *scheduler) startDue(ctx context.Context, workers *sync.WaitGroup) <-chan time.Time {
	var waits []time.Duration
	for _, metric := range s.metrics {
		status := s.evaluator.Status(metric.index)
		if metric.inFlight || status.Finished {
			continue
		}
		if status.DuringRollout && !s.end.IsZero() {
			s.restart(metric)
		} else if status.Idle {
			continue
		}
		if wait := time.Until(s.nextTime(metric)); wait > 0 {
			waits = append(waits, wait)
			continue
		}
		metric.inFlight = true
		metric.started = time.Now()
		workers.Go(func() {
			defer recovery.Catch(ctx)
			s.answers <- answer{metric, s.plan.measure(ctx, metric.provider, metric.Conditions)}
		})
	}
	if len(waits) == 0 {
		return nil
	}
	return time.After(slices.Min(waits))
}

func (s *scheduler) restart(metric *scheduledMetric) {
	s.publish(verdict.Event{Restarted: metric.reportedName})
	if !metric.Limits.Endless() {
		metric.due = time.Now().Add(metric.Schedule.InitialDelay)
	}
}

// nextTime gives a metric with no count a closing measurement at the end, so that the time since the one before
// is judged too.
func (s *scheduler) nextTime(metric *scheduledMetric) time.Time {
	measuredBeforeEnd := !metric.started.IsZero() && metric.started.Before(s.end)
	if metric.Limits.Endless() && measuredBeforeEnd && s.end.Before(metric.due) {
		return s.end
	}
	return metric.due
}

func (s *scheduler) record(ctx context.Context, answer answer) {
	metric := answer.metric
	metric.inFlight = false
	if ctx.Err() != nil {
		return // What a canceled request returned says nothing of the metric.
	}
	measured := answer.measured
	measured.Metric = metric.reportedName
	pastEnd := !s.end.IsZero() && !metric.started.Before(s.end)
	succeeded := measured.Phase == result.PhaseSuccessful ||
		measured.NoData && s.plan.options.OnNoData == verdict.NoDataPass
	measured.Last = metric.Limits.Endless() && pastEnd && s.plan.mayEnd(metric.Limits, succeeded)
	s.publish(verdict.Event{Measured: &measured})

	metric.due = time.Now().Add(metric.Schedule.Interval)
	if measured.Phase == result.PhaseError && !s.evaluator.Status(metric.index).AcceptsNoData {
		metric.due = time.Now().Add(verdict.ErrorRetryInterval)
	}
}

// mayEnd reports whether a metric with no count may end on its latest measurement, once its time is up.
//
// With no --analysis-duration, the time is up as soon as the rollout ends, so the finished rollout would be
// measured only once. The metric therefore goes on until its limits decide it: after a success if it needs
// several in a row, and after a failure if it tolerates some.
func (p *Plan) mayEnd(limits verdict.Limits, latestSucceeded bool) bool {
	switch {
	case p.options.Duration > 0:
		return true
	case latestSucceeded:
		return limits.ConsecutiveSuccesses == 0
	default:
		return limits.Failures < 0 // No number of failures would end it otherwise.
	}
}

// drain takes the answers of the queries in flight, and then stops the analysis. It does not wait for a Job.
func (s *scheduler) drain(ctx context.Context) {
	timeout := time.After(drainTimeout)
	for slices.ContainsFunc(s.metrics, func(m *scheduledMetric) bool { return m.inFlight && !provider.IsJob(m.Metric) }) {
		select {
		case answer := <-s.answers:
			s.record(ctx, answer)
		case <-timeout:
			s.publish(verdict.Event{Stopped: true})
			return
		case <-ctx.Done():
			return
		}
	}
	s.publish(verdict.Event{Stopped: true})
}
