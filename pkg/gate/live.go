package gate

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/observe"
	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// lastLogLines is how long the streams of --logs may go on after the verdict, since a container's last lines matter most.
const lastLogLines = 300 * time.Millisecond

// live drives the engine from a cluster, in real time.
type live struct {
	*run
	engine   *engine.Engine
	observer *observe.Observer
	logs     *observe.LogStreams
	recorder *record.Writer
	batch    requestBatch
	lag      lagMeter

	// caller is the context that the run was given.
	caller  context.Context
	running *runningCommand

	runner         *analysis.Runner
	providersTried bool
	// inputs come from the goroutines of an analysis and of a search for targets.
	inputs    chan engine.Input
	done      chan struct{}
	searching sync.WaitGroup
	// promotions belong to the goroutine that promotes, until the run has stopped.
	promotions []result.Action
	// warnings are those of the analyses that have ended.
	warnings []string
}

func (r *run) follow(ctx context.Context) result.Result {
	header := r.header()
	r.showNames(header.Settings.Targets)
	observer := observe.New(ctx, r.client, observe.Options{Poll: r.Poll, PollInterval: r.PollInterval, Redactor: r.redactor, Destination: r.destination})
	l := &live{
		run:      r,
		caller:   ctx,
		engine:   engine.New(header.Settings, r.catalog, header.At),
		observer: observer,
		logs:     observer.NewLogStreams(),
		recorder: record.Begin(r.Record, header, r.redactor),
		inputs:   make(chan engine.Input),
		done:     make(chan struct{}),
	}
	ctx, cancel := context.WithCancel(ctx)
	// Deferred too, so that a panic leaves no watch running and no Job behind.
	stop := sync.OnceFunc(func() { l.stop(cancel) })
	defer stop()
	l.tryProviders(ctx)
	l.carryOut(ctx, header.At)
	l.supplyObjects(ctx, r.resolution.Targets)
	l.loop(ctx)
	l.drainLogs(ctx)
	exitCode := cancelledExitCode(ctx)
	stop()
	return l.finish(exitCode)
}

// supplyObjects hands the engine the objects that a selector has already read.
func (l *live) supplyObjects(ctx context.Context, targets []workload.Target) {
	for i, found := range targets {
		if found.Object == nil {
			continue
		}
		targets[i].Object = nil
		l.handle(ctx, engine.Input{Observed: &kube.Observation{
			Type:       kube.Loaded,
			Query:      found.Query(),
			Objects:    []*kube.Object{found.Object},
			Version:    found.Object.ResourceVersion,
			ServerTime: l.client.ServerTime(),
			Contacted:  true,
		}})
	}
}

func (l *live) loop(ctx context.Context) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for interrupted := ctx.Done(); !l.engine.Done(); {
		l.setTimer(timer)
		select {
		case event := <-l.observer.Events():
			l.handle(ctx, engine.Input{Observed: &event})
		case input := <-l.inputs:
			l.handleOwn(ctx, input)
		case line := <-l.logs.Lines():
			l.showLog(line)
		case <-timer.C:
			l.catchUp(ctx)
		case <-interrupted:
			interrupted = nil
			l.handle(ctx, engine.Input{Stop: new(cancelled(ctx))})
		}
		if behind, changed := l.lag.sample(l.observer); changed {
			l.handle(ctx, engine.Input{Behind: &behind})
		}
	}
}

