package fleet

import (
	"context"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	statusTimeout       = 30 * time.Second
	outageRetryInterval = 5 * time.Second
	// maxStatusReads is how many clusters are asked for their status at once.
	maxStatusReads = 16
)

// dueForRecheck returns the clusters that passed, but have not been seen healthy since the latest rollout ended.
func (r *run) dueForRecheck() []*cluster {
	var due []*cluster
	for _, c := range r.clusters {
		if c.status.finished() && c.healthyIn < r.generation && len(longRunning(c.status.Revisions)) > 0 {
			due = append(due, c)
		}
	}
	return due
}

// startRechecks checks clusters again in the background. The caller holds the mutex.
func (r *run) startRechecks(ctx context.Context, due []*cluster) {
	r.emit(result.Update{Note: "checking again " + phrase.Count(len(due), "cluster") + " that passed earlier"})
	for _, c := range due {
		c.rechecking = true
		before := c.report
		passed := c.status.Revisions
		go func() {
			defer recovery.Catch(ctx)
			current := r.recovering(ctx, c, func(ctx context.Context) result.Result { return r.recheck(ctx, c, passed) })
			r.locked(func() { r.endRecheck(ctx, c, before, current) })
			r.wake()
		}()
	}
}

// recheck judges a cluster that passed with the given revisions. One read settles a healthy cluster. Any other is
// followed as wait would follow it, since a pod that was evicted or added a moment ago is not a failure.
func (r *run) recheck(ctx context.Context, c *cluster, passed []Revision) result.Result {
	current := r.statusAfterOutage(ctx, c, passed)
	if current.Outcome == result.Unreachable {
		return current
	}
	if !current.Passed() && r.superseded(passed, current) == nil && ctx.Err() == nil {
		r.showUnhealthy(c, current)
		options := r.recheckOptions(c.Member, passed)
		options.Timeout = r.Plan.deadline
		current = r.wait(ctx, options)
	}
	if other := r.superseded(passed, current); other != nil {
		return supersededBy(*other)
	}
	if current.Passed() {
		// A selector passes on whatever it still matches.
		if gone := firstMissing(longRunning(passed), current.Targets); gone != nil {
			message := targetName(gone.Kind, gone.Name) + " is gone"
			return resultOf(result.Verdict{Outcome: result.Failed, Reason: result.ReasonDeleted, Message: message})
		}
	}
	return current
}

// statusAfterOutage keeps asking a silent cluster for up to --outage-timeout, since it has answered before. A new run
// of the gate would give up within seconds, as it does on a server that has never answered.
func (r *run) statusAfterOutage(ctx context.Context, c *cluster, passed []Revision) result.Result {
	limit := r.options.Gate.OutageTimeout
	for began := time.Now(); ; {
		current := r.currentStatus(ctx, c.Member, passed)
		if current.Outcome != result.Unreachable || limit > 0 && time.Since(began) >= limit {
			return current
		}
		r.showUnhealthy(c, current)
		select {
		case <-time.After(outageRetryInterval):
		case <-ctx.Done():
			return current
		}
	}
}

func (r *run) showUnhealthy(c *cluster, current result.Result) {
	r.locked(func() {
		c.reportProgress(reasonRechecking, "passed earlier, but is not healthy now: "+current.Message)
		r.publish(c)
	})
}

// superseded returns a target that runs something other than what passed, unless the user accepts that.
func (r *run) superseded(passed []Revision, current result.Result) *result.Target {
	if r.options.Gate.Policy.OnSuperseded == gate.SupersededFollow {
		return nil
	}
	return firstChanged(passed, current.Targets)
}

// supersededBy keeps only the target's identity. Its remedies would undo somebody else's deploy.
func supersededBy(target result.Target) result.Result {
	verdict := result.Verdict{
		Outcome: result.Superseded,
		Reason:  result.ReasonSuperseded,
		Message: targetName(target.Kind, target.Name) + " was replaced by revision " + target.Revision,
	}
	superseded := resultOf(verdict)
	superseded.Culprit = new(target.Ref())
	return superseded
}

// endRecheck takes the result of a recheck, and the report from before it. The caller holds the mutex.
func (r *run) endRecheck(ctx context.Context, c *cluster, before result.Cluster, current result.Result) {
	c.rechecking = false
	wasUnhealthy := c.report.Status == result.ClusterProgressing
	switch {
	case current.Passed():
		c.healthyIn = r.generation
		c.report = before
		if !wasUnhealthy {
			return
		}
	case ctx.Err() != nil:
		// The cluster stays due, which keeps the run from passing.
		return
	default:
		c.failRecheck(current, time.Now())
		// Finding this out can take minutes, in which the same fault may have reached the other clusters.
		r.generation++
		r.recheckedForWave = 0
	}
	r.publish(c)
}

// failRecheck keeps the report's analysis, and the targets that the recheck says nothing about.
func (c *cluster) failRecheck(current result.Result, now time.Time) {
	c.report.Targets = slices.Clone(c.report.Targets)
	if current.Culprit != nil {
		if i := c.indexOf(*current.Culprit); i >= 0 {
			c.report.Targets[i].Verdict = current.Verdict
		}
	}
	for _, target := range current.Targets {
		if i := c.indexOf(target.Ref()); i >= 0 {
			c.report.Targets[i] = target
		} else {
			c.report.Targets = append(c.report.Targets, target)
		}
	}
	verdict := current.Verdict
	verdict.Message = "after it had passed, " + verdict.Message
	c.setStatus(result.ClusterFailed, now)
	c.reportFailure(verdict, current.Culprit)
}

// currentStatus judges a cluster's targets once, as they are now.
func (f *Fleet) currentStatus(ctx context.Context, cluster Member, passed []Revision) result.Result {
	select {
	case f.statusReads <- struct{}{}:
		defer func() { <-f.statusReads }()
	case <-ctx.Done():
		return resultOf(result.Verdict{Outcome: result.Cancelled})
	}
	options := f.recheckOptions(cluster, passed)
	options.Timeout = statusTimeout
	options.LogLines = 0
	return f.status(ctx, options)
}

// recheckOptions ask only whether the targets are healthy. The caller compares their revisions with those that passed.
func (f *Fleet) recheckOptions(cluster Member, passed []Revision) gate.Options {
	options := f.gateOptions(cluster)
	options.Analysis = gate.DefaultOptions().Analysis
	options.Soak = 0
	if options.Policy.OnPause == gate.PausePromote {
		options.Policy.OnPause = gate.PauseWait
	}
	options.StreamLogs = false
	options.Policy.AppearTimeout = 0
	options.Policy.WaitOldPods = false
	options.Policy.Revision = gate.CurrentRevision
	options.Policy.ExpectImages = nil
	options.Policy.IgnoreManifestImages = true
	if stableFor := options.Policy.StableFor; stableFor != nil && *stableFor > 0 {
		// The period is not sat out again. The default rule still sees through a crash loop that is Ready for a moment.
		options.Policy.StableFor = nil
	}
	watched := identifying(passed)
	options.Targets.Exclude = slices.Clone(options.Targets.Exclude)
	for _, revision := range passed {
		if !slices.Contains(watched, revision) {
			options.Targets.Exclude = append(options.Targets.Exclude, targetName(revision.Kind, revision.Name))
		}
	}
	return options
}
