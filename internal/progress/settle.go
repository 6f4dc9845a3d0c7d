package progress

import (
	"cmp"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReasonConfirming is the reason while a status that can mislead is watched for a few seconds. Even a
// caller that judges once should wait for it, or it could never see a success.
const ReasonConfirming = "Confirming"

// settle decides whether to believe a rollout whose counts are complete.
func (t *Tracker) settle(l *look) (result.Verdict, result.State) {
	if l.Batch {
		return t.succeed(l), result.StateEnded
	}
	hold := l.Hold
	var proofLeft time.Duration
	var unproven int
	if t.policy.StableFor == nil {
		var up bool
		if proofLeft, unproven, up = t.unproven(l); !up {
			t.clocks.reset(completeClock)
			return t.keepRolling(l, "ContainerDown", "it calls itself available, but a container is not running"), result.StateRolling
		}
		if l.Unprobed {
			l.warn("a container has no readiness or startup probe, so it is Ready even in a crash loop; add one")
		}
		if l.Unprobed && l.Replicas.Desired > 0 && !l.hasAwaitedPods() {
			hold = max(hold, proofTime)
		}
	}
	complete, stable := t.clocks.run(completeClock), t.clocks.run(stableClock)

	var reason, message string
	var left time.Duration
	switch stableFor, old := t.policy.StableFor, l.leftoverPods(); {
	case t.policy.WaitOldPods && old > 0:
		return t.keepRolling(l, "OldPodsRemain", fmt.Sprintf("waiting for %s of earlier revisions to go", pods(old))), result.StateRolling
	case unproven > 0:
		reason, left, message = "Settling", proofLeft, fmt.Sprintf("checking that %s just started will stay up", pods(unproven))
	case stableFor != nil && stable < *stableFor && !t.guarding:
		reason, left, message = "Settling", *stableFor-stable, fmt.Sprintf("complete; it must stay so for %s", *stableFor)
	case complete < hold:
		reason, left, message = ReasonConfirming, hold-complete, fmt.Sprintf("complete; checking for %s that it stays so", hold)
	default:
		return t.succeed(l), result.StateEnded
	}
	l.expired(0, left)
	verdict := progressing(reason, message)
	if !t.enoughSoundPods(l) {
		verdict = t.unlessFaulty(l, verdict)
	}
	l.left = left
	return verdict, result.StateSettling
}

func (t *Tracker) succeed(l *look) result.Verdict {
	t.warnOfShortfall(l)
	reason := cmp.Or(l.Reason, "Complete")
	switch {
	case l.Phase == Complete:
	case t.minAvailable != everyReplica:
		reason = "MinAvailableReached"
	case l.Counts.Partition > 0 && l.Replicas.Old > 0:
		reason = "PartitionReached"
	default:
		reason = "Complete"
	}
	return result.Verdict{Outcome: result.Succeeded, Reason: reason, Message: l.describe()}
}

func (l *look) hasAwaitedPods() bool {
	for range l.awaitedPods() {
		return true
	}
	return false
}

// leftoverPods counts the pods of earlier revisions, less those that a partition keeps.
func (l *look) leftoverPods() int {
	count := 0
	for _, pod := range l.Pods {
		if !pod.Updated && (pod.Terminating || l.Phase != Complete || l.Replicas.Old == 0) {
			count++
		}
	}
	return count
}
