package engine

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// origin is where the awaited revision came from.
type origin struct {
	owner      remedy.Owner
	generation int64
	// earlier is what the target was before the awaited revision came.
	earlier *identity
	// served is that earlier revision, if it was seen to serve.
	served *workload.Revision
	// recent says that the revision began too lately to be an earlier release's.
	recent bool
	// helmRelease is a reading of the release that owns the target. It is nil if that was not read.
	helmRelease *workload.Reading
	latestUse   use
}

// use says when a revision was last rolled out. A template that is deployed again keeps the age of its first use.
type use struct {
	number string
	began  time.Time
}

// noteUse dates the revision as soon as it has a pod, since later edits and evictions would make it look newer.
func (f *follower) noteUse() {
	r := f.reading
	if r.Fresh && f.origin.latestUse.number != r.Current.Number && r.Pods.Find((*progress.Pod).Awaited) != nil {
		f.origin.latestUse = use{number: r.Current.Number, began: f.rolloutStart()}
	}
}

func (f *follower) noteOrigin() {
	o, r := &f.origin, f.reading
	if r.Missing || f.status.Outcome == result.Superseded {
		return
	}
	if f.object != nil {
		o.owner = remedy.OwnerOf(&f.object.Meta)
		o.generation = f.object.Generation
	}
	switch {
	case f.status.Awaited:
		// A revision that was brought back is as old as its first use, so its pods must date it.
		broughtBack := r.Current.CreatedAt.Before(r.Previous.CreatedAt) && f.report.served != nil && f.beganSince(f.clusterTime(0).Add(-workload.ReleaseWindow))
		o.recent = o.recent || r.JustReleased || broughtBack
		if o.owner.HelmRelease != "" {
			f.noteUse()
		}
	case r.Fresh && o.earlier == nil:
		o.earlier = new(identityOf(r))
		if r.Phase == progress.Complete && r.Replicas.Available > 0 && r.Replicas.Old == 0 && r.Current.Name != "" && f.podsWork() {
			o.served = new(r.Current)
		}
	}
}

// seenToChange reports whether the run saw an earlier revision give way to the awaited one.
func (f *follower) seenToChange() bool {
	if changed := f.changed(); changed != nil {
		return *changed
	}
	return f.replacedEarlier() || f.report.served != nil || slices.ContainsFunc(f.children, (*follower).seenToChange)
}

func (f *follower) replacedEarlier() bool {
	return f.origin.earlier != nil && *f.origin.earlier != identityOf(f.reading)
}
