package gate_test

import (
	"bytes"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// version1 was recorded against a real Deployment controller. It must replay in every release, so never change it.
func version1(t testing.TB) string {
	t.Helper()
	recording, err := os.ReadFile("testdata/recording-v1.jsonl")
	require.NoError(t, err)
	return string(recording)
}

func replayText(t *testing.T, recording string) result.Result {
	t.Helper()
	return gate.Replay(t.Context(), strings.NewReader(recording), gate.ReplayOptions{})
}

func TestAVersion1RecordingReplays(t *testing.T) {
	r := replayText(t, version1(t))
	require.Equal(t, result.Failed, r.Outcome, r.Message)
	assert.Equal(t, "CrashLoopBackOff", r.Reason)
	assert.NotEmpty(t, r.Targets[0].Causes[0].LogTail)
	require.Len(t, r.Warnings, 1)
	assert.Contains(t, r.Warnings[0], "did not make a look-up of canaries.flagger.app")
}

func TestARecordingAsPeopleSaveIt(t *testing.T) {
	clean := version1(t)
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for _, saved := range []string{"\uFEFF" + clean, strings.ReplaceAll(clean, "\n", "\r\n\r\n"), strings.TrimSpace(clean), wide} {
		assert.Equal(t, replayText(t, clean), replayText(t, saved))
	}
}

func TestARecordingThatIsCutOffReplaysUpToThere(t *testing.T) {
	lines := strings.SplitAfter(version1(t), "\n")
	kept := strings.Join(lines[:12], "")
	for _, cut := range []string{kept, kept + lines[12][:20]} {
		r := replayText(t, cut)
		assert.Equal(t, result.Progressing, r.Outcome)
		assert.Equal(t, "2", r.Targets[0].Revision)
		assert.Contains(t, strings.Join(r.Warnings, "\n"), "cut off")
	}
}

func TestABadRecordingIsInvalid(t *testing.T) {
	lines := strings.SplitAfter(version1(t), "\n")
	for cause, recording := range map[string]string{
		"empty":           "",
		"not a recording": `{"schemaVersion": 1}`,
		"version 3":       strings.Replace(lines[0], `"version":1`, `"version":3`, 1),
		"line 2":          lines[0] + "{\n" + lines[1],
	} {
		r := replayText(t, recording)
		assert.Equal(t, result.Invalid, r.Outcome)
		assert.Contains(t, r.Message, cause)
	}
}

func TestReplayUnderOtherSettings(t *testing.T) {
	play(t, "a shorter deadline", func(t *testing.T, s *scenario) {
		s.show(set{})
		s.start()
		time.Sleep(5 * minute)
		s.show(set{updated: 3})
		s.ends(result.Succeeded, 5*minute)
		assert.NotContains(t, s.recording.String(), "hunter2")

		r := gate.Replay(t.Context(), &s.recording, gate.ReplayOptions{Adjust: func(o *gate.Options) { o.Policy.ProgressDeadline = minute }})
		assert.Equal(t, result.DeadlineExceeded, r.Outcome)
		assert.InDelta(t, 60, r.DurationSeconds, 0.01)
	})
}

func FuzzReplay(f *testing.F) {
	lines := strings.SplitAfter(version1(f), "\n")
	f.Add([]byte(strings.Join(lines[:8], "")))
	for _, line := range []string{
		`{"at":-5,"observed":{"type":"changed","objects":[null]}}`, `{"at":9223372036854775807,"stop":{}}`, `{"analysis":{}}`, `{"observed":{"type":"lost"}}`,
	} {
		f.Add([]byte(strings.Join(lines[:8], "") + line + "\n"))
	}
	f.Fuzz(func(t *testing.T, recording []byte) {
		r := gate.Replay(t.Context(), bytes.NewReader(recording), gate.ReplayOptions{})
		assert.Equal(t, result.SchemaVersion, r.SchemaVersion)
	})
}
