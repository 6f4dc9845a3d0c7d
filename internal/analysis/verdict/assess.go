package verdict

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ErrorRetryInterval is the pause after an error, whatever the metric's interval. It is the same as in Argo Rollouts.
const ErrorRetryInterval = 10 * time.Second

// maxQuotedValue is how many characters of a value a message quotes.
const maxQuotedValue = 120

// Counts are a metric's measurements, counted as Argo Rollouts counts them.
type Counts struct {
	Successful           int
	Failed               int
	Inconclusive         int
	ConsecutiveErrors    int
	ConsecutiveSuccesses int
	// AcceptedNoData is how many of the successes had no data.
	AcceptedNoData int
}

// total leaves errors out.
func (c *Counts) total() int { return c.Successful + c.Failed + c.Inconclusive }

// Add counts one more measurement.
func (c *Counts) Add(phase result.Phase) {
	var errorsInARow, successesInARow int
	switch phase {
	case result.PhaseSuccessful:
		c.Successful++
		successesInARow = c.ConsecutiveSuccesses + 1
	case result.PhaseFailed:
		c.Failed++
	case result.PhaseInconclusive:
		c.Inconclusive++
	default:
		errorsInARow = c.ConsecutiveErrors + 1
	}
	c.ConsecutiveErrors = errorsInARow
	c.ConsecutiveSuccesses = successesInARow
}

// Decision is how a metric ended.
type Decision struct {
	Phase   result.Phase
	Reason  string
	Message string
}

// Stopped ends a metric that had no verdict when another one decided the analysis.
var Stopped = Decision{result.PhaseInconclusive, result.ReasonStopped, "stopped before it had a verdict"}

// ApplyTo writes the decision into a metric's report.
func (d Decision) ApplyTo(metric *result.Metric) {
	metric.Phase = d.Phase
	metric.Reason = d.Reason
	metric.Message = d.Message
}

// WithinLimits reports whether the metric broke none of its limits. Only a broken limit ends a rollout early.
func (d Decision) WithinLimits() bool {
	return d.Phase == result.PhaseSuccessful || d.Reason == result.ReasonNoGoodMeasurement
}

// Assess applies the limits after a measurement, and reports whether they decide the metric. timeUp ends a
// metric that has no count.
func (m MetricSpec) Assess(counts Counts, latest result.Measurement, timeUp bool) (Decision, bool) {
	limits := m.Limits
	countReached := !limits.Endless() && counts.total() >= limits.Count
	complete := (timeUp || countReached) && counts.total() > 0 && counts.ConsecutiveErrors == 0
	switch {
	case counts.ConsecutiveErrors > limits.ConsecutiveErrors:
		note := limitNote(counts.ConsecutiveErrors, "errors in a row", "consecutiveErrorLimit", limits.ConsecutiveErrors)
		return Decision{result.PhaseError, result.ReasonErrorLimit, m.describe(latest) + note}, true
	case counts.Inconclusive > limits.Inconclusive:
		note := limitNote(counts.Inconclusive, "inconclusive", "inconclusiveLimit", limits.Inconclusive)
		return Decision{result.PhaseInconclusive, result.ReasonInconclusiveLimit, m.describe(latest) + note}, true
	case limits.Failures >= 0 && counts.Failed > limits.Failures:
		note := limitNote(counts.Failed, "failures", "failureLimit", limits.Failures)
		return Decision{result.PhaseFailed, result.ReasonFailureLimit, m.describe(latest) + note}, true
	case limits.ConsecutiveSuccesses > 0 && counts.ConsecutiveSuccesses >= limits.ConsecutiveSuccesses:
		return m.weighEvidence(counts, latest), true
	case !complete:
		return Decision{}, false
	case limits.ConsecutiveSuccesses == 0:
		return m.weighEvidence(counts, latest), true
	}
	message := fmt.Sprintf("its %d measurements did not reach consecutiveSuccessLimit %d",
		counts.total(), limits.ConsecutiveSuccesses)
	if limits.Failures < 0 {
		return Decision{result.PhaseFailed, result.ReasonSuccessLimit, message}, true
	}
	return Decision{result.PhaseInconclusive, result.ReasonSuccessLimit, message}, true
}

