package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	crashing = `containerStatuses: [{name: app, restartCount: 4, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3}}}]`
	unready  = `phase: Running, containerStatuses: [{name: app, state: {running: {}}}]`
	ready    = `phase: Running, conditions: [{type: Ready, status: "True"}], containerStatuses: [{name: app, ready: true, state: {running: {}}}]`
)

func template(image, variables string) string {
	return fmt.Sprintf(`{spec: {containers: [{name: app, image: "%s", readinessProbe: {}, env: [%s]}]}}`, image, variables)
}

const password = "{name: DB_PASSWORD, value: hunter2-hunter2}"

func deploymentIs(replicas, available int, template string) string {
	return fmt.Sprintf(`{metadata: {name: web, uid: web, annotations: {deployment.kubernetes.io/revision: "2"}},
spec: {replicas: %d, selector: {matchLabels: {app: web}}, template: %s},
status: {replicas: %[1]d, updatedReplicas: %[1]d, availableReplicas: %[3]d}}`, replicas, template, available)
}

func replicaSetIs(revision int, template string) string {
	return fmt.Sprintf(`{metadata: {name: web-v%d, labels: {app: web}, annotations: {deployment.kubernetes.io/revision: "%[1]d"},
creationTimestamp: "2026-01-01T11:5%[1]d:00Z", ownerReferences: [{uid: web, controller: true}]}, spec: {template: %s}}`, revision, template)
}

func podIs(name string, revision int, status string) string {
	return fmt.Sprintf(`{metadata: {name: %s, uid: %[1]s, labels: {app: web}, creationTimestamp: "2026-01-01T12:00:00Z",
ownerReferences: [{name: web-v%d, controller: true}]},
spec: {nodeName: a, containers: [{name: app, readinessProbe: {}, env: [{name: INJECTED_TOKEN, value: from-a-webhook}]}]}, status: {%s}}`, name, revision, status)
}

// updating is a Deployment on its way from web:1 to web:2.
func updating(t *testing.T, replicas int) *run {
	r := newRun(t, workload.Target{Resource: kube.Deployments, Kind: "Deployment", Namespace: "shop", Name: "web"})
	r.put("replicasets", replicaSetIs(1, template("web:1", password)), replicaSetIs(2, template("web:2", password)))
	return r.put("deployments", deploymentIs(replicas, 0, template("web:2", password)))
}

func TestACrashIsShownAtOnceWithItsLogAndWhatChanged(t *testing.T) {
	r := updating(t, 1).start()
	r.logs["new"] = "panic: no database"
	shown := r.put("pods", podIs("new", 2, crashing)).pass(100 * time.Millisecond).shown("web")

	require.Len(t, shown.Target.Causes, 1)
	assert.Equal(t, 3, *shown.Target.Causes[0].ExitCode)
	assert.Equal(t, "panic: no database", shown.Target.Causes[0].LogTail)
	assert.Equal(t, []result.Change{{Field: "containers[app].image", From: "web:1", To: "web:2"}}, shown.Target.Changes)
	assert.Equal(t, "staging", shown.Connection.Context)
	assert.Subset(t, r.variables, []engine.Variable{{Name: "DB_PASSWORD", Value: "hunter2-hunter2"}, {Name: "INJECTED_TOKEN", Value: "from-a-webhook"}})
	assert.InDelta(t, 180, r.result().DurationSeconds, 1, "showing it changes no verdict")
}

func TestAFailingProbeIsShownFromItsEventWithoutALog(t *testing.T) {
	r := updating(t, 1).put("pods", podIs("new", 2, unready)).start().pass(3 * time.Second)
	assert.Empty(t, r.shown("web").Target.Causes, "a pod that is merely starting is no cause")

	r.put("events", `{metadata: {name: e}, type: Warning, reason: Unhealthy, message: "Readiness probe failed: 503", involvedObject: {uid: new}}`)
	causes := r.pass(100 * time.Millisecond).shown("web").Target.Causes
	require.Len(t, causes, 1)
	assert.Equal(t, "ReadinessProbeFailed", causes[0].Reason)

	got := r.put("pods", podIs("new", 2, ready)).put("deployments", deploymentIs(1, 1, template("web:2", password))).result()
	assert.Equal(t, result.Succeeded, got.Outcome)
	assert.Empty(t, got.Targets[0].Causes)
	assert.Zero(t, r.count("fetch log"))
}

