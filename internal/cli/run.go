package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/report"
	"github.com/rollout-gate/rollout-gate/internal/shutdown"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Run runs the command that the process's arguments name, and returns the exit code.
func Run(ctx context.Context, process Process) int {
	process.Stdin = interruptible(ctx, process.Stdin)
	code, returned := await(ctx, shutdown.Exit, func() int { return dispatch(ctx, process) })
	if !returned {
		return cancelledExitCode(ctx)
	}
	return code
}

// await returns what work returns. Once ctx has ended it waits for the grace period only, and then reports false.
func await[T any](ctx context.Context, grace time.Duration, work func() T) (value T, returned bool) {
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
	process.Args = joinVerbosity(process.Args)
	in, err := route(process)
	if in == nil {
		return runCobra(process, process.Args)
	}
	if err == nil {
		err = in.read()
	}
	if len(process.Args) == 0 {
		fmt.Fprintln(process.Stderr, helpText(newHelpTree(process.Stderr)))
	}
	switch {
	case errors.Is(err, pflag.ErrHelp) && in.asStep:
		return runCobra(process, []string{"help", stepCommand.name})
	case errors.Is(err, pflag.ErrHelp):
		return runCobra(process, strings.Fields("help "+in.name))
	case in.print != nil:
		return in.runToExit(ctx, err)
	}
	code := in.runToVerdict(ctx, err)
	// Unreachable means that no command or action had started, so the whole step can begin again.
	for left := in.tries.afterUnreachable; left > 0 && code == result.Unreachable.ExitCode(); left-- {
		fmt.Fprintf(process.Stderr, "%s: the API server did not answer; trying again\n", program)
		in, err = route(process)
		in.tries.afterUnreachable = left - 1
		code = in.runToVerdict(ctx, cmp.Or(err, in.read()))
	}
	return code
}

func (in *invocation) runToExit(ctx context.Context, err error) int {
	if err == nil {
		err = in.runPrint(ctx, in)
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		return cancelledExitCode(ctx)
	case errors.Is(err, errProblems):
		return result.Error.ExitCode()
	default:
		return in.reportBadInput(err)
	}
}

// runToVerdict writes the outputs whatever happens, even if the input could not be read.
func (in *invocation) runToVerdict(ctx context.Context, inputErr error) int {
	started := time.Now()
	var strayWords []string
	if inputErr != nil {
		strayWords = in.salvage()
	}
	to := in.destinations(strayWords)
	in.addWebhooks(ctx, &to)
	outputs, outputErr := report.Open(to)
	in.outputs = outputs
	switch {
	case inputErr != nil:
		return outputs.Finish(invalid(inputErr))
	case outputErr != nil:
		return outputs.Finish(conclude(result.Invalid, result.ReasonUnwritableOutput, outputErr.Error(), started))
	}
	if err := in.checkRepeatable(); err != nil {
		return outputs.Finish(conclude(result.Error, result.ReasonNotRepeated, err.Error(), started))
	}
	return outputs.Finish(in.judgeOrCancel(ctx, started))
}

func (in *invocation) judgeOrCancel(ctx context.Context, started time.Time) result.Result {
	outcome, returned := await(ctx, shutdown.Result, func() result.Result { return in.judgeSafely(ctx, started) })
	if outcome.Outcome == result.Invalid {
		outcome.Message = in.withFile(outcome.Message)
	}
	if ctx.Err() == nil {
		return outcome
	}
	if interim := in.interim.Load(); !returned && interim != nil {
		return *interim
	}
	// Input that was cut off by the signal is not bad input.
	if !returned || outcome.Outcome == result.Invalid {
		outcome = conclude(result.Cancelled, result.ReasonCancelled, context.Cause(ctx).Error(), started)
	}
	if outcome.Outcome == result.Cancelled {
		outcome.ExitCode = cancelledExitCode(ctx)
	}
	return outcome
}

func (in *invocation) judgeSafely(ctx context.Context, started time.Time) result.Result {
	outcome, recovered := recovery.Run(ctx, func(ctx context.Context) result.Result { return in.runJudge(ctx, in) })
	if recovered == nil {
		return outcome
	}
	fmt.Fprintf(in.Stderr, "%s", recovered.Stack)
	return result.New(recovered.Verdict(), started, time.Now())
}

func conclude(outcome result.Outcome, reason, message string, started time.Time) result.Result {
	return result.New(result.Verdict{Outcome: outcome, Reason: reason, Message: message}, started, time.Now())
}

// invalid is the result of a run that bad input stopped before it began.
func invalid(err error) result.Result {
	return conclude(result.Invalid, result.ReasonInvalidInput, err.Error(), time.Now())
}

// reportBadInput ends a command that has no result.
func (in *invocation) reportBadInput(err error) int {
	printLine(in.Stderr, in.newRedactor(), program+": "+in.withFile(err.Error()))
	return result.Invalid.ExitCode()
}
