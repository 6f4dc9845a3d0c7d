package render

import (
	"fmt"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	chartWidth      = 20
	maxMeasurements = 10
	maxValue        = 120
)

// listedMeasurement is a measurement in a table.
type listedMeasurement struct {
	result.Measurement
	// deciding marks the one that kept the metric from passing.
	deciding bool
}

// listedMeasurements are the latest ones, and the deciding one however old it is.
func listedMeasurements(metric *result.Metric) []listedMeasurement {
	deciding := words.Deciding(metric)
	var listed []listedMeasurement
	for i, measurement := range metric.Measurements {
		if i >= len(metric.Measurements)-maxMeasurements || i == deciding {
			listed = append(listed, listedMeasurement{Measurement: measurement, deciding: i == deciding})
		}
	}
	return listed
}

// clock is the time of day in UTC, or nothing for a time that is not known.
func clock(at time.Time) string {
	if at.IsZero() {
		return ""
	}
	return at.UTC().Format(time.TimeOnly)
}

// decision names the measurement that kept a metric from passing, if one did.
func decision(metric *result.Metric) string {
	i := words.Deciding(metric)
	if i < 0 {
		return ""
	}
	deciding := metric.Measurements[i]
	return fmt.Sprintf("decided by the measurement%s: %s", prefixed(" at ", clock(deciding.StartedAt)),
		phrase.Join(", ", strings.TrimSpace(deciding.Value), string(deciding.Phase), deciding.Message))
}
