package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// This file says which targets a rollback concerns, and what is known of each one's way back. A rollback itself
// comes after the engine has ended, and works from the result alone.

// whyUntouchable says why the target's revision is not this release's to undo. It is empty if it is.
func (f *follower) whyUntouchable() string {
	changed := f.changed()
	hasHistory := f.reading.Previous.Name != "" || f.isHelmRelease() && !f.reading.FirstRevision
	switch outcome := f.status.Outcome; {
	case outcome == result.Superseded:
		return "another revision has taken over"
	case outcome == result.Unreachable, outcome == result.Error:
		return "the gate could not judge it"
	case !ptr.Deref(changed, true):
		return "the deploy command did not change it"
	case f.reading.Missing:
		return "it does not exist"
	case !f.status.Awaited:
		return "the awaited revision never arrived, so this release did not change it"
	case f.isHelmRelease() && f.reading.Reason == helm.ReasonRolledBack:
		return "Helm has already rolled it back"
	case changed == nil && hasHistory && !f.origin.recent && !f.replacedEarlier():
		return "this release did not change its template: the revision began over an hour ago, or had been rolled out whole"
	}
	return ""
}

func (f *follower) isHelmRelease() bool { return f.target.Resource == kube.HelmReleases }

// deferredTo returns the target that goes back in this one's place, or nil.
func (f *follower) deferredTo() *follower {
	isRelease := func(other *follower) bool { return other.kind.Release || other.reading.Release != nil }
	if release := cmp.Or(f.owningRelease(), workload.Find(f.dependents, isRelease)); release != nil {
		// A GitOps release is refused, so an abort is all that takes its canary out of service.
		if release.isHelmRelease() || !f.reading.Abortable || f.target.Destination {
			return release
		}
		return nil
	}
	if f.parent != nil && f.parent.isCanary() {
		return f.parent
	}
	if !isRelease(f) && !f.isCanary() && len(f.children) > 0 {
		return f.children[0]
	}
	return nil
}

func (f *follower) isCanary() bool { return f.target.Resource.Group == "flagger.app" }

// offerRemedies adds the commands that restore the target.
func (f *follower) offerRemedies(target *result.Target) {
	other := f.deferredTo()
	onlyAbortIsLeft := other != nil && f.isAbortedBefore(other) && remedy.Decide(other.remedyCase()).Method == result.UndoRefuse
	if onlyAbortIsLeft || other == nil && f.whyUntouchable() == "" {
		remedy.Offer(target, f.remedyCase())
	}
}

func (f *follower) remedyCase() remedy.Case {
	c := remedy.Case{
		Target:     f.target,
		Reading:    f.reading,
		Generation: f.origin.generation,
		Rollback:   f.wayBack(),
		Owner:      cmp.Or(remedy.OwnerOfKind(f.target.Resource.Group, f.target.Kind), f.origin.owner),
		Connection: f.engine.settings.Connection,
	}
	switch {
	case f.isHelmRelease():
		c.Release = &remedy.HelmRelease{Namespace: f.target.Namespace, Name: f.target.Name, Latest: latestOf(f.reading), Rollback: c.Rollback}
		// Flux marks the objects of the releases that it runs, and not their records.
		if marked := workload.Find(f.children, func(child *follower) bool { return child.origin.owner.Refusal != "" }); marked != nil {
			c.Owner = marked.origin.owner
		}
	case c.Owner.HelmRelease != "" && !f.reading.Batch && !f.kind.Supporting:
		c.Release = f.owningHelmRelease(c.Rollback)
	}
	return c
}

// wayBack prefers the revision that the run itself saw serving before the deploy.
func (f *follower) wayBack() *workload.Rollback {
	if served := f.origin.served; served != nil && f.replacedEarlier() && f.origin.earlier.uid == f.reading.UID {
		return &workload.Rollback{Revision: *served, Served: true}
	}
	offered := f.rollback()
	if before := f.report.before; offered != nil && !offered.Served && before != nil && !before.Served && !f.isHelmRelease() {
		return nil
	}
	return offered
}

func latestOf(release *workload.Reading) workload.Revision {
	latest := workload.Revision{Number: release.Revision}
	if release.Release != nil {
		latest.CreatedAt = release.Release.Since
	}
	return latest
}

// needsOwningRelease reports whether a rollback may concern a workload that Helm owns, in a run that does not follow its release.
func (f *follower) needsOwningRelease() bool {
	e := f.engine
	mayFail := !f.passed() || e.ending != nil && e.ending.verdict.Outcome != result.Succeeded || len(e.targets.all) > 1 && f.seenToChange()
	return mayFail && f.origin.owner.HelmRelease != "" && !f.reading.Batch && !f.kind.Supporting && f.deferredTo() == nil && f.whyUntouchable() == ""
}

func (f *follower) readOwningRelease(v *view) {
	f.origin.helmRelease = helm.ReadLatest(v, f.origin.owner.HelmNamespace, f.origin.owner.HelmRelease)
}

