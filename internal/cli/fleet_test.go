package cli

import (
	"io"
	"os"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAFleetsTimeoutCoversInputThatNeverEnds(t *testing.T) {
	t.Chdir(t.TempDir())
	require.NoError(t, os.WriteFile("fleet.yaml", []byte("groups: [{name: g, clusters: [a]}]"), 0o600))
	require.NoError(t, os.WriteFile("kubeconfig", []byte(`
contexts: [{name: a, context: {cluster: a}}]
clusters: [{name: a, cluster: {server: "https://a.invalid"}}]`), 0o600))
	synctest.Test(t, func(t *testing.T) {
		stdin, writer := io.Pipe()
		defer writer.Close()
		p := process("fleet --plan fleet.yaml --kubeconfig kubeconfig -f - --dry-run --timeout 1h --result-file r.json")
		p.Stdin = stdin
		runProcess(t.Context(), p)
	})
	r := readResult(t, "r.json")
	require.Equal(t, result.TimedOut, r.Outcome)
	require.Equal(t, "standard input: still open after the --timeout of 1h0m0s", r.Message)
}
