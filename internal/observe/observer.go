// Package observe keeps queries up to date, by watching where it may and by polling where it must.
// It retries every passing failure, and leaves it to its caller to decide when that has gone on too long.
package observe

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// narrowStreams is how many queries on one resource and namespace get a stream each. A few narrow
// watches cost less than a wide one; beyond that they share.
const narrowStreams = 8

// Options say how to observe.
type Options struct {
	Poll         bool
	PollInterval time.Duration
}

// Observer turns queries into events. Its methods must be called from one goroutine.
type Observer struct {
	ctx     context.Context //nolint:containedctx // It bounds the goroutines, which outlive each call.
	stop    context.CancelFunc
	client  *apiserver.Client
	options Options
	events  chan kube.Observation
	running sync.WaitGroup

	streams map[kube.Query]*stream
	// allowed holds the families of queries that the server has answered.
	allowed sync.Map
}

// New returns an observer that runs until Close, even if ctx ends: a cancelled run still looks for causes.
func New(ctx context.Context, client *apiserver.Client, options Options) *Observer {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	return &Observer{ctx: ctx, stop: stop, client: client, options: options, events: make(chan kube.Observation, 64), streams: map[kube.Query]*stream{}}
}

// Events delivers the news.
func (o *Observer) Events() <-chan kube.Observation { return o.events }

// Behind reports whether news has reached the gate that the caller has not yet taken from Events. It can
// turn false without a further event, so a caller that waits for that must ask again every few milliseconds.
func (o *Observer) Behind() bool { return len(o.events) > 0 }

// Close ends every request.
func (o *Observer) Close() {
	o.stop()
	o.running.Wait()
}

// Fetch reads each query once. It ends in a Loaded or Refused event that is marked as fetched.
func (o *Observer) Fetch(queries []kube.Query) {
	// A goroutine for each of thousands of queries would only wait its turn at the client.
	const workers = 32
	queue := make(chan kube.Query, len(queries))
	for _, q := range queries {
		queue <- q
	}
	close(queue)
	for range min(workers, len(queries)) {
		o.running.Go(func() {
			defer guard.Catch(o.ctx)
			for q := range queue {
				event, _ := o.load(o.ctx, q, []kube.Query{q}, q.Name != "")
				event.Fetched = true
				o.emit(o.ctx, event)
			}
		})
	}
}

// Follow loads each query and then reports its changes. Following a query again starts its stream anew.
func (o *Observer) Follow(queries []kube.Query) {
	if len(queries) == 0 {
		return
	}
	added := map[kube.Query][]kube.Query{}
	for _, q := range queries {
		added[family(q)] = append(added[family(q)], q)
	}
	for key, members := range added {
		o.followFamily(key, members)
	}
}

func (o *Observer) followFamily(key kube.Query, added []kube.Query) {
	starting := map[kube.Query]bool{}
	for _, q := range added {
		if old := o.streams[q]; old != nil && !starting[q] {
			maps.Copy(starting, old.members)
		}
		starting[q] = true
	}
	var kin []kube.Query
	shared := 0
	for q, s := range o.streams {
		if family(q) == key && !starting[q] {
			kin = append(kin, q)
			if s.shared {
				shared++
			}
		}
	}
	// Sharing means listing again, so it waits until the narrow streams outnumber the shared queries.
	share := len(starting)+len(kin)-shared > max(narrowStreams, shared)
	if share {
		for _, q := range kin {
			starting[q] = true
		}
	}
	members := slices.Collect(maps.Keys(starting))
	o.Drop(members)
	if share || len(members) > narrowStreams {
		o.start(members)
		return
	}
	for _, q := range members {
		o.start([]kube.Query{q})
	}
}

// Drop stops following the queries. Events that are on their way still arrive.
func (o *Observer) Drop(queries []kube.Query) {
	for _, q := range queries {
		if s := o.streams[q]; s != nil {
			delete(o.streams, q)
			if delete(s.members, q); len(s.members) == 0 {
				s.stop()
			}
		}
	}
}

// stream is the handle of a goroutine that serves some queries.
type stream struct {
	members map[kube.Query]bool
	shared  bool
	stop    context.CancelFunc
}

func (o *Observer) start(members []kube.Query) {
	ctx, stop := context.WithCancel(o.ctx)
	s := &stream{members: map[kube.Query]bool{}, shared: len(members) > 1, stop: stop}
	for _, q := range members {
		s.members[q], o.streams[q] = true, s
	}
	o.follow(ctx, members)
}

func (o *Observer) emit(ctx context.Context, event kube.Observation) {
	if ctx.Err() != nil {
		return
	}
	event.ServerTime, event.Contacted = o.client.ServerTime(), o.client.Contacted()
	select {
	case o.events <- event:
	case <-ctx.Done():
	}
}
