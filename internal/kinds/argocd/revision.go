package argocd

import (
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// currentRevision is the one that was last compared, unless the last sync was of the awaited one and still stands.
func (app *application) currentRevision(awaited string) revision {
	state := &app.Status.OperationState
	compared := app.Status.Sync.revision
	isAwaited := func(rev revision) bool {
		return slices.ContainsFunc(app.namesOf(rev), func(name string) bool { return progress.NamesRevision(awaited, name) })
	}
	switch {
	case isAwaited(state.revision()) && !isAwaited(compared) && app.lastSyncStands():
		return state.revision()
	case app.Status.Sync.Status == "Unknown":
		// A comparison that failed leaves the name of the branch where the commit should be.
		return revision{}
	}
	return compared
}

// lastSyncStands reports whether the last sync counts for more than a comparison of another revision.
func (app *application) lastSyncStands() bool {
	state := &app.Status.OperationState
	switch {
	case state.isRunning(), state.hasFailed():
		return !state.Operation.Sync.DryRun
	case !app.lastSyncIsOf(state.revision()):
		return false
	}
	// A sync that a person starts can end before Argo CD has compared its revision at all.
	isNewer := !app.Status.ReconciledAt.After(state.FinishedAt)
	// A later commit that changes nothing here replaces nothing, although it may change a nested Application.
	isUnchanged := app.Status.Sync.Status == "Synced" && !slices.ContainsFunc(app.Status.Resources, resource.isRelease)
	return isNewer || isUnchanged
}

// lastSyncIsOf reports whether the last operation applied this revision, with the sources as they now are.
func (app *application) lastSyncIsOf(current revision) bool {
	state := &app.Status.OperationState
	if current.String() == "" || state.revision().String() != current.String() || state.Operation.Sync.DryRun {
		return false
	}
	used := state.SyncResult.all()
	return len(used) == 0 || sameSources(app.sources(), used)
}

// revision has one entry for each source.
type revision struct {
	Revision  string   `json:"revision"`
	Revisions []string `json:"revisions"`
}

func (rev revision) parts() []string {
	if len(rev.Revisions) == 0 && rev.Revision != "" {
		return []string{rev.Revision}
	}
	return rev.Revisions
}

func (rev revision) String() string { return strings.Join(rev.parts(), "+") }

// namesOf returns each source's commit, version or digest, and the commit that a hydrated one was made from.
func (app *application) namesOf(rev revision) []string {
	names := []string{rev.String()}
	for _, part := range rev.parts() {
		names = append(names, part, strings.TrimPrefix(part, "sha256:"))
		if hydrated := app.Status.SourceHydrator.LastSuccessfulOperation; hydrated.HydratedSHA == part {
			names = append(names, hydrated.DrySHA)
		}
	}
	return slices.Compact(names)
}
