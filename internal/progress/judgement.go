package progress

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// judgement is one snapshot with the answer that is being put together for it.
type judgement struct {
	Snapshot
	at time.Duration
	// once says that the caller will not wait.
	once bool

	awaited  bool
	wakeIn   time.Duration
	timeLeft time.Duration
	warnings []string
}

// wakeAfter asks to judge again after that long, if it is positive.
func (j *judgement) wakeAfter(wait time.Duration) {
	if wait > 0 && (j.wakeIn == 0 || wait < j.wakeIn) {
		j.wakeIn = wait
	}
}

// endsIn is wakeAfter for a limit that may end the wait, and is therefore shown to the user.
func (j *judgement) endsIn(left time.Duration) {
	j.wakeAfter(left)
	if left > 0 && (j.timeLeft == 0 || left < j.timeLeft) {
		j.timeLeft = left
	}
}

func (j *judgement) warn(format string, args ...any) {
	text := fmt.Sprintf(format, args...)
	if !slices.Contains(j.warnings, text) {
		j.warnings = append(j.warnings, text)
	}
}

// describe says where the workload stands.
func (j *judgement) describe() string {
	if j.Message != "" {
		return j.Message
	}
	return j.describeCounts()
}

func (j *judgement) describeCounts() string {
	if j.Replicas == (result.Replicas{}) && j.Counts == nil {
		if j.Phase == Complete {
			return "complete"
		}
		return "not complete yet"
	}
	text := fmt.Sprintf("%d of %d updated", j.Replicas.Updated, j.Replicas.Desired)
	if j.Counts != nil {
		text += fmt.Sprintf(", %d of them available", j.Counts.UpdatedAvailable)
	} else {
		text += fmt.Sprintf(", %d available", j.Replicas.Available)
	}
	if j.Replicas.Old > 0 {
		text += fmt.Sprintf(", %d old", j.Replicas.Old)
	}
	return text
}

func progressing(reason, message string) result.Verdict {
	return result.Verdict{Outcome: result.Progressing, Reason: reason, Message: message}
}

func failed(reason, message string) result.Verdict {
	return result.Verdict{Outcome: result.Failed, Reason: reason, Message: message}
}

func deadlineExceeded(reason, message string) result.Verdict {
	return result.Verdict{Outcome: result.DeadlineExceeded, Reason: reason, Message: message}
}

func superseded(message string) result.Verdict {
	return result.Verdict{Outcome: result.Superseded, Reason: result.ReasonSuperseded, Message: message}
}

func cannotJudge(reason, message string) result.Verdict {
	return result.Verdict{Outcome: result.Error, Reason: reason, Message: message}
}
