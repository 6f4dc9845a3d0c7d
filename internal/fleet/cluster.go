package fleet

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// cluster is what a run knows of one cluster. Its methods do no I/O.
type cluster struct {
	Member
	// status is what decisions and the state file see, and report what people see.
	status Status
	report result.Cluster

	started, pausedAt time.Time
	// states holds what each of report.Targets is doing.
	states []result.State
	// stop ends the cluster's turn. It is nil outside that turn.
	stop context.CancelCauseFunc
}

// newCluster carries over from an earlier run only a Skip, and the evidence of a success.
func newCluster(member Member, earlier Status) *cluster {
	c := &cluster{
		Member: member,
		status: Status{Name: member.Name, Status: result.ClusterToApply, Revisions: earlier.Revisions},
		report: result.Cluster{Name: member.Name, Group: member.Group, Status: result.ClusterToApply, Targets: []result.Target{}},
	}
	switch {
	case earlier.Status == result.ClusterSkip:
		c.status = Status{Name: member.Name, Status: result.ClusterSkip}
		c.report.Status, c.report.Message = result.ClusterSkip, "marked Skip in the state file"
	case earlier.finished():
		c.status = earlier
	}
	return c
}

// become starts a new status. Revisions outlast everything but a failure.
func (c *cluster) become(status result.ClusterStatus, now time.Time) {
	c.status = Status{Name: c.Name, Status: status, Since: now, Revisions: c.status.Revisions}
	if status == result.ClusterFailed || status == result.ClusterTimeOut {
		c.status.Revisions = nil
	}
}

func (c *cluster) tell(status result.ClusterStatus, verdict result.Verdict) {
	c.report.Status, c.report.Outcome, c.report.Reason, c.report.Message = status, verdict.Outcome, verdict.Reason, verdict.Message
}

func (c *cluster) tellProgress(reason, message string) {
	c.tell(result.ClusterProgressing, result.Verdict{Outcome: result.Progressing, Reason: reason, Message: message})
}

// observe takes news from the cluster's gate, and reports whether it bears on the decision.
func (c *cluster) observe(update result.Update, soak time.Duration, now time.Time) bool {
	if update.Target != nil {
		c.track(update.Target, update.State)
	}
	c.report.Analysis = cmp.Or(update.Analysis, c.report.Analysis)
	if c.status.Status != result.ClusterProgressing {
		return false
	}
	switch update.Stage {
	case result.StageSoak:
		c.become(result.ClusterSucceeded, now)
		c.status.Soaking, c.status.Revisions = true, revisionsOf(c.report.Targets)
		c.tellProgress("Soaking", "passed; soaking for "+words.Duration(soak))
		return true
	case result.StageAnalysis:
		c.tellProgress("Analyzing", "rolled out; running the analysis")
		return c.setPaused(slices.Contains(c.states, result.StateUnseen), now)
	default:
		c.tellRollout()
		return c.setPaused(c.held(), now)
	}
}

func (c *cluster) indexOf(target *result.Target) int {
	return slices.IndexFunc(c.report.Targets, func(t result.Target) bool {
		return t.Name == target.Name && t.Kind == target.Kind && t.Namespace == target.Namespace && t.APIVersion == target.APIVersion
	})
}

func (c *cluster) track(target *result.Target, state result.State) {
	i := c.indexOf(target)
	if i < 0 {
		c.report.Targets, c.states = append(c.report.Targets, *target), append(c.states, state)
		return
	}
	c.report.Targets[i], c.states[i] = *target, state
}

func stopsTheClock(state result.State) bool {
	return state == result.StatePaused || state == result.StateQueued || state == result.StateUnseen
}

func atWork(state result.State) bool {
	return state == result.StateWaiting || state == result.StateRolling || state == result.StateRunning
}

// held reports whether the cluster waits only for a person, for admission or for its API server.
func (c *cluster) held() bool {
	return slices.ContainsFunc(c.states, stopsTheClock) && !slices.ContainsFunc(c.states, atWork)
}

