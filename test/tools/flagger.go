package tools

import (
	"testing"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// StartFlagger installs Flagger and runs its controller until the test ends, with no service mesh. It calls nothing
// but the API server, the given address of a metrics server, and the webhooks in a test's own Canaries.
func StartFlagger(t testing.TB, cluster *testbed.Cluster, metricsServer string) {
	t.Helper()
	command := Flagger.command(t, "-kubeconfig", cluster.Kubeconfig, "-metrics-server", metricsServer)
	cluster.InstallCRDs(t, moduleFiles(t, "github.com/fluxcd/flagger", "artifacts/flagger/crd.yaml")...)
	cluster.StartController(t, command)
}
