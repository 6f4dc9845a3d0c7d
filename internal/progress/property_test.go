package progress_test

import (
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const seeds = 2000

// TestTheDeadlineMatchesAModel holds the tracker to a model that is simple enough to be right at a glance:
// a stopwatch that runs while rolling and in sight, and that a new best value or a hold sets back to zero.
func TestTheDeadlineMatchesAModel(t *testing.T) {
	const deadline = 10 * minute
	exceeded := 0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 1))
		s := begin(t, func(p *progress.Policy) { p.PauseTimeout = 0 })
		var now, stalled time.Duration
		var bestUpdated, bestAvailable int
		running := false
		s.at(0, rolling(0, 0, in(progress.Paused)))
		for range 40 {
			step := time.Duration(random.IntN(300)) * second
			now += step
			if running {
				stalled += step
			}
			if random.IntN(6) == 0 {
				s.tracker.Unseen(now, now)
				running = false
				continue
			}
			updated := random.IntN(4)
			available := random.IntN(min(updated, 2) + 1)
			phase := []progress.Phase{progress.Paused, progress.Running, progress.Rolling}[min(random.IntN(12), 2)]
			running = phase == progress.Rolling
			if !running || updated > bestUpdated || available > bestAvailable {
				stalled = 0
			}
			bestUpdated = max(bestUpdated, updated)
			bestAvailable = max(bestAvailable, available)

			s.at(now, rolling(updated, available, in(phase)))
			if stalled >= deadline {
				require.Equal(t, result.DeadlineExceeded, s.status.Outcome, "seed %d", seed)
				exceeded++
				break
			}
			require.Equal(t, result.Progressing, s.status.Outcome, "seed %d", seed)
			if running {
				require.Equal(t, deadline-stalled, s.status.WakeIn, "seed %d", seed)
			}
		}
	}
	require.Greater(t, exceeded, seeds/4, "the stories must reach the deadline to test it")
}

func TestSuccessImpliesCompleteAndFreshAndEveryWaitHasAnEnd(t *testing.T) {
	succeeded := 0
	for seed := range uint64(seeds) {
		random := rand.New(rand.NewPCG(seed, 2))
		s := begin(t)
		var now time.Duration
		for range 20 {
			now += time.Duration(random.IntN(30)) * second
			snapshot := anySnapshot(random)
			s.at(now, snapshot)
			if s.status.Outcome == result.Progressing {
				require.True(t, s.status.WakeIn > 0 || snapshot.Phase == progress.Running, "seed %d: %s", seed, s.status.Message)
				continue
			}
			if s.status.Outcome == result.Succeeded {
				succeeded++
				require.True(t, snapshot.Fresh && snapshot.Phase == progress.Complete, "seed %d", seed)
				for _, p := range snapshot.Pods.All() {
					require.True(t, p.Up(), "seed %d", seed)
				}
			}
			break
		}
	}
	require.Greater(t, succeeded, seeds/20, "the stories must reach success to test it")
}

func anySnapshot(random *rand.Rand) progress.Snapshot {
	coin := func() bool { return random.IntN(2) == 0 }
	var pods []progress.Pod
	for _, name := range []string{"a", "b", "c"} {
		pods = append(pods, pod(name, random.IntN(5) > 0, progress.Container{
			NoProbe: coin(), Running: random.IntN(5) > 0, Restarts: random.IntN(2) * random.IntN(5), StartedAt: ago(time.Duration(random.IntN(60)) * second),
		}))
	}
	snapshot := rolling(random.IntN(4), random.IntN(3), with(pods...), in(progress.Phase(random.IntN(int(progress.Failed)))))
	snapshot.Fresh = random.IntN(4) > 0
	return snapshot
}
