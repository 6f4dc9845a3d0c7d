package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// replacementWait is how long a workload that is followed may be gone between a delete and a create.
const replacementWait = 10 * time.Second

// pin reports whether the snapshot is of the awaited revision, choosing that revision if it is the first
// to qualify. If not, the verdict says why.
func (t *Tracker) pin(j *judgement) (result.Verdict, bool) {
	if j.Missing {
		return t.judgeMissing(j), false
	}
	if t.rollout != nil {
		switch {
		case t.rollout.matches(j) && j.Restart.Digest == t.rollout.restart.Digest, t.stillNamed(j):
			t.rollout.missingAt = nil
			return result.Verdict{}, true
		case t.rollout.matches(j) && !j.Restart.undo(t.rollout.restart):
			j.warn("its pods were restarted during the wait; following the restart")
			t.unpin()
			t.startRollout(j)
			return result.Verdict{}, true
		case t.policy.OnSuperseded != SupersededFollow || t.mustStayHealthy:
			return superseded(t.rollout.describeTakeover(j)), false
		}
		j.warn("%s; following it", t.rollout.describeTakeover(j))
		t.unpin()
	}
	if j.Fresh && j.hasReplaced(t.policy.Revision) {
		message := fmt.Sprintf("revision %s has already replaced revision %s", j.Revision, t.policy.Revision)
		if t.policy.OnSuperseded != SupersededFollow {
			return superseded(message), false
		}
		j.warn("%s; following it", message)
		t.policy.Revision = ""
	}
	if verdict, refused := t.refuseAfterRevision(j); refused {
		return verdict, false
	}
	if missing, unmet := t.unmetExpectation(j); unmet {
		t.inheritsTimeout = j.Timeout != nil || t.inheritsTimeout && !j.Fresh
		return t.awaitPastObstacle(j, missing), false
	}
	t.startRollout(j)
	return result.Verdict{}, true
}

func (t *Tracker) startRollout(j *judgement) {
	t.rollout = &rollout{uid: j.UID, template: j.Template, images: j.Images, restart: j.Restart, wantedReplicas: t.wantedReplicas}
	t.clocks.reset(stallClock, backOffClock, phaseClock, completeClock, stableClock)
}

// unpin lets go of the awaited revision, in order to follow the one that took over.
func (t *Tracker) unpin() {
	t.inheritsTimeout = t.rollout.timeout != timeoutNone
	t.wantedReplicas = t.rollout.wantedReplicas
	t.rollout = nil
	t.policy.Revision = ""
	t.policy.FirstRevisionOnly = false
	t.clocks.reset(stallClock)
}

func (r *rollout) matches(j *judgement) bool {
	renamed := j.RevisionIsIdentity && j.Fresh && j.Revision != "" && r.revision != "" && j.Revision != r.revision
	return j.UID == r.uid && j.Template == r.template && !renamed
}

func (r *rollout) describeTakeover(j *judgement) string {
	awaited := "the awaited revision"
	if r.revision != "" {
		awaited = "revision " + r.revision
	}
	switch {
	case j.UID != r.uid:
		return "it was deleted and created again while waiting for " + awaited
	case j.Template == r.template && j.RevisionIsIdentity:
		return fmt.Sprintf("revision %s replaced %s", j.Revision, awaited)
	case j.Template == r.template:
		return "a rollback undid the restart of " + awaited
	case len(j.Images) > 0 && !slices.Equal(j.Images, r.images):
		return fmt.Sprintf("another template (%s) replaced %s", strings.Join(j.Images, ", "), awaited)
	}
	return "another change replaced " + awaited
}

func (t *Tracker) judgeMissing(j *judgement) result.Verdict {
	limit := t.policy.AppearTimeout
	waited := t.clocks.spent[seenClock]
	switch {
	case t.rollout != nil:
		return t.judgeDeleted(j)
	case t.appeared:
		// The workload that was there may be replaced by the awaited one.
		return t.awaitExpectation(j, expectation{result.ReasonRevisionNotSeen, "the awaited revision", "the workload was deleted"})
	case limit == 0 || j.once:
		return cannotJudge(result.ReasonNotFound, "not found")
	case waited >= limit:
		return cannotJudge(result.ReasonNotFound, "did not appear within "+phrase.Duration(limit))
	}
	j.endsIn(limit - waited)
	return progressing(result.ReasonNotFound, "waiting for it to appear")
}

