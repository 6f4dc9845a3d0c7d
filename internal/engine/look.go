package engine

import (
	"errors"
	"fmt"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kinds/helm"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var errVanished = errors.New("it vanished between two looks, perhaps by ttlSecondsAfterFinished, and no event says how it ended; " +
	"allow the gate to watch it and to list events, or raise the TTL")

// look is one reading of a target. It counts only if its view was whole.
type look struct {
	// object is nil where the target is gone.
	object *kube.Object
	// reading is nil if there is an error.
	reading *workload.Reading
	err     error
}

func missing() look {
	return look{reading: &workload.Reading{Snapshot: progress.Snapshot{Missing: true}}}
}

// seemsFinal reports whether the target is likely to have its verdict as soon as its look-ups are answered.
func (l look) seemsFinal() bool {
	if l.err != nil || l.reading.Missing {
		return true
	}
	phase := l.reading.Phase
	return phase == progress.Complete || phase == progress.Failed || phase == progress.Unknown
}

// workEnded reports whether the reading is of work that has run to its end.
func workEnded(reading *workload.Reading) bool {
	return reading.Batch && (reading.Phase == progress.Complete || reading.Phase == progress.Failed)
}

// look reads the target through the view.
func (f *follower) look(v *view) look {
	own := v.use(f.target.Query())
	switch {
	case f.kind.ReadStored != nil:
		return f.readStored(v)
	case !own.answered():
		return missing()
	case own.refused() && own.failure.Class != kube.NotFound:
		return look{err: &kube.Error{Class: own.failure.Class, Message: own.failure.Message}}
	case len(own.objects) == 0:
		return f.lookAtRemains(v, own.last)
	case own.objects[0].DeletionTimestamp != nil:
		return f.lookAtRemains(v, own.objects[0])
	}
	return f.checkCluster(f.read(v, own.objects[0]))
}

func (f *follower) readStored(v *view) look {
	reading, err := f.kind.ReadStored(v, f.target)
	if err != nil {
		return look{err: err}
	}
	reading.Now = v.Now()
	return look{reading: reading}
}

func (f *follower) read(v *view, object *kube.Object) look {
	reading, err := f.kind.Read(v, object)
	if err != nil {
		return look{err: err}
	}
	// Under the gate's own command, what Helm did before is of no concern.
	if f.target.Declared && f.engine.command.step == noCommand && !f.kind.Supporting {
		if warning := helm.CheckOwner(v, object, reading); warning != "" {
			f.engine.warn(warning)
		}
	}
	reading.Now = v.Now()
	reading.Annotations = object.Annotations
	return look{object: object, reading: reading}
}

// lookAtRemains is for a target that is gone or going, given its last state if that is known. Work that ran to
// its end keeps its verdict when it is cleaned away.
func (f *follower) lookAtRemains(v *view, last *kube.Object) look {
	// Where the target may yet appear, what was never seen alive may be an earlier run's.
	mayAppear := f.policy.AppearTimeout > 0 || f.hold.active || f.hold.hook
	if last != nil {
		final := f.read(v, last)
		if final.err == nil && workEnded(final.reading) && (!mayAppear || f.report.uid == final.reading.UID) {
			return final
		}
	}
	if f.kind.ReadRemoved == nil {
		return missing()
	}
	reading, err := f.kind.ReadRemoved(v, f.target, f.report.uid)
	if err != nil {
		return look{err: err}
	}
	runStart := f.clusterTime(0).Truncate(time.Second)
	if reading != nil && (!mayAppear || f.report.uid != "" || !reading.EndedAt.Before(runStart)) {
		reading.Now = v.Now()
		reading.Images = f.report.images
		return look{reading: reading}
	}
	if last == nil && f.reading.Expires && f.status.Awaited {
		return look{err: errVanished}
	}
	return missing()
}

// expiredLongAgo reports whether the target is a Job that its release still lists, although a TTL has removed it.
func (f *follower) expiredLongAgo(look look) bool {
	// This is the API server's default. Until then, events say how the Job ended.
	const eventTTL = time.Hour
	neverSeen := look.err == nil && look.reading.Missing && f.report.uid == ""
	isOld := !f.hold.since.IsZero() && f.clusterTime(0).Sub(f.hold.since) > eventTTL
	return neverSeen && isOld && f.parent != nil && f.kind.ReadRemoved != nil
}

func (f *follower) verdictOf(err error) result.Verdict {
	class := kube.ClassOf(err)
	switch {
	case class == "":
		return result.Verdict{Outcome: result.Error, Reason: result.ReasonCannotJudge, Message: err.Error()}
	case class == kube.Forbidden && (f.target.Optional || f.owningRelease() != nil):
		return class.Verdict(fmt.Sprintf("%v; to leave it unjudged, pass --exclude %s", err, f.target))
	}
	return class.Verdict(err.Error())
}

// checkCluster refuses a namesake of a release's member, which shows that the destination is the wrong cluster.
func (f *follower) checkCluster(look look) look {
	elsewhere := f.hold.elsewhere
	if elsewhere == nil || elsewhere.Owns == nil || look.object == nil || elsewhere.Owns(look.object) {
		return look
	}
	look.err = fmt.Errorf("the one in --destination-context does not belong to %s; check that the context leads to %s", f.parent.label(), elsewhere.Name)
	return look
}
