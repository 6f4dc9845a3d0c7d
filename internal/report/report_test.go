package report_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"

	"github.com/rollout-gate/rollout-gate/internal/report"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func ended(outcome result.Outcome) result.Result {
	start := time.Date(2026, time.March, 2, 9, 0, 0, 0, time.UTC)
	r := result.New(result.Verdict{Outcome: outcome, Reason: "Because", Message: "so it ended ##[error]"}, start, start.Add(2600*time.Millisecond))
	r.Targets = []result.Target{{Kind: "Deployment", Name: "web", Revision: "8", Verdict: r.Verdict}}
	return r
}

// run is one use of the outputs, in a folder of its own.
type run struct {
	report.Destinations
	stdout, stderr bytes.Buffer
	env            map[string]string
}

func newRun(t *testing.T) *run {
	t.Chdir(t.TempDir())
	r := &run{env: map[string]string{}}
	r.Destinations = report.Destinations{
		ResultFile: "out/a/result.json", SummaryFile: "out/summary.md", JUnitFile: "out/junit.xml",
		HTMLFile: "out/report.html", ResultsDir: "out/results", RecordFile: "out/run.jsonl",
		Stdout: &r.stdout, Stderr: &r.stderr, Getenv: func(name string) string { return r.env[name] },
	}
	return r
}

func (r *run) onGitHub() *run {
	r.env = map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": "step-output", "GITHUB_STEP_SUMMARY": "step-summary"}
	return r
}

func (r *run) open(t *testing.T) *report.Outputs {
	outputs, err := report.Open(r.Destinations)
	require.NoError(t, err)
	return outputs
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func write(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o777))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
}

func decode(t *testing.T, document string) result.Result {
	var r result.Result
	require.NoError(t, json.Unmarshal([]byte(document), &r))
	return r
}

func TestEveryRequestedFileIsWrittenAndNothingElse(t *testing.T) {
	r := newRun(t)
	assert.Equal(t, 3, r.open(t).Finish(ended(result.DeadlineExceeded)))

	assert.Equal(t, result.DeadlineExceeded, decode(t, read(t, r.ResultFile)).Outcome)
	assert.Contains(t, read(t, r.ResultFile), `"causes": []`)
	assert.Contains(t, read(t, r.SummaryFile), "## ❌ DeadlineExceeded")
	assert.Contains(t, read(t, r.JUnitFile), `failures="1"`)
	assert.Contains(t, read(t, r.HTMLFile), "<title>DeadlineExceeded")
	for name, want := range map[string]string{
		"outcome": "DeadlineExceeded", "reason": "Because", "message": "so it ended ## [error]", "revision": "8",
		"rollback-revision": "", "exit-code": "3", "duration-seconds": "3",
	} {
		assert.Equal(t, want, read(t, "out/results/"+name))
	}
	entries, err := filepath.Glob("out/*")
	require.NoError(t, err)
	assert.Equal(t, []string{"out/a", "out/junit.xml", "out/report.html", "out/results", "out/run.jsonl", "out/summary.md"}, entries)
	assert.Contains(t, r.stdout.String(), "✗ DeadlineExceeded")
	assert.Empty(t, r.stderr.String())
}

func TestADocumentHasStdoutToItself(t *testing.T) {
	for _, to := range []report.Destinations{{JSON: true}, {ResultFile: "-"}, {ResultFile: "/dev/stdout", JSON: true}} {
		r := newRun(t).onGitHub()
		r.ResultFile, r.JSON = to.ResultFile, to.JSON
		r.open(t).Finish(ended(result.Failed))
		assert.Equal(t, "so it ended ##[error]", decode(t, r.stdout.String()).Message)
		assert.NotContains(t, r.stdout.String()+r.stderr.String(), "##[")
		assert.Contains(t, r.stderr.String(), "✗ Failed")
	}
}

func TestBadPathsAreRefusedAndTheRestServed(t *testing.T) {
	for want, change := range map[string]func(*run){
		"--summary-file: cannot write .: it is a folder; name a file":                           func(r *run) { r.SummaryFile = "." },
		"--summary-file: cannot write new/: it is a folder; name a file":                        func(r *run) { r.SummaryFile = "new/" },
		"--junit-file: cannot write out/./summary.md: --summary-file writes there too":          func(r *run) { r.JUnitFile = "out/./summary.md" },
		"--record: cannot write out/results/outcome: --results-dir writes there too":            func(r *run) { r.RecordFile = "out/results/outcome" },
		"--summary-file: cannot write -: -o json writes there too":                              func(r *run) { r.JSON, r.SummaryFile = true, "-" },
		"--results-dir: cannot write file/reason: not a directory":                              func(r *run) { r.ResultsDir = "file" },
		"--junit-file: cannot write out/a/result.json/b/c.xml: --result-file writes a file at ": func(r *run) { r.JUnitFile = r.ResultFile + "/b/c.xml" },
	} {
		r := newRun(t)
		write(t, "file", "")
		change(r)
		outputs, err := report.Open(r.Destinations)
		require.ErrorContains(t, err, want)
		assert.Equal(t, 1, strings.Count(err.Error(), "cannot write"))

		refusal := result.New(result.Verdict{Outcome: result.Invalid, Reason: result.ReasonUnwritableOutput, Message: err.Error()}, time.Now(), time.Now())
		assert.Equal(t, 2, outputs.Finish(refusal))
		written := decode(t, read(t, r.ResultFile))
		assert.Contains(t, written.Message, want)
		assert.Empty(t, written.Warnings, "the message says it already")
	}
}

