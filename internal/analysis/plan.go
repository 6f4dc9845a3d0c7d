package analysis

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/analysis/cluster"
	"github.com/rollout-gate/rollout-gate/internal/analysis/condition"
	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// exampleTarget fills in for what is not known while templates are checked. A real target fits wherever it does.
var exampleTarget = verdict.Subject{Namespace: "namespace", Name: "name", Revision: "1", Workloads: []verdict.Workload{{
	New: verdict.Version{Hash: "new", ReplicaSet: "name-new"},
	Old: verdict.Version{Hash: "old", ReplicaSet: "name-old"},
}}}

// Plan is an analysis that has been checked and can be started.
type Plan struct {
	options  Options
	env      Env
	cluster  *cluster.Client
	redactor *redact.Redactor
	set      *template.Set
	args     []argument
	// newProvider is replaced by tests that run on a fake clock.
	newProvider func(context.Context, template.Metric, provider.Env) (provider.Provider, error)
	// secretUnread is true if a controller will use a Secret that the gate may not read, and so cannot mask.
	secretUnread bool
	warnings     []string
	// servers are the providers that have an address.
	servers []provider.Reacher
}

func newPlan(options Options, env Env) *Plan {
	return &Plan{
		options:     options,
		env:         env,
		cluster:     cluster.New(env.connect, env.OutageTimeout),
		redactor:    cmp.Or(env.Redactor, redact.New()),
		newProvider: provider.New,
	}
}

// Load reads the templates and checks everything that does not depend on the rollout. An error is the
// input's fault unless it wraps a [kube.Error]. With nothing to measure there is no plan, and no error.
func Load(ctx context.Context, options Options, env Env) (*Plan, error) {
	if err := options.validate(); err != nil || !options.wanted() {
		return nil, err
	}
	plan := newPlan(options, env)
	if err := plan.load(ctx); err != nil {
		return nil, plan.redactor.Error(err)
	}
	return plan, nil
}

// CheckOffline returns the errors of [Load] that can be found without a cluster. It assumes a single target.
func CheckOffline(ctx context.Context, options Options, readFile template.ReadFile, redactor *redact.Redactor) error {
	if err := options.validate(); err != nil || !options.wanted() {
		return err
	}
	plan := newPlan(options, Env{ReadFile: readFile, Redactor: redactor, Targets: []verdict.Subject{exampleTarget}})
	return plan.redactor.Error(plan.checkOffline(ctx))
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
	p.set, err = template.Gather(p.options.Templates, p.env.ReadFile, func(ref template.Ref) (json.RawMessage, error) {
		return p.fetchTemplate(ctx, ref)
	})
	if err != nil {
		return err
	}
	p.warnings = p.set.Warnings
	if err := p.bindArguments(supplied); err != nil {
		return err
	}
	if err := p.checkNamespace(); err != nil {
		return err
	}
	if err := p.readSecrets(ctx); err != nil {
		return err
	}
	metrics, err := p.checkMetrics()
	if err != nil {
		return err
	}
	if err := p.prepareComparisons(ctx, metrics); err != nil {
		return err
	}
	if p.inCluster() && len(metrics) > 0 {
		err = p.checkAnalysisRun(ctx, metrics)
	} else {
		err = p.checkProviders(ctx, measured(metrics))
	}
	if err != nil {
		return err
	}
	return p.checkProxy()
}

func (p *Plan) prepareComparisons(ctx context.Context, metrics []template.Metric) error {
	comparisons, err := p.newComparisons(ctx, metrics)
	if err != nil {
		return err
	}
	for _, comparison := range comparisons {
		p.addServer(comparison.Prometheus)
	}
	return p.checkComparisons(comparisons, len(measured(metrics)))
}

// checkOffline stops at a template or a Secret in the cluster, since all that follows may depend on it.
func (p *Plan) checkOffline(ctx context.Context) error {
	supplied, err := p.parseSupplied()
	if err != nil {
		return err
	}
	p.set, err = template.GatherFiles(p.options.Templates, p.env.ReadFile)
	if err != nil || p.set == nil {
		return err
	}
	if err := p.bindArguments(supplied); err != nil || slices.ContainsFunc(p.args, argument.needsSecret) {
		return err
	}
	metrics, err := p.checkMetrics()
	if err == nil {
		err = p.prepareComparisons(ctx, metrics)
	}
	if err != nil || p.inCluster() {
		return err
	}
	for _, metric := range measured(metrics) {
		if err := provider.CheckOffline(ctx, metric, p.providerEnv(nil)); err != nil {
			return metric.Errorf("%w", err)
		}
	}
	return nil
}

func (p *Plan) fetchTemplate(ctx context.Context, ref template.Ref) (json.RawMessage, error) {
	namespace, err := p.cluster.Namespace()
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ref, err)
	}
	if ref.ClusterScope {
		namespace = ""
	}
	query := kube.Query{Resource: ref.Resource(), Namespace: namespace, Name: ref.Name}
	raw, err := cluster.Get[json.RawMessage](ctx, p.cluster, query)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", ref, err)
	}
	return *raw, nil
}

