package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/report/sink"
)

const (
	stdoutPath = "/dev/stdout"
	stderrPath = "/dev/stderr"
)

var standardNames = map[string]string{
	"-": stdoutPath, stdoutPath: stdoutPath, "/dev/fd/1": stdoutPath, "/proc/self/fd/1": stdoutPath,
	stderrPath: stderrPath, "/dev/fd/2": stderrPath, "/proc/self/fd/2": stderrPath,
}

// place is where one output goes.
type place struct {
	flag, path string
	file       sink.File
	// console is set, instead of file, for stdout and stderr.
	console *sink.Stream
}

// writeError is the failure of one flag's output.
type writeError struct {
	flag, path string
	cause      error
}

func (e *writeError) Error() string {
	return fmt.Sprintf("%s: cannot write %s: %v", e.flag, e.path, e.cause)
}

func (p place) failure(cause error) error {
	if cause == nil {
		return nil
	}
	return &writeError{p.flag, p.path, sink.Cause(cause)}
}

// addFailure keeps the first failure of each flag: the six files of a results folder fail alike.
func addFailure(failures []error, err error) []error {
	flagOf := func(err error) string {
		if failure, ok := errors.AsType[*writeError](err); ok {
			return failure.flag
		}
		return err.Error()
	}
	if err == nil || slices.ContainsFunc(failures, func(known error) bool { return flagOf(known) == flagOf(err) }) {
		return failures
	}
	return append(failures, err)
}

// claim reserves a path for a flag. It is false if there is no path, or if the path was refused.
func (o *Outputs) claim(flag, path string) (place, bool) {
	if path == "" {
		return place{}, false
	}
	at := place{flag: flag, path: path}
	var err error
	key := o.standardName(path)
	switch key {
	case stdoutPath:
		at.console = o.stdout
	case stderrPath:
		at.console = o.stderr
	default:
		at.file, err = sink.Prepare(path)
		key = at.file.Path
		if err == nil && !at.file.Device && slices.ContainsFunc(o.inputs, at.file.Is) {
			err = errors.New("it is also an input of this run")
		}
	}
	if other, taken := o.claims[key]; err == nil && taken && key != os.DevNull && key != stderrPath {
		err = fmt.Errorf("%s writes there too", other)
	}
	if err == nil {
		err = o.checkNesting(key)
	}
	if err != nil {
		o.refused = addFailure(o.refused, at.failure(err))
		return place{}, false
	}
	o.claims[key] = flag
	return at, true
}

// checkNesting refuses a path below another output, and removes the folders that preparing it put in that
// output's way.
func (o *Outputs) checkNesting(path string) error {
	var made []string
	for folder := filepath.Dir(path); folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		made = append(made, folder)
		if other, taken := o.claims[folder]; taken {
			for _, folder := range made {
				_ = os.Remove(folder) // If it stays, the other output reports it.
			}
			return fmt.Errorf("%s writes a file at %s", other, folder)
		}
	}
	return nil
}

// redirect is the open file behind a standard stream.
type redirect struct {
	name string
	info fs.FileInfo
}

func redirectsOf(to Destinations) []redirect {
	var redirects []redirect
	add := func(name string, stream io.Writer) {
		if file, ok := stream.(*os.File); ok {
			if info, err := file.Stat(); err == nil {
				redirects = append(redirects, redirect{name, info})
			}
		}
	}
	add(stdoutPath, to.Stdout)
	add(stderrPath, to.Stderr)
	return redirects
}

// standardName says which standard stream a path leads to, if any. Such a path is written through the
// stream, since replacing a redirected log would lose it and writing beside the stream would garble both.
func (o *Outputs) standardName(path string) string {
	if name, known := standardNames[path]; known || path == os.DevNull {
		return name
	}
	if info, err := os.Stat(path); err == nil {
		for _, redirect := range o.redirects {
			if os.SameFile(info, redirect.info) {
				return redirect.name
			}
		}
	}
	return ""
}
