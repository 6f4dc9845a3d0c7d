package observe

import (
	"context"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// A list for largeGroup queries or more arrives faster than it is decoded, and HTTP/2 holds up to 4 MiB of each reply
// meanwhile. More than maxLargeLists at once would cost memory and gain no time.
const (
	largeGroup    = 25
	maxLargeLists = 2
)

// load calls read until it succeeds or fails for good, and tells the members of each failure that is retried.
func (o *Observer) load(ctx context.Context, g *group, listsNames bool, read func() error) error {
	permission := permissionFor(g.members[0].query)
	_, wasAllowed := o.allowed.Load(permission)
	err := o.clientFor(g.query).RetryWith(ctx, apiserver.RetryOptions{
		// A role that allows get need not allow list, and get is the fallback, so that 403 is believed at once.
		WasAllowed: wasAllowed && !listsNames,
		OnRetry:    func(err error) { o.emitToAll(ctx, g, failure(kube.Lost, err)) },
	}, read)
	if err == nil {
		o.allowed.Store(permission, true)
	}
	return err
}

// permissionFor is the same for the queries that a role usually allows or refuses together.
func permissionFor(q kube.Query) kube.Query {
	if q.Name != "" {
		q.Name = "*"
	}
	q.Labels = ""
	return q
}

func failure(kind kube.ObservationType, err error) kube.Observation {
	return kube.Observation{Type: kind, Class: kube.ClassOf(err), Message: err.Error()}
}

// versioned returns the group's query, with the cluster's preferred version if it has none.
func (o *Observer) versioned(ctx context.Context, g *group) (q kube.Query, err error) {
	q = g.query
	q.Resource, err = o.clientFor(q).WithVersion(ctx, q.Resource)
	return q, err
}

// list reads the group's objects. A limit of zero reads them all.
func (o *Observer) list(ctx context.Context, g *group, limit int) (apiserver.Listing, error) {
	q, err := o.versioned(ctx, g)
	if err != nil {
		return apiserver.Listing{}, err
	}
	if len(g.members) >= largeGroup {
		select {
		case o.largeLists <- struct{}{}:
			defer func() { <-o.largeLists }()
		case <-ctx.Done():
			return apiserver.Listing{}, ctx.Err()
		}
	}
	options := apiserver.ListOptions{Form: g.form(), Keep: g.wants, Limit: limit}
	if q.Resource.BuiltIn() || g.byName() {
		return o.clientFor(q).ListWith(ctx, q, options)
	}
	return o.clientFor(q).ListIfServed(ctx, q, options)
}

// get reads the object of a group that has one member. An absent object is an empty listing.
func (o *Observer) get(ctx context.Context, g *group) (apiserver.Listing, error) {
	q, err := o.versioned(ctx, g)
	if err != nil {
		return apiserver.Listing{}, err
	}
	object, err := o.clientFor(q).Get(ctx, q)
	switch kube.ClassOf(err) {
	case "":
		return apiserver.Listing{Objects: []*kube.Object{object}, Version: object.ResourceVersion}, nil
	case kube.NotFound:
		return apiserver.Listing{}, nil
	case kube.Forbidden:
		// A role may allow list and not get.
		if listing, listErr := o.list(ctx, g, 0); listErr == nil {
			return listing, nil
		}
	}
	return apiserver.Listing{}, err
}
