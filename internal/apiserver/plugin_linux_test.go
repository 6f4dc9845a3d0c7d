package apiserver_test

import (
	"context"
	"io"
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
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func TestAPluginThatWaitsForALoginIsNamedAndStopped(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	// The plugin and its child hold this pipe open for as long as either lives.
	pipePath := filepath.Join(t.TempDir(), "alive")
	require.NoError(t, syscall.Mkfifo(pipePath, 0o600))
	client, err := apiserver.New(&rest.Config{Host: server.URL, ExecProvider: &clientcmdapi.ExecConfig{
		APIVersion:      "client.authentication.k8s.io/v1",
		Command:         "sh",
		Args:            []string{"-c", `exec 3>"$0"; sleep 120; echo`, pipePath},
		InteractiveMode: clientcmdapi.NeverExecInteractiveMode,
	}}, apiserver.Options{})
	require.NoError(t, err)

	ctx, cancel := context.WithCancel(t.Context())
	failed := make(chan error)
	go func() {
		_, err := client.Get(ctx, web)
		failed <- err
	}()
	pipe, err := os.Open(pipePath)
	require.NoError(t, err)
	defer pipe.Close()
	cancel()
	err = <-failed
	assert.Equal(t, kube.Credentials, kube.ClassOf(err))
	assert.ErrorContains(t, err, `the credential plugin "sh" has not returned, and may be waiting for a login`)

	client.Close()
	require.NoError(t, pipe.SetReadDeadline(time.Now().Add(time.Minute)))
	_, err = io.ReadAll(pipe)
	assert.NoError(t, err, "the plugin still runs")
}
