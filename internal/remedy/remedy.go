// Package remedy decides how a target goes back to the last revision that served. The commands that a report
// prints and the actions that the gate takes both follow from that one decision. It does no I/O.
package remedy

import (
	"cmp"
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Case is a target as it was judged.
type Case struct {
	Target     workload.Target
	Reading    *workload.Reading
	Generation int64
	// Rollback is nil where no earlier revision is known to have served.
	Rollback *workload.Rollback
	Owner    Owner
	// Release is the Helm release that the target is, or that owns it.
	Release    *HelmRelease
	Connection *result.Connection
}

// HelmRelease is a release with its way back.
type HelmRelease struct {
	Namespace string
	Name      string
	Latest    workload.Revision
	// Rollback is nil where no earlier revision is known to have served.
	Rollback *workload.Rollback
	// Doubt says why a rollback of the release may not restore the target.
	Doubt string
}

func (r *HelmRelease) ref() *result.TargetRef {
	return &result.TargetRef{APIVersion: kube.HelmReleases.APIVersion(), Kind: helmKind, Namespace: r.Namespace, Name: r.Name}
}

// Refuse is the decision to write nothing.
func Refuse(why string) result.Undo { return result.Undo{Method: result.UndoRefuse, Message: why} }

// LeaveAlone is the decision that a target need not go back.
func LeaveAlone(why string) result.Undo {
	return result.Undo{Method: result.UndoLeaveAlone, Message: why}
}

// Decide says how a target that this release changed goes back.
func Decide(c Case) result.Undo {
	_, restorable := FindKind(c.Target.Resource.Group, c.Target.Kind)
	undo := result.Undo{Method: result.UndoTemplate, Generation: c.Generation, From: entryOf(c.Reading.Current)}
	if c.Rollback != nil {
		undo.To = entryOf(c.Rollback.Revision)
	}
	switch {
	case c.Reading.Abortable:
		// An abort changes only the status, so it suits every owner.
		undo.Method = result.UndoAbort
		if c.Release != nil {
			undo.Release = c.Release.ref()
		}
		return undo
	case c.Owner.Refusal != "":
		return Refuse(c.Owner.Refusal)
	case c.Release != nil:
		return decideHelm(c.Release)
	case c.Target.Resource.Group == knativeGroup:
		return Refuse("pinning its traffic to an earlier Revision would keep later deploys from getting any; deploy the earlier version again")
	case !restorable:
		return Refuse(fmt.Sprintf("the gate cannot roll back a %s; deploy the earlier version again", c.Target.Kind))
	case c.Rollback == nil:
		return Refuse(noWayBack(c.Reading.FirstRevision && c.Reading.Previous.Name == "" || c.Reading.Current.Number == "1"))
	}
	return undo
}

func noWayBack(first bool) string {
	if first {
		return "this is its first revision, so there is none to go back to"
	}
	return "no earlier revision is known to have served, so choose one from its history"
}

func decideHelm(release *HelmRelease) result.Undo {
	switch {
	case release.Doubt != "":
		return Refuse(release.Doubt)
	case release.Rollback == nil:
		return Refuse(noWayBack(release.Latest.Number == "1"))
	case len(release.Rollback.Deletes) > 0:
		return Refuse(WouldDelete(release.Rollback.Deletes))
	}
	return result.Undo{
		Method:  result.UndoHelm,
		Release: release.ref(),
		From:    result.HistoryEntry{Revision: release.Latest.Number, CreatedAt: release.Latest.CreatedAt.UTC()},
		To:      result.HistoryEntry{Revision: release.Rollback.Revision.Number},
	}
}

// WouldDelete says why a Helm rollback that loses data is refused.
func WouldDelete(objects []string) string {
	const maxNamed = 3
	return fmt.Sprintf("`helm rollback` would delete %s, which the failed revision added; fix the release with an upgrade instead", phrase.Some(objects, maxNamed))
}

// entryOf goes by the name, since a revision's number changes when it is brought back.
func entryOf(revision workload.Revision) result.HistoryEntry {
	return result.HistoryEntry{Name: revision.Holder, Revision: revision.Number}
}

// NoteJudged adds what a Helm rollback compares the live workload with.
func NoteJudged(undo *result.Undo, generation int64, current workload.Revision) {
	undo.Generation = generation
	undo.Workload = entryOf(current)
}

// Offer fills in the commands that restore the target, or the reason why there are none.
func Offer(target *result.Target, c Case) {
	undo := Decide(c)
	add := func(remedy result.Remedy, subject workload.Target) string {
		remedy.Command = command(remedy, subject, c.Connection)
		target.Remedies = append(target.Remedies, remedy)
		return remedy.Command
	}
	if c.Rollback != nil {
		target.PreviousRevision = c.Rollback.Revision.Name
	}
	switch {
	case undo.Method == result.UndoHelm:
		release := workload.Target{Resource: kube.HelmReleases, Namespace: undo.Release.Namespace, Name: undo.Release.Name}
		target.RollbackCommand = add(result.Remedy{Action: result.RemedyRollback, ToRevision: undo.To.Revision}, release)
	case c.Rollback != nil && c.Owner == Owner{} && c.Release == nil:
		if c.Reading.ResumeBeforeRollback {
			target.BeforeRollbackCommand = add(result.Remedy{Action: result.RemedyResume}, c.Target)
		}
		target.RollbackCommand = add(result.Remedy{Action: result.RemedyRollback, ToRevision: c.Rollback.Revision.Number}, c.Target)
	case undo.Method == result.UndoAbort:
		target.RollbackCommand = add(result.Remedy{Action: result.RemedyAbort}, c.Target)
	case c.Reading.JustReleased || c.Rollback != nil:
		target.NoRollbackReason = cmp.Or(c.Owner.Refusal, undo.Message)
	}
	if target.RollbackCommand != "" && c.Reading.StuckPod != "" {
		target.AfterRollbackCommand = add(result.Remedy{Action: result.RemedyDeletePod, Pod: c.Reading.StuckPod}, c.Target)
	}
}
