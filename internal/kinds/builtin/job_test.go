package builtin_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestWhenAJobsWorkIsRunning(t *testing.T) {
	const (
		running = "running: {}"
		done    = "terminated: {exitCode: 0}"
		failed  = "terminated: {exitCode: 3}"
		noImage = "waiting: {reason: ImagePullBackOff}"
	)
	for _, c := range []struct {
		name, first, second, annotated string
		want                           result.Outcome
	}{
		{"both run", running, running, "", result.Progressing},
		{"the first has ended", done, running, "", result.DeadlineExceeded},
		{"the second has ended", running, done, "", result.DeadlineExceeded},
		{"the annotation names the one that runs", running, done, "first", result.Progressing},
		{"the annotation names the one that has ended", running, done, "second", result.DeadlineExceeded},
		{"one has failed", running, failed, "", result.Failed},
		{"one has failed, and the annotation names the other", running, failed, "first", result.Failed},
		{"one has no image", running, noImage, "", result.Failed},
	} {
		t.Run(c.name, func(t *testing.T) {
			view := withPods(t, webPod("a", "web", "", "",
				fmt.Sprintf("containerStatuses: [{name: first, state: {%s}}, {name: second, state: {%s}}]", c.first, c.second)))
			spec := fmt.Sprintf(`template: {metadata: {annotations: {kubectl.kubernetes.io/default-container: %q}},
  spec: {containers: [{name: first}, {name: second}]}}`, c.annotated)
			assert.Equal(t, c.want, outcomeOf(readWeb(t, view, "Job", spec, "active: 1")))
		})
	}
	t.Run("an init container runs", func(t *testing.T) {
		view := withPods(t, webPod("a", "web", "", "", "initContainerStatuses: [{name: dump, state: {running: {}}}]"))
		assert.Equal(t, result.DeadlineExceeded, outcomeOf(readWeb(t, view, "Job", "", "active: 1")))
		named := "template: {metadata: {annotations: {kubectl.kubernetes.io/default-container: dump}}}"
		assert.Equal(t, result.Progressing, outcomeOf(readWeb(t, view, "Job", named, "active: 1")))
	})
	t.Run("its node is dead", func(t *testing.T) {
		view := withPods(t, webPod("a", "web", "", "", runningStatus+`, conditions: [{type: DisruptionTarget, status: "True"}]`))
		assert.Equal(t, result.DeadlineExceeded, outcomeOf(readWeb(t, view, "Job", "", "active: 1")))
	})
	t.Run("its pods are in another cluster, as under MultiKueue", func(t *testing.T) {
		assert.Equal(t, result.Progressing, outcomeOf(readWeb(t, withPods(t), "Job", "", "active: 1, ready: 1")))
		assert.Equal(t, result.DeadlineExceeded, outcomeOf(readWeb(t, withPods(t), "Job", "", "active: 1")))
	})
	t.Run("pods cannot be read", func(t *testing.T) {
		assert.Equal(t, result.Progressing, outcomeOf(readWeb(t, without("pods"), "Job", "", "active: 1, ready: 1")))
		assert.Equal(t, result.DeadlineExceeded, outcomeOf(readWeb(t, without("pods"), "Job", "", "active: 1")))
	})
}

func TestOnlyRestartsThatCountTowardsTheBackoffLimitAreProgress(t *testing.T) {
	// The sidecar restarts every five minutes, which is the kubelet's longest back-off.
	outcomeAfterAnHour := func(restartPolicy, work string) result.Outcome {
		tracker := progress.New(progress.DefaultPolicy(), progress.Start{})
		for restarts := range 13 {
			view := withPods(t, webPod("a", "web", "", "initContainers: [{name: proxy, restartPolicy: Always}], restartPolicy: "+restartPolicy,
				fmt.Sprintf(`containerStatuses: [{name: app, state: {%s}}],
  initContainerStatuses: [{name: proxy, restartCount: %d, state: {waiting: {reason: CrashLoopBackOff}}}]`, work, restarts)))
			status := tracker.Observe(time.Duration(restarts)*5*time.Minute, &readWeb(t, view, "Job", "", "active: 1").Snapshot)
			if status.Outcome != result.Progressing {
				return status.Outcome
			}
		}
		return result.Progressing
	}
	const held = "waiting: {reason: PodInitializing}"
	assert.Equal(t, result.DeadlineExceeded, outcomeAfterAnHour("Never", held), "nothing else would ever end it")
	assert.Equal(t, result.Progressing, outcomeAfterAnHour("Never", "running: {}"))
	assert.Equal(t, result.Progressing, outcomeAfterAnHour("OnFailure", held))
}

