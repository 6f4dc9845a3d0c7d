package observe

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// group is one request that serves several members of a family, and hands each its share of the replies.
type group struct {
	query   kube.Query
	members []*member

	// index files the members under their name, or else under their values for keys.
	index map[string][]*member
	keys  []string
	// holders remembers who was sent each object, so that a member hears when a label change takes it away.
	holders map[string][]*member
}

func newGroup(members []*member) *group {
	g := &group{query: members[0].query, members: members}
	if !g.merged() {
		return g
	}
	g.keys = members[0].selector.keys()
	g.index = map[string][]*member{}
	for _, m := range members {
		entry := g.indexEntry(m.query.Name, m.selector.values)
		g.index[entry] = append(g.index[entry], m)
	}
	if g.byName() {
		g.query.Name = ""
	} else {
		g.query.Labels = mergedSelector(members)
	}
	return g
}

func (g *group) merged() bool { return len(g.members) > 1 }

// byName reports whether each member names one object.
func (g *group) byName() bool { return g.members[0].query.Name != "" }

// form keeps little of the pods and nodes that a selector finds, since there can be thousands.
func (g *group) form() kube.Form {
	switch {
	case g.byName():
		return kube.Whole
	case g.query.Resource == kube.Pods:
		return kube.PodFields
	case g.query.Resource == kube.Nodes:
		return kube.NodeFields
	default:
		return kube.Whole
	}
}

func (g *group) indexEntry(name string, set map[string]string) string {
	if g.byName() {
		return name
	}
	return valuesOf(set, g.keys)
}

// matching returns the members that select the object.
func (g *group) matching(object *kube.Object) []*member {
	if !g.merged() {
		return g.members
	}
	var members []*member
	for _, m := range g.index[g.indexEntry(object.Name, object.Labels)] {
		if m.selector.Matches(labels.Set(object.Labels)) {
			members = append(members, m)
		}
	}
	return members
}

func (g *group) wants(object *kube.Object) bool { return len(g.matching(object)) > 0 }

// split returns each member's share of a list.
func (g *group) split(objects []*kube.Object) map[*member][]*kube.Object {
	if !g.merged() {
		return map[*member][]*kube.Object{g.members[0]: objects}
	}
	shares := map[*member][]*kube.Object{}
	g.holders = map[string][]*member{}
	for _, object := range objects {
		holders := g.matching(object)
		g.holders[object.Key()] = holders
		for _, m := range holders {
			shares[m] = append(shares[m], object)
		}
	}
	return shares
}

// route returns the members that lose the changed object, and those that now have it.
func (g *group) route(change apiserver.Change) (losing, having []*member) {
	if !change.Deleted {
		having = g.matching(change.Object)
	}
	had := g.members
	if g.merged() {
		key := change.Object.Key()
		had = g.holders[key]
		g.holders[key] = having
		if len(having) == 0 {
			delete(g.holders, key)
		}
	}
	for _, m := range had {
		if !slices.Contains(having, m) {
			losing = append(losing, m)
		}
	}
	return losing, having
}

// narrowed returns smaller groups that may succeed where this one was refused, or nothing.
func (g *group) narrowed(refusal kube.Class) [][]*member {
	switch {
	case !g.merged():
		return nil
	case g.byName():
		// A role may allow only get, or only some names.
		return separate(g.members)
	case refusal == kube.Rejected || refusal == kube.Malformed:
		// The URL may be too long for a proxy, or the fault may be in one member's objects.
		return slices.Collect(slices.Chunk(g.members, (len(g.members)+1)/2))
	default:
		return nil
	}
}
