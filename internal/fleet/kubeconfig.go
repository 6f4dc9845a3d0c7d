package fleet

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

// contexts cuts a kubeconfig into one for each cluster.
type contexts struct {
	// all has absolute paths, as loading leaves them, so its parts work from any folder.
	all       clientcmdapi.Config
	overrides clientcmd.ConfigOverrides
	// files is where an OIDC provider saves a token that it has renewed.
	files clientcmd.ConfigAccess
}

func loadContexts(source clientcmd.ClientConfig, overrides clientcmd.ConfigOverrides, plan *Plan) (*contexts, error) {
	all, err := source.RawConfig()
	if err != nil {
		return nil, apiserver.ConfigError(err)
	}
	c := &contexts{all: all, overrides: overrides, files: source.ConfigAccess()}
	return c, c.check(plan)
}

// check reports the clusters of a plan that have no usable context.
func (c *contexts) check(plan *Plan) error {
	if len(c.all.Contexts) == 0 {
		return errors.New("a fleet's clusters are kubeconfig contexts, and none was found: " +
			"set --kubeconfig or KUBECONFIG")
	}
	var unknown []string
	for member := range plan.members() {
		if c.all.Contexts[member.Name] == nil {
			unknown = append(unknown, member.Name)
		}
	}
	if len(unknown) > 0 {
		return c.unknownError(unknown)
	}
	for member := range plan.members() {
		_, err := c.source(member.Name).ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			err = fmt.Errorf("its cluster %q is missing or has no server", c.all.Contexts[member.Name].Cluster)
		}
		if err != nil {
			return fmt.Errorf("the kubeconfig's context %q cannot be used: %w", member.Name, err)
		}
	}
	return nil
}

func (c *contexts) unknownError(unknown []string) error {
	known := slices.Sorted(maps.Keys(c.all.Contexts))
	if len(unknown) > 1 {
		return fmt.Errorf("the plan's clusters %s are not contexts of the kubeconfig, which has %s",
			someOf(unknown), someOf(known))
	}
	hint := ""
	if closest := suggest.Closest(unknown[0], known); closest != "" && len(known) > namesShown {
		hint = fmt.Sprintf("; the closest is %q", closest)
	}
	return fmt.Errorf("the plan's cluster %q is not a context of the kubeconfig, which has %s%s",
		unknown[0], someOf(known), hint)
}

// only returns a kubeconfig with one context. It spells out the namespace, since kubectl in a pod would
// otherwise deploy to the pod's own while the gate watched another.
func (c *contexts) only(name string) *clientcmdapi.Config {
	context := *c.all.Contexts[name]
	context.Namespace = cmp.Or(c.overrides.Context.Namespace, context.Namespace, "default")
	config := clientcmdapi.NewConfig()
	config.CurrentContext = name
	config.Contexts[name] = &context
	if cluster := c.all.Clusters[context.Cluster]; cluster != nil {
		config.Clusters[context.Cluster] = cluster
	}
	if user := c.all.AuthInfos[context.AuthInfo]; user != nil {
		config.AuthInfos[context.AuthInfo] = user
	}
	return config.DeepCopy()
}

func (c *contexts) source(name string) clientcmd.ClientConfig {
	return clientcmd.NewNonInteractiveClientConfig(*c.only(name), name, new(c.overrides), c.files)
}

// connect returns what a cluster's gate needs. It contacts nothing.
func (c *contexts) connect(name string) kubeconfig.Cluster {
	return kubeconfig.Load(c.source(name), c.overrides)
}
