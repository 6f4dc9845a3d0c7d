package engine

import (
	"reflect"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/diagnose"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// diagnosisPacePerPod spaces the diagnoses of a large target.
	diagnosisPacePerPod = 200 * time.Microsecond
	// sampleAfter spares a rollout that is over at once any request for events.
	sampleAfter = time.Second
	// A target may start firstSamples watches of events at once, and then one in each sampleEvery.
	firstSamples = 10
	sampleEvery  = 2 * time.Second
	// maxCrashReads is how many crash logs of a workload are read before its verdict. A Job's are all read.
	maxCrashReads = 10
	// maxRemembered is how many crashes and crash logs are kept.
	maxRemembered = 20
)

// earlyCauses is what is known to be wrong with a target that has no verdict yet. It decides nothing.
type earlyCauses struct {
	causes []result.Cause
	// version rises whenever the causes change.
	version    int
	startedAt  time.Duration
	diagnoseAt time.Duration

	// sampling says that it is included in that sum of [targets]. samples counts the watches of events so far.
	sampling bool
	samples  int

	// Crash logs are read as the crashes happen, since they go with their pods, which may be before the verdict.
	asked   []diagnose.Crash
	reads   int
	pending *diagnose.Crash
	logs    []diagnose.CrashLog
}

// forget is for a target that has passed or ended.
func (c *earlyCauses) forget(f *follower) {
	c.set(nil)
	c.setSampling(f, false)
}

func (c *earlyCauses) set(causes []result.Cause) {
	if len(causes)+len(c.causes) > 0 && !reflect.DeepEqual(causes, c.causes) {
		c.causes = causes
		c.version++
	}
}

func (c *earlyCauses) setSampling(f *follower, sampling bool) {
	if sampling != c.sampling {
		c.sampling = sampling
		f.engine.targets.sampling += sign(sampling)
	}
}

func (f *follower) findEarlyCauses() {
	e, c := f.engine, &f.early
	if !f.status.Awaited {
		c.forget(f)
		return
	}
	if e.now < c.diagnoseAt {
		f.wakeBy(c.diagnoseAt)
		return
	}
	c.diagnoseAt = after(e.now, time.Duration(len(f.reading.Pods.All()))*diagnosisPacePerPod)

	v := &samplingView{view: f.newView()}
	found := diagnose.Early(v, f.subject())
	f.subscribe(v.view)
	f.watch(v.view)
	c.setSampling(f, len(v.used) > 0)
	c.set(found.Causes)
	f.revealVariablesOf(found.Causes)
	f.wakeIn(found.RecheckIn)
	if v.deferred {
		f.wakeIn(sampleAfter)
	}
	f.readCrashLog(found.Crashes)
}

// samplingView bounds the requests for events, whatever the number of pods and targets.
type samplingView struct {
	*view
	// deferred says that a look-up was put off.
	deferred bool
}

func (v *samplingView) LookUp(q kube.Query) ([]*kube.Object, bool) {
	e, c := v.follower.engine, &v.follower.early
	if !e.settings.EarlyCauses {
		return nil, false
	}
	q = v.follower.aim(q)
	if e.store.entries[q] == nil {
		elapsed := e.now - c.startedAt
		hasTurn := c.sampling || e.targets.sampling < maxExplained
		if elapsed < sampleAfter || !hasTurn || c.samples >= firstSamples+int(elapsed/sampleEvery) {
			v.deferred = true
			return nil, false
		}
		c.samples++
	}
	// Not by use, since a refusal is worth a warning only if the events are needed in the end.
	en := e.store.entry(q)
	if !slices.Contains(v.used, en) {
		v.used = append(v.used, en)
	}
	return en.objects, en.loaded
}

// readCrashLog asks for the log of a new crash, one at a time.
func (f *follower) readCrashLog(crashes []diagnose.Crash) {
	e, c := f.engine, &f.early
	if c.pending == nil {
		i := slices.IndexFunc(crashes, f.wantsLogOf)
		if i < 0 {
			return
		}
		c.pending = &crashes[i]
		c.asked = remember(c.asked, crashes[i])
		c.reads++
		e.targets.crashReads++
		f.revealVariablesOfPod(crashes[i].Log.Name)
	}
	v := &view{follower: f, used: []*entry{e.store.entry(f.aim(c.pending.Log))}}
	f.subscribe(v)
	f.fetchUnanswered(v)
}

func (f *follower) wantsLogOf(crash diagnose.Crash) bool {
	c := &f.early
	// Each attempt of a Job may fail in its own way.
	covered := slices.ContainsFunc(c.logs, func(log diagnose.CrashLog) bool { return log.Covers(crash, f.reading.Batch) })
	if covered || slices.Contains(c.asked, crash) {
		return false
	}
	withinLimits := c.reads < maxCrashReads && f.engine.targets.crashReads < maxExplained*maxCrashReads
	return f.reading.Batch || f.engine.settings.EarlyCauses && withinLimits
}

// keepCrashLog takes in the answer, if it has come.
func (f *follower) keepCrashLog() {
	c := &f.early
	if c.pending == nil || !f.engine.Known(f.aim(c.pending.Log)) {
		return
	}
	crash := *c.pending
	c.pending = nil
	c.diagnoseAt = 0
	if text := f.engine.store.entry(f.aim(crash.Log)).log; text != "" && !kube.LogGone(text) {
		c.logs = remember(c.logs, diagnose.CrashLog{Crash: crash, Text: text})
	}
	// After the next restart, the same query means another run.
	f.unsubscribe(func(s subscription) bool { return s.entry.query == f.aim(crash.Log) })
}

// remember appends to a list of which only the end is of use.
func remember[T any](latest []T, item T) []T {
	return append(latest[max(len(latest)-maxRemembered+1, 0):], item)
}
