package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// cluster is what a run knows of one cluster. Its methods do no I/O.
type cluster struct {
	Member
	// wave counts from 1.
	wave int
	// status is what decisions and the state file see, and report is what people see.
	status Status
	report result.Cluster
	// culprit is the target that made the cluster fail, if one did.
	culprit *result.TargetRef

	started  time.Time
	pausedAt time.Time
	// states holds what each of report.Targets is doing. It is only for display.
	states []result.State

	// cancel stops the cluster's rollout. It is nil unless one is under way.
	cancel context.CancelCauseFunc
	// failing says that the rollout can no longer pass, though it has not ended yet.
	failing bool
	// rechecking says that the cluster has passed, and is being checked again.
	rechecking bool
	// healthyIn is the run's generation in which the cluster was last seen healthy.
	healthyIn int
}

// newCluster takes from an earlier run only a Skip mark, and what the cluster ran when it passed.
func newCluster(member Member, wave int, earlier Status) *cluster {
	c := &cluster{Member: member, wave: wave}
	c.status = Status{Name: member.Name, Status: result.ClusterToApply, Revisions: earlier.Revisions}
	c.report = result.Cluster{
		Name:    member.Name,
		Group:   member.Group,
		Status:  result.ClusterToApply,
		Targets: []result.Target{},
	}
	switch {
	case earlier.Status == result.ClusterSkip:
		c.skip()
	case earlier.finished():
		c.status = earlier
	}
	return c
}

func (c *cluster) skip() {
	c.status = Status{Name: c.Name, Status: result.ClusterSkip}
	c.report.Status = result.ClusterSkip
	c.report.Message = "marked Skip in the state file"
}

// setStatus keeps the revisions unless the cluster has failed, so that a failed cluster is deployed again on a retry.
func (c *cluster) setStatus(status result.ClusterStatus, now time.Time) {
	c.status = Status{Name: c.Name, Status: status, Since: Time{now}, Revisions: c.status.Revisions}
	if status == result.ClusterFailed || status == result.ClusterTimeOut {
		c.status.Revisions = nil
	}
}

func (c *cluster) setReport(status result.ClusterStatus, verdict result.Verdict) {
	c.report.Status = status
	c.report.Outcome = verdict.Outcome
	c.report.Reason = verdict.Reason
	c.report.Message = verdict.Message
}

func (c *cluster) updateDuration(now time.Time) {
	c.report.DurationSeconds = now.Sub(c.started).Round(time.Millisecond).Seconds()
}

func (c *cluster) reportProgress(reason, message string) {
	c.setReport(result.ClusterProgressing, result.Verdict{Outcome: result.Progressing, Reason: reason, Message: message})
}

// applyMilestone is the only way in which a gate that is still running changes a decision.
func (c *cluster) applyMilestone(milestone result.Milestone, soak time.Duration, now time.Time) {
	if milestone.Kind == result.MilestoneTargetFailed {
		c.failing = true
		return
	}
	if c.status.Status != result.ClusterProgressing {
		return
	}
	switch milestone.Kind {
	case result.MilestoneClockStopped:
		c.pause(now)
	case result.MilestoneClockResumed:
		c.resume(now)
	case result.MilestoneAnalysisStarted:
		c.reportProgress(reasonAnalyzing, "rolled out; running the analysis")
	case result.MilestoneSoakStarted:
		c.setStatus(result.ClusterSucceeded, now)
		c.status.Soaking = true
		c.status.Revisions = revisionsOf(milestone.Targets)
		c.reportProgress(reasonSoaking, "passed; soaking for "+phrase.Duration(soak))
	default:
	}
}

func (c *cluster) pause(now time.Time) {
	if !c.status.Paused {
		c.status.Paused = true
		c.pausedAt = now
	}
}

func (c *cluster) resume(now time.Time) {
	if c.status.Paused {
		c.status.Paused = false
		c.status.PausedSeconds += now.Sub(c.pausedAt).Seconds()
	}
}

