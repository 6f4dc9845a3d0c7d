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
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/evaluate"

	"github.com/rollout-gate/rollout-gate/internal/analysis/secret"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
)

const (
	prometheusAddressVariable = "ARGO_ROLLOUTS_PROMETHEUS_ADDRESS"
	prometheusTimeout         = 30 * time.Second
)

type prometheus struct {
	*service
	settings *v1alpha1.PrometheusMetric
}

func newPrometheus(ctx context.Context, settings *v1alpha1.PrometheusMetric, mask *secret.Mask) (Provider, error) {
	address := cmp.Or(settings.Address, os.Getenv(prometheusAddressVariable))
	if address == "" {
		return nil, errors.New("prometheus.address is missing, and " + prometheusAddressVariable + " is not set")
	}
	if strings.TrimSpace(settings.Query) == "" {
		return nil, errors.New("prometheus.query is missing")
	}
	timeout := prometheusTimeout
	if settings.Timeout != nil {
		if *settings.Timeout <= 0 {
			return nil, errors.New("prometheus.timeout must be 1 second or more")
		}
		timeout = seconds(*settings.Timeout)
	}
	service, err := newService("prometheus.address", address, timeout, settings.Insecure)
	if err != nil {
		return nil, err
	}
	mask.AddURL(service.address)
	p := &prometheus{service: service, settings: settings}
	if _, _, err := p.question(); err != nil {
		return nil, err
	}
	if err := cmp.Or(p.setHeaders(settings.Headers), p.useOAuth2(settings.Authentication.OAuth2, mask)); err != nil {
		return nil, err
	}
	return p, p.useSigV4(ctx, settings.Authentication.Sigv4, mask)
}

func seconds(count int64) time.Duration {
	return time.Duration(min(count, math.MaxInt32)) * time.Second
}

// question leaves the time of an instant query to the server, whose clock is the one that its samples have.
func (p *prometheus) question() (path string, form url.Values, err error) {
	form = url.Values{"query": {p.settings.Query}}
	window := p.settings.RangeQuery
	if window == nil {
		return "api/v1/query", form, nil
	}
	for _, bound := range []struct{ name, expression string }{{"start", window.Start}, {"end", window.End}} {
		moment, err := evaluate.EvalTime(bound.expression)
		if err != nil {
			return "", nil, fmt.Errorf("rangeQuery.%s `%s` must give a time, as `now() - duration(\"5m\")` does: %w", bound.name, bound.expression, err)
		}
		form.Set(bound.name, strconv.FormatFloat(float64(moment.UnixMilli())/1e3, 'f', -1, 64))
	}
	step, err := template.Duration("rangeQuery.step", window.Step, 0)
	if err != nil || step == 0 {
		return "", nil, cmp.Or(err, errors.New("rangeQuery.step must be given, and more than zero"))
	}
	form.Set("step", strconv.FormatFloat(step.Seconds(), 'f', -1, 64))
	return "api/v1/query_range", form, nil
}

func (p *prometheus) Measure(ctx context.Context) (Reading, error) {
	path, form, err := p.question()
	if err != nil {
		return Reading{}, err
	}
	answer, err := p.ask(ctx, call{method: http.MethodPost, path: path, contentType: "application/x-www-form-urlencoded", body: []byte(form.Encode())})
	switch answer.status {
	case http.StatusForbidden, http.StatusMethodNotAllowed, http.StatusNotImplemented: // A read-only proxy.
		answer, err = p.ask(ctx, call{method: http.MethodGet, path: path, query: form})
	}
	if err != nil {
		return Reading{}, err
	}
	return readPrometheus(answer)
}

func readPrometheus(answer reply) (Reading, error) {
	var body struct {
		Status, Error string
		Warnings      []string
		Data          struct {
			ResultType string
			Result     json.RawMessage
		}
	}
	err := json.Unmarshal(answer.body, &body)
	if err == nil && body.Status == "error" {
		return Reading{}, fmt.Errorf("the query failed in Prometheus: %s", body.Error)
	}
	if err != nil || body.Status != "success" || !answer.ok() {
		return Reading{}, answer.unexpected("Prometheus")
	}
	reading, err := readSamples(body.Data.ResultType, body.Data.Result)
	if len(body.Warnings) > 0 {
		reading.Message = "Prometheus warns: " + strings.Join(body.Warnings, "; ")
	}
	return reading, err
}

func readSamples(resultType string, raw json.RawMessage) (Reading, error) {
	if resultType == "scalar" {
		var scalar sample
		err := json.Unmarshal(raw, &scalar)
		return numberReading(float64(scalar)), err
	}
	if resultType != "vector" && resultType != "matrix" {
		return Reading{}, fmt.Errorf("the query gives a result of type %q, where numbers are needed", resultType)
	}
	var all []struct {
		Value                 *sample
		Values                []sample
		Histogram, Histograms json.RawMessage
	}
	if err := json.Unmarshal(raw, &all); err != nil {
		return Reading{}, fmt.Errorf("cannot read Prometheus's samples: %w", err)
	}
	var values []float64
	for _, series := range all {
		if series.Histogram != nil || series.Histograms != nil {
			return Reading{}, errors.New("the query gives histograms, where numbers are needed: use a function such as histogram_quantile")
		}
		if series.Value != nil {
			values = append(values, float64(*series.Value))
		}
		for _, value := range series.Values {
			values = append(values, float64(value))
		}
	}
	return listReading(values, -1), nil
}

// sample is written as [time, "value"].
type sample float64

func (s *sample) UnmarshalJSON(data []byte) error {
	var pair [2]any
	if err := json.Unmarshal(data, &pair); err != nil {
		return err
	}
	text, _ := pair[1].(string)
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return fmt.Errorf("%s is not a sample", data)
	}
	*s = sample(value)
	return nil
}
