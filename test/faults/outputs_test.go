package faults

import (
	"encoding/json"
	"encoding/xml"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// outputs is a folder in which a run writes every kind of output.
type outputs string

func (o outputs) path(name string) string { return filepath.Join(string(o), name) }

func (o outputs) env() []string {
	return []string{
		"ROLLOUT_GATE_RESULT_FILE=" + o.path("result.json"), "ROLLOUT_GATE_SUMMARY_FILE=" + o.path("summary.md"),
		"ROLLOUT_GATE_JUNIT_FILE=" + o.path("junit.xml"), "ROLLOUT_GATE_RESULTS_DIR=" + o.path("results"),
		"ROLLOUT_GATE_RECORD=" + o.path("run.jsonl"), "ROLLOUT_GATE_HTML_FILE=" + o.path("report.html"),
		"GITHUB_ACTIONS=true", "GITHUB_OUTPUT=" + o.path("step-output"), "GITHUB_STEP_SUMMARY=" + o.path("step-summary"),
	}
}

// files returns the content of each file by its name.
func (o outputs) files(t *testing.T) map[string]string {
	files, root := map[string]string{}, os.DirFS(string(o))
	require.NoError(t, fs.WalkDir(root, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(root, name)
		files[name] = string(content)
		return err
	}))
	return files
}

// requireWhole checks that every output is there, is complete and agrees with the exit code.
func (o outputs) requireWhole(t *testing.T, exitCode int) result.Result {
	t.Helper()
	files := o.files(t)
	r := parseResult(t, files["result.json"])
	require.Equal(t, exitCode, r.ExitCode, "the exit code in the result")
	assert.Len(t, files, 15, "all outputs, and no temporary file")
	assert.Equal(t, string(r.Outcome), files["results/outcome"])
	assert.Equal(t, strconv.Itoa(exitCode), files["results/exit-code"])
	assert.Contains(t, files["step-output"], "outcome="+string(r.Outcome)+"\n")
	for _, name := range []string{"summary.md", "step-summary"} {
		assert.Regexp(t, `(?s)^## \S+ `+string(r.Outcome)+`.*_Exit code `+strconv.Itoa(exitCode)+`,[^\n]*\._\n$`, files[name], name)
	}
	assert.Regexp(t, `(?s)<title>`+string(r.Outcome)+`.*</html>`, files["report.html"])
	var junit struct {
		Failures int `xml:"failures,attr"`
		Errors   int `xml:"errors,attr"`
	}
	assert.NoError(t, xml.Unmarshal([]byte(files["junit.xml"]), &junit))
	assert.Equal(t, exitCode != 0, junit.Failures+junit.Errors > 0, "JUnit is red for a failure, and only then")
	return r
}

// parseResult holds a real result to the published schema.
func parseResult(t *testing.T, document string) result.Result {
	t.Helper()
	require.NotEmpty(t, document, "the result is missing")
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testbed.Root(t), "docs", "result.schema.json"))
	require.NoError(t, err)
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(document))
	require.NoError(t, err)
	require.NoError(t, schema.Validate(value))
	var r result.Result
	require.NoError(t, json.Unmarshal([]byte(document), &r))
	return r
}

// everything is all that a run left, its streams included.
func (o outputs) everything(t *testing.T, run testbed.Run) map[string]string {
	all := o.files(t)
	all["stdout"], all["stderr"] = run.Stdout, run.Stderr
	return all
}

func (o outputs) assertNoSecret(t *testing.T, run testbed.Run, secrets ...string) {
	t.Helper()
	for name, content := range o.everything(t, run) {
		for _, secret := range secrets {
			assert.NotContains(t, content, secret, "%s holds a secret", name)
		}
	}
}
