package argocd

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// defaultBranch is also what an empty targetRevision means.
const defaultBranch = "HEAD"

// fixedRef matches a tag, a version or a commit, none of which is the default branch.
var fixedRef = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^refs/tags/|^v?\d+\.\d+|^[0-9a-f]{7,}$`) })

// heads gives each source the revisions of all, since two sources may follow one branch.
func (app *application) heads(current revision) []workload.Head {
	revisions := slices.Concat(current.parts(), app.Status.Sync.parts())
	var heads []workload.Head
	for _, s := range app.sources() {
		heads = append(heads, s.head(revisions, app.sawRevisionBy()))
	}
	if app.syncsWhatItHydrates() {
		status := &app.Status.SourceHydrator
		latest := cmp.Or(status.LastComparedDryRevision, status.LastSuccessfulOperation.DrySHA)
		heads = append(heads, app.Spec.SourceHydrator.DrySource.head([]string{latest}, app.sawRevisionBy()))
	}
	return heads
}

// isBehind reports whether a source has yet to see the revision that a release above has from the same branch.
func (app *application) isBehind(current revision, above []workload.Head) bool {
	revisions := current.parts()
	sources := app.sources()
	if len(revisions) != len(sources) {
		return false
	}
	for i, s := range sources {
		if trails(s.head(revisions[i:i+1], app.Status.ReconciledAt), above) {
			return true
		}
	}
	return app.syncsWhatItHydrates() && app.awaitsHydration(current, above)
}

func trails(ours workload.Head, above []workload.Head) bool {
	return slices.ContainsFunc(above, func(theirs workload.Head) bool {
		// Only Git knows which branch is the default. Two that still differ after a new comparison are not the same.
		hasLooked := ours.SeenBy.After(theirs.SeenBy)
		return ours.Differs(theirs) && (ours.Ref == theirs.Ref || !hasLooked && mayBeOneBranch(ours.Ref, theirs.Ref))
	})
}

func (app *application) syncsWhatItHydrates() bool {
	return app.Spec.SourceHydrator != nil && app.Spec.SourceHydrator.HydrateTo == nil
}

// awaitsHydration reports whether a revision from above has yet to be rendered, or the result has yet to be compared.
func (app *application) awaitsHydration(current revision, above []workload.Head) bool {
	status := &app.Status.SourceHydrator
	last := status.LastSuccessfulOperation
	dry := app.Spec.SourceHydrator.DrySource.head([]string{last.DrySHA, status.LastComparedDryRevision}, app.Status.ReconciledAt)
	// Other Applications may hydrate to the same branch, so a later commit than this one's may be the one that it sees.
	compared := current.String() == last.HydratedSHA || app.Status.ReconciledAt.After(last.FinishedAt)
	return trails(dry, above) || !compared && slices.ContainsFunc(above, dry.SharesRevision)
}

// readBehind names no revision and no members, since those of the commit before can neither pass nor fail.
func readBehind(r *workload.Reading) {
	r.Revision = ""
	r.RevisionAliases = nil
	r.Release.Members = nil
	r.Enter(progress.Rolling, "Comparing", "waiting for Argo CD to see the revision of the release above it")
	r.MeetObstacle()
}

// sawRevisionBy is the earliest time at which the Application is known to have had its revision.
func (app *application) sawRevisionBy() time.Time {
	if app.lastSyncIsOf(app.Status.Sync.revision) {
		return app.Status.OperationState.StartedAt
	}
	return app.Status.ReconciledAt
}

func mayBeOneBranch(a, b string) bool {
	return (a == defaultBranch || b == defaultBranch) && !fixedRef().MatchString(a) && !fixedRef().MatchString(b)
}

func (s source) text(field string) string {
	text, _ := s[field].(string)
	return strings.TrimSpace(text)
}

// head counts each chart as a repository of its own.
func (s source) head(revisions []string, seenBy time.Time) workload.Head {
	head := workload.Head{Repository: phrase.Join(" ", workload.Repository(s.text("repoURL")), s.text("chart")), Ref: s.ref(), SeenBy: seenBy}
	for _, revision := range revisions {
		head.Revisions = append(head.Revisions, strings.TrimPrefix(revision, "sha256:"))
	}
	return head
}

func (s source) ref() string {
	return cmp.Or(strings.TrimPrefix(s.text("targetRevision"), "refs/heads/"), defaultBranch)
}
