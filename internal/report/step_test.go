package report_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/report/render"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func resultParameter(t *testing.T, r result.Result) (text string, decoded result.Result) {
	t.Helper()
	document, err := render.ResultParameter(&r)
	require.NoError(t, err)
	require.LessOrEqual(t, len(document), 64<<10)
	require.NoError(t, json.Unmarshal(document, &decoded))
	return string(document), decoded
}

func TestTheResultParameterHoldsNoPlaceholderAndNoLog(t *testing.T) {
	r := ended(result.Failed)
	r.Message = `{{{workflow.name}} $(TOKEN) \$$`
	r.Targets[0].Causes = []result.Cause{{Reason: "CrashLoopBackOff", LogTail: "from the log"}}

	text, decoded := resultParameter(t, r)

	assert.NotRegexp(t, `\{\{|\$|\n|from the log`, text)
	assert.Equal(t, r.Message, decoded.Message)
	assert.Equal(t, "CrashLoopBackOff", decoded.Targets[0].Causes[0].Reason)
}

func TestALargeResultParameterKeepsWhatFits(t *testing.T) {
	r := ended(result.Failed)
	r.Targets[0].Timeline = slices.Repeat([]result.Event{{Message: strings.Repeat("x", 200)}}, result.MaxTimeline)
	for targets, kept := range map[int]int{20: 20, 1000: 0} {
		large := r
		large.Targets = slices.Repeat(r.Targets, targets)

		_, decoded := resultParameter(t, large)

		assert.Equal(t, r.Verdict, decoded.Verdict)
		assert.Len(t, decoded.Targets, kept)
		assert.Contains(t, strings.Join(decoded.Warnings, ""), "too large")
		assert.NotEmpty(t, large.Targets[0].Timeline, "the other outputs need the whole result")
	}
}

func TestTheTerminationMessageSaysHowTheRollbackEnded(t *testing.T) {
	r := ended(result.Failed)
	r.Message = "it\ncrashed {{x}}"
	r.Actions = []result.Action{{Action: result.ActionRollback, Outcome: result.ActionRefused}}

	line, err := render.TerminationMessage(&r)

	require.NoError(t, err)
	assert.Equal(t, "Failed: it crashed { {x}} (rollback refused)", string(line))
}