func TestAJobsBackOff(t *testing.T) {
	assert.Equal(t, 40*time.Second, readWeb(t, withPods(t), "Job", "", "failed: 3").BackOff)
	assert.Equal(t, 10*time.Minute, readWeb(t, withPods(t), "Job", "", "failed: 300").BackOff)
	ignored := withPods(t, webPod("a", "web", "", "", "phase: Failed"), webPod("b", "web", "", "", "phase: Failed"))
	assert.Equal(t, 20*time.Second, readWeb(t, ignored, "Job", "", "").BackOff, "podFailurePolicy keeps failures out of the status")
}

func TestARemovedJobIsJudgedByItsOwnEvents(t *testing.T) {
	event := func(uid, at, kind, reason string) string {
		return fmt.Sprintf(`{metadata: {name: "%s%s"}, involvedObject: {uid: %[1]s}, lastTimestamp: "2026-01-01T%[2]sZ", type: %s, reason: %s}`, uid, at, kind, reason)
	}
	read := func(uid string, events ...string) *workload.Reading {
		events = append(events, event("earlier", "11:00:00", "Normal", "Completed"))
		reading, err := builtin.ReadRemovedJob(new(workloadtest.View).Add(t, "events", events...), workload.Target{Name: "web"}, uid)
		require.NoError(t, err)
		return reading
	}
	assert.Equal(t, progress.Complete, read("").Phase)
	assert.Equal(t, progress.Failed, read("", event("later", "11:30:00", "Warning", "BackoffLimitExceeded")).Phase)
	assert.Nil(t, read("", event("later", "11:30:00", "Normal", "SuccessfulCreate")), "the later one was deleted before it ended")
	assert.Nil(t, read("later"))
}

func TestAPodWhoseImageWasEditedDoesNotPassOnItsOldContainer(t *testing.T) {
	confirmFor := func(running string) time.Duration {
		reading, err := builtin.ReadPod(new(workloadtest.View), workloadtest.Object(t, `
metadata: {name: web, generation: 2}
spec: {restartPolicy: Always, terminationGracePeriodSeconds: 30, containers: [{name: app, image: "web:2"}]}
status: {`+readyStatus+`, containerStatuses: [{name: app, image: "`+running+`", state: {running: {}}}]}`))
		require.NoError(t, err)
		return reading.ConfirmFor
	}
	assert.Greater(t, confirmFor("docker.io/library/web:1"), 30*time.Second)
	assert.Zero(t, confirmFor("docker.io/library/web:2"))
}

func TestAContainersLastRun(t *testing.T) {
	lastRun := func(rest string) time.Duration {
		status := `containerStatuses: [{name: app, restartCount: 2, state: {running: {startedAt: "2026-01-01T11:02:00Z"}}, ` + rest + `}]`
		return readWeb(t, withPods(t, webPod("a", "web", "", "", status)), "Job", "", "").Pods.Get("a").Containers[0].LastRun
	}
	assert.Equal(t, 2*time.Second, lastRun(`lastState: {terminated: {startedAt: "2026-01-01T11:01:00Z", finishedAt: "2026-01-01T11:01:02Z"}}`))
	assert.Equal(t, time.Minute, lastRun(""), "with no last state, the average")
	assert.Zero(t, lastRun(`lastState: {terminated: {startedAt: "1970-01-01T00:00:00Z", finishedAt: "2026-01-01T11:01:02Z"}}`), "it never started")
}
