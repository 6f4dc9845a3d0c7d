package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Scope is what a request is resolved in.
type Scope struct {
	Catalog workload.Catalog
	// Namespace is for objects that name none. If it is explicit, a manifest may not name another.
	Namespace         string
	NamespaceExplicit bool
	// Patience is how long to keep trying an API server that does not answer. Zero is no limit.
	Patience time.Duration
}

// Resolution is what a request means in one cluster.
type Resolution struct {
	// Targets holds each object once, in the order in which they were asked for. It may be empty.
	Targets  []workload.Target
	Skipped  []result.Skipped
	Warnings []string
}

// candidate is an object that becomes a target unless something rules it out.
type candidate struct {
	api    kube.APIResource
	meta   kube.Meta
	object *kube.Object
	// skip says why it is left out.
	skip string
	// fault ends the run unless the candidate is left out.
	fault error
}

type resolver struct {
	Scope
	client *apiserver.Client

	types        map[typeName]kube.APIResource
	surveyed     []kube.APIResource
	silentGroups []string
	warnings     []string
}

// Resolve finds the objects to follow. Built-in kinds that are named, or read from manifests, cost no request.
// An error is an [*Error], or wraps a [*kube.Error].
func (q *Request) Resolve(ctx context.Context, client *apiserver.Client, scope Scope) (Resolution, error) {
	if err := checkNamespace(scope.Namespace); err != nil {
		return Resolution{}, invalid(result.ReasonInvalidNamespace, "%v", err)
	}
	r := &resolver{Scope: scope, client: client, types: map[typeName]kube.APIResource{}}
	var candidates []candidate
	for _, gather := range []func(context.Context, *Request) ([]candidate, error){r.byName, r.byManifest, r.byType, r.byEveryKind} {
		found, err := gather(ctx, q)
		if err != nil {
			return Resolution{}, err
		}
		candidates = append(candidates, found...)
	}
	skipControlled(candidates)
	for _, excluded := range q.excluded {
		if !skipExcluded(candidates, excluded) {
			r.warn("--exclude %s matches nothing", excluded)
		}
	}
	if err := r.checkMissedRules(candidates); err != nil {
		return Resolution{}, err
	}
	resolution, err := choose(candidates)
	resolution.Warnings = r.warnings
	return resolution, err
}

func (r *resolver) warn(format string, args ...any) {
	r.warnings = append(r.warnings, fmt.Sprintf(format, args...))
}

// checkMissedRules catches a rule whose group or spelling is wrong, which would otherwise go unused in silence.
func (r *resolver) checkMissedRules(candidates []candidate) error {
	for _, known := range r.Catalog {
		missed := slices.IndexFunc(candidates, func(c candidate) bool {
			return isFromRule(known) && strings.EqualFold(c.api.Kind, known.Kind) && !r.Catalog.Has(c.api.Group, c.api.Kind)
		})
		if missed < 0 {
			continue
		}
		api := candidates[missed].api
		if api.Group == known.Group {
			return invalid(result.ReasonInvalidInput, "the rule for kind %s of group %q must spell it %s", known.Kind, known.Group, api.Kind)
		}
		r.warn("the rule for kind %s of group %q does not apply to kind %s of group %q", known.Kind, known.Group, api.Kind, api.Group)
	}
	return nil
}

func (r *resolver) retry(ctx context.Context, try func() error) error {
	return r.client.Retry(ctx, r.Patience, try)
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
		candidates[i] = candidate{api: api, meta: kube.Meta{Name: named.name, Namespace: r.namespaceOf(api, "")}}
	}
	return candidates, nil
}

func (r *resolver) byManifest(ctx context.Context, q *Request) ([]candidate, error) {
	var candidates []candidate
	for _, declared := range q.declared {
		found, err := r.fromDeclaration(ctx, declared)
		if err != nil {
			return nil, err
		}
		candidates = append(candidates, found)
	}
	return candidates, nil
}

func (r *resolver) fromDeclaration(ctx context.Context, declared declaration) (candidate, error) {
	found := candidate{meta: declared.meta}
	found.meta.Name = cmp.Or(declared.meta.Name, declared.generateName)
	i := slices.IndexFunc(r.Catalog, func(k workload.Kind) bool { return k.Group == declared.Group && k.Kind == declared.Kind })
	if i < 0 {
		found.api.Group, found.api.Kind, found.skip = declared.Group, declared.Kind, skipNoReader
		return found, nil
	}
	api, installed, err := r.servedAs(ctx, r.Catalog[i], declared.Version)
	if err != nil {
		return found, err
	}
	found.api, found.meta.Namespace = api, r.namespaceOf(api, declared.meta.Namespace)
	found.skip = notPartOfRollout(declared.Kind, found.meta)
	if !installed {
		found.fault = notInstalled(declared.Kind, declared.Group)
	} else if err := r.checkDeclaration(declared, found.meta.Namespace); err != nil {
		found.fault = invalid(result.ReasonInvalidManifest, "%s: %v", declared.place, err)
	}
	return found, nil
}

func (r *resolver) checkDeclaration(declared declaration, namespace string) error {
	name := declared.meta.Name
	switch {
	case name == "" && declared.generateName != "":
		return fmt.Errorf("the %s has only a generateName, so its name is not known: pass what kubectl create -o yaml prints, "+
			"or leave it out with --exclude %s", declared.Kind, workload.Target{Kind: declared.Kind, Name: declared.generateName})
	case name == "":
		return fmt.Errorf("the %s has no metadata.name", declared.Kind)
	case namespace == "":
		return checkName(name)
	case r.NamespaceExplicit && namespace != r.Namespace:
		return fmt.Errorf("%s is in namespace %q, but --namespace is %q: drop the flag, or make them agree",
			workload.Target{Kind: declared.Kind, Name: name}, namespace, r.Namespace)
	}
	return cmp.Or(checkName(name), checkNamespace(namespace))
}

// choose sorts the candidates into targets and skipped objects. An object that is both is a target, so that
// naming a Helm hook beside its manifest follows it.
func choose(candidates []candidate) (Resolution, error) {
	type identity struct{ group, kind, namespace, name string }
	seen := map[identity]bool{}
	first := func(c candidate) bool {
		id := identity{c.api.Group, c.api.Kind, c.meta.Namespace, c.meta.Name}
		defer func() { seen[id] = true }()
		return !seen[id]
	}
	var resolution Resolution
	for _, c := range candidates {
		switch {
		case c.skip != "":
		case c.fault != nil:
			return Resolution{}, c.fault
		case first(c):
			resolution.Targets = append(resolution.Targets, workload.Target{
				Resource: c.api.Resource, Kind: c.api.Kind, Namespace: c.meta.Namespace, Name: c.meta.Name, Object: c.object,
			})
		}
	}
	if len(resolution.Targets) > MaxTargets {
		return Resolution{}, tooManyTargets()
	}
	for _, c := range candidates {
		if c.skip != "" && first(c) {
			resolution.Skipped = append(resolution.Skipped, result.Skipped{
				Kind: c.api.Kind, Namespace: c.meta.Namespace, Name: c.meta.Name, Reason: c.skip,
			})
		}
	}
	return resolution, nil
}
