// Package recovery turns a panic in any goroutine of a run into a verdict. A crash would write no result, and
// would take down a program that embeds the gate.
package recovery

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync/atomic"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/shutdown"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Panic is a panic that was recovered.
type Panic struct {
	value any
	// Stack is the stack trace of the goroutine that panicked.
	Stack []byte
}

func (p *Panic) Error() string {
	return fmt.Sprintf("stopped by a bug in rollout-gate: %v", p.value)
}

// Verdict is what the run ends with.
func (p *Panic) Verdict() result.Verdict {
	return result.Verdict{Outcome: result.Error, Reason: result.ReasonInternalError, Message: p.Error()}
}

// scope is one call of [Run].
type scope struct {
	first    atomic.Pointer[Panic]
	panicked chan struct{}
	cancel   context.CancelCauseFunc
}

type scopeKey struct{}

// Run returns what work returns, or else the first panic in it or in a goroutine that defers [Catch].
// A panic cancels the work's context, with the [Panic] as the cause.
func Run[T any](ctx context.Context, work func(context.Context) T) (T, *Panic) {
	s := &scope{panicked: make(chan struct{})}
	ctx, s.cancel = context.WithCancelCause(context.WithValue(ctx, scopeKey{}, s))
	defer s.cancel(nil)

	done := make(chan T, 1)
	go func() {
		defer close(done)
		defer Catch(ctx)
		done <- work(ctx)
	}()
	select {
	case value := <-done:
		if s.first.Load() == nil {
			return value, nil
		}
	case <-s.panicked:
		select {
		case <-done:
		case <-time.After(shutdown.AfterPanic):
		}
	}
	var none T
	return none, s.first.Load()
}

// Catch hands a panic to the nearest [Run], and lets it pass if there is none. Defer it after any call that
// tells others of the goroutine's end, so that they cannot finish the run first.
func Catch(ctx context.Context) {
	s, inRun := ctx.Value(scopeKey{}).(*scope)
	if !inRun {
		return
	}
	value := recover()
	if value == nil {
		return
	}
	recovered := &Panic{value: value, Stack: debug.Stack()}
	isFirst := s.first.CompareAndSwap(nil, recovered)
	if isFirst {
		s.cancel(recovered)
		close(s.panicked)
	}
}
