package compare

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/judge"
	"github.com/rollout-gate/rollout-gate/internal/analysis/traffic"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var metricNames = [...]string{
	judge.ServerErrors: "5xx-rate",
	judge.ClientErrors: "4xx-rate",
	judge.MeanLatency:  "latency-mean",
	judge.TailLatency:  "latency-p95",
}

func (c Comparison) measures() []judge.Measure {
	if c.Own == nil {
		return []judge.Measure{judge.ServerErrors, judge.ClientErrors, judge.MeanLatency, judge.TailLatency}
	}
	var measures []judge.Measure
	if c.Own.Errors.Name != "" {
		measures = append(measures, judge.ServerErrors)
	}
	if c.Own.Latency.Name != "" {
		measures = append(measures, judge.MeanLatency, judge.TailLatency)
	}
	return measures
}

// Specs describes the metrics to the evaluator.
func (c Comparison) Specs() []verdict.MetricSpec {
	var specs []verdict.MetricSpec
	for _, measure := range c.measures() {
		name := metricNames[measure]
		if c.Own != nil && measure == judge.ServerErrors {
			name = "error-rate"
		}
		spec := verdict.MetricSpec{Name: c.Prefix + name, Provider: result.ProviderCompare, DryRun: c.DryRun}
		if c.Since.IsZero() {
			spec.PendingMessage = "compares new pods with old ones for " + phrase.Duration(c.Duration)
		}
		specs = append(specs, spec)
	}
	return specs
}

func (c Comparison) pending() []result.Metric {
	var metrics []result.Metric
	for _, spec := range c.Specs() {
		metrics = append(metrics, spec.Pending())
	}
	return metrics
}

// Ended returns the metrics of a comparison that ends before it has begun.
func (c Comparison) Ended(decision verdict.Decision) []result.Metric {
	metrics := c.pending()
	for i := range metrics {
		decision.ApplyTo(&metrics[i])
	}
	return metrics
}

// judge returns the metrics after so many steps, and whether they have ended. They are those of the first source,
// unless another shows the new pods to be worse or leaves that open, as when only a service's gRPC calls fail.
func (r *run) judge(sources []*observation, steps int, timeUp bool) ([]result.Metric, bool) {
	var reported []result.Metric
	for _, source := range sources {
		metrics, failed := r.judgeSource(source, steps, timeUp)
		if failed {
			return metrics, true
		}
		if reported == nil || allSuccessful(reported) && slices.ContainsFunc(metrics, isTooCloseToCall) {
			reported = metrics
		}
	}
	return reported, timeUp
}

func allSuccessful(metrics []result.Metric) bool {
	return !slices.ContainsFunc(metrics, func(m result.Metric) bool { return m.Phase != result.PhaseSuccessful })
}

func isTooCloseToCall(m result.Metric) bool { return m.Reason == result.ReasonTooCloseToCall }

// judgeSource reports whether a metric has failed. The others then end as stopped, with what they showed by then.
func (r *run) judgeSource(o *observation, steps int, timeUp bool) ([]result.Metric, bool) {
	old, alongside := o.baseline(steps)
	s := scene{
		observation: o,
		newer:       o.newer.until(steps),
		older:       old,
		alongside:   alongside,
		sides:       r.sides,
		watched:     r.window.End(steps).Sub(r.start),
	}
	evidence := judge.Evidence{New: s.newer.Side, Old: old.Side, Alongside: alongside, Step: r.window.Step, ProbeRate: o.probeRate}
	metrics := r.pending()
	failed := false
	for i, measure := range r.measures() {
		finding := judge.Judge(measure, evidence, r.Allowance)
		metrics[i].Query = r.reader().Query(o.source, r.sides.New, measure)
		metrics[i].Comparison = s.comparison(measure, finding)
		decision, lacking := r.lacks(o.source, measure, finding)
		if !lacking {
			decision = s.decide(finding, metrics[i].Comparison)
		}
		switch {
		case !lacking && finding.Verdict == judge.Worse:
			failed = true
		case !timeUp:
			decision = verdict.Decision{Phase: result.PhaseRunning}
		}
		if lacking {
			metrics[i].Comparison = nil
		}
		if decision.Phase == result.PhaseRunning && metrics[i].Comparison == nil {
			decision.Message = "nothing to compare yet"
		}
		if decision.Phase == result.PhaseInconclusive && metrics[i].Comparison != nil {
			metrics[i].Comparison.NeededSeconds = s.needed(finding).Seconds()
		}
		decision.ApplyTo(&metrics[i])
	}
	for i := range metrics {
		if failed && metrics[i].Phase == result.PhaseRunning {
			verdict.Stopped.ApplyTo(&metrics[i])
		}
	}
	return metrics, failed
}

