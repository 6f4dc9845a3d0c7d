// Package kubeconfig finds the cluster that kubectl would use, given the same files, variables and flags.
package kubeconfig

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	// Kubeconfigs with an OIDC auth-provider work with kubectl, and so here.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Cluster is what the gate needs to reach a cluster and to name it.
type Cluster struct {
	Config     *rest.Config
	Namespace  string
	Connection result.Connection
}

// Source reads the given file. With none it reads KUBECONFIG, then ~/.kube/config, then the pod's credentials.
func Source(file string, overrides clientcmd.ConfigOverrides) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = file
	rules.MigrationRules = nil // They write to the home folder.
	return clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides)
}

// Files lists the named kubeconfigs, those that kubectl reads by default, and the certificates, keys, tokens and
// plugins that they refer to.
func Files(named ...string) []string {
	fromVariable := filepath.SplitList(os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	kubeconfigs := slices.Concat(named, fromVariable, []string{clientcmd.RecommendedHomeFile})
	files := slices.Clone(kubeconfigs)
	for _, file := range kubeconfigs {
		if !isRegularFile(file) {
			continue
		}
		config, err := clientcmd.LoadFromFile(file)
		if err == nil {
			err = clientcmd.ResolveLocalPaths(config)
		}
		if err != nil {
			continue // The run reports it.
		}
		for _, reference := range clientcmd.GetConfigFileReferences(config) {
			files = append(files, *reference)
		}
	}
	return files
}

// isRegularFile is false for a pipe, which cannot be read a second time.
func isRegularFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Load resolves a source that was made with the given overrides. It contacts nothing.
//
// An analysis may need no cluster, so a source that cannot be used is no error yet. [Check] reports it.
func Load(source clientcmd.ClientConfig, overrides clientcmd.ConfigOverrides) Cluster {
	cluster, err := load(source, overrides)
	if err != nil {
		return Cluster{
			Config:    &rest.Config{Transport: unusable{err}},
			Namespace: cmp.Or(overrides.Context.Namespace, metav1.NamespaceDefault),
		}
	}
	return cluster
}

// Check returns the reason why [Load] could not make this config, if it could not.
func Check(config *rest.Config) error {
	if transport, failed := config.Transport.(unusable); failed {
		return transport.err
	}
	return nil
}

// unusable is the transport of a config that could not be loaded.
type unusable struct{ err error }

func (u unusable) RoundTrip(*http.Request) (*http.Response, error) { return nil, u.err }

func load(source clientcmd.ClientConfig, overrides clientcmd.ConfigOverrides) (Cluster, error) {
	raw, err := source.RawConfig()
	if err != nil {
		return Cluster{}, apiserver.ConfigError(err)
	}
	config, err := source.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return Cluster{}, whyEmpty(raw, cmp.Or(overrides.CurrentContext, raw.CurrentContext), source.ConfigAccess())
	}
	if err != nil {
		return Cluster{}, apiserver.ConfigError(err)
	}
	namespace, _, err := source.Namespace()
	if err != nil {
		return Cluster{}, apiserver.ConfigError(err)
	}
	// client-go drops these overrides when it uses a pod's own credentials.
	if user := overrides.AuthInfo; user.Impersonate != "" {
		config.Impersonate = rest.ImpersonationConfig{
			UserName: user.Impersonate,
			UID:      user.ImpersonateUID,
			Groups:   user.ImpersonateGroups,
		}
	}
	if overrides.Timeout != "" {
		config.Timeout, err = clientcmd.ParseTimeout(overrides.Timeout)
	}
	return Cluster{Config: config, Namespace: namespace, Connection: describe(raw, overrides, config)}, err
}

func whyEmpty(raw clientcmdapi.Config, context string, files clientcmd.ConfigAccess) error {
	named := os.Getenv(clientcmd.RecommendedConfigPathEnvVar)
	if files != nil && files.IsExplicitFile() {
		named = files.GetExplicitFile()
	}
	switch {
	case raw.Contexts[context] != nil && raw.Clusters[raw.Contexts[context].Cluster] == nil:
		return fmt.Errorf("kubeconfig: context %q uses cluster %q, which is not defined", context, raw.Contexts[context].Cluster)
	case len(raw.Contexts) > 0 && context == "":
		return errors.New("kubeconfig: no context is current: choose one with --context")
	case IsContent(named):
		return errors.New("kubeconfig: KUBECONFIG must be the path of a file, not its content")
	case named != "":
		return fmt.Errorf("kubeconfig: %s is missing, empty or names no server", named)
	}
	return errors.New("no cluster is configured: set --kubeconfig or KUBECONFIG, or run in a pod with a service account")
}

// maxFileName is the length of the longest file name on common systems.
const maxFileName = 255

// IsContent reports whether a path is really a pasted kubeconfig, plain or in base64, which no error may quote.
func IsContent(path string) bool {
	if len(path) <= maxFileName && !strings.ContainsAny(path, "\n{") {
		return false
	}
	_, err := os.Stat(path)
	return err != nil
}

func describe(raw clientcmdapi.Config, overrides clientcmd.ConfigOverrides, config *rest.Config) result.Connection {
	connection := result.Connection{
		Server:           PublicAddress(config.Host),
		ServerOverridden: overrides.ClusterInfo.Server != "" || overrides.Context.Cluster != "",
	}
	name := cmp.Or(overrides.CurrentContext, raw.CurrentContext)
	if context := raw.Contexts[name]; context != nil {
		connection.Context = name
		connection.Kubeconfig = fileToName(raw, context)
	}
	return connection
}

// fileToName returns the file that kubectl must be given to find the context. Context names such as "default"
// repeat from file to file, so the name alone could lead to another cluster.
func fileToName(raw clientcmdapi.Config, context *clientcmdapi.Context) string {
	file := context.LocationOfOrigin
	if file == clientcmd.RecommendedHomeFile && os.Getenv(clientcmd.RecommendedConfigPathEnvVar) == "" {
		return ""
	}
	// --kubeconfig takes one file, so it cannot name a context that KUBECONFIG merges from several.
	if cluster := raw.Clusters[context.Cluster]; cluster != nil && cluster.LocationOfOrigin != file {
		return ""
	}
	if user := raw.AuthInfos[context.AuthInfo]; user != nil && user.LocationOfOrigin != file {
		return ""
	}
	if !isRegularFile(file) {
		return ""
	}
	absolute, err := filepath.Abs(file)
	if err != nil {
		return file
	}
	return absolute
}

// PublicAddress returns a server's address without the parts that can hold a credential.
func PublicAddress(server string) string {
	withScheme := server
	if !strings.Contains(server, "://") {
		withScheme = "//" + server
	}
	address, err := url.Parse(withScheme)
	if err != nil {
		return ""
	}
	public := url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}
	return strings.TrimPrefix(public.String(), "//")
}
