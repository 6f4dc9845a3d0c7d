package diagnose_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/diagnose"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	backOff      = `state: {waiting: {reason: CrashLoopBackOff}}, restartCount: 4`
	runningAgain = `state: {running: {startedAt: "2026-01-01T11:59:58Z"}}, restartCount: 4`
	recovered    = `state: {running: {startedAt: "2026-01-01T11:50:00Z"}}, restartCount: 1, lastState: {terminated: {exitCode: 1}}`
	twoSeconds   = `startedAt: "2026-01-01T11:59:00Z", finishedAt: "2026-01-01T11:59:02Z"`
)

func app(status string) string { return "containerStatuses: [{name: app, " + status + "}]" }

func withPods(t *testing.T, reading workload.Reading, pods ...string) *workload.Reading {
	t.Helper()
	reading.Pods = &progress.PodSet{}
	for _, text := range pods {
		pod, err := workloadtest.Object(t, text).Pod()
		require.NoError(t, err)
		reading.Pods.Put(workload.DescribePod(pod))
	}
	return &reading
}

// subjectOf has one pod for each status, created two seconds ago.
func subjectOf(t *testing.T, reading workload.Reading, statuses ...string) diagnose.Subject {
	t.Helper()
	const pod = `{metadata: {name: web-%d, creationTimestamp: "2026-01-01T11:59:58Z"}, status: {%s}, spec: {
  containers: [{name: app, resources: {limits: {memory: 64Mi}}}], volumes: [{name: data, persistentVolumeClaim: {claimName: uploads}}]}}`
	var pods []string
	for i, status := range statuses {
		pods = append(pods, fmt.Sprintf(pod, i, status))
	}
	return diagnose.Subject{Owner: workloadtest.Object(t, "metadata: {name: web}"), Reading: withPods(t, reading, pods...), LogLines: 20}
}

func causesOf(t *testing.T, view *workloadtest.View, reading workload.Reading, statuses ...string) []result.Cause {
	t.Helper()
	return diagnose.Causes(view, subjectOf(t, reading, statuses...))
}

func TestEachFaultIsNamed(t *testing.T) {
	for _, c := range []struct{ name, status, event, reason, message, log string }{
		{"crash in back-off", app(backOff + ", lastState: {terminated: {exitCode: 1, " + twoSeconds + "}}"), "",
			"CrashLoopBackOff", "container app exited with code 1 after 2s (4 restarts)", "earlier run"},
		{"crash just now, and restarted since", app("restartCount: 4, state: {terminated: {exitCode: 1}}"), "", "CrashLoopBackOff", "code 1", "earlier run"},
		{"clean exits in a loop", app(runningAgain + ", ready: true, lastState: {terminated: {exitCode: 0, reason: Completed}}"), "", "CrashLoopBackOff", "code 0", "earlier run"},
		{"liveness with no last state", app(runningAgain + ", ready: true"), "reason: Unhealthy, message: 'Liveness probe failed: 500'", "LivenessProbeFailed", "500", "earlier run"},
		{"a crash that also fails its probe", app(backOff + ", lastState: {terminated: {exitCode: 3}}"), "reason: Unhealthy, message: 'Liveness probe failed: refused'", "CrashLoopBackOff", "code 3", "earlier run"},
		{"out of memory", app(backOff + ", lastState: {terminated: {exitCode: 137, reason: OOMKilled}}"), "", "OOMKilled", "limit 64Mi", "earlier run"},
		{"command not found", app(backOff + `, lastState: {terminated: {exitCode: 128, reason: StartError, message: 'runc: unable to start container process: exec: no such file: unknown'}}`), "",
			"StartError", "exit code 128: exec: no such file", ""},
		{"init container", "initContainerStatuses: [{name: migrate, " + backOff + ", lastState: {terminated: {exitCode: 2}}}], " + app("state: {waiting: {reason: PodInitializing}}"), "",
			"CrashLoopBackOff", "init container migrate exited with code 2", "earlier run"},
		{"image missing", app("image: web:9, state: {waiting: {reason: ErrImagePull, message: back-off}}"), "reason: Failed, message: 'Failed to pull image: not found'", "ImagePullBackOff", "not found", ""},
		{"image refused", app("image: web:9, state: {waiting: {reason: ErrImagePull}}"),
			`reason: Failed, message: 'Failed to pull image "web:9": rpc error: code = Unknown desc = failed to pull and unpack image "x/web:9": failed to resolve reference "x/web:9": 401'`,
			"ImagePullBackOff", `container app: Failed to pull image "web:9": 401`, ""},
		{"missing Secret", app("state: {waiting: {reason: CreateContainerConfigError, message: secret db not found}}"), "", "CreateContainerConfigError", "secret db", ""},
		{"missing volume", app("state: {waiting: {reason: ContainerCreating}}"), "reason: FailedMount, message: configmap settings not found", "FailedMount", "settings", ""},
		{"readiness", "phase: Running, " + app("state: {running: {}}"), "reason: Unhealthy, message: 'Readiness probe failed: 503'", "ReadinessProbeFailed", "503", "this run"},
		{"readiness, long after one restart", "phase: Running, " + app(recovered), "reason: Unhealthy, message: 'Readiness probe failed: 503'", "ReadinessProbeFailed", "503", "this run"},
		{"well again after one restart", app(recovered + ", ready: true"), "", "Restarted", "(1 restart)", "earlier run"},
		{"unschedulable", `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: no room}]`, "", "Unschedulable", "no room", ""},
		{"an unbound claim", `conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: pod has unbound immediate PersistentVolumeClaims}]`,
			`type: Warning, reason: ProvisioningFailed, involvedObject: {kind: PersistentVolumeClaim, name: uploads}, message: 'storageclass "gp33" not found'`,
			"UnboundClaim", `claim uploads is not bound: storageclass "gp33" not found`, ""},
		{"a volume on another node", app("state: {waiting: {reason: ContainerCreating}}"), "reason: FailedAttachVolume, message: Multi-Attach error for volume a", "MultiAttach", "volume a", ""},
		{"a termination message", app(backOff + ", lastState: {terminated: {exitCode: 1, message: bad settings}}"), "", "CrashLoopBackOff", "code 1 (4 restarts)", "earlier run\nbad settings"},
		{"evicted", "phase: Failed, reason: Evicted, message: low on disk", "", "Evicted", "disk", ""},
	} {
		t.Run(c.name, func(t *testing.T) {
			view := &workloadtest.View{Logs: map[string]string{"web-0": "this run", "web-0/previous": "earlier run"}}
			view.Add(t, "events", "{metadata: {name: a}, reason: MissingClusterDNS}")
			if c.event != "" {
				view.Add(t, "events", "{metadata: {name: b}, "+c.event+"}")
			}
			causes := causesOf(t, view, workload.Reading{}, c.status)
			require.NotEmpty(t, causes)
			assert.Equal(t, c.reason, causes[0].Reason)
			assert.Contains(t, causes[0].Message, c.message)
			assert.Equal(t, c.log, causes[0].LogTail)
		})
	}
}