// windingUp reports whether the cluster is bound to fail but its turn goes on: it timed out and has yet to stop,
// or one of its targets failed and --keep-going follows the others.
func (c *cluster) windingUp(onPause progress.PauseAction) bool {
	hasFailed := func(t result.Target) bool {
		accepted := t.Outcome == result.Succeeded || t.Outcome == result.Paused && onPause == progress.PauseSucceed
		return t.Outcome != result.Progressing && !accepted
	}
	return c.stop != nil && (c.status.Status == result.ClusterTimeOut || slices.ContainsFunc(c.report.Targets, hasFailed))
}

func (c *cluster) setPaused(paused bool, now time.Time) (changed bool) {
	switch {
	case paused == c.status.Paused:
		return false
	case paused:
		c.pausedAt = now
	default:
		c.status.PausedSeconds += now.Sub(c.pausedAt).Seconds()
	}
	c.status.Paused = paused
	return true
}

// tellRollout speaks of the first target that holds the cluster up.
func (c *cluster) tellRollout() {
	unfinished := func(state result.State) bool { return state != result.StateEnded }
	for _, holdsUp := range []func(result.State) bool{atWork, stopsTheClock, unfinished} {
		if i := slices.IndexFunc(c.states, holdsUp); i >= 0 {
			target := &c.report.Targets[i]
			c.tellProgress(string(c.states[i]), words.Name(target)+": "+cmp.Or(target.Message, string(c.states[i])))
			return
		}
	}
}

// adopt takes the detail from the result of the cluster's gate.
func (c *cluster) adopt(gated result.Result) {
	c.report.Targets, c.report.Analysis = orEmpty(gated.Targets), gated.Analysis
}

// conclude ends the turn of a cluster whose gate, or command, came to its own end.
func (c *cluster) conclude(gated result.Result, now time.Time) {
	c.adopt(gated)
	verdict := gated.Verdict
	switch {
	case gated.ExitCode == 0:
		if !c.status.Soaking {
			c.become(result.ClusterSucceeded, now)
		}
		c.status.Soaking, c.status.Revisions = false, revisionsOf(gated.Targets)
	case c.status.Status == result.ClusterFailed:
	case c.status.Soaking:
		verdict.Message = "during the soak, " + verdict.Message
		c.become(result.ClusterFailed, now)
	case verdict.Outcome == result.DeadlineExceeded:
		c.become(result.ClusterTimeOut, now)
	default:
		c.become(result.ClusterFailed, now)
	}
	if verdict.Outcome == result.Invalid {
		// Invalid promises that nothing was done, which no longer holds.
		verdict.Outcome = result.Error
	}
	c.tell(c.status.Status, verdict)
}

// cutShort ends the turn of a cluster that the run stopped. The cluster and its unfinished targets get the
// verdict, each with what it was doing.
func (c *cluster) cutShort(gated result.Result, status result.ClusterStatus, verdict result.Verdict) {
	while := func(doing string) result.Verdict {
		return result.Verdict{Outcome: verdict.Outcome, Reason: verdict.Reason, Message: words.Join("; ", verdict.Message, doing)}
	}
	for i := range gated.Targets {
		target := &gated.Targets[i]
		if target.Outcome != result.Cancelled {
			continue
		}
		target.Verdict = verdict
		if seen := c.indexOf(target); seen >= 0 {
			target.Verdict = while(c.report.Targets[seen].Message)
		}
	}
	doing := c.report.Message
	if i := slices.IndexFunc(gated.Targets, func(t result.Target) bool { return len(t.Causes) > 0 }); i >= 0 {
		target := &gated.Targets[i]
		doing = words.Join(": ", words.Name(target), target.Causes[0].Reason, target.Causes[0].Message)
	}
	if status == result.ClusterSucceeded {
		doing = ""
	}
	c.adopt(gated)
	c.tell(status, while(doing))
}
