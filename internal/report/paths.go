package report

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/report/sink"
)

const (
	stdoutPath = "/dev/stdout"
	stderrPath = "/dev/stderr"
)

// locateAll returns the outputs whose paths can be used, and notes why it refuses the others.
func (o *Outputs) locateAll(requested []*output, to Destinations) []*output {
	var located []*output
	for _, out := range requested {
		if err := o.locate(out, located, to); err != nil {
			o.refused.add(out, err)
			continue
		}
		located = append(located, out)
	}
	return located
}

// accept keeps the outputs that can be written, and removes what an earlier run left at their paths.
func (o *Outputs) accept(requested []*output, to Destinations) {
	located := o.locateAll(requested, to)
	accepted := o.withoutClashes(located)
	// Clashes are found first, since removing a file hides that two paths were hard links to it.
	for _, out := range located {
		if out.isFile() {
			out.file.Discard()
		}
	}
	for _, out := range accepted {
		if out.flag == recordFlag {
			o.recording = newRecording(out)
		} else {
			o.outputs = append(o.outputs, out)
		}
	}
}

var errIsInput = errors.New("it is also an input of this run")

// locate finds the stream or the file behind an output's path.
func (o *Outputs) locate(out *output, earlier []*output, to Destinations) error {
	var err error
	switch standardStream(out.path, to) {
	case stdoutPath:
		out.console = o.stdout
	case stderrPath:
		out.console = o.stderr
	default:
		out.file, err = sink.Prepare(out.path)
	}
	isInput := func(input string) bool { return sink.SameFile(cmp.Or(out.file.Path, out.path), input) }
	if out.path != "-" && slices.ContainsFunc(to.Inputs, isInput) {
		return errIsInput
	}
	if err != nil || !out.isFile() {
		return err
	}
	return checkNesting(out.file.Path, earlier)
}

// withoutClashes refuses outputs that share a path. Neither gets a shared file, since a later step would take
// it for the other. The first one keeps a shared stream.
func (o *Outputs) withoutClashes(outputs []*output) []*output {
	clashing := map[*output]bool{}
	for i, out := range outputs {
		for _, earlier := range outputs[:i] {
			if o.samePlace(out, earlier) {
				o.refused.add(out, fmt.Errorf("%s writes there too", earlier.flag))
				clashing[out] = true
				clashing[earlier] = clashing[earlier] || earlier.isFile()
			}
		}
	}
	return slices.DeleteFunc(slices.Clone(outputs), func(out *output) bool { return clashing[out] })
}

// samePlace is false for stderr and the null device, which any number of outputs may share.
func (o *Outputs) samePlace(a, b *output) bool {
	switch {
	case a.console != nil || b.console != nil:
		return a.console == o.stdout && b.console == o.stdout
	case a.file.Path == b.file.Path:
		return a.file.Path != os.DevNull
	default:
		return sink.SameFile(a.file.Path, b.file.Path)
	}
}

// checkNesting refuses a path below another output's file. Preparing the path made folders where that file
// is to go, so it removes them.
func checkNesting(path string, others []*output) error {
	var made []string
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		made = append(made, folder)
		i := slices.IndexFunc(others, func(other *output) bool { return other.file.Path == folder })
		if i < 0 {
			continue
		}
		for _, folder := range made {
			_ = os.Remove(folder) // If it stays, the other output reports it.
		}
		return fmt.Errorf("%s writes a file at %s", others[i].flag, folder)
	}
	return nil
}

// standardStream says which standard stream a path leads to, if any. Such a path is written through the
// stream, since replacing a redirected log would lose it and writing beside the stream would garble both.
func standardStream(path string, to Destinations) string {
	switch path {
	case "-", stdoutPath, "/dev/fd/1", "/proc/self/fd/1":
		return stdoutPath
	case stderrPath, "/dev/fd/2", "/proc/self/fd/2":
		return stderrPath
	case os.DevNull:
		return ""
	}
	switch {
	case isRedirectedTo(to.Stdout, path):
		return stdoutPath
	case isRedirectedTo(to.Stderr, path):
		return stderrPath
	default:
		return ""
	}
}

func isRedirectedTo(stream io.Writer, path string) bool {
	file, ok := stream.(*os.File)
	if !ok {
		return false
	}
	open, openErr := file.Stat()
	named, namedErr := os.Stat(path)
	return openErr == nil && namedErr == nil && os.SameFile(open, named)
}
