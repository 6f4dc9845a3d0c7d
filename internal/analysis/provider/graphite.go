package provider

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

type graphite struct {
	*service
	query url.Values
}

func newGraphite(settings *v1alpha1.GraphiteMetric) (Provider, error) {
	service, err := newService("graphite.address", settings.Address, defaultTimeout, false)
	if err != nil {
		return nil, err
	}
	// White space only lays the query out. A semicolon belongs to a tagged series, and separates nothing.
	compact := strings.ReplaceAll(strings.Join(strings.Fields(settings.Query), ""), ";", "%3B")
	query, err := url.ParseQuery(compact)
	if err != nil || query.Get("target") == "" {
		return nil, errors.New("graphite.query must be the parameters of a render URL, as in target=app.errors&from=-5min")
	}
	query.Set("format", "json")
	return &graphite{service: service, query: query}, nil
}

func (g *graphite) Measure(ctx context.Context) (Reading, error) {
	answer, err := g.ask(ctx, call{method: http.MethodGet, path: "render", query: g.query})
	if err != nil {
		return Reading{}, err
	}
	return readGraphite(answer)
}

// readGraphite gives the first series, without its nulls.
func readGraphite(answer reply) (Reading, error) {
	var series []struct {
		// Each point is [value, time].
		Datapoints [][2]json.Number
	}
	if !answer.ok() || json.Unmarshal(answer.body, &series) != nil {
		return Reading{}, answer.unexpected("Graphite")
	}
	if len(series) == 0 || len(series[0].Datapoints) == 0 {
		return Reading{Text: "[]", Missing: true}, nil
	}
	var values []float64
	for _, point := range series[0].Datapoints {
		if point[0] != "" {
			value, _ := point[0].Float64() // Graphite writes infinity as 1e9999, which is out of range and reads as that.
			values = append(values, value)
		}
	}
	const decimals = 6
	return listReading(values, decimals), nil
}
