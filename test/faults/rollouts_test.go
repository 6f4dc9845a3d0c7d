package faults

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

var (
	firstSeed = flag.Int("seed", 1, "the seed of the first rollout")
	rollouts  = flag.Int("rollouts", 2*len(scenarios), "how many rollouts to run through the proxy")
)

const (
	// goodDeadline outlasts the pauses of a loaded machine, but not a silent connection.
	goodDeadline = 30 * time.Second
	// restartDeadline allows for controllers that are themselves slow to reconnect.
	restartDeadline = 3 * time.Minute
	// openingSpan is within the gate's patience for a server that has never answered.
	openingSpan = 1500 * time.Millisecond
)

// plan is all that a seed decides.
type plan struct {
	scenario
	seed        int
	http2, poll bool
	// opening, if set, is under way when the gate starts.
	opening *fault
	blows   []blow
}

// blow is a fault that strikes some time after the one before it.
type blow struct {
	fault
	after, span time.Duration
}

func planFor(seed int) plan {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	upTo := func(limit time.Duration) time.Duration {
		return time.Duration(random.Int64N(int64(limit))).Round(100 * time.Millisecond)
	}
	p := plan{scenario: scenarios[seed%len(scenarios)], seed: seed, http2: random.IntN(4) > 0, poll: random.IntN(8) == 0}
	if opening := faults[random.IntN(len(faults))]; opening.atStart {
		p.opening = &opening
	}
	next := faults[seed%len(faults)]
	for count := 1 + random.IntN(3); len(p.blows) < count; next = faults[random.IntN(len(faults))] {
		if !next.hidesPods || !p.needsPods {
			p.blows = append(p.blows, blow{next, upTo(3 * time.Second), time.Second + upTo(12*time.Second)})
		}
	}
	return p
}

func (p plan) String() string {
	parts := []string{fmt.Sprintf("seed %d: %s (HTTP/2 %t, polling %t)", p.seed, p.name, p.http2, p.poll)}
	if p.opening != nil {
		parts = append(parts, p.opening.name+" at the start")
	}
	for _, b := range p.blows {
		parts = append(parts, fmt.Sprintf("+%s %s (span %s)", b.after, b.name, b.span))
	}
	return strings.Join(parts, "; ")
}

func TestRolloutsUnderFaults(t *testing.T) {
	var mutex sync.Mutex
	struck, ran := map[string]int{}, 0
	t.Cleanup(func() {
		for _, name := range slices.Sorted(maps.Keys(struck)) {
			t.Logf("%s struck %d times", name, struck[name])
		}
		if ran >= 2*len(faults) {
			assert.Len(t, struck, len(faults), "a fault that never strikes proves nothing")
		}
	})
	for seed := *firstSeed; seed < *firstSeed+*rollouts; seed++ {
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			trial := prepare(t, testbed.Shared(t), planFor(seed))
			trial.start(goodDeadline)
			names := trial.disturb()
			mutex.Lock()
			ran++
			for _, name := range names {
				struck[name]++
			}
			mutex.Unlock()
			trial.judge()
		})
	}
}

// One real restart meets a rollout of each scenario, and their seeds' faults follow it.
func TestRolloutsAcrossARestartOfTheAPIServer(t *testing.T) {
	cluster := testbed.New(t)
	var prepared, started, restarted, ended sync.WaitGroup
	count := min(*rollouts, len(scenarios))
	prepared.Add(count)
	started.Add(count)
	restarted.Add(1)
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		ended.Go(func() {
			isPrepared, isStarted := sync.OnceFunc(prepared.Done), sync.OnceFunc(started.Done)
			// A subtest that fails early, or is filtered out, must not hold up the others.
			defer isStarted()
			defer isPrepared()
			t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
				trial := prepare(t, cluster, planFor(seed))
				isPrepared()
				prepared.Wait()
				trial.start(restartDeadline)
				isStarted()
				restarted.Wait()
				trial.disturb()
				trial.judge()
			})
		})
	}
	started.Wait()
	cluster.StopAPIServer()
	// Longer than a stalled rollout's deadline, which must not run out on a view that is stale.
	time.Sleep(stallDeadline)
	err := cluster.StartAPIServer(t.Context())
	restarted.Done()
	ended.Wait()
	require.NoError(t, err)
}
