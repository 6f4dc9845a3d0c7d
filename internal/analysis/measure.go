package analysis

import (
	"context"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/secret"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// measure asks the provider once, judges its answer, and leaves no secret in it.
func measure(ctx context.Context, metric template.Metric, source provider.Provider, mask *secret.Mask) Measured {
	var measured Measured
	measured.StartedAt = timestamp()
	reading, err := source.Measure(ctx)
	measured.FinishedAt = timestamp()
	measured.Phase = reading.Phase
	switch {
	case err != nil || reading.Phase != "":
	case reading.Missing || metric.Conditions.NoData(reading.Value):
		measured.Phase, measured.NoData, reading.Message = result.PhaseError, true, "no data"
	default:
		measured.Phase, err = metric.Conditions.Judge(reading.Value)
	}
	measured.Value = shorten(mask.Text(reading.Text), longestValue)
	measured.Message = shortenLog(mask.Text(reading.Message))
	if err != nil {
		measured.Phase, measured.Message = result.PhaseError, shorten(oneLine(mask.Text(err.Error())), longestError)
	}
	return measured
}

func timestamp() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }
