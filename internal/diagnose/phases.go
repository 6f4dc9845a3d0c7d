package diagnose

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Phases says where the time of a rollout's pods went, by their own timestamps. Both times are by the cluster's clock.
func Phases(reading *workload.Reading, stopped []workload.StoppedPod, runStart, now time.Time) ([]result.PodPhase, []result.PodTimeline) {
	var timelines []result.PodTimeline
	add := func(t timeline) {
		if len(t.Spans) > 0 {
			timelines = append(timelines, t.PodTimeline)
		}
	}
	for _, pod := range reading.Pods.All() {
		t := newTimeline(pod.Name, runStart, now)
		switch {
		case pod.Awaited():
			t.addStart(pod.Source, reading.Batch)
		case pod.Role == progress.RoleOld && !pod.Finished:
			t.add(result.PodStoppingOldPods, pod.Source.DeletionRequestedAt(), time.Time{})
		}
		add(t)
	}
	for _, pod := range stopped {
		t := newTimeline(pod.Name, runStart, now)
		t.add(result.PodStoppingOldPods, pod.RequestedAt, pod.GoneAt)
		add(t)
	}
	phases := sumUp(timelines)
	slices.SortStableFunc(timelines, func(a, b result.PodTimeline) int { return cmp.Compare(totalSeconds(b), totalSeconds(a)) })
	timelines = slices.Clone(timelines[:min(len(timelines), result.MaxPodTimelines)])
	slices.SortStableFunc(timelines, func(a, b result.PodTimeline) int {
		return cmp.Compare(a.Spans[0].StartSeconds, b.Spans[0].StartSeconds)
	})
	return phases, timelines
}

type timeline struct {
	result.PodTimeline
	runStart time.Time
	now      time.Time
}

func newTimeline(pod string, runStart, now time.Time) timeline {
	return timeline{PodTimeline: result.PodTimeline{Name: pod}, runStart: runStart, now: now}
}

// add leaves out a phase that has not begun. One with no end is unfinished.
func (t *timeline) add(phase result.PodPhaseName, from, to time.Time) {
	if from.IsZero() || t.runStart.IsZero() {
		return
	}
	t.Spans = append(t.Spans, result.PodSpan{
		Phase:        phase,
		StartSeconds: from.Sub(t.runStart).Round(time.Second).Seconds(),
		Seconds:      max(cmp.Or(to, t.now).Sub(from), 0).Round(time.Second).Seconds(),
		Unfinished:   to.IsZero(),
	})
}

func (t *timeline) addStart(pod *kube.Pod, batch bool) {
	scheduled := trueSince(pod, corev1.PodScheduled)
	if scheduled.IsZero() && pod.Spec.NodeName != "" {
		scheduled = pod.CreationTimestamp.Time
	}
	t.add(result.PodScheduling, pod.CreationTimestamp.Time, scheduled)

	ready := trueSince(pod, corev1.PodReady)
	inits, mains := pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses
	if slices.ContainsFunc(slices.Concat(inits, mains), func(status kube.ContainerStatus) bool { return status.RestartCount > 0 }) {
		// A restart overwrites the time of the first start, so only the whole wait of an unready pod is known.
		if ready.IsZero() && !batch {
			t.add(result.PodBecomingReady, scheduled, time.Time{})
		}
		return
	}
	pullsFrom := scheduled
	if len(inits) > 0 {
		firstStarted := lastStart(inits[:1])
		pullsFrom = trueSince(pod, corev1.PodInitialized)
		t.add(result.PodPulling, scheduled, firstStarted)
		t.add(result.PodInitializing, firstStarted, pullsFrom)
	}
	started := lastStart(mains)
	t.add(result.PodPulling, pullsFrom, started)
	if !batch {
		t.add(result.PodBecomingReady, started, ready)
	}
}

// trueSince is zero unless the condition is true.
func trueSince(pod *kube.Pod, kind corev1.PodConditionType) time.Time {
	if condition := pod.Condition(kind); condition.Status == corev1.ConditionTrue {
		return condition.LastTransitionTime.Time
	}
	return time.Time{}
}

// lastStart is zero until all of the containers have started.
func lastStart(statuses []kube.ContainerStatus) time.Time {
	var last time.Time
	for _, status := range statuses {
		var started time.Time
		switch state := status.State; {
		case state.Running != nil:
			started = state.Running.StartedAt.Time
		case state.Terminated != nil && state.Terminated.StartedAt.Unix() > 0:
			started = state.Terminated.StartedAt.Time
		default:
			return time.Time{}
		}
		if started.After(last) {
			last = started
		}
	}
	return last
}

func totalSeconds(pod result.PodTimeline) float64 {
	var total float64
	for _, span := range pod.Spans {
		total += span.Seconds
	}
	return total
}

func sumUp(timelines []result.PodTimeline) []result.PodPhase {
	var phases []result.PodPhase
	names := []result.PodPhaseName{result.PodScheduling, result.PodPulling, result.PodInitializing, result.PodBecomingReady, result.PodStoppingOldPods}
	for _, name := range names {
		phase := result.PodPhase{Name: name}
		var times []float64
		for _, pod := range timelines {
			pod.Spans = slices.DeleteFunc(slices.Clone(pod.Spans), func(span result.PodSpan) bool { return span.Phase != name })
			if len(pod.Spans) == 0 {
				continue
			}
			seconds := totalSeconds(pod)
			times = append(times, seconds)
			if len(times) == 1 || seconds > phase.SlowestSeconds {
				phase.SlowestSeconds = seconds
				phase.SlowestPod = pod.Name
			}
		}
		if len(times) > 0 {
			slices.Sort(times)
			phase.MedianSeconds = times[(len(times)-1)/2]
			phases = append(phases, phase)
		}
	}
	return phases
}
