package analysis

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The reasons for which a metric ends.
const (
	reasonFailureLimit      = "FailureLimit"
	reasonInconclusiveLimit = "InconclusiveLimit"
	reasonErrorLimit        = "ErrorLimit"
	reasonSuccessLimit      = "SuccessLimit"
	reasonNoData            = "NoData"
	reasonNotEvaluated      = "NotEvaluated"
	reasonStopped           = "Stopped"
)

// tally counts measurements as Argo Rollouts does.
type tally struct {
	successful, failed, inconclusive        int
	consecutiveErrors, consecutiveSuccesses int
	// waived counts the successes that had no data.
	waived int
}

// count leaves errors out.
func (t tally) count() int { return t.successful + t.failed + t.inconclusive }

func (t *tally) add(phase result.Phase) {
	errors, successes := 0, 0
	switch phase {
	case result.PhaseSuccessful:
		t.successful++
		successes = t.consecutiveSuccesses + 1
	case result.PhaseFailed:
		t.failed++
	case result.PhaseInconclusive:
		t.inconclusive++
	default:
		errors = t.consecutiveErrors + 1
	}
	t.consecutiveErrors, t.consecutiveSuccesses = errors, successes
}

// ending is how a metric ended.
type ending struct {
	phase           result.Phase
	reason, message string
}

// assess applies the limits after a measurement, and reports whether they decide the metric.
func (m MetricTerms) assess(t tally, latest result.Measurement, timeUp bool) (ending, bool) {
	limits := m.Limits
	complete := t.count() > 0 && t.consecutiveErrors == 0 && (timeUp || !limits.Endless() && t.count() >= limits.Count)
	switch {
	case t.consecutiveErrors > limits.ConsecutiveErrors:
		return ending{result.PhaseError, reasonErrorLimit, m.explain(latest, t.consecutiveErrors, "errors in a row", "consecutiveErrorLimit", limits.ConsecutiveErrors)}, true
	case t.inconclusive > limits.Inconclusive:
		return ending{result.PhaseInconclusive, reasonInconclusiveLimit, m.explain(latest, t.inconclusive, "inconclusive", "inconclusiveLimit", limits.Inconclusive)}, true
	case limits.Failures >= 0 && t.failed > limits.Failures:
		return ending{result.PhaseFailed, reasonFailureLimit, m.explain(latest, t.failed, "failures", "failureLimit", limits.Failures)}, true
	case limits.ConsecutiveSuccesses > 0 && t.consecutiveSuccesses >= limits.ConsecutiveSuccesses:
		return passed(t), true
	case !complete:
		return ending{}, false
	case limits.ConsecutiveSuccesses == 0:
		return passed(t), true
	}
	message := fmt.Sprintf("its %d measurements did not reach consecutiveSuccessLimit %d", t.count(), limits.ConsecutiveSuccesses)
	if limits.Failures < 0 {
		return ending{result.PhaseFailed, reasonSuccessLimit, message}, true
	}
	return ending{result.PhaseInconclusive, reasonSuccessLimit, message}, true
}

func passed(t tally) ending {
	if t.waived > 0 {
		return ending{result.PhaseSuccessful, reasonNoData, fmt.Sprintf("no data in %d of %d measurements, which --on-no-data=pass accepts", t.waived, t.count())}
	}
	return ending{phase: result.PhaseSuccessful}
}

// interim is the message of a metric that goes on after this measurement.
func interim(latest result.Measurement) string {
	if latest.Phase != result.PhaseError {
		return ""
	}
	return fmt.Sprintf("%s (next try in %s)", latest.Message, errorRetry)
}

func stoppedEarly() ending {
	return ending{result.PhaseInconclusive, reasonStopped, "stopped before it had a verdict"}
}

// noData is the end of a metric whose last measurement had nothing to judge.
func (m MetricTerms) noData(policy string, latest result.Measurement) ending {
	message := "no data: the query returned " + describeNothing(latest.Value)
	if m.Query != "" {
		message += ": " + oneLine(m.Query)
	}
	phase := map[string]result.Phase{noDataPass: result.PhaseSuccessful, noDataFail: result.PhaseFailed}[policy]
	return ending{cmp.Or(phase, result.PhaseInconclusive), reasonNoData, message}
}

func describeNothing(value string) string {
	if strings.Contains(strings.ToLower(value), "nan") {
		return "NaN"
	}
	return "nothing"
}

// explain says what was wrong with the measurement that broke a limit, and which limit unless it was zero.
func (m MetricTerms) explain(latest result.Measurement, count int, what, field string, limit int) string {
	if limit == 0 {
		return m.fault(latest)
	}
	return fmt.Sprintf("%s (%d %s; %s is %d)", m.fault(latest), count, what, field, limit)
}

func (m MetricTerms) fault(measurement result.Measurement) string {
	value := shorten(oneLine(measurement.Value), longestQuotedValue)
	switch {
	case measurement.Phase == result.PhaseError || m.SuccessCondition == "" && m.FailureCondition == "" || value == "":
		summary, _, _ := strings.Cut(measurement.Message, "\n")
		return cmp.Or(summary, "the provider gave no reason")
	case measurement.Phase == result.PhaseInconclusive:
		return fmt.Sprintf("%s meets neither successCondition `%s` nor failureCondition `%s`", value, oneLine(m.SuccessCondition), oneLine(m.FailureCondition))
	case m.FailureCondition != "":
		return fmt.Sprintf("%s meets failureCondition `%s`", value, oneLine(m.FailureCondition))
	default:
		return fmt.Sprintf("%s does not meet successCondition `%s`", value, oneLine(m.SuccessCondition))
	}
}
