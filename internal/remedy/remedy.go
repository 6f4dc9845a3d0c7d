// Package remedy says how to restore the last revision of a target that served. It only describes the steps.
package remedy

import (
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Case is a target as it was judged.
type Case struct {
	Target  workload.Target
	Reading *workload.Reading
	// Rollback is nil where no earlier revision is known to have served.
	Rollback   *workload.Rollback
	Connection *result.Connection
}

// Offer fills in the target's remedies, or the reason why there are none.
func Offer(target *result.Target, c Case) {
	if c.Rollback == nil {
		if c.Reading.JustReleased {
			target.NoRollbackReason = "no earlier revision is known to have served, so choose one from its history"
		}
		return
	}
	target.PreviousRevision = c.Rollback.Revision.Name
	if c.Reading.ResumeBeforeRollback {
		target.Remedies = append(target.Remedies, result.Remedy{Action: result.RemedyResume})
	}
	target.Remedies = append(target.Remedies, result.Remedy{Action: result.RemedyRollback, ToRevision: c.Rollback.Revision.Number})
	if c.Reading.StuckPod != "" {
		target.Remedies = append(target.Remedies, result.Remedy{Action: result.RemedyDeletePod, Pod: c.Reading.StuckPod})
	}
	for i := range target.Remedies {
		remedy := &target.Remedies[i]
		remedy.Command = command(*remedy, c.Target, c.Connection)
		switch remedy.Action {
		case result.RemedyResume:
			target.BeforeRollbackCommand = remedy.Command
		case result.RemedyRollback:
			target.RollbackCommand = remedy.Command
		case result.RemedyDeletePod:
			target.AfterRollbackCommand = remedy.Command
		}
	}
}
