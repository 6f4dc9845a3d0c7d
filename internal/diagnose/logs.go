package diagnose

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// logTail reads both runs at once, since the container may have restarted since its status was written.
func logTail(view View, f *finding, lines int) string {
	var tail string
	for _, previous := range f.logs {
		if lines == 0 {
			break
		}
		log := view.Log(kube.LogOf(f.pod, kube.LogTail{Container: f.Container, Previous: previous, Lines: lines}))
		if tail == "" && !kube.LogGone(log) {
			tail = log
		}
	}
	return tail
}

// Crash is a container's run that ended badly.
type Crash struct {
	Log kube.Query
	// endedAt, in Unix seconds, tells it from the container's other runs.
	endedAt int64
}

// LatestCrash leaves out pods that are being deleted, since their containers are killed.
func LatestCrash(pods []*kube.Object, logLines int) (latest Crash, found bool) {
	for _, object := range pods {
		pod, err := kube.Decode[corev1.Pod](object)
		if err != nil || pod.DeletionTimestamp != nil {
			continue
		}
		for i, status := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			exit := kube.BadExit(status)
			if exit == nil || found && exit.FinishedAt.Unix() < latest.endedAt {
				continue
			}
			if c := (container{pod, &status, i < len(pod.Status.InitContainerStatuses)}); status.State.Terminated == nil || !c.dismissed() {
				latest, found = Crash{kube.LogOf(pod, kube.FinishedRun(status, logLines)), exit.FinishedAt.Unix()}, true
			}
		}
	}
	return latest, found
}
