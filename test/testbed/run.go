package testbed

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	resultName  = "result.json"
	summaryName = "summary.md"
)

// Run is what a finished binary left.
type Run struct {
	ExitCode       int
	Stdout, Stderr string
	Elapsed        time.Duration
	// Result is read from ResultFile, and is zero if that was not written.
	Result     result.Result
	ResultFile string
	// Summary is the Markdown summary file.
	Summary string

	t testing.TB
}

// exitCodes repeats the documented codes, so that a change to the product's table fails the tests.
var exitCodes = map[result.Outcome]int{
	result.Succeeded: 0, result.Failed: 1, result.Invalid: 2, result.DeadlineExceeded: 3, result.TimedOut: 4,
	result.Paused: 5, result.Superseded: 6, result.AnalysisFailed: 7, result.Inconclusive: 8, result.Error: 9,
	result.Progressing: 10, result.Unreachable: 11, result.Cancelled: 130,
}

// Require fails the test unless the process and its result file agree on this outcome and its usual exit code.
func (r Run) Require(outcome result.Outcome) Run {
	r.t.Helper()
	return r.RequireExit(outcome, exitCodes[outcome])
}

// RequireExit is [Run.Require] for an outcome with another exit code than its usual one.
func (r Run) RequireExit(outcome result.Outcome, code int) Run {
	r.t.Helper()
	require.Equal(r.t, outcome, r.Result.Outcome, "outcome in the result file, with %s: %s", r.Result.Reason, r.Result.Message)
	require.Equal(r.t, code, r.ExitCode, "exit code of the process")
	require.Equal(r.t, code, r.Result.ExitCode, "exit code in the result file")
	return r
}

// Target returns the result for the target of this name.
func (r Run) Target(name string) result.Target {
	r.t.Helper()
	index := slices.IndexFunc(r.Result.Targets, func(target result.Target) bool { return target.Name == name })
	require.GreaterOrEqual(r.t, index, 0, "the result has no target called %s", name)
	return r.Result.Targets[index]
}

// Warnings returns the result's warnings, one on each line.
func (r Run) Warnings() string { return strings.Join(r.Result.Warnings, "\n") }

// Headline returns the first two lines of the summary that are not blank.
func (r Run) Headline() string {
	lines := strings.FieldsFunc(r.Summary, func(letter rune) bool { return letter == '\n' })
	return strings.Join(lines[:min(len(lines), 2)], "\n")
}
