package observe

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// follower keeps the queries of one stream up to date.
type follower struct {
	*Observer
	scope   *scope
	polling bool
	// byName is set once the one member is read with get, since it may not be listed.
	byName bool
	// sent is the last load, so that a poll that finds nothing new says nothing.
	sent     []string
	silences int
	backoff  apiserver.Backoff
}

func (o *Observer) follow(ctx context.Context, members []kube.Query) {
	f := &follower{Observer: o, scope: newScope(members), polling: o.options.Poll}
	f.byName = f.polling && f.scope.query.Name != ""
	o.running.Go(func() {
		defer guard.Catch(ctx)
		f.run(ctx)
	})
}

func (f *follower) run(ctx context.Context) {
	for ctx.Err() == nil {
		loaded, troubled := f.load(ctx, f.scope.query, f.scope.members, f.byName)
		if loaded.Type == kube.Refused {
			if !f.narrow(ctx, loaded) {
				return
			}
			continue
		}
		if f.byName && !f.polling {
			f.fallBackToPolling(ctx, "not allowed to list or watch")
		}
		f.deliver(ctx, loaded, troubled)
		if f.polling {
			apiserver.Sleep(ctx, f.options.PollInterval)
		} else {
			f.watch(ctx, loaded.Version)
		}
	}
}

// narrow falls back to what a smaller role allows, and reports whether this follower has more to do.
func (f *follower) narrow(ctx context.Context, refusal kube.Observation) bool {
	switch {
	case len(f.scope.members) > 1:
		for _, member := range f.scope.members {
			f.follow(ctx, []kube.Query{member})
		}
		return false
	case f.scope.query.Name != "" && !f.byName:
		f.byName = true
		return true
	}
	f.emit(ctx, refusal)
	return false
}

func (f *follower) fallBackToPolling(ctx context.Context, why string) {
	f.polling = true
	f.emit(ctx, kube.Observation{Type: kube.Notice, Query: f.scope.query,
		Message: fmt.Sprintf("%s %s; polling every %s instead", why, f.scope.query.Subject(), f.options.PollInterval)})
}

func (f *follower) deliver(ctx context.Context, loaded kube.Observation, troubled bool) {
	versions := []string{}
	for _, object := range loaded.Objects {
		versions = append(versions, object.ResourceVersion)
	}
	if f.polling && !troubled && f.sent != nil && slices.Equal(versions, f.sent) {
		return
	}
	f.sent = versions
	for _, event := range f.scope.split(loaded) {
		f.emit(ctx, event)
	}
}

// watch returns when the query must be listed again. One broken watch is simply resumed, which misses nothing.
func (f *follower) watch(ctx context.Context, version string) {
	const healthyLife = 2 * time.Second
	q := f.scope.query
	q.Resource, _ = f.client.WithVersion(ctx, q.Resource) // The list has just cached it.
	for broken := 0; ctx.Err() == nil; {
		var opened time.Time
		var err error
		from := version
		version, err = f.client.Watch(ctx, q, version, func() { opened = time.Now() }, func(change apiserver.Change) {
			for _, event := range f.scope.route(change) {
				f.emit(ctx, event)
			}
		})
		f.sent = nil
		switch class := kube.ClassOf(err); {
		case class == kube.Forbidden:
			f.fallBackToPolling(ctx, "not allowed to watch")
			return
		case class == kube.Silent:
			f.noteSilence(ctx, err)
			return
		case class == kube.Expired || opened.IsZero():
			f.backoff.Wait(ctx, err)
			return
		case time.Since(opened) >= healthyLife || version != from:
			broken, f.silences, f.backoff = 0, 0, apiserver.Backoff{}
		default:
			if broken++; !f.backoff.Wait(ctx, err) || broken > 1 {
				return
			}
		}
	}
}

func (f *follower) noteSilence(ctx context.Context, err error) {
	for _, member := range f.scope.members {
		f.emit(ctx, kube.Observation{Type: kube.Lost, Query: member, Class: kube.Silent, Message: err.Error()})
	}
	// Silent time is left out, so a proxy that swallows every watch would otherwise stop the clock for good.
	if f.silences++; f.silences > 1 {
		f.fallBackToPolling(ctx, "no answer comes from watches on")
	}
}
