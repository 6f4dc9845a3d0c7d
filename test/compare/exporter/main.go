// Command exporter serves itself requests under real instrumentation libraries, and exposes their metrics at
// /LIBRARY/VERSION. Of the old version's requests none fails, and of the new one's a fifth. Both get probes.
// It is a module of its own, so that the other suites need not build those libraries.
package main

import (
	"context"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"time"

	grpcprometheus "github.com/grpc-ecosystem/go-grpc-prometheus"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.opentelemetry.io/contrib/instrumentation/google.golang.org/grpc/otelgrpc"
	"go.opentelemetry.io/contrib/instrumentation/net/http/otelhttp"
	"go.opentelemetry.io/otel/attribute"
	otelprometheus "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/sdk/metric"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/wrapperspb"
)

// A service takes one request, which fails if it is told to, and one probe.
type service func(fail bool)

func main() {
	libraries := map[string]func(*prometheus.Registry) service{
		"promhttp": func(r *prometheus.Registry) service {
			return withPromhttp(r, prometheus.HistogramOpts{Buckets: prometheus.ExponentialBuckets(1e-6, 2, 22)})
		},
		"native": func(r *prometheus.Registry) service {
			return withPromhttp(r, prometheus.HistogramOpts{NativeHistogramBucketFactor: 1.1})
		},
		"otelhttp": func(r *prometheus.Registry) service {
			provider := otelhttp.WithMeterProvider(meters(r))
			return serveHTTP(func(path string, handler http.Handler) http.Handler {
				// This release of otelhttp leaves it to the application to name the route in metrics.
				route := func(*http.Request) []attribute.KeyValue {
					return []attribute.KeyValue{attribute.String("http.route", path)}
				}
				return otelhttp.NewHandler(handler, path, provider, otelhttp.WithMetricAttributesFn(route))
			})
		},
		"otelgrpc": func(r *prometheus.Registry) service {
			return serveGRPC(grpc.StatsHandler(otelgrpc.NewServerHandler(otelgrpc.WithMeterProvider(meters(r)))))
		},
		"grpc": func(r *prometheus.Registry) service {
			metrics := grpcprometheus.NewServerMetrics()
			metrics.EnableHandlingTimeHistogram()
			r.MustRegister(metrics)
			return serveGRPC(grpc.UnaryInterceptor(metrics.UnaryServerInterceptor()))
		},
	}
	for library, start := range libraries {
		for _, version := range []string{"old", "new"} {
			registry := prometheus.NewRegistry()
			go drive(start(registry), version == "new")
			http.Handle("/"+library+"/"+version, promhttp.HandlerFor(registry, promhttp.HandlerOpts{}))
		}
	}
	log.Fatal(http.ListenAndServe(os.Args[1], nil))
}

func drive(request service, faulty bool) {
	for range time.Tick(100 * time.Millisecond) {
		for i := range 5 {
			request(faulty && i == 0)
		}
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func meters(registry *prometheus.Registry) *metric.MeterProvider {
	return metric.NewMeterProvider(metric.WithReader(must(otelprometheus.New(otelprometheus.WithRegisterer(registry)))))
}

func withPromhttp(registry *prometheus.Registry, histogram prometheus.HistogramOpts) service {
	histogram.Name = "http_request_duration_seconds"
	durations := promauto.With(registry).NewHistogramVec(histogram, []string{"handler"})
	requests := promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: "http_requests_total"}, []string{"handler", "code"})
	return serveHTTP(func(path string, handler http.Handler) http.Handler {
		labels := prometheus.Labels{"handler": path}
		return promhttp.InstrumentHandlerDuration(durations.MustCurryWith(labels),
			promhttp.InstrumentHandlerCounter(requests.MustCurryWith(labels), handler))
	})
}

func serveHTTP(instrument func(path string, handler http.Handler) http.Handler) service {
	answer := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "fail" {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	})
	mux := http.NewServeMux()
	mux.Handle("GET /orders", instrument("/orders", answer))
	mux.Handle("GET /healthz", instrument("/healthz", answer))
	get := func(target string) {
		mux.ServeHTTP(httptest.NewRecorder(), httptest.NewRequestWithContext(context.Background(), http.MethodGet, target, nil))
	}
	return func(fail bool) {
		get(map[bool]string{false: "/orders", true: "/orders?fail"}[fail])
		get("/healthz")
	}
}

func serveGRPC(instrumentation grpc.ServerOption) service {
	const method = "/shop.Orders/Get"
	answer := func(_ context.Context, request any) (any, error) {
		if fail, _ := request.(*wrapperspb.BoolValue); fail.GetValue() {
			return nil, status.Error(codes.Unavailable, "as asked")
		}
		return request, nil
	}
	handler := func(_ any, ctx context.Context, decode func(any) error, intercept grpc.UnaryServerInterceptor) (any, error) {
		request := new(wrapperspb.BoolValue)
		if err := decode(request); err != nil {
			return nil, err
		}
		if intercept == nil {
			return answer(ctx, request)
		}
		return intercept(ctx, request, &grpc.UnaryServerInfo{FullMethod: method}, answer)
	}
	server := grpc.NewServer(instrumentation)
	server.RegisterService(&grpc.ServiceDesc{ServiceName: "shop.Orders", Methods: []grpc.MethodDesc{{MethodName: "Get", Handler: handler}}}, nil)
	grpc_health_v1.RegisterHealthServer(server, health.NewServer())
	listener := must(new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0"))
	go func() { log.Fatal(server.Serve(listener)) }()
	client := must(grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials())))
	return func(fail bool) {
		// The server's metrics count the failures, and are what is tested.
		_ = client.Invoke(context.Background(), method, wrapperspb.Bool(fail), new(wrapperspb.BoolValue))
		_, _ = grpc_health_v1.NewHealthClient(client).Check(context.Background(), &grpc_health_v1.HealthCheckRequest{})
	}
}
