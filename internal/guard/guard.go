// Package guard is the former name of package recovery.
package guard

import (
	"context"

	"github.com/rollout-gate/rollout-gate/internal/recovery"
)

// Catch is [recovery.Catch].
var Catch = recovery.Catch

// Run is [recovery.Run].
func Run[T any](ctx context.Context, work func(context.Context) T) (T, *recovery.Panic) {
	return recovery.Run(ctx, work)
}
