package compare

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/analysis/traffic"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
)

func selected(pods traffic.Pods, names string) string {
	matches := func(pattern, name string) bool { return regexp.MustCompile("^(?:" + pattern + ")$").MatchString(name) }
	var kept []string
	for name := range strings.FieldsSeq(names) {
		if matches(pods.Match, name) && !matches(pods.Except, name) {
			kept = append(kept, name)
		}
	}
	return strings.Join(kept, " ")
}

func TestSidesSelectTheirPodsAndNoOthers(t *testing.T) {
	const names = "web-7c9f8-aaaaa web-5d4b6-bbbbb web-66666-ccccc web-api-7c9f8-ddddd web-0 web-1 web-10 web-db-0 a.b-xxxxx aXb-yyyyy"
	current := verdict.Version{Hash: "7c9f8", ReplicaSet: "web-7c9f8"}
	pods := func(names ...string) verdict.Version { return verdict.Version{Pods: names} }
	for name, c := range map[string]struct {
		workload     verdict.Workload
		newer, older string
		reused       bool
	}{
		"the revision that served": {
			verdict.Workload{New: current, Old: verdict.Version{ReplicaSet: "web-5d4b6"}, OldServed: true}, "web-7c9f8-aaaaa", "web-5d4b6-bbbbb", false,
		},
		"any earlier revision":  {verdict.Workload{New: current}, "web-7c9f8-aaaaa", "web-5d4b6-bbbbb web-66666-ccccc", false},
		"a StatefulSet":         {verdict.Workload{New: pods("web-0", "web-1")}, "web-0 web-1 web-10", "web-0 web-1 web-10", true},
		"a partition":           {verdict.Workload{New: pods("web-1"), Old: pods("web-0")}, "web-1", "web-0", true},
		"a name with a dot":     {verdict.Workload{New: pods("a.b-zzzzz")}, "a.b-xxxxx", "a.b-xxxxx", true},
		"no pods select no pod": {verdict.Workload{}, "", "", true},
	} {
		sides := Of(c.workload)
		assert.Equal(t, c.newer, selected(sides.New, names), name)
		assert.Equal(t, c.older, selected(sides.Old, names), name)
		assert.Equal(t, c.reused, sides.Reused, name)
	}
}

func TestPatternsStaySmallFor5000Pods(t *testing.T) {
	var names []string
	for i := range 5000 {
		names = append(names, fmt.Sprintf("agent-%05d", i))
	}
	assert.Equal(t, "agent-[a-z0-9]{5}", Of(verdict.Workload{New: verdict.Version{Pods: names}}).New.Match)
	halfway := Of(verdict.Workload{New: verdict.Version{Pods: names[:2500]}, Old: verdict.Version{Pods: names[2500:]}})
	assert.Less(t, len(halfway.New.Match), 700)
	assert.Less(t, len(halfway.Old.Match), 700)
}
