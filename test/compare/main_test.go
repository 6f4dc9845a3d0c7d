package compare

import (
	"os/exec"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"

	"github.com/rollout-gate/rollout-gate/pkg/gate"
	"github.com/rollout-gate/rollout-gate/pkg/result"
	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// since is when every backfilled comparison starts. Being fixed, it makes the results the same on each run.
var since = time.Date(2025, time.December, 18, 14, 5, 0, 0, time.UTC)

func moment(seconds float64) time.Time {
	return since.Add(time.Duration(seconds * float64(time.Second)))
}

func startPrometheus(t *testing.T, config string, flags ...string) *testbed.Prometheus {
	// The pinned Prometheus predates native histograms, so one on the PATH comes first.
	program, err := exec.LookPath("prometheus")
	if err != nil {
		program = testbed.Tool(t, "prometheus")
	}
	server, err := testbed.StartPrometheus(t.Context(), program, t.TempDir(), config, flags...)
	require.NoError(t, err)
	t.Cleanup(server.Stop)
	return server
}

// pastOptions are the defaults, for the two revisions of a Deployment called web.
func pastOptions(server *testbed.Prometheus, namespace string) gate.Options {
	options := gate.DefaultOptions()
	options.Config = &rest.Config{}
	options.Namespace = namespace
	options.Analysis.Compare = true
	options.Analysis.Prometheus = server.URL
	options.Analysis.NewPods = "web-7c9f-.*"
	options.Analysis.OldPods = "web-5d4b-.*"
	options.Analysis.Since = since
	return options
}

func metricOf(t *testing.T, outcome result.Result, name string) result.Metric {
	require.NotNil(t, outcome.Analysis, outcome.Message)
	for _, metric := range outcome.Analysis.Metrics {
		if metric.Name == name {
			return metric
		}
	}
	require.Failf(t, "no such metric", "%s is not among %+v", name, outcome.Analysis.Metrics)
	return result.Metric{}
}
