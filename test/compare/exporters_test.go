package compare

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/toolbox"
)

func startExporter(t *testing.T) (address string) {
	folder := t.TempDir()
	program := filepath.Join(folder, "exporter")
	require.NoError(t, toolbox.Run(exec.CommandContext(t.Context(), "go", "build", "-C", "exporter", "-o", program, ".")))
	port, err := testbed.FreePort()
	require.NoError(t, err)
	daemon, err := testbed.StartDaemon(exec.CommandContext(t.Context(), program, "127.0.0.1:"+port), filepath.Join(folder, "log"))
	require.NoError(t, err)
	t.Cleanup(daemon.Stop)
	return "127.0.0.1:" + port
}

func TestRealExportersThatPrometheusScrapes(t *testing.T) {
	t.Parallel()
	sources := map[string]string{
		"promhttp": "http_requests_total and http_request_duration_seconds",
		"native":   "http_requests_total and http_request_duration_seconds",
		"otelhttp": "http_server_request_duration_seconds",
		"otelgrpc": "rpc_server_duration_milliseconds",
		"grpc":     "grpc_server_handled_total and grpc_server_handling_seconds",
	}
	exporter := startExporter(t)
	var targets []string
	for library := range sources {
		for version, pod := range map[string]string{"old": oldPod, "new": newPod} {
			targets = append(targets, fmt.Sprintf("{targets: [%q], labels: {__metrics_path__: /%s/%s, namespace: %s, pod: %s}}",
				exporter, library, version, library, pod))
		}
	}
	config := "{global: {scrape_interval: 1s}, scrape_configs: [{job_name: shop, static_configs: [" + strings.Join(targets, ",") + "]}]}"
	server := startPrometheus(t, config, "--enable-feature=native-histograms")
	for library, source := range sources {
		t.Run(library, func(t *testing.T) {
			if library == "native" && strings.Contains(server.Log(), "Unknown option for --enable-feature") {
				t.Skip("SKIPPED: this Prometheus has no native histograms; put 2.40 or later on the PATH")
			}
			options := pastOptions(server, library)
			options.Analysis.Duration = 20 * time.Second
			options.Analysis.WarmUp = new(time.Duration(0))
			// The requests take microseconds, which a busy machine doubles at will.
			options.Analysis.MaxLatencyIncrease = "100000%"
			var outcome result.Result
			require.NoError(t, testbed.Eventually(t.Context(), func(ctx context.Context) error {
				options.Analysis.Since = time.Now().Add(-options.Analysis.Duration)
				outcome = gate.Analyze(ctx, options)
				if outcome.Outcome != result.AnalysisFailed || metricOf(t, outcome, "latency-p95").Comparison == nil {
					time.Sleep(time.Second)
					return errors.New(outcome.Message)
				}
				return nil
			}))
			failures := metricOf(t, outcome, "5xx-rate").Comparison
			assert.Equal(t, source, failures.Source)
			assert.Zero(t, failures.Old)
			assert.InDelta(t, 20, failures.New, 3, "with the probes it would be 10")
			for _, name := range []string{"latency-mean", "latency-p95"} {
				latency := metricOf(t, outcome, name).Comparison
				assert.Positive(t, latency.New, name)
				assert.Less(t, latency.New, 5.0, name)
			}
		})
	}
}
