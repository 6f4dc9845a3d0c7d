// Package argocd reads Argo CD's Application.
//
// Argo CD does two things apart. It compares the sources with the cluster, and reports that in status.sync. It
// also runs operations, which apply a revision, and reports the last one in status.operationState.
// https://github.com/argoproj/argo-cd/blob/master/pkg/apis/application/v1alpha1/types.go
package argocd

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const (
	// refreshAnnotation asks for a comparison, and is removed once that has been made.
	refreshAnnotation = "argocd.argoproj.io/refresh"
	// healthLag is how long Argo CD gets to assess a sync that ended in the same second as its last comparison.
	healthLag = 5 * time.Second
	maxNamed  = 3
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

	app.readSync(r, isOwnSync)
	switch {
	case r.Phase != progress.Complete:
	case r.Release.Elsewhere == nil:
		err = app.awaitNested(view, r)
	case !view.Awaited().ReadsElsewhere:
		app.readHealth(r)
	}
	return r, err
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

// currentRevision is the one that was last compared, unless the awaited one's sync is still under way or has failed.
func (app *application) currentRevision(awaited string) revision {
	state := &app.Status.OperationState
	compared := app.Status.Sync.revision
	isAwaited := func(rev revision) bool {
		return slices.ContainsFunc(app.namesOf(rev), func(name string) bool { return progress.NamesRevision(awaited, name) })
	}
	switch {
	case isAwaited(state.revision()) && !isAwaited(compared) && (state.isRunning() || state.hasFailed()):
		return state.revision()
	case app.Status.Sync.Status == "Unknown":
		// A comparison that failed leaves the name of the branch where the commit should be.
		return revision{}
	}
	return compared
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
	case app.Status.ReconciledAt.Before(state.FinishedAt), app.Status.SourceHydrator.CurrentOperation.Phase == "Hydrating":
		r.Enter(progress.Rolling, "Comparing", "waiting for Argo CD to compare it again")
	case !app.isSynced(isOwnSync):
		app.readOutOfSync(r, isOwnSync)
	case state.failedAfterApplying():
		// What is live is what that sync applied. Argo CD starts no other, so its hooks have never passed.
		state.readFailure(r, "this revision changes nothing since a sync that failed")
	default:
		r.Enter(progress.Complete, "", "Argo CD has synced it")
	}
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
	hasLeftovers := slices.ContainsFunc(app.Status.Resources, func(res resource) bool { return res.RequiresPruning })
	return leavesLeftovers && hasLeftovers && len(app.unsynced()) == 0
}

func (app *application) unsynced() []string {
	var names []string
	for _, res := range app.Status.Resources {
		if res.Status != "Synced" && !res.Hook && !res.RequiresPruning {
			names = append(names, res.String())
		}
	}
	return names
}

func (app *application) readOutOfSync(r *workload.Reading, isOwnSync bool) {
	wasWhole := len(app.Status.OperationState.Operation.Sync.Resources) == 0
	refusal := app.Status.Conditions.Get("SyncError")
	switch {
	case isOwnSync && wasWhole:
		r.Enter(progress.Rolling, "OutOfSync", phrase.Join(": ", "still out of sync after the sync", phrase.Some(app.unsynced(), maxNamed)))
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
			r.ConfirmFor = healthLag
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
