package tools

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/test/testbed"
)

// ArgoCDTools are the programs that [StartArgoCD] runs, apart from Git.
var ArgoCDTools = []string{"argocd", "redis-server", "helm3"}

const argoCDDefinition = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[2]s.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: %[1]s, plural: %[2]s}
  versions:
    - {name: v1alpha1, served: true, storage: true, subresources: {%[3]s}, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}`

// Tracking by label leaves less of a mark on an object than the default, an annotation, so it is the harder case.
const argoCDSettings = `
apiVersion: v1
kind: ConfigMap
metadata: {name: argocd-cm, labels: {app.kubernetes.io/part-of: argocd}}
data: {application.resourceTrackingMethod: label}
---
apiVersion: v1
kind: Secret
metadata: {name: argocd-secret, labels: {app.kubernetes.io/part-of: argocd}}
stringData: {server.secretkey: none}
---
apiVersion: argoproj.io/v1alpha1
kind: AppProject
metadata: {name: default}
spec: {sourceRepos: ['*'], sourceNamespaces: ['*'], destinations: [{server: '*', namespace: '*'}]}`

// StartArgoCD runs Argo CD's controllers, its repository server and Redis until the test ends. They take Applications
// in any namespace, and look at a repository again only when asked to refresh. The application controller always
// serves metrics on every interface, so call this within [testbed.Isolate].
func StartArgoCD(t testing.TB, cluster *testbed.Cluster) {
	t.Helper()
	cluster.InstallCRDText(t, fmt.Sprintf(argoCDDefinition, "Application", "applications", ""))
	cluster.InstallCRDText(t, fmt.Sprintf(argoCDDefinition, "AppProject", "appprojects", ""))
	cluster.InstallCRDText(t, fmt.Sprintf(argoCDDefinition, "ApplicationSet", "applicationsets", "status: {}"))
	home := cluster.NamedNamespace(t, "argocd")
	home.ApplyYAML(argoCDSettings)

	folder := t.TempDir()
	start := func(part string, args ...string) *testbed.Daemon {
		command := exec.CommandContext(t.Context(), testbed.Tool(t, "argocd"), append(args, "--loglevel=warn")...)
		command.Env = []string{
			"ARGOCD_BINARY_NAME=argocd-" + part,
			// This makes https://kubernetes.default.svc mean the cluster of KUBECONFIG.
			"ARGOCD_FAKE_IN_CLUSTER=true",
			"ARGOCD_GPG_ENABLED=false",
			"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(folder, "askpass"),
			"HOME=" + folder,
			"TMPDIR=" + folder,
			"PATH=" + filepath.Dir(testbed.Tool(t, "helm3")) + string(filepath.ListSeparator) + os.Getenv("PATH"),
		}
		return cluster.StartController(t, command)
	}

	redisPort := freePort(t)
	redis := exec.CommandContext(t.Context(), testbed.Tool(t, "redis-server"), "--bind", "127.0.0.1", "--port", redisPort, "--save", "", "--dir", folder)
	require.NoError(t, cluster.StartController(t, redis).Await(t.Context(), listensOn(redisPort)))
	useRedis := "--redis=127.0.0.1:" + redisPort

	repoPort := freePort(t)
	repoServer := start("repo-server", useRedis, "--disable-tls", "--address=127.0.0.1", "--port="+repoPort, "--metrics-address=127.0.0.1", "--metrics-port=0")
	require.NoError(t, repoServer.Await(t.Context(), listensOn(repoPort)))

	start("applicationset-controller", "--namespace=argocd", "--applicationset-namespaces=*", "--enable-scm-providers=false",
		"--argocd-repo-server=127.0.0.1:"+repoPort, "--repo-server-plaintext", "--metrics-addr=0", "--probe-addr=0", "--webhook-addr=127.0.0.1:0")
	controller := start("application-controller", useRedis, "--namespace=argocd", "--application-namespaces=*", "--app-resync=3600",
		"--repo-server=127.0.0.1:"+repoPort, "--repo-server-plaintext", "--metrics-port=0")
	probe := home.ApplyYAML(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: probe, namespace: argocd}, spec: {project: none}}`)[0]
	require.NoError(t, controller.Await(t.Context(), hasStatus(cluster, probe)))
	home.Delete(probe)
}

func freePort(t testing.TB) string {
	t.Helper()
	port, err := testbed.FreePort()
	require.NoError(t, err)
	return port
}

func listensOn(port string) func(context.Context) error {
	return func(ctx context.Context) error {
		connection, err := new(net.Dialer).DialContext(ctx, "tcp", "127.0.0.1:"+port)
		if err != nil {
			return err
		}
		return connection.Close()
	}
}