func TestRequestsForEventsAndLogsDoNotGrowWithThePods(t *testing.T) {
	requests := func(pods int) int {
		r := updating(t, pods).start()
		for i := range pods {
			r.logs[fmt.Sprint("new-", i)] = "panic"
			r.put("pods", podIs(fmt.Sprintf("new-%d", i), 2, crashing)).pass(10 * time.Millisecond)
		}
		assert.Equal(t, pods, r.result().Targets[0].Causes[0].Count)
		return r.count("fetch log") + r.count("fetch events") + r.count("follow events")
	}
	assert.Equal(t, requests(5), requests(500))
}

// crowd starts a run of Deployments that are all like the one of [updating]. It returns their names, and a function
// that writes the new pod of one of them.
func crowd(t *testing.T, size int) (*run, []string, func(name, status string)) {
	r := newRun(t)
	var names []string
	for i := range size {
		name := fmt.Sprint("app", i)
		names = append(names, name)
		r.settings.Targets = append(r.settings.Targets, workload.Target{Resource: kube.Deployments, Kind: "Deployment", Namespace: "shop", Name: name})
		r.put("replicasets", strings.ReplaceAll(replicaSetIs(2, template("web:2", "")), "web", name))
		r.put("deployments", strings.ReplaceAll(deploymentIs(2, 0, template("web:2", "")), "web", name))
	}
	putPod := func(name, status string) {
		r.put("pods", strings.ReplaceAll(podIs("web-new", 2, status), "web", name))
	}
	return r.start().pass(time.Minute), names, putPod
}

func TestManyTargetsWhosePodsAreReadyAtOnceWatchNoEvents(t *testing.T) {
	r, names, putPod := crowd(t, 50)
	for _, name := range names {
		putPod(name, unready)
		r.pass(100 * time.Millisecond)
		putPod(name, ready)
	}
	assert.Zero(t, r.pass(5*time.Second).count("follow events"))
}

func TestManyTargetsTakeTurnsToWatchEvents(t *testing.T) {
	r, names, putPod := crowd(t, 50)
	for _, name := range names {
		putPod(name, unready)
	}
	watched := map[kube.Query]bool{}
	for _, name := range names {
		r.pass(2 * time.Second)
		open := slices.DeleteFunc(slices.Clone(r.followed), func(q kube.Query) bool { return q.Resource != kube.Events })
		assert.LessOrEqual(t, len(open), 20)
		for _, q := range open {
			watched[q] = true
		}
		putPod(name, ready)
	}
	assert.Len(t, watched, len(names), "each target had its turn")
}

func TestNoLogIsReadWithZeroLogLines(t *testing.T) {
	r := updating(t, 1)
	r.settings.LogLines = 0
	const withMessage = `containerStatuses: [{name: app, restartCount: 4, state: {terminated: {exitCode: 3, message: "from the log"}}}]`
	got := r.put("pods", podIs("new", 2, withMessage)).start().result()
	assert.Zero(t, r.count("fetch log"))
	assert.NotContains(t, fmt.Sprint(got), "from the log")
}

func TestATimeoutDrawsNoCauseFromAViewThatIsKnownToBeOld(t *testing.T) {
	stale := func() *run {
		r := updating(t, 1).put("pods", podIs("new", 2, unready))
		r.settings.Timeout = minute
		return r.start().input(behind(true)).pass(minute)
	}
	assert.Equal(t, result.ReasonTimeout, stale().result().Targets[0].Causes[0].Reason)

	caughtUp := stale().put("pods", podIs("new", 2, crashing)).input(behind(false)).result()
	assert.Equal(t, result.TimedOut, caughtUp.Outcome)
	assert.Equal(t, result.ReasonCrashLoopBackOff, caughtUp.Targets[0].Causes[0].Reason)
}

func TestATargetShowsItsFaultAlthoughAnotherDecidedTheRun(t *testing.T) {
	r := updating(t, 1).put("pods", podIs("new", 2, crashing)).put("widgets", widgetIs("api", "Rolling"))
	r.settings.Targets = append(r.settings.Targets, widget("api"))
	got := r.start().pass(minute).put("widgets", widgetIs("api", "Failed")).result()
	assert.Equal(t, result.Progressing, got.Targets[0].Outcome)
	assert.Equal(t, result.ReasonCrashLoopBackOff, got.Targets[0].Reason)
}

