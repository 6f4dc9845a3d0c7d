package render

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	maxChartPoints = 100
	maxTimeTicks   = 6
	// minBarWidth keeps a phase that took no time in sight.
	minBarWidth = 0.4
)

// percent is a position or a length in a chart. Unlike a viewBox, it lets a chart stretch while its text does not.
type percent float64

func (p percent) String() string { return strconv.FormatFloat(float64(p), 'f', 1, 64) + "%" }

// scale places values between low and high on an axis.
type scale struct {
	low  float64
	high float64
}

func scaleOf(values []float64) scale { return scale{low: slices.Min(values), high: slices.Max(values)} }

func (s scale) at(value float64) percent {
	// Halved, so that the range of two huge values does not overflow.
	span := s.high/2 - s.low/2
	if span == 0 {
		return 50
	}
	return percent((value/2 - s.low/2) / span * 100)
}

type tick struct {
	At    percent
	Label string
}

// podChart has a row for each pod, with a bar for each of its phases.
type podChart struct {
	Pods  []podBars
	Ticks []tick
	// Phases and Unfinished say what the legend must explain.
	Phases     []result.PodPhaseName
	Unfinished bool
}

type podBars struct {
	Name string
	Bars []podBar
}

type podBar struct {
	result.PodSpan
	Label string
	X     percent
	Width percent
}

// newPodChart returns nil if there is nothing to draw.
func newPodChart(pods []result.PodTimeline) *podChart {
	pods, _ = first(pods, result.MaxPodTimelines)
	chart := &podChart{}
	var times []float64
	for _, pod := range pods {
		for _, span := range pod.Spans {
			times = append(times, span.StartSeconds, span.StartSeconds+span.Seconds)
			chart.Unfinished = chart.Unfinished || span.Unfinished
			if !slices.Contains(chart.Phases, span.Phase) {
				chart.Phases = append(chart.Phases, span.Phase)
			}
		}
	}
	if len(times) == 0 {
		return nil
	}
	axis := scaleOf(times)
	axis.high = max(axis.high, axis.low+1)
	chart.Ticks = timeTicks(axis)
	for _, pod := range pods {
		bars := mapped(pod.Spans, func(span result.PodSpan) podBar {
			start := axis.at(span.StartSeconds)
			return podBar{
				PodSpan: span,
				Label:   words.PodPhase(span.Phase),
				X:       min(start, 100-minBarWidth),
				Width:   max(axis.at(span.StartSeconds+span.Seconds)-start, minBarWidth),
			}
		})
		chart.Pods = append(chart.Pods, podBars{Name: pod.Name, Bars: bars})
	}
	return chart
}

// timeTicks marks round times since the first pod's start.
func timeTicks(axis scale) []tick {
	length := axis.high - axis.low
	step := math.Ceil(length/maxTimeTicks/3600) * 3600
	for _, round := range []float64{1800, 600, 300, 120, 60, 30, 15, 10, 5, 2, 1} {
		if length/round <= maxTimeTicks {
			step = round
		}
	}
	var ticks []tick
	for i := 0.0; i <= maxTimeTicks && i*step <= length; i++ {
		ticks = append(ticks, tick{At: axis.at(axis.low + i*step), Label: words.Seconds(i * step)})
	}
	return ticks
}

// metricChart has a point for each measurement, in order.
type metricChart struct {
	Points []point
	Lines  []segment
	// Values mark the lowest and the highest value, and Times the first and the last measurement.
	Values []tick
	Times  []tick
	Limits []tick
}

type point struct {
	X     percent
	Y     percent
	Tone  words.Tone
	Title string
	// NoValue marks a measurement that gave no number. It is drawn below the others.
	NoValue bool
}

type segment struct {
	From point
	To   point
}

// newMetricChart returns nil for a metric that has not been measured.
func newMetricChart(metric *result.Metric) *metricChart {
	measurements := last(metric.Measurements, maxChartPoints)
	if len(measurements) == 0 {
		return nil
	}
	var values []float64
	for _, measurement := range measurements {
		if value, ok := words.Number(measurement.Value); ok {
			values = append(values, value)
		}
	}
	chart := &metricChart{}
	var vertical scale
	if len(values) > 0 {
		limits := thresholds(metric)
		// An axis that leaves out zero would make noise look like a cliff.
		vertical = scaleOf(slices.Concat(values, limits, []float64{0}))
		mark := func(value float64) tick {
			return tick{At: 100 - vertical.at(value), Label: strconv.FormatFloat(value, 'g', 4, 64)}
		}
		chart.Values = mapped(slices.Compact([]float64{vertical.low, vertical.high}), mark)
		chart.Limits = mapped(limits, mark)
	}

	horizontal := scale{high: float64(len(measurements) - 1)}
	for i, measurement := range measurements {
		value, ok := words.Number(measurement.Value)
		at := clock(measurement.StartedAt)
		p := point{
			X:       horizontal.at(float64(i)),
			Y:       100,
			Tone:    words.PhaseTone(measurement.Phase),
			Title:   phrase.Join(", ", at, safe.Clip(measurement.Value, maxValue/3), string(measurement.Phase)),
			NoValue: !ok,
		}
		if ok {
			p.Y = 100 - vertical.at(value)
		}
		if ok && i > 0 && !chart.Points[i-1].NoValue {
			chart.Lines = append(chart.Lines, segment{From: chart.Points[i-1], To: p})
		}
		if i == 0 || i == len(measurements)-1 {
			chart.Times = append(chart.Times, tick{At: p.X, Label: at})
		}
		chart.Points = append(chart.Points, p)
	}
	return chart
}

var comparison = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^\s*result(?:\[0\])?\s*[<>]=?\s*(\S+)\s*$`)
})

// thresholds are the numbers of the conditions that only compare the value with one, such as "result[0] < 0.05".
func thresholds(metric *result.Metric) []float64 {
	var limits []float64
	for _, condition := range []string{metric.SuccessCondition, metric.FailureCondition} {
		match := comparison().FindStringSubmatch(condition)
		if match == nil {
			continue
		}
		if limit, ok := words.Number(match[1]); ok {
			limits = append(limits, limit)
		}
	}
	return slices.Compact(limits)
}