func (t *Tracker) judgeDeleted(j *judgement) result.Verdict {
	seen := t.clocks.spent[seenClock]
	t.rollout.missingAt = cmp.Or(t.rollout.missingAt, &seen)
	left := replacementWait - (seen - *t.rollout.missingAt)
	if t.policy.OnSuperseded != SupersededFollow || t.mustStayHealthy || left <= 0 {
		return failed(result.ReasonDeleted, "was deleted during the wait")
	}
	j.endsIn(left)
	return progressing(result.ReasonDeleted, "deleted; waiting for it to be created again")
}

// refuseAfterRevision ends the wait where --after-revision cannot tell the old release from the new one.
func (t *Tracker) refuseAfterRevision(j *judgement) (result.Verdict, bool) {
	after := t.policy.AfterRevision
	switch {
	case !j.Fresh || j.Revision == "":
	case t.policy.FirstRevisionOnly && !j.FirstRevision:
		return cannotJudge(result.ReasonRevisionNotSeen, fmt.Sprintf("--after-revision names no revision for it, as before a first deploy, "+
			"but revision %s is not its first; pass the revision that `rollout-gate status` printed before the deploy", j.Revision)), true
	case after != "" && j.NumberedRevisions() && !isNumber(after):
		return cannotJudge(result.ReasonRevisionNotSeen, fmt.Sprintf("--after-revision is %q, but its revisions are numbers such as %s; "+
			"pass the revision that `rollout-gate status` printed before the deploy", after, j.Revision)), true
	}
	return result.Verdict{}, false
}

// NumberedRevisions reports whether the revision is a counter. The start of a UID or a hash may consist of digits by chance.
func (s *Snapshot) NumberedRevisions() bool {
	const longestCounter = 6
	return isNumber(s.Revision) && len(s.Revision) <= longestCounter && !s.RevisionIsIdentity
}

// expectation is something that must hold before a revision is pinned.
type expectation struct {
	reason string
	wanted string
	found  string
}

func (t *Tracker) unmetExpectation(j *judgement) (expectation, bool) {
	live := func() string { return "the template has " + cmp.Or(strings.Join(j.Images, ", "), "no image") }
	for _, expected := range t.policy.ExpectImages {
		if !image.Contains(j.Images, expected) {
			return expectation{result.ReasonImageNotSeen, "image " + expected, live()}, true
		}
	}
	if declared := image.Unapplied(j.Images, t.manifestImages); declared != "" && len(j.Images) > 0 {
		const hint = " (if a webhook or `kubectl set image` is the reason, pass --expect-image or --expect-manifest=false)"
		return expectation{result.ReasonImageNotSeen, "the manifest's image " + declared, live() + hint}, true
	}
	named := j.Fresh && j.Revision != ""
	found := "the controller has not named the current revision"
	if named {
		found = "the current revision is " + j.Revision
	}
	switch p := &t.policy; {
	case p.Revision != "" && (!named || !j.IsRevision(p.Revision)):
		return expectation{result.ReasonRevisionNotSeen, "revision " + p.Revision, found}, true
	case p.AfterRevision != "" && (!named || j.IsRevision(p.AfterRevision)):
		return expectation{result.ReasonRevisionNotSeen, "a revision after " + p.AfterRevision, found}, true
	case p.FirstRevisionOnly && !named && !j.FirstRevision:
		return expectation{result.ReasonRevisionNotSeen, "a first revision", found}, true
	}
	return expectation{}, false
}

func (t *Tracker) awaitExpectation(j *judgement, missing expectation) result.Verdict {
	left := t.runDeadline(j)
	if left <= 0 {
		return deadlineExceeded(missing.reason, fmt.Sprintf("%s did not arrive within %s; %s", missing.wanted, phrase.Duration(t.deadline.length), missing.found))
	}
	return progressing(missing.reason, fmt.Sprintf("waiting for %s; %s", missing.wanted, missing.found))
}

func isNumber(text string) bool {
	_, err := strconv.ParseUint(text, 10, 64)
	return err == nil
}

// LaterRevision is false unless both revisions are numbers, since hashes have no order.
func LaterRevision(revision, than string) bool {
	a, errA := strconv.ParseInt(revision, 10, 64)
	b, errB := strconv.ParseInt(than, 10, 64)
	return errA == nil && errB == nil && a > b
}
