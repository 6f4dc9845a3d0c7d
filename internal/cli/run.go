package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/guard"
	"github.com/rollout-gate/rollout-gate/internal/report"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// cancelGrace is how long a cancelled run may take to give its own result, with the files due after 2 s.
	cancelGrace = 1500 * time.Millisecond
	// exitGrace ends a cancelled process that is stuck on its outputs, such as a pipe that nobody reads.
	exitGrace = 5 * time.Second
)

// Run runs the command that the process's arguments name, and returns the exit code.
func Run(ctx context.Context, process Process) int {
	process.Stdin = interruptible(ctx, process.Stdin)
	code, returned := outlast(ctx, exitGrace, func() int { return dispatch(ctx, process) })
	if !returned {
		return cancelledCode(ctx)
	}
	return code
}

// outlast returns what work returns, unless it is still going some time after ctx has ended.
func outlast[T any](ctx context.Context, grace time.Duration, work func() T) (value T, returned bool) {
	done := make(chan T, 1)
	go func() { done <- work() }()
	select {
	case value = <-done:
		return value, true
	case <-ctx.Done():
	}
	select {
	case value = <-done:
		return value, true
	case <-time.After(grace):
		return value, false
	}
}

func dispatch(ctx context.Context, process Process) int {
	chosen, err := route(process)
	if chosen == nil {
		return runBuiltIn(process)
	}
	if err == nil {
		err = chosen.read()
	}
	if len(process.Args) == 0 {
		fmt.Fprintln(process.Stderr, helpText(newTree(process.Stderr)))
	}
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return runBuiltIn(chosen.helpRequest())
	case chosen.print != nil:
		return chosen.runToExit(ctx, err)
	default:
		return chosen.runToVerdict(ctx, err)
	}
}

func (in *invocation) runToExit(ctx context.Context, err error) int {
	if err == nil {
		err = in.runPrint(ctx, in)
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return cancelledCode(ctx)
	default:
		return complain(in.Process, err)
	}
}

// runToVerdict writes the outputs whatever happens, even if the input could not be read.
func (in *invocation) runToVerdict(ctx context.Context, inputErr error) int {
	started := time.Now()
	if inputErr != nil {
		in.salvageOutputFlags()
	}
	outputs, outputErr := report.Open(in.output.destinations(in))
	in.outputs = outputs
	var outcome result.Result
	switch {
	case inputErr != nil:
		outcome = invalid(inputErr)
	case outputErr != nil:
		outcome = conclude(result.Invalid, result.ReasonUnwritableOutput, outputErr.Error(), started)
	default:
		for _, warning := range in.warnings {
			outputs.Update(result.Update{Warning: warning})
		}
		outcome = in.judgeOrCancel(ctx, started)
	}
	outcome.Warnings = append(outcome.Warnings, in.warnings...)
	return outputs.Finish(outcome)
}

func (in *invocation) judgeOrCancel(ctx context.Context, started time.Time) result.Result {
	outcome, returned := outlast(ctx, cancelGrace, func() result.Result { return in.judgeSafely(ctx, started) })
	// Input that was cut off by the signal is not bad input.
	if !returned || ctx.Err() != nil && outcome.Outcome == result.Invalid {
		outcome = conclude(result.Cancelled, result.ReasonCancelled, context.Cause(ctx).Error(), started)
	}
	if outcome.Outcome == result.Cancelled {
		outcome.ExitCode = cancelledCode(ctx)
	}
	return outcome
}

func (in *invocation) judgeSafely(ctx context.Context, started time.Time) result.Result {
	outcome, bug := guard.Run(ctx, func(ctx context.Context) result.Result { return in.runJudge(ctx, in) })
	if bug == nil {
		return outcome
	}
	fmt.Fprintf(in.Stderr, "%s", bug.Stack)
	return result.New(bug.Verdict(), started, time.Now())
}

func conclude(outcome result.Outcome, reason, message string, started time.Time) result.Result {
	return result.New(result.Verdict{Outcome: outcome, Reason: reason, Message: message}, started, time.Now())
}

// invalid is the result of a run that bad input stopped before it began.
func invalid(err error) result.Result {
	return conclude(result.Invalid, result.ReasonInvalidInput, err.Error(), time.Now())
}

// complain reports bad input to a command that has no result.
func complain(process Process, err error) int {
	fmt.Fprintf(process.Stderr, "%s: %v\n", program, err)
	return result.Invalid.ExitCode()
}