// resolve returns the metrics with their arguments filled in, and tells the redactor of their credentials.
func (p *Plan) resolve(subject verdict.Subject) ([]template.Metric, error) {
	values, err := p.values(subject)
	if err != nil {
		return nil, err
	}
	metrics, err := p.set.Resolve(values)
	invalid, isInvalid := errors.AsType[*condition.InvalidError](err)
	if isInvalid && p.redactor.Text(invalid.Source) != invalid.Source {
		// The compiler's message may quote a piece of the secret, which the redactor would not recognize.
		p.redactor.Add(invalid.Detail)
	}
	for _, metric := range metrics {
		provider.AddCredentials(metric, p.redactor)
	}
	return metrics, err
}

// checkMetrics refuses a metric that would never end, and warns of each setting that has no effect.
func (p *Plan) checkMetrics() ([]template.Metric, error) {
	metrics, err := p.resolve(exampleTarget)
	if err != nil {
		return nil, err
	}
	anyEndless := p.options.Compare || slices.ContainsFunc(metrics, isComparison)
	for _, metric := range measured(metrics) {
		limits := metric.Limits
		anyEndless = anyEndless || limits.Endless()
		if limits.Endless() && p.options.Duration == 0 && !p.options.During {
			return nil, metric.Errorf("has an interval and no count, so it would never end: " +
				"give it a count, or add --analysis-duration or --analysis-during")
		}
		if !limits.Endless() && limits.Failures >= limits.Count {
			p.warn("%v", metric.Errorf("failureLimit %d tolerates its whole count, so one good measurement passes it",
				limits.Failures))
		}
		for _, unused := range provider.UnusedSettings(metric) {
			p.warn("%v", metric.Errorf("%s", unused))
		}
	}
	if p.options.Duration > 0 && !anyEndless {
		p.warn("--analysis-duration has no effect: it ends metrics that have an interval and no count, and there are none")
	}
	return metrics, nil
}

func (p *Plan) providerEnv(warn func(string)) provider.Env {
	return provider.Env{
		ViaCluster:   p.options.ViaCluster,
		Cluster:      p.cluster,
		Redactor:     p.redactor,
		FollowJob:    p.env.FollowJob,
		Warn:         warn,
		LargeReplies: provider.NewReplyQueue(),
	}
}

func (p *Plan) newProviders(
	ctx context.Context, metrics []template.Metric, warn func(string),
) ([]provider.Provider, error) {
	env := p.providerEnv(warn)
	var providers []provider.Provider
	for _, metric := range metrics {
		created, err := p.newProvider(ctx, metric, env)
		if err != nil {
			return nil, metric.Errorf("%w", err)
		}
		providers = append(providers, created)
	}
	return providers, nil
}

func (p *Plan) checkProviders(ctx context.Context, metrics []template.Metric) error {
	providers, err := p.newProviders(ctx, metrics, nil)
	if err != nil {
		return err
	}
	for i, candidate := range providers {
		p.addServer(candidate)
		if checker, ok := candidate.(provider.Checker); ok {
			if err := checker.Check(ctx); err != nil {
				return metrics[i].Errorf("%w", err)
			}
		}
	}
	return nil
}

// spec describes the metrics to the evaluator, without their secrets.
func (p *Plan) spec(metrics []template.Metric) *verdict.Spec {
	spec := &verdict.Spec{OnNoData: cmp.Or(p.options.OnNoData, verdict.NoDataInconclusive), During: p.options.During}
	names := map[string]bool{}
	for i, metric := range metrics {
		described := verdict.MetricSpec{
			Name:           p.redactor.Name(metric.Name),
			Provider:       metric.Provider,
			Query:          p.redactAndClip(provider.Query(metric), maxQueryBytes),
			DryRun:         metric.DryRun,
			PendingMessage: pendingMessage(metric),
			Retention:      metric.Retention,
			Limits:         metric.Limits,
		}
		if names[described.Name] { // Masking has made two names the same.
			described.Name += fmt.Sprintf(" (%d)", i+1)
		}
		names[described.Name] = true
		if !provider.IsJob(metric) {
			described.SuccessCondition = p.redactor.Text(metric.Spec.SuccessCondition)
			described.FailureCondition = p.redactor.Text(metric.Spec.FailureCondition)
		}
		spec.Metrics = append(spec.Metrics, described)
	}
	return spec
}

// pendingMessage explains a metric that will be silent for a while.
func pendingMessage(metric template.Metric) string {
	switch {
	case metric.Schedule.InitialDelay > 0:
		return "starts after an initialDelay of " + phrase.Duration(metric.Schedule.InitialDelay)
	case provider.IsJob(metric):
		return "waiting for its Job"
	default:
		return ""
	}
}
