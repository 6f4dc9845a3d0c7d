// Package flux reads Flux's Kustomization and HelmRelease.
package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const (
	reasonSuspended  = "Suspended"
	reasonDependency = "DependencyNotReady"
	reasonUnhealthy  = "HealthCheckFailed"
)

// releaseSpec and releaseStatus hold the fields that both kinds have.
type releaseSpec struct {
	Suspend    bool              `json:"suspend"`
	DependsOn  []sourceReference `json:"dependsOn"`
	KubeConfig *struct {
		SecretRef    sourceReference `json:"secretRef"`
		ConfigMapRef sourceReference `json:"configMapRef"`
	} `json:"kubeConfig"`
}

type releaseStatus struct {
	ObservedGeneration    int64               `json:"observedGeneration"`
	Conditions            workload.Conditions `json:"conditions"`
	LastAttemptedRevision string              `json:"lastAttemptedRevision"`
	Inventory             *inventory          `json:"inventory"`
}

// ordinaryWaits are the reasons for Ready=False that are no error.
var ordinaryWaits = []string{reasonDependency, "HealthCheckCanceled"}

func newReading(object *kube.Object, status *releaseStatus) *workload.Reading {
	r := workload.NewReading(object)
	// The status's own observedGeneration does not move while Flux is at work or retries.
	r.Fresh = status.Conditions.Get("Ready").ObservedGeneration >= max(object.Generation, 1)
	r.RevisionIsIdentity = true
	r.PodAccess = progress.PodsNone
	r.Release = &workload.Release{}
	return r
}

// isReady goes by observedGeneration too, since Flux writes the conditions before the rest of the status.
func (s *releaseStatus) isReady(object *kube.Object) bool {
	return s.ObservedGeneration >= object.Generation && s.Conditions.Get("Ready").IsTrue() && !s.Conditions.Get("Reconciling").IsTrue()
}

// readUnfinished is for a release that is not ready at the revision that it attempted last.
func (s *releaseStatus) readUnfinished(object *kube.Object, r *workload.Reading) {
	ready := s.Conditions.Get("Ready")
	stalled := s.Conditions.Get("Stalled")
	switch {
	case stalled.IsTrue() && !stalled.Outdated(object.Generation):
		r.Enter(progress.Failed, cmp.Or(ready.Reason, stalled.Reason), ready.Text())
	case ready.IsFalse() && slices.Contains(ordinaryWaits, ready.Reason):
		r.Enter(progress.Rolling, ready.Reason, ready.Text())
	case ready.IsFalse():
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: ready.Reason, Message: ready.Text()}
		r.Enter(progress.Rolling, ready.Reason, "Flux will try again")
	default:
		r.Enter(progress.Rolling, "Reconciling", cmp.Or(s.Conditions.Get("Reconciling").Message, "Flux is applying it"))
	}
}

// readBehind is for a release that has not attempted what its spec or its source now names.
func (s *releaseStatus) readBehind(object *kube.Object, src source, r *workload.Reading, errorsBeforeAttempt []string) {
	ready := s.Conditions.Get("Ready")
	if ready.IsFalse() && slices.Contains(slices.Concat(ordinaryWaits, errorsBeforeAttempt), ready.Reason) {
		s.readUnfinished(object, r)
	} else {
		r.Enter(progress.Rolling, "NotStarted", cmp.Or(src.awaits, "waiting for Flux to take it up"))
	}
	if r.Obstacle == nil && r.Fault != nil {
		r.Obstacle = &progress.Obstacle{Reason: r.Fault.Reason, Message: r.Fault.Message}
	}
	r.MeetObstacle()
}

// requireFetchingSource keeps a revision from passing as the latest while its source fetches nothing. One that the user
// named, or that has replaced the one before the deploy, needs no such proof.
func requireFetchingSource(awaited workload.Awaited, r *workload.Reading) {
	isNew := awaited.After != "" && !r.IsRevision(awaited.After)
	if r.Phase != progress.Complete || r.Obstacle == nil || awaited.Named || isNew {
		return
	}
	r.Enter(progress.Rolling, r.Obstacle.Reason, "its source cannot fetch, so a later revision may be missing")
	r.MeetObstacle()
}

// applySuspension comes last, since a suspended release's status stays as it was.
func (s *releaseSpec) applySuspension(r *workload.Reading) {
	if s.Suspend {
		r.Fresh = true
		r.Fault = nil
		r.Obstacle = &progress.Obstacle{Pause: true, Reason: reasonSuspended, Message: "spec.suspend is set"}
		r.MeetObstacle()
	}
}

// awaitedDependencies returns the releases of the same kind that Flux is waiting for, if it is.
func (s *releaseSpec) awaitedDependencies(release *kube.Object, group, kind string, r *workload.Reading) []workload.Member {
	if r.Reason != reasonDependency {
		return nil
	}
	members := make([]workload.Member, len(s.DependsOn))
	for i, ref := range s.DependsOn {
		members[i] = workload.Member{Group: group, Kind: kind, Namespace: cmp.Or(ref.Namespace, release.Namespace), Name: ref.Name}
	}
	return members
}

// elsewhere is nil for a release in Flux's own cluster. Flux puts two labels of the given group on each object.
func (s *releaseSpec) elsewhere(release *kube.Object, group string, checksHealth bool) *workload.Elsewhere {
	if s.KubeConfig == nil {
		return nil
	}
	return &workload.Elsewhere{
		Name:         cmp.Or(s.KubeConfig.SecretRef.Name, s.KubeConfig.ConfigMapRef.Name),
		ChecksHealth: checksHealth,
		Owns: func(object *kube.Object) bool {
			return object.Labels[group+"/name"] == release.Name && object.Labels[group+"/namespace"] == release.Namespace
		},
	}
}

type inventory struct {
	Entries []struct {
		ID      string `json:"id"`
		Version string `json:"v"`
	} `json:"entries"`
}

// members reads entries such as shop_web_apps_Deployment, in which two underscores stand for a colon in a name:
// https://github.com/fluxcd/cli-utils/blob/main/pkg/object/objmetadata.go
func (i *inventory) members(applied bool) ([]workload.Member, error) {
	if i == nil {
		return nil, nil
	}
	members := make([]workload.Member, 0, len(i.Entries))
	for _, entry := range i.Entries {
		parts := strings.Split(entry.ID, "_")
		last := len(parts) - 1
		if last < 3 {
			return nil, fmt.Errorf("status.inventory has %q where NAMESPACE_NAME_GROUP_KIND should be", entry.ID)
		}
		members = append(members, workload.Member{
			Namespace: parts[0],
			Name:      strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":"),
			Group:     parts[last-1],
			Kind:      parts[last],
			Version:   entry.Version,
			Applied:   applied,
		})
	}
	return members, nil
}
