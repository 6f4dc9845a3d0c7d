package engine

import (
	"cmp"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// identity tells one rollout of a target from the next. The zero value is a target that does not exist.
type identity struct {
	exists   bool
	uid      string
	template string
	restart  string
	revision string
}

func identityOf(r *workload.Reading) identity {
	id := identity{exists: !r.Missing, uid: r.UID, template: r.Template, restart: r.Restart.Digest}
	if r.RevisionIsIdentity || r.Template == "" {
		id.revision = r.Revision
	}
	return id
}

// noteTouch decides whether the target, as it is now, is this deploy's work.
func (f *follower) noteTouch() {
	h := &f.hold
	// A release names no revision while its status is out of date.
	if f.reading.RevisionIsIdentity && !f.reading.Fresh && h.first != nil {
		return
	}
	now := identityOf(f.reading)
	if h.first == nil {
		h.first = &now
		f.noteBaseline()
	}
	h.touched = h.touched || now != *h.first || h.applied || f.report.before == nil && f.beganSince(h.since)
	f.report.changed = f.report.changed || h.touched
}

// beganSince reports whether the rollout is known to have begun at that time or later.
func (f *follower) beganSince(since time.Time) bool {
	return !since.IsZero() && !f.rolloutStart().Before(since.Truncate(time.Second))
}

// rolloutStart is the time of the last edit, or of the oldest pod if that is earlier, since an edit may be mere
// scaling. It is zero if unknown.
func (f *follower) rolloutStart() time.Time {
	r := f.reading
	podsKnown := r.PodAccess == progress.PodsRead || r.PodAccess == progress.PodsNone
	if f.object == nil || r.Release != nil || !podsKnown {
		return time.Time{}
	}
	began := cmp.Or(f.object.EditedAt, f.object.CreationTimestamp.Time)
	for _, pod := range r.Pods.All() {
		if created := pod.Source.CreationTimestamp.Time; pod.Awaited() && created.Before(began) {
			began = created
		}
	}
	return began
}
