package report

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// hurry is all the time that one reader gets after a signal.
const hurry = 250 * time.Millisecond

// output is one requested document.
type output struct {
	place
	render func(*result.Result) ([]byte, error)
}

func (o *Outputs) add(flag, path string, render func(*result.Result) ([]byte, error)) {
	if at, ok := o.claim(flag, path); ok {
		o.outputs = append(o.outputs, &output{at, render})
	}
}

// replaceable outputs can be written again if the verdict changes.
func (out *output) replaceable() bool { return out.console == nil && !out.file.Device }

func (out *output) write(r *result.Result) error {
	content, err := out.render(r)
	switch {
	case err != nil:
	case out.console != nil:
		out.console.Send(safe.Document(content))
		err = out.console.Flush(patienceFor(r))
	case out.file.Device:
		device := out.file.Lazy()
		stream := sink.NewStream(device)
		stream.Send(content)
		err = errors.Join(stream.Flush(patienceFor(r)), device.Close())
	default:
		if err = out.file.Replace(content); err != nil {
			// Otherwise an earlier run's success would be read as this one's.
			out.file.Discard()
		}
	}
	return out.failure(err)
}

func patienceFor(r *result.Result) sink.Patience {
	if r.Outcome == result.Cancelled {
		return sink.Patience{Stall: stall, Deadline: time.Now().Add(hurry)}
	}
	return sink.Patience{Stall: stall}
}

// Finish writes every output and returns the exit code. Files come first, so that no reader can hold them
// up, and an output that fails is told to the others.
func (o *Outputs) Finish(r result.Result) int {
	o.view.Close()
	d := delivery{original: render.Bound(r), failures: slices.Clone(o.refused)}
	var streams []*output
	for _, out := range o.outputs {
		if out.replaceable() {
			d.files = append(d.files, out)
		} else {
			streams = append(streams, out)
		}
	}
	d.writeFiles()
	if o.recording != nil {
		d.fail(o.recording.close(patienceFor(&r)))
	}
	// Other readers hear first, so that stdout can still tell of their failure.
	slices.SortStableFunc(streams, func(a, b *output) int { return o.rank(a) - o.rank(b) })
	for _, out := range streams {
		if out.console == o.stdout {
			_ = o.stderr.Flush(patienceFor(&r)) // On a shared terminal, progress must end before this begins.
		}
		d.fail(out.write(d.current()))
	}
	final := d.current()
	o.stderr.Send(o.github.publish(final))
	o.summarise(final)
	return final.ExitCode
}

func (o *Outputs) rank(out *output) int {
	if out.console == o.stdout {
		return 1
	}
	return 0
}

// summarise prints the plain summary: on stdout, unless a document has that to itself. It is a courtesy,
// so failing to print it changes nothing.
func (o *Outputs) summarise(r *result.Result) {
	if _, taken := o.claims[stdoutPath]; taken {
		o.stderr.Send(render.Text(r, false))
		_ = o.stderr.Flush(patienceFor(r))
		return
	}
	_ = o.stderr.Flush(patienceFor(r))
	o.stdout.Send(render.Text(r, o.palette))
	_ = o.stdout.Flush(patienceFor(r))
}

// delivery keeps the files true to a result that changes as outputs fail.
type delivery struct {
	original result.Result
	files    []*output
	failures []error
}

func (d *delivery) fail(err error) {
	if err != nil {
		d.failures = addFailure(d.failures, err)
		d.writeFiles()
	}
}

// writeFiles goes round again after a new failure, and tries the failed file again too: what it has to
// say may now be shorter, or the disk less full.
func (d *delivery) writeFiles() {
	for known := -1; known < len(d.failures); {
		known = len(d.failures)
		for _, out := range d.files {
			d.failures = addFailure(d.failures, out.write(d.current()))
		}
	}
}

// current is the result in the light of the failures so far. A failed run keeps its own verdict.
func (d *delivery) current() *result.Result {
	r := d.original
	if len(d.failures) == 0 {
		return &r
	}
	problem := joinErrors(d.failures).Error()
	if r.ExitCode == 0 {
		r.Verdict = result.Verdict{
			Outcome: result.Error, Reason: render.ReasonUnwritable,
			Message: problem + " (the run itself ended as " + string(r.Outcome) + ")",
		}
		r.ExitCode = r.Outcome.ExitCode()
		return &r
	}
	r.Warnings = slices.Clone(r.Warnings)
	for _, failure := range slices.Backward(d.failures) {
		if !strings.Contains(r.Message, failure.Error()) {
			r.Warnings = slices.Insert(r.Warnings, 0, failure.Error())
		}
	}
	return &r
}
