package target

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// byManifest makes a candidate of each object in the manifests.
func (r *resolver) byManifest(ctx context.Context, q *Request) ([]candidate, error) {
	prototypes := map[schema.GroupVersionKind]candidate{}
	candidates := make([]candidate, len(q.declared))
	for i, declared := range q.declared {
		c, known := prototypes[declared.GroupVersionKind]
		if !known {
			var err error
			c, err = r.classify(ctx, declared)
			if err != nil {
				return nil, err
			}
			prototypes[declared.GroupVersionKind] = c
		}
		c.identity = declared.identity
		c.declared = true
		c.name = cmp.Or(declared.name, declared.generateName)
		c.images = declared.images
		c.skip = cmp.Or(c.skip, declared.skip)
		if c.api.Version != "" {
			c.namespace = r.namespaceOf(c.api, declared.namespace)
		}
		if c.err == nil && c.skip == "" {
			c.err = checkDeclaration(declared, c.namespace)
		}
		candidates[i] = c
	}
	shareImages(q.declared, candidates)
	return candidates, nil
}

// classify returns what all the candidates of a manifest's kind have in common. It is given the first of them.
func (r *resolver) classify(ctx context.Context, first declaration) (candidate, error) {
	kind := first.GroupKind()
	var c candidate
	c.api.Group = kind.Group
	c.api.Kind = kind.Kind
	entry := slices.IndexFunc(r.Catalog, func(known workload.Kind) bool {
		return !isFromRule(known) && sameKind(groupKindOf(known.APIResource), kind)
	})
	hasReader := entry >= 0
	if hasReader && r.Catalog[entry].NamedOnly {
		c.api = r.Catalog[entry].APIResource
		c.skip = skipNamedOnly
		return c, nil
	}
	if hasReader {
		c.optional = r.Catalog[entry].Supporting
		c.api = r.Catalog[entry].APIResource
		kind = groupKindOf(c.api)
	} else if isKubernetesKind(kind) && !r.Catalog.Has(kind.Group, kind.Kind) {
		c.skip = skipNoReader
		return c, nil
	}

	api, installed, err := r.servedAs(ctx, kind, first.Version)
	switch {
	case kube.ClassOf(err) == kube.Forbidden:
		c.err = forbidden("%s: cannot look up %s. Grant the permission, or leave the object out with --exclude: %v",
			first.place, describeKind(kind), err)
	case err != nil:
		return c, err
	case !installed:
		c.err = r.notServed(ctx, kind, first.place, hasReader)
	case r.Catalog.Has(api.Group, api.Kind):
		c.api = api
		c.err = refuseDataKind(api)
	case isKubernetesGroup(api.Group):
		c.api = api
		c.skip = skipNoReader
	case r.mayReportConditions(ctx, api):
		c.api = api
		c.optional = true
	default:
		c.api = api
		c.skip = skipNoConditions
	}
	if c.api.Plural == "" {
		c.api.Plural = guessPlural(kind.Kind)
	}
	return c, nil
}

// notServed says why a manifest's object cannot have been applied.
func (r *resolver) notServed(ctx context.Context, kind schema.GroupKind, place string, hasReader bool) error {
	if hasReader {
		return notInstalled(kind.Kind, kind.Group)
	}
	if advice := r.checkSpelling(ctx, kind); advice != "" {
		return invalid(result.ReasonUnknownKind, "%s: this cluster does not serve %s; %s", place, describeKind(kind), advice)
	}
	return newError(result.Error, result.ReasonCRDNotInstalled,
		"%s: %v. If the object was left out of the deploy on purpose, pass --exclude %s/NAME",
		place, notInstalled(kind.Kind, kind.Group), strings.ToLower(kind.Kind))
}

func checkDeclaration(declared declaration, namespace string) error {
	var err error
	switch {
	case declared.name == "" && declared.generateName != "":
		err = fmt.Errorf("the %s has only a generateName, so its name is not known: "+
			"pass what kubectl create -o yaml prints, or leave it out with --exclude %s",
			declared.Kind, workload.Target{Kind: declared.Kind, Name: declared.generateName})
	case declared.name == "":
		err = fmt.Errorf("the %s has no metadata.name", declared.Kind)
	case namespace == "":
		err = checkName(declared.name)
	default:
		err = cmp.Or(checkName(declared.name), checkNamespace(namespace))
	}
	if err != nil {
		return invalid(result.ReasonInvalidManifest, "%s: %v", declared.place, err)
	}
	return nil
}
