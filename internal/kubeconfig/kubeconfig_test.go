package kubeconfig_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func write(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config")
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func withContext(t *testing.T, name string) string {
	t.Helper()
	return write(t, fmt.Sprintf(`
current-context: %s
contexts: [{name: %[1]s, context: {cluster: %[1]s, namespace: shop}}]
clusters: [{name: %[1]s, cluster: {server: "https://me:hunter2@%[1]s.invalid"}}]`, name))
}

func load(file string, overrides clientcmd.ConfigOverrides) kubeconfig.Cluster {
	return kubeconfig.Load(kubeconfig.Source(file, overrides), overrides)
}

func TestTheConnectionNamesTheClusterInUse(t *testing.T) {
	staging := withContext(t, "staging")
	prod := withContext(t, "prod")
	split := write(t, "contexts: [{name: split, context: {cluster: prod}}]")
	separator := string(os.PathListSeparator)
	t.Setenv("KUBECONFIG", staging+separator+prod+separator+split)

	for name, c := range map[string]struct {
		file      string
		overrides clientcmd.ConfigOverrides
		want      result.Connection
	}{
		"the current context": {
			want: result.Connection{Context: "staging", Server: "https://staging.invalid", Kubeconfig: staging},
		},
		"--kubeconfig": {
			file: prod,
			want: result.Connection{Context: "prod", Server: "https://prod.invalid", Kubeconfig: prod},
		},
		"--context": {
			overrides: clientcmd.ConfigOverrides{CurrentContext: "prod"},
			want:      result.Connection{Context: "prod", Server: "https://prod.invalid", Kubeconfig: prod},
		},
		"a context that spans two files": {
			overrides: clientcmd.ConfigOverrides{CurrentContext: "split"},
			want:      result.Connection{Context: "split", Server: "https://prod.invalid"},
		},
		"--cluster": {
			overrides: clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Cluster: "prod"}},
			want: result.Connection{
				Context: "staging", Server: "https://prod.invalid", Kubeconfig: staging, ServerOverridden: true,
			},
		},
		"--server alone": {
			file:      write(t, ""),
			overrides: clientcmd.ConfigOverrides{ClusterInfo: clientcmdapi.Cluster{Server: "me:hunter2@api.invalid:6443"}},
			want:      result.Connection{Server: "api.invalid:6443", ServerOverridden: true},
		},
	} {
		cluster := load(c.file, c.overrides)
		require.NoError(t, kubeconfig.Check(cluster.Config), name)
		assert.Equal(t, c.want, cluster.Connection, name)
	}
}

func TestOverridesReachTheConfig(t *testing.T) {
	file := withContext(t, "prod")
	assert.Equal(t, "shop", load(file, clientcmd.ConfigOverrides{}).Namespace)

	cluster := load(file, clientcmd.ConfigOverrides{Context: clientcmdapi.Context{Namespace: "cart"}, Timeout: "7s"})
	assert.Equal(t, "cart", cluster.Namespace)
	assert.Equal(t, 7*time.Second, cluster.Config.Timeout)
}

func TestAConfigThatCannotBeLoadedSaysWhy(t *testing.T) {
	for content, want := range map[string]string{
		"": "is missing, empty or names no server",
		"contexts: [{name: a, context: {cluster: a}}]":                       "choose one with --context",
		"{current-context: a, contexts: [{name: a, context: {cluster: b}}]}": `cluster "b", which is not defined`,
		"users: [{user: {token: hunter2}":                                    "cannot be read",
	} {
		err := kubeconfig.Check(load(write(t, content), clientcmd.ConfigOverrides{}).Config)
		require.ErrorContains(t, err, want)
		assert.NotContains(t, err.Error(), "hunter2")
	}
}
