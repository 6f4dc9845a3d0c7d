package diagnose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// Crash is a container's run that ended badly.
type Crash struct {
	Log      kube.Query
	exitCode int
	// endedAt, in Unix seconds, tells a crash from the container's others.
	endedAt  int64
	restarts int32
}

// SameFault reports whether two crashes would be reported as one cause.
func (c Crash) SameFault(other Crash) bool {
	return c.Log.Log.Container == other.Log.Log.Container && c.exitCode == other.exitCode
}

// CrashLog is the end of the log of a crash.
type CrashLog struct {
	Crash
	Text string
}

// Covers reports whether the log makes it needless to read that of another crash. One that was read as the
// current run's may have been the next run's already, so it does not stand in for a previous run's.
func (l CrashLog) Covers(crash Crash, sameRunOnly bool) bool {
	sameRun := l.Log.Name == crash.Log.Name && l.endedAt == crash.endedAt
	certain := l.Log.Log.Previous || !crash.Log.Log.Previous
	return l.SameFault(crash) && certain && (sameRun || !sameRunOnly)
}

// crashes returns the logs that may show the finding's crash, in order of preference. The containers of a pod
// that is being deleted were only killed.
func (f *finding) crashes(logLines int) []Crash {
	if f.ended == nil || logLines == 0 || f.pod.DeletionTimestamp != nil {
		return nil
	}
	var crashes []Crash
	for _, previous := range f.logs {
		if previous || f.stopped {
			crash := Crash{Log: f.logQuery(previous, logLines), exitCode: int(f.ended.ExitCode), endedAt: f.ended.FinishedAt.Unix(), restarts: f.restarts}
			crashes = append(crashes, crash)
		}
	}
	return crashes
}

func (f *finding) logQuery(previous bool, lines int) kube.Query {
	return kube.LogOf(f.pod, kube.LogTail{Container: f.Container, Previous: previous, Lines: lines})
}

// readLogs reads both runs at once, since the container may have restarted since its status was written.
// It returns the log of the preferred run, and that of the other.
func readLogs(view View, f *finding, lines int) [2]string {
	var tails [2]string
	for i, previous := range f.logs {
		if lines == 0 {
			break
		}
		if log := view.Log(f.logQuery(previous, lines)); !kube.LogGone(log) {
			tails[i] = log
		}
	}
	return tails
}

// attachLog sets the finding's log tail. A crash log that was read earlier says more than the other run's.
func (f *finding) attachLog(tails [2]string, subject Subject) {
	if subject.LogLines == 0 || len(f.logs) == 0 {
		return
	}
	f.LogTail = cmp.Or(tails[0], tails[1])
	if f.ended == nil {
		return
	}
	if kept := f.keptLog(subject.CrashLogs); tails[0] == "" && kept != nil {
		f.LogTail = kept.Text
		// A log tail is that of the first pod.
		others := slices.DeleteFunc(f.Pods, func(name string) bool { return name == kept.Log.Name })
		f.Pods = append([]string{kept.Log.Name}, others...)
	}
	// A termination message is the application's own text too, and may be a copy of its log.
	message := strings.TrimSpace(f.ended.Message)
	lines := strings.Split(message, "\n")
	if !strings.Contains(f.LogTail, lines[len(lines)-1]) {
		f.LogTail = phrase.Join("\n", f.LogTail, strings.Join(lines[max(len(lines)-subject.LogLines, 0):], "\n"))
	}
}

// keptLog returns the latest log of the same fault, or nil.
func (f *finding) keptLog(logs []CrashLog) *CrashLog {
	own := Crash{Log: f.logQuery(false, 0), exitCode: int(f.ended.ExitCode)}
	for _, log := range slices.Backward(logs) {
		if log.SameFault(own) {
			return &log
		}
	}
	return nil
}
