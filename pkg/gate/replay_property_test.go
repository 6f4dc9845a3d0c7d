package gate_test

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// randomRun drives a scenario by a seed.
type randomRun struct {
	*scenario
	random *rand.Rand
	set    set
	stop   context.CancelCauseFunc
}

func (r *randomRun) oneIn(n int) bool { return r.random.IntN(n) == 0 }

func (r *randomRun) upTo(limit time.Duration) time.Duration {
	return time.Millisecond + time.Duration(r.random.Int64N(int64(limit)))
}

func (r *randomRun) chooseOptions() {
	r.options.Policy.ProgressDeadline = r.upTo(4 * time.Minute)
	r.options.Policy.FaultGrace = r.upTo(20 * time.Second)
	r.options.Policy.WaitOldPods = r.oneIn(5)
	r.options.Poll = r.oneIn(5)
	r.options.OutageTimeout = r.upTo(2 * time.Minute)
	r.options.Timeout = time.Second + r.upTo(10*time.Minute)
	if r.oneIn(4) {
		r.options.Policy.StableFor = new(r.upTo(time.Minute))
	}
}

// showPods puts every updated pod, with a message that masking must change in the same way for both runs.
func (r *randomRun) showPods(crashing bool) {
	state := fmt.Sprintf(`ready: true, state: {running: {startedAt: %q}}`, time.Now().UTC().Format(time.RFC3339))
	ready := "True"
	if crashing {
		state = `restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 1, message: "login hunter2"}}`
		ready = "False"
	}
	for i := range r.set.updated {
		r.put("pods", fmt.Sprintf(`
metadata: {name: web-%d, uid: web-%[1]d, labels: {app: web, controller-revision-hash: v2}, ownerReferences: [{uid: web, controller: true}]}
spec: {nodeName: a, containers: [{name: app, env: [{name: PASSWORD, value: hunter2}]}]}
status: {conditions: [{type: Ready, status: %q}], containerStatuses: [{name: app, %s}]}`, i, ready, state))
	}
}

func (r *randomRun) step() {
	switch r.random.IntN(16) {
	case 0:
		r.disturb(always(refuse))
	case 1:
		r.disturb(func(asked call) int {
			if asked.resource == "pods" {
				return http.StatusForbidden
			}
			return 0
		})
	case 2, 3:
		r.disturb(nil)
	case 4:
		r.mute()
	case 5:
		r.set.generation++
		r.set.image = "web:3"
	case 6:
		r.set.generation++
		r.set.spec = onDelete
	case 7, 8:
		r.showPods(true)
	case 9:
		r.stop(gate.SignalError{Signal: syscall.SIGTERM})
	default:
		r.set.updated = min(r.set.updated+1, 3)
		r.showPods(false)
	}
	r.show(r.set)
}

func TestAnyRunReplaysToTheSameResult(t *testing.T) {
	outcomes := map[result.Outcome]bool{}
	for seed := range uint64(100) {
		play(t, fmt.Sprint("seed ", seed), func(t *testing.T, s *scenario) {
			ctx, stop := context.WithCancelCause(t.Context())
			defer stop(nil)
			r := &randomRun{scenario: s, random: rand.New(rand.NewPCG(seed, 0)), stop: stop}
			r.chooseOptions()
			r.set = set{updated: r.random.IntN(3), noProbe: r.oneIn(2)}
			r.show(r.set)
			r.showPods(r.oneIn(2))
			r.setLogs("", "cannot log in with hunter2\n")
			go func() { s.results <- gate.Wait(ctx, s.options) }()
			for range 6 {
				time.Sleep(r.upTo(30 * time.Second))
				r.step()
			}
			live := <-s.results
			outcomes[live.Outcome] = true
			assert.Equal(t, live, gate.Replay(t.Context(), bytes.NewReader(s.recording.Bytes()), gate.ReplayOptions{}))
			assert.NotContains(t, s.recording.String(), "hunter2")
			if live.Outcome == result.Cancelled {
				assert.Equal(t, 143, live.ExitCode)
			}
		})
	}
	for _, outcome := range []result.Outcome{
		result.Succeeded, result.Failed, result.DeadlineExceeded, result.TimedOut, result.Superseded, result.Unreachable, result.Cancelled,
	} {
		assert.True(t, outcomes[outcome], "no seed ends as %s", outcome)
	}
}
