package target

import (
	"context"
	"strings"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// listing is the answer to one kind's list request.
type listing struct {
	query      kube.Query
	candidates []candidate
	err        error
}

// byType takes the selected objects of the types that the user gave. Hooks and a CronJob's Jobs were asked for.
func (r *resolver) byType(ctx context.Context, q *Request) ([]candidate, error) {
	kinds := make([]kube.APIResource, len(q.listed))
	for i, kind := range q.listed {
		var err error
		if kinds[i], err = r.findType(ctx, kind); err != nil {
			return nil, err
		}
	}
	var candidates []candidate
	for _, listed := range r.list(ctx, q, kinds) {
		if listed.err != nil {
			return nil, listed.err
		}
		candidates = append(candidates, listed.candidates...)
	}
	return candidates, nil
}

// byEveryKind takes the selected objects of each kind that has a reader, is installed and may be listed.
func (r *resolver) byEveryKind(ctx context.Context, q *Request) ([]candidate, error) {
	if !q.listAll {
		return nil, nil
	}
	kinds, err := r.installedKinds(ctx)
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	var forbidden []string
	for _, listed := range r.list(ctx, q, kinds) {
		if kube.ClassOf(listed.err) == kube.Forbidden {
			if forbidden = append(forbidden, listed.query.Resource.String()); len(forbidden) < len(kinds) {
				continue
			}
		}
		if listed.err != nil {
			return nil, listed.err
		}
		for _, c := range listed.candidates {
			if reason := notPartOfRollout(c.api.Kind, c.meta); reason != "" {
				c.skip = reason
			}
			candidates = append(candidates, c)
		}
	}
	if len(forbidden) > 0 {
		r.warn("not allowed to list %s, so the selector was not tried on them", strings.Join(forbidden, ", "))
	}
	return candidates, nil
}

func (r *resolver) installedKinds(ctx context.Context) ([]kube.APIResource, error) {
	var kinds []kube.APIResource
	var refusal error
	for _, known := range r.Catalog {
		api, installed, err := r.servedAs(ctx, known, "")
		switch {
		case kube.ClassOf(err) == kube.Forbidden:
			refusal = err
		case err != nil:
			return nil, err
		case installed:
			kinds = append(kinds, api)
		}
	}
	if refusal != nil {
		r.warn("the selector was not tried on custom kinds: %v", refusal)
	}
	return kinds, nil
}

// list asks for all the kinds at once.
func (r *resolver) list(ctx context.Context, q *Request, kinds []kube.APIResource) []listing {
	listings := make([]listing, len(kinds))
	var asking sync.WaitGroup
	for i, api := range kinds {
		listed := &listings[i]
		listed.query = kube.Query{Resource: api.Resource, Labels: q.selector.String()}
		if !q.allNamespaces {
			listed.query.Namespace = r.namespaceOf(api, "")
		}
		asking.Go(func() {
			defer guard.Catch(ctx)
			var objects []*kube.Object
			listed.err = r.retry(ctx, func() (err error) {
				objects, _, err = r.client.List(ctx, listed.query)
				return err
			})
			for _, object := range objects {
				c := candidate{api: api, meta: object.Meta, object: object}
				if object.DeletionTimestamp != nil {
					c.skip = skipDeleted
				}
				listed.candidates = append(listed.candidates, c)
			}
		})
	}
	asking.Wait()
	return listings
}