func TestAnOutputThatFailsLateTurnsOnlyASuccessIntoAnError(t *testing.T) {
	accepted := ended(result.Paused)
	accepted.ExitCode = 0
	for _, c := range []struct {
		run  result.Result
		want result.Outcome
	}{{ended(result.Succeeded), result.Error}, {accepted, result.Error}, {ended(result.Superseded), result.Superseded}} {
		r := newRun(t).onGitHub()
		r.JSON = true
		outputs := r.open(t)
		require.NoError(t, os.MkdirAll(r.JUnitFile+"/in-the-way", 0o777))

		assert.Equal(t, c.want.ExitCode(), outputs.Finish(c.run))
		assert.Equal(t, string(c.want), read(t, "out/results/outcome"))
		for _, document := range []string{read(t, r.ResultFile), r.stdout.String()} {
			assert.Equal(t, c.want.ExitCode(), decode(t, document).ExitCode)
			assert.Contains(t, document, "--junit-file: cannot write out/junit.xml")
		}
		assert.Contains(t, read(t, r.SummaryFile), "## ❌ "+string(c.want))
		assert.Contains(t, read(t, "step-summary"), "## ❌ "+string(c.want))
		assert.Contains(t, read(t, "step-output"), "outcome="+string(c.want))
	}
}

func TestAClosedOrBlockedStreamStopsNothing(t *testing.T) {
	for name, c := range map[string]struct {
		closed, json bool
		run, want    result.Outcome
		within       time.Duration
	}{
		"closed":                {closed: true, run: result.Succeeded, want: result.Succeeded},
		"closed, with -o json":  {closed: true, json: true, run: result.Succeeded, want: result.Error},
		"closed, on a failure":  {closed: true, json: true, run: result.Failed, want: result.Failed},
		"blocked":               {run: result.Succeeded, want: result.Succeeded, within: 6 * time.Second},
		"blocked, with -o json": {json: true, run: result.Succeeded, want: result.Error, within: 6 * time.Second},
		"blocked, on a signal":  {json: true, run: result.Cancelled, want: result.Cancelled, within: 750 * time.Millisecond},
	} {
		r := newRun(t)
		synctest.Test(t, func(t *testing.T) {
			for _, stream := range []*io.Writer{&r.Stdout, &r.Stderr} {
				reader, writer := io.Pipe()
				defer reader.Close()
				if c.closed {
					reader.CloseWithError(errors.New("broken pipe"))
				}
				*stream = writer
			}
			r.JSON = c.json
			outputs, start := r.open(t), time.Now()
			outputs.Update(result.Update{Note: "progress"})
			assert.Equal(t, c.want.ExitCode(), outputs.Finish(ended(c.run)), name)
			assert.LessOrEqual(t, time.Since(start), c.within, name)
			assert.Equal(t, c.want, decode(t, read(t, r.ResultFile)).Outcome, name)
		})
	}
}

func TestTheRecordingIsOnDiskAsItComes(t *testing.T) {
	r := newRun(t)
	write(t, r.RecordFile, "an earlier and longer recording\n")
	outputs := r.open(t)
	_, err := io.WriteString(outputs.Recording(), "{}\n")
	require.NoError(t, err)
	assert.Equal(t, "{}\n", read(t, r.RecordFile))
	assert.Equal(t, 0, outputs.Finish(ended(result.Succeeded)))

	r.RecordFile = ""
	outputs = r.open(t)
	assert.Nil(t, outputs.Recording())
	outputs.Finish(ended(result.Succeeded))
}

func TestARecordingOnStdoutHoldsNoCommand(t *testing.T) {
	r := newRun(t)
	r.RecordFile = "-"
	outputs := r.open(t)
	for _, piece := range []string{`{"log":"#`, `#[error]"}` + "\n"} {
		_, err := io.WriteString(outputs.Recording(), piece)
		require.NoError(t, err)
	}
	outputs.Finish(ended(result.Succeeded))
	assert.Equal(t, `{"log":"\u0023#[error]"}`+"\n", r.stdout.String()) //nolint:testifylint // The spelling is the point.
}

