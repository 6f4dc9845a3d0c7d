package kindstest

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Step says that the cluster is as the named case describes it, from that second after [workloadtest.Now].
type Step struct {
	Second int
	Case   string
}

// playView keeps one pod index and one clock from step to step.
type playView struct {
	*workloadtest.View
	pods workload.PodIndex
	at   time.Duration
}

func (v *playView) PodIndex() *workload.PodIndex { return &v.pods }

func (v *playView) Now() time.Time { return workloadtest.Now.Add(v.at) }

// play takes the reader and a tracker through the steps on a fake clock, and returns the verdict and its second.
func (table Table) play(t testing.TB, policy progress.Policy, steps ...Step) (progress.Status, int) {
	t.Helper()
	const lastSecond = 3600
	tracker := progress.New(policy, progress.Start{})
	view := &playView{}
	var object []byte
	for second := range lastSecond {
		if len(steps) > 0 && steps[0].Second == second {
			i := slices.IndexFunc(table.Cases, func(c Case) bool { return c.Name == steps[0].Case })
			require.GreaterOrEqual(t, i, 0, "no case is called %q", steps[0].Case)
			view.View = table.Cases[i].View(t)
			object = table.JSON(t, table.Cases[i])
			steps = steps[1:]
		}
		view.at = time.Duration(second) * time.Second
		reading, err := table.Read(view, object)
		require.NoError(t, err)
		if status := tracker.Observe(view.at, &reading.Snapshot); status.Outcome != result.Progressing {
			return status, second
		}
	}
	require.FailNow(t, "no verdict within an hour")
	return progress.Status{}, 0
}

// Course is a series of steps, and how the gate must end it under the default policy.
type Course struct {
	Steps []Step
	// Deadline replaces the default progress deadline.
	Deadline time.Duration
	Outcome  result.Outcome
	Reason   string
	Second   int
}

// RunCourses plays each course on the first table in a file.
func RunCourses(t *testing.T, file string, courses map[string]Course) {
	t.Helper()
	table := Load(t, file)[0]
	for name, course := range courses {
		t.Run(name, func(t *testing.T) {
			policy := progress.DefaultPolicy()
			policy.ProgressDeadline = course.Deadline
			status, second := table.play(t, policy, course.Steps...)
			require.Equal(t, course.Outcome, status.Outcome, status.Message)
			require.Equal(t, course.Reason, status.Reason, status.Message)
			require.Equal(t, course.Second, second, status.Message)
		})
	}
}
