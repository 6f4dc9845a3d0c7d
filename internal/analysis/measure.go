package analysis

import (
	"context"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/analysis/condition"
	"github.com/rollout-gate/rollout-gate/internal/analysis/provider"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// The lengths at which text from a provider or a template is cut.
const (
	maxValueBytes   = 2000
	maxMessageBytes = 500
	maxQueryBytes   = 4000
)

// measure asks the provider once, judges its answer, and leaves no secret in it.
func (p *Plan) measure(ctx context.Context, source provider.Provider, conditions condition.Pair) verdict.Measured {
	var measured verdict.Measured
	measured.StartedAt = timestamp()
	sample, err := source.Measure(ctx)
	measured.FinishedAt = timestamp()
	measured.Phase = sample.Phase
	measured.Causes = sample.Causes
	message := sample.Message
	switch {
	case err != nil || sample.Phase != "":
	case sample.Missing || conditions.NoData(sample.Value):
		measured.Phase = result.PhaseError
		measured.NoData = true
		message = "no data"
	default:
		measured.Phase, err = conditions.Judge(sample.Value)
		// A reply that is not JSON may be a proxy's error page, so it is tried again.
		measured.Permanent = err != nil && condition.IsTypeError(err.Error()) && !sample.NotJSON
	}
	if err != nil {
		measured.Phase = result.PhaseError
		message = err.Error()
	}
	measured.Value = p.showValue(sample.Text)
	measured.Message = p.showMessage(message)
	return measured
}

func timestamp() time.Time { return time.Now().UTC().Truncate(time.Millisecond) }

// redactAndClip masks first, because half of a secret would not be recognized. It keeps only the start, as a
// provider may already have cut a long reply in the middle of a secret.
func (p *Plan) redactAndClip(text string, limit int) string {
	text = strings.ToValidUTF8(p.redactor.Text(text), "\uFFFD")
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

func (p *Plan) showValue(value string) string { return p.redactAndClip(value, maxValueBytes) }

func (p *Plan) showMessage(message string) string {
	return strings.Join(strings.Fields(p.redactAndClip(message, maxMessageBytes)), " ")
}
