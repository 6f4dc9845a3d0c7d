package workload

import (
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// InPlaceUpdate is what a controller reveals about an edit of a running pod. The kubelet restarts each
// container whose image changed, and counts that as it counts a crash.
type InPlaceUpdate struct {
	// UnderWay says that the controller still waits for the kubelet to act.
	UnderWay bool
	// Began is no later than the edit, or zero if that is unknown.
	Began time.Time
	// Containers are those that the edit is known to have changed.
	Containers []string
}

// Apply makes a pod's restarts and progress count from the update.
func (u InPlaceUpdate) Apply(pod *progress.Pod) {
	for i := range pod.Containers {
		container := &pod.Containers[i]
		status := Find(pod.Source.Status.ContainerStatuses, func(s kube.ContainerStatus) bool { return s.Name == container.Name })
		switch {
		case u.UnderWay && hasEarlierImage(status, findContainer(pod.Source.Spec.Containers, container.Name)):
			awaitRestart(pod, container, status)
		case slices.Contains(u.Containers, container.Name) && isFirstRunSince(status, u.Began):
			container.RestartsBeforeUpdate = container.Restarts
		}
	}
}

// awaitRestart takes back all that the run of the earlier image has earned.
func awaitRestart(pod *progress.Pod, container *progress.Container, status kube.ContainerStatus) {
	pod.Ready = false
	pod.Pulled--
	if hasStarted(&status) {
		pod.Started--
	}
	container.Running = false
	container.RestartsBeforeUpdate = container.Restarts + 1
}

// hasEarlierImage reports whether the container's latest run is of another image than its spec now names.
func hasEarlierImage(status kube.ContainerStatus, spec kube.Container) bool {
	if status.ImageID == "" {
		return false
	}
	if _, digest, pinned := strings.Cut(spec.Image, "@"); pinned {
		return !strings.HasSuffix(status.ImageID, digest) && !strings.HasSuffix(status.Image, digest)
	}
	// A runtime may report the image under its full name, or under that of a mirror.
	return !image.AgreesWithManifest([]string{status.Image}, spec.Image)
}

// isFirstRunSince reports whether the current run began after that time, and the one before it did not.
func isFirstRunSince(status kube.ContainerStatus, since time.Time) bool {
	var started time.Time
	switch state := status.State; {
	case state.Running != nil:
		started = state.Running.StartedAt.Time
	case state.Terminated != nil:
		started = state.Terminated.StartedAt.Time
	}
	last := status.LastTerminationState.Terminated
	// A container that could not start has the epoch for its start.
	return last != nil && last.StartedAt.Unix() > 0 && last.StartedAt.Time.Before(since) && !started.Before(since)
}

// rememberUpdateRestarts carries over from a pod's last state, which may be nil, what its next one no longer shows.
func rememberUpdateRestarts(last, next *progress.Pod) {
	if last == nil || last.UID != next.UID {
		return
	}
	for i := range next.Containers {
		container := &next.Containers[i]
		before := Find(last.Containers, func(c progress.Container) bool { return c.Name == container.Name })
		container.RestartsBeforeUpdate = max(container.RestartsBeforeUpdate, before.RestartsBeforeUpdate)
	}
}
