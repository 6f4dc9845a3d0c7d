package analysis

import (
	"context"
	"fmt"
	"slices"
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

// Unreachable tries the address of each provider, takes no measurement, and says which do not answer.
func (p *Plan) Unreachable(ctx context.Context) []string {
	failures := make([]string, len(p.servers))
	var tries sync.WaitGroup
	for i, server := range p.servers {
		tries.Go(func() {
			defer recovery.Catch(ctx)
			if err := server.Reach(ctx); err != nil {
				failures[i] = p.showMessage(err.Error())
			}
		})
	}
	tries.Wait()
	return slices.DeleteFunc(failures, func(failure string) bool { return failure == "" })
}
