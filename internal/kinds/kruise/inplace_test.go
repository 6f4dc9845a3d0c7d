package kruise_test

import (
	"testing"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAnUpdateInPlace(t *testing.T) {
	type steps = []kindstest.Step
	at := func(second int, name string) kindstest.Step { return kindstest.Step{Second: second, Case: name} }
	kindstest.RunCourses(t, "testdata/inplace.yaml", map[string]kindstest.Course{
		"a pull that outlasts the fault grace is no crash loop, and success comes at once": {
			Steps:   steps{at(0, "pulling"), at(240, "started"), at(241, "ready")},
			Outcome: result.Succeeded, Reason: result.ReasonComplete, Second: 241,
		},
		"the new image's start is progress": {
			Steps:    steps{at(0, "pulling"), at(240, "started"), at(480, "ready")},
			Deadline: 5 * time.Minute,
			Outcome:  result.Succeeded, Reason: result.ReasonComplete, Second: 480,
		},
		"an update that was over at first sight passes at once": {
			Steps:   steps{at(0, "ready")},
			Outcome: result.Succeeded, Reason: result.ReasonComplete, Second: 0,
		},
		"restarts are not excused by an update that changed no container": {
			Steps:   steps{at(0, "ready between crashes after an update of its labels alone")},
			Outcome: result.Succeeded, Reason: result.ReasonComplete, Second: 81,
		},
		"a run after a crash must outlast the one that crashed": {
			Steps:   steps{at(0, "pulling"), at(240, "started"), at(260, "ready after a crash")},
			Outcome: result.Succeeded, Reason: result.ReasonComplete, Second: 290,
		},
		"two crashes are no loop": {
			Steps:   steps{at(0, "pulling"), at(240, "started"), at(300, "crashed twice")},
			Outcome: result.DeadlineExceeded, Reason: result.ReasonProgressDeadlineExceeded, Second: 840,
		},
		"three crashes are": {
			Steps:   steps{at(0, "pulling"), at(240, "started"), at(300, "crashed three times")},
			Outcome: result.Failed, Reason: result.ReasonCrashLoopBackOff, Second: 480,
		},
		"a crashing release is scaled to zero": {
			Steps:   steps{at(0, "crashed twice"), at(5, "scaled to zero")},
			Outcome: result.Failed, Reason: result.ReasonScaledToZero, Second: 5,
		},
		"a restart by Reloader is followed": {
			Steps:   steps{at(0, "pulling"), at(250, "restarted by Reloader")},
			Outcome: result.Succeeded, Reason: result.ReasonComplete, Second: 250,
		},
	})
}
