package template

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
)

// Schedule says when a metric is measured.
type Schedule struct {
	InitialDelay time.Duration
	// Interval runs from the end of one measurement to the start of the next.
	Interval time.Duration
}

func readTiming(metric v1alpha1.Metric) (Schedule, verdict.Limits, error) {
	var r fieldReader
	schedule := Schedule{
		InitialDelay: r.duration("initialDelay", metric.InitialDelay),
		Interval:     r.duration("interval", metric.Interval),
	}
	limits := verdict.Limits{
		Count:                r.number("count", metric.Count, 0, 0),
		Failures:             r.number("failureLimit", metric.FailureLimit, 0, -1),
		Inconclusive:         r.number("inconclusiveLimit", metric.InconclusiveLimit, 0, 0),
		ConsecutiveErrors:    r.number("consecutiveErrorLimit", metric.ConsecutiveErrorLimit, verdict.DefaultConsecutiveErrors, 0),
		ConsecutiveSuccesses: r.number("consecutiveSuccessLimit", metric.ConsecutiveSuccessLimit, 0, 0),
	}
	err := r.err
	if err == nil {
		err = checkLimits(limits, metric.Interval != "", schedule.Interval)
	}
	if limits.Count == 0 && metric.Interval == "" {
		limits.Count = 1
	}
	return schedule, limits, err
}

func checkLimits(l verdict.Limits, hasInterval bool, interval time.Duration) error {
	needed := max(l.Failures, 0) + l.ConsecutiveSuccesses
	switch {
	case l.Failures < 0 && l.ConsecutiveSuccesses == 0:
		return errors.New("failureLimit -1 needs a consecutiveSuccessLimit, or the metric could never fail")
	case l.Count > 0 && l.Count < needed:
		return fmt.Errorf("count %d is less than failureLimit and consecutiveSuccessLimit together (%d)", l.Count, needed)
	case l.Count > 0 && l.Count < l.Inconclusive:
		return fmt.Errorf("count %d is less than inconclusiveLimit %d", l.Count, l.Inconclusive)
	case l.Count > 1 && !hasInterval:
		return fmt.Errorf("count %d needs an interval", l.Count)
	case l.Count == 0 && hasInterval && interval == 0:
		return errors.New("an interval of zero needs a count")
	}
	return nil
}

// fieldReader keeps the first error of several fields.
type fieldReader struct{ err error }

// number refuses text that is no number, which Argo reads as zero.
func (r *fieldReader) number(field string, value *intstr.IntOrString, absent, least int) int {
	if value == nil || value.String() == "" {
		return absent
	}
	number, err := strconv.ParseInt(value.String(), 10, 32)
	if (err != nil || int(number) < least) && r.err == nil {
		r.err = fmt.Errorf("%s must be a whole number from %d up, not %q", field, least, value)
	}
	return int(number)
}

func (r *fieldReader) duration(field string, value v1alpha1.DurationString) time.Duration {
	duration, err := Duration(field, value, 0)
	if r.err == nil {
		r.err = err
	}
	return duration
}

// Duration reads a duration of a template.
func Duration(field string, value v1alpha1.DurationString, absent time.Duration) (time.Duration, error) {
	if value == "" {
		return absent, nil
	}
	duration, err := value.Duration()
	if err != nil || duration < 0 {
		return 0, fmt.Errorf("%s must be a duration such as 30s, 5m or 1h, not %q", field, value)
	}
	return duration, nil
}
