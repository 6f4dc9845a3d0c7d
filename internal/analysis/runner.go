package analysis

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/shutdown"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Runner is an analysis under way.
type Runner struct {
	plan *Plan
	emit func(verdict.Event)

	cancel  context.CancelFunc
	cleanUp func() []string
	// rolloutDone is closed once rolledOut holds the subject as the rollout left it.
	rolloutDone   chan struct{}
	rolledOut     verdict.Subject
	finishRollout sync.Once
	exited        chan struct{}

	// evaluator gets the events of the templates, and belongs to the goroutine that measures them. It tells that at
	// once when a metric is decided.
	evaluator verdict.Evaluator
	emitting  sync.Mutex

	// mu guards the fields below.
	mu sync.Mutex
	// whole gets the same events as the listener.
	whole    verdict.Evaluator
	warnings []string
}

// Start begins to measure. It calls emit with one event at a time, until the verdict is certain or ctx ends.
func (p *Plan) Start(ctx context.Context, subject verdict.Subject, emit func(verdict.Event)) *Runner {
	measuring, cancel := context.WithCancel(ctx)
	r := &Runner{
		plan:        p,
		emit:        emit,
		cancel:      cancel,
		cleanUp:     func() []string { return p.cluster.CleanUp(ctx) },
		rolloutDone: make(chan struct{}),
		exited:      make(chan struct{}),
		warnings:    slices.Concat(p.warnings, p.overriddenDefaults(subject)),
	}
	go func() {
		defer close(r.exited)
		defer recovery.Catch(ctx)
		err := r.run(measuring, subject)
		if err != nil && measuring.Err() == nil {
			r.abort(err)
		}
	}()
	return r
}

// RolloutDone says that the rollout has finished. An analysis that began alongside it can then pass.
func (r *Runner) RolloutDone(subject verdict.Subject) {
	r.finishRollout.Do(func() {
		r.rolledOut = subject
		close(r.rolloutDone)
	})
}

// Close stops the analysis and deletes what it created, even if its context has ended. It then takes little
// more than a second at most; otherwise it gives a slow API server some more.
func (r *Runner) Close() (warnings []string) {
	r.cancel()
	select {
	case <-r.exited:
	case <-time.After(shutdown.StopAnalysis):
	}
	leftovers := r.cleanUp()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, warning := range slices.Concat(r.warnings, r.whole.Warnings(), leftovers) {
		warnings = append(warnings, r.plan.redactor.Text(warning))
	}
	return warnings
}

func (r *Runner) run(ctx context.Context, subject verdict.Subject) error {
	metrics, err := r.plan.resolve(subject)
	if err != nil {
		return err
	}
	comparisons, err := r.plan.newComparisons(ctx, metrics)
	if err != nil {
		return err
	}
	metrics = measured(metrics)
	var providers []provider.Provider
	if !r.plan.inCluster() {
		providers, err = r.plan.newProviders(ctx, metrics, r.warn)
		if err != nil {
			return err
		}
	}
	// The providers have told the redactor of their credentials by now.
	spec := r.plan.spec(metrics)
	pairings := r.plan.pair(comparisons, subject)
	if err := r.announce(spec, pairings); err != nil {
		return err
	}
	var parts []func(context.Context)
	switch {
	case len(metrics) == 0:
	case r.plan.inCluster():
		parts = append(parts, func(ctx context.Context) {
			if err := newControllerRun(r, metrics, spec, subject).run(ctx); err != nil && ctx.Err() == nil {
				r.abort(err)
			}
		})
	default:
		parts = append(parts, newScheduler(r, metrics, spec, providers).run)
	}
	for _, paired := range pairings {
		parts = append(parts, func(ctx context.Context) { r.compare(ctx, paired) })
	}
	r.runParts(ctx, parts)
	return nil
}

// announce tells the listener of all metrics, and the runner's own evaluator of the templates'.
func (r *Runner) announce(spec *verdict.Spec, pairings []pairing) error {
	whole := *spec
	whole.Metrics = slices.Clone(spec.Metrics)
	for _, paired := range pairings {
		for _, metric := range paired.Specs() {
			if slices.ContainsFunc(whole.Metrics, func(known verdict.MetricSpec) bool { return known.Name == metric.Name }) {
				return fmt.Errorf("a template's metric is called %s, as one of the comparison's is: rename it", metric.Name)
			}
			whole.Metrics = append(whole.Metrics, metric)
		}
	}
	r.evaluator.Apply(verdict.Event{Started: spec})
	r.forward(verdict.Event{Started: &whole})
	return nil
}

// runParts runs the templates and each comparison side by side. Once a part has ruled out a pass, the others have
// a moment to end too, as the worst of them gives the verdict.
func (r *Runner) runParts(ctx context.Context, parts []func(context.Context)) {
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	ended := make(chan struct{}, len(parts))
	for _, part := range parts {
		workers.Go(func() {
			defer func() { ended <- struct{}{} }()
			defer recovery.Catch(ctx)
			part(ctx)
		})
	}
	var giveUp <-chan time.Time
	for range parts {
		select {
		case <-ended:
		case <-giveUp:
			r.forward(verdict.Event{Stopped: true})
			return
		}
		r.mu.Lock()
		if giveUp == nil && (r.whole.CannotPass() || r.whole.Done()) {
			giveUp = time.After(drainTimeout)
		}
		r.mu.Unlock()
	}
}

func (r *Runner) warn(warning string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// publish takes an event of the templates.
func (r *Runner) publish(event verdict.Event) {
	if r.evaluator.Done() {
		return
	}
	r.evaluator.Apply(event)
	r.forward(event)
}

// forward hands events to the listener, in the order in which the runner's view of the whole takes them.
func (r *Runner) forward(events ...verdict.Event) {
	r.emitting.Lock()
	defer r.emitting.Unlock()
	for _, event := range events {
		r.mu.Lock()
		done := r.whole.Done()
		r.whole.Apply(event)
		r.mu.Unlock()
		if !done {
			r.emit(event)
		}
	}
}

func (r *Runner) abort(err error) {
	message := r.plan.redactor.Text(err.Error())
	aborted := result.Verdict{Outcome: result.Error, Reason: result.ReasonAnalysisError, Message: message}
	if class := kube.ClassOf(err); class != "" {
		aborted = class.Verdict(message)
	}
	r.publish(verdict.Event{Aborted: &aborted})
}
