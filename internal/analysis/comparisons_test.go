package analysis

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestBadComparisonsAreRefusedBeforeAnyWaiting(t *testing.T) {
	const inCluster = "http://prometheus.monitoring:9090"
	own := func(fields string) []string {
		return writeFiles(t, templateOf("t", "metrics: [{name: m, provider: {plugin: {rollout-gate/compare: {"+fields+"}}}}]"))
	}
	proxied := func(o *Options, fields string) {
		o.ViaCluster = true
		o.Templates = writeFiles(t, templateOf("t", "metrics: [{name: m, provider: {web: {"+fields+"}}}]"))
	}
	for want, edit := range map[string]func(*Options){
		"--compare needs --prometheus":        func(o *Options) { o.Prometheus = "" },
		"--prometheus must be a URL":          func(o *Options) { o.Prometheus = "prometheus:9090" },
		"are for a comparison: add --compare": func(o *Options) { o.Compare = false },
		"must be percentage points":           func(o *Options) { o.MaxErrorIncrease = "NaN" },
		"must be a percentage above 0":        func(o *Options) { o.MaxLatencyIncrease = "1.25" },
		"leaves nothing to compare":           func(o *Options) { o.Duration = time.Minute },
		"go together":                         func(o *Options) { o.NewPods = "web-.*" },
		"needs requests, and errors":          func(o *Options) { o.Templates = own("requests: orders_total") },
		"errors must be a metric's name":      func(o *Options) { o.Templates = own("requests: a, errors: 'rate(b[1m])'") },
		`unknown field "error"`:               func(o *Options) { o.Templates = own("requests: a, error: b") },
		"--via-cluster needs a cluster":       func(o *Options) { o.ViaCluster = true },
		"service proxy removes that header":   func(o *Options) { proxied(o, "url: 'http://a.b', headers: [{key: authorization, value: x}]") },
		"needs an Authorization header":       func(o *Options) { proxied(o, "url: 'http://user:password@a.b.svc'") },
		"cannot pass the header Impersonate":  func(o *Options) { proxied(o, "url: 'http://a.b', headers: [{key: impersonate-user, value: x}]") },
		`takes no path with ".."`:             func(o *Options) { proxied(o, "url: 'http://a.b/%2e%2e/x'") },
		"--since judges the past": func(o *Options) {
			o.Since = time.Unix(1, 0)
			o.Templates = writeFiles(t, oneMetric(""))
		},
	} {
		options := Options{Compare: true, Prometheus: inCluster}
		edit(&options)
		_, err := Load(t.Context(), options, withoutCluster(shopWeb))
		assert.ErrorContains(t, err, want)
	}
}
