package engine

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// linger is how long a query stays watched after a reader last wanted it, in case it wants it again.
const linger = 15 * time.Second

// view answers one reading's look-ups from the store, and notes what they were.
type view struct {
	follower *follower
	used     []*entry
}

func (f *follower) newView() *view { return &view{follower: f} }

func (v *view) use(q kube.Query) *entry {
	f := v.follower
	en := f.engine.store.entry(f.aim(q))
	if slices.Contains(v.used, en) {
		return en
	}
	v.used = append(v.used, en)
	if en.refused() && en != f.own && !q.IsHelmRecords() {
		f.engine.warnOfRefusal(en)
	}
	return en
}

func (v *view) LookUp(q kube.Query) ([]*kube.Object, bool) {
	// Pods are sorted by what was looked up before them, which is wasted work while any of that is missing.
	premature := q.Resource == kube.Pods && !v.whole()
	en := v.use(q)
	if premature || v.doesWithout(en) {
		return nil, false
	}
	return en.objects, en.loaded
}

// Refusal is asked only by a reader that cannot do without the look-up.
func (v *view) Refusal(q kube.Query) kube.Class {
	en := v.use(q)
	en.essential = true
	if !en.refused() {
		return ""
	}
	return en.failure.Class
}

func (v *view) PodIndex() *workload.PodIndex { return &v.follower.pods }

func (v *view) Awaited() workload.Awaited { return v.follower.awaited() }

func (v *view) Log(q kube.Query) string { return v.use(q).log }

func (v *view) Now() time.Time { return v.follower.clusterTime(v.follower.engine.now) }

// aim points a query at the target's own cluster, unless the reader asks for the destination.
func (f *follower) aim(q kube.Query) kube.Query {
	q.Destination = q.Destination || f.target.Destination
	return q
}

func (f *follower) clusterTime(at time.Duration) time.Time {
	return f.engine.store.clusterTime(at, f.target.Destination)
}

// doesWithout reports whether to go on without a look-up. The search for causes has a time limit, so it can wait.
func (v *view) doesWithout(en *entry) bool {
	return en.failing() && en.dispensable() && v.follower.phase != explaining
}

// whole reports whether every look-up had its answer.
func (v *view) whole() bool {
	return !slices.ContainsFunc(v.used, func(en *entry) bool { return !en.answered() && !v.doesWithout(en) })
}

func (v *view) fetching() bool {
	return slices.ContainsFunc(v.used, func(en *entry) bool { return en.fetching && !v.doesWithout(en) })
}

func (v *view) objectCount() int {
	count := 0
	for _, en := range v.used {
		count += len(en.objects)
	}
	return count
}

// blindness says whether any look-up is out of sight, or has just turned out to have been, and from when.
type blindness struct {
	lost   bool
	missed bool
	since  time.Duration
}

func (v *view) blindness() blindness {
	e := v.follower.engine
	blind := blindness{since: e.now}
	for _, en := range v.used {
		blind.lost = blind.lost || e.store.lost[en]
		if en.gap.to == e.now && en.gap.from < e.now {
			blind.missed = true
			blind.since = min(blind.since, en.gap.from)
		}
	}
	return blind
}

// subscription is a follower's interest in an entry.
type subscription struct {
	entry  *entry
	usedAt time.Duration
}

// subscribe makes the follower a reader of all that the view looked up, and lets go of what it no longer needs.
func (f *follower) subscribe(v *view) {
	now := f.engine.now
	for _, en := range v.used {
		if i := slices.IndexFunc(f.subscriptions, func(s subscription) bool { return s.entry == en }); i >= 0 {
			f.subscriptions[i].usedAt = now
			continue
		}
		f.subscriptions = append(f.subscriptions, subscription{entry: en, usedAt: now})
		en.readers = append(en.readers, f)
	}
	f.unsubscribe(func(s subscription) bool {
		// The list of all nodes is too large to read again whenever a slow pod brings it back into use.
		kept := s.entry == f.own || s.entry.query == kube.Query{Resource: kube.Nodes}
		return now-s.usedAt > linger && !kept
	})
}

func (f *follower) unsubscribe(unwanted func(subscription) bool) {
	for _, s := range f.subscriptions {
		if unwanted(s) {
			f.engine.removeReader(s.entry, f)
		}
	}
	f.subscriptions = slices.DeleteFunc(f.subscriptions, unwanted)
}

func (e *Engine) removeReader(en *entry, f *follower) {
	en.readers = slices.DeleteFunc(en.readers, func(reader *follower) bool { return reader == f })
	if len(en.readers) > 0 {
		return
	}
	if en.followed {
		e.requests.Drop = append(e.requests.Drop, en.query)
		e.requests.Follow = slices.DeleteFunc(e.requests.Follow, func(q kube.Query) bool { return q == en.query })
	}
	e.store.forget(en)
}

// fetchUnanswered asks once for whatever has no answer yet.
func (f *follower) fetchUnanswered(v *view) {
	for _, en := range v.used {
		if !en.answered() && !en.followed {
			f.engine.fetch(en)
		}
	}
}

// watch asks to hear of changes.
func (f *follower) watch(v *view) {
	for _, en := range v.used {
		if !en.refused() && !en.followed {
			en.followed = true
			f.engine.requests.Follow = append(f.engine.requests.Follow, en.query)
		}
	}
}

// watchAnew also restarts the watches that are running.
func (f *follower) watchAnew(v *view) {
	for _, en := range v.used {
		en.followed = en.followed && en.refused()
	}
	f.watch(v)
}