func TestACommandsOutputStaysText(t *testing.T) {
	r := newRun(t)
	outputs := r.open(t)
	for prefix, pieces := range map[string][]string{"[eu-1] ": {"app", "lied\r\n10%\r20%\n#", "#vso[x]\x1b[2J"}, "": {"  ::error::x\n"}} { //nolint:gocritic // A prefix ends in a space.
		writer := outputs.Writer(prefix)
		for _, piece := range pieces {
			_, err := io.WriteString(writer, piece)
			require.NoError(t, err)
		}
		require.NoError(t, writer.Close())
	}
	outputs.Finish(ended(result.Succeeded))
	assert.Contains(t, r.stderr.String(), "[eu-1] applied\n[eu-1] 10%\n[eu-1] 20%\n[eu-1] ## vso[x]\\x1b[2J\n")
	assert.Contains(t, r.stderr.String(), "  \\::error::x\n")
}

func TestGitHubsFilesAreAppendedTo(t *testing.T) {
	r := newRun(t).onGitHub()
	r.SummaryFile = "step-summary"
	write(t, "step-output", "earlier=1\n")
	write(t, "step-summary", "earlier")
	r.open(t).Finish(ended(result.Failed))
	assert.Regexp(t, `^earlier=1\n([a-z-]+=.*\n){8}$`, read(t, "step-output"))
	assert.Regexp(t, "^earlier\n\n## ❌ Failed", read(t, "step-summary"))
	assert.Equal(t, 1, strings.Count(read(t, "step-summary"), "## ❌"))
	assert.Regexp(t, `^::error title=Failed%3A[^:]*::so it ended ## \[error\]\n$`, r.stderr.String())
}

func TestTheJobSummaryIsNeverPushedPastItsLimit(t *testing.T) {
	for room, want := range map[int]string{150: "## ✅ Succeeded", 10: "::warning title=rollout-gate::cannot write $GITHUB_STEP_SUMMARY"} {
		r := newRun(t).onGitHub()
		write(t, "step-summary", strings.Repeat("x", 1<<20-room))
		assert.Equal(t, 0, r.open(t).Finish(ended(result.Succeeded)))
		summary := read(t, "step-summary")
		assert.LessOrEqual(t, len(summary), 1<<20)
		assert.Contains(t, strings.TrimLeft(summary, "x")+r.stderr.String(), want)
	}
}

func TestASummaryBesideAResultsFolderHoldsNoPlaceholder(t *testing.T) {
	r, failure := newRun(t), ended(result.Failed)
	failure.Targets[0].Causes = []result.Cause{{Reason: "Crash", LogTail: "$(TOKEN) {{workflow.name}}"}}
	r.open(t).Finish(failure)
	assert.Contains(t, read(t, r.SummaryFile), "$ (TOKEN) { {workflow.name}}")
}

func TestARunThatIsKilledLeavesNoEarlierVerdict(t *testing.T) {
	r := newRun(t)
	r.open(t).Finish(ended(result.Succeeded))
	write(t, "out/results/other-step", "kept")

	outputs := r.open(t)
	defer outputs.Finish(ended(result.Cancelled))
	var left []string
	require.NoError(t, filepath.WalkDir("out", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			left = append(left, path)
		}
		return err
	}))
	assert.Equal(t, []string{filepath.Join("out", "results", "other-step")}, left)
}

func TestNoOutputHoldsACredential(t *testing.T) {
	const own, shaped = "Zx81-own-value", "Qp55-url-value"
	t.Setenv("REGISTRY_PASSWORD", own)
	text := "login with " + own + " to postgres://app:" + shaped + "@db/shop failed"
	failure := ended(result.Failed)
	failure.Message = text
	failure.Warnings = []string{text}
	// The cut that shortens this line falls inside a secret.
	long := strings.Repeat("x", 1356) + " " + own + " " + strings.Repeat("x", 3000)
	failure.Targets[0].Causes = []result.Cause{{Reason: "Crash", Message: text, LogTail: text + "\n" + long}}

	r := newRun(t).onGitHub()
	outputs := r.open(t)
	outputs.Update(result.Update{Target: &failure.Targets[0]})
	outputs.Update(result.Update{Log: &result.LogLine{Pod: "web-1", Text: text}})
	command := outputs.Writer("[eu-1] ")
	for _, piece := range []string{text[:15], text[15:]} {
		_, err := io.WriteString(command, piece)
		require.NoError(t, err)
	}
	require.NoError(t, command.Close())
	outputs.Finish(failure)

	written := map[string]string{"stdout": r.stdout.String(), "stderr": r.stderr.String()}
	for _, path := range []string{r.ResultFile, r.SummaryFile, r.JUnitFile, r.HTMLFile, "out/results/message", "step-output", "step-summary"} {
		written[path] = read(t, path)
	}
	for name, content := range written {
		assert.NotContains(t, content, own[:4], name)
		assert.NotContains(t, content, shaped, name)
		assert.Contains(t, content, "@db/shop", name)
	}
}
