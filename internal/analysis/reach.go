package analysis

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
)

func (p *Plan) addServer(candidate any) {
	server, isServer := candidate.(provider.Reacher)
	if isServer && !slices.ContainsFunc(p.servers, func(known provider.Reacher) bool { return known.Host() == server.Host() }) {
		p.servers = append(p.servers, server)
	}
}

// checkProxy makes sure that --via-cluster has a cluster to go through, and says so if it has no use.
func (p *Plan) checkProxy() error {
	if !p.options.ViaCluster {
		return nil
	}
	if len(p.ProxiedNamespaces()) == 0 {
		p.warn("--via-cluster has no effect: the gate asks no address of the form NAME.NAMESPACE or NAME.NAMESPACE.svc")
		return nil
	}
	if _, err := p.cluster.Namespace(); err != nil {
		return fmt.Errorf("--via-cluster needs a cluster: %w", err)
	}
	return nil
}

// ProxiedNamespaces returns the namespaces in which the analysis needs the permission to get services/proxy.
func (p *Plan) ProxiedNamespaces() []string {
	var namespaces []string
	for _, server := range p.servers {
		if namespace := server.ProxiedNamespace(); namespace != "" {
			namespaces = append(namespaces, namespace)
		}
	}
	slices.Sort(namespaces)
	return slices.Compact(namespaces)
}

// Server is a provider's server that has been tried.
type Server struct {
	Host string
	// Failure is empty if it answered.
	Failure string
}

// TryServers tries the address of each provider, and takes no measurement.
func (p *Plan) TryServers(ctx context.Context) []Server {
	tried := make([]Server, len(p.servers))
	var tries sync.WaitGroup
	for i, server := range p.servers {
		tried[i].Host = server.Host()
		tries.Go(func() {
			defer recovery.Catch(ctx)
			if err := server.Reach(ctx); err != nil {
				tried[i].Failure = p.showMessage(err.Error())
			}
		})
	}
	tries.Wait()
	return tried
}

// Unreachable says which of the providers' servers do not answer.
func (p *Plan) Unreachable(ctx context.Context) []string {
	var failures []string
	for _, server := range p.TryServers(ctx) {
		if server.Failure != "" {
			failures = append(failures, server.Failure)
		}
	}
	return failures
}

// WebMethods returns the HTTP methods that web metrics send to a Service, given its proxy's SCHEME:NAME:PORT.
func (p *Plan) WebMethods(proxyName, namespace string) []string {
	_, name, _ := strings.Cut(proxyName, ":")
	name, _, _ = strings.Cut(name, ":")
	metrics, _ := p.resolve(exampleTarget) // Loading has resolved them once.
	var methods []string
	for _, metric := range metrics {
		if web := metric.Spec.Provider.Web; web != nil && strings.Contains(web.URL, "//"+name+"."+namespace) {
			methods = append(methods, string(web.Method))
		}
	}
	return methods
}
