package tools

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

// KnativeRegistry is the registry that images in Knative tests must name. The controller's only call past the
// API server is to resolve an image's tag, and it is set to leave this registry's alone, and Docker Hub's.
const KnativeRegistry = "dev.local"

// StartKnativeServing installs Knative Serving and runs its controller until the test ends. Its autoscaler and
// its ingress need traffic to real pods, so stand-ins report for them.
func StartKnativeServing(t testing.TB, cluster *testbed.Cluster) {
	t.Helper()
	command := KnativeServing.command(t)
	networking := moduleFiles(t, "knative.dev/networking", "config/*.yaml")
	cluster.InstallCRDs(t, slices.Concat(networking,
		moduleFiles(t, KnativeServing.module, "config/core/300-resources/*.yaml"), moduleFiles(t, "knative.dev/caching", "config/*.yaml"))...)

	home := cluster.NamedNamespace(t, "knative-serving")
	for _, file := range slices.Concat(networking, moduleFiles(t, KnativeServing.module, "config/core/configmaps/*.yaml")) {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		objects, err := api.Decode(string(text))
		require.NoError(t, err)
		if objects[0].GetKind() == "ConfigMap" {
			home.Apply(objects[0])
		}
	}
	home.Patch(api.Ref("v1", "ConfigMap", "", "config-deployment"), fmt.Sprintf(
		`{"data": {"queue-sidecar-image": "%[1]s/queue", "registries-skipping-tag-resolving": "%[1]s,index.docker.io"}}`, KnativeRegistry))

	// Its probe and profiling servers would listen on every interface. It runs on without them if their ports cannot be had.
	if taken, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:8080"); err == nil {
		defer taken.Close()
	}
	command.Env = []string{"SYSTEM_NAMESPACE=" + home.Name, "POD_NAME=controller", "PROFILING_PORT=-1"}
	daemon := cluster.StartController(t, command)
	standInForKnative(t, cluster)

	probe := home.ApplyYAML(`{apiVersion: serving.knative.dev/v1, kind: Route, metadata: {name: probe, namespace: knative-serving}, spec: {traffic: [{revisionName: none, percent: 100}]}}`)[0]
	require.NoError(t, daemon.Await(t.Context(), hasStatus(cluster, probe)))
	home.Delete(probe)
}

// standInForKnative calls every ingress ready, and every autoscaler as soon as its Deployment is available.
func standInForKnative(t testing.TB, cluster *testbed.Cluster) {
	var followers sync.WaitGroup
	t.Cleanup(followers.Wait)
	ctx := t.Context()
	report := func(object *unstructured.Unstructured, status string) {
		// A test that needed this answer fails for lack of it.
		_ = testbed.Eventually(ctx, func(ctx context.Context) error {
			return cluster.Client.Patch(ctx, object, types.MergePatchType, `{"status": `+status+`}`, "status")
		})
	}
	followers.Go(func() {
		api.Follow(ctx, cluster.Client, api.Ref("networking.internal.knative.dev/v1alpha1", "Ingress", "", ""), func(ingress *unstructured.Unstructured, deleted bool) {
			if !deleted {
				report(ingress, fmt.Sprintf(`{"observedGeneration": %d, "conditions": [{"type": "Ready", "status": "True"}],
					"publicLoadBalancer": %[2]s, "privateLoadBalancer": %[2]s}`, ingress.GetGeneration(), `{"ingress": [{"domainInternal": "gateway.invalid"}]}`))
			}
		})
	})
	followers.Go(func() {
		deployments := &appsv1.Deployment{TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"}}
		api.Follow(ctx, cluster.Client, deployments, func(deployment *appsv1.Deployment, deleted bool) {
			revision, available := deployment.Labels["serving.knative.dev/revision"], deployment.Status.AvailableReplicas
			if !deleted && revision != "" && available > 0 {
				report(api.Ref("autoscaling.internal.knative.dev/v1alpha1", "PodAutoscaler", deployment.Namespace, revision), fmt.Sprintf(
					`{"serviceName": %q, "metricsServiceName": "", "desiredScale": %d, "actualScale": %[2]d,
					"conditions": [{"type": "Ready", "status": "True"}, {"type": "ScaleTargetInitialized", "status": "True"}]}`, revision, available))
			}
		})
	})
}
