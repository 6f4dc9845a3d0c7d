package gate

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/observe"
)

const (
	// While events are being delivered, requests are held back until none has joined them for batchQuiet, or for
	// maxBatchDelay in all. A slow machine thus makes no more requests than a fast one.
	batchQuiet    = 200 * time.Millisecond
	maxBatchDelay = 2 * time.Second
	batchRecheck  = time.Millisecond
	// lagSampleEvery spaces the checks for a backlog, whose cost grows with the number of watches.
	lagSampleEvery = 20 * time.Millisecond
)

// requestBatch gathers the requests that one reply gives rise to, so that the observer can merge them.
type requestBatch struct {
	fetch  []kube.Query
	follow []kube.Query
	since  time.Time
	grewAt time.Time
}

func (b *requestBatch) empty() bool { return len(b.fetch)+len(b.follow) == 0 }

func (b *requestBatch) add(requests engine.Requests) {
	if b.empty() {
		b.since = time.Now()
	}
	for _, dropped := range requests.Drop {
		b.follow = slices.DeleteFunc(b.follow, func(q kube.Query) bool { return q == dropped })
	}
	if len(requests.Fetch)+len(requests.Follow) > 0 {
		b.grewAt = time.Now()
	}
	b.fetch = append(b.fetch, requests.Fetch...)
	b.follow = append(b.follow, requests.Follow...)
}

// send makes the requests unless more are about to join them. It returns when to try again, or zero.
func (b *requestBatch) send(observer *observe.Observer) time.Duration {
	if b.empty() {
		return 0
	}
	if observer.Delivering() && time.Since(b.grewAt) < batchQuiet && time.Since(b.since) < maxBatchDelay {
		return batchRecheck
	}
	observer.Fetch(b.fetch)
	observer.Follow(b.follow)
	*b = requestBatch{}
	return 0
}

// lagMeter tells when the gate has been unable to keep up with the cluster for [engine.LagLimit].
type lagMeter struct {
	sampledAt time.Time
	// backlogSince is zero unless every sample since then has found a backlog.
	backlogSince time.Time
	behind       bool
}

// sample returns whether the gate is behind, and whether that is news.
func (m *lagMeter) sample(observer *observe.Observer) (behind, changed bool) {
	now := time.Now()
	if now.Sub(m.sampledAt) < lagSampleEvery {
		return m.behind, false
	}
	m.sampledAt = now
	switch {
	case !observer.Behind():
		m.backlogSince = time.Time{}
	case m.backlogSince.IsZero():
		m.backlogSince = now
	}
	behind = !m.backlogSince.IsZero() && now.Sub(m.backlogSince) >= engine.LagLimit
	changed = behind != m.behind
	m.behind = behind
	return behind, changed
}

// nextSample is zero where the next event is soon enough.
func (m *lagMeter) nextSample() time.Duration {
	if m.backlogSince.IsZero() {
		return 0
	}
	return lagSampleEvery
}