// applyUpdate changes only what people see.
func (c *cluster) applyUpdate(update result.Update) {
	c.report.Analysis = cmp.Or(update.Analysis, c.report.Analysis)
	if update.Target == nil {
		return
	}
	if i := c.indexOf(update.Target.Ref()); i >= 0 {
		c.report.Targets[i] = *update.Target
		c.states[i] = update.State
	} else {
		c.report.Targets = append(c.report.Targets, *update.Target)
		c.states = append(c.states, update.State)
	}
	if c.status.Status == result.ClusterProgressing && update.Stage == result.StageRollout {
		c.reportSlowestTarget()
	}
}

func (c *cluster) indexOf(ref result.TargetRef) int {
	return slices.IndexFunc(c.report.Targets, func(target result.Target) bool { return target.Ref() == ref })
}

// reportSlowestTarget prefers a target that is moving to one that is held, and that to one that is settling.
func (c *cluster) reportSlowestTarget() {
	for _, states := range [][]result.State{
		{result.StateWaiting, result.StateRolling, result.StateRunning},
		{result.StatePaused, result.StateQueued, result.StateUnseen},
		{result.StateSettling},
	} {
		i := slices.IndexFunc(c.states, func(state result.State) bool { return slices.Contains(states, state) })
		if i >= 0 {
			target := &c.report.Targets[i]
			state := string(c.states[i])
			c.reportProgress(state, targetName(target.Kind, target.Name)+": "+cmp.Or(target.Message, state))
			return
		}
	}
}

// setDetail takes the targets and the analysis from the result of the cluster's gate.
func (c *cluster) setDetail(gated result.Result) {
	c.report.Targets = orEmpty(gated.Targets)
	c.report.Analysis = gated.Analysis
}

// finish ends a rollout whose gate, or command, came to its own end.
func (c *cluster) finish(gated result.Result, now time.Time) {
	c.setDetail(gated)
	verdict := gated.Verdict
	switch {
	case gated.Passed():
		if !c.status.Soaking {
			c.setStatus(result.ClusterSucceeded, now)
		}
		c.status.Soaking = false
		c.status.Revisions = revisionsOf(gated.Targets)
		c.setReport(result.ClusterSucceeded, verdict)
		return
	case c.status.Status == result.ClusterFailed:
		// A failed command was counted when it ended.
	case c.status.Soaking:
		verdict.Message = "during the soak, " + verdict.Message
		c.setStatus(result.ClusterFailed, now)
	case verdict.Outcome == result.DeadlineExceeded:
		c.setStatus(result.ClusterTimeOut, now)
	default:
		c.setStatus(result.ClusterFailed, now)
	}
	c.reportFailure(verdict, gated.Culprit)
}

func (c *cluster) reportFailure(verdict result.Verdict, culprit *result.TargetRef) {
	if verdict.Outcome == result.Invalid {
		// Invalid promises that nothing was done, which no longer holds.
		verdict.Outcome = result.Error
	}
	c.culprit = culprit
	c.setReport(c.status.Status, verdict)
}

// finishStopped ends a rollout that the run stopped. The cluster and its unfinished targets get the verdict, each
// followed by what it was doing.
func (c *cluster) finishStopped(gated result.Result, status result.ClusterStatus, verdict result.Verdict) {
	withActivity := func(activity string) result.Verdict {
		extended := verdict
		extended.Message = phrase.Join("; ", verdict.Message, activity)
		return extended
	}
	var unfinished []*result.Target
	for i := range gated.Targets {
		target := &gated.Targets[i]
		if target.Outcome != result.Cancelled {
			continue
		}
		unfinished = append(unfinished, target)
		target.Verdict = verdict
		if seen := c.indexOf(target.Ref()); seen >= 0 {
			target.Verdict = withActivity(c.report.Targets[seen].Message)
		}
	}
	if len(unfinished) > 0 {
		c.culprit = new(unfinished[0].Ref())
	}
	activity := c.report.Message
	if i := slices.IndexFunc(gated.Targets, func(t result.Target) bool { return len(t.Causes) > 0 }); i >= 0 {
		target := &gated.Targets[i]
		c.culprit = new(target.Ref())
		activity = phrase.Join(": ", targetName(target.Kind, target.Name), target.Causes[0].Reason, target.Causes[0].Message)
	}
	if status == result.ClusterSucceeded {
		activity = ""
	}
	c.setDetail(gated)
	c.setReport(status, withActivity(activity))
}
