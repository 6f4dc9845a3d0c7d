package live_test

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/report/live"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func rolling(name string, available int) result.Update {
	return result.Update{Stage: result.StageRollout, State: result.StateRolling, TimeLeft: 10 * time.Minute, Target: &result.Target{
		Kind: "Deployment", Namespace: "shop", Name: name, Replicas: result.Replicas{Desired: 4, Updated: 2, Available: available},
		Verdict: result.Verdict{Outcome: result.Progressing, Message: fmt.Sprintf("%d of 4 available", available)},
	}}
}

// watch runs steps on a fake clock and returns all that the view wrote.
func watch(t *testing.T, terminal *live.Terminal, steps func(*live.View)) string {
	var out strings.Builder
	synctest.Test(t, func(t *testing.T) {
		stream := sink.NewStream(&out)
		view := live.New(stream, terminal)
		steps(view)
		synctest.Wait()
		view.Close()
		view.Update(result.Update{Note: "too late"})
		require.NoError(t, stream.Flush(sink.Timeout{Idle: time.Second}))
	})
	return out.String()
}

func TestALogGetsOneLinePerChangeAndAHeartbeat(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		view.Update(rolling("web", 0))
		view.Update(rolling("web", 0))
		time.Sleep(20 * time.Second)
		view.Update(rolling("web", 1))
		time.Sleep(65 * time.Second)
		view.Update(result.Update{Warning: "no probe\n::error::x ##[error]"})
		view.Update(result.Update{Analysis: &result.Analysis{Metrics: []result.Metric{{
			Name: "errors", Phase: result.PhaseRunning, Successful: 1, SuccessCondition: "result < 1", Measurements: []result.Measurement{{Value: "0.2"}},
		}}}})
		view.Update(result.Update{Cluster: &result.Cluster{Name: "eu-1", Group: "canary", Status: result.ClusterFailed, Message: "no route"}})
	})
	assert.Equal(t, `[    0s] deployment/web: Rolling: 0 of 4 available (10m left)
[   20s] deployment/web: Rolling: 1 of 4 available (10m left)
[   50s] still waiting for deployment/web: Rolling: 1 of 4 available (9m30s left)
[ 1m20s] still waiting for deployment/web: Rolling: 1 of 4 available (9m left)
[ 1m25s] warning: no probe ::error::x ## [error]
[ 1m25s] metric errors: Running: 1 passed, latest 0.2; passes if result < 1
[ 1m25s] canary/eu-1: Failed: no route
`, log)
}

func TestAHeartbeatNamesAFaultOnce(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		crashing := rolling("web", 0)
		crashing.Target.Message += "; CrashLoopBackOff"
		crashing.Target.Causes = []result.Cause{{Reason: result.ReasonCrashLoopBackOff, Message: "container app exited"}}
		view.Update(crashing)
		time.Sleep(31 * time.Second)
	})
	assert.Contains(t, log, "still waiting for deployment/web: Rolling: 0 of 4 available (9m30s left); CrashLoopBackOff: container app exited\n")
}

func TestNamesakesInOtherNamespacesAreToldApart(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		other := rolling("web", 0)
		other.Target.Namespace = "edge"
		view.Update(rolling("web", 0))
		view.Update(other)
	})
	assert.Contains(t, log, "] deployment/web:")
	assert.Contains(t, log, "] edge/deployment/web:")
}

func screen(width, height int) *live.Terminal {
	return &live.Terminal{Size: func() (int, int) { return width, height }}
}

var frame = regexp.MustCompile(`(?s)\x1b\[\?7l\n(.*?)\x1b\[\?7h\x1b\[(\d+)A`)

func lastFrame(t *testing.T, output string) []string {
	frames := frame.FindAllStringSubmatch(output, -1)
	require.NotEmpty(t, frames)
	match := frames[len(frames)-1]
	lines := strings.Split(match[1], "\n")
	require.Equal(t, fmt.Sprint(len(lines)), match[2], "the cursor returns to where the frame began")
	return lines
}

func TestATerminalGetsBarsAndACountdown(t *testing.T) {
	output := watch(t, screen(120, 24), func(view *live.View) {
		view.Update(rolling("web", 1))
		view.Print("[eu-1] applied")
		time.Sleep(5 * time.Second)
	})
	assert.Equal(t, []string{"Rollout, 5s", "• deployment/web  ███▒▒▒░░░░░░  Rolling  9m55s left  1 of 4 available"}, lastFrame(t, output))
	assert.Equal(t, 1, strings.Count(output, "[eu-1] applied\n"))
	assert.True(t, strings.HasSuffix(output, "\x1b[J\r"), "the table is erased at the end")
	assert.NotRegexp(t, `\x1b\[\d*m`, output, "no colour was asked for")
}

func TestTheTableFitsAnyScreenAndShowsFailuresFirst(t *testing.T) {
	for _, size := range [][2]int{{200, 50}, {80, 24}, {40, 10}, {20, 6}, {1, 1}} {
		lines := lastFrame(t, watch(t, screen(size[0], size[1]), func(view *live.View) {
			for i := range 2000 {
				update := rolling(fmt.Sprint("a-very-long-name-of-a-workload-", i), 1)
				if i == 1500 {
					update.Target.Outcome = result.Failed
				}
				view.Update(update)
			}
			time.Sleep(time.Second)
		}))
		assert.Less(t, len(lines), max(size[1], 3))
		if size[0] >= 40 {
			assert.Contains(t, lines[1], "Failed")
			assert.Contains(t, lines[len(lines)-1], "more")
			for _, line := range lines {
				assert.LessOrEqual(t, utf8.RuneCountInString(line), size[0], line)
			}
		}
	}
}

func TestANarrowScreenKeepsTheFault(t *testing.T) {
	lines := lastFrame(t, watch(t, screen(50, 24), func(view *live.View) {
		update := rolling("web", 0)
		update.Target.Message = "1 of 3 updated, 0 of them available, 3 old; ErrImagePull"
		view.Update(update)
		time.Sleep(time.Second)
	}))
	assert.Equal(t, "    1 of 3 updated, 0 of them avai…d; ErrImagePull", lines[2])
}

func TestAReaderThatStopsCostsLinesButNeverBlocks(t *testing.T) {
	reader, writer := io.Pipe()
	stream := sink.NewStream(writer)
	view := live.New(stream, nil)
	for range 10_000 {
		view.Print(strings.Repeat("x", 1000))
	}
	view.Close()
	go func() { writer.CloseWithError(stream.Flush(sink.Timeout{Idle: time.Minute})) }()
	log, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Less(t, len(log), 5<<20)
	assert.Regexp(t, `\(\d+ lines dropped while nothing read this output\)\n$`, string(log[len(log)-100:]))
}
