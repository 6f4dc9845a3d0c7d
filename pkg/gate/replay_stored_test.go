package gate_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/record"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// storedRun is one row of an index.tsv under testdata/recordings. To add a case, put NAME.jsonl in one of
// those folders, or in a new one, and give it a row: its name, and the outcome and reason of its replay.
// Where NAME.json holds the result of the recorded run and the row differs from it, a fourth column says why.
type storedRun struct {
	path    string
	outcome result.Outcome
	reason  string
	why     string
}

func forEachStoredRun(t *testing.T, test func(*testing.T, storedRun)) {
	indexes, err := filepath.Glob("testdata/recordings/*/index.tsv")
	require.NoError(t, err)
	require.NotEmpty(t, indexes)
	for _, index := range indexes {
		table := csv.NewReader(strings.NewReader(readFile(t, index)))
		table.Comma = '\t'
		table.Comment = '#'
		table.FieldsPerRecord = -1
		table.LazyQuotes = true
		rows, err := table.ReadAll()
		require.NoError(t, err)

		folder := filepath.Dir(index)
		recordings, err := filepath.Glob(filepath.Join(folder, "*.jsonl"))
		require.NoError(t, err)
		assert.Len(t, rows, len(recordings), "%s must have one row for each recording", index)
		for _, row := range rows {
			require.GreaterOrEqual(t, len(row), 3, "a row of %s", index)
			run := storedRun{
				path:    filepath.Join(folder, row[0]),
				outcome: result.Outcome(row[1]),
				reason:  row[2],
				why:     strings.Join(row[3:], " "),
			}
			t.Run(filepath.Base(folder)+"/"+row[0], func(t *testing.T) { test(t, run) })
		}
	}
}

func readFile(t testing.TB, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(text)
}

// readStoredResult fails if any of the file is lost in reading it.
func readStoredResult(t *testing.T, path string) result.Result {
	t.Helper()
	decoder := json.NewDecoder(strings.NewReader(readFile(t, path)))
	decoder.DisallowUnknownFields()
	var stored result.Result
	require.NoError(t, decoder.Decode(&stored))
	return stored
}

func TestStoredRecordingsKeepTheirVerdicts(t *testing.T) {
	forEachStoredRun(t, func(t *testing.T, run storedRun) {
		replayed := replayText(t, readFile(t, run.path+".jsonl"))
		assert.Equal(t, run.outcome, replayed.Outcome, replayed.Message)
		assert.Equal(t, run.reason, replayed.Reason, replayed.Message)

		if _, err := os.Stat(run.path + ".json"); err != nil {
			return
		}
		stored := readStoredResult(t, run.path+".json")
		if run.why == "" {
			assert.Equal(t, stored.Outcome, run.outcome, "the index must say why it differs")
			assert.Equal(t, stored.Reason, run.reason, "the index must say why it differs")
			assert.Equal(t, stored.ExitCode, replayed.ExitCode)
		}
	})
}

// Version 1 holds nearly whole objects, so writing it again shows whether the allowlist drops what a reader uses.
func TestTrimmingChangesNoResult(t *testing.T) {
	forEachStoredRun(t, func(t *testing.T, run storedRun) {
		recording := readFile(t, run.path+".jsonl")
		trimmed := rerecord(t, recording)
		assert.Equal(t, withoutDigests(t, replayText(t, recording)), withoutDigests(t, replayText(t, trimmed)))

		// A short deadline ends at another time if a sign of progress was lost, such as a ManifestWork's feedback.
		hurried := gate.ReplayOptions{Adjust: func(o *gate.Options) { o.Policy.ProgressDeadline = 3 * time.Second }}
		want := gate.Replay(t.Context(), strings.NewReader(recording), hurried)
		got := gate.Replay(t.Context(), strings.NewReader(trimmed), hurried)
		assert.Equal(t, withoutDigests(t, want), withoutDigests(t, got))
	})
}

// withoutDigests leaves out the digests of templates, which differ from one recording to another.
func withoutDigests(t *testing.T, r result.Result) string {
	text, err := json.MarshalIndent(r, "", " ")
	require.NoError(t, err)
	var kept strings.Builder
	for line := range strings.Lines(string(text)) {
		if !strings.Contains(line, `"templateDigest"`) {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

func rerecord(t *testing.T, recording string) string {
	t.Helper()
	reader, err := record.NewReader(strings.NewReader(recording))
	require.NoError(t, err)
	var again bytes.Buffer
	writer := record.Begin(&again, reader.Header, redact.New())
	for {
		line, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		}
		require.NoError(t, err)
		writer.Write(line)
	}
	require.NoError(t, writer.Err())
	return again.String()
}
