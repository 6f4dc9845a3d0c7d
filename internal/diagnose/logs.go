package diagnose

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// logTail reads both runs at once, since the container may have restarted since its status was written.
func logTail(view View, f *finding, lines int) string {
	var tail string
	for _, previous := range f.logs {
		if lines == 0 {
			break
		}
		log := view.Log(f.logQuery(previous, lines))
		if tail == "" && !kube.LogGone(log) {
			tail = log
		}
	}
	return tail
}

// Crash is a container's run that ended badly.
type Crash struct {
	Log     kube.Query
	endedAt int64
}

// Crashes returns the runs whose logs [Causes] would show now. A pod that is being deleted is left out,
// since its containers are killed.
func Crashes(reading *workload.Reading, now time.Time, logLines int) []Crash {
	var crashes []Crash
	groups := groupPods(reading, now)
	for _, f := range groups[:min(len(groups), maxSamples)] {
		if f.ExitCode != nil && len(f.logs) > 0 && f.pod.DeletionTimestamp == nil {
			crashes = append(crashes, Crash{f.logQuery(f.logs[0], logLines), f.endedAt})
		}
	}
	return crashes
}

func (f *finding) logQuery(previous bool, lines int) kube.Query {
	return kube.LogOf(f.pod, kube.LogTail{Container: f.Container, Previous: previous, Lines: lines})
}
