// Package report shows a run's progress and delivers its result to every place that was asked for.
package report

import (
	"cmp"
	"io"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/term"

	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/internal/report/live"
	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// maxCommandLine is where a line of a child command's output is broken.
const maxCommandLine = 16 << 10

// Destinations say where a run's outputs go. An empty path asks for nothing.
type Destinations struct {
	ResultFile  string
	SummaryFile string
	JUnitFile   string
	HTMLFile    string
	ResultsDir  string
	RecordFile  string
	// ReportsOutput, if set, becomes the output `reports` of a GitHub step.
	ReportsOutput string
	// TerminationLog and ResultParameter are for a pipeline engine to read.
	TerminationLog  string
	ResultParameter string
	// Inputs are the files that the run reads. An output that is one of them is refused and left as it is.
	Inputs []string
	// Notify, if set, posts the verdict, and returns a warning for each failure.
	Notify func(*result.Result) []string
	// Secrets are masked in every output.
	Secrets []string
	// JSON puts the result on Stdout, in place of the summary.
	JSON   bool
	Stdout io.Writer
	Stderr io.Writer
	Getenv func(string) string
}

// Outputs are the open outputs of one run.
type Outputs struct {
	stdout *sink.Stream
	stderr *sink.Stream
	// screen is the terminal behind stdout, or nil.
	screen *live.Terminal
	// redactor is the last to see each text. It knows this process's own credential-named variables.
	redactor *redact.Redactor
	view     *live.View
	github   *github
	notify   func(*result.Result) []string
	// outputs are those that were accepted.
	outputs   []*output
	recording *recording
	// refused holds what Open reported.
	refused failures
}

// Open checks that each path can be written, and removes what an earlier run left there. With an error, the
// Outputs still serve the paths that were accepted. Call Finish in either case.
func Open(to Destinations) (*Outputs, error) {
	if to.Getenv == nil {
		to.Getenv = func(string) string { return "" }
	}
	o := &Outputs{
		stdout:   sink.NewStream(cmp.Or(to.Stdout, io.Discard)),
		stderr:   sink.NewStream(cmp.Or(to.Stderr, io.Discard)),
		screen:   terminal(to.Stdout, to.Getenv),
		redactor: redact.New(),
		github:   findGitHub(to),
		notify:   to.Notify,
	}
	o.redactor.AddEnviron(os.Environ())
	o.redactor.Add(to.Secrets...)
	progressScreen := terminal(to.Stderr, to.Getenv)
	if ci := to.Getenv("CI"); ci != "" && ci != "false" {
		// Some CI systems give a job a terminal, and keep every frame in the log.
		progressScreen = nil
	}
	o.view = live.New(o.stderr, progressScreen)
	o.accept(o.requested(to), to)
	o.github.spareInputs(to.Inputs, &o.refused)
	if len(o.refused) > 0 {
		return o, o.refused
	}
	return o, nil
}

// WritesFiles reports whether any output goes to a path, and so needs Inputs. Getenv must be set.
func (to Destinations) WritesFiles() bool {
	o := &Outputs{github: findGitHub(to)}
	return o.github != nil || slices.ContainsFunc(o.requested(to), func(out *output) bool { return out.path != stdoutPath })
}

// requested is the table of outputs. A new format is one more row.
func (o *Outputs) requested(to Destinations) []*output {
	var outputs []*output
	add := func(flag, path string, format renderer) {
		if path != "" {
			outputs = append(outputs, &output{flag: flag, path: path, render: format})
		}
	}
	if to.JSON && standardStream(to.ResultFile, to) != stdoutPath {
		add("-o json", stdoutPath, render.JSON)
	}
	add("--result-file", to.ResultFile, render.JSON)
	if !o.github.isJobSummary(to.SummaryFile) {
		add("--summary-file", to.SummaryFile, summaryRenderer(to))
	}
	add("--junit-file", to.JUnitFile, render.JUnit)
	add("--html-file", to.HTMLFile, render.HTML)
	add("the termination log", to.TerminationLog, render.TerminationMessage)
	add("the result parameter", to.ResultParameter, render.ResultParameter)
	if to.ResultsDir != "" {
		for _, value := range render.Values {
			add("--results-dir", filepath.Join(to.ResultsDir, value.Name), func(r *result.Result) ([]byte, error) {
				return []byte(value.Of(r)), nil
			})
		}
	}
	add(recordFlag, to.RecordFile, nil)
	return outputs
}

func summaryRenderer(to Destinations) renderer {
	return func(r *result.Result) ([]byte, error) {
		if to.ResultsDir == "" {
			return render.Markdown(r, render.MaxSummary), nil
		}
		// A pipeline that reads a results folder may pass the summary on as a parameter too.
		// Escaping it for that can double its size.
		return []byte(safe.Parameter(string(render.Markdown(r, render.MaxSummary/2)))), nil
	}
}

// terminal is nil unless the stream is a terminal that can be drawn on.
func terminal(stream io.Writer, getenv func(string) string) *live.Terminal {
	file, ok := stream.(*os.File)
	if !ok || getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return &live.Terminal{
		Palette: words.Palette(getenv("NO_COLOR") == ""),
		Size: func() (int, int) {
			width, height, _ := term.GetSize(int(file.Fd())) // A terminal that knows no size gets the classic one.
			return cmp.Or(width, 80), cmp.Or(height, 24)
		},
	}
}

// Update shows progress. It never blocks.
func (o *Outputs) Update(update result.Update) {
	o.redactor.Update(&update)
	o.view.Update(update)
}

// Recording is where to write the recording, or nil if none was asked for.
func (o *Outputs) Recording() io.Writer {
	if o.recording == nil {
		return nil
	}
	return o.recording
}

// Writer prints a child command's output on stderr, each line as harmless text directly behind prefix.
// Closing it prints a last line that has no ending.
func (o *Outputs) Writer(prefix string) io.WriteCloser {
	masked := o.redactor.Writer(&sink.Lines{Emit: func(line []byte) {
		// Without a reader this times out, and the view then drops lines and says so.
		_ = o.stderr.Throttle(sink.Timeout{Idle: time.Second})
		o.view.Print(safe.Visible(prefix + string(line)))
	}})
	// The redactor holds a line back until its newline, which a progress bar never writes.
	return &sink.Lines{Limit: maxCommandLine, Emit: func(line []byte) {
		_, _ = masked.Write(append(line, '\n')) // Lines takes every write.
	}}
}
