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

func newDatadog(ctx context.Context, settings *v1alpha1.DatadogMetric, env Env) (Provider, error) {
	window, windowErr := template.Duration("datadog.interval", settings.Interval, datadogWindow)
	timeout, timeoutErr := template.Duration("datadog.requestTimeout", settings.RequestTimeout, defaultTimeout)
	if err := cmp.Or(windowErr, timeoutErr, checkDatadog(settings)); err != nil {
		return nil, err
	}
	if window == 0 || timeout == 0 {
		return nil, errors.New("datadog.interval and datadog.requestTimeout must be more than zero")
	}
	account, err := findDatadogAccount(ctx, settings.SecretRef, env.Site)
	if err != nil {
		return nil, err
	}
	env.Mask.Add(account.apiKey, account.appKey)
	service, err := newService("Datadog's address", cmp.Or(account.address, os.Getenv("DD_ADDRESS"), "https://api.datadoghq.com"), timeout, false)
	if err != nil {
		return nil, err
	}
	env.Mask.AddURL(service.address)
	err = service.setHeaders([]v1alpha1.WebMetricHeader{{Key: "DD-API-KEY", Value: account.apiKey}, {Key: "DD-APPLICATION-KEY", Value: account.appKey}})
	return &datadog{service: service, settings: settings, window: window}, err
}

func checkDatadog(settings *v1alpha1.DatadogMetric) error {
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
		return fmt.Errorf("datadog.aggregator must be one of %s, not %q", strings.Join(aggregators, ", "), settings.Aggregator)
	}
	return nil
}

func (d *datadog) Measure(ctx context.Context) (Reading, error) {
	to := time.Now().Truncate(time.Second)
	question, read := d.timeseriesCall, readDatadogSeries
	if d.settings.ApiVersion == "v2" {
		question, read = d.scalarCall, readDatadogScalar
	}
	answer, err := d.ask(ctx, question(to.Add(-d.window), to))
	if err != nil {
		return Reading{}, err
	}
	return read(answer)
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
	attributes.From, attributes.To, attributes.Formulas = from.UnixMilli(), to.UnixMilli(), []scalarFormula{}
	if d.settings.Formula != "" {
		attributes.Formulas = []scalarFormula{{d.settings.Formula}}
	}
	queries := d.settings.Queries
	if d.settings.Query != "" {
		queries = map[string]string{"query": d.settings.Query}
	}
	for _, name := range slices.Sorted(maps.Keys(queries)) {
		attributes.Queries = append(attributes.Queries,
			scalarQuery{Name: name, Query: queries[name], Aggregator: cmp.Or(d.settings.Aggregator, "last"), DataSource: "metrics"})
	}
	body, _ := json.Marshal(request) // Text and whole numbers always encode.
	return call{method: http.MethodPost, path: "api/v2/query/scalar", contentType: "application/json", body: body}
}

// readDatadogSeries gives the last point of the first series.
func readDatadogSeries(answer reply) (Reading, error) {
	var body struct {
		Status, Error string
		Series        []struct {
			// Each point is [time, value].
			Pointlist [][2]*float64
		}
	}
	switch {
	case !answer.ok() || json.Unmarshal(answer.body, &body) != nil:
		return Reading{}, answer.unexpected("Datadog")
	case body.Status == "error" || body.Error != "":
		return Reading{}, fmt.Errorf("the query failed in Datadog: %s", body.Error)
	case len(body.Series) == 0 || len(body.Series[0].Pointlist) == 0:
		return Reading{Text: "[]"}, nil
	}
	points := body.Series[0].Pointlist
	if value := points[len(points)-1][1]; value != nil {
		return numberReading(*value), nil
	}
	return Reading{Text: "null"}, nil
}

// readDatadogScalar gives the first value of the first column.
func readDatadogScalar(answer reply) (Reading, error) {
	var body struct {
		Errors string
		Data   struct {
			Errors     string
			Attributes struct{ Columns []struct{ Values []any } }
		}
	}
	if !answer.ok() || json.Unmarshal(answer.body, &body) != nil {
		return Reading{}, answer.unexpected("Datadog")
	}
	if problem := cmp.Or(body.Errors, body.Data.Errors); problem != "" {
		return Reading{}, fmt.Errorf("the query failed in Datadog: %s", problem)
	}
	columns := body.Data.Attributes.Columns
	if len(columns) == 0 || len(columns[0].Values) == 0 {
		return Reading{Text: "[]"}, nil
	}
	switch value := columns[0].Values[0].(type) {
	case nil:
		return Reading{Text: "null"}, nil
	case float64:
		return numberReading(value), nil
	default:
		return Reading{}, errors.New("the query gives a value for each group, where one number is needed: leave out its `by {...}`")
	}
}
