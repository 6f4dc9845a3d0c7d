package gate_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAReplayHasTheLimitsOfFilesAndAnnotations(t *testing.T) {
	for name, c := range map[string]struct {
		annotations string
		after       time.Duration
		source      string
	}{
		"a file":        {"{}", 20 * time.Minute, "org.yaml"},
		"an annotation": {"{rollout-gate/progress-deadline: 2m}", 2 * time.Minute, "the annotation rollout-gate/progress-deadline"},
	} {
		play(t, name, func(t *testing.T, s *scenario) {
			s.options.Policy.DefaultProgressDeadline = 20 * time.Minute
			s.options.Policy.DeadlineSource = "org.yaml"
			s.put("statefulsets", strings.Replace(set{generation: 2}.String(), "labels:", "annotations: "+c.annotations+", labels:", 1))
			r := s.start().ends(result.DeadlineExceeded, c.after)
			assert.Contains(t, r.Message, "the deadline set by "+c.source)
			assert.Equal(t, c.source, r.Targets[0].ProgressDeadlineSource)
		})
	}
}
