package progress

import (
	"cmp"
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (t *Tracker) judgePause(j *judgement) (result.Verdict, result.State) {
	reason := cmp.Or(j.Reason, result.ReasonPaused)
	message := "paused: " + j.describe()
	if t.rollout.timeout == timeoutAtStart || t.rollout.timeout == timeoutAppeared {
		return deadlineExceeded(result.ReasonProgressDeadlineExceeded, "it timed out before it was paused: "+j.Timeout.Message), result.StateEnded
	}
	onPause := t.onPause(j.DeclaredPause != "")
	if onPause == PauseSucceed && j.InconclusivePause {
		return result.Verdict{Outcome: result.Inconclusive, Reason: reason, Message: message}, result.StateEnded
	}
	if onPause == PauseSucceed && !j.Batch {
		if verdict, state, held := t.checkPausedPods(j, message); held {
			return verdict, state
		}
	}
	t.clocks.run(pausedTotal)
	if onPause != PauseWait {
		// The workload may stay watched, and a pod that is then replaced gets a whole deadline.
		t.clocks.reset(phaseClock)
		return result.Verdict{Outcome: result.Paused, Reason: reason, Message: message}, result.StateEnded
	}
	pausedFor := t.clocks.run(phaseClock)
	limit := t.policy.PauseTimeout
	switch {
	case limit > 0 && pausedFor >= limit:
		message = fmt.Sprintf("still paused after %s: %s", phrase.Duration(limit), j.describe())
		return result.Verdict{Outcome: result.Paused, Reason: result.ReasonPauseTimeout, Message: message}, result.StateEnded
	case t.pastPauseCutoff(j):
		message = "still paused when the run's time was up: " + j.describe()
		return result.Verdict{Outcome: result.Paused, Reason: result.ReasonPauseTimeout, Message: message}, result.StateEnded
	case limit > 0:
		j.endsIn(limit - pausedFor)
	}
	j.endsIn(t.policy.PauseCutoff - j.at)
	return progressing(reason, message), result.StatePaused
}

func (t *Tracker) pastPauseCutoff(j *judgement) bool {
	return t.policy.PauseCutoff > 0 && j.at >= t.policy.PauseCutoff
}

// onPause lets a pause that is to be promoted pass, and has any other pause waited for.
func (t *Tracker) onPause(declared bool) PauseAction {
	switch {
	case t.policy.OnPause != PausePromote:
		return t.policy.OnPause
	case declared:
		return PauseSucceed
	}
	return PauseWait
}

// checkPausedPods keeps a pause from letting the pipeline go on while a new pod is not ready or may be crashing.
func (t *Tracker) checkPausedPods(j *judgement, message string) (result.Verdict, result.State, bool) {
	if replica := t.unreadyNewReplica(j); replica != "" {
		// The deadline does not run in a pause, so the pause's own length stands in for it.
		pausedFor := t.clocks.run(phaseClock)
		if pausedFor >= t.deadline.length {
			text := fmt.Sprintf("%s, but %s has not worked for %s", message, replica, t.deadline)
			return deadlineExceeded(result.ReasonProgressDeadlineExceeded, text), result.StateEnded, true
		}
		j.endsIn(t.deadline.length - pausedFor)
		text := fmt.Sprintf("%s, but %s is not ready", message, replica)
		return t.unlessFaulty(j, progressing(reasonSettling, text)), result.StateRolling, true
	}
	for _, pod := range t.rollout.pods.awaited {
		if left := t.proofLeft(j, pod); left > 0 {
			t.clocks.run(phaseClock)
			j.endsIn(left)
			text := fmt.Sprintf("%s; checking that pod %s will stay up", message, pod.Name)
			return t.unlessFaulty(j, progressing(reasonSettling, text)), result.StateSettling, true
		}
	}
	if left := t.healthUnknownFor(j); left > 0 {
		j.endsIn(left)
		return t.unlessFaulty(j, progressing(reasonSettling, message+"; "+awaitsKubelets)), result.StateSettling, true
	}
	return result.Verdict{}, "", false
}

// unreadyNewReplica names a replica of the awaited revision that is not ready, or returns "".
func (t *Tracker) unreadyNewReplica(j *judgement) string {
	for _, pod := range t.rollout.pods.awaited {
		if !pod.Up() {
			return "pod " + pod.Name
		}
	}
	unavailable := j.UpdatedUnavailable || j.Counts != nil && j.Counts.UpdatedAvailable < j.Replicas.Updated
	if unavailable && j.PodAccess == PodsDenied {
		return "a replica"
	}
	return ""
}

func (t *Tracker) judgeQueue(j *judgement) result.Verdict {
	t.clocks.run(queuedTotal)
	queuedFor := t.clocks.run(phaseClock)
	switch limit := t.policy.QueueTimeout; {
	case limit > 0 && queuedFor >= limit:
		message := fmt.Sprintf("not admitted within %s: %s", phrase.Duration(limit), j.describe())
		return result.Verdict{Outcome: result.TimedOut, Reason: result.ReasonQueueTimeout, Message: message}
	case limit > 0:
		j.endsIn(limit - queuedFor)
	}
	return progressing(cmp.Or(j.Reason, "Queued"), "queued: "+j.describe())
}
