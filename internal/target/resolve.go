package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Scope is what a request is resolved in.
type Scope struct {
	Catalog workload.Catalog
	// Namespace is for objects that name none.
	Namespace string
	// OutageTimeout is how long to keep trying an API server that does not answer. Zero is no limit.
	OutageTimeout time.Duration
}

// Resolution is what a request means in one cluster.
type Resolution struct {
	// Targets holds each object once, in the order in which they were asked for. It may be empty.
	Targets  []workload.Target
	Skipped  []result.Skipped
	Warnings []string
}

// identity says which object of a kind is meant, and which object controls it. Most manifests have no UIDs.
type identity struct {
	namespace  string
	name       string
	uid        types.UID
	controller types.UID
}

func identityOf(meta *kube.Meta) identity {
	return identity{namespace: meta.Namespace, name: meta.Name, uid: meta.UID, controller: meta.Controller().UID}
}

// candidate is an object that becomes a target unless something rules it out.
type candidate struct {
	identity
	api      kube.APIResource
	object   *kube.Object
	images   []string
	optional bool
	declared bool
	// skip says why it is left out.
	skip string
	// err ends the run unless the candidate is left out.
	err error
}

// resolver holds the state of one call to [Request.Resolve].
type resolver struct {
	Scope
	client *apiserver.Client

	types map[typeName]kube.APIResource
	// schemas are kept by API version.
	schemas map[string]openAPIDocument
	// searched and silentGroups are the outcome of the last search of all API groups.
	searched     []kube.APIResource
	silentGroups []string
	warnings     []string
}

func newResolver(client *apiserver.Client, scope Scope) *resolver {
	return &resolver{
		Scope:   scope,
		client:  client,
		types:   map[typeName]kube.APIResource{},
		schemas: map[string]openAPIDocument{},
	}
}

// Resolve finds the objects to follow. Built-in kinds that are named, or read from manifests, cost no request.
// An error is an [*Error], or wraps a [*kube.Error].
func (q *Request) Resolve(ctx context.Context, client *apiserver.Client, scope Scope) (Resolution, error) {
	if err := checkNamespace(scope.Namespace); err != nil {
		return Resolution{}, invalid(result.ReasonInvalidNamespace, "%v", err)
	}
	r := newResolver(client, scope)
	var candidates []candidate
	sources := []func(context.Context, *Request) ([]candidate, error){r.byName, r.byManifest, r.byType, r.byEveryKind}
	for _, source := range sources {
		found, err := source(ctx, q)
		if err != nil {
			return Resolution{}, err
		}
		candidates = append(candidates, found...)
	}
	skipControlled(candidates)
	for _, excluded := range q.excluded {
		matched := skipExcluded(candidates, excluded)
		if !matched && !slices.ContainsFunc(candidates, r.isRelease) {
			// A mistake here leaves more to follow, not less, so it cannot let a broken release pass.
			r.warn("--exclude %s matches nothing", excluded)
		}
	}
	if err := r.checkRules(ctx, q, candidates); err != nil {
		return Resolution{}, err
	}
	resolution, err := choose(candidates)
	resolution.Warnings = r.warnings
	return resolution, err
}

// isRelease reports whether the candidate may bring more objects into the run.
func (r *resolver) isRelease(c candidate) bool {
	kind, _ := r.Catalog.Find(c.api.Group, c.api.Kind)
	return kind.Release
}

func (r *resolver) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

func (r *resolver) retry(ctx context.Context, try func() error) error {
	return r.client.Retry(ctx, r.OutageTimeout, try)
}

func (r *resolver) namespaceOf(api kube.APIResource, own string) string {
	if !api.Namespaced {
		return ""
	}
	return cmp.Or(own, r.Namespace)
}

func (r *resolver) byName(ctx context.Context, q *Request) ([]candidate, error) {
	candidates := make([]candidate, len(q.named))
	for i, named := range q.named {
		api, err := r.findType(ctx, named.kind)
		if err != nil {
			return nil, err
		}
		if api.Resource == kube.HelmReleases {
			if err := helm.CheckName(named.name); err != nil {
				return nil, invalid(result.ReasonInvalidInput, "%v", err)
			}
		}
		candidates[i] = candidate{api: api, identity: identity{namespace: r.namespaceOf(api, ""), name: named.name}}
	}
	return candidates, nil
}

// objectKey is the same for all the candidates that stand for one object.
type objectKey struct {
	kind      schema.GroupKind
	namespace string
	name      string
}

func (c *candidate) key() objectKey {
	return objectKey{kind: groupKindOf(c.api), namespace: c.namespace, name: c.name}
}

// choose sorts the candidates into targets and skipped objects. An object that is both is a target, so that
// naming a Helm hook beside its manifest follows it.
func choose(candidates []candidate) (Resolution, error) {
	var resolution Resolution
	positions := map[objectKey]int{}
	for _, c := range candidates {
		if c.skip != "" {
			continue
		}
		if c.err != nil {
			return Resolution{}, c.err
		}
		if _, seen := positions[c.key()]; seen {
			continue
		}
		if len(resolution.Targets) == MaxTargets {
			return Resolution{}, tooManyTargets()
		}
		positions[c.key()] = len(resolution.Targets)
		// Named objects come first, so one that a manifest also holds is not optional.
		resolution.Targets = append(resolution.Targets, workload.Target{
			Resource:  c.api.Resource,
			Kind:      c.api.Kind,
			Namespace: c.namespace,
			Name:      c.name,
			Optional:  c.optional,
			Declared:  c.declared,
			Object:    c.object,
		})
	}
	reported := map[objectKey]bool{}
	for _, c := range candidates {
		position, isTarget := positions[c.key()]
		switch {
		case isTarget && len(c.images) > 0:
			// Of an object that is declared twice, kubectl applies the later manifest last.
			resolution.Targets[position].ManifestImages = c.images
		case !isTarget && !reported[c.key()]:
			reported[c.key()] = true
			skipped := result.Skipped{Kind: c.api.Kind, Namespace: c.namespace, Name: c.name, Reason: c.skip}
			resolution.Skipped = append(resolution.Skipped, skipped)
		}
	}
	return resolution, nil
}
