package apiserver

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Connect prepares a client from a kubeconfig, or from the pod's own credentials. It makes no request.
func Connect(cluster clientcmd.ClientConfig) (*Client, error) {
	config, err := cluster.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, errors.New("no cluster is configured: set --kubeconfig or KUBECONFIG, or run in a pod with a service account")
	}
	if err != nil {
		return nil, ConfigError(err)
	}
	return NewClient(config)
}

func checkPlugin(config *rest.Config) error {
	plugin := config.ExecProvider
	if plugin == nil || config.BearerToken != "" {
		return nil
	}
	if _, err := exec.LookPath(plugin.Command); err != nil {
		return &kube.Error{Class: kube.Credentials, Message: strings.TrimSpace(fmt.Sprintf(
			"the kubeconfig needs the credential plugin %q, which is not installed here. %s", plugin.Command, plugin.InstallHint))}
	}
	return nil
}
