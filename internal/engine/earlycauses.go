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

	// sampled holds the look-ups of the last diagnosis. While there are any, the target counts in [targets] as sampling.
	sampled []*entry
	// samples counts the watches of events so far.
	samples int
	// waiting says that each diagnosis since waitingSince has wanted a look-up.
	waiting      bool
	waitingSince time.Duration

	// Crash logs are read as the crashes happen, since they go with their pods, which may be before the verdict.
	asked   []diagnose.Crash
	reads   int
	pending *diagnose.Crash
	logs    []diagnose.CrashLog
}

// forget is for a target that has passed or ended.
func (c *earlyCauses) forget(f *follower) {
	c.set(nil)
	f.setSampled(nil)
}

func (c *earlyCauses) set(causes []result.Cause) {
	if len(causes)+len(c.causes) > 0 && !reflect.DeepEqual(causes, c.causes) {
		c.causes = causes
		c.version++
	}
}

// crowded reports whether the targets must take turns to watch events.
func (t *targets) crowded() bool { return len(t.all) > maxExplained }

func (f *follower) setSampled(sampled []*entry) {
	c, all := &f.early, &f.engine.targets
	if all.crowded() {
		// Watches that lingered after their target's turn would add up to thousands.
		f.unsubscribe(func(s subscription) bool {
			isEvents := s.entry.query.Resource == kube.Events
			return isEvents && slices.Contains(c.sampled, s.entry) && !slices.Contains(sampled, s.entry)
		})
	}
	all.sampling += min(len(sampled), 1) - min(len(c.sampled), 1)
	c.sampled = sampled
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

	if !c.waiting {
		c.waitingSince = e.now
	}
	v := &samplingView{view: f.newView()}
	found := diagnose.Early(v, f.subject())
	f.subscribe(v.view)
	f.watch(v.view)
	f.setSampled(v.used)
	c.waiting = v.deferred || len(v.used) > 0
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
		if !v.follower.maySample() {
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

// maySample reports whether the target may start another watch for its early causes.
func (f *follower) maySample() bool {
	e, c := f.engine, &f.early
	elapsed := e.now - c.startedAt
	if elapsed < sampleAfter || c.samples >= firstSamples+int(elapsed/sampleEvery) {
		return false
	}
	if !e.targets.crowded() {
		return true
	}
	// Pods that are ready at once would otherwise pass the turns on, and cost requests, as fast as they come.
	hasWaited := e.now-c.waitingSince >= sampleAfter
	return hasWaited && (len(c.sampled) > 0 || e.targets.sampling < maxExplained)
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
