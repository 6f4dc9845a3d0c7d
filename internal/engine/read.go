package engine

import (
	"cmp"
	"errors"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// refusal is a target that may not be read.
type refusal struct{ event *kube.Observation }

func (r refusal) Error() string { return r.event.Message }

func verdictOf(err error) result.Verdict {
	if refused, ok := errors.AsType[refusal](err); ok {
		return refused.event.Class.Verdict(refused.event.Message)
	}
	return result.Verdict{Outcome: result.Error, Reason: result.ReasonCannotJudge, Message: err.Error()}
}

// cannotJudge ends the target, unless its first status may still be on its way.
func (f *follow) cannotJudge(v *view, err error) {
	e := f.engine
	if early, ok := errors.AsType[*workload.NotYetError](err); ok && !e.settings.Once {
		f.statusDueAt = min(f.statusDueAt, e.now+min(early.Wait, cmp.Or(e.settings.Policy.ProgressDeadline, early.Wait)))
		if e.now < f.statusDueAt {
			f.status = progress.Status{
				Verdict: result.Verdict{Outcome: result.Progressing, Reason: "NoStatus", Message: "waiting for its first status"},
				State:   result.StateWaiting, Next: instant(f.statusDueAt), TimeLeft: f.statusDueAt - e.now,
			}
			f.carryOn(v)
			return
		}
	}
	f.status.Verdict = verdictOf(err)
	f.decide(v)
}

// read brings the follow's reading up to date, unless a lookup has no answer yet. It tries without
// detail first, which is enough for a workload that has already finished.
func (f *follow) read() (*view, error) {
	v := &view{follow: f, brief: !f.waited && !f.engine.keepsWatching()}
	object, reading, err := f.readThrough(v)
	if v.brief && v.whole() && err == nil && !f.briefSuffices(&reading) {
		v = &view{follow: f}
		object, reading, err = f.readThrough(v)
	}
	if v.whole() && err == nil {
		f.departed.note(&f.reading, &reading)
		f.object, f.reading = object, reading
	}
	return v, err
}

func (f *follow) briefSuffices(reading *workload.Reading) bool {
	policy := f.engine.settings.Policy
	needsPods := reading.Unguarded
	if policy.StableFor != nil {
		needsPods = *policy.StableFor > 0
	}
	return reading.Missing || reading.Fresh && reading.Phase == progress.Complete && (reading.Batch || !needsPods && !policy.WaitOldPods)
}

func (f *follow) readThrough(v *view) (*kube.Object, workload.Reading, error) {
	missing := workload.Reading{Snapshot: progress.Snapshot{Missing: true}}
	own := v.lookUp(f.target.Query())
	if own.refused() && own.failure.Class != kube.NotFound {
		return nil, missing, refusal{own.failure}
	}
	object, gone := own.last, true
	if len(own.objects) > 0 {
		object, gone = own.objects[0], own.objects[0].DeletionTimestamp != nil
	}
	switch {
	case object == nil && f.reading.Expires && f.status.Awaited:
		return nil, missing, errors.New("it vanished between two looks, perhaps by ttlSecondsAfterFinished, so how it ended is not known; " +
			"allow the gate to watch it, or raise the TTL")
	case object == nil:
		return nil, missing, nil
	}
	reading, err := f.reader(v, object)
	if err == nil {
		err = workload.HoldForKueue(v, object, &reading)
	}
	// Work that ran to its end keeps its verdict when it is cleaned away, but one that was already on its
	// way out may be an earlier run's.
	ended := err == nil && reading.Batch && (reading.Phase == progress.Complete || reading.Phase == progress.Failed)
	if gone && (!ended || f.report.uid != reading.UID && f.engine.settings.Policy.AppearTimeout > 0) {
		return nil, missing, nil
	}
	return object, reading, err
}
