package builtin_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// movingView is a view whose clock follows the model's.
type movingView struct {
	workloadtest.View
	model *model
}

func (v *movingView) Now() time.Time {
	return workloadtest.Now.Add(time.Duration(v.model.now) * time.Second)
}

// TestNoPassWithoutAWorkingPod runs the real readers and the tracker against a model. Whatever the scaling, node
// changes, missing permissions and moment of first sight, a revision whose pods do not work passes only if the user
// has wanted none of it from the start.
func TestNoPassWithoutAWorkingPod(t *testing.T) {
	t.Parallel()
	const seeds = 500
	var sound, soundPassed, emptyPassed int
	for seed := range uint64(seeds) {
		m := newModel(t, rand.New(rand.NewPCG(seed, 3)))
		status, wantedNone := follow(t, m)
		if m.behavior == works {
			sound++
		}
		switch {
		case status.Outcome != result.Succeeded:
		case wantedNone:
			emptyPassed++
		default:
			assert.Equal(t, works, m.behavior, "seed %d: a %s passed as %s with %q and the warnings %q", seed, m.kind, status.Reason, status.Message, status.Warnings)
			soundPassed++
		}
	}
	require.Greater(t, soundPassed, sound*3/4, "most sound releases must pass, or a gate that passes nothing would do")
	require.Positive(t, emptyPassed)
}

// follow gates the model from a random moment on. It also reports whether the user wanted no pods at that moment.
func follow(t *testing.T, m *model) (progress.Status, bool) {
	t.Helper()
	view := &movingView{model: m}
	for _, plural := range []string{"pods", "nodes", "replicasets", "controllerrevisions", "events"} {
		if m.random.IntN(4) == 0 {
			view.Denied = append(view.Denied, plural)
		}
	}
	policy := progress.DefaultPolicy()
	policy.MinAvailable = []string{"100%", "100%", "50%", "1"}[m.random.IntN(4)]
	for range m.random.IntN(30) {
		m.step()
	}
	read := readerOf(m.kind)
	tracker := progress.New(policy, progress.Start{})
	wantedNone := m.wantsNone(view.Denied)
	object := m.workload()
	var status progress.Status
	for elapsed := time.Duration(0); elapsed < 45*time.Second; elapsed += time.Second {
		view.Objects = m.surroundings()
		reading, err := read(view, object)
		require.NoError(t, err)
		reading.Now = view.Now()
		status = tracker.Observe(elapsed, &reading.Snapshot)
		if status.Outcome != result.Progressing {
			break
		}
		// The workload is sometimes a second behind its pods.
		object = m.workload()
		m.step()
		if m.random.IntN(3) > 0 {
			object = m.workload()
		}
	}
	return status, wantedNone
}
