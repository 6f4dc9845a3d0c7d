package analysis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/analysis/condition"
	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/secret"
	"github.com/rollout-gate/rollout-gate/internal/analysis/site"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Plan is an analysis that has been checked and can be started.
type Plan struct {
	options Options
	env     Env
	site    *site.Site
	mask    *secret.Mask
	set     *template.Set
	args    []argument
	// newProvider is replaced by tests that run on a fake clock.
	newProvider func(context.Context, template.Metric, provider.Env) (provider.Provider, error)
	// blind is true if a controller will use a secret that the gate may not read.
	blind    bool
	warnings []string
}

// Load reads the templates and checks everything that does not depend on the rollout. An error is the
// input's fault unless it wraps a [kube.Error]. With no templates there is no plan, and no error.
func Load(ctx context.Context, options Options, env Env) (*Plan, error) {
	if err := options.check(); err != nil || len(options.Templates) == 0 {
		return nil, err
	}
	plan := &Plan{options: options, env: env, site: site.New(env.Client, env.Namespace, env.Patience), mask: new(secret.Mask), newProvider: provider.New}
	if err := plan.load(ctx); err != nil {
		return nil, plan.mask.Error(err)
	}
	return plan, nil
}

func (p *Plan) inCluster() bool { return p.options.Mode == modeCluster }

func (p *Plan) warn(format string, args ...any) {
	p.warnings = append(p.warnings, fmt.Sprintf(format, args...))
}

func (p *Plan) load(ctx context.Context) error {
	supplied, err := p.parseSupplied()
	if err != nil {
		return err
	}
	if p.set, err = template.Gather(ctx, p.options.Templates, p.fetchTemplate); err != nil {
		return err
	}
	p.warnings = p.set.Warnings
	if err := p.bindArguments(ctx, supplied); err != nil {
		return err
	}
	// The target is not known yet. Any real one fits wherever these do.
	standIn := Subject{Namespace: "namespace", Name: "name", Revision: "1"}
	metrics, err := p.resolve(standIn)
	if err != nil {
		return err
	}
	if err := p.review(metrics); err != nil {
		return err
	}
	if p.inCluster() {
		return p.checkAnalysisRun(ctx, metrics, standIn)
	}
	return p.checkProviders(ctx, metrics)
}

func (p *Plan) fetchTemplate(ctx context.Context, ref template.Ref) (json.RawMessage, error) {
	namespace, err := p.site.Namespace()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ref, err)
	}
	if ref.ClusterScope {
		namespace = ""
	}
	raw, err := site.Get[json.RawMessage](ctx, p.site, kube.Query{Resource: ref.Resource(), Namespace: namespace, Name: ref.Name})
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ref, err)
	}
	return *raw, nil
}

func (p *Plan) resolve(subject Subject) ([]template.Metric, error) {
	values, err := p.values(subject)
	if err != nil {
		return nil, err
	}
	metrics, err := p.set.Resolve(values)
	if invalid, ok := errors.AsType[*condition.InvalidError](err); ok && p.mask.Text(invalid.Source) != invalid.Source {
		p.mask.Add(invalid.Detail) // A piece of a secret would not be recognised.
	}
	for _, metric := range metrics {
		provider.HideCredentials(metric.Spec.Provider, p.mask)
	}
	return metrics, err
}

// review refuses a metric that would never end, and warns of each setting that has no effect.
func (p *Plan) review(metrics []template.Metric) error {
	for _, metric := range metrics {
		limits, job := metric.Limits, metric.Spec.Provider.Job
		if limits.Endless() && p.options.Duration == 0 && !p.options.During {
			return metric.Errorf("has an interval and no count, so it would never end: give it a count, or add --analysis-duration or --analysis-during")
		}
		if !limits.Endless() && limits.Failures >= limits.Count {
			p.warn("%v", metric.Errorf("can never fail, since failureLimit %d tolerates all of its count", limits.Failures))
		}
		if job != nil && metric.Conditions.Given() {
			p.warn("%v", metric.Errorf("its conditions are not used: a Job passes by completing"))
		}
		if job != nil && (job.Metadata.Name != "" || job.Metadata.Namespace != "") {
			p.warn("%v", metric.Errorf("only the labels and annotations of job.metadata are used, as in Argo Rollouts"))
		}
	}
	if p.options.Duration > 0 && !slices.ContainsFunc(metrics, func(m template.Metric) bool { return m.Limits.Endless() }) {
		p.warn("--analysis-duration has no effect: it ends metrics that have an interval and no count, and there are none")
	}
	return nil
}

func (p *Plan) newProviders(ctx context.Context, metrics []template.Metric) ([]provider.Provider, error) {
	providers := make([]provider.Provider, len(metrics))
	for i, metric := range metrics {
		var err error
		if providers[i], err = p.newProvider(ctx, metric, provider.Env{Site: p.site, Mask: p.mask, LogLines: p.env.LogLines}); err != nil {
			return nil, metric.Errorf("%w", err)
		}
	}
	return providers, nil
}

func (p *Plan) checkProviders(ctx context.Context, metrics []template.Metric) error {
	providers, err := p.newProviders(ctx, metrics)
	for i, candidate := range providers {
		if checker, ok := candidate.(provider.Checker); ok {
			if err := checker.Check(ctx); err != nil {
				return metrics[i].Errorf("%w", err)
			}
		}
	}
	return err
}

func (p *Plan) terms(metrics []template.Metric) *Terms {
	terms := &Terms{OnNoData: cmp.Or(p.options.OnNoData, verdict.NoDataInconclusive), During: p.options.During}
	for _, metric := range metrics {
		described := MetricTerms{
			Name: p.mask.Text(metric.Name), Provider: metric.Provider, Query: shorten(p.mask.Text(provider.Query(metric)), longestQuery),
			DryRun: metric.DryRun, PendingMessage: outlook(metric), Retention: metric.Retention, Limits: metric.Limits,
		}
		// Masking may have made two names one.
		if slices.ContainsFunc(terms.Metrics, func(known MetricTerms) bool { return known.Name == described.Name }) {
			described.Name += fmt.Sprintf(" (%d)", len(terms.Metrics)+1)
		}
		if metric.Spec.Provider.Job == nil {
			described.SuccessCondition = p.mask.Text(metric.Spec.SuccessCondition)
			described.FailureCondition = p.mask.Text(metric.Spec.FailureCondition)
		}
		terms.Metrics = append(terms.Metrics, described)
	}
	return terms
}

// outlook explains a metric that will be silent for a while.
func outlook(metric template.Metric) string {
	switch {
	case metric.Schedule.InitialDelay > 0:
		return "starts after an initialDelay of " + metric.Schedule.InitialDelay.String()
	case metric.Spec.Provider.Job != nil:
		return "waiting for its Job"
	default:
		return ""
	}
}