// owningHelmRelease offers the release's previous revision only if that is the one which brought the workload's way back.
func (f *follower) owningHelmRelease(own *workload.Rollback) *remedy.HelmRelease {
	owner, r := f.origin.owner, f.origin.helmRelease
	release := &remedy.HelmRelease{Namespace: owner.HelmNamespace, Name: owner.HelmRelease}
	if r == nil {
		release.Doubt = fmt.Sprintf("Helm deploys it, and the gate did not read the records of helm/%[1]s; "+
			"choose a revision from `helm history %[1]s`, and go back with `helm rollback`", owner.HelmRelease)
		return release
	}
	release.Latest = latestOf(r)
	if r.FirstRevision && own == nil {
		return release
	}
	commandStart := f.engine.command.startedAt.Truncate(time.Second)
	declared := workload.Find(r.Release.Members, func(m workload.Member) bool { return m.Kind == f.target.Kind && m.Name == f.target.Name })
	// The run's clock is the API server's Date header, which can be a second ahead of a timestamp.
	notByHelm := !r.JustReleased || release.Latest.CreatedAt.Add(time.Second).Before(commandStart) ||
		image.Unapplied(f.report.images, declared.Images) != "" || own != nil && own.Revision.CreatedAt.After(release.Latest.CreatedAt)
	switch {
	case notByHelm:
		release.Doubt = fmt.Sprintf("Helm deploys it, but the latest revision of helm/%s did not bring this template, "+
			"so `helm rollback` would undo something else; run `helm upgrade` with the version that you want", owner.HelmRelease)
	case own == nil || r.Rollback == nil:
	case f.servedIn(own.Revision, r.Rollback.Revision, release.Latest.CreatedAt),
		f.origin.served != nil && r.Rollback.Revision.CreatedAt.Before(commandStart):
		release.Rollback = r.Rollback
	}
	return release
}

// servedIn reports whether the workload had its served revision during that earlier revision of its release. It did
// if the served one is no older, or if the workload's very next revision came with the release's latest.
func (f *follower) servedIn(served, earlier workload.Revision, latestBegan time.Time) bool {
	current := f.reading.Current
	number, err := strconv.Atoi(served.Number)
	deployedAgain := f.origin.latestUse.number == current.Number && !f.origin.latestUse.began.Before(latestBegan)
	cameWithLatest := !current.CreatedAt.Before(latestBegan) || deployedAgain
	noneBetween := err == nil && current.Number == strconv.Itoa(number+1) && cameWithLatest
	return noneBetween || !served.CreatedAt.Before(earlier.CreatedAt)
}

// describeUndo says what a rollback would do with each target of a run that failed. It covers a cancelled run too,
// since a fleet may count a run that it stopped as failed.
func (e *Engine) describeUndo(r *result.Result) {
	if !remedy.CallsForRollback(r.Outcome) && r.Outcome != result.Cancelled {
		return
	}
	followers := e.targets.reported()
	for i, f := range followers {
		r.Targets[i].Undo = new(f.undo())
		if f.isJudgedPartOfHelmRelease() {
			remedy.NoteJudged(r.Targets[i].Undo, f.origin.generation, f.reading.Current)
		}
	}
	if slices.ContainsFunc(r.Targets, func(target result.Target) bool { return target.Undo.Method != result.UndoLeaveAlone }) {
		return
	}
	// A rollback that would do nothing must say why, so each reason becomes a refusal.
	for i, f := range followers {
		if f.deferredTo() == nil {
			r.Targets[i].Undo.Method = result.UndoRefuse
		}
	}
}

// isJudgedPartOfHelmRelease leaves out a workload that Helm may have changed after the run's last look.
func (f *follower) isJudgedPartOfHelmRelease() bool {
	_, hasTemplate := remedy.FindKind(f.target.Resource.Group, f.target.Kind)
	return hasTemplate && f.origin.owner.HelmRelease != "" && f.status.Awaited && (!f.hold.active || f.hold.touched)
}

// isAbortedBefore reports whether the target is an unfinished Argo Rollout of a Helm release that should go back.
// It is aborted first, so that its canary leaves service even if the release's rollback is refused or fails.
func (f *follower) isAbortedBefore(release *follower) bool {
	return release.isHelmRelease() && release.whyUntouchable() == "" && f.reading.Abortable &&
		(!f.hold.active || f.hold.touched) && f.whyUntouchable() == ""
}

// blamedByAnalysis returns the single target of a run whose analysis failed, or nil.
func (e *Engine) blamedByAnalysis() *follower {
	if e.ending.verdict.Outcome != result.AnalysisFailed {
		return nil
	}
	return e.targets.only()
}

func (f *follower) undo() result.Undo {
	if other := f.deferredTo(); other != nil {
		if f.isAbortedBefore(other) && other.undo().Method != result.UndoLeaveAlone {
			return remedy.Decide(f.remedyCase())
		}
		return remedy.LeaveAlone("it goes with " + other.label())
	}
	blamed := f == f.engine.blamedByAnalysis() || f.failed()
	_, hasTemplate := remedy.FindKind(f.target.Resource.Group, f.target.Kind)
	switch why := f.whyUntouchable(); {
	case why != "" && blamed:
		return remedy.Refuse(why)
	case why != "":
		return remedy.LeaveAlone(why)
	case !blamed && f.passed() && !f.seenToChange():
		return remedy.LeaveAlone("it passed, and was not seen to change")
	case !blamed && !hasTemplate && (f.reading.Batch || f.kind.Supporting):
		return remedy.LeaveAlone("it did not fail, and has no revision to restore")
	}
	return remedy.Decide(f.remedyCase())
}
