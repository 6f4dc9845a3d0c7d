package testbed

import (
	"fmt"
	"math"
	"time"
)

// Traffic is the steady load of one pod, from its start.
type Traffic struct {
	Namespace string
	Pod       string
	From      time.Time
	Until     time.Time
	// Interval is the time between scrapes.
	Interval time.Duration
	// Rate is in requests a second, Errors is the share that fail, and Latency is their median duration.
	Rate    float64
	Errors  float64
	Latency time.Duration
	// Labels are further ones, written as name=value.
	Labels []string
}

// AddTraffic adds the series that a Prometheus client library exports of it.
func (s *Samples) AddTraffic(traffic Traffic) {
	const spread = 0.5
	median := traffic.Latency.Seconds()
	for at := traffic.From; at.Before(traffic.Until); at = at.Add(traffic.Interval) {
		add := func(metric string, value float64, labels ...string) {
			labels = append(labels, "namespace="+traffic.Namespace, "pod="+traffic.Pod)
			s.Add(metric, at, value, append(labels, traffic.Labels...)...)
		}
		requests := traffic.Rate * at.Sub(traffic.From).Seconds()
		add("http_requests_total", requests*(1-traffic.Errors), "code=200")
		add("http_requests_total", requests*traffic.Errors, "code=500")
		add("http_request_duration_seconds_count", requests)
		add("http_request_duration_seconds_sum", requests*median*math.Exp(spread*spread/2))
		for _, bound := range []float64{0.025, 0.05, 0.1, 0.25, 0.5, 1, math.Inf(1)} {
			below := math.Erfc(-math.Log(bound/median)/spread/math.Sqrt2) / 2
			add("http_request_duration_seconds_bucket", requests*below, fmt.Sprint("le=", bound))
		}
	}
}
