package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The reasons for which a run stops a cluster's turn, besides a signal.
var (
	errTimeout  = errors.New("the --timeout ran out")
	errOverdue  = errors.New("the plan's progressDeadline ran out")
	errBreached = errors.New("another cluster stopped the release")
)

// run acts on a plan's decisions. One goroutine decides, and each cluster's turn has another.
type run struct {
	*Fleet
	// policy is the plan without its soak, since here a cluster's gate says when that is over.
	policy Plan
	// changed asks for a new decision.
	changed chan struct{}
	// saveErr is from the latest write of the state.
	saveErr error

	// mutex guards what follows, and keeps updates in order.
	mutex    sync.Mutex
	clusters []*cluster
	byName   map[string]*cluster
	warnings warnings
	skipped  []result.Skipped
}

// Run takes the release through the plan.
func (f *Fleet) Run(ctx context.Context) result.Result {
	if timeout := f.options.Gate.Timeout; timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadlineCause(ctx, f.started.Add(timeout), errTimeout)
		defer cancel()
	}
	r := &run{Fleet: f, policy: *f.Plan, changed: make(chan struct{}, 1), byName: map[string]*cluster{}}
	r.policy.soak = 0
	for _, remark := range f.journal.remarks() {
		r.warn("", remark)
	}
	for member := range f.Plan.members() {
		c := newCluster(member, f.journal.earlier(member.Name))
		r.clusters, r.byName[member.Name] = append(r.clusters, c), c
	}
	r.confirmEarlierWork(ctx)
	for _, c := range r.clusters {
		r.publish(c)
	}
	// Until this is written, the file may call a cluster done that is about to get another release.
	if r.save(); r.saveErr != nil {
		return r.result(result.Verdict{Outcome: result.Error, Reason: result.ReasonStateUnwritable, Message: r.saveErr.Error()})
	}
	decision := r.loop(ctx)
	if r.saveErr != nil {
		r.warn("", r.saveErr.Error())
	}
	return r.conclusion(ctx, decision)
}

func (r *run) loop(ctx context.Context) Decision {
	for {
		decision, busy := r.step(ctx)
		r.save()
		if !busy {
			return decision
		}
		var recheck <-chan time.Time
		if decision.RecheckAfter > 0 {
			recheck = time.After(decision.RecheckAfter)
		}
		// A signal needs no case here: it ends the turns, and each of them wakes the loop.
		select {
		case <-r.changed:
		case <-recheck:
		}
	}
}

// step decides and acts, and reports whether any cluster's turn is under way.
func (r *run) step(ctx context.Context) (Decision, bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	now := time.Now()
	statuses := make(map[string]Status, len(r.clusters))
	for name, c := range r.byName {
		statuses[name] = c.status
	}
	decision := r.policy.Decide(statuses, now)
	if ctx.Err() == nil {
		r.carryOut(ctx, decision, now)
	}
	return decision, slices.ContainsFunc(r.clusters, func(c *cluster) bool { return c.stop != nil })
}

func (r *run) carryOut(ctx context.Context, decision Decision, now time.Time) {
	for _, name := range decision.TimedOut {
		if c := r.byName[name]; c.status.Status == result.ClusterProgressing {
			c.become(result.ClusterTimeOut, now)
			c.stop(errOverdue)
		}
	}
	if decision.Breached {
		for _, name := range decision.Soaking {
			if c := r.byName[name]; c.stop != nil {
				c.stop(errBreached)
			}
		}
	}
	// Such a cluster still fills a slot, and may be the one that stops the release.
	if slices.ContainsFunc(r.clusters, func(c *cluster) bool { return c.windingUp(r.options.Gate.Policy.OnPause) }) {
		return
	}
	for _, member := range decision.Start {
		r.begin(ctx, r.byName[member.Name], now)
	}
	if len(decision.Start) > 0 {
		r.wake() // To learn the new deadlines.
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

func (r *run) save() {
	if r.journal == nil {
		return
	}
	statuses := make([]Status, len(r.clusters))
	r.locked(func() {
		for i, c := range r.clusters {
			statuses[i] = c.status
		}
	})
	if r.saveErr = r.journal.write(statuses); r.saveErr != nil {
		r.saveErr = fmt.Errorf("--state %s cannot be written: %w", r.options.StateFile, r.saveErr)
	}
}

func (r *run) publish(c *cluster) {
	if !c.started.IsZero() {
		c.report.DurationSeconds = time.Since(c.started).Round(time.Millisecond).Seconds()
	}
	report := c.report
	report.Targets = slices.Clone(report.Targets)
	r.emit(result.Update{Cluster: &report})
}

// warn shows a warning the first time that any cluster gives it.
func (r *run) warn(cluster, text string) {
	if r.warnings.add(cluster, text) {
		r.emit(result.Update{Warning: words.Join(": ", cluster, text)})
	}
}

func (r *run) emit(update result.Update) {
	if show := r.options.Gate.OnUpdate; show != nil {
		update.Elapsed, update.Stage = time.Since(r.started), result.StageRollout
		show(update)
	}
}
