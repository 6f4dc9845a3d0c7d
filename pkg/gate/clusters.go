package gate

import (
	"cmp"
	"context"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kubeconfig"
	"github.com/rollout-gate/rollout-gate/internal/redact/kubeauth"
	"github.com/rollout-gate/rollout-gate/internal/target"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// connectDestination makes the client for the cluster that releases are deployed to. It contacts nothing.
func (r *run) connectDestination() error {
	config := r.Destination.Config
	if config == nil {
		return nil
	}
	if err := kubeconfig.Check(config); err != nil {
		return err
	}
	kubeauth.AddConfig(r.redactor, config)
	var err error
	r.destination, err = apiserver.New(config, apiserver.Options{Redactor: r.redactor, Logger: r.Logger})
	return err
}

func (r *run) destinationConnection() *result.Connection {
	if r.destination == nil {
		return nil
	}
	connection := r.Destination.Connection
	connection.ServerOverridden = connection == result.Connection{}
	connection.Server = kubeconfig.PublicAddress(cmp.Or(connection.Server, r.Destination.Config.Host))
	return &connection
}

// classify answers the engine's questions about the kinds of releases' members, each from its own cluster.
func (r *run) classify(ctx context.Context, asked []workload.Treatment) engine.Input {
	var treatments []workload.Treatment
	for _, client := range []*apiserver.Client{r.client, r.destination} {
		own := slices.DeleteFunc(slices.Clone(asked), func(t workload.Treatment) bool { return t.Destination != (client == r.destination) })
		answers, err := r.request.Classify(ctx, client, target.Scope{Catalog: r.catalog, OutageTimeout: r.OutageTimeout}, own)
		if err != nil {
			return engine.Input{Stop: new(verdictOf(err))}
		}
		treatments = append(treatments, answers...)
	}
	return engine.Input{Classified: &treatments}
}
