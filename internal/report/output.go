package report

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/sink"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// renderer turns a result into one format.
type renderer func(*result.Result) ([]byte, error)

// output is one requested document and where it goes.
type output struct {
	flag string
	path string
	// render is nil for the recording, which is written as the run goes.
	render renderer
	file   sink.File
	// console is set, instead of file, for stdout and stderr.
	console *sink.Stream
}

// isFile says that the output is a regular file, which can be removed or written again.
func (out *output) isFile() bool { return out.console == nil && !out.file.Device }

func (out *output) write(r *result.Result) error {
	content, err := out.render(r)
	if err == nil {
		err = out.send(content, flushTimeout(r))
	}
	if err != nil && out.isFile() {
		// The file may hold a verdict that this write was meant to correct.
		out.file.Discard()
	}
	return err
}

func (out *output) send(content []byte, timeout sink.Timeout) error {
	switch {
	case out.console != nil:
		out.console.Send(safe.Document(content))
		return out.console.Flush(timeout)
	case out.file.Device:
		device := out.file.Lazy()
		stream := sink.NewStream(device)
		stream.Send(content)
		return errors.Join(stream.Flush(timeout), device.Close())
	default:
		return out.file.Replace(content)
	}
}

// failure says why one flag's output was not written.
type failure struct {
	flag    string
	message string
}

// failures holds the first failure of each flag, since the files of a results folder all fail alike.
type failures []failure

// add ignores a nil error.
func (f *failures) add(out *output, err error) {
	known := slices.ContainsFunc(*f, func(known failure) bool { return known.flag == out.flag })
	if err == nil || known {
		return
	}
	message := fmt.Sprintf("%s: cannot write %s: %v", out.flag, out.path, sink.Cause(err))
	*f = append(*f, failure{flag: out.flag, message: message})
}

func (f failures) Error() string {
	messages := make([]string, len(f))
	for i := range f {
		messages[i] = f[i].message
	}
	return strings.Join(messages, "; ")
}
