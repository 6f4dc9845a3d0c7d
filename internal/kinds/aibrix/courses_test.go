package aibrix_test

import (
	"testing"

	"github.com/rollout-gate/rollout-gate/internal/kinds/kindstest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

type steps = []kindstest.Step

func at(second int, name string) kindstest.Step { return kindstest.Step{Second: second, Case: name} }

func TestAPooledStormService(t *testing.T) {
	kindstest.RunCourses(t, "testdata/pooled.yaml", map[string]kindstest.Course{
		"a fourth update in place passes as soon as it is over": {
			Steps:   steps{at(0, "still ready on the old image"), at(2, "started"), at(4, "updated")},
			Outcome: result.Succeeded, Reason: result.ReasonComplete, Second: 4,
		},
		"so does one that was over at first sight": {
			Steps:   steps{at(0, "updated")},
			Outcome: result.Succeeded, Reason: result.ReasonComplete, Second: 0,
		},
		"an unchanged role does not pass for one that was scaled away": {
			Steps:   steps{at(0, "started"), at(5, "the changed role is scaled to zero")},
			Outcome: result.Failed, Reason: result.ReasonScaledToZero, Second: 5,
		},
		"nor when every role is": {
			Steps:   steps{at(0, "started"), at(5, "every role is scaled to zero")},
			Outcome: result.Failed, Reason: result.ReasonScaledToZero, Second: 5,
		},
		"nor when the RoleSet is": {
			Steps:   steps{at(0, "started"), at(5, "the RoleSet is scaled to zero")},
			Outcome: result.Failed, Reason: result.ReasonScaledToZero, Second: 5,
		},
		"roles that want no pods from the start": {
			Steps:   steps{at(0, "every role is scaled to zero")},
			Outcome: result.Succeeded, Reason: result.ReasonScaledToZero, Second: 0,
		},
	})
}

func TestARayClusterFleet(t *testing.T) {
	kindstest.RunCourses(t, "testdata/rayclusterfleet.yaml", map[string]kindstest.Course{
		"more workers are another revision": {
			Steps:   steps{at(0, "rolling"), at(5, "workers are scaled")},
			Outcome: result.Superseded, Reason: result.ReasonSuperseded, Second: 5,
		},
		"a restart is followed, with a whole new deadline": {
			Steps:   steps{at(0, "rolling"), at(5, "a restart is marked on the head")},
			Outcome: result.DeadlineExceeded, Reason: result.ReasonProgressDeadlineExceeded, Second: 605,
		},
		"it is scaled to zero before any pod worked": {
			Steps:   steps{at(0, "rolling"), at(5, "no RayClusters are wanted")},
			Outcome: result.Failed, Reason: result.ReasonScaledToZero, Second: 5,
		},
	})
}
