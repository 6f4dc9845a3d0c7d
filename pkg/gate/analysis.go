package gate

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
)

func (r *run) loadAnalysis(ctx context.Context) error {
	var err error
	r.plan, err = analysis.Load(ctx, analysis.Options(r.Analysis), analysis.Env{
		Client: r.connect, Namespace: r.analysisNamespace,
		Patience: r.OutageTimeout, LogLines: r.LogLines, HasTarget: len(r.resolution.Targets) == 1,
	})
	return err
}

// analysisNamespace is the targets' if they share one, since a manifest may put them outside the default one.
func (r *run) analysisNamespace() (string, error) {
	namespaces := sets.New[string]()
	for _, target := range r.resolution.Targets {
		namespaces.Insert(target.Namespace)
	}
	if namespaces.Delete("").Len() == 1 {
		return namespaces.UnsortedList()[0], nil
	}
	namespace, _, err := r.Cluster.Namespace()
	return namespace, err
}

// checkAnalysisOffline goes as far as the templates can be checked without the cluster.
func (r *run) checkAnalysisOffline(ctx context.Context) error {
	offline := errors.New("the cluster is not to be asked")
	needsCluster := false
	_, err := analysis.Load(ctx, analysis.Options(r.Analysis), analysis.Env{
		Client: func() (*apiserver.Client, error) {
			needsCluster = true
			return nil, offline
		},
		Namespace: r.analysisNamespace, HasTarget: true,
	})
	if needsCluster {
		return nil
	}
	return err
}
