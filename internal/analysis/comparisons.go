package analysis

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/compare"
	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/traffic"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// comparePlugin is the provider by which a template hands its own metrics to the judge.
	comparePlugin = "rollout-gate/compare"
	// releaseWindow is how old a revision's pods may be and still count as this release's.
	releaseWindow = time.Hour
)

// pluginSettings are those of comparePlugin.
type pluginSettings struct {
	Requests string `json:"requests"`
	Errors   string `json:"errors"`
	Latency  string `json:"latency"`
	// Prometheus holds the address and the credentials, as the provider of that name takes them.
	Prometheus v1alpha1.PrometheusMetric `json:"prometheus"`
}

func isComparison(metric template.Metric) bool {
	_, found := metric.Spec.Provider.Plugin[comparePlugin]
	return found
}

// measured returns the metrics that are no comparisons.
func measured(metrics []template.Metric) []template.Metric {
	return slices.DeleteFunc(slices.Clone(metrics), isComparison)
}

// newComparisons returns that of --compare and those of the templates, for no workload yet.
func (p *Plan) newComparisons(ctx context.Context, metrics []template.Metric) ([]compare.Comparison, error) {
	settings, err := p.options.compareSettings()
	if err != nil {
		return nil, err
	}
	var comparisons []compare.Comparison
	if p.options.Compare {
		server, err := provider.NewPrometheus(ctx, "--prometheus", v1alpha1.PrometheusMetric{Address: p.options.Prometheus}, p.providerEnv(nil))
		if err != nil {
			return nil, err
		}
		comparisons = append(comparisons, compare.Comparison{Settings: settings, Prometheus: server})
	}
	for _, metric := range metrics {
		if !isComparison(metric) {
			continue
		}
		comparison, err := p.ownComparison(ctx, metric)
		if err != nil {
			return nil, metric.Errorf("%w", err)
		}
		comparison.Settings = settings
		comparisons = append(comparisons, comparison)
	}
	return comparisons, nil
}

func (p *Plan) ownComparison(ctx context.Context, metric template.Metric) (compare.Comparison, error) {
	comparison := compare.Comparison{Prefix: p.redactor.Name(metric.Name) + "/", DryRun: metric.DryRun}
	var settings pluginSettings
	if err := (yamldoc.Document{JSON: metric.Spec.Provider.Plugin[comparePlugin]}).DecodeStrict(&settings); err != nil {
		return comparison, errors.Unwrap(err)
	}
	switch {
	case p.inCluster():
		return comparison, errors.New(comparePlugin + " runs inside the gate, so it cannot be used with --analysis-mode=cluster")
	case metric.Conditions.Given() || metric.Spec.Interval != "" || metric.Spec.Count != nil || metric.Spec.InitialDelay != "":
		return comparison, errors.New(comparePlugin + " takes no conditions, interval, count or initialDelay: the flags of --compare set its limits")
	case settings.Prometheus.Query != "" || settings.Prometheus.RangeQuery != nil:
		return comparison, errors.New(comparePlugin + " takes its queries from requests, errors and latency, and none under prometheus")
	}
	var err error
	comparison.Own, err = traffic.ParseSelectors(settings.Requests, settings.Errors, settings.Latency)
	if err != nil {
		return comparison, err
	}
	settings.Prometheus.Address = cmp.Or(settings.Prometheus.Address, p.options.Prometheus)
	comparison.Prometheus, err = provider.NewPrometheus(ctx, "prometheus.address or --prometheus", settings.Prometheus, p.providerEnv(nil))
	return comparison, err
}

// pairing is a comparison with the pods that it is about.
type pairing struct {
	compare.Comparison
	// workload is nil where the pods are named by flags, or where there are none.
	workload *verdict.Workload
	// amongOthers says that the run has further workloads.
	amongOthers bool
}

