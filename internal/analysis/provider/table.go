package provider

import (
	"context"
	"fmt"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/redact"
)

// clusterHint ends the refusal of something that a controller could do.
const clusterHint = "with --analysis-mode=cluster, an installed Argo Rollouts controller runs the template"

// settings is the provider field of a metric.
type settings = v1alpha1.MetricProvider

// definition is what the gate knows of one provider. Any field may be nil.
type definition struct {
	// create is nil for a provider that runs only in cluster mode.
	create func(context.Context, template.Metric, Env) (Provider, error)
	// checkOffline stands in for a create that needs the cluster.
	checkOffline func(settings) error
	// query returns what the metric asks, for people to read.
	query func(settings) string
	// addCredentials tells the redactor of each credential that is written in the settings.
	addCredentials func(settings, *redact.Redactor)
	// unused describes the metric's settings that have no effect.
	unused func(template.Metric) []string
}

// definitions is keyed by the provider's name in a template.
var definitions = map[string]definition{
	"prometheus": {
		create: newPrometheus,
		query:  func(s settings) string { return s.Prometheus.Query },
		addCredentials: func(s settings, r *redact.Redactor) {
			addRequestCredentials(r, s.Prometheus.Address, s.Prometheus.Headers, s.Prometheus.Authentication)
		},
	},
	"web": {
		create: newWeb,
		query:  webQuery,
		addCredentials: func(s settings, r *redact.Redactor) {
			addRequestCredentials(r, s.Web.URL, s.Web.Headers, s.Web.Authentication)
		},
	},
	"datadog": {
		create: newDatadog,
		query:  datadogQuery,
		checkOffline: func(s settings) error {
			_, _, err := checkDatadog(s.Datadog)
			return err
		},
	},
	"graphite": {
		create:         newGraphite,
		query:          func(s settings) string { return s.Graphite.Query },
		addCredentials: func(s settings, r *redact.Redactor) { addURLCredentials(r, s.Graphite.Address) },
	},
	"job": {
		create:         newJob,
		checkOffline:   func(settings) error { return nil }, // Only the API server can validate a Job.
		addCredentials: addJobCredentials,
		unused:         unusedJobSettings,
	},
	"influxdb":  {query: func(s settings) string { return s.Influxdb.Query }},
	"kayenta":   {addCredentials: func(s settings, r *redact.Redactor) { addURLCredentials(r, s.Kayenta.Address) }},
	"newRelic":  {query: func(s settings) string { return s.NewRelic.Query }},
	"wavefront": {query: func(s settings) string { return s.Wavefront.Query }},
	"skywalking": {
		query:          func(s settings) string { return s.SkyWalking.Query },
		addCredentials: func(s settings, r *redact.Redactor) { addURLCredentials(r, s.SkyWalking.Address) },
	},
}

// New checks a metric's settings and finds its credentials. It does not contact the service.
func New(ctx context.Context, metric template.Metric, env Env) (Provider, error) {
	create := definitions[metric.Provider].create
	switch {
	case metric.Unknown != nil:
		return nil, fmt.Errorf("%w: check its spelling, or if a later Argo Rollouts knows it, use --analysis-mode=cluster",
			metric.Unknown)
	case create == nil:
		return nil, fmt.Errorf("the %s provider does not run inside the gate; %s", metric.Provider, clusterHint)
	default:
		return create(ctx, metric, env)
	}
}

// CheckOffline returns the errors of [New] that can be found without a cluster.
func CheckOffline(ctx context.Context, metric template.Metric, env Env) error {
	if check := definitions[metric.Provider].checkOffline; check != nil && metric.Unknown == nil {
		return check(metric.Spec.Provider)
	}
	_, err := New(ctx, metric, env)
	return err
}

// Query returns what a metric asks its provider, for people to read.
func Query(metric template.Metric) string {
	if query := definitions[metric.Provider].query; query != nil {
		return strings.TrimSpace(query(metric.Spec.Provider))
	}
	return ""
}

// AddCredentials tells the redactor of each credential that is written in a metric's settings.
func AddCredentials(metric template.Metric, redactor *redact.Redactor) {
	if add := definitions[metric.Provider].addCredentials; add != nil {
		add(metric.Spec.Provider, redactor)
	}
}

// UnusedSettings describes the settings of a metric that its provider ignores.
func UnusedSettings(metric template.Metric) []string {
	if unused := definitions[metric.Provider].unused; unused != nil {
		return unused(metric)
	}
	return nil
}

// IsJob reports whether a metric runs a Job, which may take any time and is judged without conditions.
func IsJob(metric template.Metric) bool { return metric.Spec.Provider.Job != nil }
