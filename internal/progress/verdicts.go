package progress

import (
	"fmt"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const reasonDeadline = "ProgressDeadlineExceeded"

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

func cannotVerify(flag string) result.Verdict {
	return result.Verdict{Outcome: result.Error, Reason: result.ReasonForbidden, Message: flag + " cannot be verified without the right to list pods"}
}

// describe says where the workload stands.
func (l *look) describe() string {
	if l.Message != "" {
		return l.Message
	}
	if l.Replicas == (result.Replicas{}) && l.Counts == nil {
		if l.Phase == Complete {
			return "complete"
		}
		return "not complete yet"
	}
	text := fmt.Sprintf("%d of %d updated", l.Replicas.Updated, l.Replicas.Desired)
	if l.Counts != nil {
		text += fmt.Sprintf(", %d of them available", l.Counts.UpdatedAvailable)
	} else {
		text += fmt.Sprintf(", %d available", l.Replicas.Available)
	}
	if l.Replicas.Old > 0 {
		text += fmt.Sprintf(", %d old", l.Replicas.Old)
	}
	return text
}

func pods(n int) string {
	if n == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", n)
}
