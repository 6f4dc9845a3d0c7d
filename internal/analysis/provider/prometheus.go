package provider

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/evaluate"

	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
)

const (
	prometheusAddressVariable = "ARGO_ROLLOUTS_PROMETHEUS_ADDRESS"
	prometheusTimeout         = 30 * time.Second
)

// readOnlyProxyStatuses are the answers to a POST after which the query is sent as a GET.
var readOnlyProxyStatuses = []int{http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented}

type prometheus struct {
	*service
	settings *v1alpha1.PrometheusMetric
}

func newPrometheus(ctx context.Context, metric template.Metric, env Env) (Provider, error) {
	settings := metric.Spec.Provider.Prometheus
	p, err := connectPrometheus(ctx, "prometheus.address", settings, env)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(settings.Query) == "" {
		return nil, errors.New("prometheus.query is missing")
	}
	_, _, err = p.queryForm()
	return p, err
}

func connectPrometheus(ctx context.Context, field string, settings *v1alpha1.PrometheusMetric, env Env) (*prometheus, error) {
	address := cmp.Or(settings.Address, os.Getenv(prometheusAddressVariable))
	if address == "" {
		return nil, errors.New(field + " is missing, and " + prometheusAddressVariable + " is not set")
	}
	timeout := prometheusTimeout
	if settings.Timeout != nil {
		if *settings.Timeout <= 0 {
			return nil, errors.New("prometheus.timeout must be 1 second or more")
		}
		timeout = seconds(*settings.Timeout)
	}
	service, err := newService(env, endpoint{
		field:    field,
		address:  address,
		timeout:  timeout,
		insecure: settings.Insecure,
		headers:  settings.Headers,
		oauth2:   settings.Authentication.OAuth2,
		sigv4:    settings.Authentication.Sigv4,
	})
	if err != nil {
		return nil, err
	}
	p := &prometheus{service: service, settings: settings}
	return p, p.useSigV4(ctx, settings.Authentication.Sigv4, env.Redactor)
}

func seconds(count int64) time.Duration {
	return time.Duration(min(count, math.MaxInt32)) * time.Second
}

// queryForm gives an instant query no time, so that the server uses its own clock, as it did for the samples.
func (p *prometheus) queryForm() (path string, form url.Values, err error) {
	form = url.Values{"query": {p.settings.Query}}
	window := p.settings.RangeQuery
	if window == nil {
		return "api/v1/query", form, nil
	}
	for _, bound := range []struct{ name, expression string }{{"start", window.Start}, {"end", window.End}} {
		moment, err := evaluate.EvalTime(bound.expression)
		if err != nil {
			return "", nil, fmt.Errorf("rangeQuery.%s `%s` must give a time, as `now() - duration(\"5m\")` does: %w",
				bound.name, bound.expression, err)
		}
		form.Set(bound.name, toUnix(moment))
	}
	step, err := template.Duration("rangeQuery.step", window.Step, 0)
	if err != nil || step == 0 {
		return "", nil, cmp.Or(err, errors.New("rangeQuery.step must be given, and more than zero"))
	}
	form.Set("step", strconv.FormatFloat(step.Seconds(), 'f', -1, 64))
	return "api/v1/query_range", form, nil
}

func (p *prometheus) Measure(ctx context.Context) (Sample, error) {
	path, form, err := p.queryForm()
	if err != nil {
		return Sample{}, err
	}
	return p.ask(ctx, path, form, readPrometheus)
}

func (p *prometheus) ask(ctx context.Context, path string, form url.Values, read func(reply) (Sample, error)) (Sample, error) {
	get := call{method: http.MethodGet, path: path, query: form}
	if p.proxy != nil {
		// A POST would need the permission to create services/proxy, where a GET needs only get.
		return p.query(ctx, get, read)
	}
	post := call{
		method:      http.MethodPost,
		path:        path,
		contentType: "application/x-www-form-urlencoded",
		body:        []byte(form.Encode()),
	}
	postRefused := false
	sample, err := p.query(ctx, post, func(answer reply) (Sample, error) {
		postRefused = slices.Contains(readOnlyProxyStatuses, answer.status)
		return read(answer)
	})
	if postRefused {
		return p.query(ctx, get, read)
	}
	return sample, err
}

type prometheusReply struct {
	Status   string
	Error    string
	Warnings []string
	Data     struct {
		ResultType string
		Result     json.RawMessage
	}
}

func decodePrometheus(answer reply) (prometheusReply, error) {
	var body prometheusReply
	err := json.Unmarshal(answer.body, &body)
	if err == nil && body.Status == "error" {
		return body, fmt.Errorf("the query failed in Prometheus: %s", excerpt(body.Error))
	}
	if err != nil || body.Status != "success" || !answer.ok() {
		return body, answer.unexpected("Prometheus")
	}
	return body, nil
}

func readPrometheus(answer reply) (Sample, error) {
	body, err := decodePrometheus(answer)
	if err != nil {
		return Sample{}, err
	}
	sample, err := readSamples(body.Data.ResultType, body.Data.Result)
	if len(body.Warnings) > 0 {
		sample.Message = "Prometheus warns: " + excerpt(strings.Join(body.Warnings, "; "))
	}
	return sample, err
}

func readSamples(resultType string, raw json.RawMessage) (Sample, error) {
	if resultType == "scalar" {
		var scalar point
		err := json.Unmarshal(raw, &scalar)
		return numberSample(float64(scalar)), err
	}
	if resultType != "vector" && resultType != "matrix" {
		return Sample{}, fmt.Errorf("the query gives a result of type %q, where numbers are needed", resultType)
	}
	var all []struct {
		Value                 *point
		Values                []point
		Histogram, Histograms json.RawMessage
	}
	if err := json.Unmarshal(raw, &all); err != nil {
		return Sample{}, fmt.Errorf("cannot read Prometheus's samples: %w", err)
	}
	var values []float64
	for _, series := range all {
		if series.Histogram != nil || series.Histograms != nil {
			return Sample{}, errors.New("the query gives histograms, where numbers are needed: " +
				"use a function such as histogram_quantile")
		}
		if series.Value != nil {
			values = append(values, float64(*series.Value))
		}
		for _, value := range series.Values {
			values = append(values, float64(value))
		}
	}
	return listSample(values, -1), nil
}

// point is a value that Prometheus writes as [time, "value"].
type point float64

func (p *point) UnmarshalJSON(data []byte) error {
	var pair [2]any
	if err := json.Unmarshal(data, &pair); err != nil {
		return err
	}
	text, _ := pair[1].(string)
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("%s is not a sample", data)
	}
	*p = point(value)
	return nil
}
