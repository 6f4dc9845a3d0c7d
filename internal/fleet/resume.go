package fleet

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	lookTimeout     = 30 * time.Second
	concurrentLooks = 16
)

// look judges a cluster's targets as they are now.
func (f *Fleet) look(ctx context.Context, cluster Member) result.Result {
	options := f.gateOptions(cluster)
	options.Analysis, options.Soak, options.Timeout = gate.DefaultOptions().Analysis, 0, lookTimeout
	options.Policy.StableFor, options.Policy.AppearTimeout, options.LogLines = new(time.Duration(0)), 0, 0
	return f.status(ctx, options)
}

// confirmEarlierWork asks each cluster that the state calls deployed whether that is still so.
func (r *run) confirmEarlierWork(ctx context.Context) {
	deployed := slices.DeleteFunc(slices.Clone(r.clusters), func(c *cluster) bool { return len(c.status.Revisions) == 0 })
	if len(deployed) > 0 {
		r.emit(result.Update{Note: "resuming: checking " + words.Count(len(deployed), "cluster") + " that an earlier run deployed"})
	}
	var looks sync.WaitGroup
	slots := make(chan struct{}, concurrentLooks)
	for _, c := range deployed {
		if slots <- struct{}{}; ctx.Err() != nil {
			break
		}
		looks.Go(func() {
			defer func() { <-slots }()
			defer guard.Catch(ctx)
			seen := r.safely(ctx, c.Name, func(ctx context.Context) result.Result { return r.look(ctx, c.Member) })
			if ctx.Err() == nil {
				r.locked(func() { r.confirm(c, seen) })
			}
		})
	}
	looks.Wait()
}

func (r *run) confirm(c *cluster, seen result.Result) {
	const again = "deployed by an earlier run, but takes its turn again: "
	switch {
	case seen.ExitCode != 0:
		r.warn(c.Name, again+seen.Message)
	case !slices.Equal(revisionsOf(seen.Targets), c.status.Revisions):
		r.warn(c.Name, again+"it runs another revision now")
	case c.status.finished():
		c.adopt(seen)
		c.tell(result.ClusterSucceeded, result.Verdict{
			Outcome: seen.Outcome, Reason: result.ReasonAlreadyDone, Message: "finished in an earlier run, and unchanged since",
		})
		return
	default:
		return
	}
	c.status = Status{Name: c.Name, Status: result.ClusterToApply}
}
