package traffic

import (
	"slices"
	"strings"
)

// Convention is one way of exporting requests and their durations.
type Convention struct {
	// Exporter says whose convention it is.
	Exporter string
	// Counter counts the requests, and Histogram holds their durations. Either may be missing from the pods.
	Counter   string
	Histogram string
	// Milliseconds is the histogram's unit. Otherwise it is seconds.
	Milliseconds bool
	// Matchers narrow every series down to the requests that a pod answered.
	Matchers []string
	// Status lists the labels that may say how a request ended, and Paths those that may say what it asked for.
	Status []string
	Paths  []string
}

// These labels hold a gRPC status. Any other holds an HTTP status, but for Linkerd's classification.
const (
	grpcCodeLabel      = "grpc_code"
	grpcStatusLabel    = "grpc_status"
	otelGRPCLabel      = "rpc_grpc_status_code"
	otelRPCLabel       = "rpc_response_status_code"
	istioGRPCLabel     = "grpc_response_status"
	linkerdResultLabel = "classification"
)

// Conventions are the known ones, in order of preference. A mesh comes last, since it cannot tell the paths.
func Conventions() []Convention {
	const healthService = `"grpc.health.v1.Health"`
	const healthMethods = `"/?grpc.health.v1.Health/.*"`
	return []Convention{
		{
			Exporter:  "OpenTelemetry",
			Histogram: "http_server_request_duration_seconds",
			Status:    []string{"http_response_status_code"},
			Paths:     []string{"http_route"},
		},
		{
			Exporter:     "OpenTelemetry",
			Histogram:    "http_server_duration_milliseconds",
			Milliseconds: true,
			Status:       []string{"http_status_code"},
			Paths:        []string{"http_route", "http_target"},
		},
		{
			Exporter:  "Micrometer",
			Histogram: "http_server_requests_seconds",
			Status:    []string{"status"},
			Paths:     []string{"uri"},
		},
		{
			Exporter:  "a Prometheus client library",
			Counter:   "http_requests_total",
			Histogram: "http_request_duration_seconds",
			Status:    []string{"code", "status", "status_code"},
			Paths:     []string{"handler", "path", "route", "endpoint"},
		},
		{
			Exporter:  "Flask",
			Histogram: "flask_http_request_duration_seconds",
			Status:    []string{"status"},
			Paths:     []string{"path", "url_rule"},
		},
		{
			Exporter:  "gRPC",
			Counter:   "grpc_server_handled_total",
			Histogram: "grpc_server_handling_seconds",
			Matchers:  []string{"grpc_service!=" + healthService},
			Status:    []string{grpcCodeLabel},
		},
		{
			Exporter:  "gRPC",
			Histogram: "grpc_server_call_duration_seconds",
			Matchers:  []string{"grpc_method!~" + healthMethods},
			Status:    []string{grpcStatusLabel},
		},
		{
			Exporter:  "OpenTelemetry",
			Histogram: "rpc_server_call_duration_seconds",
			Matchers:  []string{"rpc_method!~" + healthMethods},
			Status:    []string{otelRPCLabel},
		},
		{
			Exporter:     "OpenTelemetry",
			Histogram:    "rpc_server_duration_milliseconds",
			Milliseconds: true,
			Matchers:     []string{"rpc_service!=" + healthService},
			Status:       []string{otelGRPCLabel},
		},
		{
			Exporter:     "Istio",
			Counter:      "istio_requests_total",
			Histogram:    "istio_request_duration_milliseconds",
			Milliseconds: true,
			Matchers:     []string{`reporter="destination"`},
			Status:       []string{"response_code", istioGRPCLabel},
		},
		{
			Exporter:     "Linkerd",
			Counter:      "response_total",
			Histogram:    "response_latency_ms",
			Milliseconds: true,
			// Port 4191 is the proxy's own, for its probes and metrics.
			Matchers: []string{`direction="inbound"`, `route_name!="probe"`, `target_port!="4191"`},
			Status:   []string{"status_code", grpcStatusLabel, linkerdResultLabel},
		},
	}
}

// Name is the metric by which people know the convention.
func (c Convention) Name() string {
	if c.Counter != "" {
		return c.Counter
	}
	return c.Histogram
}

// ending is how a request ended. A later one outweighs an earlier one.
type ending int

const (
	served ending = iota
	clientError
	serverError
)

// grpcServerErrors are the codes that OpenTelemetry takes for a server's fault, by number and by name:
// https://opentelemetry.io/docs/specs/semconv/rpc/grpc/
var grpcServerErrors = []string{
	"2", "4", "12", "13", "14", "15",
	"unknown", "deadlineexceeded", "unimplemented", "internal", "unavailable", "dataloss",
}

func (c Convention) ending(labels map[string]string) ending {
	worst := served
	for _, label := range c.Status {
		worst = max(worst, endingOf(label, labels[label]))
	}
	return worst
}

func endingOf(label, value string) ending {
	switch label {
	case grpcCodeLabel, grpcStatusLabel, otelGRPCLabel, otelRPCLabel, istioGRPCLabel:
		return grpcEnding(strings.ToLower(strings.ReplaceAll(value, "_", "")))
	case linkerdResultLabel:
		if value == "failure" {
			return serverError
		}
		return served
	}
	switch {
	// Istio writes 0 for a request that got no response.
	case strings.HasPrefix(value, "5"), label == "response_code" && value == "0":
		return serverError
	case strings.HasPrefix(value, "4"):
		return clientError
	default:
		return served
	}
}

func grpcEnding(code string) ending {
	switch {
	case code == "" || code == "0" || code == "ok":
		return served
	case slices.Contains(grpcServerErrors, code):
		return serverError
	default:
		return clientError
	}
}

// isStatus tells a status from another value of a label as common as "status", such as "success".
func isStatus(label, value string) bool {
	switch label {
	case "code", "status", "status_code":
		return len(value) == len("200") && value[0] >= '1' && value[0] <= '5'
	default:
		return value != ""
	}
}
