package report_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/report"
)

func TestEveryOutputThatIsAFileNeedsTheInputs(t *testing.T) {
	unset := func(string) string { return "" }
	for _, to := range []report.Destinations{{ResultFile: "a"}, {SummaryFile: "a"}, {JUnitFile: "a"}, {HTMLFile: "a"}, {ResultsDir: "a"}, {RecordFile: "a"}} {
		to.Getenv = unset
		assert.True(t, to.WritesFiles(), "%+v", to)
	}
	assert.False(t, report.Destinations{JSON: true, Getenv: unset}.WritesFiles())

	step := map[string]string{"GITHUB_ACTIONS": "true", "GITHUB_OUTPUT": "a"}
	assert.True(t, report.Destinations{Getenv: func(name string) string { return step[name] }}.WritesFiles())
}
