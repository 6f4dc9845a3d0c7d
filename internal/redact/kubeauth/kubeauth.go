// Package kubeauth tells a redactor of the credentials in a cluster connection.
// It stands apart so that package redact does not import the HTTP client.
package kubeauth

import (
	"net/url"
	"strings"

	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// AddConfig makes the credentials of one connection secret.
func AddConfig(redactor *redact.Redactor, config *rest.Config) {
	addAddress(redactor, config.Host)
	addUser(redactor, &clientcmdapi.AuthInfo{
		Token:         config.BearerToken,
		Password:      config.Password,
		ClientKeyData: config.KeyData,
		AuthProvider:  config.AuthProvider,
		Exec:          config.ExecProvider,
	})
}

// AddKubeconfig makes the credentials of every user and cluster of a kubeconfig secret.
func AddKubeconfig(redactor *redact.Redactor, config *clientcmdapi.Config) {
	for _, user := range config.AuthInfos {
		addUser(redactor, user)
	}
	for _, cluster := range config.Clusters {
		addAddress(redactor, cluster.Server)
		addAddress(redactor, cluster.ProxyURL)
	}
}

func addUser(redactor *redact.Redactor, user *clientcmdapi.AuthInfo) {
	redactor.AddLikely(user.Token)
	redactor.AddLikely(user.Password)
	redactor.Add(string(user.ClientKeyData))
	if user.AuthProvider != nil {
		for name, value := range user.AuthProvider.Config {
			redactor.AddVariable(name, value)
		}
	}
	if user.Exec == nil {
		return
	}
	for _, variable := range user.Exec.Env {
		redactor.AddVariable(variable.Name, variable.Value)
	}
	for i, arg := range user.Exec.Args {
		name, value, hasValue := strings.Cut(arg, "=")
		if !hasValue && i+1 < len(user.Exec.Args) {
			value = user.Exec.Args[i+1]
		}
		if strings.HasPrefix(name, "-") && !strings.HasPrefix(value, "-") {
			redactor.AddVariable(name, value)
		}
	}
}

func addAddress(redactor *redact.Redactor, address string) {
	if parsed, err := url.Parse(address); err == nil {
		redactor.AddURL(parsed)
	}
}
