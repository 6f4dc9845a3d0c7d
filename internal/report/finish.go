package report

import (
	"fmt"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/internal/shutdown"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// readerIdleTimeout is how long a stream's reader may take nothing before the gate gives up on it.
const readerIdleTimeout = 3 * time.Second

func flushTimeout(r *result.Result) sink.Timeout {
	timeout := sink.Timeout{Idle: readerIdleTimeout}
	if r.Outcome == result.Cancelled {
		timeout.Deadline = time.Now().Add(shutdown.Reader)
	}
	return timeout
}

// Finish writes every output and returns the exit code. Files come first, so that no reader can hold them
// up. Stdout comes last, so that it can report any other output that failed.
func (o *Outputs) Finish(r result.Result) int {
	o.view.Close()
	o.redactor.Result(&r)
	r = render.Bound(r)
	var failed failures
	if r.Reason != result.ReasonUnwritableOutput {
		// With that reason, the message already lists the refused paths.
		failed = slices.Clone(o.refused)
	}
	write := func(pick func(*output) bool) {
		for _, out := range o.outputs {
			if pick(out) {
				failed.add(out, out.write(o.withFailures(r, failed)))
			}
		}
	}

	failedBefore := len(failed)
	write((*output).isFile)
	if o.recording != nil {
		failed.add(o.recording.output, o.recording.close(flushTimeout(&r)))
	}
	write(func(out *output) bool { return !out.isFile() && !o.isStdout(out) })
	var undelivered []string
	if o.notify != nil {
		undelivered = o.notify(o.withFailures(r, failed))
		r.Warnings = slices.Concat(undelivered, r.Warnings)
	}
	if o.stdoutIsTaken() {
		_ = o.stderr.Flush(flushTimeout(&r)) // On a shared terminal, progress must end before the document begins.
		write(o.isStdout)
	}
	if len(failed) > failedBefore || len(undelivered) > 0 {
		// The files that were written before a failure do not report it yet.
		write((*output).isFile)
	}

	final := o.withFailures(r, failed)
	o.stderr.Send(o.github.publish(final))
	o.printSummary(final)
	return final.ExitCode
}

func (o *Outputs) isStdout(out *output) bool { return out.console == o.stdout }

func (o *Outputs) stdoutIsTaken() bool {
	return slices.ContainsFunc(o.outputs, o.isStdout) || o.recording != nil && o.isStdout(o.recording.output)
}

// withFailures turns a pass into an error if an output failed. Any other run keeps its verdict and gains a warning.
func (o *Outputs) withFailures(r result.Result, failed failures) *result.Result {
	if len(failed) == 0 {
		return &r
	}
	problem := o.redactor.Text(failed.Error())
	if r.ExitCode != 0 {
		r.Warnings = slices.Concat([]string{problem}, r.Warnings)
		return &r
	}
	r.Message = fmt.Sprintf("%s (the run itself ended as %s)", problem, r.Outcome)
	r.Outcome = result.Error
	r.Reason = result.ReasonOutputNotWritten
	r.ExitCode = r.Outcome.ExitCode()
	return &r
}

// printSummary prints the plain summary on stdout, unless a document has that to itself. Failing to print it
// changes no verdict.
func (o *Outputs) printSummary(r *result.Result) {
	if o.stdoutIsTaken() {
		o.stderr.Send(render.Text(r, render.TextStyle{}))
		_ = o.stderr.Flush(flushTimeout(r))
		return
	}
	var style render.TextStyle
	if o.screen != nil {
		style.Palette = o.screen.Palette
		style.Width, _ = o.screen.Size()
	}
	_ = o.stderr.Flush(flushTimeout(r))
	o.stdout.Send(render.Text(r, style))
	_ = o.stdout.Flush(flushTimeout(r))
}
