// Package observe keeps queries up to date, by watching where it may and by polling where it must. Queries that
// differ only in names or label values share their requests. It retries every temporary failure, and leaves it to
// its caller to decide when that has gone on too long.
package observe

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/helmrecord"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// eventBuffer lets the watches go on decoding while the caller judges a batch.
const eventBuffer = 256

// Options say how to observe.
type Options struct {
	// Poll reads every query again each PollInterval, instead of watching.
	Poll         bool
	PollInterval time.Duration
	// Redactor masks log tails. If it is nil, only what looks like a credential is masked.
	Redactor *redact.Redactor
	// Destination answers the queries that ask for it. It may be nil if there are none.
	Destination *apiserver.Client
}

// Observer turns queries into events. Its methods must be called from one goroutine.
type Observer struct {
	// ctx bounds the goroutines, which outlive each call.
	ctx     context.Context
	stop    context.CancelFunc
	client  *apiserver.Client
	options Options
	events  chan kube.Observation
	running sync.WaitGroup

	// followed holds the followed queries, by family.
	followed map[kube.Query]map[kube.Query]subscription
	// allowed holds the result of [permissionFor] for each query that the server has answered.
	allowed sync.Map
	// largeLists holds a token for each large list that is being read.
	largeLists chan struct{}
	// watches holds each open *apiserver.Watch.
	watches sync.Map
	// busy counts the goroutines that are handing out a list, or listing after a broken watch.
	busy atomic.Int32
	// warningsMu makes a warning reach the caller before the event whose reply carried it.
	warningsMu sync.Mutex
}

// New returns an observer that runs until Close, even if ctx ends: a cancelled run still looks for causes.
func New(ctx context.Context, client *apiserver.Client, options Options) *Observer {
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	o := &Observer{
		ctx:        ctx,
		stop:       stop,
		client:     client,
		options:    options,
		events:     make(chan kube.Observation, eventBuffer),
		followed:   map[kube.Query]map[kube.Query]subscription{},
		largeLists: make(chan struct{}, maxLargeLists),
	}
	// An analysis alone may have no cluster.
	if client != nil {
		o.spawn(o.forwardWarnings)
	}
	return o
}

// Events delivers the news.
func (o *Observer) Events() <-chan kube.Observation { return o.events }

// Delivering reports whether more of a batch of events is about to arrive.
func (o *Observer) Delivering() bool { return len(o.events) > 0 || o.busy.Load() > 0 }

// Behind reports whether the caller's view is known to be old: events are queued, a watch has unread data, or a
// broken watch is being replaced. It can turn false without a further event, so a caller that waits for that
// must ask again every few milliseconds.
func (o *Observer) Behind() bool {
	// The reply to a fetch shows one moment, however long the caller takes over it.
	if len(o.followed) == 0 {
		return false
	}
	behind := o.Delivering()
	o.watches.Range(func(key, _ any) bool {
		watch, _ := key.(*apiserver.Watch)
		behind = behind || watch.Behind()
		return !behind
	})
	// A watch may have queued its last event since the queue was first checked.
	return behind || len(o.events) > 0
}

// Close ends every request.
func (o *Observer) Close() {
	o.stop()
	o.running.Wait()
}

func (o *Observer) clientFor(q kube.Query) *apiserver.Client {
	if q.Destination {
		return o.options.Destination
	}
	return o.client
}

func (o *Observer) spawn(work func()) {
	o.running.Go(func() {
		defer recovery.Catch(o.ctx)
		work()
	})
}

// markBusy makes Behind true until the returned function is first called.
func (o *Observer) markBusy() func() {
	o.busy.Add(1)
	return sync.OnceFunc(func() { o.busy.Add(-1) })
}

func (o *Observer) forwardWarnings() {
	for {
		select {
		case <-o.client.WarningAdded():
			o.sendWarnings()
		case <-o.ctx.Done():
			return
		}
	}
}

func (o *Observer) sendWarnings() {
	o.warningsMu.Lock()
	defer o.warningsMu.Unlock()
	for _, warning := range o.client.TakeWarnings() {
		o.send(o.ctx, kube.Observation{Type: kube.Notice, Message: warning})
	}
}

func (o *Observer) emitToAll(ctx context.Context, g *group, event kube.Observation) {
	for _, m := range g.members {
		o.emitTo(ctx, m, event)
	}
}

func (o *Observer) emitTo(ctx context.Context, m *member, event kube.Observation) {
	if !m.dropped.Load() {
		event.Query = m.query
		if m.query.IsHelmRecords() {
			event.Objects = helmrecord.Summarize(m.query.Resource, event.Objects)
		}
		o.emit(ctx, event)
	}
}

func (o *Observer) emit(ctx context.Context, event kube.Observation) {
	o.sendWarnings()
	o.send(ctx, event)
}

func (o *Observer) send(ctx context.Context, event kube.Observation) {
	if ctx.Err() != nil {
		return
	}
	event.ServerTime = o.clientFor(event.Query).ServerTime()
	event.Contacted = o.client.Contacted()
	select {
	case o.events <- event:
	case <-ctx.Done():
	}
}
