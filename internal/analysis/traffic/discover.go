// Package traffic finds the request metrics that pods export to Prometheus, and reads them as counts for the judge.
package traffic

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// maxListed is how many of the pods' other metrics a message names.
const maxListed = 12

// Prometheus answers range queries.
type Prometheus interface {
	// Range evaluates a query at each step from start to end.
	Range(ctx context.Context, query string, start, end time.Time, step time.Duration) ([]provider.Series, error)
}

// Reader reads the traffic of one workload.
type Reader struct {
	Prometheus Prometheus
	Namespace  string
	// ProbePaths and MetricsPaths are those that the pods declare.
	ProbePaths   []string
	MetricsPaths []string
	// WarmUp is how much of each pod's start is left out.
	WarmUp time.Duration
	// Own replaces the known conventions, if it is set.
	Own *Selectors
}

// Source is a convention as some pods export it.
type Source struct {
	Convention
	labels labelNames
	// Each of these is empty where the pods lack it. All but errors are always cumulative counts or sums.
	requests series
	errors   series
	timed    series
	seconds  series
	buckets  series
	// KnowsErrors says that a label or a counter tells failed requests from others.
	KnowsErrors bool
}

// series is a metric. A native histogram has no series for its count or its sum, so a function takes those out.
type series struct {
	Selector
	function string
}

// HasLatency reports whether the pods export durations, and HasBuckets whether those give a percentile.
func (s Source) HasLatency() bool { return s.seconds.Name != "" }

// HasBuckets reports whether the pods export the spread of their durations.
func (s Source) HasBuckets() bool { return s.buckets.Name != "" }

// Metrics names the metrics that are read.
func (s Source) Metrics() string {
	histogram := ""
	if s.HasLatency() {
		histogram = s.Histogram
	}
	if s.requests.Name != s.Counter {
		return s.Histogram
	}
	return phrase.Join(" and ", s.Counter, histogram)
}

func (r Reader) conventions() []Convention {
	if r.Own == nil {
		return Conventions()
	}
	return []Convention{{
		Exporter:  "the template",
		Counter:   r.Own.Requests.Name,
		Histogram: r.Own.Latency.Name,
		Paths:     []string{"handler", "path", "route", "http_route", "uri"},
	}}
}

