// Package provider takes measurements for the Argo Rollouts metric providers that run inside the gate.
//
// Argo's own providers cannot be cancelled and read replies of any size, and they would double the binary's
// size and start-up time. These give the conditions the same results.
package provider

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/analysis/secret"
	"github.com/rollout-gate/rollout-gate/internal/analysis/site"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ClusterHint ends the refusal of something that a controller could do.
const ClusterHint = "with --analysis-mode=cluster, an installed Argo Rollouts controller runs the template"

// Provider measures one metric.
type Provider interface {
	// Measure returns soon after ctx ends. Its reading and its error may hold secrets.
	Measure(ctx context.Context) (Reading, error)
}

// A Checker can find out before the rollout whether it will be able to measure.
type Checker interface {
	Check(ctx context.Context) error
}

// Reading is a provider's answer.
type Reading struct {
	// Value is what the conditions know as result.
	Value any
	// Text is the value as Argo Rollouts writes it.
	Text string
	// Missing is an answer with no result at all, which no condition can make up for.
	Missing bool
	// Phase is set where the provider gives the verdict itself.
	Phase   result.Phase
	Message string
}

// Env is what providers share.
type Env struct {
	Site *site.Site
	// Mask learns of each credential that a provider holds.
	Mask *secret.Mask
	// LogLines is the length of a failed Job's log tail.
	LogLines int
}

// New checks a metric's settings and finds its credentials. It does not contact the service.
func New(ctx context.Context, metric template.Metric, env Env) (Provider, error) {
	switch settings := metric.Spec.Provider; {
	case metric.Unknown != nil:
		return nil, fmt.Errorf("%w: check its spelling, or if a later Argo Rollouts knows it, use --analysis-mode=cluster", metric.Unknown)
	case settings.Prometheus != nil:
		return newPrometheus(ctx, settings.Prometheus, env.Mask)
	case settings.Web != nil:
		return newWeb(settings.Web, metric.Conditions.Given(), env.Mask)
	case settings.Datadog != nil:
		return newDatadog(ctx, settings.Datadog, env)
	case settings.Graphite != nil:
		return newGraphite(settings.Graphite)
	case settings.Job != nil:
		return newJob(metric.Name, settings.Job, env), nil
	default:
		return nil, fmt.Errorf("the %s provider does not run inside the gate; %s", metric.Provider, ClusterHint)
	}
}

// Query returns what a metric asks its provider, for people to read.
func Query(metric template.Metric) string {
	var query string
	switch settings := metric.Spec.Provider; {
	case settings.Prometheus != nil:
		query = settings.Prometheus.Query
	case settings.Web != nil:
		query = webMethod(settings.Web) + " " + settings.Web.URL + " " + settings.Web.JSONPath
	case settings.Datadog != nil:
		query = settings.Datadog.Query + settings.Datadog.Formula
		for _, name := range slices.Sorted(maps.Keys(settings.Datadog.Queries)) {
			query += "\n" + name + " = " + settings.Datadog.Queries[name]
		}
	case settings.Graphite != nil:
		query = settings.Graphite.Query
	case settings.Wavefront != nil:
		query = settings.Wavefront.Query
	case settings.NewRelic != nil:
		query = settings.NewRelic.Query
	case settings.Influxdb != nil:
		query = settings.Influxdb.Query
	case settings.SkyWalking != nil:
		query = settings.SkyWalking.Query
	}
	return strings.TrimSpace(query)
}

func numberReading(value float64) Reading {
	return Reading{Value: value, Text: strconv.FormatFloat(value, 'f', -1, 64)}
}

// listReading writes each value with so many decimals, or with all that it needs for -1.
func listReading(values []float64, decimals int) Reading {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = strconv.FormatFloat(value, 'f', decimals, 64)
	}
	// An empty list is not nil, which isNil and default can tell.
	return Reading{Value: append([]float64{}, values...), Text: "[" + strings.Join(texts, ",") + "]"}
}
