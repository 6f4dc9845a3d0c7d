package provider

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
)

// Series is one series in the answer to a range query.
type Series struct {
	Labels map[string]string
	Points []Point
}

// Point is a number or a native histogram at one time.
type Point struct {
	At      time.Time
	Value   float64
	Buckets []Bucket
}

// Bucket is one bucket of a native histogram.
type Bucket struct {
	Lower float64
	Upper float64
	Count float64
}

// Prometheus answers the queries of a comparison. Its errors may hold secrets.
type Prometheus struct {
	Reacher
	server *prometheus
}

// NewPrometheus checks the settings, and ignores their query. The field names the address in an error.
func NewPrometheus(ctx context.Context, field string, settings v1alpha1.PrometheusMetric, env Env) (*Prometheus, error) {
	addRequestCredentials(env.Redactor, settings.Address, settings.Headers, settings.Authentication)
	server, err := connectPrometheus(ctx, field, &settings, env)
	return &Prometheus{Reacher: server, server: server}, err
}

// Now returns the time by the server's clock, which dates the samples.
func (p *Prometheus) Now(ctx context.Context) (time.Time, error) {
	sample, err := p.server.ask(ctx, "api/v1/query", url.Values{"query": {"time()"}}, readPrometheus)
	if err != nil {
		return time.Time{}, err
	}
	now, isNumber := sample.Value.(float64)
	if !isNumber {
		return time.Time{}, errors.New("the query time() did not give a number")
	}
	return fromUnix(now), nil
}

// Range evaluates a query at each step from start to end.
func (p *Prometheus) Range(ctx context.Context, query string, start, end time.Time, step time.Duration) ([]Series, error) {
	form := url.Values{
		"query": {query},
		"start": {toUnix(start)},
		"end":   {toUnix(end)},
		"step":  {strconv.FormatFloat(step.Seconds(), 'f', -1, 64)},
	}
	var found []Series
	_, err := p.server.ask(ctx, "api/v1/query_range", form, func(answer reply) (Sample, error) {
		body, err := decodePrometheus(answer)
		if err == nil {
			found, err = readSeries(body.Data.Result)
		}
		return Sample{}, err
	})
	return found, err
}

func toUnix(moment time.Time) string {
	return strconv.FormatFloat(float64(moment.UnixMilli())/1e3, 'f', -1, 64)
}

func fromUnix(seconds float64) time.Time {
	return time.UnixMilli(int64(math.Round(seconds * 1e3))).UTC()
}

// dated is something that Prometheus writes as [time, value].
type dated[T any] struct {
	at    float64
	value T
}

func (d *dated[T]) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{&d.at, &d.value})
}

// quoted is a number in a string, which may be NaN or infinite.
type quoted float64

func (q *quoted) UnmarshalText(text []byte) error {
	value, err := strconv.ParseFloat(string(text), 64)
	*q = quoted(value)
	return err
}

// UnmarshalJSON reads [which ends are open, "lower", "upper", "count"].
func (b *Bucket) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &[]any{new(int), (*quoted)(&b.Lower), (*quoted)(&b.Upper), (*quoted)(&b.Count)})
}

func readSeries(raw json.RawMessage) ([]Series, error) {
	var matrix []struct {
		Metric     map[string]string
		Values     []dated[quoted]
		Histograms []dated[struct{ Buckets []Bucket }]
	}
	if err := json.Unmarshal(raw, &matrix); err != nil {
		return nil, fmt.Errorf("cannot read Prometheus's samples: %w", err)
	}
	found := make([]Series, len(matrix))
	for i, series := range matrix {
		found[i].Labels = series.Metric
		for _, sample := range series.Values {
			found[i].Points = append(found[i].Points, Point{At: fromUnix(sample.at), Value: float64(sample.value)})
		}
		for _, sample := range series.Histograms {
			found[i].Points = append(found[i].Points, Point{At: fromUnix(sample.at), Buckets: sample.value.Buckets})
		}
	}
	return found, nil
}
