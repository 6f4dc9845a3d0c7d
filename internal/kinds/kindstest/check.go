package kindstest

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Want is what a case must read as. The first group is always compared, the others only when given.
type Want struct {
	// Phase is Stale for a reading that is not fresh.
	Phase  string `json:"phase"`
	Reason string `json:"reason"`
	Fault  string `json:"fault"`
	// Timeout is binding or advisory.
	Timeout string `json:"timeout"`
	// Hold is the reading's ConfirmFor.
	Hold string `json:"hold"`
	// Superseded says that the template differs from that of the table's own object.
	Superseded bool `json:"superseded"`

	// Outcome is the tracker's under the default policy, if the cluster stays as it is.
	Outcome result.Outcome `json:"outcome"`
	// Error and Says must be part of the text. Says looks in the message, fault, causes and warnings.
	Error string   `json:"error"`
	Says  []string `json:"says"`
	Omits string   `json:"omits"`
	// Beats names a case from which this one is progress, and Ties one from which it is not.
	Beats string `json:"beats"`
	Ties  string `json:"ties"`
	// Facts are compared with those of factsOf.
	Facts map[string]any `json:"facts"`
}

var phaseNames = map[progress.Phase]string{
	progress.Rolling: "Rolling", progress.Complete: "Complete", progress.Paused: "Paused", progress.Running: "Running",
	progress.Queued: "Queued", progress.Failed: "Failed", progress.Inconclusive: "Inconclusive", progress.Unknown: "Unknown",
}

// Run checks every case in the files that match a pattern.
func Run(t *testing.T, pattern string) {
	t.Helper()
	for _, table := range Load(t, pattern) {
		for _, c := range table.Cases {
			t.Run(table.GroupKind().Kind+"/"+c.Name, func(t *testing.T) { table.check(t, c) })
		}
	}
}

func (table Table) check(t *testing.T, c Case) {
	reading, err := table.Read(c.View(t), table.JSON(t, c))
	if c.Want.Error != "" {
		require.ErrorContains(t, err, c.Want.Error)
		return
	}
	require.NoError(t, err)
	original, err := table.Read(c.View(t), table.JSON(t, Case{}))
	checkState(t, c.Want, reading, err == nil && original.Template != reading.Template)
	checkText(t, c.Want, reading)
	facts := factsOf(reading)
	for name, value := range c.Want.Facts {
		require.Contains(t, facts, name)
		assert.Equal(t, fmt.Sprint(value), fmt.Sprint(facts[name]), name)
	}
	if c.Want.Outcome != "" {
		status := Outcome(progress.DefaultPolicy(), reading)
		assert.Equal(t, c.Want.Outcome, status.Outcome, status.Message)
	}
	if earlier := c.Want.Beats + c.Want.Ties; earlier != "" {
		assert.Equal(t, c.Want.Beats != "", isProgress(table.ReadCase(t, earlier), reading), "progress from %q", earlier)
	}
}

func checkState(t *testing.T, want Want, r *workload.Reading, superseded bool) {
	t.Helper()
	got := want
	got.Phase = phaseNames[r.Phase]
	if !r.Fresh {
		got.Phase = "Stale"
	}
	got.Reason = r.Reason
	got.Superseded = superseded
	got.Fault = ""
	if r.Fault != nil {
		got.Fault = r.Fault.Reason
	}
	switch {
	case r.Timeout == nil:
		got.Timeout = ""
	case r.Timeout.Advisory:
		got.Timeout = "advisory"
	default:
		got.Timeout = "binding"
	}
	got.Hold = ""
	if r.ConfirmFor > 0 {
		got.Hold = r.ConfirmFor.String()
	}
	assert.Equal(t, want, got)
}

func checkText(t *testing.T, want Want, r *workload.Reading) {
	t.Helper()
	texts := append([]string{r.Message}, r.Warnings...)
	if r.Fault != nil {
		texts = append(texts, r.Fault.Message)
	}
	for _, cause := range r.Causes {
		texts = append(texts, cause.Reason+": "+cause.Message)
	}
	text := strings.Join(texts, "\n")
	for _, part := range want.Says {
		assert.Contains(t, text, part)
	}
	if want.Omits != "" {
		assert.NotContains(t, text, want.Omits)
	}
}

func factsOf(r *workload.Reading) map[string]any {
	var members []string
	for _, pod := range r.Pods.All() {
		if pod.Role == progress.RoleUpdated {
			members = append(members, pod.Name)
		}
	}
	slices.Sort(members)
	var children []string
	for _, child := range r.Children {
		children = append(children, child.Name)
	}
	facts := map[string]any{
		"revision": r.Revision, "deadline": r.Deadline, "budget": r.Budget, "serving": r.Serving, "step": r.Step,
		"images": r.Images, "members": members, "children": children, "counted": r.Counts != nil, "unprobed": r.NoProbe,
		"batch": r.Batch, "minPods": r.MinPods, "rollback": "", "rollbackServed": false, "noticesWithin": r.NoticesWithin,
	}
	if r.Rollback != nil {
		facts["rollback"] = r.Rollback.Revision.Number
		facts["rollbackServed"] = r.Rollback.Served
	}
	if r.Counts != nil {
		facts["partition"] = r.Counts.Partition
	}
	return facts
}

// Outcome is the tracker's last answer if the reading never changes.
func Outcome(policy progress.Policy, r *workload.Reading) progress.Status {
	tracker := progress.New(policy, progress.Start{})
	snapshot := r.Snapshot
	var at time.Duration
	for {
		status := tracker.Observe(at, &snapshot)
		if status.Outcome != result.Progressing || status.WakeIn == 0 {
			return status
		}
		at += status.WakeIn
		snapshot.Now = r.Now.Add(at)
	}
}

// isProgress asks the tracker whether the second reading restarts the deadline.
func isProgress(first, second *workload.Reading) bool {
	tracker := progress.New(progress.Policy{}, progress.Start{})
	var status progress.Status
	for i, snapshot := range []progress.Snapshot{first.Snapshot, second.Snapshot} {
		snapshot.Phase = progress.Rolling
		snapshot.Timeout = nil
		status = tracker.Observe(time.Duration(i), &snapshot)
	}
	return status.TimeLeft == status.Deadline
}
