package target

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/suggest"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A search of every API group meets aggregated APIs, which are often down for good. These limit the wait for them.
const (
	groupRetryTimeout = time.Second
	searchTimeout     = 10 * time.Second
)

// findType returns what a type means in this cluster. In order of precedence: a built-in kind, the core group,
// a kind that has a reader, any other kind. Each step costs more requests than the one before.
func (r *resolver) findType(ctx context.Context, kind typeName) (kube.APIResource, error) {
	if api, known := r.types[kind]; known {
		return api, nil
	}
	for _, find := range []func(context.Context, typeName) ([]kube.APIResource, error){
		r.amongBuiltIn, r.amongCore, r.amongCatalog, r.amongAll,
	} {
		found, err := find(ctx, kind)
		found = slices.CompactFunc(found, sameResource)
		switch {
		case err != nil:
			return kube.APIResource{}, err
		case len(found) > 1:
			return kube.APIResource{}, ambiguous(kind, found)
		case len(found) == 1:
			r.types[kind] = found[0]
			return found[0], refuseDataKind(found[0])
		}
	}
	return kube.APIResource{}, r.unknownType(kind)
}

func sameResource(a, b kube.APIResource) bool { return a.Group == b.Group && a.Plural == b.Plural }

// isBuiltIn reports whether every cluster serves the kind, so that it needs no discovery.
func isBuiltIn(kind workload.Kind) bool { return kind.Version != "" }

// isFromRule reports whether only a user's rule knows the kind. A rule gives no names but the group and the kind.
func isFromRule(kind workload.Kind) bool { return kind.Plural == "" }

// guessPlural stands in for discovery where the cluster does not serve the kind.
func guessPlural(kind string) string { return strings.ToLower(kind) + "s" }

func (r *resolver) amongBuiltIn(_ context.Context, kind typeName) ([]kube.APIResource, error) {
	for _, known := range r.Catalog {
		if isBuiltIn(known) && kind.matches(known.APIResource) {
			return []kube.APIResource{known.APIResource}, nil
		}
	}
	return nil, nil
}

func (r *resolver) amongCore(ctx context.Context, kind typeName) ([]kube.APIResource, error) {
	if !kind.allows("", "v1") {
		return nil, nil
	}
	served, err := r.served(ctx, "")
	found := matching(kind, served)
	namesake, hasNamesake := r.catalogEntryNamed(kind)
	if hasNamesake && len(found) > 0 && kind.qualifier == "" && namesake.Group != "" {
		r.warn("%s means the core %s here, as it does to kubectl; for the one of %s, write %s.%[3]s",
			kind.written, found[0].Kind, namesake.Group, kind.name)
	}
	return found, err
}

// amongCatalog also takes a name that only the catalog knows, since short names differ between a CRD's releases.
func (r *resolver) amongCatalog(ctx context.Context, kind typeName) ([]kube.APIResource, error) {
	var found []kube.APIResource
	for _, known := range r.Catalog {
		named := kind.matches(known.APIResource)
		// Only the cluster knows the plural and short names of a rule's kind.
		mayMatch := named || isFromRule(known)
		if isBuiltIn(known) || !mayMatch || !kind.allows(known.Group, "") {
			continue
		}
		served, err := r.served(ctx, known.Group)
		if err != nil {
			return nil, err
		}
		for _, api := range served {
			if api.Kind == known.Kind && (named && kind.allows(api.Group, api.Version) || kind.matches(api)) {
				found = append(found, api)
			}
		}
	}
	return found, nil
}