// Discover returns the conventions that the pods exported in the stretch up to end, in order of preference.
func (r Reader) Discover(ctx context.Context, pods Pods, end time.Time, stretch time.Duration) ([]Source, error) {
	var names, status []string
	for _, c := range r.conventions() {
		names = append(names, c.Counter, c.Histogram)
		status = append(status, c.Status...)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	slices.Sort(status)
	grouping := strings.Join(append(slices.Compact(status), "__name__"), ",")
	named := "__name__=~" + strconv.Quote("("+strings.Join(names, "|")+")(_count|_sum|_bucket)?")
	for _, labels := range knownLabelNames {
		query := fmt.Sprintf("count by (%s) (last_over_time(%s[%s]))", grouping, r.selectPods("", labels, pods, named), promDuration(stretch))
		found, err := r.at(ctx, query, end)
		if err != nil {
			return nil, err
		}
		var sources []Source
		for _, convention := range r.conventions() {
			if source, exported := r.newSource(convention, labels, found); exported {
				sources = append(sources, source)
			}
		}
		if len(sources) > 0 {
			return sources, nil
		}
	}
	return nil, nil
}

func (r Reader) newSource(c Convention, labels labelNames, found []provider.Series) (Source, bool) {
	has := func(name string) bool {
		return slices.ContainsFunc(found, func(s provider.Series) bool { return s.Labels["__name__"] == name })
	}
	hasStatus := func(name string) bool {
		return slices.ContainsFunc(found, func(s provider.Series) bool {
			return s.Labels["__name__"] == name &&
				slices.ContainsFunc(c.Status, func(label string) bool { return isStatus(label, s.Labels[label]) })
		})
	}
	var own Selectors
	if r.Own != nil {
		own = *r.Own
	}
	histogram := func(suffix, function string) series {
		return series{Selector{c.Histogram + suffix, own.Latency.Matchers}, function}
	}
	source := Source{Convention: c, labels: labels, errors: series{Selector: own.Errors}}
	switch {
	case c.Histogram == "":
	case has(c.Histogram+"_count") && has(c.Histogram+"_sum"):
		source.timed = histogram("_count", "")
		source.seconds = histogram("_sum", "")
		if has(c.Histogram + "_bucket") {
			source.buckets = histogram("_bucket", "")
		}
	case has(c.Histogram):
		source.timed = histogram("", "histogram_count")
		source.seconds = histogram("", "histogram_sum")
		source.buckets = histogram("", "")
	}
	source.requests = source.timed
	if c.Counter != "" && has(c.Counter) && (hasStatus(c.Counter) || !hasStatus(source.timed.Name)) {
		source.requests = series{Selector: Selector{c.Counter, own.Requests.Matchers}}
	}
	source.KnowsErrors = own.Errors.Name != "" || hasStatus(source.requests.Name)
	return source, source.requests.Name != "" && (r.Own == nil || has(c.Counter))
}

// Explain says what was looked for in vain, and what the pods export instead.
func (r Reader) Explain(ctx context.Context, pods Pods, end time.Time, stretch time.Duration) (string, error) {
	var wanted, podLabels []string
	for _, convention := range r.conventions() {
		wanted = append(wanted, convention.Name())
	}
	names := map[string]bool{}
	for _, labels := range knownLabelNames {
		podLabels = append(podLabels, labels.pod)
		query := fmt.Sprintf("count by (__name__) (last_over_time(%s[%s]))", r.selectPods("", labels, pods), promDuration(stretch))
		found, err := r.at(ctx, query, end)
		if err != nil {
			return "", err
		}
		for _, s := range found {
			name := s.Labels["__name__"]
			for _, suffix := range []string{"_bucket", "_count", "_sum"} {
				name = strings.TrimSuffix(name, suffix)
			}
			names[name] = true
		}
	}
	subject := fmt.Sprintf("pods %s in namespace %s", pods.Match, r.Namespace)
	if len(names) == 0 {
		return fmt.Sprintf("Prometheus has no series at all of %s, under any of the labels %s: check that it scrapes them",
			subject, strings.Join(podLabels, ", ")), nil
	}
	have := slices.Sorted(maps.Keys(names))
	slices.SortStableFunc(have, func(a, b string) int { return relevance(b) - relevance(a) })
	return fmt.Sprintf("found no request metric of %s. They have %s. Looked for %s",
		subject, phrase.Some(have, maxListed), strings.Join(wanted, ", ")), nil
}

// relevance puts what may count requests before the metrics of runtimes and of Kubernetes.
func relevance(name string) int {
	for _, prefix := range []string{"go_", "process_", "jvm_", "python_", "nodejs_", "container_", "kube_", "scrape_", "promhttp_"} {
		if strings.HasPrefix(name, prefix) {
			return -1
		}
	}
	if strings.Contains(name, "request") || strings.Contains(name, "http") || strings.Contains(name, "rpc") {
		return 1
	}
	return 0
}

// LeavesOutProbes reports whether a label shows the pods' probes, so that they are not counted.
func (r Reader) LeavesOutProbes(ctx context.Context, source Source, pods Pods, at time.Time) (bool, error) {
	if len(source.Paths) == 0 || slices.Contains(r.ProbePaths, "/") {
		return false, nil
	}
	probes := pathPattern(append(declaredPaths(r.ProbePaths), usualProbes)...)
	var selectors []string
	for _, label := range source.Paths {
		selectors = append(selectors, r.selectPods(source.requests.Name, source.labels, pods, label+"=~"+probes))
	}
	found, err := r.at(ctx, "count("+strings.Join(selectors, " or ")+")", at)
	return len(found) > 0, err
}

// FirstSeen returns a time shortly before the pods began to export the source, looking back from end.
func (r Reader) FirstSeen(ctx context.Context, source Source, pods Pods, end time.Time, stretch time.Duration) (time.Time, error) {
	const step = time.Minute
	found, err := r.Prometheus.Range(ctx, "count("+r.selectPods(source.requests.Name, source.labels, pods)+")", end.Add(-stretch), end, step)
	if err != nil || len(found) == 0 || len(found[0].Points) == 0 {
		return end.Add(-step), err
	}
	return found[0].Points[0].At.Add(-step), nil
}

func (r Reader) at(ctx context.Context, query string, moment time.Time) ([]provider.Series, error) {
	return r.Prometheus.Range(ctx, query, moment, moment, time.Second)
}

func (r Reader) selectPods(name string, labels labelNames, pods Pods, more ...string) string {
	matchers := slices.Concat([]string{labels.namespace + "=" + strconv.Quote(r.Namespace)}, pods.matchers(labels.pod), more)
	return name + "{" + phrase.Join(",", matchers...) + "}"
}

func promDuration(d time.Duration) string {
	if d%time.Second == 0 {
		return fmt.Sprintf("%ds", d/time.Second)
	}
	return fmt.Sprintf("%dms", d.Milliseconds())
}
