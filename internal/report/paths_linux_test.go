package report_test

import (
	"io"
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
