package flux

import (
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// KustomizeGroup is the API group of a Kustomization.
const KustomizeGroup = "kustomize.toolkit.fluxcd.io"

// A pass fetches, sets lastAttemptedRevision, builds, applies, writes the inventory, checks health and then sets
// lastAppliedRevision: https://github.com/fluxcd/kustomize-controller/blob/v1.9.6/internal/controller/kustomization_controller.go
type kustomization struct {
	Spec struct {
		releaseSpec
		SourceRef    sourceReference `json:"sourceRef"`
		Wait         bool            `json:"wait"`
		HealthChecks []struct{}      `json:"healthChecks"`
	} `json:"spec"`
	Status struct {
		releaseStatus
		LastAppliedRevision       string `json:"lastAppliedRevision"`
		LastAppliedOriginRevision string `json:"lastAppliedOriginRevision"`
		History                   []struct {
			Metadata struct {
				Revision       string `json:"revision"`
				OriginRevision string `json:"originRevision"`
			} `json:"metadata"`
		} `json:"history"`
	} `json:"status"`
}

var errorsBeforeBuild = []string{"ArtifactFailed", "AccessDenied", "InvalidCELExpression", "FeatureGateDisabled"}

// ReadKustomization reads a Kustomization. Its revision is the commit or digest of its source.
func ReadKustomization(view workload.View, object *kube.Object) (*workload.Reading, error) {
	k, err := kube.Decode[kustomization](object)
	if err != nil {
		return nil, err
	}
	status := &k.Status
	r := newReading(object, &status.releaseStatus)
	src, usable, err := readSource(view, object, k.Spec.SourceRef, r)
	if !usable {
		return r, err
	}
	r.Obstacle = src.obstacle()
	r.FirstRevision = status.LastAppliedRevision == "" || len(status.History) == 1 && status.LastAppliedRevision == status.LastAttemptedRevision
	r.EarlierRevisions = k.earlierRevisions()

	attempted := k.namesOfAttempt(src)
	hasNewer := src.outdated || src.revision != "" && src.revision != status.LastAttemptedRevision
	behind := status.LastAttemptedRevision == "" || hasNewer && !isAmong(view.Awaited().Revision, attempted)
	switch {
	case !behind:
		r.Revision = hashOf(status.LastAttemptedRevision)
		r.RevisionAliases = attempted
	case !src.outdated:
		r.Revision = hashOf(src.revision)
		r.RevisionAliases = namesOf(src.revision, src.origin)
	}
	switch {
	case behind:
		status.readBehind(object, src, r, errorsBeforeBuild)
	case status.isReady(object) && status.LastAppliedRevision == status.LastAttemptedRevision:
		r.Enter(progress.Complete, "", "Flux has applied it")
	default:
		status.readUnfinished(object, r)
	}
	applied := r.Phase == progress.Complete
	requireFetchingSource(view.Awaited(), r)
	k.Spec.applySuspension(r)
	r.Release.WaitsFor = k.Spec.awaitedDependencies(object, KustomizeGroup, "Kustomization", r)
	r.Release.Heads = k.heads(view, object, src)
	r.Release.TiredOfMembers = r.Reason == reasonUnhealthy
	r.Release.Elsewhere = k.Spec.elsewhere(object, KustomizeGroup, k.Spec.Wait || len(k.Spec.HealthChecks) > 0)
	r.Release.Members, err = status.Inventory.members(applied && r.Phase != progress.Complete || !behind && k.reachedHealthChecks())
	return r, err
}

// namesOfAttempt includes the commit that an OCI artifact was made from, wherever that is written.
func (k *kustomization) namesOfAttempt(src source) []string {
	attempted := k.Status.LastAttemptedRevision
	switch attempted {
	case src.revision:
		return namesOf(attempted, src.origin)
	case k.Status.LastAppliedRevision:
		return namesOf(attempted, k.Status.LastAppliedOriginRevision)
	}
	return namesOf(attempted)
}

func (k *kustomization) earlierRevisions() []string {
	revisions := []string{k.Status.LastAttemptedRevision, k.Status.LastAppliedRevision, k.Status.LastAppliedOriginRevision}
	for _, entry := range k.Status.History {
		revisions = append(revisions, entry.Metadata.Revision, entry.Metadata.OriginRevision)
	}
	return namesOf(revisions...)
}

// reachedHealthChecks reports whether the objects of the attempted revision are live, although it is not ready.
func (k *kustomization) reachedHealthChecks() bool {
	conditions := k.Status.Conditions
	checking := strings.HasPrefix(conditions.Get("Reconciling").Message, "Running health checks for revision "+k.Status.LastAttemptedRevision)
	return checking || conditions.Get("Ready").Reason == reasonUnhealthy
}
