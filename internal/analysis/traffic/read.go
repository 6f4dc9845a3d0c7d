package traffic

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/judge"
	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
)

const (
	// maxRows is how many pods are read one by one. More are read in groups, so that the reply stays small.
	maxRows = 24
	// groupLabel holds the last character of a pod's name, which deals pods into groups as if at random.
	groupLabel = "rollout_gate_group"
	// lookBack is how long Prometheus itself takes a sample to be current.
	lookBack = 5 * time.Minute
	// nativeSteps is how many steps the buckets of a native histogram are averaged over, since Prometheus needs two
	// samples in a window to tell their increase.
	nativeSteps = 4
)

// Window is a stretch of time in equal steps.
type Window struct {
	Start time.Time
	Step  time.Duration
	Steps int
}

// End returns when the given number of steps is over.
func (w Window) End(steps int) time.Time { return w.Start.Add(time.Duration(steps) * w.Step) }

// reading is one side as it is being read.
type reading struct {
	Reader
	source Source
	pods   Pods
	window Window
	// rowLabel tells the rows apart.
	rowLabel string
	rows     map[string][]judge.Counts
	// buckets holds the counts of each row and step, by their upper bounds.
	buckets map[cell]map[float64]float64
}

type cell struct {
	row  string
	step int
}

// Read returns the requests that the pods answered in each step, less probes and each pod's warm-up.
func (r Reader) Read(ctx context.Context, source Source, pods Pods, window Window) (judge.Side, error) {
	g := &reading{
		Reader:   r,
		source:   source,
		pods:     pods,
		window:   window,
		rowLabel: source.labels.pod,
		rows:     map[string][]judge.Counts{},
		buckets:  map[cell]map[float64]float64{},
	}
	podCount, err := g.countPods(ctx)
	if err == nil && podCount > MaxPods && !pods.Sampled {
		g.pods.Sampled = true
		podCount, err = g.countPods(ctx)
	}
	if err != nil || podCount == 0 {
		return judge.Side{}, err
	}
	if podCount > maxRows {
		g.rowLabel = groupLabel
	}
	if err := g.readCounts(ctx); err != nil {
		return judge.Side{}, err
	}
	if err := g.readBuckets(ctx); err != nil {
		return judge.Side{}, err
	}
	return g.side(podCount), nil
}

// Query is the selector of the series that a measure rests on, for people to read.
func (r Reader) Query(source Source, pods Pods, measure judge.Measure) string {
	s := source.requests
	switch {
	case measure == judge.TailLatency && source.HasBuckets():
		s = source.buckets
	case !measure.IsShare() && source.HasLatency():
		s = source.seconds
	}
	return r.selectPods(s.Name, source.labels, pods, append([]string{s.Matchers}, source.Matchers...)...)
}

func (g *reading) query(ctx context.Context, query string) ([]provider.Series, error) {
	return g.Prometheus.Range(ctx, query, g.window.End(1), g.window.End(g.window.Steps), g.window.Step)
}

// countPods returns the most pods that there were at once.
func (g *reading) countPods(ctx context.Context) (int, error) {
	requests := g.Query(g.source, g.pods, judge.ServerErrors)
	found, err := g.query(ctx, fmt.Sprintf("count(count by (%s) (%s))", g.source.labels.pod, requests))
	most := 0
	for _, s := range found {
		for _, point := range s.Points {
			most = max(most, int(point.Value))
		}
	}
	return most, err
}

func (g *reading) selector(s series) string {
	skipped := pathPattern(slices.Concat(declaredPaths(g.ProbePaths), declaredPaths(g.MetricsPaths), []string{usualProbes, usualMetrics})...)
	matchers := append([]string{s.Matchers}, g.source.Matchers...)
	for _, label := range g.source.Paths {
		matchers = append(matchers, label+"!~"+skipped)
	}
	return g.selectPods(s.Name, g.source.labels, g.pods, matchers...)
}

// growth is what a counter gained in one step. PromQL's increase would extrapolate, would need windows that overlap,
// and would miss the first errors, with which their series appears. A counter that is new or was reset counts whole.
func (g *reading) growth(s series) string {
	selector := g.selector(s)
	// This reaches as far back as the test in sumWarm does, so that a gap in the scrapes cannot make a series look new.
	memory := promDuration(lookBack + g.WarmUp + g.window.Step)
	now := fmt.Sprintf("%s(%s)", s.function, selector)
	before := fmt.Sprintf("%s(last_over_time(%s[%s] offset %s))", s.function, selector, memory, promDuration(g.window.Step))
	return fmt.Sprintf("(%s - %s >= 0 or %s)", now, before, now)
}

// sumWarm adds up by row and by the given labels, over the pods that were past their warm-up at the start of a span.
func (g *reading) sumWarm(expression string, span time.Duration, labels ...string) string {
	pod := g.source.labels.pod
	known := g.selectPods(g.source.requests.Name, g.source.labels, g.pods)
	warm := fmt.Sprintf("%s and on (%s) count by (%s) (%s offset %s)", expression, pod, pod, known, promDuration(g.WarmUp+span))
	if g.rowLabel == groupLabel {
		warm = fmt.Sprintf(`label_replace(%s, %q, "$1", %q, ".*(.)")`, warm, groupLabel, pod)
	}
	return fmt.Sprintf("sum by (%s) (%s)", strings.Join(append([]string{g.rowLabel}, labels...), ","), warm)
}

