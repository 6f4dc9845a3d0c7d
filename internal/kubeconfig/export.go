package kubeconfig

import (
	"cmp"
	"net/http"
	"path/filepath"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// execExtension is where a kubeconfig holds a cluster's settings for its credential plugin.
const execExtension = "client.authentication.k8s.io/exec"

// Export returns a kubeconfig with one context that connects as the gate does, wherever its settings came from.
// It spells out the namespace, since kubectl in a pod would otherwise use the pod's own.
func (c Cluster) Export() (*clientcmdapi.Config, error) {
	server, _, err := rest.DefaultServerUrlFor(c.Config)
	if err != nil {
		return nil, err
	}
	cluster := exportCluster(c.Config)
	cluster.Server = server.String()
	if c.Config.Proxy != nil {
		proxy, err := c.Config.Proxy(&http.Request{URL: server})
		if err != nil {
			return nil, err
		}
		if proxy != nil {
			cluster.ProxyURL = proxy.String()
		}
	}
	name := cmp.Or(c.Connection.Context, "rollout-gate")
	config := clientcmdapi.NewConfig()
	config.CurrentContext = name
	config.Contexts[name] = &clientcmdapi.Context{Cluster: name, AuthInfo: name, Namespace: c.Namespace}
	config.Clusters[name] = cluster
	config.AuthInfos[name] = exportUser(c.Config)
	return config, nil
}

func exportCluster(config *rest.Config) *clientcmdapi.Cluster {
	cluster := &clientcmdapi.Cluster{
		TLSServerName:            config.ServerName,
		InsecureSkipTLSVerify:    config.Insecure,
		CertificateAuthority:     fileUnless(config.CAData, config.CAFile),
		CertificateAuthorityData: config.CAData,
		DisableCompression:       config.DisableCompression,
	}
	if config.ExecProvider != nil && config.ExecProvider.Config != nil {
		cluster.Extensions = map[string]runtime.Object{execExtension: config.ExecProvider.Config}
	}
	return cluster
}

func exportUser(config *rest.Config) *clientcmdapi.AuthInfo {
	return &clientcmdapi.AuthInfo{
		ClientCertificate:     fileUnless(config.CertData, config.CertFile),
		ClientCertificateData: config.CertData,
		ClientKey:             fileUnless(config.KeyData, config.KeyFile),
		ClientKeyData:         config.KeyData,
		Token:                 config.BearerToken,
		TokenFile:             fileUnless(nil, config.BearerTokenFile),
		Username:              config.Username,
		Password:              config.Password,
		AuthProvider:          config.AuthProvider,
		Exec:                  config.ExecProvider,
		Impersonate:           config.Impersonate.UserName,
		ImpersonateUID:        config.Impersonate.UID,
		ImpersonateGroups:     config.Impersonate.Groups,
		ImpersonateUserExtra:  config.Impersonate.Extra,
	}
}

// fileUnless returns a path that works from any folder. A kubeconfig may not have both the data and its file.
func fileUnless(data []byte, path string) string {
	if len(data) > 0 || path == "" {
		return ""
	}
	absolute, err := filepath.Abs(path)
	if err != nil {
		return path
	}
	return absolute
}
