package fleet

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// These are the causes for which a run stops a cluster's rollout, besides a signal.
var (
	errTimeout  = errors.New("the --timeout ran out")
	errDeadline = errors.New("the plan's progressDeadline ran out")
	errBreached = errors.New("another cluster stopped the release")
)

// run acts on a plan's decisions. One goroutine decides, and each rollout and each recheck has another.
type run struct {
	*Fleet
	// changed asks for a new decision.
	changed chan struct{}

	// mutex guards what follows, and keeps updates in order.
	mutex    sync.Mutex
	clusters []*cluster
	byName   map[string]*cluster
	// generation counts from 1, and goes up whenever a rollout ends or a recheck fails.
	generation int
	// recheckedForWave is the latest wave before which the clusters that had passed were checked again.
	recheckedForWave int
	warnings         warnings
	skipped          []result.Skipped
	actions          []result.Action
	// deployed says that the command has been started for some cluster.
	deployed bool
}

// Run takes the release through the plan.
func (f *Fleet) Run(ctx context.Context) result.Result {
	if timeout := f.options.Gate.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, f.started.Add(timeout), errTimeout)
		defer cancel()
	}
	unlock, err := f.state.lockAndLoad()
	if err != nil {
		verdict := result.Verdict{Outcome: result.Invalid, Reason: result.ReasonInvalidInput, Message: err.Error()}
		return result.New(verdict, f.started, time.Now())
	}
	defer unlock()

	r := f.newRun()
	r.resume(ctx)
	for _, c := range r.clusters {
		r.publish(c)
	}
	r.takeSkipMarks()
	// Until this is written, the file may call a cluster done that is about to get another release.
	if err := r.save(); err != nil {
		return r.result(result.Verdict{Outcome: result.Error, Reason: result.ReasonStateUnwritable, Message: err.Error()})
	}
	decision := r.loop(ctx)
	return r.conclusion(ctx, decision)
}

func (f *Fleet) newRun() *run {
	r := &run{
		Fleet:      f,
		changed:    make(chan struct{}, 1),
		clusters:   f.newClusters(),
		byName:     map[string]*cluster{},
		generation: 1,
	}
	for _, c := range r.clusters {
		r.byName[c.Name] = c
	}
	for _, warning := range f.state.warnings {
		r.warn("", warning)
	}
	return r
}

// loop returns the last decision, once nothing is under way any more.
func (r *run) loop(ctx context.Context) Decision {
	for {
		r.takeSkipMarks()
		decision, busy := r.step(ctx)
		err := r.save()
		if !busy {
			if err != nil {
				r.warn("", err.Error())
			}
			return decision
		}
		var deadline <-chan time.Time
		if decision.RecheckAfter > 0 {
			deadline = time.After(decision.RecheckAfter)
		}
		// A signal needs no case here: it ends all that is under way, and each end wakes the loop.
		select {
		case <-r.changed:
		case <-deadline:
		}
	}
}

// step decides and acts, and reports whether a rollout or a recheck is under way.
func (r *run) step(ctx context.Context) (Decision, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := time.Now()
	statuses := make(map[string]Status, len(r.clusters))
	for name, c := range r.byName {
		statuses[name] = c.status
	}
	// Each cluster's gate watches its soak and says when it is over, so the plan must not time it too.
	plan := *r.Plan
	plan.soak = 0
	decision := plan.Decide(statuses, now)
	if ctx.Err() == nil {
		r.stopRollouts(decision, now)
		r.startWork(ctx, decision, now)
	}
	busy := slices.ContainsFunc(r.clusters, func(c *cluster) bool { return c.cancel != nil || c.rechecking })
	return decision, busy
}

func (r *run) stopRollouts(decision Decision, now time.Time) {
	for _, name := range decision.TimedOut {
		if c := r.byName[name]; c.status.Status == result.ClusterProgressing {
			c.setStatus(result.ClusterTimeOut, now)
			c.failing = true
			c.cancel(errDeadline)
		}
	}
	if !decision.Breached {
		return
	}
	for _, name := range decision.Soaking {
		if c := r.byName[name]; c.cancel != nil {
			c.cancel(errBreached)
		}
	}
}

// startWork starts the clusters that the decision names. Before a new wave, and before the run passes, it first
// checks again those that passed earlier.
func (r *run) startWork(ctx context.Context, decision Decision, now time.Time) {
	// A cluster that is failing or being rechecked may yet stop the release.
	if slices.ContainsFunc(r.clusters, func(c *cluster) bool { return c.failing || c.rechecking }) {
		return
	}
	wave := 0
	for _, member := range decision.Start {
		wave = max(wave, r.byName[member.Name].wave)
	}
	aboutToPass := decision.Done() && decision.Culprit == ""
	if wave > r.recheckedForWave || aboutToPass {
		r.recheckedForWave = wave
		if due := r.dueForRecheck(); len(due) > 0 {
			r.startRechecks(ctx, due)
			return
		}
	}
	for _, member := range decision.Start {
		r.startRollout(ctx, r.byName[member.Name], now)
	}
	if len(decision.Start) > 0 {
		// The next decision knows their deadlines.
		r.wake()
	}
}

func (r *run) wake() {
	select {
	case r.changed <- struct{}{}:
	default:
	}
}

func (r *run) locked(change func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	change()
}

// takeSkipMarks leaves out the clusters that somebody marked since the state was read, unless they have started.
func (r *run) takeSkipMarks() {
	marked, err := r.state.newSkipMarks()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if err != nil {
		r.warn("", "the state file was edited during the run, and the edit is ignored: "+err.Error())
	}
	for _, name := range marked {
		if c := r.byName[name]; c != nil && c.status.Status == result.ClusterToApply {
			c.skip()
			r.publish(c)
		}
	}
}

func (r *run) save() error {
	statuses := make([]Status, len(r.clusters))
	r.locked(func() {
		for i, c := range r.clusters {
			statuses[i] = c.status
		}
	})
	return r.state.write(statuses)
}

func (r *run) publish(c *cluster) {
	isRollingOut := c.cancel != nil
	if isRollingOut {
		c.updateDuration(time.Now())
	}
	report := c.report
	report.Targets = slices.Clone(report.Targets)
	r.emit(result.Update{Cluster: &report})
}

// warn shows a warning the first time that any cluster gives it.
func (r *run) warn(cluster, text string) {
	isNew := r.warnings.add(cluster, text)
	if isNew {
		r.emit(result.Update{Warning: phrase.Join(": ", cluster, text)})
	}
}

func (r *run) emit(update result.Update) {
	if show := r.options.Gate.OnUpdate; show != nil {
		update.Elapsed = time.Since(r.started)
		update.Stage = result.StageRollout
		show(update)
	}
}
