package progress

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Obstacle keeps a deployer from taking up any new revision, so it counts before the awaited one has been seen.
type Obstacle struct {
	// Pause marks one that a person set. Any other is an error that the deployer retries.
	Pause   bool
	Reason  string
	Message string
}

// MeetObstacle makes the obstacle, if there is one, the pause or the fault of the snapshot's own revision too.
func (s *Snapshot) MeetObstacle() {
	switch o := s.Obstacle; {
	case o == nil:
	case o.Pause:
		s.Phase = Paused
		s.Reason = o.Reason
		s.Message = o.Message
	default:
		s.Fault = &Fault{Kind: FaultConfig, Reason: o.Reason, Message: o.Message}
	}
}

// awaitPastObstacle is awaitExpectation for a snapshot that may say why the expectation is not met.
func (t *Tracker) awaitPastObstacle(j *judgement, missing expectation) result.Verdict {
	o := j.Obstacle
	if o == nil || o.Pause != t.obstacleIsPause {
		t.clocks.reset(obstacleClock)
	}
	if o == nil {
		return t.awaitExpectation(j, missing)
	}
	t.obstacleIsPause = o.Pause
	lasted := t.clocks.run(obstacleClock)
	missing.found = o.Message
	switch {
	// A revision that has not arrived must not pass as a pause.
	case o.Pause && t.policy.OnPause != PauseSucceed:
		t.clocks.reset(stallClock)
		t.clocks.run(pausedTotal)
		return t.judgePauseBeforeRevision(j, missing)
	case o.Pause || !t.policy.FailFast:
	case lasted >= t.policy.FaultGrace:
		return failed(o.Reason, fmt.Sprintf("%s did not arrive: %s for %s: %s", missing.wanted, o.Reason, phrase.Duration(t.policy.FaultGrace), o.Message))
	default:
		j.endsIn(t.policy.FaultGrace - lasted)
	}
	return t.awaitExpectation(j, missing)
}

func (t *Tracker) judgePauseBeforeRevision(j *judgement, missing expectation) result.Verdict {
	message := fmt.Sprintf("paused before %s arrived: %s", missing.wanted, missing.found)
	limit := t.policy.PauseTimeout
	lasted := t.clocks.spent[obstacleClock]
	switch {
	case t.onPause(false) != PauseWait:
		return result.Verdict{Outcome: result.Paused, Reason: j.Obstacle.Reason, Message: message}
	case limit > 0 && lasted >= limit, t.pastPauseCutoff(j):
		return result.Verdict{Outcome: result.Paused, Reason: result.ReasonPauseTimeout, Message: "still " + message}
	case limit > 0:
		j.endsIn(limit - lasted)
	}
	j.endsIn(t.policy.PauseCutoff - j.at)
	return progressing(j.Obstacle.Reason, message)
}