// lacks decides a measure that the source does not give. The mean stands in for a percentile, but nothing does
// for the errors or for latency as a whole.
func (r *run) lacks(source traffic.Source, measure judge.Measure, finding judge.Finding) (verdict.Decision, bool) {
	noData := verdict.Decision{Phase: r.noDataPhase(), Reason: result.ReasonNoData}
	skipped := verdict.Decision{Phase: result.PhaseSuccessful, Reason: result.ReasonSkipped}
	switch {
	case measure.IsShare() && !source.KnowsErrors:
		noData.Message = fmt.Sprintf("%s has no label with a status code; looked for %s", source.Metrics(), phrase.Join(", ", source.Status...))
		return noData, true
	case !measure.IsShare() && !source.HasLatency():
		noData.Message = fmt.Sprintf("the pods export %s but not %s, so their latency is unknown", source.Metrics(), source.Histogram)
		return noData, true
	case measure == judge.TailLatency && !source.HasBuckets():
		skipped.Message = source.Histogram + " has no buckets, so only the mean latency is compared"
		return skipped, true
	case finding.Unresolved:
		skipped.Message = "the 95th percentile lies above the highest bucket of " + source.Histogram + ", so only the mean latency is compared"
		return skipped, true
	default:
		return verdict.Decision{}, false
	}
}

// scene is what the judge was shown at one step.
type scene struct {
	*observation
	newer     stretch
	older     stretch
	alongside bool
	sides     Sides
	watched   time.Duration
}

// comparison returns nil while a side has no requests.
func (s scene) comparison(measure judge.Measure, f judge.Finding) *result.Comparison {
	if !f.Compared {
		return nil
	}
	scale := 1.0
	c := &result.Comparison{Source: s.source.Metrics(), Baseline: result.BaselineBefore, Unit: result.UnitSeconds}
	if measure.IsShare() {
		c.Unit = result.UnitPercent
		scale = 100
	}
	if s.alongside {
		c.Baseline = result.BaselineAlongside
	}
	c.Old = round(scale * f.Old)
	c.New = round(scale * f.New)
	c.Increase = result.Interval{Estimate: round(100 * f.Increase), Low: round(100 * f.Low), High: round(100 * f.High)}
	c.Allowed = round(100 * f.Allowed)
	c.OldRequests = int(math.Round(f.OldRequests))
	c.NewRequests = int(math.Round(f.NewRequests))
	c.OldSeries = s.older.series(measure, scale)
	c.NewSeries = s.newer.series(measure, scale)
	return c
}

// round keeps nine decimals, and keeps a value within what JSON can hold.
func round(value float64) float64 {
	const largest = 1e9
	return math.Round(min(max(value, -largest), largest)*1e9) / 1e9
}

func (s stretch) series(measure judge.Measure, scale float64) []result.Point {
	points := []result.Point{}
	for i, counts := range s.Steps() {
		if value, measured := measure.Value(counts, s.Bounds); measured {
			points = append(points, result.Point{At: s.window.End(i + 1).UTC(), Value: round(scale * value)})
		}
	}
	return points
}

// needed is a round duration, or zero.
func (s scene) needed(f judge.Finding) time.Duration {
	needed := time.Duration(f.Longer * float64(s.watched))
	unit := time.Minute
	if needed > time.Hour {
		unit = 30 * time.Minute
	}
	return (needed + unit - 1).Truncate(unit)
}

// decide is how a metric ends if this step is its last.
func (s scene) decide(f judge.Finding, c *result.Comparison) verdict.Decision {
	switch f.Verdict {
	case judge.Worse:
		return verdict.Decision{Phase: result.PhaseFailed, Reason: result.ReasonWorse, Message: s.describe(f, c) + ", after " + phrase.Duration(s.watched)}
	case judge.Within:
		return verdict.Decision{Phase: result.PhaseSuccessful, Message: s.describe(f, c)}
	case judge.TooCloseToCall:
		return verdict.Decision{Phase: result.PhaseInconclusive, Reason: result.ReasonTooCloseToCall, Message: s.describe(f, c) + "; " + s.outlook(f)}
	default:
		return verdict.Decision{Phase: result.PhaseInconclusive, Reason: result.ReasonNotEnoughTraffic, Message: s.shortage(f)}
	}
}

func (s scene) describe(f judge.Finding, c *result.Comparison) string {
	text := words.Comparison(c)
	if f.Recent > 0 {
		text = "in the last " + phrase.Duration(time.Duration(f.Recent)*s.newer.window.Step) + ", " + text
	}
	if f.Outage > 0 {
		text += ", leaving out " + phrase.Duration(time.Duration(f.Outage)*s.newer.window.Step) + " in which both were in trouble"
	}
	return text
}

func (s scene) outlook(f judge.Finding) string {
	if f.Longer == 0 {
		return "more time is unlikely to settle it"
	}
	return "it would need about --analysis-duration " + phrase.Duration(s.needed(f))
}

func (s scene) shortage(f judge.Finding) string {
	counted := fmt.Sprintf("the new pods served %s and the old ones %.0f", phrase.Count(int(math.Round(f.NewRequests)), "request"), f.OldRequests)
	switch {
	case f.NewRequests == 0:
		return fmt.Sprintf("%s shows no requests to the new pods (%s), apart from probes and the warm-up", s.source.Metrics(), s.sides.New.Match)
	case f.OldRequests == 0:
		return fmt.Sprintf("%s shows no requests to the old pods (%s), now or before %s", s.source.Metrics(), s.sides.Old.Match,
			s.before.window.End(s.before.window.Steps).UTC().Format(time.RFC3339))
	case f.OnlyProbes:
		return counted + ", which could be mostly probes; more time would not settle it"
	case f.Stopped:
		return counted + ", but the new pods served none in the last quarter of the time, apart from probes"
	default:
		return counted + "; " + s.outlook(f)
	}
}
