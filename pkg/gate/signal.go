package gate

import (
	"context"
	"errors"
	"os"
	"syscall"

	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// terminatedExitCode is what a shell reports for a process that SIGTERM ended.
const terminatedExitCode = 143

// SignalError is a cause for [context.WithCancelCause]. It names the signal in the result, and sets the exit code.
type SignalError struct {
	// Signal is the signal that the process received.
	Signal os.Signal
}

func (e SignalError) Error() string {
	switch e.Signal {
	case syscall.SIGINT:
		return "stopped by SIGINT"
	case syscall.SIGTERM:
		return "stopped by SIGTERM"
	case syscall.SIGHUP:
		return "stopped by SIGHUP"
	}
	return "stopped by a signal"
}

// ExitCode is 130 for SIGINT, and 143 for any other signal.
func (e SignalError) ExitCode() int {
	if e.Signal == syscall.SIGINT {
		return result.Cancelled.ExitCode()
	}
	return terminatedExitCode
}

// cancelled is the verdict of a run whose context has ended.
func cancelled(ctx context.Context) result.Verdict {
	cause := context.Cause(ctx)
	if recovered, ok := errors.AsType[*recovery.Panic](cause); ok {
		return recovered.Verdict()
	}
	return result.Verdict{Outcome: result.Cancelled, Reason: result.ReasonCancelled, Message: cause.Error()}
}

// cancelledExitCode is the exit code that goes with the outcome Cancelled in this context.
func cancelledExitCode(ctx context.Context) int {
	if signal, ok := errors.AsType[SignalError](context.Cause(ctx)); ok {
		return signal.ExitCode()
	}
	return result.Cancelled.ExitCode()
}
