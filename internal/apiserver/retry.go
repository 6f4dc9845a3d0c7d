package apiserver

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	// maxRetryAfter bounds the delay that a server may ask for.
	maxRetryAfter = 30 * time.Second
	// forbiddenRetryTime is how long a 403 is retried where it may be temporary.
	forbiddenRetryTime = 10 * time.Second
)

// NewBackoff returns the delays between tries, which grow from under 0.1 s to between 1 s and 2 s.
func NewBackoff() *wait.Backoff {
	return &wait.Backoff{Duration: 50 * time.Millisecond, Factor: 2, Jitter: 1, Cap: time.Second, Steps: math.MaxInt}
}

// RetryDelay is the backoff's next delay, or the server's Retry-After if that is longer.
func RetryDelay(backoff *wait.Backoff, cause error) time.Duration {
	delay := backoff.Step()
	if failure, ok := errors.AsType[*kube.Error](cause); ok {
		return max(delay, min(failure.RetryAfter, maxRetryAfter))
	}
	return delay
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

// RetryOptions say how long [Client.RetryWith] goes on. With the zero value, only ctx or a lasting failure ends it.
type RetryOptions struct {
	// WasAllowed says that the server has accepted such a request before, so that a 403 may be temporary.
	WasAllowed bool
	// GiveUp, if set, reports whether a temporary failure has gone on too long.
	GiveUp func(kube.Class) bool
	// OnRetry, if set, is told of each failure that will be retried.
	OnRetry func(error)
}

// Retry calls try until it succeeds, fails for a lasting reason, or has failed for outageTimeout, where zero is
// no limit. A server that has never answered gets a few seconds at most.
func (c *Client) Retry(ctx context.Context, outageTimeout time.Duration, try func() error) error {
	started := time.Now()
	giveUp := func(class kube.Class) bool {
		limit := class.RetryLimit(outageTimeout, c.Contacted())
		return limit > 0 && time.Since(started) >= limit
	}
	return c.RetryWith(ctx, RetryOptions{GiveUp: giveUp}, try)
}

// RetryWith calls try until it succeeds or fails for a lasting reason. An API server that has just started
// answers 403 until it has read its roles, so a 403 is retried briefly after an outage or an earlier success.
func (c *Client) RetryWith(ctx context.Context, options RetryOptions, try func() error) error {
	backoff := NewBackoff()
	retryForbidden := options.WasAllowed
	var forbiddenSince time.Time
	for {
		err := try()
		class := kube.ClassOf(err)
		lasting := class == "" || class.Lasting()
		if class == kube.Forbidden {
			forbiddenSince = cmp.Or(forbiddenSince, time.Now())
			lasting = !retryForbidden || time.Since(forbiddenSince) >= forbiddenRetryTime
		} else {
			forbiddenSince = time.Time{}
			retryForbidden = retryForbidden || class == kube.Unavailable || class == kube.Silent
		}
		if lasting || ctx.Err() != nil || options.GiveUp != nil && options.GiveUp(class) {
			return err
		}
		if options.OnRetry != nil {
			options.OnRetry(err)
		}
		delay := RetryDelay(backoff, err)
		c.logger.DebugContext(ctx, "retrying", "after", delay, "error", c.redactor.Text(err.Error()))
		if !Sleep(ctx, delay) {
			return err
		}
	}
}
