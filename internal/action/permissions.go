package action

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// Intent is what a run may come to do.
type Intent struct {
	Rollback bool
	Promote  bool
	// AfterCompletion says that the run can still fail once an Argo Rollout has finished, when an abort is too late.
	AfterCompletion bool
}

// Permission is one thing that an action must be allowed to do.
type Permission struct {
	Verb string
	// Query has a name where the permission can be limited to one object.
	Query       kube.Query
	Subresource string
}

func (p Permission) String() string {
	q := p.Query
	q.Resource.Plural = phrase.Join("/", q.Resource.Plural, p.Subresource)
	return p.Verb + " " + phrase.Join(" named ", q.Subject(), q.Name)
}

// Check reports a missing permission or program before there is anything to undo.
func (a *Actor) Check(ctx context.Context, targets []workload.Target, intent Intent) error {
	needed, err := a.Permissions(ctx, targets, intent)
	if err != nil {
		return err
	}
	return a.require(ctx, needed)
}

func (a *Actor) require(ctx context.Context, needed []Permission) error {
	var missing []string
	for _, permission := range needed {
		var allowed bool
		err := a.persist(ctx, func() (err error) {
			allowed, err = a.Client.Allowed(ctx, permission.Verb, permission.Query, permission.Subresource)
			return err
		})
		if err != nil {
			return err
		}
		if !allowed {
			missing = append(missing, permission.String())
		}
	}
	if len(missing) == 0 {
		return nil
	}
	const maxNamed = 5
	return &kube.Error{Class: kube.Forbidden, Message: "to act on the verdict, the gate needs the permission to " + phrase.Some(missing, maxNamed)}
}

// Permissions lists what the actions on these targets need, besides what following them does.
func (a *Actor) Permissions(ctx context.Context, targets []workload.Target, intent Intent) ([]Permission, error) {
	// One target can fail after another has finished.
	intent.AfterCompletion = intent.AfterCompletion || len(targets) > 1
	var needed []Permission
	for _, target := range targets {
		err := a.persist(ctx, func() error {
			own, err := a.permissionsFor(ctx, target, intent)
			for _, permission := range own {
				if !slices.Contains(needed, permission) {
					needed = append(needed, permission)
				}
			}
			return err
		})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", target, err)
		}
	}
	return needed, nil
}

func (a *Actor) permissionsFor(ctx context.Context, target workload.Target, intent Intent) ([]Permission, error) {
	if target.Resource == kube.HelmReleases {
		return a.releasePermissions(ctx, target, intent)
	}
	kind, restorable := remedy.FindKind(target.Resource.Group, target.Kind)
	if !restorable {
		return nil, nil
	}
	query := target.Query()
	var needed []Permission
	if kind.IsRollout() {
		needed = append(needed, Permission{Verb: "patch", Query: query, Subresource: "status"})
	}
	if !intent.Rollback {
		return needed, nil
	}
	live, err := a.read(ctx, query)
	if kube.ClassOf(err) == kube.NotFound {
		return needed, nil // Its first revision has no way back.
	}
	if err != nil {
		return nil, err
	}
	history := Permission{Verb: "list", Query: kube.Query{Resource: kind.History, Namespace: target.Namespace}}
	if kind.IsRollout() {
		needed = append(needed, history)
		query = templateHolder(live)
	}
	switch owner := live.owner(); {
	case owner.Refusal != "", kind.IsRollout() && !intent.AfterCompletion:
		return needed, nil
	case owner.HelmRelease != "":
		more, err := a.releasePermissions(ctx, workload.Target{Namespace: owner.HelmNamespace, Name: owner.HelmRelease}, intent)
		return append(needed, more...), err
	}
	return slices.Concat(needed, []Permission{{Verb: "patch", Query: query}, history}, stuckPodPermissions(kind, live)), nil
}

// rolloutPermissions are for promoting a release's Rollout, aborting it and skipping its steps.
func rolloutPermissions(kind remedy.Kind, query kube.Query, intent Intent) []Permission {
	status := Permission{Verb: "patch", Query: query, Subresource: "status"}
	switch {
	case intent.Rollback:
		return []Permission{status, {Verb: "list", Query: kube.Query{Resource: kind.History, Namespace: query.Namespace}}}
	case intent.Promote:
		return []Permission{status}
	}
	return nil
}

func templateHolder(rollout *object) kube.Query {
	var decoded v1alpha1.Rollout
	err := json.Unmarshal(rollout.raw, &decoded)
	if ref := decoded.Spec.WorkloadRef; err == nil && ref != nil && ref.Kind == "Deployment" {
		return kube.Query{Resource: kube.Deployments, Namespace: decoded.Namespace, Name: ref.Name}
	}
	return rollout.query
}

func stuckPodPermissions(kind remedy.Kind, live *object) []Permission {
	if !kind.Ordered || live.Spec.PodManagementPolicy == "Parallel" {
		return nil
	}
	pods := kube.Query{Resource: kube.Pods, Namespace: live.Metadata.Namespace}
	return []Permission{{Verb: "list", Query: pods}, {Verb: "delete", Query: pods}}
}

// releasePermissions covers Helm's records and the release's workloads. What else a chart needs is known only to Helm.
func (a *Actor) releasePermissions(ctx context.Context, release workload.Target, intent Intent) ([]Permission, error) {
	if intent.Rollback {
		if err := findHelm(); err != nil {
			return nil, err
		}
	}
	r, err := a.readRecords(ctx, release)
	if err != nil || len(r.all) == 0 {
		return nil, err
	}
	var needed []Permission
	if intent.Rollback {
		storage := kube.Query{Resource: r.storage, Namespace: release.Namespace}
		needed = []Permission{{Verb: "create", Query: storage}, {Verb: "update", Query: storage}}
	}
	for _, member := range r.latestSummary().Members {
		kind, query, isWorkload := workloadOf(member, release.Namespace)
		if isWorkload && kind.IsRollout() {
			needed = append(needed, rolloutPermissions(kind, query, intent)...)
		}
		if !isWorkload || !intent.Rollback {
			continue
		}
		needed = append(needed, Permission{Verb: "patch", Query: query})
		if !kind.Ordered {
			continue
		}
		if live, err := a.read(ctx, query); err == nil {
			needed = append(needed, stuckPodPermissions(kind, live)...)
		}
	}
	return needed, nil
}
