package cli

import (
	"errors"
	"net/url"
	"slices"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
)

// connectionFlags are kubectl's global flags.
type connectionFlags struct {
	kubeconfig         string
	overrides          clientcmd.ConfigOverrides
	destinationContext string
	verbose            bool
}

func (c *connectionFlags) bind(flags *pflag.FlagSet) {
	context := &c.overrides.Context
	cluster := &c.overrides.ClusterInfo
	user := &c.overrides.AuthInfo
	section(flags, connectionSection, func(f *pflag.FlagSet) {
		f.StringVarP(&context.Namespace, "namespace", "n", "",
			"The `namespace`; defaults to that of the context, or of the gate's own pod")
		f.StringVar(&c.overrides.CurrentContext, "context", "", "The kubeconfig `context` to use")
		f.StringVar(&c.destinationContext, "destination-context", "",
			"The kubeconfig `context` of the cluster that Argo CD or Flux deploys to, if that is another one")
		f.Var(checked(&c.kubeconfig, checkKubeconfigPath), "kubeconfig",
			"The kubeconfig `file`; defaults to KUBECONFIG, then ~/.kube/config, then the pod's service account")
		f.StringVar(&context.Cluster, "cluster", "", "The kubeconfig `cluster` to use")
		f.StringVar(&context.AuthInfo, "user", "", "The kubeconfig `user` to use")
		f.StringVarP(&cluster.Server, "server", "s", "", "The API server's `URL`")
		f.StringVar(&cluster.CertificateAuthority, "certificate-authority", "", "The `file` of certificates to trust")
		f.StringVar(&cluster.TLSServerName, "tls-server-name", "", "The `name` to expect in the server's certificate")
		f.BoolVar(&cluster.InsecureSkipTLSVerify, "insecure-skip-tls-verify", false, "Trust any server certificate")
		f.Var(checked(&cluster.ProxyURL, checkProxyURL), "proxy-url", "The `URL` of a proxy to connect through")
		f.BoolVar(&cluster.DisableCompression, "disable-compression", false, "Ask for uncompressed responses")
		f.StringVar(&user.Token, "token", "", "A bearer `token`; prefer ROLLOUT_GATE_TOKEN, which the process list does not show")
		f.StringVar(&user.ClientCertificate, "client-certificate", "", "A client certificate `file`")
		f.StringVar(&user.ClientKey, "client-key", "", "That certificate's key `file`")
		f.StringVar(&user.Username, "username", "", "The user `name` for basic authentication")
		f.StringVar(&user.Password, "password", "", "The `password` for basic authentication")
		f.StringVar(&user.Impersonate, "as", "", "Impersonate this `user`")
		f.StringArrayVar(&user.ImpersonateGroups, "as-group", nil, "Impersonate this `group`")
		f.StringVar(&user.ImpersonateUID, "as-uid", "", "Impersonate this `UID`")
		f.Var(durationFlag(0, c.setRequestTimeout), "request-timeout",
			"How long to wait for one request, other than a watch; 0 or unset means 30s")
		mark(f, secretAnnotation, "token", "password", "kubeconfig", "proxy-url")
		mark(f, inputAnnotation, "certificate-authority", "client-certificate", "client-key")
		bindVerboseFlag(f, &c.verbose)
		bindIgnoredFlags(f)
	})
}

func (c *connectionFlags) setRequestTimeout(timeout time.Duration) error {
	c.overrides.Timeout = timeout.String()
	return nil
}

// source reads nothing until it is used.
func (c *connectionFlags) source() clientcmd.ClientConfig {
	return kubeconfig.Source(c.kubeconfig, c.overrides)
}

// destination leaves out the other flags, whose address and credentials are those of the run's own cluster.
func (c *connectionFlags) destination() gate.Destination {
	if c.destinationContext == "" {
		return gate.Destination{}
	}
	overrides := clientcmd.ConfigOverrides{CurrentContext: c.destinationContext, Timeout: c.overrides.Timeout}
	cluster := kubeconfig.Load(kubeconfig.Source(c.kubeconfig, overrides), overrides)
	return gate.Destination{Config: cluster.Config, Connection: cluster.Connection}
}

// bindIgnoredFlags takes the flags that only tune kubectl itself, so that scripts need not drop them.
func bindIgnoredFlags(flags *pflag.FlagSet) {
	ignored := newFlagSet()
	for _, name := range []string{"vmodule", "cache-dir", "kuberc", "log-flush-frequency"} {
		ignored.String(name, "", "")
	}
	ignored.Bool("match-server-version", false, "")
	ignored.Bool("warnings-as-errors", false, "")
	ignored.VisitAll(func(flag *pflag.Flag) {
		flag.Hidden = true
		annotate(flag, ignoredAnnotation, "true")
	})
	flags.AddFlagSet(ignored)
}

// checkKubeconfigPath keeps a pasted kubeconfig from being quoted as a missing file.
func checkKubeconfigPath(path string) error {
	if kubeconfig.IsContent(path) {
		return errors.New("must be the path of a file, not its content")
	}
	return nil
}

// checkProxyURL comes before client-go's check, which quotes the URL with its password.
func checkProxyURL(text string) error {
	address, err := url.Parse(text)
	if text == "" || err == nil && slices.Contains([]string{"http", "https", "socks5"}, address.Scheme) {
		return nil
	}
	return errors.New("must be an http, https or socks5 URL")
}
