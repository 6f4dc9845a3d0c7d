package engine

import (
	"slices"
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
	h.touched = h.touched || now != *h.first || h.applied || f.report.before == nil && f.editedSince(h.since)
	f.report.changed = f.report.changed || h.touched
}

// editedSince reports whether the rollout began at that time or later. An edit may be mere scaling, so pods that
// are older say that it did not.
func (f *follower) editedSince(since time.Time) bool {
	if since.IsZero() || f.object == nil || f.reading.Release != nil {
		return false
	}
	since = since.Truncate(time.Second)
	edited := !f.object.CreationTimestamp.Time.Before(since) || !f.object.EditedAt.Before(since)
	older := func(pod *progress.Pod) bool { return pod.Awaited() && pod.Source.CreationTimestamp.Time.Before(since) }
	podsKnown := f.reading.PodAccess == progress.PodsRead || f.reading.PodAccess == progress.PodsNone
	return edited && podsKnown && !slices.ContainsFunc(f.reading.Pods.All(), older)
}
