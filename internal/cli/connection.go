package cli

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	// Kubeconfigs with an OIDC auth-provider work with kubectl, and so here.
	_ "k8s.io/client-go/plugin/pkg/client/auth"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// connectionFlags are kubectl's global flags.
type connectionFlags struct {
	kubeconfig     string
	overrides      clientcmd.ConfigOverrides
	requestTimeout time.Duration
}

func (c *connectionFlags) bind(flags *pflag.FlagSet) {
	section(flags, connectionSection, func(f *pflag.FlagSet) {
		cluster, user := &c.overrides.ClusterInfo, &c.overrides.AuthInfo
		f.StringVarP(&c.overrides.Context.Namespace, "namespace", "n", "", "The namespace's `name`; if unset, the context's or the pod's own")
		f.StringVar(&c.overrides.CurrentContext, "context", "", "The kubeconfig context's `name`")
		f.Var(checked(&c.kubeconfig, checkKubeconfigPath), "kubeconfig", "The kubeconfig `file`; if unset, KUBECONFIG, then ~/.kube/config, then the pod's own credentials")
		f.StringVar(&c.overrides.Context.Cluster, "cluster", "", "The kubeconfig cluster's `name`")
		f.StringVar(&c.overrides.Context.AuthInfo, "user", "", "The kubeconfig user's `name`")
		f.StringVarP(&cluster.Server, "server", "s", "", "The API server's `URL`")
		f.StringVar(&cluster.CertificateAuthority, "certificate-authority", "", "The `file` of certificates to trust")
		f.StringVar(&cluster.TLSServerName, "tls-server-name", "", "The `name` to expect in the server's certificate")
		f.BoolVar(&cluster.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "Trust any server certificate")
		f.Var(checked(&cluster.ProxyURL, checkProxyURL), "proxy-url", "The `URL` of a proxy to connect through")
		f.BoolVar(&cluster.DisableCompression, "disable-compression", false, "Ask for uncompressed responses")
		f.StringVar(&user.Token, "token", "", "A bearer `token`; the variable keeps it out of the process list")
		f.StringVar(&user.ClientCertificate, "client-certificate", "", "A client certificate `file`")
		f.StringVar(&user.ClientKey, "client-key", "", "That certificate's key `file`")
		f.StringVar(&user.Username, "username", "", "The `name` for basic authentication")
		f.StringVar(&user.Password, "password", "", "The `password` for basic authentication")
		f.StringVar(&user.Impersonate, "as", "", "Act as this `user`")
		f.StringArrayVar(&user.ImpersonateGroups, "as-group", nil, "Act as a member of this `group`")
		f.StringVar(&user.ImpersonateUID, "as-uid", "", "Act as the user with this `UID`")
		f.Var(duration(&c.requestTimeout), "request-timeout", "Limit on one request, watches aside; 0 or unset is 30s")
		keepSecret(f, "token", "password", "kubeconfig", "proxy-url")
		bindIgnoredFlags(f)
	})
}

// bindIgnoredFlags takes the flags that only tune kubectl itself, so that scripts need not drop them.
func bindIgnoredFlags(flags *pflag.FlagSet) {
	ignored := newFlagSet()
	ignored.IntP("v", "v", 0, "")
	for _, name := range []string{"vmodule", "cache-dir", "kuberc", "log-flush-frequency"} {
		ignored.String(name, "", "")
	}
	ignored.Bool("match-server-version", false, "")
	ignored.Bool("warnings-as-errors", false, "")
	ignored.VisitAll(func(flag *pflag.Flag) { flag.Hidden = true })
	flags.AddFlagSet(ignored)
}

// longestPathPart is the longest file name on common systems.
const longestPathPart = 255

// checkKubeconfigPath keeps a pasted kubeconfig, plain or in base64, from being quoted as a missing file.
func checkKubeconfigPath(path string) error {
	if len(path) <= longestPathPart && !strings.ContainsAny(path, "\n{") {
		return nil
	}
	if _, err := os.Stat(path); err != nil {
		return errors.New("must be the path of a file, not its content")
	}
	return nil
}

// checkProxyURL comes before client-go's check, which quotes the URL with its password.
func checkProxyURL(text string) error {
	if address, err := url.Parse(text); text != "" && (err != nil || !slices.Contains([]string{"http", "https", "socks5"}, address.Scheme)) {
		return errors.New("must be an http, https or socks5 URL")
	}
	return nil
}

// config reads nothing until it is used.
func (c *connectionFlags) config() clientcmd.ClientConfig { return c.configFor("") }

// configFor is [connectionFlags.config] with another context.
func (c *connectionFlags) configFor(context string) clientcmd.ClientConfig {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = c.kubeconfig
	rules.MigrationRules = nil // They write to the home folder.
	overrides := c.overrides
	overrides.CurrentContext = cmp.Or(context, overrides.CurrentContext)
	return clusterConfig{clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &overrides), &overrides, c}
}

type loadedConfig = clientcmd.ClientConfig

// clusterConfig applies the flags that client-go drops when it uses a pod's own credentials.
type clusterConfig struct {
	loadedConfig
	overrides *clientcmd.ConfigOverrides
	flags     *connectionFlags
}

func (c clusterConfig) ClientConfig() (*rest.Config, error) {
	config, err := c.loadedConfig.ClientConfig()
	if clientcmd.IsEmptyConfig(err) {
		return nil, cmp.Or(c.whyEmpty(), err)
	}
	if err != nil {
		return nil, err
	}
	config.Timeout = c.flags.requestTimeout
	if user := c.overrides.AuthInfo; user.Impersonate != "" {
		config.Impersonate = rest.ImpersonationConfig{UserName: user.Impersonate, UID: user.ImpersonateUID, Groups: user.ImpersonateGroups}
	}
	return config, nil
}

// MergedRawConfig tells the gate which context was chosen, for the commands that it suggests.
func (c clusterConfig) MergedRawConfig() (clientcmdapi.Config, error) {
	raw, err := c.RawConfig()
	if err != nil {
		return raw, err
	}
	return clientcmd.NewNonInteractiveClientConfig(raw, c.overrides.CurrentContext, c.overrides, c.ConfigAccess()).MergedRawConfig()
}

// whyEmpty returns nil if the user gave no kubeconfig at all.
func (c clusterConfig) whyEmpty() error {
	raw, err := c.RawConfig()
	named := cmp.Or(c.flags.kubeconfig, os.Getenv(clientcmd.RecommendedConfigPathEnvVar))
	switch {
	case err != nil:
		return err
	case len(raw.Contexts) > 0 && raw.CurrentContext == "":
		return errors.New("no context is current: choose one with --context")
	case checkKubeconfigPath(named) != nil:
		return errors.New("KUBECONFIG must be the path of a file, not its content")
	case named != "":
		return fmt.Errorf("%s is missing, empty or names no server", named)
	}
	return nil
}
