package gate_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const healthTemplate = `
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: health}
spec:
  args: [{name: url}]
  metrics:
    - name: health
      successCondition: result.status == "up"
      provider: {web: {url: "{{args.url}}"}}`

// healthCheck returns options for an analysis of a server that reports the given status. There is no cluster.
func healthCheck(t *testing.T, status string) gate.Options {
	t.Helper()
	t.Setenv("KUBECONFIG", filepath.Join(t.TempDir(), "missing"))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"status": %q}`, status)
	}))
	t.Cleanup(server.Close)
	return gate.Options{
		Files:    map[string][]byte{"health.yaml": []byte(healthTemplate)},
		Analysis: gate.Analysis{Templates: []string{"health.yaml"}, Args: []string{"url=" + server.URL}},
	}
}

func TestATemplateInMemoryNeedsNoFileAndNoCluster(t *testing.T) {
	for status, want := range map[string]result.Outcome{"up": result.Succeeded, "down": result.AnalysisFailed} {
		r := gate.Analyze(t.Context(), healthCheck(t, status))
		assert.Equal(t, want, r.Outcome, r.Message)
		assert.Nil(t, r.Cluster)
	}
}

func TestFilesInMemoryKeepTheDiskFromBeingRead(t *testing.T) {
	onDisk := filepath.Join(t.TempDir(), "health.yaml")
	require.NoError(t, os.WriteFile(onDisk, []byte(healthTemplate), 0o600))
	options := healthCheck(t, "up")
	options.Analysis.Templates = []string{onDisk}
	r := gate.Analyze(t.Context(), options)
	assert.Equal(t, result.Invalid, r.Outcome)
	assert.Contains(t, r.Message, "Options.Files")
}

func TestRulesComeFromMemory(t *testing.T) {
	options := gate.Options{
		Config:    &rest.Config{Host: "https://cluster.invalid"},
		Targets:   gate.Targets{Args: []string{"widget/a"}},
		RuleFiles: []string{"widgets"},
		Files:     map[string][]byte{"widgets": []byte("rules: [{group: example.com, kind: Widget, complete: status.ready}]")},
	}
	require.NoError(t, gate.Check(t.Context(), options))

	options.Files["widgets"] = []byte("rules: [{group: example.com, kind: Widget}]")
	assert.ErrorContains(t, gate.Check(t.Context(), options), "complete is missing")
}

func TestTheRunsCredentialsAreMasked(t *testing.T) {
	const fromConfig, fromVariable = "zq81Kd02mmXw", "Tr0ub4dor-and-3"
	t.Setenv("REGISTRY_PASSWORD", fromVariable)
	options := healthCheck(t, "refused "+fromConfig+" and "+fromVariable)
	options.Config = &rest.Config{Host: "https://cluster.invalid", BearerToken: fromConfig}
	var shown bytes.Buffer
	encoder := json.NewEncoder(&shown)
	options.OnUpdate = func(update result.Update) { assert.NoError(t, encoder.Encode(update)) }
	require.NoError(t, encoder.Encode(gate.Analyze(t.Context(), options)))

	assert.Contains(t, shown.String(), "refused ***** and *****")
	assert.NotContains(t, shown.String(), fromConfig)
	assert.NotContains(t, shown.String(), fromVariable)
}

func TestOptionsWithOnlyAClusterAndATargetWork(t *testing.T) {
	play(t, "a stalled rollout", func(_ *testing.T, s *scenario) {
		s.options = gate.Options{
			Config:    &rest.Config{Host: "http://cluster.invalid", Transport: s.cluster},
			Namespace: "shop",
			Targets:   gate.Targets{Args: []string{"sts/web"}},
			Record:    &s.recording,
		}
		s.show(set{updated: 1})
		s.start().ends(result.DeadlineExceeded, 10*time.Minute)
	})
}

func TestASignalGivesItsExitCodeLiveAndReplayed(t *testing.T) {
	for signal, want := range map[os.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		for _, after := range []time.Duration{0, time.Minute} {
			play(t, fmt.Sprint(signal, " after ", after), func(t *testing.T, s *scenario) {
				s.show(set{updated: 1})
				ctx, cancel := context.WithCancelCause(t.Context())
				stop := func() { cancel(gate.SignalError{Signal: signal}) }
				if after == 0 {
					stop()
				}
				time.AfterFunc(after, stop)
				assert.Equal(t, want, gate.Wait(ctx, s.options).ExitCode)
				assert.Equal(t, want, gate.Replay(t.Context(), &s.recording, gate.ReplayOptions{}).ExitCode)
			})
		}
	}
}
