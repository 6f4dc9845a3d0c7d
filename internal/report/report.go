// Package report shows a run's progress and delivers its result to every place that was asked for.
package report

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/term"

	"github.com/rollout-gate/rollout-gate/internal/report/live"
	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// stall is how long a reader may take nothing before it is given up on.
	stall = 3 * time.Second
	// maxCommandLine is where a line of a child command's output is broken.
	maxCommandLine = 16 << 10
)

// Destinations say where a run's outputs go. An empty path asks for nothing.
type Destinations struct {
	ResultFile  string
	SummaryFile string
	JUnitFile   string
	HTMLFile    string
	ResultsDir  string
	RecordFile  string
	// Inputs are the files that the run reads. An output that is one of them is refused and left as it is.
	Inputs []string
	// JSON puts the result on Stdout, in place of the summary.
	JSON           bool
	Stdout, Stderr io.Writer
	Getenv         func(string) string
}

// Outputs are the open outputs of one run.
type Outputs struct {
	stdout, stderr *sink.Stream
	palette        words.Palette
	view           *live.View
	github         *github
	outputs        []*output
	recording      *recording
	// claims maps each place that is taken to the flag that took it.
	claims map[string]string
	// redirects holds the files behind stdout and stderr.
	redirects []redirect
	inputs    []string
	// refused holds what Open reported.
	refused []error
}

// Open checks that each path can be written. With an error, the Outputs still serve the paths that can.
// Call Finish in either case.
func Open(to Destinations) (*Outputs, error) {
	if to.Getenv == nil {
		to.Getenv = func(string) string { return "" }
	}
	o := &Outputs{
		stdout: sink.NewStream(cmp.Or(to.Stdout, io.Discard)), stderr: sink.NewStream(cmp.Or(to.Stderr, io.Discard)),
		github: findGitHub(to.Getenv), claims: map[string]string{}, redirects: redirectsOf(to),
		inputs: to.Inputs,
	}
	if screen := terminal(to.Stdout, to.Getenv); screen != nil {
		o.palette = screen.Palette
	}
	screen := terminal(to.Stderr, to.Getenv)
	if ci := to.Getenv("CI"); ci != "" && ci != "false" {
		// Some CI systems give a job a terminal, and keep every frame in the log.
		screen = nil
	}
	o.view = live.New(o.stderr, screen)
	o.request(to)
	return o, joinErrors(o.refused)
}

func (o *Outputs) request(to Destinations) {
	if to.JSON {
		o.add("-o json", stdoutPath, render.JSON)
	}
	if !to.JSON || o.standardName(to.ResultFile) != stdoutPath {
		o.add("--result-file", to.ResultFile, render.JSON)
	}
	if !o.github.isJobSummary(to.SummaryFile) {
		o.add("--summary-file", to.SummaryFile, func(r *result.Result) ([]byte, error) {
			if to.ResultsDir == "" {
				return render.Markdown(r, render.MaxSummary), nil
			}
			// A pipeline that reads a results folder may pass the summary on as well. Breaking can double its size.
			return []byte(safe.Parameter(string(render.Markdown(r, render.MaxSummary/2)))), nil
		})
	}
	o.add("--junit-file", to.JUnitFile, render.JUnit)
	if to.ResultsDir != "" {
		for _, value := range render.Values {
			o.add("--results-dir", filepath.Join(to.ResultsDir, value.Name), func(r *result.Result) ([]byte, error) { return []byte(value.Of(r)), nil })
		}
	}
	if at, ok := o.claim("--record", to.RecordFile); ok {
		o.recording = newRecording(at)
	}
}

// terminal is nil unless the stream is a terminal that can be drawn on.
func terminal(stream io.Writer, getenv func(string) string) *live.Terminal {
	file, ok := stream.(*os.File)
	if !ok || getenv("TERM") == "dumb" || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	return &live.Terminal{
		Palette: getenv("NO_COLOR") == "",
		Size: func() (int, int) {
			width, height, _ := term.GetSize(int(file.Fd())) // A terminal that knows no size gets the classic one.
			return cmp.Or(width, 80), cmp.Or(height, 24)
		},
	}
}

// Update shows progress. It never blocks.
func (o *Outputs) Update(update result.Update) { o.view.Update(update) }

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
	return &sink.Lines{Limit: maxCommandLine, Emit: func(line []byte) {
		_ = o.stderr.Throttle(sink.Patience{Stall: time.Second}) // Without a reader, the view drops lines and says so.
		o.view.Print(safe.Visible(prefix + string(line)))
	}}
}

// joinErrors is errors.Join on one line.
func joinErrors(errs []error) error {
	if len(errs) == 0 {
		return nil
	}
	texts := make([]string, len(errs))
	for i, err := range errs {
		texts[i] = err.Error()
	}
	return errors.New(words.Join("; ", texts...))
}
