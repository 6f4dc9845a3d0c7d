package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
)

const datadogWindow = 5 * time.Minute

type datadog struct {
	*service
	settings *v1alpha1.DatadogMetric
	window   time.Duration
}

func newDatadog(ctx context.Context, metric template.Metric, env Env) (Provider, error) {
	settings := metric.Spec.Provider.Datadog
	window, timeout, err := checkDatadog(settings)
	if err != nil {
		return nil, err
	}
	keys, err := findDatadogKeys(ctx, settings.SecretRef, env.Cluster)
	if err != nil {
		return nil, err
	}
	env.Redactor.Add(keys.apiKey, keys.appKey)
	service, err := newService(env, endpoint{
		field:   "Datadog's address",
		address: cmp.Or(keys.address, os.Getenv("DD_ADDRESS"), "https://api.datadoghq.com"),
		timeout: timeout,
		headers: []v1alpha1.WebMetricHeader{
			{Key: "DD-API-KEY", Value: keys.apiKey},
			{Key: "DD-APPLICATION-KEY", Value: keys.appKey},
		},
	})
	if err != nil {
		return nil, err
	}
	return &datadog{service: service, settings: settings, window: window}, nil
}

func datadogQuery(provider v1alpha1.MetricProvider) string {
	settings := provider.Datadog
	lines := []string{settings.Query + settings.Formula}
	for _, name := range slices.Sorted(maps.Keys(settings.Queries)) {
		lines = append(lines, name+" = "+settings.Queries[name])
	}
	return strings.Join(lines, "\n")
}

// checkDatadog checks all but the keys, and returns how far back a query looks and how long it may take.
func checkDatadog(settings *v1alpha1.DatadogMetric) (window, timeout time.Duration, err error) {
	window, windowErr := template.Duration("datadog.interval", settings.Interval, datadogWindow)
	timeout, timeoutErr := template.Duration("datadog.requestTimeout", settings.RequestTimeout, defaultTimeout)
	err = cmp.Or(windowErr, timeoutErr, checkDatadogQuery(settings))
	if err == nil && (window == 0 || timeout == 0) {
		err = errors.New("datadog.interval and datadog.requestTimeout must be more than zero")
	}
	return window, timeout, err
}

func checkDatadogQuery(settings *v1alpha1.DatadogMetric) error {
	aggregators := []string{"avg", "min", "max", "sum", "last", "percentile", "mean", "l2norm", "area"}
	switch version := cmp.Or(settings.ApiVersion, "v1"); {
	case version != "v1" && version != "v2":
		return fmt.Errorf("datadog.apiVersion must be v1 or v2, not %q", version)
	case (settings.Query == "") == (len(settings.Queries) == 0):
		return errors.New("datadog needs either query or queries")
	case version == "v1" && (settings.Query == "" || settings.Aggregator != ""):
		return errors.New("datadog.queries and datadog.aggregator need apiVersion: v2")
	case settings.Formula != "" && len(settings.Queries) == 0:
		return errors.New("datadog.formula needs queries")
	case settings.Formula == "" && len(settings.Queries) > 1:
		return errors.New("several datadog.queries need a formula")
	case settings.Aggregator != "" && !slices.Contains(aggregators, settings.Aggregator):
		return fmt.Errorf("datadog.aggregator must be one of %s, not %q",
			strings.Join(aggregators, ", "), settings.Aggregator)
	}
	return nil
}

func (d *datadog) Measure(ctx context.Context) (Sample, error) {
	to := time.Now().Truncate(time.Second)
	from := to.Add(-d.window)
	if d.settings.ApiVersion == "v2" {
		return d.query(ctx, d.scalarCall(from, to), readDatadogScalar)
	}
	return d.query(ctx, d.timeseriesCall(from, to), readDatadogSeries)
}

func (d *datadog) timeseriesCall(from, to time.Time) call {
	return call{method: http.MethodGet, path: "api/v1/query", query: url.Values{
		"query": {d.settings.Query},
		"from":  {strconv.FormatInt(from.Unix(), 10)},
		"to":    {strconv.FormatInt(to.Unix(), 10)},
	}}
}

type scalarRequest struct {
	Data struct {
		Type       string `json:"type"`
		Attributes struct {
			From     int64           `json:"from"`
			To       int64           `json:"to"`
			Queries  []scalarQuery   `json:"queries"`
			Formulas []scalarFormula `json:"formulas"`
		} `json:"attributes"`
	} `json:"data"`
}

type scalarQuery struct {
	Name       string `json:"name"`
	Query      string `json:"query"`
	Aggregator string `json:"aggregator"`
	DataSource string `json:"data_source"`
}

type scalarFormula struct {
	Formula string `json:"formula"`
}

func (d *datadog) scalarCall(from, to time.Time) call {
	var request scalarRequest
	request.Data.Type = "scalar_request"
	attributes := &request.Data.Attributes
	attributes.From = from.UnixMilli()
	attributes.To = to.UnixMilli()
	attributes.Formulas = []scalarFormula{}
	if d.settings.Formula != "" {
		attributes.Formulas = []scalarFormula{{d.settings.Formula}}
	}
	queries := d.settings.Queries
	if d.settings.Query != "" {
		queries = map[string]string{"query": d.settings.Query}
	}
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		attributes.Queries = append(attributes.Queries, scalarQuery{
			Name:       name,
			Query:      queries[name],
			Aggregator: cmp.Or(d.settings.Aggregator, "last"),
			DataSource: "metrics",
		})
	}
	body, _ := json.Marshal(request) // Text and whole numbers always encode.
	return call{method: http.MethodPost, path: "api/v2/query/scalar", contentType: "application/json", body: body}
}

// readDatadogSeries gives the last point of the first series.
func readDatadogSeries(answer reply) (Sample, error) {
	var body struct {
		Status, Error string
		Series        []struct {
			// Each point is [time, value].
			Pointlist [][2]*float64
		}
	}
	if err := answer.decode("Datadog", &body); err != nil {
		return Sample{}, err
	}
	switch {
	case body.Status == "error" || body.Error != "":
		return Sample{}, fmt.Errorf("the query failed in Datadog: %s", body.Error)
	case len(body.Series) == 0 || len(body.Series[0].Pointlist) == 0:
		return Sample{Text: "[]"}, nil
	}
	points := body.Series[0].Pointlist
	if value := points[len(points)-1][1]; value != nil {
		return numberSample(*value), nil
	}
	return Sample{Text: "null"}, nil
}

// readDatadogScalar gives the first value of the first column.
func readDatadogScalar(answer reply) (Sample, error) {
	var body struct {
		Errors string
		Data   struct {
			Errors     string
			Attributes struct{ Columns []struct{ Values []any } }
		}
	}
	if err := answer.decode("Datadog", &body); err != nil {
		return Sample{}, err
	}
	if problem := cmp.Or(body.Errors, body.Data.Errors); problem != "" {
		return Sample{}, fmt.Errorf("the query failed in Datadog: %s", problem)
	}
	columns := body.Data.Attributes.Columns
	if len(columns) == 0 || len(columns[0].Values) == 0 {
		return Sample{Text: "[]"}, nil
	}
	switch value := columns[0].Values[0].(type) {
	case nil:
		return Sample{Text: "null"}, nil
	case float64:
		return numberSample(value), nil
	default:
		return Sample{}, errors.New("the query gives a value for each group, where one number is needed: " +
			"leave out its `by {...}`")
	}
}
