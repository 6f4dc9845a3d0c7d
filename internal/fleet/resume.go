package fleet

import (
	"context"
	"slices"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// resume asks each cluster that an earlier run deployed whether it still runs this release.
func (r *run) resume(ctx context.Context) {
	deployed := slices.DeleteFunc(slices.Clone(r.clusters), func(c *cluster) bool { return len(c.status.Revisions) == 0 })
	if len(deployed) == 0 {
		return
	}
	r.emit(result.Update{Note: "resuming: checking " + phrase.Count(len(deployed), "cluster") + " that an earlier run deployed"})
	var reads sync.WaitGroup
	for _, c := range deployed {
		reads.Go(func() {
			defer recovery.Catch(ctx)
			current := r.recovering(ctx, c, func(ctx context.Context) result.Result {
				return r.currentStatus(ctx, c.Member, c.status.Revisions)
			})
			if ctx.Err() == nil {
				r.locked(func() { r.resumeCluster(c, current) })
			}
		})
	}
	reads.Wait()
}

func (r *run) resumeCluster(c *cluster, current result.Result) {
	if !allMatch(identifying(c.status.Revisions), current.Targets) {
		why := current.Message
		if current.Passed() || firstChanged(c.status.Revisions, current.Targets) != nil {
			why = "it runs another revision now"
		}
		r.warn(c.Name, "deployed by an earlier run, but starts again: "+why)
		c.status = Status{Name: c.Name, Status: result.ClusterToApply}
		return
	}
	if !c.status.finished() {
		// It was stopped during its soak, so it is judged and soaked again with no second deploy.
		return
	}
	verdict := result.Verdict{
		Outcome: result.Succeeded,
		Reason:  result.ReasonAlreadyDone,
		Message: "finished in an earlier run, and unchanged since",
	}
	// A cluster that is not healthy stays due for a recheck, which comes before anything starts.
	if current.Passed() {
		verdict.Outcome = current.Outcome
		c.healthyIn = r.generation
		c.setDetail(current)
	}
	c.setReport(result.ClusterSucceeded, verdict)
}
