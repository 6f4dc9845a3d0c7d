// Package guard lets a run end with a result when one of its goroutines panics. A crash would write none,
// and its exit code would read as a verdict.
package guard

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// cleanUpTime is how long the other goroutines get to remove what they created. They may be waiting for the
// one that panicked, and never end.
const cleanUpTime = 5 * time.Second

// Bug is a panic that was caught.
type Bug struct {
	value any
	Stack []byte
}

func (b *Bug) Error() string {
	return fmt.Sprintf("stopped by a bug in rollout-gate: %v", b.value)
}

// Verdict is what the run ends with.
func (b *Bug) Verdict() result.Verdict {
	return result.Verdict{Outcome: result.Error, Reason: result.ReasonInternalError, Message: b.Error()}
}

type guard struct {
	first  atomic.Pointer[Bug]
	caught chan struct{}
	cancel context.CancelCauseFunc
}

type guardKey struct{}

// Run returns what work returns, or else the first panic in it or in a goroutine that defers [Catch].
func Run[T any](ctx context.Context, work func(context.Context) T) (value T, bug *Bug) {
	g := &guard{caught: make(chan struct{})}
	ctx, g.cancel = context.WithCancelCause(context.WithValue(ctx, guardKey{}, g))
	defer g.cancel(nil)
	done := make(chan T, 1)
	go func() {
		defer close(done)
		defer Catch(ctx)
		done <- work(ctx)
	}()
	select {
	case finished := <-done:
		if g.first.Load() == nil {
			return finished, nil
		}
	case <-g.caught:
		select {
		case <-done:
		case <-time.After(cleanUpTime):
		}
	}
	return value, g.first.Load()
}

// Catch hands a panic to the nearest [Run], and lets it pass if there is none. Defer it after any call that
// tells others of the goroutine's end, so that they cannot finish the run first.
func Catch(ctx context.Context) {
	g, guarded := ctx.Value(guardKey{}).(*guard)
	if !guarded {
		return
	}
	if value := recover(); value != nil {
		if bug := (&Bug{value, debug.Stack()}); g.first.CompareAndSwap(nil, bug) {
			g.cancel(bug)
			close(g.caught)
		}
	}
}