// pair gives each workload its own copy of each comparison.
func (p *Plan) pair(comparisons []compare.Comparison, subject verdict.Subject) []pairing {
	var pairings []pairing
	for _, comparison := range comparisons {
		if p.options.NewPods != "" || len(subject.Workloads) == 0 {
			pairings = append(pairings, pairing{Comparison: comparison})
			continue
		}
		for i := range subject.Workloads {
			paired := pairing{Comparison: comparison, workload: &subject.Workloads[i], amongOthers: len(subject.Workloads) > 1}
			if paired.amongOthers {
				paired.Prefix = labelAmong(subject.Workloads, i) + "/" + paired.Prefix
			}
			pairings = append(pairings, paired)
		}
	}
	return pairings
}

// labelAmong is a workload's name, with its namespace and kind if another has the same.
func labelAmong(workloads []verdict.Workload, index int) string {
	w := workloads[index]
	for i, other := range workloads {
		if i != index && other.Name == w.Name {
			return w.Namespace + "/" + strings.ToLower(w.Kind) + "/" + w.Name
		}
	}
	return w.Name
}

// refresh takes the workload as it is once the rollout is done.
func (c *pairing) refresh(subject verdict.Subject) {
	for i, w := range subject.Workloads {
		if c.workload != nil && w.Kind == c.workload.Kind && w.Namespace == c.workload.Namespace && w.Name == c.workload.Name {
			c.workload = &subject.Workloads[i]
		}
	}
}

// foregone decides a workload's comparison that has nothing to measure.
func (c *pairing) foregone() (verdict.Decision, bool) {
	skip := func(why string) (verdict.Decision, bool) {
		return verdict.Decision{Phase: result.PhaseSuccessful, Reason: result.ReasonSkipped, Message: why}, true
	}
	refuse := func(reason, why string) (verdict.Decision, bool) {
		return verdict.Decision{Phase: result.PhaseError, Reason: reason, Message: why}, true
	}
	switch w := c.workload; {
	case w == nil:
		return refuse(result.ReasonCannotJudge, "no target has pods that serve requests; name the pods with analyze --new-pods and --old-pods")
	case w.First:
		return skip(w.Name + " is in its first revision, with no old one to compare it with")
	case w.Idle:
		return skip(w.Name + " wants no replicas")
	case w.PodsUnread && !compare.NamesTell(*w):
		return refuse(result.ReasonForbidden, fmt.Sprintf("without the permission to list pods in namespace %s, the gate cannot tell new pods from old ones", w.Namespace))
	case c.amongOthers && len(w.Old.Pods) == 0 && !w.OldServed && !w.FirstStart.IsZero() && w.Now.Sub(w.FirstStart) > releaseWindow:
		return skip(w.Name + " has run this revision for more than an hour")
	default:
		return verdict.Decision{}, false
	}
}

// compare runs one comparison to its end.
func (r *Runner) compare(ctx context.Context, c pairing) {
	if options := r.plan.options; options.NewPods != "" {
		c.Run(ctx, compare.Named(r.plan.env.Namespace, options.NewPods, options.OldPods), r.report)
		return
	}
	if r.plan.options.During {
		if r.compareEarly(ctx, c) {
			return
		}
		select {
		case <-r.rolloutDone:
			c.refresh(r.rolledOut)
		case <-ctx.Done():
			return
		}
	}
	if decision, decided := c.foregone(); decided {
		r.report(c.Ended(decision))
		return
	}
	c.Run(ctx, compare.Of(*c.workload), r.report)
}

// compareEarly watches a rollout under way, where the pods' names allow that. It reports whether the comparison failed.
func (r *Runner) compareEarly(ctx context.Context, c pairing) bool {
	if _, decided := c.foregone(); decided || !compare.NamesTell(*c.workload) {
		return false
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		select {
		case <-r.rolloutDone:
			cancel()
		case <-ctx.Done():
		}
	}()
	return c.RunEarly(ctx, compare.Of(*c.workload), r.report)
}

// report passes on the metrics of a comparison, without their secrets.
func (r *Runner) report(metrics []result.Metric) {
	events := make([]verdict.Event, len(metrics))
	for i, metric := range metrics {
		metric.Message = r.plan.redactAndClip(strings.Join(strings.Fields(metric.Message), " "), maxValueBytes)
		metric.Query = r.plan.redactAndClip(metric.Query, maxQueryBytes)
		events[i].Reported = &metric
	}
	r.forward(events...)
}
