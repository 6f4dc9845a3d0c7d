package progress

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// pin reports whether the snapshot is of the awaited revision, choosing that revision if it is the first
// to qualify. If not, the verdict says why.
func (t *Tracker) pin(l *look) (result.Verdict, bool) {
	if l.Missing {
		return t.missing(l), false
	}
	if r := t.rollout; r != nil {
		if l.UID == r.uid && l.Template == r.template {
			return result.Verdict{}, true
		}
		if t.policy.OnSuperseded != SupersededFollow || t.guarding {
			return superseded(r.takeover(l)), false
		}
		l.warn("%s; following it", r.takeover(l))
		t.rollout, t.staleTimeout, t.policy.Revision = nil, r.timeout != timeoutNone, ""
		t.clocks.reset(stallClock)
	}
	if l.Fresh && later(l.Revision, t.policy.Revision) {
		if t.policy.OnSuperseded != SupersededFollow {
			return superseded(fmt.Sprintf("revision %s has already replaced revision %s", l.Revision, t.policy.Revision)), false
		}
		l.warn("revision %s has already replaced revision %s; following it", l.Revision, t.policy.Revision)
		t.policy.Revision = ""
	}
	if reason, wanted, found := t.unmet(l); reason != "" {
		t.staleTimeout = l.Timeout != nil || t.staleTimeout && !l.Fresh
		return t.awaitArrival(l, reason, wanted, found), false
	}
	t.rollout = &rollout{uid: l.UID, template: l.Template}
	t.clocks.reset(stallClock, holdClock, completeClock, stableClock)
	return result.Verdict{}, true
}

func (t *Tracker) missing(l *look) result.Verdict {
	switch limit := t.policy.AppearTimeout; {
	case t.rollout != nil:
		return t.deleted(l)
	case t.appeared: // It may be replaced by the awaited one.
		return t.awaitArrival(l, "RevisionNotSeen", "the awaited revision", "the workload was deleted")
	case limit == 0 || l.once:
		return result.Verdict{Outcome: result.Error, Reason: result.ReasonNotFound, Message: "not found"}
	case l.expired(t.clocks.spent[seenClock], limit):
		return result.Verdict{Outcome: result.Error, Reason: result.ReasonNotFound, Message: fmt.Sprintf("did not appear within %s", limit)}
	}
	return progressing(result.ReasonNotFound, "waiting for it to appear")
}

// replacementWait is how long a workload that is followed may be gone between a delete and a create.
const replacementWait = 10 * time.Second

func (t *Tracker) deleted(l *look) result.Verdict {
	r, seen := t.rollout, t.clocks.spent[seenClock]
	r.missingAt = cmp.Or(r.missingAt, &seen)
	if t.policy.OnSuperseded == SupersededFollow && !t.guarding && !l.expired(seen-*r.missingAt, replacementWait) {
		return progressing(result.ReasonDeleted, "deleted; waiting for it to be created again")
	}
	return failed(result.ReasonDeleted, "was deleted during the wait")
}

// unmet names the first expectation that the snapshot does not meet.
func (t *Tracker) unmet(l *look) (reason, wanted, found string) {
	for _, expected := range t.policy.ExpectImages {
		if !image.Contains(l.Images, expected) {
			return "ImageNotSeen", "image " + expected, "the template has " + cmp.Or(strings.Join(l.Images, ", "), "no image")
		}
	}
	named := l.Fresh && l.Revision != ""
	found = "the controller has not named the current revision"
	if named {
		found = "the current revision is " + l.Revision
	}
	switch p := t.policy; {
	case p.Revision != "" && (!named || l.Revision != p.Revision):
		return "RevisionNotSeen", "revision " + p.Revision, found
	case p.AfterRevision != "" && (!named || l.Revision == p.AfterRevision):
		return "RevisionNotSeen", "a revision after " + p.AfterRevision, found
	}
	return "", "", ""
}

func (t *Tracker) awaitArrival(l *look, reason, wanted, found string) result.Verdict {
	if t.stalled(l) {
		return deadlineExceeded(reason, fmt.Sprintf("%s did not arrive within %s; %s", wanted, t.deadline, found))
	}
	return progressing(reason, fmt.Sprintf("waiting for %s; %s", wanted, found))
}

func (r *rollout) takeover(l *look) string {
	awaited := "the awaited revision"
	if r.revision != "" {
		awaited = "revision " + r.revision
	}
	switch {
	case l.UID != r.uid:
		return "it was deleted and created again while waiting for " + awaited
	case len(l.Images) > 0:
		return fmt.Sprintf("another template (%s) replaced %s", strings.Join(l.Images, ", "), awaited)
	}
	return "another change replaced " + awaited
}

// later is false unless both revisions are numbers, since hashes have no order.
func later(revision, than string) bool {
	a, errA := strconv.ParseInt(revision, 10, 64)
	b, errB := strconv.ParseInt(than, 10, 64)
	return errA == nil && errB == nil && a > b
}
