package target

import (
	"context"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// listing is the answer to one kind's list request.
type listing struct {
	api     kube.APIResource
	objects []*kube.Object
	err     error
}

func (l listing) candidates() []candidate {
	candidates := make([]candidate, len(l.objects))
	for i, object := range l.objects {
		candidates[i] = candidate{api: l.api, identity: identityOf(&object.Meta), object: object}
		if object.DeletionTimestamp != nil {
			candidates[i].skip = skipDeleted
		}
	}
	return candidates
}

// byType takes the selected objects of the types that the user gave, Helm hooks and a CronJob's Jobs included.
func (r *resolver) byType(ctx context.Context, q *Request) ([]candidate, error) {
	var kinds []kube.APIResource
	for _, kind := range q.listed {
		api, err := r.findType(ctx, kind)
		if err != nil {
			return nil, err
		}
		if api.Resource == kube.HelmReleases {
			return nil, invalid(result.ReasonInvalidInput, "a Helm release cannot be selected: name it, as in helm/shop")
		}
		kinds = append(kinds, api)
	}
	var candidates []candidate
	for _, listed := range r.listKinds(ctx, q, kinds) {
		if listed.err != nil {
			return nil, listed.err
		}
		candidates = append(candidates, listed.candidates()...)
	}
	return candidates, nil
}

// byEveryKind takes the selected objects of each kind that has a reader, is installed and may be listed.
func (r *resolver) byEveryKind(ctx context.Context, q *Request) ([]candidate, error) {
	if !q.listAll {
		return nil, nil
	}
	kinds, refused, err := r.selectableKinds(ctx)
	if err != nil {
		return nil, err
	}
	var candidates []candidate
	for _, listed := range r.listKinds(ctx, q, kinds) {
		if kube.ClassOf(listed.err) == kube.Forbidden {
			refused = append(refused, listed)
			continue
		}
		if listed.err != nil {
			return nil, listed.err
		}
		for _, c := range listed.candidates() {
			if reason := notPartOfRollout(c.api.Kind, &c.object.Meta); reason != "" {
				c.skip = reason
			}
			candidates = append(candidates, c)
		}
	}
	unlisted, err := r.findUnlistedOwners(ctx, q, refused)
	return append(candidates, unlisted...), err
}

// selectableKinds returns the installed kinds that a bare selector takes, and those whose discovery was refused.
func (r *resolver) selectableKinds(ctx context.Context) (kinds []kube.APIResource, refused []listing, err error) {
	for _, known := range r.Catalog {
		if known.NotBySelector {
			continue
		}
		if err := refuseDataKind(known.APIResource); err != nil {
			return nil, nil, err
		}
		api, installed, err := r.servedAs(ctx, groupKindOf(known.APIResource), "")
		switch {
		case kube.ClassOf(err) == kube.Forbidden:
			refused = append(refused, listing{api: known.APIResource, err: err})
		case err != nil:
			return nil, nil, err
		case installed:
			kinds = append(kinds, api)
		}
	}
	return kinds, refused, nil
}

// listKinds asks for all the kinds at once.
func (r *resolver) listKinds(ctx context.Context, q *Request, kinds []kube.APIResource) []listing {
	listings := make([]listing, len(kinds))
	var requests sync.WaitGroup
	for i, api := range kinds {
		requests.Go(func() {
			defer recovery.Catch(ctx)
			listings[i] = r.list(ctx, q, api, apiserver.ListOptions{})
		})
	}
	requests.Wait()
	return listings
}

func (r *resolver) list(ctx context.Context, q *Request, api kube.APIResource, options apiserver.ListOptions) listing {
	query := kube.Query{Resource: api.Resource, Labels: q.selector.String()}
	if !q.allNamespaces {
		query.Namespace = r.namespaceOf(api, "")
	}
	listed := listing{api: api}
	listed.err = r.retry(ctx, func() error {
		reply, err := r.client.ListWith(ctx, query, options)
		listed.objects = reply.Objects
		return err
	})
	return listed
}
