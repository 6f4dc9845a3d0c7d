package analysis

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// stopTime is how long Close waits for what is in flight.
const stopTime = 200 * time.Millisecond

// Runner is an analysis under way.
type Runner struct {
	plan     *Plan
	emit     func(Event)
	warnings []string

	cancel      context.CancelFunc
	cleanUp     func() []string
	rolloutDone chan struct{}
	closeDone   func()
	exited      chan struct{}

	// mu guards the ledger against Close. The runner's own goroutine, its only writer, reads it freely.
	mu     sync.Mutex
	ledger Ledger
}

// Start begins to measure. It calls emit from one goroutine, until the verdict is certain or ctx ends.
func (p *Plan) Start(ctx context.Context, subject Subject, emit func(Event)) *Runner {
	measuring, cancel := context.WithCancel(ctx)
	r := &Runner{
		plan: p, emit: emit, warnings: slices.Concat(p.warnings, p.overshadowed(subject)),
		cleanUp: func() []string { return p.site.CleanUp(ctx) },
		cancel:  cancel, rolloutDone: make(chan struct{}), exited: make(chan struct{}),
	}
	r.closeDone = sync.OnceFunc(func() { close(r.rolloutDone) })
	go func() {
		defer close(r.exited)
		defer guard.Catch(ctx)
		if err := r.run(measuring, subject); err != nil && measuring.Err() == nil {
			r.abort(err)
		}
	}()
	return r
}

// RolloutDone says that the rollout has finished. An analysis that began alongside it can then pass.
func (r *Runner) RolloutDone() { r.closeDone() }

// Close stops the analysis and deletes what it created, even if its context has ended. It then takes little
// more than a second at most; otherwise it gives a slow API server some more.
func (r *Runner) Close() (warnings []string) {
	r.cancel()
	select {
	case <-r.exited:
	case <-time.After(stopTime):
	}
	leftovers := r.cleanUp()
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, warning := range slices.Concat(r.warnings, r.ledger.Warnings(), leftovers) {
		warnings = append(warnings, r.plan.mask.Text(warning))
	}
	return warnings
}

func (r *Runner) run(ctx context.Context, subject Subject) error {
	metrics, err := r.plan.resolve(subject)
	if err != nil {
		return err
	}
	if r.plan.inCluster() {
		r.publish(Event{Started: r.plan.terms(metrics)})
		return r.followController(ctx, metrics, subject)
	}
	providers, err := r.plan.newProviders(ctx, metrics)
	if err != nil {
		return err
	}
	r.publish(Event{Started: r.plan.terms(metrics)})
	newScheduler(r, metrics, providers).run(ctx)
	return nil
}

func (r *Runner) publish(event Event) {
	if r.ledger.Done() {
		return
	}
	r.mu.Lock()
	r.ledger.Apply(event)
	r.mu.Unlock()
	r.emit(event)
}

func (r *Runner) abort(err error) {
	verdict := result.Verdict{Outcome: result.Error, Reason: result.ReasonAnalysisError, Message: r.plan.mask.Text(err.Error())}
	if class := kube.ClassOf(err); class != "" {
		verdict = class.Verdict(verdict.Message)
	}
	r.publish(Event{Aborted: &verdict})
}
