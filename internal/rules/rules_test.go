package rules_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/rules"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/internal/workload/workloadtest"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func write(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "rules.yaml")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// readBy reads an object at generation 2 by a file's only rule, after the trip through JSON that a recording makes.
func readBy(t *testing.T, path, object string) (*workload.Reading, error) {
	t.Helper()
	loaded, err := rules.Load([]string{path})
	require.NoError(t, err)
	text, err := json.Marshal(loaded)
	require.NoError(t, err)
	var set rules.Set
	require.NoError(t, json.Unmarshal(text, &set))
	kinds, err := set.Kinds()
	require.NoError(t, err)
	require.Len(t, kinds, 1)
	if !strings.Contains(object, "metadata:") {
		object = "metadata: {name: x, generation: 2}, " + object
	}
	return kinds[0].Read(new(workloadtest.View), workloadtest.Object(t, "{"+object+"}"))
}

// stale stands for a reading that is not fresh, whatever its phase.
const stale progress.Phase = -1

func phaseOf(r *workload.Reading) progress.Phase {
	if !r.Fresh {
		return stale
	}
	return r.Phase
}

func TestVersion1(t *testing.T) {
	for object, want := range map[string]progress.Phase{
		"":                                      stale,
		"status: {seen: 1, phase: Up}":          stale,
		"status: {seen: 2}":                     progress.Rolling,
		"status: {seen: 2, phase: Broken}":      progress.Failed,
		"spec: {hold: true}, status: {seen: 2}": progress.Paused,
		"spec: {hold: true}, status: {seen: 2, phase: Up, version: 1}": progress.Complete,
	} {
		reading, err := readBy(t, "testdata/v1.yaml", object)
		require.NoError(t, err)
		assert.Equal(t, want, phaseOf(reading), object)
	}

	reading, err := readBy(t, "testdata/v1.yaml", "status: {seen: 2, shards: 3, note: copying, version: 14}")
	require.NoError(t, err)
	assert.Equal(t, "copying", reading.Message)
	assert.Equal(t, "14", reading.Revision)
	assert.Equal(t, map[progress.Mark]float64{"progress": 3}, reading.Marks)
	assert.Equal(t, `this is not true yet: status.phase == "Up" (status.phase is not there)`, reading.Causes[0].Message)

	_, err = readBy(t, "testdata/v1.yaml", "status: {seen: 2, shards: many}")
	assert.EqualError(t, err, "its rule does not fit its status: progress must give a number, not text")
}

func TestObservedGenerationCountsUnlessTheRuleSaysOtherwise(t *testing.T) {
	path := write(t, "rules: [{kind: Service, complete: status.up, failed: status.down, progress: status.done / status.all}]")
	for object, want := range map[string]progress.Phase{
		"status: {up: true, done: 0, all: 0}":         progress.Complete,
		"status: {up: true, down: true}":              progress.Failed,
		"status: {up: true, observedGeneration: 2}":   progress.Complete,
		"status: {up: true, observedGeneration: 1}":   stale,
		`status: {up: true, observedGeneration: "1"}`: stale,
	} {
		reading, err := readBy(t, path, object)
		require.NoError(t, err)
		assert.Equal(t, want, phaseOf(reading), object)
		assert.Empty(t, reading.Marks)
	}
}

func TestAVerdictThatMayBeFromBeforeAnEditMustLast(t *testing.T) {
	const complete = `complete: 'status.up || condition("Ready").status == "True"'`
	for _, c := range []struct {
		rule, object string
		confirmed    bool
	}{
		{complete, "status: {up: true}", true},
		{complete + ", failed: status.down", "status: {down: true}", true},
		{complete, `status: {conditions: [{type: Ready, status: "True"}]}`, true},
		{complete, `status: {conditions: [{type: Ready, status: "True", observedGeneration: 2}]}`, false},
		{complete, "status: {up: true, observedGeneration: 2}", false},
		{complete, "metadata: {generation: 1}, status: {up: true}", false},
		{complete + ", fresh: status.up", "status: {up: true}", false},
	} {
		reading, err := readBy(t, write(t, "rules: [{kind: Service, "+c.rule+"}]"), c.object)
		require.NoError(t, err)
		assert.Contains(t, []progress.Phase{progress.Complete, progress.Failed}, phaseOf(reading), c)
		assert.Equal(t, c.confirmed, reading.ConfirmFor > 0, c)
	}
}

func TestARevertIsSuperseded(t *testing.T) {
	path := write(t, "rules: [{kind: Service, complete: status.up, revision: status.commit}]")
	for revert, want := range map[string]result.Outcome{
		"commit: bad":  result.Succeeded,
		"commit: good": result.Superseded,
		"":             result.Progressing,
	} {
		tracker := progress.New(progress.Policy{Revision: "bad", MinAvailable: "100%"}, progress.Start{})
		unhealthy, err := readBy(t, path, "status: {observedGeneration: 2, commit: bad, up: false}")
		require.NoError(t, err)
		require.Equal(t, result.Progressing, tracker.Observe(0, &unhealthy.Snapshot).Outcome)
		ready, err := readBy(t, path, "status: {observedGeneration: 2, up: true, "+revert+"}")
		require.NoError(t, err)
		assert.Equal(t, want, tracker.Observe(time.Second, &ready.Snapshot).Outcome, revert)
	}
}

