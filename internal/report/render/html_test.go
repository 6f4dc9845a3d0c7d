package render_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func TestAPodsPhasesAreDrawnToScale(t *testing.T) {
	r := sample(t, "crash")
	r.Targets[0].Pods = []result.PodTimeline{{Name: "web-1", Spans: []result.PodSpan{
		{Phase: result.PodScheduling, StartSeconds: -10, Seconds: 0},
		{Phase: result.PodPulling, StartSeconds: -10, Seconds: 10},
		{Phase: result.PodBecomingReady, StartSeconds: 0, Seconds: 30, Unfinished: true},
	}}}
	assert.Equal(t, []string{
		`<rect class="Scheduling" x="0.0%" width="0.4%"`,
		`<rect class="Pulling" x="0.0%" width="25.0%"`,
		`<rect class="BecomingReady unfinished" x="25.0%" width="75.0%"`,
	}, regexp.MustCompile(`<rect .*?width=".*?"`).FindAllString(htmlOf(t, r), -1))
}

func TestAMetricIsDrawnToScale(t *testing.T) {
	heights := regexp.MustCompile(`cy="(.*?)%"`)
	for _, c := range []struct{ values, condition, want string }{
		{"[1] [2] [4]", "", "75.0 50.0 0.0"},
		{"[1] [2]", "result[0] < 4", "75.0 50.0"},
		{"[1] [2]", "result[0] < 4 * x", "50.0 0.0"},
		{"0 0", "", "50.0 50.0"},
		{"1 NaN [] 2", "", "50.0 100.0 100.0 0.0"},
		{"-1.7e308 0 1.7e308", "", "100.0 50.0 0.0"},
		{"ok", "", "100.0"},
	} {
		metric := result.Metric{Name: "m", Phase: result.PhaseFailed, SuccessCondition: c.condition}
		for value := range strings.FieldsSeq(c.values) {
			metric.Measurements = append(metric.Measurements, result.Measurement{Value: value})
		}
		r := sample(t, "analysis")
		r.Analysis.Metrics = []result.Metric{metric}
		var got []string
		for _, match := range heights.FindAllStringSubmatch(htmlOf(t, r), -1) {
			got = append(got, match[1])
		}
		assert.Equal(t, c.want, strings.Join(got, " "), c.values)
	}
}