func TestCausesAreGroupedAndOrdered(t *testing.T) {
	statuses := []string{"phase: Failed, reason: Evicted", app(backOff), `conditions: [{type: Ready, status: "True"}]`}
	for i := range 30 {
		statuses = append(statuses, app("state: {waiting: {reason: "+[]string{"ErrImagePull", "ImagePullBackOff"}[i%2]+"}}"))
	}
	quota := workload.Reading{Snapshot: progress.Snapshot{Fault: &progress.Fault{Reason: "FailedCreate"}}}
	var got []string
	for _, cause := range causesOf(t, &workloadtest.View{}, quota, statuses...) {
		got = append(got, fmt.Sprint(cause.Reason, " ", cause.Count, " ", len(cause.Pods)))
	}
	assert.Equal(t, []string{"FailedCreate 1 0", "ImagePullBackOff 30 10", "CrashLoopBackOff 1 1", "Evicted 1 1"}, got)
}

func TestTheKubeletsApologyIsNotALog(t *testing.T) {
	view := &workloadtest.View{Logs: map[string]string{"web-0": "panic", "web-0/previous": "unable to retrieve container logs for containerd://1"}}
	assert.Equal(t, "panic", causesOf(t, view, workload.Reading{}, app(backOff))[0].LogTail)
}

func TestAQuotaThatASoundPodWouldFreeComesSecond(t *testing.T) {
	causes := causesOf(t, &workloadtest.View{}, workload.Reading{Snapshot: progress.Snapshot{
		Fault:    &progress.Fault{Kind: progress.FaultQuota, Reason: "FailedCreate"},
		Replicas: result.Replicas{Desired: 2, Updated: 1, Old: 1}, Counts: &progress.Counts{},
	}}, app(backOff))
	require.Len(t, causes, 2)
	assert.Equal(t, "CrashLoopBackOff", causes[0].Reason)
}

func TestAContainerThatWasToldToStopDidNotCrash(t *testing.T) {
	causes := func(pod string) []result.Cause {
		return diagnose.Causes(&workloadtest.View{}, diagnose.Subject{Reading: withPods(t, workload.Reading{}, pod)})
	}
	const stopped = "state: {terminated: {exitCode: 143}}"
	assert.Empty(t, causes(`{metadata: {deletionTimestamp: "2026-01-01T11:00:00Z"}, spec: {restartPolicy: Always}, status: {phase: Failed, `+app(stopped)+`}}`))

	job := causes(`{metadata: {name: web}, spec: {restartPolicy: Never, initContainers: [{name: proxy, restartPolicy: Always}]},
  status: {phase: Failed, initContainerStatuses: [{name: proxy, ` + stopped + `}], ` + app("state: {terminated: {exitCode: 1}}") + `}}`)
	require.Len(t, job, 1)
	assert.Equal(t, "app", job[0].Container)
}

func TestWhatAHealthyPodShowsTooIsNoEarlyCauseAtFirst(t *testing.T) {
	subject := subjectOf(t, workload.Reading{}, app("image: web:2, state: {waiting: {reason: ContainerCreating}}"))
	early := diagnose.Early(&workloadtest.View{}, subject)
	assert.Empty(t, early.Causes)
	assert.Equal(t, 3*time.Second, early.RecheckIn)

	subject.Reading.Pods.All()[0].Source.CreationTimestamp.Time = workloadtest.Now.Add(-time.Minute)
	early = diagnose.Early(&workloadtest.View{}, subject)
	require.Len(t, early.Causes, 1)
	assert.Contains(t, early.Causes[0].Message, "pulling image web:2")
}

func TestADaemonSetsCauseNamesItsNodes(t *testing.T) {
	subject := subjectOf(t, workload.Reading{}, app(backOff), app(backOff))
	for i, pod := range subject.Reading.Pods.All() {
		pod.Slot = fmt.Sprint("node-", i)
	}
	assert.Contains(t, diagnose.Causes(&workloadtest.View{}, subject)[0].Message, "(on node node-0, node-1)")
}

func TestAStatefulSetsPodsAreNotCalledNodes(t *testing.T) {
	subject := subjectOf(t, workload.Reading{}, app(backOff))
	for _, pod := range subject.Reading.Pods.All() {
		pod.Slot = pod.Name
	}
	assert.NotContains(t, diagnose.Causes(&workloadtest.View{}, subject)[0].Message, "on node")
}
