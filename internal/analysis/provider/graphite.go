package provider

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
)

type graphite struct {
	*service
	parameters url.Values
}

func newGraphite(_ context.Context, metric template.Metric, env Env) (Provider, error) {
	settings := metric.Spec.Provider.Graphite
	service, err := newService(env, endpoint{field: "graphite.address", address: settings.Address, timeout: defaultTimeout})
	if err != nil {
		return nil, err
	}
	// White space only lays the query out. A semicolon belongs to a tagged series, and separates nothing.
	compact := strings.ReplaceAll(strings.Join(strings.Fields(settings.Query), ""), ";", "%3B")
	query, err := url.ParseQuery(compact)
	if err != nil || query.Get("target") == "" {
		return nil, errors.New("graphite.query must be the parameters of a render URL, " +
			"as in target=app.errors&from=-5min")
	}
	query.Set("format", "json")
	return &graphite{service: service, parameters: query}, nil
}

func (g *graphite) Measure(ctx context.Context) (Sample, error) {
	return g.query(ctx, call{method: http.MethodGet, path: "render", query: g.parameters}, readGraphite)
}

// readGraphite gives the first series, without its nulls.
func readGraphite(answer reply) (Sample, error) {
	var series []struct {
		// Each point is [value, time].
		Datapoints [][2]json.Number
	}
	if err := answer.decode("Graphite", &series); err != nil {
		return Sample{}, err
	}
	if len(series) == 0 || len(series[0].Datapoints) == 0 {
		return Sample{Text: "[]", Missing: true}, nil
	}
	var values []float64
	for _, point := range series[0].Datapoints {
		if point[0] != "" {
			// Graphite writes infinity as 1e9999, for which Float64 returns +Inf and a range error.
			value, _ := point[0].Float64()
			values = append(values, value)
		}
	}
	const decimals = 6
	return listSample(values, decimals), nil
}
