package render_test

import (
	"encoding/json"
	"flag"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var update = flag.Bool("update", false, "rewrite the expected outputs in testdata")

var samples = []string{"crash", "success", "invalid", "analysis", "fleet"}

func sample(t testing.TB, name string) *result.Result {
	return readResult(t, "testdata/"+name+".json")
}

func readResult(t testing.TB, path string) *result.Result {
	stored, err := os.ReadFile(path)
	require.NoError(t, err)
	var r result.Result
	require.NoError(t, json.Unmarshal(stored, &r))
	return &r
}

func TestSamplesReadAsExpected(t *testing.T) {
	for _, name := range samples {
		r := sample(t, name)
		junit, err := render.JUnit(r)
		require.NoError(t, err)
		for extension, got := range map[string][]byte{
			".md": render.Markdown(r, render.MaxSummary), ".txt": render.Text(r, render.TextStyle{}), ".xml": junit,
			".github": append(render.StepOutputs(r), render.Annotations(r)...),
		} {
			path := "testdata/" + name + extension
			if *update {
				require.NoError(t, os.WriteFile(path, got, 0o666))
			}
			want, err := os.ReadFile(path)
			require.NoError(t, err)
			assert.Equal(t, string(want), string(got), "%s; if the change is meant, run with -update", path)
		}
	}
}

func TestAResultWithoutTheLaterFieldsIsStillShown(t *testing.T) {
	for _, name := range samples {
		r := readResult(t, "../../../pkg/result/testdata/v1-"+name+".json")
		for _, shown := range everyFormat(t, r) {
			assert.Contains(t, shown, string(r.Outcome), name)
		}
	}
}

// everyFormat holds the formats that people read.
func everyFormat(t *testing.T, r *result.Result) []string {
	return []string{textOf(r), summaryOf(r), htmlOf(t, r)}
}

func textOf(r *result.Result) string { return string(render.Text(r, render.TextStyle{})) }

func summaryOf(r *result.Result) string { return string(render.Markdown(r, render.MaxSummary)) }

func htmlOf(t *testing.T, r *result.Result) string {
	page, err := render.HTML(r)
	require.NoError(t, err)
	return string(page)
}
