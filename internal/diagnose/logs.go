package diagnose

import (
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
	endedAt int64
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

// crash reports false if there is no log to read. The containers of a pod that is being deleted were only killed.
func (f *finding) crash(logLines int) (Crash, bool) {
	if f.ended == nil || len(f.logs) == 0 || logLines == 0 || f.pod.DeletionTimestamp != nil {
		return Crash{}, false
	}
	return Crash{Log: f.logQuery(f.logs[0], logLines), exitCode: int(f.ended.ExitCode), endedAt: f.ended.FinishedAt.Unix()}, true
}

func (f *finding) logQuery(previous bool, lines int) kube.Query {
	return kube.LogOf(f.pod, kube.LogTail{Container: f.Container, Previous: previous, Lines: lines})
}

// readLog reads both runs at once, since the container may have restarted since its status was written.
func readLog(view View, f *finding, lines int) string {
	if lines == 0 {
		return ""
	}
	var tail string
	for _, previous := range f.logs {
		log := view.Log(f.logQuery(previous, lines))
		if tail == "" && !kube.LogGone(log) {
			tail = log
		}
	}
	return tail
}

// attachLog sets the finding's log tail, from an earlier read if the given log is empty.
func (f *finding) attachLog(log string, subject Subject) {
	if subject.LogLines == 0 || len(f.logs) == 0 {
		return
	}
	f.LogTail = log
	if f.ended == nil {
		return
	}
	if kept := f.keptLog(subject.CrashLogs); log == "" && kept != nil {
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
