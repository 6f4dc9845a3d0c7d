package tools

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// InstallArgoCRDs installs the resources of Argo Rollouts, with no controller.
func InstallArgoCRDs(t testing.TB, cluster *testbed.Cluster) {
	t.Helper()
	cluster.InstallCRDs(t, moduleFiles(t, ArgoRollouts.module, "manifests/crds/*-crd.yaml")...)
}

// StartArgoRollouts installs Argo Rollouts and runs its controller until the test ends. It calls nothing but the
// API server and the addresses in a test's own metrics, since no plugin, notification or traffic router is set up.
func StartArgoRollouts(t testing.TB, cluster *testbed.Cluster) {
	t.Helper()
	// Its health and metrics servers would listen on every interface. With no valid port it runs on without them.
	command := ArgoRollouts.command(t, "--leader-elect=false", "--healthzPort=-1", "--metricsPort=-1", "--qps=200", "--burst=400")
	InstallArgoCRDs(t, cluster)
	home := cluster.NamedNamespace(t, "argo-rollouts")
	command.Env = []string{"POD_NAMESPACE=" + home.Name}
	daemon := cluster.StartController(t, command)

	probe := home.ApplyYAML(`{apiVersion: argoproj.io/v1alpha1, kind: Rollout, metadata: {name: probe, namespace: argo-rollouts}, spec: {}}`)[0]
	require.NoError(t, daemon.Await(t.Context(), hasStatus(cluster, probe)))
	home.Delete(probe)
}

// hasStatus checks that a controller has answered an object, which shows that it is at work.
func hasStatus(cluster *testbed.Cluster, object *unstructured.Unstructured) func(context.Context) error {
	return func(ctx context.Context) error {
		current, err := api.Get(ctx, cluster.Client, object)
		if err == nil && current.Object["status"] == nil {
			return errors.New(object.GetKind() + " " + object.GetName() + " has no status")
		}
		return err
	}
}
