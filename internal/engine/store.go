package engine

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// store is what the engine knows of the cluster.
type store struct {
	entries map[kube.Query]*entry
	// lost holds the entries that are out of sight.
	lost    map[*entry]bool
	catchUp catchUp
	// clusterStart is the cluster's time at the start of the run, or zero if no reply has told.
	clusterStart time.Time
	// destinationStart is the same for the cluster that releases are deployed to.
	destinationStart time.Time
	contacted        bool
}

// entry is what is known about one query.
type entry struct {
	query kube.Query
	// objects are in order of namespace and name.
	objects []*kube.Object
	log     string
	version string
	loaded  bool
	// last is the final state of a named object that has been deleted.
	last *kube.Object

	// failure is the latest Lost or Refused observation, until the next load.
	failure *kube.Observation
	lostAt  time.Duration
	heardAt time.Duration
	// gap is the latest time that news is known to have been missed.
	gap gap

	// essential says that a verdict rests on the entry, whatever its resource.
	essential bool
	fetching  bool
	// fetchNumber and fetchedAt are those of the latest fetch.
	fetchNumber int
	fetchedAt   time.Duration
	// fetchTook is how long the latest fetch that was answered took.
	fetchTook time.Duration
	followed  bool
	readers   []*follower
}

// gap is a span, found out at its end, in which a connection was open and said nothing.
type gap struct {
	from time.Duration
	to   time.Duration
}

func newStore() store { return store{entries: map[kube.Query]*entry{}, lost: map[*entry]bool{}} }

func (s *store) entry(q kube.Query) *entry {
	en := s.entries[q]
	if en == nil {
		en = &entry{query: q}
		s.entries[q] = en
	}
	return en
}

func (s *store) forget(en *entry) {
	delete(s.entries, en.query)
	delete(s.lost, en)
	*en = entry{query: en.query}
}

func (s *store) startOf(destination bool) *time.Time {
	if destination {
		return &s.destinationStart
	}
	return &s.clusterStart
}

func (s *store) clusterTime(now time.Duration, destination bool) time.Time {
	start := s.startOf(destination)
	if start.IsZero() {
		return time.Time{}
	}
	return start.Add(now)
}

// apply takes in an observation. It reports false for a routine change, which may be judged together with later ones.
func (s *store) apply(now time.Duration, event *kube.Observation) (*entry, bool) {
	if !event.ServerTime.IsZero() {
		*s.startOf(event.Query.Destination) = event.ServerTime.Add(-now)
	}
	s.contacted = s.contacted || event.Contacted
	en := s.entry(event.Query)
	if event.Type != kube.Lost {
		s.catchUp.noteAnswer(now, en, event, s.lost[en])
	}
	en.fetching = en.fetching && !event.Fetched
	urgent := true
	switch event.Type {
	case kube.Lost:
		s.lose(now, en, event)
		return en, urgent
	case kube.Refused:
		delete(s.lost, en)
		en.refuse(event)
	case kube.Loaded:
		delete(s.lost, en)
		en.load(now, event)
	case kube.Changed, kube.Deleted:
		urgent = en.query.Name != "" && (event.Type == kube.Deleted || en.editedIn(event))
		for _, object := range event.Objects {
			en.change(object, event.Type == kube.Deleted)
		}
	default:
		return en, urgent
	}
	en.heardAt = now
	return en, urgent
}

func (s *store) lose(now time.Duration, en *entry, event *kube.Observation) {
	if len(en.readers) == 0 {
		return // Nothing is trying any more, so it would stay lost for good.
	}
	en.failure = event
	if en.dispensable() {
		return
	}
	if event.Class == kube.Silent {
		en.noteGap(now)
	}
	if !s.lost[en] {
		s.lost[en] = true
		en.lostAt = now
	}
}

func (en *entry) refuse(event *kube.Observation) {
	en.failure = event
	en.objects = nil
	en.loaded = false
	en.version = ""
}

func (en *entry) load(now time.Duration, event *kube.Observation) {
	en.failure = nil
	if order, ordered := en.compareVersion(event.Version); event.Fetched && en.loaded && ordered && order < 0 {
		return // The watch has overtaken this reply.
	}
	// Two edits that the watch never showed could be a pause and its end.
	named := en.query.Name != "" && len(en.objects) == 1 && len(event.Objects) == 1
	if event.Fetched && named && event.Objects[0].Generation > en.objects[0].Generation+1 {
		en.noteGap(now)
	}
	objects := slices.SortedFunc(slices.Values(event.Objects), byKey)
	// An object that has not changed keeps its place in memory, so that nothing works on it again.
	for i, object := range objects {
		if at, found := slices.BinarySearchFunc(en.objects, object, byKey); found && sameVersion(en.objects[at], object) {
			objects[i] = en.objects[at]
		}
	}
	en.objects = objects
	en.log = event.Log
	en.loaded = true
	en.version = cmp.Or(event.Version, en.version)
	if len(objects) > 0 {
		en.last = nil
	}
}

func sameVersion(a, b *kube.Object) bool {
	return a.ResourceVersion != "" && a.ResourceVersion == b.ResourceVersion && a.UID == b.UID
}

// editedIn reports whether the observation of a named object shows more than a new status.
func (en *entry) editedIn(event *kube.Observation) bool {
	if len(en.objects) != 1 || len(event.Objects) != 1 {
		return true
	}
	return en.objects[0].UID != event.Objects[0].UID || en.objects[0].Generation != event.Objects[0].Generation
}

func (en *entry) change(object *kube.Object, deleted bool) {
	// A fetch may have overtaken the watch. Some servers give a deletion the object's last version.
	order, ordered := en.compareVersion(object.ResourceVersion)
	overtaken := ordered && (order < 0 || order == 0 && !deleted)
	if !en.loaded || overtaken {
		return
	}
	en.version = cmp.Or(object.ResourceVersion, en.version)
	en.last = nil
	if deleted && en.query.Name != "" {
		en.last = object
	}
	switch at, found := slices.BinarySearchFunc(en.objects, object, byKey); {
	case deleted && found:
		en.objects = slices.Delete(en.objects, at, at+1)
	case found:
		en.objects[at] = object
	case !deleted:
		en.objects = slices.Insert(en.objects, at, object)
	}
}

// compareVersion compares a resource version with the entry's. It reports false if they have no order.
func (en *entry) compareVersion(version string) (int, bool) {
	order, err := resourceversion.CompareResourceVersion(version, en.version)
	return order, err == nil
}

func (en *entry) noteGap(now time.Duration) {
	en.gap = gap{from: max(en.heardAt, now-kube.SilenceLimit), to: now}
}

func (en *entry) refused() bool { return en.failure != nil && en.failure.Type == kube.Refused }

func (en *entry) failing() bool { return en.failure != nil && en.failure.Type == kube.Lost }

func (en *entry) answered() bool { return en.loaded || en.refused() }

// dispensable look-ups are not worth holding up a verdict, or stopping the clock, when they alone fail.
func (en *entry) dispensable() bool {
	q := en.query
	detail := q.Resource == kube.Events || q.Resource == kube.ControllerRevisions || q.Resource == kube.Nodes && q.Name != ""
	return detail && !en.essential
}

func byKey(a, b *kube.Object) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}
