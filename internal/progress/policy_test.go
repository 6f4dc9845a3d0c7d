package progress_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

func TestValidateNamesTheFlag(t *testing.T) {
	for _, c := range []struct {
		flag  string
		spoil func(*progress.Policy)
	}{
		{"--progress-deadline", func(p *progress.Policy) { p.ProgressDeadline = -1 }},
		{"--stable-for", stableFor(-1)},
		{"--on-pause", func(p *progress.Policy) { p.OnPause = "skip" }},
		{"--on-superseded", func(p *progress.Policy) { p.OnSuperseded = "" }},
		{"--after-revision", func(p *progress.Policy) {
			p.Revision = "2"
			p.AfterRevision = "1"
		}},
		{"--expect-image", func(p *progress.Policy) { p.ExpectImages = []string{"shop/web:"} }},
		{"--min-available", minAvailable("0")},
		{"--min-available", minAvailable("101%")},
		{"--min-available", minAvailable("half")},
	} {
		policy := progress.DefaultPolicy()
		c.spoil(&policy)
		assert.ErrorContains(t, policy.Validate(), c.flag)
	}
}
