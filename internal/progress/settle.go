package progress

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReasonConfirming is the reason while a status that can mislead is watched for a while. Even a
// caller that judges once should wait for it, or it could never see a success.
const ReasonConfirming = "Confirming"

const (
	reasonSettling      = "Settling"
	reasonOldPodsRemain = "OldPodsRemain"
)

// settle takes counted evidence through the waits that remain. It is the only way to success.
func (t *Tracker) settle(j *judgement, proof evidence) (result.Verdict, result.State) {
	if j.Batch {
		return t.succeed(j), result.StateEnded
	}
	if j.NoProbe && t.policy.StableFor == nil && !j.wantsNone() {
		j.warn("a container has no readiness or startup probe, so it is Ready even in a crash loop; add one")
	}
	completeFor := t.clocks.run(completeClock)
	stableFor := t.clocks.run(stableClock)
	confirmFor := max(j.ConfirmFor, proof.confirmFor)
	confirmLeft := t.waitLeft(j, confirmFor, completeFor)
	healthUnknownFor := t.healthUnknownFor(j)
	var stableLeft time.Duration
	if t.policy.StableFor != nil && !t.mustStayHealthy {
		stableLeft = t.waitLeft(j, *t.policy.StableFor, stableFor)
	}
	if t.policy.WaitOldPods {
		if remaining, graceLeft := j.remainingOldPods(); remaining > 0 {
			return t.awaitOldPods(j, remaining, graceLeft), result.StateRolling
		}
	}

	var verdict result.Verdict
	var left time.Duration
	switch {
	case proof.unproven > 0:
		left = proof.proofLeft
		verdict = progressing(reasonSettling, fmt.Sprintf("checking that %s just started will stay up", phrase.Count(proof.unproven, "pod")))
	case stableLeft > 0:
		left = stableLeft
		verdict = progressing(reasonSettling, fmt.Sprintf("complete; it must stay so for %s", phrase.Duration(*t.policy.StableFor)))
	case confirmLeft > 0:
		left = confirmLeft
		verdict = progressing(ReasonConfirming, fmt.Sprintf("complete; checking for %s that it stays so", phrase.Duration(confirmFor)))
	case healthUnknownFor > 0:
		left = healthUnknownFor
		verdict = progressing(ReasonConfirming, "complete; "+awaitsKubelets)
	default:
		return t.succeed(j), result.StateEnded
	}
	j.wakeAfter(left)
	if !t.faultsAreSpared(j) {
		verdict = t.unlessFaulty(j, verdict)
	}
	j.timeLeft = left
	return verdict, result.StateSettling
}

func (t *Tracker) succeed(j *judgement) result.Verdict {
	verdict := result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonComplete, Message: j.describe()}
	switch {
	case j.wantsNone() && t.rollout.worked:
		verdict.Reason = result.ReasonScaledToZero
		verdict.Message = "scaled to zero after a pod of this revision had worked"
		return verdict
	case j.wantsNone():
		verdict.Reason = result.ReasonScaledToZero
		verdict.Message = cmp.Or(j.Message, "it wants no replicas") + ", so no pod of this revision ran"
		return verdict
	case j.Phase == Complete:
		verdict.Reason = cmp.Or(j.Reason, result.ReasonComplete)
	case t.relaxed(j):
		verdict.Reason = result.ReasonMinAvailableReached
		j.warn("passed by --min-available=%s with %s", t.policy.MinAvailable, j.describe())
	default:
		if j.partition() > 0 && j.Replicas.Old > 0 {
			verdict.Reason = result.ReasonPartitionReached
		}
		j.warn("scaled from %d to %d replicas during the wait; the added ones that are still starting were not awaited",
			t.rollout.goal.baseline, j.Replicas.Desired)
	}
	if old := j.Pods.Counts().OldTerminating; old > 0 {
		verdict.Message += fmt.Sprintf("; %s of an earlier revision still terminating", phrase.Count(old, "pod"))
	}
	t.rollout.worked = true
	// The workload may stay watched, and a pod that is then replaced gets a whole deadline.
	t.clocks.reset(stallClock)
	return verdict
}

// remainingOldPods counts the pods of earlier revisions, less those that a partition keeps, and says how much
// of their grace period is left.
func (j *judgement) remainingOldPods() (int, time.Duration) {
	keptOnPurpose := j.Phase == Complete && j.Replicas.Old > 0 && !j.KeepsOldPods
	remaining := 0
	var graceLeft time.Duration
	for _, pod := range j.Pods.All() {
		if pod.Role != RoleOld || pod.Finished || j.ExcusedSlots[pod.Slot] || keptOnPurpose && !pod.Terminating {
			continue
		}
		remaining++
		if !pod.GraceEndsAt.IsZero() {
			graceLeft = max(graceLeft, pod.GraceEndsAt.Sub(j.Now))
		}
	}
	return remaining, graceLeft
}

// awaitOldPods stops the deadline during the grace period, which is a wait that the user declared.
func (t *Tracker) awaitOldPods(j *judgement, remaining int, graceLeft time.Duration) result.Verdict {
	message := fmt.Sprintf("waiting for %s of earlier revisions to go", phrase.Count(remaining, "pod"))
	if graceLeft <= 0 {
		return t.keepRolling(j, reasonOldPodsRemain, message)
	}
	j.wakeAfter(graceLeft)
	return t.unlessFaulty(j, progressing(reasonOldPodsRemain, message))
}

// declaredGraceLeft is how long the rollout waits for nothing but an old pod's grace period, under --wait-old-pods.
// A Recreate strategy and a StatefulSet create the next pod only when the old one is gone.
func (t *Tracker) declaredGraceLeft(j *judgement) time.Duration {
	starting := func(pod *trackedPod) bool { return !pod.Up() }
	if !t.policy.WaitOldPods || slices.ContainsFunc(t.rollout.pods.awaited, starting) {
		return 0
	}
	_, graceLeft := j.remainingOldPods()
	return graceLeft
}

// scaledAway reports whether the replicas were taken away during the wait before any of them had worked.
func (t *Tracker) scaledAway(j *judgement) bool {
	return j.wantsNone() && t.rollout.wantedReplicas && !t.rollout.worked
}

// applyAllowEmpty accepts a workload that has nowhere to run, unless a pod of the awaited revision has been seen.
func (t *Tracker) applyAllowEmpty(j *judgement) {
	if j.AcceptedIfEmptyAllowed && t.policy.AllowEmpty && !t.rollout.hadPods {
		j.Phase = Complete
		j.Message = "it is empty, which --allow-empty accepts"
		t.rollout.wantedReplicas = false
	}
}
