package fleet

import (
	"slices"
	"time"

	ocm "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Decision is what a plan asks for at one moment. Its lists are in rollout order.
type Decision struct {
	// Start holds the clusters to start now.
	Start []Member
	// Running and Soaking clusters each hold a slot.
	Running []string
	Soaking []string
	// Passed holds the clusters that succeeded and have finished their soak.
	Passed []string
	// TimedOut holds the Progressing and Failed clusters that are past the deadline.
	TimedOut []string
	// Failed holds every cluster that counts as a failure, those in TimedOut included.
	Failed []string
	// Removed holds the clusters that have a status but are not in the plan, by name.
	Removed []string
	// Culprit is the first failure that the plan does not tolerate, if there is one.
	Culprit string
	// Breached says that Culprit stops anything new from starting. The type All is never stopped.
	Breached bool
	// NoneSucceeded says that every cluster has ended within the budget, but none passed. The release then fails
	// all the same, and Culprit is the first failure if there was any.
	NoneSucceeded bool
	// RecheckAfter is the time until a deadline or a soak ends, or zero if only a new status can change the decision.
	RecheckAfter time.Duration
}

// Done reports whether nothing is left to start or to wait for. After a breach nothing waits for a soak.
func (d Decision) Done() bool {
	return len(d.Start) == 0 && len(d.Running) == 0 && (len(d.Soaking) == 0 || d.Breached)
}

// Decide says what to do, given each cluster's status. A cluster with no status is ToApply.
func (p *Plan) Decide(statuses map[string]Status, now time.Time) Decision {
	decision := Decision{Removed: p.notInPlan(statuses)}
	var ready []Member
	var failures, overBudget []failure
	earlierTiersEnded := true
	for _, t := range p.tiers {
		var tierFailures []failure
		ended := true
		for _, member := range t.members {
			seen := p.assess(statuses[member.Name], now)
			decision.add(member.Name, seen)
			switch seen.phase {
			case failed:
				tierFailures = append(tierFailures, failure{cluster: member.Name, at: seen.failedAt})
			case waiting:
				ended = false
				if earlierTiersEnded && len(ready) < p.concurrency {
					ready = append(ready, member)
				}
			case running, soaking:
				ended = false
			case passed, skipped:
			}
		}
		if len(tierFailures) > t.maxFailures {
			slices.SortStableFunc(tierFailures, byTime)
			overBudget = append(overBudget, tierFailures[t.maxFailures])
		}
		failures = append(failures, tierFailures...)
		earlierTiersEnded = earlierTiersEnded && ended
	}

	decision.Culprit = earliest(overBudget)
	decision.Breached = decision.Culprit != "" && p.strategy != ocm.All
	if slots := p.concurrency - len(decision.Running) - len(decision.Soaking); !decision.Breached && slots > 0 {
		decision.Start = ready[:min(slots, len(ready))]
	}
	if !decision.Done() {
		return decision
	}
	decision.RecheckAfter = 0
	if decision.Culprit == "" && len(decision.Passed) == 0 {
		decision.NoneSucceeded = true
		decision.Culprit = earliest(failures)
	}
	return decision
}

type phase int

const (
	waiting phase = iota
	running
	soaking
	passed
	skipped
	failed
)

// An assessment is what one status means at one moment.
type assessment struct {
	phase    phase
	timedOut bool
	failedAt time.Time
	// changesIn is the time until the assessment changes by itself, or zero if it never does.
	changesIn time.Duration
}

func (p *Plan) assess(status Status, now time.Time) assessment {
	switch status.Status {
	case result.ClusterProgressing:
		left, limited := p.timeLeft(status, now)
		if limited && left <= 0 {
			return assessment{phase: failed, timedOut: true, failedAt: now.Add(left)}
		}
		return assessment{phase: running, changesIn: left}
	case result.ClusterFailed:
		left, limited := p.timeLeft(status, now)
		timedOut := limited && left <= 0
		return assessment{phase: failed, timedOut: timedOut, failedAt: status.Since.Time, changesIn: max(left, 0)}
	case result.ClusterTimeOut:
		return assessment{phase: failed, failedAt: status.Since.Time}
	case result.ClusterSucceeded:
		if status.Soaking {
			return assessment{phase: soaking}
		}
		if left := status.Since.Add(p.soak).Sub(now); p.soak > 0 && left > 0 {
			return assessment{phase: soaking, changesIn: left}
		}
		return assessment{phase: passed}
	case result.ClusterSkip:
		return assessment{phase: skipped}
	default:
		return assessment{phase: waiting}
	}
}

// timeLeft returns the time to a cluster's deadline, and whether one is running.
func (p *Plan) timeLeft(status Status, now time.Time) (time.Duration, bool) {
	if p.deadline == 0 || status.Paused || status.Since.IsZero() {
		return 0, false
	}
	paused := time.Duration(status.PausedSeconds * float64(time.Second))
	return status.Since.Add(paused).Add(p.deadline).Sub(now), true
}

func (d *Decision) add(cluster string, seen assessment) {
	switch seen.phase {
	case running:
		d.Running = append(d.Running, cluster)
	case soaking:
		d.Soaking = append(d.Soaking, cluster)
	case failed:
		d.Failed = append(d.Failed, cluster)
	case passed:
		d.Passed = append(d.Passed, cluster)
	case waiting, skipped:
	}
	if seen.timedOut {
		d.TimedOut = append(d.TimedOut, cluster)
	}
	if seen.changesIn > 0 && (d.RecheckAfter == 0 || seen.changesIn < d.RecheckAfter) {
		d.RecheckAfter = seen.changesIn
	}
}

type failure struct {
	cluster string
	at      time.Time
}

func byTime(a, b failure) int { return a.at.Compare(b.at) }

// earliest returns the cluster that failed first, or "" if none did.
func earliest(failures []failure) string {
	if len(failures) == 0 {
		return ""
	}
	return slices.MinFunc(failures, byTime).cluster
}

func (p *Plan) notInPlan(statuses map[string]Status) []string {
	var names []string
	for name := range statuses {
		if _, planned := p.groupOf[name]; !planned {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
