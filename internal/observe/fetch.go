package observe

import (
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	// fetchWorkers matches the client's limit on requests. More would only wait their turn.
	fetchWorkers = 32
	// listedPerName bounds a list that replaces gets. In a namespace that has many more objects than
	// targets, the targets that it has not reached by then are read with get.
	listedPerName = 10
)

// Fetch reads each query once. Each ends in a Loaded or Refused event that is marked as fetched.
// The queries of one call share requests where they can.
func (o *Observer) Fetch(queries []kube.Query) {
	var groups [][]*member
	for _, family := range families(queries) {
		groups = append(groups, merge(family)...)
	}
	o.fetchGroups(groups)
}

func (o *Observer) fetchGroups(groups [][]*member) {
	queue := make(chan []*member, len(groups))
	for _, members := range groups {
		queue <- members
	}
	close(queue)
	for range min(fetchWorkers, len(groups)) {
		o.spawn(func() {
			for members := range queue {
				o.fetch(newGroup(members))
			}
		})
	}
}

func (o *Observer) fetch(g *group) {
	if g.query.IsLog() {
		o.fetchLog(g.members[0])
		return
	}
	listsNames := g.byName() && g.merged()
	var listing apiserver.Listing
	err := o.load(o.ctx, g, listsNames, func() (err error) {
		switch {
		case listsNames:
			listing, err = o.list(o.ctx, g, listedPerName*len(g.members))
		case g.byName():
			listing, err = o.get(o.ctx, g)
		default:
			listing, err = o.list(o.ctx, g, 0)
		}
		return err
	})
	if err == nil {
		o.deliverFetched(g, listing)
		return
	}
	if smaller := g.narrowed(kube.ClassOf(err)); smaller != nil {
		o.fetchGroups(smaller)
		return
	}
	refusal := failure(kube.Refused, err)
	refusal.Fetched = true
	o.emitToAll(o.ctx, g, refusal)
}

func (o *Observer) deliverFetched(g *group, listing apiserver.Listing) {
	defer o.markBusy()()
	shares := g.split(listing.Objects)
	var notReached []*member
	for _, m := range g.members {
		if listing.Truncated && len(shares[m]) == 0 {
			notReached = append(notReached, m)
			continue
		}
		o.emitTo(o.ctx, m, kube.Observation{Type: kube.Loaded, Fetched: true, Objects: shares[m], Version: listing.Version})
	}
	o.fetchGroups(separate(notReached))
}

// fetchLog tries once, since a verdict must not wait for a log.
func (o *Observer) fetchLog(m *member) {
	log, err := o.clientFor(m.query).Log(o.ctx, m.query)
	// Redaction comes first, since a secret that is cut in two would no longer be recognized.
	event := kube.Observation{Type: kube.Loaded, Log: clipLog(o.options.Redactor.Text(log))}
	if err != nil {
		event = failure(kube.Refused, err)
	}
	event.Fetched = true
	o.emitTo(o.ctx, m, event)
}
