package gate_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const job = "{metadata: {name: migrate, uid: a}, spec: {ttlSecondsAfterFinished: 0, selector: {matchLabels: {job: a}}}, status: {conditions: [%s]}}"

func TestAJobThatIsCleanedAwayKeepsItsVerdict(t *testing.T) {
	play(t, "at once", func(_ *testing.T, s *scenario) {
		s.options.Targets.Args = []string{"job/migrate"}
		s.put("jobs", fmt.Sprintf(job, ""))
		s.start().remove("jobs", fmt.Sprintf(job, `{type: Complete, status: "True"}`))
		s.ends(result.Succeeded, 0)
	})
	play(t, "or has none, if that fell between two polls", func(_ *testing.T, s *scenario) {
		s.options.Targets.Args, s.options.Poll = []string{"job/migrate"}, true
		s.put("jobs", fmt.Sprintf(job, ""))
		s.start().remove("jobs", fmt.Sprintf(job, `{type: Complete, status: "True"}`))
		s.ends(result.Error, 2*time.Second)
	})
	play(t, "and the cause in a pod that it deleted", func(t *testing.T, s *scenario) {
		const pod = `{metadata: {name: p, uid: p, labels: {job: a}, ownerReferences: [{uid: a, controller: true}]},
  status: {conditions: [{type: PodScheduled, status: "False", reason: Unschedulable}]}}`
		s.options.Targets.Args = []string{"job/migrate"}
		s.put("jobs", fmt.Sprintf(job, ""))
		s.put("pods", pod)
		s.start().remove("pods", pod)
		time.Sleep(time.Second)
		s.put("jobs", fmt.Sprintf(job, `{type: FailureTarget, status: "True", reason: DeadlineExceeded}`))
		assert.Equal(t, "Unschedulable", s.ends(result.Failed, time.Second).Targets[0].Causes[0].Reason)
	})
}

func TestAJobKeepsTheLogOfItsLastCrash(t *testing.T) {
	const (
		pod = `{metadata: {name: p, uid: p, labels: {job: a}, ownerReferences: [{uid: a, controller: true}]},
  spec: {nodeName: a, restartPolicy: OnFailure}, status: {containerStatuses: [{name: app, restartCount: %d,
  state: {running: {startedAt: "2000-01-01T00:0%[1]d:00Z"}}, lastState: {terminated: {exitCode: 3, finishedAt: "2000-01-01T00:0%[1]d:00Z"}}}]}}`
		apology = "unable to retrieve container logs for containerd://1"
	)
	for name, c := range map[string]struct{ current, previous, want string }{
		"the pod is gone":                {"", "", "crash 2"},
		"the run after it was killed":    {"starting", apology, "crash 2"},
		"a later one is still available": {"starting", "crash 3", "crash 3"},
	} {
		play(t, name, func(t *testing.T, s *scenario) {
			s.options.Targets.Args = []string{"job/migrate"}
			s.put("jobs", fmt.Sprintf(job, ""))
			s.start()
			for restarts := 1; restarts <= 2; restarts++ {
				time.Sleep(time.Minute)
				s.setLogs("starting", fmt.Sprint("crash ", restarts))
				s.put("pods", fmt.Sprintf(pod, restarts))
			}
			time.Sleep(time.Minute)
			assert.Equal(t, 2, s.count("get", "pods"), "one log request for each crash")
			s.setLogs(c.current, c.previous)
			s.put("pods", fmt.Sprintf(pod, 3))
			time.Sleep(time.Second)
			s.remove("pods", fmt.Sprintf(pod, 3))
			time.Sleep(time.Second)
			s.put("jobs", fmt.Sprintf(job, `{type: FailureTarget, status: "True", reason: BackoffLimitExceeded}`))
			r := s.ends(result.Failed, 3*time.Minute)
			assert.Equal(t, c.want, r.Targets[0].Causes[0].LogTail)
			assert.Empty(t, r.Warnings)
		})
	}
}

func TestAParallelJobKeepsTheLogOfThePodThatItsCauseShows(t *testing.T) {
	const pod = `{metadata: {name: %s, uid: %[1]s, labels: {job: a}, ownerReferences: [{uid: a, controller: true}]},
  spec: {nodeName: a, restartPolicy: OnFailure},
  status: {containerStatuses: [{name: app, restartCount: 1, state: {waiting: {reason: CrashLoopBackOff}}, lastState: {terminated: {exitCode: 3}}}]}}`
	play(t, "whichever goes first", func(t *testing.T, s *scenario) {
		s.options.Targets.Args = []string{"job/migrate"}
		s.setLogs("", "crash")
		s.put("jobs", fmt.Sprintf(job, ""))
		s.put("pods", fmt.Sprintf(pod, "p"))
		s.put("pods", fmt.Sprintf(pod, "q"))
		s.start()
		assert.Equal(t, 1, s.count("get", "pods"), "pods that crash alike share one log")
		s.setLogs("", "")
		s.remove("pods", fmt.Sprintf(pod, "q"))
		s.remove("pods", fmt.Sprintf(pod, "p"))
		time.Sleep(time.Second)
		s.put("jobs", fmt.Sprintf(job, `{type: FailureTarget, status: "True", reason: BackoffLimitExceeded}`))
		assert.Equal(t, "crash", s.ends(result.Failed, time.Second).Targets[0].Causes[0].LogTail)
	})
}
