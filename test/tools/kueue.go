package tools

import (
	"context"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rollout-gate/rollout-gate/test/testbed"
	"github.com/rollout-gate/rollout-gate/test/testbed/api"
)

const (
	kueueNamespace = "kueue-system"
	kueueConfig    = `
apiVersion: config.kueue.x-k8s.io/v1beta2
kind: Configuration
namespace: ` + kueueNamespace + `
health: {healthProbeBindAddress: "0"}
metrics: {bindAddress: "0"}
webhook: {host: 127.0.0.1, port: %s, certDir: %q}
leaderElection: {leaderElect: false}
integrations: {frameworks: [batch/job, pod, deployment, statefulset]}
featureGates: {VisibilityOnDemand: false, MultiKueue: false}
`
)

// StartKueue installs Kueue, with its webhooks and the ProvisioningRequest resource, and runs it until the test
// ends. It calls nothing but the API server, since MultiKueue is off.
func StartKueue(t testing.TB, cluster *testbed.Cluster) {
	t.Helper()
	folder := t.TempDir()
	config := filepath.Join(folder, "config.yaml")
	command := Kueue.command(t, "--config", config)
	port, err := testbed.FreePort()
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(config, fmt.Appendf(nil, kueueConfig, port, folder), 0o600))

	home := cluster.NamedNamespace(t, kueueNamespace)
	hooks := webhookServer{url: "https://127.0.0.1:" + port, authority: storeKueueCertificate(t, home, folder)}
	cluster.InstallCRDs(t, moduleFiles(t, Kueue.module, "config/components/crd/bases/*.yaml")...)
	cluster.InstallCRDs(t, moduleFiles(t, "k8s.io/autoscaler/cluster-autoscaler/apis", "config/crd/*provisioningrequests.yaml")...)
	for _, plural := range []string{"localqueues", "clusterqueues", "workloads", "cohorts", "multikueueclusters"} {
		hooks.convert(t, cluster, plural+".kueue.x-k8s.io")
	}
	hooks.admit(t, cluster, moduleFiles(t, Kueue.module, "config/components/webhook/manifests.yaml")[0])

	daemon := cluster.StartController(t, command)
	probe := api.Ref("kueue.x-k8s.io/v1beta2", "ClusterQueue", "", "probe")
	probe.Object["spec"] = map[string]any{}
	require.NoError(t, daemon.Await(t.Context(), func(ctx context.Context) error { return cluster.Client.Apply(ctx, probe) }))
	require.NoError(t, daemon.Await(t.Context(), hasStatus(cluster, probe)))
}

// storeKueueCertificate gives Kueue a certificate that is also good for loopback, which its own would not be.
func storeKueueCertificate(t testing.TB, home *testbed.Namespace, folder string) (authority []byte) {
	t.Helper()
	certificate, key := selfSigned(t, "kueue-ca", "kueue-webhook-service."+kueueNamespace+".svc")
	files := map[string][]byte{"ca.crt": certificate, "ca.key": key, "tls.crt": certificate, "tls.key": key}
	for name, content := range files {
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	home.Apply(&corev1.Secret{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"}, ObjectMeta: metav1.ObjectMeta{Name: "kueue-webhook-server-cert"}, Data: files,
	})
	return certificate
}

// webhookServer is a controller's webhooks, which the API server reaches by URL since no Service works here.
type webhookServer struct {
	url       string
	authority []byte
}

func (s webhookServer) clientConfig(path string) map[string]any {
	return map[string]any{"url": s.url + path, "caBundle": base64.StdEncoding.EncodeToString(s.authority)}
}

func (s webhookServer) convert(t testing.TB, cluster *testbed.Cluster, definition string) {
	t.Helper()
	patch := map[string]any{"spec": map[string]any{"conversion": map[string]any{
		"strategy": "Webhook", "webhook": map[string]any{"conversionReviewVersions": []string{"v1"}, "clientConfig": s.clientConfig("/convert")},
	}}}
	crd := api.Ref("apiextensions.k8s.io/v1", "CustomResourceDefinition", "", definition)
	require.NoError(t, cluster.Client.Patch(t.Context(), crd, types.MergePatchType, patch))
}

func (s webhookServer) admit(t testing.TB, cluster *testbed.Cluster, file string) {
	t.Helper()
	text, err := os.ReadFile(file)
	require.NoError(t, err)
	configurations, err := api.Decode(string(text))
	require.NoError(t, err)
	for _, configuration := range configurations {
		hooks, _, err := unstructured.NestedSlice(configuration.Object, "webhooks")
		require.NoError(t, err)
		for _, item := range hooks {
			hook, _ := item.(map[string]any)
			path, _, err := unstructured.NestedString(hook, "clientConfig", "service", "path")
			require.NoError(t, err)
			hook["clientConfig"] = s.clientConfig(path)
		}
		configuration.Object["webhooks"] = hooks
		configuration.SetName("kueue-" + configuration.GetName())
		require.NoError(t, cluster.Client.Apply(t.Context(), configuration))
	}
}
