package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// subscription is a followed query, and the watcher that serves it.
type subscription struct {
	member  *member
	watcher *watcherHandle
}

// watcherHandle stops a watcher once none of its members is left.
type watcherHandle struct {
	members map[kube.Query]bool
	// merged says that the members were placed by merging, even if that left one alone.
	merged bool
	stop   context.CancelFunc
}

// Follow loads each query and then reports its changes. Following a query again starts its watch anew.
func (o *Observer) Follow(queries []kube.Query) {
	for _, added := range families(queries) {
		o.followFamily(added)
	}
}

func (o *Observer) followFamily(added []*member) {
	family := added[0].family()
	starting := map[kube.Query]bool{}
	for _, m := range added {
		if old, followed := o.followed[family][m.query]; followed && !starting[m.query] {
			maps.Copy(starting, old.watcher.members)
		}
		starting[m.query] = true
	}
	var merged, unmerged int
	for q, s := range o.followed[family] {
		switch {
		case starting[q]:
		case s.watcher.merged:
			merged++
		default:
			unmerged++
		}
	}
	// To merge running watches is to list again, so that waits until the family has doubled.
	if len(starting)+unmerged > max(maxSeparate, merged) {
		for q := range o.followed[family] {
			starting[q] = true
		}
	}
	queries := slices.SortedFunc(maps.Keys(starting), func(a, b kube.Query) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Labels, b.Labels))
	})
	o.Drop(queries)
	members := families(queries)[0]
	if len(members) <= maxSeparate {
		o.startWatchers(family, separate(members), false)
	} else {
		o.startWatchers(family, merge(members), true)
	}
}

func (o *Observer) startWatchers(family kube.Query, groups [][]*member, merged bool) {
	if o.followed[family] == nil {
		o.followed[family] = map[kube.Query]subscription{}
	}
	for _, members := range groups {
		ctx, stop := context.WithCancel(o.ctx)
		handle := &watcherHandle{members: map[kube.Query]bool{}, merged: merged, stop: stop}
		for _, m := range members {
			handle.members[m.query] = true
			o.followed[family][m.query] = subscription{member: m, watcher: handle}
		}
		o.startWatcher(ctx, members)
	}
}

// Drop stops following the queries. Events that are already queued still arrive.
func (o *Observer) Drop(queries []kube.Query) {
	for _, q := range queries {
		family := newMember(q).family()
		s, followed := o.followed[family][q]
		if !followed {
			continue
		}
		s.member.dropped.Store(true)
		delete(o.followed[family], q)
		delete(s.watcher.members, q)
		if len(s.watcher.members) == 0 {
			s.watcher.stop()
		}
	}
}
