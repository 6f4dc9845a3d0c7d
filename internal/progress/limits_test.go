package progress_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func annotated(flag, value string) edit {
	return func(s *progress.Snapshot) { s.Annotations = map[string]string{"rollout-gate/" + flag: value} }
}

func ownDeadline(length, margin time.Duration) edit {
	return func(s *progress.Snapshot) {
		s.Deadline = length + margin
		s.DeadlineMargin = margin
	}
}

func withSettingsFile(p *progress.Policy) {
	p.DefaultProgressDeadline = 20 * minute
	p.DeadlineSource = "org.yaml"
}

func TestAMissedDeadlineIsTheStrongestAndNamesItsSource(t *testing.T) {
	flag := func(p *progress.Policy) {
		p.ProgressDeadline = minute
		p.DeadlineSource = "--progress-deadline"
	}
	nothing := func(*progress.Policy) {}
	both := []edit{annotated("progress-deadline", "120"), ownDeadline(3*minute, 0)}
	for name, c := range map[string]struct {
		policy   func(*progress.Policy)
		workload []edit
		want     time.Duration
		message  string
	}{
		"flag":                    {flag, both, minute, "1m, the deadline set by --progress-deadline"},
		"annotation":              {withSettingsFile, both, 2 * minute, "the annotation rollout-gate/progress-deadline"},
		"own field":               {withSettingsFile, both[1:], 3 * minute, "3m, the deadline set by the workload"},
		"file":                    {withSettingsFile, nil, 20 * minute, "20m, the deadline set by org.yaml"},
		"file over the API's 600": {withSettingsFile, []edit{ownDeadline(10*minute, 0)}, 20 * minute, "org.yaml"},
		"file with a margin":      {withSettingsFile, []edit{ownDeadline(10*minute, minute)}, 21 * minute, "org.yaml"},
		"default":                 {nothing, []edit{ownDeadline(10*minute, 0)}, 10 * minute, "10m, the default deadline"},
	} {
		t.Run(name, func(t *testing.T) {
			ended := begin(t, c.policy).at(0, rolling(1, 0, c.workload...)).endsAt(c.want, result.DeadlineExceeded)
			assert.Contains(t, ended.status.Message, c.message)
		})
	}
}

func TestALongerDeadlineFromAFileOutlastsTheControllers(t *testing.T) {
	usual := ownDeadline(10*minute, 0)
	begin(t, withSettingsFile).at(0, rolling(1, 0, usual)).at(10*minute+second, rolling(1, 0, usual, timedOut)).goesOn().
		endsAt(20*minute, result.DeadlineExceeded)
}

func TestAnAnnotationYieldsOnlyToAnEnforcedLimit(t *testing.T) {
	queued := rolling(0, 0, in(progress.Queued), annotated("queue-timeout", "5m"))
	begin(t).at(0, queued).endsAt(5*minute, result.TimedOut)
	begin(t, func(p *progress.Policy) { p.Enforced = []string{"queue-timeout"} }).at(0, queued).endsAt(time.Hour, result.TimedOut)
	begin(t).at(0, queued).at(minute, rolling(0, 0, in(progress.Queued))).endsAt(time.Hour, result.TimedOut)
}

func TestAnUnusableAnnotationIsIgnoredWithAWarning(t *testing.T) {
	for _, c := range []struct{ flag, value, warning string }{
		{"progress-deadlin", "1m", "did you mean rollout-gate/progress-deadline?"},
		{"progress-deadline", "soon", "must be a duration"},
		{"progress-deadline", "0", "must be more than zero"},
		{"min-available", "1", "all that a workload can set"},
	} {
		begin(t).at(0, rolling(1, 0, annotated(c.flag, c.value))).warns(c.warning).endsAt(10*minute, result.DeadlineExceeded)
	}
}
