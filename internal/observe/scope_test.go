package observe

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func podQueries(selectors ...string) (queries []kube.Query) {
	for _, selector := range selectors {
		queries = append(queries, kube.Query{Resource: kube.Pods, Labels: selector})
	}
	return queries
}

func TestAScopeIsAsNarrowAsItsMembersAllow(t *testing.T) {
	var many []string
	for i := range maxListedValues + 1 {
		many = append(many, fmt.Sprint("app=a", i))
	}
	for want, selectors := range map[string][]string{
		"app=a,tier=x":  {"app=a,tier=x"},
		"part in (a,b)": {"app=shop,part=a", "app=shop,part=b"},
		"":              {"app=a", "job=b"},
		"app":           many,
	} {
		assert.Equal(t, want, newScope(podQueries(selectors...)).query.Labels)
	}
}

func TestAPodThatIsRelabelledLeavesOneMemberAndJoinsAnother(t *testing.T) {
	pod := func(app string) *kube.Object {
		return &kube.Object{Meta: kube.Meta{Name: "p", Labels: map[string]string{"app": app}}}
	}
	describe := func(events []kube.Observation) (all []string) {
		for _, event := range events {
			all = append(all, fmt.Sprint(event.Type, " ", event.Query.Labels, " ", len(event.Objects)))
		}
		return all
	}
	s := newScope(podQueries("app=a", "app=b"))
	assert.Equal(t, []string{"loaded app=a 1", "loaded app=b 0"}, describe(s.split(kube.Observation{Type: kube.Loaded, Objects: []*kube.Object{pod("a")}})))
	assert.Equal(t, []string{"deleted app=a 1", "changed app=b 1"}, describe(s.route(apiserver.Change{Object: pod("b")})))
	assert.Equal(t, []string{"deleted app=b 1"}, describe(s.route(apiserver.Change{Object: pod("b"), Deleted: true})))
}

func TestALogIsClippedToItsEnd(t *testing.T) {
	clipped := clipLog(strings.Repeat(strings.Repeat("é", 1<<16)+"\n", 100) + "last \xff\r\n")
	assert.LessOrEqual(t, len(clipped), maxLogTail)
	assert.True(t, strings.HasSuffix(clipped, "é…\nlast \uFFFD"))
}
