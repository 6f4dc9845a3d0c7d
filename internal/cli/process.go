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

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// signalled is the cause of a run that a signal cancelled.
type signalled struct {
	name     string
	exitCode int
}

func (s signalled) Error() string { return "stopped by " + s.name }

var stopSignals = map[os.Signal]signalled{
	syscall.SIGINT:  {"SIGINT", 130},
	syscall.SIGTERM: {"SIGTERM", 143},
	syscall.SIGHUP:  {"SIGHUP", 143},
}

// TakeOverProcess changes what belongs to the whole process, so only main calls it. It silences the libraries'
// loggers, and returns a context that the first signal cancels. Later signals do nothing, so that an impatient
// second one cannot lose the outputs.
func TakeOverProcess() context.Context {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	logrus.SetOutput(io.Discard)
	log.SetOutput(io.Discard)

	// Catching SIGPIPE turns it into a write error. Ignoring it would too, but commands would inherit that.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	received := make(chan os.Signal, 1)
	for stop := range stopSignals {
		if underNohup := stop == syscall.SIGHUP && signal.Ignored(stop); !underNohup {
			signal.Notify(received, stop)
		}
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	go func() { cancel(stopSignals[<-received]) }()
	return ctx
}

func cancelledCode(ctx context.Context) int {
	if cause, ok := errors.AsType[signalled](context.Cause(ctx)); ok {
		return cause.exitCode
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
	n, returned := outlast(r.ctx, 0, func() (n int) {
		n, err = r.source.Read(buffer)
		return n
	})
	if !returned {
		r.interrupted = true
		return 0, context.Cause(r.ctx)
	}
	return copy(p, buffer[:n]), err
}