func TestAScaleToZeroKeepsTheCausesSeenSoFar(t *testing.T) {
	r := updating(t, 1).put("pods", podIs("new", 2, crashing))
	r.logs["new"] = "panic"
	r.start().pass(minute)
	clear(r.logs)
	got := r.remove("pods", "new").pass(time.Second).put("deployments", deploymentIs(0, 0, template("web:2", password))).result()
	assert.Equal(t, result.ReasonScaledToZero, got.Reason)
	assert.Equal(t, "panic", got.Targets[0].Causes[0].LogTail)
}

func TestSupersededNamesWhatDiffersAndOffersNoRollback(t *testing.T) {
	r := updating(t, 1).put("pods", podIs("old", 1, ready)).start()
	got := r.put("deployments", deploymentIs(1, 0, template("web:2", password+", {name: API_KEY, value: sesame}"))).result()
	assert.Equal(t, "deployment/web in shop: another change replaced revision 2; it differs in containers[app].env[API_KEY]", got.Message)
	assert.Empty(t, got.Targets[0].Remedies)
}

func TestTheRevisionThatServedIsRememberedAfterItsPodsHaveGone(t *testing.T) {
	r := updating(t, 1).put("pods", podIs("old", 1, ready))
	r.settings.Stages = engine.Plan(true, false, 0)
	r.start().put("pods", podIs("new", 2, ready)).remove("pods", "old").put("deployments", deploymentIs(1, 1, template("web:2", password)))
	got := r.pass(minute).measure(result.PhaseFailed).result()
	want := result.Remedy{Action: result.RemedyRollback, ToRevision: "1", Command: "kubectl rollout undo deployment/web --to-revision=1 -n shop --context staging"}
	assert.Equal(t, []result.Remedy{want}, got.Targets[0].Remedies)
	assert.Equal(t, want.Command, got.Targets[0].RollbackCommand)
}

func TestNoRollbackIsOfferedToARevisionThatWasNotSeenToServe(t *testing.T) {
	r := updating(t, 1).put("pods", podIs("new", 2, ready)).put("deployments", deploymentIs(1, 1, template("web:2", password)))
	r.settings.Stages = engine.Plan(true, false, 0)
	target := r.start().measure(result.PhaseFailed).result().Targets[0]
	assert.Empty(t, target.Remedies)
	assert.Contains(t, target.NoRollbackReason, "known to have served")
}

func TestACrashLoopWaitsForTheJobBesideIt(t *testing.T) {
	const job = `{metadata: {name: migrate, uid: j}, spec: {selector: {matchLabels: {job: j}}}, status: {active: 1, conditions: [%s]}}`
	r := updating(t, 1).put("pods", podIs("new", 2, crashing)).put("jobs", fmt.Sprintf(job, ""))
	r.settings.Targets = append(r.settings.Targets, workload.Target{Resource: kube.Jobs, Kind: "Job", Namespace: "shop", Name: "migrate"})
	got := r.start().pass(5*minute).put("jobs", fmt.Sprintf(job, `{type: Complete, status: "True"}`)).result()
	assert.Equal(t, result.ReasonCrashLoopBackOff, got.Reason)
	assert.InDelta(t, (8 * minute).Seconds(), got.DurationSeconds, 1)
}

func TestLogsAreStreamedForAFewPodsUntilTheyAreReady(t *testing.T) {
	r := updating(t, 50)
	r.settings.StreamLogs = true
	r.put("pods", podIs("old", 1, unready))
	for i := range 50 {
		r.put("pods", podIs(fmt.Sprintf("new-%02d", i), 2, unready))
	}
	r.start().pass(time.Second)
	assert.Equal(t, 10, r.count("stream log/new-"))
	assert.Zero(t, r.count("stream log/old"))
	assert.True(t, slices.ContainsFunc(r.updates, func(u result.Update) bool { return strings.Contains(u.Note, "left out") }))

	r.put("pods", podIs("new-00", 2, ready)).pass(time.Second)
	assert.Equal(t, []string{"stop log/new-00", "stream log/new-10"}, slices.DeleteFunc(r.requests, func(line string) bool {
		return line != "stop log/new-00" && line != "stream log/new-10"
	}))
}
