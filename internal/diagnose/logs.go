package diagnose

import (
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// logTail reads both runs at once, since the container may have restarted since its status was written.
func logTail(view View, f *finding, lines int) string {
	var tail string
	for _, previous := range f.logs {
		if lines == 0 {
			break
		}
		log := view.Log(kube.Query{
			Resource: kube.Pods, Namespace: f.pod.Namespace, Name: f.pod.Name,
			Log: kube.LogTail{Container: f.Container, Previous: previous, Lines: lines},
		})
		// The kubelet sends this as if it were the log.
		if tail == "" && !strings.HasPrefix(log, "unable to retrieve container logs") {
			tail = log
		}
	}
	return tail
}
