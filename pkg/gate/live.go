package gate

import (
	"context"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/observe"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// live drives the engine from a cluster, in real time.
type live struct {
	*run
	engine   *engine.Engine
	observer *observe.Observer
	recorder *record.Writer

	runner       *analysis.Runner
	measurements chan analysis.Event
	done         chan struct{}
}

func (r *run) follow(ctx context.Context) result.Result {
	header := r.header()
	l := &live{
		run:          r,
		engine:       engine.New(header.Settings, r.catalog, header.At, r.OnUpdate),
		observer:     observe.New(ctx, r.client, observe.Options{Poll: r.Poll, PollInterval: r.PollInterval}),
		recorder:     record.NewWriter(r.Record, header),
		measurements: make(chan analysis.Event),
		done:         make(chan struct{}),
	}
	// Deferred too, so that a panic leaves no watch running and no Job behind.
	stop := sync.OnceValue(l.stop)
	defer stop()
	l.carryOut(ctx, header.At)
	for i, found := range r.resolution.Targets {
		if found.Object != nil {
			l.handle(ctx, engine.Input{Observed: &kube.Observation{
				Type: kube.Loaded, Query: found.Query(), Objects: []*kube.Object{found.Object}, Version: found.Object.ResourceVersion,
				ServerTime: r.client.ServerTime(), Contacted: true,
			}})
			r.resolution.Targets[i].Object = nil
		}
	}
	l.loop(ctx)
	return l.finish(stop())
}

func (l *live) loop(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for interrupted := ctx.Done(); !l.engine.Done(); {
		timer.Stop()
		if next, due := l.engine.Next(); due {
			timer.Reset(next - time.Since(l.started))
		}
		select {
		case event := <-l.observer.Events():
			l.handle(ctx, engine.Input{Observed: &event})
		case event := <-l.measurements:
			// What a cancel does to a measurement says nothing about the release.
			if ctx.Err() == nil {
				l.handle(ctx, engine.Input{Analysis: &event})
			}
		case <-timer.C:
			l.catchUp(ctx)
		case <-interrupted:
			interrupted = nil
			l.handle(ctx, engine.Input{Stop: new(cancelled(ctx))})
		}
	}
}

// catchUp runs each tick at the time for which it was due, as a replay will, and returns the present.
func (l *live) catchUp(ctx context.Context) time.Duration {
	now := time.Since(l.started)
	for next, due := l.engine.Next(); due && next <= now; next, due = l.engine.Next() {
		l.engine.Tick(next)
		l.carryOut(ctx, next)
	}
	return now
}

func (l *live) handle(ctx context.Context, input engine.Input) {
	now := l.catchUp(ctx)
	if l.engine.Done() {
		return
	}
	l.recorder.Write(record.Line{At: now, Input: input})
	l.engine.Handle(now, input)
	l.carryOut(ctx, now)
}

func (l *live) carryOut(ctx context.Context, now time.Duration) {
	requests := l.engine.Requests()
	if l.engine.Done() {
		return
	}
	if len(requests.Fetch)+len(requests.Follow) > 0 {
		l.recorder.Write(record.Line{At: now, Fetch: requests.Fetch, Follow: requests.Follow})
	}
	l.observer.Drop(requests.Drop)
	l.observer.Fetch(requests.Fetch)
	l.observer.Follow(requests.Follow)
	if subject := requests.StartAnalysis; subject != nil {
		l.runner = l.plan.Start(ctx, *subject, func(event analysis.Event) {
			select {
			case l.measurements <- event:
			case <-l.done:
			}
		})
	}
	if requests.RolloutDone {
		l.runner.RolloutDone()
	}
}

// stop ends the watches and the analysis, and returns the analysis's warnings.
func (l *live) stop() []string {
	close(l.done)
	l.observer.Close()
	if l.runner == nil {
		return nil
	}
	return l.runner.Close()
}

func (l *live) finish(warnings []string) result.Result {
	l.recorder.Write(record.Line{At: time.Since(l.started), Warnings: warnings, End: true})
	if err := l.recorder.Err(); err != nil {
		warnings = append(warnings, "the recording is not whole: "+err.Error())
	}
	r := l.engine.Result()
	r.Warnings = append(r.Warnings, warnings...)
	return r
}

// followAlone follows one object that the gate itself has created, such as an analysis Job, to its verdict.
// Nothing of it is recorded or shown.
func (r *run) followAlone(ctx context.Context, followed workload.Target) result.Target {
	alone := &run{Options: DefaultOptions(), started: time.Now(), client: r.client, catalog: workload.NewCatalog()}
	alone.LogLines = r.LogLines
	alone.OutageTimeout = r.OutageTimeout
	alone.Poll = r.Poll
	alone.PollInterval = r.PollInterval
	alone.resolution.Targets = []workload.Target{followed}
	return alone.follow(ctx).Targets[0]
}
