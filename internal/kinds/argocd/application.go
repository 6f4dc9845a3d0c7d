// Package argocd reads Argo CD's Application and ApplicationSet.
//
// Argo CD does two things apart. It compares the sources with the cluster, and reports that in status.sync. It
// also runs operations, which apply a revision, and reports the last one in status.operationState.
// https://github.com/argoproj/argo-cd/blob/master/pkg/apis/application/v1alpha1/types.go
package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const (
	// refreshAnnotation asks for a comparison, and is removed once that has been made.
	refreshAnnotation = "argocd.argoproj.io/refresh"
	// answerTime is how long Argo CD gets to act on a change where its status cannot show that it has.
	answerTime = 5 * time.Second
	// pollInterval is the longest that Argo CD leaves between two comparisons by default.
	pollInterval = 3 * time.Minute
	maxNamed     = 3
)

type application struct {
	Spec struct {
		origin
		Destination    destination `json:"destination"`
		SourceHydrator *hydrator   `json:"sourceHydrator"`
		SyncPolicy     struct {
			Automated *struct {
				Enabled *bool `json:"enabled"`
				Prune   bool  `json:"prune"`
			} `json:"automated"`
		} `json:"syncPolicy"`
	} `json:"spec"`
	// Operation is set from when a sync is asked for until it ends.
	Operation *operation `json:"operation"`
	Status    struct {
		Sync struct {
			revision
			Status     string `json:"status"`
			ComparedTo struct {
				origin
				Destination destination `json:"destination"`
			} `json:"comparedTo"`
		} `json:"sync"`
		Health struct {
			Status string `json:"status"`
		} `json:"health"`
		ReconciledAt   time.Time           `json:"reconciledAt"`
		Conditions     workload.Conditions `json:"conditions"`
		Resources      []resource          `json:"resources"`
		History        []revision          `json:"history"`
		OperationState operationState      `json:"operationState"`
		SourceHydrator hydratorStatus      `json:"sourceHydrator"`
	} `json:"status"`
}