// weighEvidence decides a metric that ended within its limits.
func (m MetricSpec) weighEvidence(counts Counts, latest result.Measurement) Decision {
	good := counts.Successful - counts.AcceptedNoData
	switch {
	case good == 0 && counts.Failed+counts.Inconclusive > 0:
		decision := m.NoGoodMeasurement(latest)
		if counts.Failed > 0 {
			decision.Phase = result.PhaseFailed
		}
		return decision
	case counts.AcceptedNoData > 0:
		message := fmt.Sprintf("no data in %d of %d measurements, which --on-no-data=pass accepts",
			counts.AcceptedNoData, counts.total())
		return Decision{result.PhaseSuccessful, result.ReasonNoData, message}
	default:
		return Decision{Phase: result.PhaseSuccessful}
	}
}

// NoGoodMeasurement decides a metric whose limits tolerated all of its measurements, though none was good.
func (m MetricSpec) NoGoodMeasurement(latest result.Measurement) Decision {
	const message = "no measurement was good, and a pass needs one whatever the limits tolerate"
	if latest.Phase == result.PhaseSuccessful { // It had no data.
		return Decision{result.PhaseInconclusive, result.ReasonNoGoodMeasurement, message}
	}
	return Decision{latest.Phase, result.ReasonNoGoodMeasurement, m.describe(latest) + " (" + message + ")"}
}

// InvalidCondition decides a metric whose condition does not fit the type of its result.
func InvalidCondition(latest result.Measurement) Decision {
	return Decision{result.PhaseError, result.ReasonInvalidCondition, latest.Message}
}

// NoData decides a metric whose last measurement had nothing to judge.
func (m MetricSpec) NoData(onNoData string, latest result.Measurement) Decision {
	message := "no data: the query returned nothing"
	if strings.Contains(strings.ToLower(latest.Value), "nan") {
		message = "no data: the query returned NaN"
	}
	if m.Query != "" {
		message += ": " + oneLine(m.Query)
	}
	switch onNoData {
	case NoDataPass:
		return Decision{result.PhaseSuccessful, result.ReasonNoData, message}
	case NoDataFail:
		return Decision{result.PhaseFailed, result.ReasonNoData, message}
	default:
		return Decision{result.PhaseInconclusive, result.ReasonNoData, message}
	}
}

// RunningMessage is the message of a metric that goes on after this measurement.
func RunningMessage(latest result.Measurement) string {
	if latest.Phase != result.PhaseError {
		return ""
	}
	return fmt.Sprintf("%s (next try in %s)", latest.Message, ErrorRetryInterval)
}

// limitNote names the limit that was broken. A limit of zero needs no explanation.
func limitNote(count int, what, field string, limit int) string {
	if limit == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d %s; %s is %d)", count, what, field, limit)
}

// describe says what was wrong with a measurement.
func (m MetricSpec) describe(measurement result.Measurement) string {
	value := oneLine(measurement.Value)
	if runes := []rune(value); len(runes) > maxQuotedValue {
		value = string(runes[:maxQuotedValue]) + "…"
	}
	success := oneLine(m.SuccessCondition)
	failure := oneLine(m.FailureCondition)
	switch {
	case measurement.Phase == result.PhaseError, success == "" && failure == "", value == "":
		summary, _, _ := strings.Cut(measurement.Message, "\n")
		return cmp.Or(summary, "the provider gave no reason")
	case measurement.Phase == result.PhaseInconclusive:
		return fmt.Sprintf("%s meets neither successCondition `%s` nor failureCondition `%s`", value, success, failure)
	case failure != "":
		return fmt.Sprintf("%s meets failureCondition `%s`", value, failure)
	default:
		return fmt.Sprintf("%s does not meet successCondition `%s`", value, success)
	}
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }
