package engine

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// store is the engine's view of the cluster.
type store struct {
	entries map[kube.Query]*entry
	// lost holds the entries that are out of sight.
	lost map[*entry]bool
	// clusterStart is the cluster's time at the start of the run, or zero if no reply has told.
	clusterStart time.Time
	contacted    bool
}

// entry is what is known about one query.
type entry struct {
	query kube.Query
	// objects are ordered by name. The slice is replaced, never changed, since readings keep it.
	objects []*kube.Object
	log     string
	version uint64
	loaded  bool
	// last is the final state of a named object that has been deleted.
	last *kube.Object

	// failure is the latest Lost or Refused event, until the next load.
	failure *kube.Observation
	lostAt  time.Duration
	heardAt time.Duration
	// gap is the latest time that news is known to have been missed.
	gap gap

	isTarget bool
	fetching bool
	followed bool
	readers  []*follow
}

// gap is a span, found out at its end, in which a connection was open and said nothing.
type gap struct{ from, to time.Duration }

func newStore() store { return store{entries: map[kube.Query]*entry{}, lost: map[*entry]bool{}} }

func (s *store) entry(q kube.Query) *entry {
	if s.entries[q] == nil {
		s.entries[q] = &entry{query: q}
	}
	return s.entries[q]
}

func (s *store) forget(en *entry) {
	delete(s.entries, en.query)
	delete(s.lost, en)
}

func (s *store) clusterTime(now time.Duration) time.Time {
	if s.clusterStart.IsZero() {
		return time.Time{}
	}
	return s.clusterStart.Add(now)
}

func (s *store) apply(now time.Duration, event *kube.Observation) *entry {
	if !event.ServerTime.IsZero() {
		s.clusterStart = event.ServerTime.Add(-now)
	}
	s.contacted = s.contacted || event.Contacted
	en := s.entry(event.Query)
	en.fetching = en.fetching && !event.Fetched
	switch event.Type {
	case kube.Lost:
		if len(en.readers) == 0 {
			return en // Nothing is trying any more, so it would stay lost for good.
		}
		if event.Class == kube.Silent && !en.dispensable() {
			en.noteGap(now)
		}
		if !s.lost[en] && !en.dispensable() {
			s.lost[en], en.lostAt = true, now
		}
		en.failure = event
		return en
	case kube.Refused:
		delete(s.lost, en)
		en.failure, en.objects, en.loaded, en.version = event, nil, false, 0
	case kube.Loaded:
		delete(s.lost, en)
		en.load(now, event)
	case kube.Changed, kube.Deleted:
		for _, object := range event.Objects {
			en.change(object, event.Type == kube.Deleted)
		}
	default:
		return en
	}
	en.heardAt = now
	return en
}

func (en *entry) load(now time.Duration, event *kube.Observation) {
	en.failure = nil
	version := parseVersion(event.Version)
	if event.Fetched && en.loaded && version != 0 && version < en.version {
		return // The watch has overtaken this reply.
	}
	// Two edits that the watch never showed could be a pause and its end.
	if event.Fetched && en.query.Name != "" && len(en.objects) == 1 && len(event.Objects) == 1 &&
		event.Objects[0].Generation > en.objects[0].Generation+1 {
		en.noteGap(now)
	}
	en.objects, en.log, en.loaded = slices.SortedFunc(slices.Values(event.Objects), byKey), event.Log, true
	en.version = cmp.Or(version, en.version)
	if len(en.objects) > 0 {
		en.last = nil
	}
}

func (en *entry) change(object *kube.Object, deleted bool) {
	version := parseVersion(object.ResourceVersion)
	// A fetch may have overtaken the watch. Some servers give a deletion the object's last version.
	overtaken := version != 0 && (version < en.version || version == en.version && !deleted)
	if !en.loaded || overtaken {
		return
	}
	en.version = cmp.Or(version, en.version)
	at, found := slices.BinarySearchFunc(en.objects, object, byKey)
	end := at
	if found {
		end++
	}
	if deleted {
		en.objects, en.last = slices.Concat(en.objects[:at], en.objects[end:]), object
	} else {
		en.objects, en.last = slices.Concat(en.objects[:at], []*kube.Object{object}, en.objects[end:]), nil
	}
}

func (en *entry) noteGap(now time.Duration) {
	en.gap = gap{max(en.heardAt, now-kube.SilenceLimit), now}
}

func (en *entry) refused() bool { return en.failure != nil && en.failure.Type == kube.Refused }

// dispensable lookups are not worth holding up a verdict, or stopping the clock, when they alone fail.
func (en *entry) dispensable() bool {
	q := en.query
	return !en.isTarget && (q.Resource == kube.Events || q.Resource == kube.ControllerRevisions || q.Resource == kube.Nodes && q.Name != "")
}

func (en *entry) failing() bool { return en.failure != nil && en.failure.Type == kube.Lost }

func (en *entry) answered() bool { return en.loaded || en.refused() }

// readersInOrder is a copy, since a reader may let go of the entry when it is told.
func (en *entry) readersInOrder() []*follow { return slices.Clone(en.readers) }

func byKey(a, b *kube.Object) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// parseVersion returns zero for a resource version that has no order.
func parseVersion(text string) uint64 {
	version, err := strconv.ParseUint(text, 10, 64)
	if err != nil {
		return 0
	}
	return version
}
