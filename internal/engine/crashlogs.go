package engine

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/diagnose"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// crashLogs holds the logs of a Job's latest crashes, read as they happened. They go with their pods, which
// may be before the verdict.
type crashLogs struct {
	asked []diagnose.Crash
	// pending is the log that is on its way, if it names a container.
	pending kube.Query
	kept    []crashLog
}

type crashLog struct{ pod, container, text string }

// of returns the log of the last crash that was read in q's container.
func (c *crashLogs) of(q kube.Query) string {
	for _, log := range slices.Backward(c.kept) {
		if log.pod == q.Name && log.container == q.Log.Container {
			return log.text
		}
	}
	return ""
}

// readCrashLog asks for the log of a new crash, one at a time.
func (f *follow) readCrashLog() {
	c, lines := &f.crashLogs, f.engine.settings.LogLines
	if !f.reading.Batch || lines == 0 {
		return
	}
	v := &view{follow: f}
	if !c.pending.IsLog() {
		crashes := diagnose.Crashes(&f.reading, v.Now(), lines)
		i := slices.IndexFunc(crashes, func(crash diagnose.Crash) bool { return !slices.Contains(c.asked, crash) })
		if i < 0 {
			return
		}
		c.asked, c.pending = remember(c.asked, crashes[i]), crashes[i].Log
	}
	// Not by lookUp, since a refusal is worth a warning only if the log is needed in the end.
	v.used = []*entry{f.engine.store.entry(c.pending)}
	f.subscribe(v)
	f.load(v)
}

// keepCrashLog takes in the answer, if it has come.
func (f *follow) keepCrashLog() {
	c, q := &f.crashLogs, f.crashLogs.pending
	if !q.IsLog() || !f.engine.Known(q) {
		return
	}
	c.pending = kube.Query{}
	if text := f.engine.store.entry(q).log; text != "" && !kube.LogGone(text) {
		c.kept = remember(c.kept, crashLog{q.Name, q.Log.Container, text})
	}
	// After the next restart, the same query means another run.
	f.release(func(h hold) bool { return h.entry.query == q })
}
