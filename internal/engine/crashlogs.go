package engine

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/diagnose"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// crashLogs holds the logs of a Job's latest crashes, read as they happened. They go with their pods, which
// may be before the verdict.
type crashLogs struct {
	latest  diagnose.Crash
	reading bool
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
	if !c.reading {
		crash, found := diagnose.LatestCrash(f.reading.Members, lines)
		if !found || crash == c.latest {
			return
		}
		c.latest, c.reading = crash, true
	}
	v := &view{used: []*entry{f.engine.store.entry(c.latest.Log)}}
	f.subscribe(v)
	f.load(v)
}

// keepCrashLog takes in the answer, if it has come.
func (f *follow) keepCrashLog() {
	c, q := &f.crashLogs, f.crashLogs.latest.Log
	if !c.reading || !f.engine.Known(q) {
		return
	}
	c.reading = false
	if text := f.engine.store.entry(q).log; text != "" && !kube.LogGone(text) {
		c.kept = append(c.kept[max(len(c.kept)-maxDeparted+1, 0):], crashLog{q.Name, q.Log.Container, text})
	}
	// After the next restart, the same query means another run.
	f.release(func(h hold) bool { return h.entry.query == q })
}