func (r *resolver) amongAll(ctx context.Context, kind typeName) ([]kube.APIResource, error) {
	var groups []apiserver.Group
	err := r.retry(ctx, func() (err error) {
		groups, err = r.client.Groups(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	namesGroup := slices.ContainsFunc(groups, func(group apiserver.Group) bool { return group.Name == kind.qualifier })
	if namesGroup && kind.qualifier != "" {
		r.searched, err = r.served(ctx, kind.qualifier)
	} else {
		err = r.searchGroups(ctx, groups)
	}
	return matching(kind, r.searched), err
}

// searchGroups asks every group at once. It fails only if most do not answer, which is an outage.
func (r *resolver) searchGroups(ctx context.Context, groups []apiserver.Group) error {
	ctx, cancel := context.WithTimeout(ctx, searchTimeout)
	defer cancel()
	served := make([][]kube.APIResource, len(groups))
	failures := make([]error, len(groups))
	var requests sync.WaitGroup
	for i, group := range groups {
		requests.Go(func() {
			defer recovery.Catch(ctx)
			failures[i] = r.client.Retry(ctx, groupRetryTimeout, func() (err error) {
				served[i], err = r.client.Resources(ctx, group.Name)
				return err
			})
		})
	}
	requests.Wait()
	r.searched = slices.Concat(served...)
	r.silentGroups = nil
	for i, err := range failures {
		if err == nil {
			continue
		}
		r.silentGroups = append(r.silentGroups, groups[i].Name)
		if len(r.silentGroups) > len(groups)/2 {
			return err
		}
	}
	return nil
}

// matching keeps each resource's first match, which is its preferred version.
func matching(kind typeName, served []kube.APIResource) []kube.APIResource {
	var found []kube.APIResource
	for _, api := range served {
		seen := slices.ContainsFunc(found, func(earlier kube.APIResource) bool { return sameResource(earlier, api) })
		if !seen && kind.matches(api) {
			found = append(found, api)
		}
	}
	return found
}

func (r *resolver) served(ctx context.Context, group string) (served []kube.APIResource, err error) {
	err = r.retry(ctx, func() error {
		served, err = r.client.Resources(ctx, group)
		return err
	})
	return served, err
}

// servedAs returns how the cluster serves a kind: in the given version if it can, else in the one it prefers.
// It reports false if the kind is not installed. Only a kind that the catalog does not hold may differ in case.
func (r *resolver) servedAs(ctx context.Context, kind schema.GroupKind, version string) (kube.APIResource, bool, error) {
	known, inCatalog := r.catalogEntry(kind)
	if isBuiltIn(known) {
		return known.APIResource, true, nil
	}
	served, err := r.served(ctx, kind.Group)
	served = slices.DeleteFunc(slices.Clone(served), func(api kube.APIResource) bool {
		return !strings.EqualFold(api.Kind, kind.Kind) || inCatalog && api.Kind != kind.Kind
	})
	if len(served) == 0 {
		return kube.APIResource{}, false, err
	}
	api := served[max(0, slices.IndexFunc(served, func(api kube.APIResource) bool { return api.Version == version }))]
	api.ShortNames = slices.Concat(api.ShortNames, known.ShortNames)
	return api, true, nil
}

func (r *resolver) catalogEntry(kind schema.GroupKind) (workload.Kind, bool) {
	for _, known := range r.Catalog {
		if groupKindOf(known.APIResource) == kind {
			return known, true
		}
	}
	return workload.Kind{}, false
}

func (r *resolver) catalogEntryNamed(kind typeName) (workload.Kind, bool) {
	for _, known := range r.Catalog {
		api := known.APIResource
		if isFromRule(known) {
			api.Plural = guessPlural(api.Kind)
		}
		if kind.matches(api) {
			return known, true
		}
	}
	return workload.Kind{}, false
}

func ambiguous(kind typeName, found []kube.APIResource) error {
	names := make([]string, len(found))
	for i, api := range found {
		names[i] = api.String()
	}
	return invalid(result.ReasonAmbiguousKind,
		"%q means more than one kind in this cluster: write %s", kind.written, strings.Join(names, " or "))
}

// unknownType says why nothing that was searched matches.
func (r *resolver) unknownType(kind typeName) error {
	known, inCatalog := r.catalogEntryNamed(kind)
	installed := slices.ContainsFunc(r.searched, func(api kube.APIResource) bool {
		return groupKindOf(api) == groupKindOf(known.APIResource)
	})
	if inCatalog && !installed {
		return notInstalled(known.Kind, known.Group)
	}
	message := fmt.Sprintf("this cluster has no type %q", kind.written)
	if len(r.silentGroups) > 0 {
		message += fmt.Sprintf(" (%s did not answer)", strings.Join(r.silentGroups, ", "))
	}
	switch meant := r.closestType(kind); {
	case meant != "":
		message += fmt.Sprintf("; did you mean %q?", meant)
	case kind.qualifier != "":
		message += "; is its CRD installed?"
	default:
		message += "; a target is TYPE/NAME, with a type that kubectl api-resources lists"
	}
	return invalid(result.ReasonUnknownKind, "%s", message)
}

func (r *resolver) closestType(kind typeName) string {
	var names []string
	for _, known := range r.Catalog {
		names = append(names, namesOf(known.APIResource)...)
	}
	for _, api := range r.searched {
		if slices.Contains(namesOf(api), kind.name) {
			return api.String()
		}
		names = append(names, namesOf(api)...)
	}
	if meant := suggest.Closest(kind.name, names); meant != kind.name {
		return meant
	}
	return ""
}
