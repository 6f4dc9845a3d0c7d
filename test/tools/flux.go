package tools

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

const sourceCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.source.toolkit.fluxcd.io}
spec:
  group: source.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - {name: v1, served: true, storage: true, subresources: {status: {}}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`

// InstallFluxSources installs the resources of Flux's source-controller, with no schema and no controller.
func InstallFluxSources(t testing.TB, cluster *testbed.Cluster) {
	t.Helper()
	plurals := map[string]string{"GitRepository": "gitrepositories", "OCIRepository": "ocirepositories", "Bucket": "buckets", "HelmChart": "helmcharts"}
	for kind, plural := range plurals {
		cluster.InstallCRDText(t, fmt.Sprintf(sourceCRD, kind, plural))
	}
}

// StartKustomizeController installs Flux's kustomize-controller and runs it until the test ends. It listens on
// nothing, and calls nothing but the API server and the addresses that [ServeArtifact] gives.
func StartKustomizeController(t testing.TB, cluster *testbed.Cluster) {
	t.Helper()
	command := KustomizeController.command(t, "--metrics-addr=0", "--health-addr=0", "--requeue-dependency=1s", "--concurrent=16")
	InstallFluxSources(t, cluster)
	cluster.InstallCRDs(t, moduleFiles(t, KustomizeController.module, "config/crd/bases/*.yaml")...)
	home := cluster.NamedNamespace(t, "flux-system")
	command.Env = []string{"RUNTIME_NAMESPACE=" + home.Name, "TMPDIR=" + t.TempDir()}
	daemon := cluster.StartController(t, command)

	probe := home.ApplyYAML(`{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: probe, namespace: flux-system},
		spec: {interval: 1h, prune: false, sourceRef: {kind: GitRepository, name: none}}}`)[0]
	require.NoError(t, daemon.Await(t.Context(), hasStatus(cluster, probe)))
	home.Delete(probe)
}

// ServeArtifact stands in for source-controller. It serves the files, by their paths, on loopback until the test
// ends, and returns a source's status.artifact as JSON.
func ServeArtifact(t testing.TB, revision string, files map[string]string) string {
	t.Helper()
	var archive bytes.Buffer
	zipped := gzip.NewWriter(&archive)
	packed := tar.NewWriter(zipped)
	for path, text := range files {
		require.NoError(t, packed.WriteHeader(&tar.Header{Name: path, Mode: 0o600, Size: int64(len(text))}))
		_, err := packed.Write([]byte(text))
		require.NoError(t, err)
	}
	require.NoError(t, packed.Close())
	require.NoError(t, zipped.Close())
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write(archive.Bytes()) // The controller reports a download that was cut short.
	}))
	t.Cleanup(server.Close)
	return fmt.Sprintf(`{"revision": %q, "url": %q, "digest": "sha256:%x", "path": "artifact.tar.gz", "lastUpdateTime": "2026-01-01T00:00:00Z"}`,
		revision, server.URL+"/artifact.tar.gz", sha256.Sum256(archive.Bytes()))
}