// setTimer sends the requests that are ready, and sets the timer for whatever is due first.
func (l *live) setTimer(timer *time.Timer) {
	waits := []time.Duration{l.batch.send(l.observer), l.lag.nextSample()}
	waits = slices.DeleteFunc(waits, func(wait time.Duration) bool { return wait == 0 })
	if next, due := l.engine.Next(); due {
		waits = append(waits, next-time.Since(l.started))
	}
	timer.Stop()
	if len(waits) > 0 {
		timer.Reset(slices.Min(waits))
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

// handleOwn takes an input from one of the run's own goroutines.
func (l *live) handleOwn(ctx context.Context, input engine.Input) {
	// What a cancel does to a measurement or a search says nothing about the release.
	if ctx.Err() != nil {
		return
	}
	l.handle(ctx, input)
	if input.Found != nil {
		l.tryProviders(ctx)
		l.supplyObjects(ctx, input.Found.Targets)
	}
}

func (l *live) send(input engine.Input) {
	select {
	case l.inputs <- input:
	case <-l.done:
	}
}

func (l *live) carryOut(ctx context.Context, now time.Duration) {
	requests := l.engine.Requests()
	if l.onRequests != nil {
		l.onRequests(requests)
	}
	l.showNames(requests.Joined)
	l.recorder.AddTargets(requests.Joined)
	deliver(requests, l.redactor, l.OnUpdate, l.OnMilestone)
	if l.engine.Done() {
		return
	}
	if len(requests.Fetch)+len(requests.Follow) > 0 {
		l.recorder.Write(record.Line{At: now, Fetch: requests.Fetch, Follow: requests.Follow})
	}
	l.observer.Drop(requests.Drop)
	l.batch.add(requests)
	l.logs.Stop(requests.StopLogs)
	l.logs.Start(requests.StartLogs)
	if requests.FindTargets {
		l.searching.Go(func() {
			defer recovery.Catch(ctx)
			l.send(l.searchAgain(ctx))
		})
	}
	if requests.StartCommand {
		l.startCommand(ctx)
	}
	if len(requests.Promote) > 0 {
		l.searching.Go(func() {
			defer recovery.Catch(ctx)
			l.send(l.promote(ctx, requests.Promote))
		})
	}
	if len(requests.Classify) > 0 {
		l.searching.Go(func() {
			defer recovery.Catch(ctx)
			l.send(l.classify(ctx, requests.Classify))
		})
	}
	if requests.StartAnalysis != nil {
		l.startAnalysis(ctx, *requests.StartAnalysis)
	}
	if requests.RolloutDone != nil && l.runner != nil {
		l.runner.RolloutDone(*requests.RolloutDone)
	}
}

// deliver passes on what the engine has for the user.
func deliver(requests engine.Requests, redactor *redact.Redactor, onUpdate func(result.Update), onMilestone func(result.Milestone)) {
	for _, variable := range requests.Variables {
		redactor.AddVariable(variable.Name, variable.Value)
	}
	for _, update := range requests.Updates {
		if onUpdate != nil {
			onUpdate(update)
		}
	}
	for _, milestone := range requests.Milestones {
		if onMilestone != nil {
			onMilestone(milestone)
		}
	}
}

func (l *live) startAnalysis(ctx context.Context, subject verdict.Subject) {
	l.closeAnalysis()
	plan := l.plan.Load()
	if plan == nil {
		// No target ever appeared, and --allow-empty accepts that.
		if err := l.loadAnalysis(ctx, nil); err != nil {
			l.searching.Go(func() { l.send(engine.Input{Stop: new(verdictOf(err))}) })
			return
		}
		plan = l.plan.Load()
	}
	l.runner = plan.Start(ctx, subject, func(event verdict.Event) { l.send(engine.Input{Analysis: &event}) })
}

func (l *live) closeAnalysis() {
	if l.runner != nil {
		l.warnings = append(l.warnings, l.runner.Close()...)
		l.runner = nil
	}
}

func (l *live) showLog(line result.LogLine) {
	if l.OnUpdate != nil {
		l.OnUpdate(result.Update{Elapsed: time.Since(l.started), Stage: l.engine.Stage(), Log: &line})
	}
}

func (l *live) drainLogs(ctx context.Context) {
	const recheck = 10 * time.Millisecond
	for deadline := time.Now().Add(lastLogLines); !l.logs.Idle() && time.Now().Before(deadline) && ctx.Err() == nil; {
		select {
		case line := <-l.logs.Lines():
			l.showLog(line)
		case <-time.After(recheck):
		}
	}
}

// stop ends the watches, the analysis and any search or command.
func (l *live) stop(cancelSearch context.CancelFunc) {
	close(l.done)
	l.observer.Close()
	l.closeAnalysis()
	cancelSearch()
	l.searching.Wait()
	l.stopCommand()
}

func (l *live) finish(cancelledExitCode int) result.Result {
	warnings := l.warnings
	if l.client != nil {
		warnings = append(warnings, l.client.TakeWarnings()...)
	}
	outcome := l.engine.Result()
	outcome.Actions = l.promotions
	end := record.Line{At: time.Since(l.started), Warnings: warnings, End: true}
	if outcome.Outcome == result.Cancelled {
		end.ExitCode = cancelledExitCode
	}
	l.recorder.Write(end)
	if err := l.recorder.Err(); err != nil {
		warnings = append(warnings, "the recording is not whole: "+err.Error())
	}
	outcome.Warnings = appendNew(outcome.Warnings, warnings)
	return outcome
}
