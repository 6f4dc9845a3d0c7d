package report_test

import (
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/report"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestALinkIsFollowedAndKept(t *testing.T) {
	r := newRun(t)
	write(t, "real/summary.md", "old")
	require.NoError(t, os.Chmod("real/summary.md", 0o640))
	require.NoError(t, os.Mkdir("out", 0o777))
	require.NoError(t, os.Symlink("../real/summary.md", r.SummaryFile))
	require.NoError(t, os.Symlink("../not/yet/junit.xml", r.JUnitFile))
	r.open(t).Finish(ended(result.Failed))

	assert.Contains(t, read(t, "real/summary.md"), "Failed")
	assert.Contains(t, read(t, "not/yet/junit.xml"), "<testsuites")
	_, err := os.Readlink(r.SummaryFile)
	assert.NoError(t, err)
	info, err := os.Stat("real/summary.md")
	require.NoError(t, err)
	assert.EqualValues(t, 0o640, info.Mode().Perm())

	r.ResultFile = "real/summary.md"
	outputs, err := report.Open(r.Destinations)
	assert.ErrorContains(t, err, "--result-file writes there too")
	outputs.Finish(ended(result.Invalid))
}

func TestTektonsStepResultsAreReachedThroughTheirLink(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	r := newRun(t)
	require.NoError(t, os.MkdirAll("run/0/status/results", 0o777))
	require.NoError(t, os.Symlink("run/0/status", "step-gate"))
	r.ResultsDir = "step-gate/results/outcome/.."
	r.open(t).Finish(ended(result.Failed))
	assert.Equal(t, "Failed", read(t, "run/0/status/results/outcome"))
	info, err := os.Stat("run/0/status/results/outcome")
	require.NoError(t, err)
	assert.EqualValues(t, 0o644, info.Mode().Perm(), "the next step may run as another user")
}

func TestARedirectedStdoutIsNotReplaced(t *testing.T) {
	r := newRun(t)
	log, err := os.Create("build.log")
	require.NoError(t, err)
	defer log.Close()
	_, err = log.WriteString("earlier\n")
	require.NoError(t, err)
	r.Stdout, r.SummaryFile = log, "build.log"
	r.open(t).Finish(ended(result.Failed))
	assert.Regexp(t, "^earlier\n## ❌ Failed", read(t, "build.log"))
}

func TestAPipeIsWrittenInPlace(t *testing.T) {
	r := newRun(t)
	require.NoError(t, syscall.Mkfifo("pipe", 0o600))
	reader, err := os.OpenFile("pipe", os.O_RDONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err)
	defer reader.Close()
	r.ResultFile = "pipe"
	assert.Equal(t, 0, r.open(t).Finish(ended(result.Succeeded)))
	document, err := io.ReadAll(reader)
	require.NoError(t, err)
	assert.Equal(t, result.Succeeded, decode(t, string(document)).Outcome)
}

func TestARecordingThatFailsIsAnErrorAtTheEnd(t *testing.T) {
	r := newRun(t)
	outputs := r.open(t)
	require.NoError(t, os.Mkdir(r.RecordFile, 0o777))
	_, err := io.WriteString(outputs.Recording(), "{}\n")
	require.NoError(t, err, "the rollout is still followed")
	assert.Equal(t, 9, outputs.Finish(ended(result.Succeeded)))
	assert.Contains(t, read(t, "out/results/message"), "--record: cannot write out/run.jsonl: is a directory")
}

func TestAFolderRemovedDuringTheWaitIsMadeAgain(t *testing.T) {
	r := newRun(t)
	outputs := r.open(t)
	require.NoError(t, os.RemoveAll(filepath.Dir(r.ResultFile)))
	assert.Equal(t, 0, outputs.Finish(ended(result.Succeeded)))
	assert.FileExists(t, r.ResultFile)
}

func TestAnInputIsNeverWrittenOrRemoved(t *testing.T) {
	const input = "in/message"
	for name, aim := range map[string]func(*run){
		"the same name":      func(r *run) { r.JUnitFile = input },
		"another spelling":   func(r *run) { r.HTMLFile = "./in/../in//message" },
		"a symbolic link":    func(r *run) { r.SummaryFile = "symbolic" },
		"a linked folder":    func(r *run) { r.RecordFile = "folder/message" },
		"a hard link":        func(r *run) { r.JUnitFile = "hard" },
		"a folder to make":   func(r *run) { r.JUnitFile = "in/new/../message" },
		"the results folder": func(r *run) { r.ResultsDir = "in" },
		"GitHub's step outputs": func(r *run) {
			r.Getenv = func(name string) string {
				return map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": input}[name]
			}
		},
		"a linked input": func(r *run) {
			r.Inputs = []string{"symbolic"}
			r.JUnitFile = input
		},
	} {
		r := newRun(t)
		write(t, input, "kind: Deployment")
		require.NoError(t, os.Symlink(input, "symbolic"))
		require.NoError(t, os.Symlink("in", "folder"))
		require.NoError(t, os.Link(input, "hard"))
		r.Inputs = []string{"-", "missing", input}
		aim(r)

		outputs, err := report.Open(r.Destinations)
		assert.ErrorContains(t, err, "it is also an input", name)
		assert.Equal(t, 2, outputs.Finish(ended(result.Invalid)), name)
		for _, path := range []string{input, "symbolic", "hard"} {
			assert.Equal(t, "kind: Deployment", read(t, path), name)
		}
		assert.Equal(t, result.Invalid, decode(t, read(t, r.ResultFile)).Outcome, name)
	}
}

func TestAnInputThatDoesNotExistYetIsNotWritten(t *testing.T) {
	r := newRun(t)
	r.Inputs = []string{"./state.json"}
	r.ResultFile = "state.json"
	outputs, err := report.Open(r.Destinations)
	assert.ErrorContains(t, err, "it is also an input")
	outputs.Finish(ended(result.Invalid))
	assert.NoFileExists(t, "state.json")
}

func TestStreamsAndDevicesAreNoInputs(t *testing.T) {
	r := newRun(t)
	r.Inputs = []string{"-", os.DevNull}
	r.ResultFile = "-"
	r.JUnitFile = os.DevNull
	r.HTMLFile = os.DevNull
	assert.Equal(t, 0, r.open(t).Finish(ended(result.Succeeded)))
}

func TestNeitherOfTwoOutputsGetsASharedFile(t *testing.T) {
	for _, link := range []func(string, string) error{os.Link, os.Symlink} {
		r := newRun(t)
		write(t, "one", "Succeeded")
		require.NoError(t, link("one", "two"))
		r.SummaryFile = "one"
		r.JUnitFile = "two"
		outputs, err := report.Open(r.Destinations)
		assert.ErrorContains(t, err, "--junit-file: cannot write two: --summary-file writes there too")
		outputs.Finish(ended(result.Invalid))
		for _, path := range []string{"one", "two"} {
			_, err := os.Stat(path)
			assert.ErrorIs(t, err, fs.ErrNotExist, path)
		}
	}
}