// visit calls add for each point that a query returns.
func (g *reading) visit(ctx context.Context, query string, add func(at cell, labels map[string]string, point provider.Point)) error {
	found, err := g.query(ctx, query)
	for _, s := range found {
		row := s.Labels[g.rowLabel]
		if g.rows[row] == nil {
			g.rows[row] = make([]judge.Counts, g.window.Steps)
		}
		for _, point := range s.Points {
			step := int(math.Round(float64(point.At.Sub(g.window.Start))/float64(g.window.Step))) - 1
			if step >= 0 && step < g.window.Steps && point.Value >= 0 && !math.IsInf(point.Value, 0) {
				add(cell{row, step}, s.Labels, point)
			}
		}
	}
	return err
}

func (g *reading) toSeconds(duration float64) float64 {
	if g.source.Milliseconds {
		return duration / 1000
	}
	return duration
}

func (g *reading) readCounts(ctx context.Context) error {
	type part struct {
		series series
		labels []string
		add    func(counts *judge.Counts, ended ending, value float64)
	}
	for _, p := range []part{
		{g.source.requests, g.source.Status, addRequests},
		{g.source.errors, nil, func(c *judge.Counts, _ ending, value float64) { c.ServerErrors += value }},
		{g.source.timed, nil, func(c *judge.Counts, _ ending, value float64) { c.Timed += value }},
		{g.source.seconds, nil, func(c *judge.Counts, _ ending, value float64) { c.Seconds += g.toSeconds(value) }},
	} {
		if p.series.Name == "" {
			continue
		}
		query := g.sumWarm(g.growth(p.series), g.window.Step, p.labels...)
		err := g.visit(ctx, query, func(at cell, labels map[string]string, point provider.Point) {
			p.add(&g.rows[at.row][at.step], g.source.ending(labels), point.Value)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func addRequests(counts *judge.Counts, ended ending, value float64) {
	counts.Requests += value
	switch ended {
	case serverError:
		counts.ServerErrors += value
	case clientError:
		counts.ClientErrors += value
	}
}

func (g *reading) addToBucket(at cell, bound, count float64) {
	if g.buckets[at] == nil {
		g.buckets[at] = map[float64]float64{}
	}
	g.buckets[at][g.toSeconds(bound)] += count
}

func (g *reading) readBuckets(ctx context.Context) error {
	switch {
	case !g.source.HasBuckets():
		return nil
	case g.source.timed.function != "":
		return g.readNativeBuckets(ctx)
	}
	query := g.sumWarm(g.growth(g.source.buckets), g.window.Step, "le")
	err := g.visit(ctx, query, func(at cell, labels map[string]string, point provider.Point) {
		if bound, err := strconv.ParseFloat(labels["le"], 64); err == nil && bound >= 0 {
			g.addToBucket(at, bound, point.Value)
		}
	})
	// Each bucket of a classic histogram includes those below it.
	for _, counts := range g.buckets {
		var below float64
		for _, bound := range slices.Sorted(maps.Keys(counts)) {
			counts[bound] = max(counts[bound]-below, 0)
			below += counts[bound]
		}
	}
	return err
}

func (g *reading) readNativeBuckets(ctx context.Context) error {
	span := nativeSteps * g.window.Step
	query := g.sumWarm(fmt.Sprintf("increase(%s[%s])", g.selector(g.source.buckets), promDuration(span)), span)
	return g.visit(ctx, query, func(at cell, _ map[string]string, point provider.Point) {
		for _, bucket := range point.Buckets {
			// Empty buckets are not sent, so the lower bound may be that of no other.
			g.addToBucket(at, max(bucket.Lower, 0), 0)
			g.addToBucket(at, max(bucket.Upper, 0), max(bucket.Count, 0)/nativeSteps)
		}
	})
}

func (g *reading) side(podCount int) judge.Side {
	bounds := map[float64]bool{math.Inf(1): true}
	for _, counts := range g.buckets {
		for bound := range counts {
			bounds[bound] = true
		}
	}
	side := judge.Side{Pods: podCount, Bounds: slices.Sorted(maps.Keys(bounds))}
	for _, name := range slices.Sorted(maps.Keys(g.rows)) {
		row := g.rows[name]
		for step := range row {
			// A template's counter of errors is scraped apart from its counter of requests.
			row[step].Requests = max(row[step].Requests, row[step].ServerErrors)
			counts := g.buckets[cell{name, step}]
			if counts == nil || len(side.Bounds) == 1 {
				continue
			}
			for _, bound := range side.Bounds {
				row[step].Buckets = append(row[step].Buckets, counts[bound])
			}
		}
		side.Rows = append(side.Rows, row)
	}
	return side
}