func TestARevertIsSupersededThoughTheBadReleaseWasNeverObserved(t *testing.T) {
	for _, c := range []struct {
		revision, later string
		want            result.Outcome
	}{
		{"spec.version", "good", result.Superseded},
		{"spec.version", "bad", result.Succeeded},
		{"status.version", "bad", result.Succeeded},
		{`"v" + status.version`, "bad", result.Succeeded},
	} {
		path := write(t, "rules: [{kind: Service, complete: status.up, revision: '"+c.revision+"'}]")
		tracker := progress.New(progress.DefaultPolicy(), progress.Start{})
		unobserved, err := readBy(t, path, "spec: {version: bad}, status: {observedGeneration: 1, version: good, up: true}")
		require.NoError(t, err)
		require.Equal(t, result.Progressing, tracker.Observe(0, &unobserved.Snapshot).Outcome)
		ready, err := readBy(t, path, fmt.Sprintf("spec: {version: %s}, status: {observedGeneration: 2, version: %[1]s, up: true}", c.later))
		require.NoError(t, err)
		assert.Equal(t, c.want, tracker.Observe(time.Second, &ready.Snapshot).Outcome, c)
	}
}

func TestARevisionThatTheControllerAnnotatesDoesNotSupersedeItsRelease(t *testing.T) {
	path := write(t, "rules: [{kind: Service, complete: status.up, revision: metadata.annotations.revision}]")
	tracker := progress.New(progress.DefaultPolicy(), progress.Start{})
	observe := func(observed int) result.Outcome {
		const object = "metadata: {name: x, generation: 2, annotations: {revision: r%d}}, status: {observedGeneration: %[1]d, up: true}"
		r, err := readBy(t, path, fmt.Sprintf(object, observed))
		require.NoError(t, err)
		return tracker.Observe(time.Duration(observed)*time.Second, &r.Snapshot).Outcome
	}
	require.Equal(t, result.Progressing, observe(1))
	assert.Equal(t, result.Succeeded, observe(2))
}

func TestARevisionFromBeforeAnEditIsNotAwaited(t *testing.T) {
	path := write(t, "rules: [{kind: Service, complete: status.up, revision: status.commit}]")
	for written, want := range map[string]progress.Phase{"11:59:40": stale, "11:59:55": progress.Rolling} {
		reading, err := readBy(t, path, `status: {commit: old}, metadata: {generation: 2, managedFields: [
			{time: "2026-01-01T11:59:50Z"}, {subresource: status, time: "2026-01-01T`+written+`Z"}]}`)
		require.NoError(t, err)
		assert.Equal(t, want, phaseOf(reading), written)
	}
}

func TestAnExpensiveRuleIsStopped(t *testing.T) {
	const endless = "let a = 1..100000; all(a, all(a, all(a, true)))"
	_, err := readBy(t, write(t, "rules: [{kind: Service, complete: '"+endless+"'}]"), "status: {}")
	assert.ErrorContains(t, err, "more than the limit of 1s")
}

func TestAMistakeNamesTheFileTheRuleAndThePosition(t *testing.T) {
	const first = "rules:\n- {kind: A, complete: status.up}\n"
	second := func(fields string) string { return first + "- {group: example.com, kind: B, " + fields + "}" }
	for text, want := range map[string]string{
		second(`complete: "status.a ==\n= 1"`):           "rule 2 (B.example.com): complete, line 2, column 1: unexpected token",
		second(`complete: "true && staus.up"`):           "rule 2 (B.example.com): complete, line 1, column 9: unknown name staus",
		second(`complete: "true", failed: "ready()"`):    "failed, line 1, column 1: unknown name ready",
		second(`complete: "now() > date(status.at)"`):    "unknown name now",
		second(`complete: "1 + 1"`):                      "complete must give true or false, not int",
		second(`complete: "true", progress: "'a'"`):      "progress must give a number, not string",
		second(`complete: "true", message: "1 > 0"`):     "message must give text, not bool",
		second(`complete: true`):                         "put it in quotes",
		second(`complete: " "`):                          "rule 2 (B.example.com): complete is missing",
		second(`complet: status.up`):                     `unknown field "rules[1].complet"`,
		second(`complete: ` + strings.Repeat("a", 4097)): "complete is longer than the limit of 4096 bytes",
		first + "- {kind: A, complete: status.down}":     "rule 2 (A): this kind already has a rule",
		first + "- {complete: status.up}":                "rule 2 (): kind is missing",
		first + "- {kind: widgets, complete: a}":         "kind must be written as in a manifest",
		first + "- {group: a.io/v1, kind: B}":            "group must be an API group with no version",
		"version: 2\nchecks: []":                         "version 2 is not known to this release",
		"rules: []":                                      `it has no "rules"`,
		"# nothing":                                      "the file is empty",
		"rules: [" + strings.Repeat("{},", 1001) + "]":   "more than the limit of 1000 rules",
	} {
		path := write(t, text)
		_, err := rules.Load([]string{path})
		assert.ErrorContains(t, err, path)
		assert.ErrorContains(t, err, want)
	}
}

func TestRulesComeFromSeveralFilesAndDocuments(t *testing.T) {
	rule := func(kind string) string { return fmt.Sprintf("rules: [{kind: %s, complete: status.up}]\n", kind) }
	set, err := rules.Load([]string{write(t, rule("A")+"---\n"+rule("B")), write(t, rule("C"))})
	require.NoError(t, err)
	assert.Len(t, set, 3)
}

func FuzzLoad(f *testing.F) {
	sample, err := os.ReadFile("testdata/v1.yaml")
	require.NoError(f, err)
	f.Add(string(sample))
	f.Fuzz(func(t *testing.T, text string) {
		set, err := rules.Load([]string{write(t, text)})
		if err == nil {
			_, err = set.Kinds()
			require.NoError(t, err)
		}
	})
}
