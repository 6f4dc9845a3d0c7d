package recovery_test

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/recovery"
)

func explode(ctx context.Context) {
	defer recovery.Catch(ctx)
	panic("boom")
}

func TestAPanicOutweighsWhatTheWorkReturns(t *testing.T) {
	for name, c := range map[string]struct {
		work  func(ctx context.Context, testEnd <-chan struct{})
		takes time.Duration
	}{
		"in the work itself": {func(context.Context, <-chan struct{}) { panic("boom") }, 0},
		"the work does not notice": {func(ctx context.Context, _ <-chan struct{}) {
			var workers sync.WaitGroup
			workers.Go(func() { explode(ctx) })
			workers.Go(func() { explode(ctx) })
			workers.Wait()
		}, 0},
		"the work cleans up": {func(ctx context.Context, _ <-chan struct{}) {
			go explode(context.WithoutCancel(ctx))
			<-ctx.Done()
			time.Sleep(time.Second)
		}, time.Second},
		"the work is stuck": {func(ctx context.Context, testEnd <-chan struct{}) {
			go explode(ctx)
			<-testEnd
		}, 5 * time.Second},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				started := time.Now()
				passed, bug := recovery.Run(t.Context(), func(ctx context.Context) bool {
					c.work(ctx, t.Context().Done())
					return true
				})
				require.NotNil(t, bug)
				assert.False(t, passed)
				assert.Contains(t, bug.Verdict().Message, "boom")
				assert.Contains(t, string(bug.Stack), "recovery_test.go")
				assert.Equal(t, c.takes, time.Since(started))
			})
		})
	}
}

func TestAPanicStopsOnlyTheNearestRun(t *testing.T) {
	inner, outer := recovery.Run(t.Context(), func(ctx context.Context) *recovery.Panic {
		_, bug := recovery.Run(ctx, func(context.Context) bool { panic("boom") })
		assert.NoError(t, ctx.Err())
		return bug
	})
	assert.NotNil(t, inner)
	assert.Nil(t, outer)
}

func TestAPanicOutsideARunIsNotHidden(t *testing.T) {
	assert.PanicsWithValue(t, "boom", func() { explode(t.Context()) })
}