// ReadApplication reads an Application.
func ReadApplication(view workload.View, object *kube.Object) (*workload.Reading, error) {
	app, err := kube.Decode[application](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	r.RevisionIsIdentity = true
	r.PodAccess = progress.PodsNone
	r.Obstacle = app.obstacle()
	// An invalid spec is answered with a condition alone.
	r.Fresh = app.isCompared() && object.Annotations[refreshAnnotation] == "" || app.Status.Conditions.Get("InvalidSpecError").Exists()

	current := app.currentRevision(view.Awaited().Revision)
	r.Revision = current.String()
	r.RevisionAliases = app.namesOf(current)
	r.FirstRevision = !slices.ContainsFunc(app.Status.History, func(earlier revision) bool { return earlier.String() != r.Revision })
	for _, earlier := range app.Status.History {
		r.EarlierRevisions = append(r.EarlierRevisions, app.namesOf(earlier)...)
	}
	isOwnSync := app.lastSyncIsOf(current)
	r.Release = app.release(object, isOwnSync)
	r.Release.Heads = app.heads(current)

	if app.isBehind(current, view.Awaited().Heads) {
		readBehind(r)
	} else {
		app.readSync(r, isOwnSync)
	}
	app.excuseEarlierError(view, r)
	if r.Phase != progress.Complete {
		return r, nil
	}
	app.warnOfGaps(r)
	if hasNullValues(app.sources()) {
		// An edit that only sets a value to null looks compared before it is.
		r.ConfirmFor = answerTime
	}
	if r.Release.Elsewhere != nil && !view.Awaited().ReadsElsewhere {
		app.readHealth(r)
	}
	return r, nil
}

// isCompared stands in for observedGeneration, which an Application lacks.
func (app *application) isCompared() bool {
	compared := &app.Status.Sync.ComparedTo
	return sameSources(app.sources(), compared.all()) && app.Spec.Destination.isMetBy(compared.Destination)
}

// obstacle is an error that keeps Argo CD from knowing what to apply.
func (app *application) obstacle() *progress.Obstacle {
	for _, kind := range []string{"InvalidSpecError", "ComparisonError", "UnknownError"} {
		if condition := app.Status.Conditions.Get(kind); condition.Exists() {
			return &progress.Obstacle{Reason: kind, Message: condition.Message}
		}
	}
	if hydration := app.Status.SourceHydrator.CurrentOperation; hydration.Phase == "Failed" && app.Spec.SourceHydrator != nil {
		return &progress.Obstacle{Reason: "HydrationFailed", Message: hydration.Message}
	}
	return nil
}

// excuseEarlierError is for a render error from before the wait. It names no commit, so the awaited one may be its
// fix, and it counts only once Argo CD has looked at the repository again.
func (app *application) excuseEarlierError(view workload.View, r *workload.Reading) {
	awaited := view.Awaited()
	began := view.Now().Add(-awaited.Waited).Truncate(time.Second)
	failure := app.Status.Conditions.Get("ComparisonError")
	since, err := time.Parse(time.RFC3339, failure.LastTransitionTime)
	isEarlier := err == nil && since.Before(began) && app.Status.ReconciledAt.Before(began)
	isOfAwaited := slices.ContainsFunc(app.sources(), func(s source) bool { return progress.NamesRevision(awaited.Revision, s.ref()) })
	if !isEarlier || isOfAwaited || r.Reason != failure.Type || awaited.Waited >= pollInterval {
		return
	}
	r.Obstacle = nil
	r.Fault = nil
	r.Warnings = append(r.Warnings, "it had an error before the wait began, which counts once Argo CD has tried again: "+failure.Message)
	r.RereadAfter(pollInterval - awaited.Waited)
}

func (app *application) readSync(r *workload.Reading, isOwnSync bool) {
	state := &app.Status.OperationState
	switch {
	case state.isRunning() && isOwnSync:
		state.readRunning(r)
	case state.isRunning():
		r.Enter(progress.Rolling, "Syncing", "waiting for another sync to end")
	case app.Operation != nil:
		r.Enter(progress.Rolling, "Syncing", "waiting for the sync to start")
	case state.hasFailed() && isOwnSync:
		state.readFailure(r, "the sync failed")
	case r.Obstacle != nil:
		r.Enter(progress.Rolling, r.Obstacle.Reason, "Argo CD will try again")
		r.MeetObstacle()
	case app.awaitsComparison(r.Revision):
		r.Enter(progress.Rolling, "Comparing", "waiting for Argo CD to compare it again")
	case !app.isSynced(isOwnSync):
		app.readOutOfSync(r, isOwnSync)
	case state.failedAfterApplying():
		// What is live is what that sync applied. Argo CD starts no other, so its hooks have never passed.
		state.readFailure(r, "this revision changes nothing since a sync that failed")
	case app.hooksWereBypassed():
		r.Enter(progress.Paused, "AwaitingSync", "its hooks have not passed, since the last sync was partial or a dry run; someone must start a full sync")
	case !isOwnSync && !app.wasSynced(r.Revision):
		r.Enter(progress.Complete, "", "it was in sync already, so Argo CD ran no sync or hook")
		r.Release.Since = state.StartedAt
	default:
		r.Enter(progress.Complete, "", "Argo CD has synced it")
	}
}

// awaitsComparison reports whether status.sync may be older than the last sync. None follows a dry run.
func (app *application) awaitsComparison(current string) bool {
	state := &app.Status.OperationState
	predatesSync := app.Status.ReconciledAt.Before(state.FinishedAt) && !state.Operation.Sync.DryRun
	isOfAnother := current != app.Status.Sync.String() && app.Status.Sync.Status == "OutOfSync"
	return predatesSync || isOfAnother || app.Status.SourceHydrator.CurrentOperation.Phase == "Hydrating"
}

// hooksWereBypassed reports whether a person's partial sync or dry run is all that is known of the revision. Neither
// runs hooks or enters the history, and either erases the result of a sync that failed.
func (app *application) hooksWereBypassed() bool {
	state := &app.Status.OperationState
	skipsHooks := state.Operation.Sync.DryRun || len(state.Operation.Sync.Resources) > 0 && !state.Operation.InitiatedBy.Automated
	hasHooks := slices.ContainsFunc(slices.Concat(app.Status.Resources, state.SyncResult.Resources), resource.isHook)
	return skipsHooks && hasHooks && !app.wasSynced(state.revision().String()) && state.revision().String() == app.Status.Sync.String()
}

// wasSynced reports whether a full sync of the revision has succeeded.
func (app *application) wasSynced(name string) bool {
	return slices.ContainsFunc(app.Status.History, func(earlier revision) bool { return earlier.String() == name })
}

// warnOfGaps says what a pass leaves out. Argo CD ignores a file that does not look like a manifest, without an error.
func (app *application) warnOfGaps(r *workload.Reading) {
	if leftovers := app.namesOfResources(resource.isLeftover); len(leftovers) > 0 {
		r.Warnings = append(r.Warnings, "not judged, since this revision lacks them and Argo CD has not pruned them: "+phrase.Some(leftovers, maxNamed))
	}
	if app.rendersNothing() {
		r.Warnings = append(r.Warnings, "it has no objects")
	}
}

func (app *application) rendersNothing() bool {
	return !slices.ContainsFunc(app.Status.Resources, resource.isRendered)
}

func (app *application) syncsByItself() bool {
	automated := app.Spec.SyncPolicy.Automated
	return automated != nil && (automated.Enabled == nil || *automated.Enabled)
}

// isSynced also holds where all that differs are leftovers, which Argo CD is not going to prune.
func (app *application) isSynced(isOwnSync bool) bool {
	if app.Status.Sync.Status != "OutOfSync" {
		return app.Status.Sync.Status == "Synced"
	}
	leavesLeftovers := isOwnSync || app.syncsByItself() && !app.Spec.SyncPolicy.Automated.Prune
	hasLeftovers := slices.ContainsFunc(app.Status.Resources, resource.isLeftover)
	return leavesLeftovers && hasLeftovers && !app.rendersNothing() && !slices.ContainsFunc(app.Status.Resources, resource.differs)
}

func (app *application) namesOfResources(match func(resource) bool) []string {
	var names []string
	for _, res := range app.Status.Resources {
		if match(res) {
			names = append(names, res.String())
		}
	}
	return names
}

func (app *application) readOutOfSync(r *workload.Reading, isOwnSync bool) {
	wasWhole := len(app.Status.OperationState.Operation.Sync.Resources) == 0
	refusal := app.Status.Conditions.Get("SyncError")
	switch {
	case app.rendersNothing() && len(app.Status.Resources) > 0 && (isOwnSync || app.syncsByItself()):
		r.Enter(progress.Rolling, "OutOfSync", "the objects of the revision before are still live")
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: "NothingRendered", Message: "Argo CD finds no manifest in this revision"}
	case isOwnSync && wasWhole:
		differing := phrase.Some(app.namesOfResources(resource.differs), maxNamed)
		r.Enter(progress.Rolling, "OutOfSync", phrase.Join(": ", "still out of sync after the sync", differing))
	case !app.syncsByItself():
		r.Enter(progress.Paused, "AwaitingSync", "it is out of sync, and someone must start the sync")
	default:
		r.Enter(progress.Rolling, "OutOfSync", "waiting for the sync to start")
	}
	if refusal.Exists() {
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: refusal.Type, Message: refusal.Message}
	}
}

// readHealth is for members that the gate cannot read.
func (app *application) readHealth(r *workload.Reading) {
	health := cmp.Or(app.Status.Health.Status, "Unknown")
	message := fmt.Sprintf("Argo CD has synced it, and calls it %s", health)
	switch health {
	case "Healthy":
		r.Message = message
		if !app.Status.ReconciledAt.After(app.Status.OperationState.FinishedAt) {
			r.ConfirmFor = answerTime
		}
	case "Suspended":
		r.Enter(progress.Paused, health, message)
	case "Degraded":
		r.Enter(progress.Rolling, health, message)
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: health, Message: message + "; pass --destination-context to see why"}
	default:
		r.Enter(progress.Rolling, health, message)
	}
}
