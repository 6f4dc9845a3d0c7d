package observe

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// maxListedValues keeps a merged selector within what proxies accept in a URL.
const maxListedValues = 50

// family is the same for the queries that can share a stream.
func family(q kube.Query) kube.Query {
	if q.Name != "" {
		q.Name = "*"
	}
	q.Labels = ""
	return q
}

// scope is the narrowest query that covers some others, and hands each of them its share of the answers.
type scope struct {
	query   kube.Query
	members []kube.Query

	// key is a label that every member pins to one value. Index files the members under that value, under
	// their name, or all under "".
	key   string
	index map[string][]member
	// holders remembers where each object was sent, so that a member hears when a label change takes it away.
	holders map[string][]kube.Query
}

type member struct {
	query    kube.Query
	selector labels.Selector
}

func newScope(queries []kube.Query) *scope {
	s := &scope{query: queries[0], members: queries}
	if len(queries) == 1 {
		return s
	}
	members := make([]member, len(queries))
	for i, q := range queries {
		selector, err := labels.Parse(q.Labels)
		if err != nil {
			selector = labels.Nothing()
		}
		members[i] = member{q, selector}
	}
	s.key, s.index = sharedKey(members), map[string][]member{}
	for _, m := range members {
		value, _ := m.selector.RequiresExactMatch(s.key)
		s.index[value+m.query.Name] = append(s.index[value+m.query.Name], m)
	}
	s.query.Name, s.query.Labels = "", s.key
	if _, blank := s.index[""]; s.key != "" && !blank && len(s.index) <= maxListedValues {
		s.query.Labels += " in (" + strings.Join(slices.Sorted(maps.Keys(s.index)), ",") + ")"
	}
	return s
}

// sharedKey returns the label that tells the members apart best, or "".
func sharedKey(members []member) string {
	best, most := "", 0
	requirements, _ := members[0].selector.Requirements()
	for _, requirement := range requirements {
		values := map[string]bool{}
		pinnedByAll := !slices.ContainsFunc(members, func(m member) bool {
			value, pinned := m.selector.RequiresExactMatch(requirement.Key())
			values[value] = true
			return !pinned
		})
		if pinnedByAll && len(values) > most {
			best, most = requirement.Key(), len(values)
		}
	}
	return best
}

func (s *scope) matching(object *kube.Object) []kube.Query {
	filed := object.Labels[s.key]
	if s.members[0].Name != "" {
		filed = object.Name
	}
	var queries []kube.Query
	for _, m := range s.index[filed] {
		if m.selector.Matches(labels.Set(object.Labels)) {
			queries = append(queries, m.query)
		}
	}
	return queries
}

func (s *scope) split(loaded kube.Observation) []kube.Observation {
	if len(s.members) == 1 {
		return []kube.Observation{loaded}
	}
	shares := map[kube.Query][]*kube.Object{}
	s.holders = map[string][]kube.Query{}
	for _, object := range loaded.Objects {
		for _, q := range s.matching(object) {
			shares[q] = append(shares[q], object)
			s.holders[object.Key()] = append(s.holders[object.Key()], q)
		}
	}
	events := make([]kube.Observation, len(s.members))
	for i, q := range s.members {
		events[i] = kube.Observation{Type: kube.Loaded, Query: q, Objects: shares[q], Version: loaded.Version}
	}
	return events
}

func (s *scope) route(change apiserver.Change) []kube.Observation {
	before, after := s.members, s.members
	if len(s.members) > 1 {
		before, after = s.holders[change.Object.Key()], s.matching(change.Object)
		delete(s.holders, change.Object.Key())
		if len(after) > 0 && !change.Deleted {
			s.holders[change.Object.Key()] = after
		}
	}
	if change.Deleted {
		after = nil
	}
	objects := []*kube.Object{change.Object}
	var events []kube.Observation
	for _, q := range before {
		if !slices.Contains(after, q) {
			events = append(events, kube.Observation{Type: kube.Deleted, Query: q, Objects: objects})
		}
	}
	for _, q := range after {
		events = append(events, kube.Observation{Type: kube.Changed, Query: q, Objects: objects})
	}
	return events
}
