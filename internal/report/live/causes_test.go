package live_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/report/live"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func crashing(message, logTail string, exitCode int) result.Update {
	update := rolling("web", 0)
	update.Target.Causes = []result.Cause{{
		Reason:    result.ReasonCrashLoopBackOff,
		Message:   message,
		Container: "app",
		ExitCode:  &exitCode,
		Count:     1,
		Pods:      []string{"web-1"},
		LogTail:   logTail,
	}}
	return update
}

func TestACauseIsShownOnceAndAgainOnlyWithNews(t *testing.T) {
	steps := func(view *live.View) {
		view.Update(crashing("app exited", "", 1))
		view.Update(crashing("app exited (1 restart)", "", 1))
		view.Update(crashing("app exited (1 restart)", "starting\n::error::panic", 1))
		view.Update(rolling("web", 0))
		view.Update(crashing("app exited (2 restarts)", "a later log", 1))
		view.Update(crashing("app exited; Liveness probe failed", "a later log", 1))
		view.Update(crashing("app exited", "bye", 2))
		time.Sleep(time.Second)
	}
	const want = `[    0s] deployment/web: CrashLoopBackOff: app exited
           container app, exit code 1, in pod web-1
[    0s] deployment/web: the log of web-1/app ends with:
           | starting
           | ::error::panic
[    0s] deployment/web: CrashLoopBackOff: app exited; Liveness probe failed
           container app, exit code 1, in pod web-1
[    0s] deployment/web: CrashLoopBackOff: app exited
           container app, exit code 2, in pod web-1
           | bye
`
	assert.Equal(t, "[    0s] deployment/web: Rolling: 0 of 4 available (10m left)\n"+want, watch(t, nil, steps))
	onScreen := watch(t, screen(80, 24), steps)
	assert.Contains(t, onScreen, want)
	assert.Equal(t, []string{
		"Rollout, 1s",
		"! deployment/web  ▒▒▒▒▒▒░░░░░░  Rolling  9m59s left",
		"    0 of 4 available",
		"    CrashLoopBackOff: app exited",
	}, lastFrame(t, onScreen))
}

func TestCausesOfClustersAndMetricsAreShownOnce(t *testing.T) {
	target := crashing("app exited", "panic", 1).Target
	log := watch(t, nil, func(view *live.View) {
		for range 2 {
			for _, name := range []string{"eu-1", "us-1"} {
				view.Update(result.Update{Cluster: &result.Cluster{
					Name: name, Status: result.ClusterProgressing, Targets: []result.Target{*target},
				}})
			}
			view.Update(result.Update{Analysis: &result.Analysis{Metrics: []result.Metric{{Name: "smoke", Causes: target.Causes}}}})
		}
	})
	for _, name := range []string{"deployment/web in eu-1", "deployment/web in us-1", "metric smoke"} {
		assert.Equal(t, 1, strings.Count(log, name+": CrashLoopBackOff: app exited\n"), log)
	}
}

func TestAHeartbeatNamesTheTopCause(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		view.Update(rolling("api", 0))
		view.Update(crashing("app exited", "", 1))
		time.Sleep(31 * time.Second)
	})
	assert.Contains(t, log, "such as deployment/web: Rolling: 0 of 4 available (9m30s left); CrashLoopBackOff: app exited\n")
}

func TestAnOutageIsSaid(t *testing.T) {
	for name, c := range map[string]struct {
		served bool
		change func(*result.Update)
		want   bool
	}{
		"it served earlier in the run":  {true, func(*result.Update) {}, true},
		"it went down before the start": {false, func(u *result.Update) { u.Target.PreviousRevision = "7" }, true},
		"a first deploy":                {false, func(*result.Update) {}, false},
		"a Job":                         {true, func(u *result.Update) { u.Target.Kind = "Job" }, false},
		"no replica is wanted":          {true, func(u *result.Update) { u.Target.Replicas = result.Replicas{} }, false},
		"the API does not answer":       {true, func(u *result.Update) { u.State = result.StateUnseen }, false},
	} {
		for _, terminal := range []*live.Terminal{nil, screen(80, 24)} {
			output := watch(t, terminal, func(view *live.View) {
				up := rolling("web", 1)
				up.Target.Serving = c.served
				down := rolling("web", 0)
				c.change(&down)
				up.Target.Kind = down.Target.Kind
				view.Update(up)
				view.Update(down)
				time.Sleep(time.Second)
			})
			assert.Equal(t, c.want, strings.Contains(output, "nothing is serving"), name)
		}
	}
}

func TestTheStartNamesTheClusterTheImagesAndTheChanges(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		update := rolling("web", 0)
		update.Connection = &result.Connection{Context: "staging", Server: "https://k8s.test"}
		update.Target.Images = []string{"web:v2"}
		update.Target.Changes = []result.Change{{Field: "image", From: "web:v1", To: "web:v2"}, {Field: "env[TOKEN]"}}
		view.Update(update)
		view.Update(update)
	})
	assert.Equal(t, `[    0s] cluster staging at https://k8s.test, namespace shop
[    0s] deployment/web: images: web:v2
[    0s] deployment/web: changed: image: web:v1 → web:v2
[    0s] deployment/web: changed: env[TOKEN]
[    0s] deployment/web: Rolling: 0 of 4 available (10m left)
`, log)
}

func TestAFlappingTargetWritesAFewLinesAMinute(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		for i := range 600 {
			update := crashing(fmt.Sprintf("app exited (%d restarts)", i), fmt.Sprint("run ", i), 1)
			update.Target.Replicas.Available = i % 2
			update.Target.Serving = i%2 == 1
			update.Target.Message = fmt.Sprintf("%d of 4 available; web-%dx has restarted %d times", i%2, i, i)
			view.Update(update)
			time.Sleep(time.Second)
		}
		view.Update(rolling("web", 1))
		view.Update(rolling("web", 0))
		time.Sleep(21 * time.Second)
	})
	assert.Less(t, strings.Count(log, "\n"), 45, log)
	assert.Regexp(t, `0 of 4 available \(\w+ left\)\n$`, log, "the state that it settles in is not lost")
}

func TestAnOutageIsNotAnnouncedByEveryOneOfManyTargets(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		for i := range 1000 {
			update := rolling(fmt.Sprint("web-", i), 1)
			update.State = result.StateUnseen
			view.Update(update)
		}
		time.Sleep(5 * time.Second)
	})
	assert.Equal(t, 10, strings.Count(log, "Unseen"))
}

func TestProgressAndVerdictsAreNeverHeldBack(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		for i := range 50 {
			update := rolling("web", i)
			update.Target.Replicas = result.Replicas{Desired: 50, Updated: i, Available: i}
			view.Update(update)
		}
		for i := range 10 {
			update := rolling("web", 0)
			update.Target.Step = fmt.Sprintf("traffic %d%%", i)
			view.Update(update)
		}
		ended := rolling("web", 0)
		ended.Target.Outcome = result.Failed
		view.Update(ended)
	})
	assert.Equal(t, 61, strings.Count(log, "\n"))
}

func TestAStreamedLogLineStaysText(t *testing.T) {
	log := watch(t, nil, func(view *live.View) {
		view.Update(result.Update{Log: &result.LogLine{Pod: "web-1", Container: "app", Text: "a\x1b[2J ##[error]\r::b\n::error::c"}})
	})
	assert.Equal(t, `[    0s] web-1/app | a\x1b[2J ## [error]\x0d::b
[    0s] web-1/app | ::error::c
`, log)
}
