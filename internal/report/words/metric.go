package words

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// MetricStatus is a metric's phase, with its reason and whether it counts.
func MetricStatus(metric *result.Metric) string {
	status := string(metric.Phase)
	if metric.Reason != "" && metric.Reason != status && metric.Phase != result.PhaseSuccessful {
		status += " (" + metric.Reason + ")"
	}
	if metric.Reason == result.ReasonSkipped {
		status = metric.Reason
	}
	if metric.DryRun {
		status += ", dry run"
	}
	return status
}

// Condition says what a metric is judged by.
func Condition(metric *result.Metric) string {
	var parts []string
	if metric.SuccessCondition != "" {
		parts = append(parts, "passes if "+metric.SuccessCondition)
	}
	if metric.FailureCondition != "" {
		parts = append(parts, "fails if "+metric.FailureCondition)
	}
	return strings.Join(parts, "; ")
}

// Measured counts a metric's measurements by how they ended.
func Measured(metric *result.Metric) string {
	if metric.Comparison != nil {
		return Evidence(metric.Comparison)
	}
	var parts []string
	add := func(count int, word string) {
		if count > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", count, word))
		}
	}
	add(metric.Successful, "passed")
	add(metric.Failed, "failed")
	add(metric.Inconclusive, "inconclusive")
	add(metric.Errors, "in error")
	if len(parts) == 0 {
		return "not measured"
	}
	return strings.Join(parts, ", ")
}

var longFraction = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(\.0*\d{4})\d+`) })

// Latest is the value of a metric's last measurement, if it has one, with long fractions cut short.
func Latest(metric *result.Metric) string {
	if len(metric.Measurements) == 0 {
		return ""
	}
	return longFraction().ReplaceAllString(metric.Measurements[len(metric.Measurements)-1].Value, "$1")
}

// Deciding is the index of the measurement that kept a metric from passing, or -1.
func Deciding(metric *result.Metric) int {
	if MetricTone(metric) > Warning {
		return -1
	}
	fallback := -1
	for i, measurement := range slices.Backward(metric.Measurements) {
		if measurement.Phase == metric.Phase {
			return i
		}
		// A metric with no data ends Inconclusive on measurements that were errors.
		if fallback < 0 && measurement.Phase == result.PhaseError {
			fallback = i
		}
	}
	return fallback
}

// Chart draws the latest values as bars, from the lowest to the highest, with a dot for one that is no
// number. It is empty if none is.
func Chart(metric *result.Metric, width int) string {
	measurements := metric.Measurements[max(0, len(metric.Measurements)-width):]
	low, high := math.Inf(1), math.Inf(-1)
	for _, measurement := range measurements {
		if value, ok := Number(measurement.Value); ok {
			low = min(low, value)
			high = max(high, value)
		}
	}
	if low > high {
		return ""
	}
	bars := []rune("▁▂▃▄▅▆▇█")
	chart := make([]rune, len(measurements))
	for i, measurement := range measurements {
		value, ok := Number(measurement.Value)
		// Halved, so that the range of two huge values does not overflow.
		switch span := high/2 - low/2; {
		case !ok:
			chart[i] = '·'
		case span == 0:
			chart[i] = bars[len(bars)/2-1]
		default:
			chart[i] = bars[int(math.Round((value/2-low/2)/span*float64(len(bars)-1)))]
		}
	}
	return string(chart)
}

// Number reads a scalar, or the first element of a vector, which is the one that conditions mostly test.
func Number(value string) (float64, bool) {
	first, _, _ := strings.Cut(value, ",")
	parsed, err := strconv.ParseFloat(strings.Trim(first, `[]" `), 64)
	return parsed, err == nil && !math.IsNaN(parsed) && !math.IsInf(parsed, 0)
}
