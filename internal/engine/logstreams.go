package engine

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// maxStreams is how many logs are streamed at once. firstStreams may start at once, and then one each second.
	maxStreams   = 10
	firstStreams = 30
)

// logStreams are the logs that --logs shows.
type logStreams struct {
	open    []logStream
	started int
	// warned says that the user has been told of logs that are left out.
	warned bool
}

// logStream is one run of one container.
type logStream struct {
	follower *follower
	query    kube.Query
	podUID   string
	restarts int32
}

// streamLogs brings the target's streams into line with its pods.
func (f *follower) streamLogs() {
	e, streams := f.engine, &f.engine.streams
	if !e.settings.StreamLogs {
		return
	}
	wanted := f.wantedStreams()
	var kept []logStream
	for _, stream := range streams.open {
		pod := f.reading.Pods.Get(stream.query.Name)
		switch {
		case stream.follower != f || slices.Contains(wanted, stream):
			kept = append(kept, stream)
		case pod != nil && pod.Ready && !f.reading.Batch:
			e.requests.StopLogs = append(e.requests.StopLogs, stream.query)
		default: // It ends with its container, whose last lines matter most.
		}
	}
	streams.open = kept
	for _, stream := range wanted {
		if !slices.Contains(streams.open, stream) && f.phase < explaining {
			f.startStream(stream)
		}
	}
}

// wantedStreams lists the containers that have run, in Jobs and in new pods that are not ready.
func (f *follower) wantedStreams() []logStream {
	if !f.status.Awaited || f.phase >= explaining {
		return nil
	}
	var wanted []logStream
	for _, pod := range f.reading.Pods.All() {
		starting := pod.Awaited() && !pod.Ready
		if !starting && (!f.reading.Batch || pod.Terminating) {
			continue
		}
		for _, status := range slices.Concat(pod.Source.Status.InitContainerStatuses, pod.Source.Status.ContainerStatuses) {
			if status.State.Running != nil || status.State.Terminated != nil || status.RestartCount > 0 {
				tail := kube.LogTail{Container: status.Name, Lines: f.engine.settings.LogLines}
				wanted = append(wanted, logStream{follower: f, query: f.aim(kube.LogOf(pod.Source, tail)), podUID: pod.UID, restarts: status.RestartCount})
			}
		}
	}
	return wanted
}

func (f *follower) startStream(stream logStream) {
	e, streams := f.engine, &f.engine.streams
	if len(streams.open) < maxStreams && streams.started < firstStreams+int(e.now/time.Second) {
		streams.open = append(streams.open, stream)
		streams.started++
		f.revealVariablesOfPod(stream.query.Name)
		e.requests.StartLogs = append(e.requests.StartLogs, stream.query)
		return
	}
	if !streams.warned {
		streams.warned = true
		e.show(result.Update{Note: fmt.Sprintf("--logs shows %d containers at a time, so the logs of others are left out", maxStreams)})
	}
}
