package cli

import (
	"context"
	"errors"
	"io"
	"log"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/sirupsen/logrus"
	"k8s.io/klog/v2"

	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// TakeOverProcess changes what belongs to the whole process, so only main calls it. It tunes the collector, silences the
// libraries' loggers, and returns a context that the first signal cancels. Later signals do nothing, so that a
// second Ctrl-C cannot lose the outputs.
func TakeOverProcess() context.Context {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	logrus.SetOutput(io.Discard)
	log.SetOutput(io.Discard)
	limitHeapGrowth()
	go workload.PrepareDecoding()

	// Catching SIGPIPE turns it into a write error. Ignoring it would too, but commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	received := make(chan os.Signal, 1)
	signal.Notify(received, syscall.SIGINT, syscall.SIGTERM)
	if underNohup := signal.Ignored(syscall.SIGHUP); !underNohup {
		signal.Notify(received, syscall.SIGHUP)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() { cancel(gate.SignalError{Signal: <-received}) }()
	return ctx
}

func cancelledExitCode(ctx context.Context) int {
	if cause, ok := errors.AsType[gate.SignalError](context.Cause(ctx)); ok {
		return cause.ExitCode()
	}
	return result.Cancelled.ExitCode()
}

type interruptibleReader struct {
	ctx         context.Context
	source      io.Reader
	interrupted bool
}

// interruptible returns a reader that fails once ctx ends, even while the source blocks.
func interruptible(ctx context.Context, source io.Reader) *interruptibleReader {
	return &interruptibleReader{ctx: ctx, source: source}
}

func (r *interruptibleReader) Read(p []byte) (int, error) {
	// An abandoned read must not write to the caller's buffer later.
	buffer := make([]byte, min(len(p), 64<<10))
	var err error
	n, returned := await(r.ctx, 0, func() (n int) {
		n, err = r.source.Read(buffer)
		return n
	})
	if !returned {
		r.interrupted = true
		return 0, context.Cause(r.ctx)
	}
	return copy(p, buffer[:n]), err
}
