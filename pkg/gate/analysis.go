package gate

import (
	"context"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/kinds"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/recovery"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func (r *run) loadAnalysis(ctx context.Context, targets []workload.Target) error {
	plan, err := analysis.Load(ctx, analysis.Options(r.Analysis), analysis.Env{
		ReadFile:  r.readFile,
		Redactor:  r.redactor,
		Targets:   analysisTargets(targets),
		Alone:     r.mode == analyzing,
		Namespace: r.Namespace,
		Connect: func() (*apiserver.Client, string, error) {
			client, err := r.connect()
			return client, r.Namespace, err
		},
		OutageTimeout: r.OutageTimeout,
		FollowJob:     r.followJob,
	})
	r.plan.Store(plan)
	return err
}

// tryProviders warns of a provider that does not answer while there is still time to see to it. It is no error, since
// the rollout may be what brings the provider up.
func (l *live) tryProviders(ctx context.Context) {
	plan := l.plan.Load()
	if plan == nil || l.providersTried || l.mode != waiting {
		return
	}
	l.providersTried = true
	l.searching.Go(func() {
		defer recovery.Catch(ctx)
		for _, failure := range plan.Unreachable(ctx) {
			notice := kube.Observation{Type: kube.Notice, Message: "at the start, a provider of the analysis did not answer: " + failure}
			l.send(engine.Input{Observed: &notice})
		}
	})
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

// followJob follows an analysis's Job as any other target. Nothing of it is recorded or shown.
func (r *run) followJob(ctx context.Context, namespace, name string) (result.Target, []string) {
	alone := &run{
		Options:  DefaultOptions(),
		mode:     followingJob,
		started:  time.Now(),
		redactor: r.redactor,
		client:   r.client,
		catalog:  kinds.Catalog(),
	}
	alone.Policy.FailFast = r.Policy.FailFast
	alone.Policy.FaultGrace = r.Policy.FaultGrace
	alone.Policy.Enforced = r.Policy.Enforced
	alone.LogLines = r.LogLines
	alone.OutageTimeout = r.OutageTimeout
	alone.Poll = r.Poll
	alone.PollInterval = r.PollInterval
	alone.resolution.Targets = []workload.Target{{Resource: kube.Jobs, Kind: "Job", Namespace: namespace, Name: name}}
	outcome := alone.follow(ctx)
	return outcome.Targets[0], outcome.Warnings
}
