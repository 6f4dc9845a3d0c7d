package apiserver

import (
	"cmp"
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	firstDelay   = 100 * time.Millisecond
	longestDelay = 2 * time.Second
	// longestRetryAfter bounds what a server may ask for.
	longestRetryAfter = 30 * time.Second
	// refusalPatience is how long a doubted refusal must last to be believed.
	refusalPatience = 10 * time.Second
)

// Backoff spaces out the tries of a failing request. The zero value is ready.
type Backoff struct{ last time.Duration }

// Wait sleeps before the next try, and reports false if ctx ended first.
func (b *Backoff) Wait(ctx context.Context, cause error) bool {
	b.last = min(max(2*b.last, firstDelay), longestDelay)
	delay := b.last/2 + rand.N(b.last/2)
	if failure, ok := errors.AsType[*kube.Error](cause); ok {
		delay = max(delay, min(failure.RetryAfter, longestRetryAfter))
	}
	return Sleep(ctx, delay)
}

// Sleep reports false if ctx ended before the time was up.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Doubt follows the failures of one request. An API server that has just started refuses everything until it
// has read its roles, so a refusal is doubted if it follows an outage or withdraws a right. The zero value is ready.
type Doubt struct {
	afterOutage bool
	refusedAt   time.Time
}

// Final takes in the latest failure, and reports whether trying again is pointless.
func (d *Doubt) Final(class kube.Class, wasAllowed bool) bool {
	d.afterOutage = d.afterOutage || class == kube.Unavailable || class == kube.Silent
	if class != kube.Forbidden {
		d.refusedAt = time.Time{}
		return class.Lasting()
	}
	d.refusedAt = cmp.Or(d.refusedAt, time.Now())
	return !wasAllowed && !d.afterOutage || time.Since(d.refusedAt) >= refusalPatience
}

// Retry calls try until it succeeds, fails for a lasting reason, or has failed for as long as patience,
// where zero is no limit. A server that has never answered gets a few seconds at most.
func (c *Client) Retry(ctx context.Context, patience time.Duration, try func() error) error {
	var backoff Backoff
	var doubt Doubt
	for start := time.Now(); ; {
		err := try()
		class := kube.ClassOf(err)
		if class == "" || doubt.Final(class, false) {
			return err
		}
		limit := class.RetryLimit(patience, c.Contacted())
		if limit > 0 && time.Since(start) >= limit || !backoff.Wait(ctx, err) {
			return err
		}
	}
}
