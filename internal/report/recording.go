package report

import (
	"cmp"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
)

const recordFlag = "--record"

// recording passes each write straight on, so that a run that is killed leaves what it had seen. It keeps
// its first error for the end: the rollout is still worth following.
type recording struct {
	*output
	// lazy is nil for stdout and stderr, and stream is nil for a regular file.
	lazy   *sink.Lazy
	stream *sink.Stream
	lines  sink.Lines

	mu     sync.Mutex
	err    error
	closed bool
}

func newRecording(out *output) *recording {
	r := &recording{output: out, stream: out.console}
	if out.console == nil {
		r.lazy = out.file.Lazy()
	}
	if out.file.Device {
		r.stream = sink.NewStream(r.lazy)
	}
	r.lines.Emit = func(line []byte) { r.stream.Send(append(safe.JSON(line), '\n')) }
	return r
}

func (r *recording) Write(data []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	switch {
	case r.err != nil || r.closed:
	case r.stream == nil:
		_, r.err = r.lazy.Write(data)
	case r.stream.Full():
		r.err = sink.ErrStalled
	default:
		_, r.err = r.lines.Write(data)
	}
	return len(data), nil
}

func (r *recording) close(timeout sink.Timeout) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.closed = true
	if r.stream != nil {
		r.err = cmp.Or(r.err, r.lines.Close(), r.stream.Flush(timeout))
	}
	if r.lazy != nil {
		r.err = cmp.Or(r.err, r.lazy.Close())
	}
	return r.err
}
