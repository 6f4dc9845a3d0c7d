package observe

import (
	"context"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// load reads a query until the answer is Loaded or Refused, and tells the members of each failure on the
// way. It reports whether there was any.
func (o *Observer) load(ctx context.Context, q kube.Query, members []kube.Query, byName bool) (kube.Observation, bool) {
	var backoff apiserver.Backoff
	var doubt apiserver.Doubt
	// A list stands in for a get only as a saving, so its refusal needs no second opinion.
	standIn := !byName && members[0].Name != ""
	for troubled := false; ; troubled = true {
		event, err := o.read(ctx, q, byName)
		if err == nil {
			o.allowed.Store(family(q), true)
			return event, troubled
		}
		failure := kube.Observation{Type: kube.Refused, Query: q, Class: kube.ClassOf(err), Message: err.Error()}
		_, wasAllowed := o.allowed.Load(family(q))
		// A log is never worth waiting for.
		if doubt.Final(failure.Class, wasAllowed && !standIn) || q.IsLog() {
			return failure, troubled
		}
		for _, member := range members {
			o.emit(ctx, kube.Observation{Type: kube.Lost, Query: member, Class: failure.Class, Message: failure.Message})
		}
		if !backoff.Wait(ctx, err) {
			return failure, troubled
		}
	}
}

func (o *Observer) read(ctx context.Context, q kube.Query, byName bool) (kube.Observation, error) {
	event := kube.Observation{Type: kube.Loaded, Query: q}
	var err error
	if q.Resource, err = o.client.WithVersion(ctx, q.Resource); err != nil {
		return event, err
	}
	switch {
	case q.IsLog():
		log, err := o.client.Log(ctx, q)
		event.Log = clipLog(log)
		return event, err
	case !byName:
		event.Objects, event.Version, err = o.client.List(ctx, q)
		return event, err
	}
	object, err := o.client.Get(ctx, q)
	switch {
	case kube.ClassOf(err) == kube.NotFound:
		return event, nil
	case kube.ClassOf(err) == kube.Forbidden:
		// A role may allow list and not get.
		if objects, version, listErr := o.client.List(ctx, q); listErr == nil {
			event.Objects, event.Version, err = objects, version, nil
		}
	case err == nil:
		event.Objects, event.Version = []*kube.Object{object}, object.ResourceVersion
	}
	return event, err
}
