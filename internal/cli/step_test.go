package cli

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestOnlyTheDefaultTimeoutCutsAPauseShort(t *testing.T) {
	for timeout, want := range map[string]time.Duration{"": 39 * time.Minute, "40m": 0} {
		in, err := readInput(process("step", "TIMEOUT="+timeout, "DEFAULT_TIMEOUT=40m"))
		require.NoError(t, err)
		assert.Equal(t, want, in.pauseCutoff(40*time.Minute), timeout)
	}
}

// runStep runs a step against a server that answers every request with one status.
func runStep(t *testing.T, status int, variables ...string) (ended result.Result, stdout string) {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
	defer server.Close()
	variables = append(variables, "TARGETS=deploy/web", "SERVER="+server.URL, "KUBECONFIG="+os.DevNull, "RESULT_FILE=r.json")
	_, stdout = runProcess(t.Context(), process("step", variables...))
	return readResult(t, "r.json"), stdout
}

func TestARepeatedStepNeverActs(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("team.yaml", []byte("on-failure: rollback"), 0o600))
	for _, acting := range []string{"DEPLOY_COMMAND=true", "ON_FAILURE=rollback", "EXTRA_ARGS=--on-pause=promote", "CONFIG=team.yaml"} {
		repeated, _ := runStep(t, http.StatusForbidden, acting, "EARLIER_TRIES=1", "TERMINATION_LOG=log")
		assert.Equal(t, result.ReasonNotRepeated, repeated.Reason, acting)
		line, err := os.ReadFile("log")
		require.NoError(t, err)
		assert.Equal(t, "Error: "+repeated.Message, string(line))

		first, _ := runStep(t, http.StatusForbidden, acting, "EARLIER_TRIES=0")
		assert.Equal(t, result.ReasonForbidden, first.Reason, acting)
	}
	reading, _ := runStep(t, http.StatusForbidden, "EARLIER_TRIES=1")
	assert.Equal(t, result.ReasonForbidden, reading.Reason)

	unfilled, _ := runStep(t, http.StatusForbidden, "EARLIER_TRIES={{retries}}")
	assert.Equal(t, result.Invalid, unfilled.Outcome)
}

func TestAStepRunsAgainOnlyAfterUnreachable(t *testing.T) {
	t.Chdir(t.TempDir())
	for status, want := range map[int]struct {
		outcome result.Outcome
		runs    int
	}{
		http.StatusServiceUnavailable: {result.Unreachable, 3},
		http.StatusForbidden:          {result.Error, 1},
	} {
		var posts atomic.Int32
		webhook := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { posts.Add(1) }))
		ended, stdout := runStep(t, status, "UNREACHABLE_RETRIES=2", "OUTAGE_TIMEOUT=100ms", "OUTPUT=json", "NOTIFY="+webhook.URL)
		webhook.Close()
		assert.EqualValues(t, 1, posts.Load(), "only the last verdict is posted")
		assert.Equal(t, want.outcome, ended.Outcome, ended.Message)
		assert.Equal(t, want.runs, strings.Count(stdout, `"schemaVersion"`))
	}
}

func TestAStepNeverSkipsAComparison(t *testing.T) {
	t.Chdir(t.TempDir())
	for compare, want := range map[string]result.Outcome{"true": result.Invalid, "false": result.Error} {
		ended, _ := runStep(t, http.StatusForbidden, "COMMAND=status", "COMPARE="+compare)
		assert.Equal(t, want, ended.Outcome, ended.Message)
	}
}
