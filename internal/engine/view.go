package engine

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// linger is how long a query stays watched after a reader last wanted it, in case it wants it again.
const linger = 15 * time.Second

// view answers one reading's lookups from the store, and notes what they were.
type view struct {
	follow *follow
	brief  bool
	used   []*entry
}

func (v *view) lookUp(q kube.Query) *entry {
	en := v.follow.engine.store.entry(q)
	if !slices.Contains(v.used, en) {
		v.used = append(v.used, en)
	}
	if en.refused() && en.failure.Class != kube.NotFound && q != v.follow.target.Query() {
		v.follow.engine.warnOfRefusal(en)
	}
	return en
}

func (v *view) Require(q kube.Query) ([]*kube.Object, bool) {
	en := v.lookUp(q)
	if v.doesWithout(en) {
		return nil, false
	}
	return en.objects, en.loaded
}

func (v *view) Detail(q kube.Query) ([]*kube.Object, bool) {
	if v.brief {
		return nil, false
	}
	return v.Require(q)
}

func (v *view) Log(q kube.Query) string {
	log := v.lookUp(q).log
	if q.Log.Previous && (log == "" || kube.LogGone(log)) {
		return v.follow.crashLogs.of(q)
	}
	return log
}

func (v *view) Brief() bool { return v.brief }

func (v *view) Now() time.Time { return v.follow.engine.store.clusterTime(v.follow.engine.now) }

// doesWithout reports whether to go on without a lookup. The search for causes has a time limit, so it can wait.
func (v *view) doesWithout(en *entry) bool {
	return en.failing() && en.dispensable() && v.follow.phase != explaining
}

// whole reports whether every lookup had its answer.
func (v *view) whole() bool {
	return !slices.ContainsFunc(v.used, func(en *entry) bool { return !en.answered() && !v.doesWithout(en) })
}

func (v *view) fetching() bool {
	return slices.ContainsFunc(v.used, func(en *entry) bool { return en.fetching && !v.doesWithout(en) })
}

// blindSince reports whether any lookup is out of sight, or has just turned out to have been, and from when.
func (v *view) blindSince() (since time.Duration, lost, missed bool) {
	e := v.follow.engine
	since = e.now
	for _, en := range v.used {
		lost = lost || e.store.lost[en]
		if en.gap.to == e.now && en.gap.from < e.now {
			since, missed = min(since, en.gap.from), true
		}
	}
	return since, lost, missed
}

// hold is a follow's interest in an entry.
type hold struct {
	entry  *entry
	usedAt time.Duration
}

// subscribe makes the follow a reader of all that the view looked up, and lets go of what it no longer needs.
func (f *follow) subscribe(v *view) {
	now := f.engine.now
	for _, en := range v.used {
		if i := slices.IndexFunc(f.holds, func(h hold) bool { return h.entry == en }); i >= 0 {
			f.holds[i].usedAt = now
			continue
		}
		f.holds, en.readers = append(f.holds, hold{en, now}), append(en.readers, f)
	}
	f.release(func(h hold) bool { return now-h.usedAt > linger })
}

func (f *follow) release(unwanted func(hold) bool) {
	e := f.engine
	f.holds = slices.DeleteFunc(f.holds, func(h hold) bool {
		if !unwanted(h) {
			return false
		}
		h.entry.readers = slices.DeleteFunc(h.entry.readers, func(reader *follow) bool { return reader == f })
		if len(h.entry.readers) == 0 {
			if h.entry.followed {
				e.requests.Drop = append(e.requests.Drop, h.entry.query)
				e.requests.Follow = slices.DeleteFunc(e.requests.Follow, func(q kube.Query) bool { return q == h.entry.query })
			}
			e.store.forget(h.entry)
		}
		return true
	})
}

// load asks once for whatever has no answer yet.
func (f *follow) load(v *view) {
	for _, en := range v.used {
		if !en.answered() && !en.followed {
			f.engine.fetch(en)
		}
	}
}

// watch asks to hear of changes. With anew, streams that are running start again.
func (f *follow) watch(v *view, anew bool) {
	for _, en := range v.used {
		if !en.refused() && (!en.followed || anew) {
			en.followed = true
			f.engine.requests.Follow = append(f.engine.requests.Follow, en.query)
		}
	}
}
