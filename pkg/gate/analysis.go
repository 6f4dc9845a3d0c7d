package gate

import (
	"context"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (r *run) loadAnalysis(ctx context.Context) error {
	var err error
	r.plan, err = analysis.Load(ctx, analysis.Options(r.Analysis), analysis.Env{
		ReadFile: r.readFile,
		Redactor: r.redactor,
		Targets:  analysisTargets(r.resolution.Targets),
		Connect: func() (*apiserver.Client, string, error) {
			client, err := r.connect()
			return client, r.Namespace, err
		},
		OutageTimeout: r.OutageTimeout,
		FollowJob:     r.followJob,
	})
	return err
}

// checkAnalysisOffline goes as far as the templates can be checked without the cluster.
func (r *run) checkAnalysisOffline(ctx context.Context) error {
	return analysis.CheckOffline(ctx, analysis.Options(r.Analysis), r.readFile, r.redactor)
}

// analysisTargets leaves out the custom resources that a manifest holds beside its workloads, so that a
// ServiceMonitor does not keep the arguments from defaulting to the one Deployment.
func analysisTargets(targets []workload.Target) []verdict.Subject {
	var required, optional []verdict.Subject
	for _, target := range targets {
		subject := verdict.Subject{Namespace: target.Namespace, Name: target.Name}
		if target.Optional {
			optional = append(optional, subject)
		} else {
			required = append(required, subject)
		}
	}
	if len(required) == 0 {
		return optional
	}
	return required
}

func (r *run) followJob(ctx context.Context, namespace, name string) (result.Target, []string) {
	return r.followAlone(ctx, workload.Target{Resource: kube.Jobs, Kind: "Job", Namespace: namespace, Name: name}), nil
}
