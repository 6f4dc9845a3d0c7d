package target

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/suggest"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// A search of every group meets aggregated APIs, which are often down for good. These bound what one costs.
const (
	surveyPatience = time.Second
	surveyTimeout  = 10 * time.Second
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
			return found[0], nil
		}
	}
	return kube.APIResource{}, r.unknownType(kind)
}

func sameResource(a, b kube.APIResource) bool { return a.Group == b.Group && a.Plural == b.Plural }

func isBuiltIn(kind workload.Kind) bool { return kind.Version != "" }

// isFromRule tells a kind of which only the group and the name are known.
func isFromRule(kind workload.Kind) bool { return kind.Plural == "" }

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
	if namesake, ok := r.catalogued(kind); ok && len(found) > 0 && kind.qualifier == "" && namesake.Group != "" {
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
		if isBuiltIn(known) || !named && !isFromRule(known) || !kind.allows(known.Group, "") {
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
	if err := r.retry(ctx, func() (err error) { groups, err = r.client.Groups(ctx); return err }); err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(groups, func(g apiserver.Group) bool { return g.Name != "" && g.Name == kind.qualifier }); i >= 0 {
		served, err := r.served(ctx, groups[i].Name)
		r.surveyed = served
		return matching(kind, served), err
	}
	err := r.survey(ctx, groups)
	return matching(kind, r.surveyed), err
}

// survey asks every group at once. It fails only if most do not answer, which is an outage and not a broken API.
func (r *resolver) survey(ctx context.Context, groups []apiserver.Group) error {
	ctx, cancel := context.WithTimeout(ctx, surveyTimeout)
	defer cancel()
	served, failures := make([][]kube.APIResource, len(groups)), make([]error, len(groups))
	var asking sync.WaitGroup
	for i, group := range groups {
		asking.Go(func() {
			defer guard.Catch(ctx)
			failures[i] = r.client.Retry(ctx, surveyPatience, func() (err error) {
				served[i], err = r.client.Resources(ctx, group.Name)
				return err
			})
		})
	}
	asking.Wait()
	r.surveyed, r.silentGroups = slices.Concat(served...), nil
	for i, err := range failures {
		if err == nil {
			continue
		}
		if r.silentGroups = append(r.silentGroups, groups[i].Name); len(r.silentGroups) > len(groups)/2 {
			return err
		}
	}
	return nil
}

// matching keeps each resource's first match, which is its preferred version.
func matching(kind typeName, served []kube.APIResource) []kube.APIResource {
	var found []kube.APIResource
	for _, api := range served {
		if kind.matches(api) && !slices.ContainsFunc(found, func(f kube.APIResource) bool { return sameResource(f, api) }) {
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

// servedAs returns how the cluster serves a kind of the catalog: in the given version if it can, else in the
// one it prefers. It reports false if the kind is not installed.
func (r *resolver) servedAs(ctx context.Context, known workload.Kind, version string) (kube.APIResource, bool, error) {
	if isBuiltIn(known) {
		return known.APIResource, true, nil
	}
	served, err := r.served(ctx, known.Group)
	best, installed := known.APIResource, false
	for _, api := range served {
		if api.Kind == known.Kind && (!installed || api.Version == version) {
			best, installed = api, true
		}
	}
	best.ShortNames = slices.Concat(best.ShortNames, known.ShortNames)
	return best, installed, err
}

func (r *resolver) catalogued(kind typeName) (workload.Kind, bool) {
	for _, known := range r.Catalog {
		api := known.APIResource
		if isFromRule(known) {
			api.Plural = strings.ToLower(api.Kind) + "s" // Only the cluster could say for sure.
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
	return invalid(result.ReasonAmbiguousKind, "%q means more than one kind in this cluster: write %s", kind.written, strings.Join(names, " or "))
}

// unknownType says why nothing that was surveyed matches.
func (r *resolver) unknownType(kind typeName) error {
	known, isKnown := r.catalogued(kind)
	if isKnown && !slices.ContainsFunc(r.surveyed, func(api kube.APIResource) bool { return api.Group == known.Group && api.Kind == known.Kind }) {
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
	for _, api := range r.surveyed {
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
