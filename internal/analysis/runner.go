package analysis

import (
	"context"
	"slices"
	"sync"
	"time"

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
	// rolloutDone is closed by finishRollout.
	rolloutDone   chan struct{}
	finishRollout func()
	exited        chan struct{}

	// mu guards the fields below. The runner's own goroutine is the evaluator's only writer, and reads it freely.
	mu sync.Mutex
	// evaluator gets the same events as the listener's. It tells the runner at once when a metric is decided.
	evaluator verdict.Evaluator
	warnings  []string
}

// Start begins to measure. It calls emit from one goroutine, until the verdict is certain or ctx ends.
// It uses only the subject's revision, as [Load] was given the rest.
func (p *Plan) Start(ctx context.Context, subject verdict.Subject, emit func(verdict.Event)) *Runner {
	measuring, cancel := context.WithCancel(ctx)
	rolloutDone := make(chan struct{})
	r := &Runner{
		plan:          p,
		emit:          emit,
		cancel:        cancel,
		cleanUp:       func() []string { return p.cluster.CleanUp(ctx) },
		rolloutDone:   rolloutDone,
		finishRollout: sync.OnceFunc(func() { close(rolloutDone) }),
		exited:        make(chan struct{}),
		warnings:      slices.Concat(p.warnings, p.overriddenDefaults(subject.Revision)),
	}
	go func() {
		defer close(r.exited)
		defer recovery.Catch(ctx)
		err := r.run(measuring, subject.Revision)
		if err != nil && measuring.Err() == nil {
			r.abort(err)
		}
	}()
	return r
}

// RolloutDone says that the rollout has finished. An analysis that began alongside it can then pass.
func (r *Runner) RolloutDone() { r.finishRollout() }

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
	for _, warning := range slices.Concat(r.warnings, r.evaluator.Warnings(), leftovers) {
		warnings = append(warnings, r.plan.redactor.Text(warning))
	}
	return warnings
}

func (r *Runner) run(ctx context.Context, revision string) error {
	metrics, err := r.plan.resolve(revision)
	if err != nil {
		return err
	}
	if r.plan.inCluster() {
		spec := r.plan.spec(metrics)
		r.publish(verdict.Event{Started: spec})
		return newControllerRun(r, metrics, spec, revision).run(ctx)
	}
	providers, err := r.plan.newProviders(ctx, metrics, r.warn)
	if err != nil {
		return err
	}
	// The providers have told the redactor of their credentials by now.
	spec := r.plan.spec(metrics)
	r.publish(verdict.Event{Started: spec})
	newScheduler(r, metrics, spec, providers).run(ctx)
	return nil
}

func (r *Runner) warn(warning string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

func (r *Runner) publish(event verdict.Event) {
	if r.evaluator.Done() {
		return
	}
	r.mu.Lock()
	r.evaluator.Apply(event)
	r.mu.Unlock()
	r.emit(event)
}

func (r *Runner) abort(err error) {
	message := r.plan.redactor.Text(err.Error())
	aborted := result.Verdict{Outcome: result.Error, Reason: result.ReasonAnalysisError, Message: message}
	if class := kube.ClassOf(err); class != "" {
		aborted = class.Verdict(message)
	}
	r.publish(verdict.Event{Aborted: &aborted})
}
