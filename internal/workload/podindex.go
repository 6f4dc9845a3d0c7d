package workload

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// maxDeparted is how many deleted pods are remembered.
const maxDeparted = 20

// PodIndex keeps one target's pods described and counted. Between two readings only the pods that changed
// are looked at again. The zero value is ready.
type PodIndex struct {
	key string
	// objects are those of the last update, in order of name.
	objects  []*kube.Object
	set      progress.PodSet
	departed []*progress.Pod
	stopped  []StoppedPod
	// now is the cluster's time at the last update.
	now time.Time
}

// StoppedPod is a pod of an earlier revision that was seen to terminate.
type StoppedPod struct {
	Name        string
	RequestedAt time.Time
	GoneAt      time.Time
}

// Stopped returns the pods of earlier revisions that have terminated, in that order.
func (x *PodIndex) Stopped() []StoppedPod { return x.stopped }

// Departed returns the latest updated pods that were deleted, as they last were before that. A Job that gives
// up and a scale to zero each delete the very pods that show what was wrong.
func (x *PodIndex) Departed() []*progress.Pod { return x.departed }

// update walks the old and the new list side by side. An object is never changed, so the same pointer is the same pod.
func (x *PodIndex) update(objects []*kube.Object, source PodSource, now time.Time) (*progress.PodSet, error) {
	x.now = now
	reclassify := x.key != source.Key
	if reclassify {
		x.departed = nil
	}
	before := x.objects
	for _, object := range objects {
		for len(before) > 0 && before[0] != object && before[0].Name < object.Name {
			x.noteDeparture(x.set.Remove(before[0].Name), nil)
			before = before[1:]
		}
		unchanged := len(before) > 0 && before[0] == object
		if unchanged || len(before) > 0 && before[0].Name == object.Name {
			before = before[1:]
		}
		if unchanged && !reclassify {
			continue
		}
		if err := x.put(object, source); err != nil {
			*x = PodIndex{}
			return nil, err
		}
	}
	for _, gone := range before {
		x.noteDeparture(x.set.Remove(gone.Name), nil)
	}
	x.key = source.Key
	x.objects = append(x.objects[:0], objects...)
	return &x.set, nil
}

func (x *PodIndex) put(object *kube.Object, source PodSource) error {
	pod, err := object.Pod()
	if err != nil {
		return err
	}
	if source.Owns != nil && !source.Owns(pod) {
		x.set.Remove(pod.Name)
		return nil
	}
	described := DescribePod(pod)
	if source.Classify != nil {
		source.Classify(described)
	}
	rememberUpdateRestarts(x.set.Get(described.Name), described)
	x.noteDeparture(x.set.Put(described), described)
	return nil
}

// noteDeparture takes a pod's last state and its next one. Either may be nil.
func (x *PodIndex) noteDeparture(last, next *progress.Pod) {
	x.noteStop(last, next)
	staying := func(pod *progress.Pod) bool { return pod != nil && pod.Source.DeletionTimestamp == nil }
	if !staying(last) || last.Role != progress.RoleUpdated || staying(next) && next.UID == last.UID {
		return
	}
	if len(x.departed) == maxDeparted {
		x.departed = slices.Delete(x.departed, 0, 1)
	}
	x.departed = append(x.departed, last)
}

func (x *PodIndex) noteStop(last, next *progress.Pod) {
	stopping := last != nil && last.Role == progress.RoleOld && !last.Finished && last.Source.DeletionTimestamp != nil
	if stopping && (next == nil || next.Finished || next.UID != last.UID) {
		x.stopped = append(x.stopped, StoppedPod{Name: last.Name, RequestedAt: last.Source.DeletionRequestedAt(), GoneAt: x.now})
	}
}
