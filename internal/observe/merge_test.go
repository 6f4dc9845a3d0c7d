package observe

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/labels"
	"pgregory.net/rapid"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

func groupsFor(selectors ...string) (groups []*group) {
	var queries []kube.Query
	for _, selector := range selectors {
		queries = append(queries, kube.Query{Resource: kube.Pods, Labels: selector})
	}
	for _, family := range families(queries) {
		for _, members := range merge(family) {
			groups = append(groups, newGroup(members))
		}
	}
	return groups
}

func numbered(format string, count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprintf(format, i))
	}
	return all
}

func TestSelectorsMergeByTheirKeys(t *testing.T) {
	for want, selectors := range map[string][]string{
		"app=a,tier=x":                                               {"app=a,tier=x", "app=a,tier=x"},
		"app=shop,part in (a,b)":                                     {"app=shop,part=a", "app=shop,part=b"},
		"app in (a,c) | job=b":                                       {"app=a", "job=b", "app in (c)"},
		"app in (a,b),!canary | app=c":                               {"app=a,!canary", "app=b,!canary", "app=c"},
		"name=a,release=a | name=b,release=b":                        {"name=a,release=a", "name=b,release=b"},
		"app= | app=a |  | not a ( selector":                         {"app=", "app=a", "", "not a ( selector"},
		"name in (0,1,2,3,4,5,6,7,8),release in (0,1,2,3,4,5,6,7,8)": numbered("name=%[1]d,release=%[1]d", 9),
	} {
		var merged []string
		for _, g := range groupsFor(selectors...) {
			merged = append(merged, g.query.Labels)
		}
		assert.Equal(t, want, strings.Join(merged, " | "))
	}
}

func TestManySelectorsAreChunkedToFitAURL(t *testing.T) {
	groups := groupsFor(numbered("app.kubernetes.io/name=%063d", 1000)...)
	members := 0
	for _, g := range groups {
		assert.Less(t, len(url.QueryEscape(g.query.Labels)), 7<<10)
		members += len(g.members)
	}
	assert.Equal(t, 1000, members)
	assert.Len(t, groups, 12)
}

func TestMergedSelectorsMatchExactlyWhatTheirMembersDo(t *testing.T) {
	keys := []string{"app", "tier"}
	values := rapid.SampledFrom([]string{"a", "b", "c", ""})
	forms := rapid.SampledFrom([]string{"%s=%s", "%s=%s", "%s!=%s", "%s in (%s)", "%s in (%s,c)"})
	requirement := rapid.Custom(func(t *rapid.T) string {
		return fmt.Sprintf(forms.Draw(t, "form"), rapid.SampledFrom(keys).Draw(t, "key"), values.Draw(t, "value"))
	})
	selector := rapid.Map(rapid.SliceOfN(requirement, 1, 3), func(all []string) string { return strings.Join(all, ",") })
	rapid.Check(t, func(t *rapid.T) {
		selectors := rapid.SliceOfN(selector, 1, 30).Draw(t, "selectors")
		object := &kube.Object{Meta: kube.Meta{Labels: rapid.MapOf(rapid.SampledFrom(keys), values).Draw(t, "labels")}}
		matches := func(text string) bool {
			parsed, err := labels.Parse(text)
			require.NoError(t, err)
			return parsed.Matches(labels.Set(object.Labels))
		}
		for _, g := range groupsFor(selectors...) {
			want := slices.DeleteFunc(slices.Clone(g.members), func(m *member) bool { return !matches(m.query.Labels) })
			require.Equal(t, len(want) > 0, matches(g.query.Labels), g.query.Labels)
			if len(want) > 0 {
				require.Equal(t, want, g.matching(object))
			}
		}
	})
}

func TestARelabeledPodLeavesOneMemberAndJoinsAnother(t *testing.T) {
	pod := func(app string) *kube.Object {
		return &kube.Object{Meta: kube.Meta{Name: "p", Labels: map[string]string{"app": app}}}
	}
	g := groupsFor("app=a", "app=b")[0]
	a := g.members[0]
	b := g.members[1]
	assert.Equal(t, map[*member][]*kube.Object{a: {pod("a")}}, g.split([]*kube.Object{pod("a")}))

	losing, having := g.route(apiserver.Change{Object: pod("b")})
	assert.Equal(t, []*member{a}, losing)
	assert.Equal(t, []*member{b}, having)

	losing, having = g.route(apiserver.Change{Object: pod("b"), Deleted: true})
	assert.Equal(t, []*member{b}, losing)
	assert.Empty(t, having)
}

func TestALogIsClippedToItsEnd(t *testing.T) {
	clipped := clipLog(strings.Repeat(strings.Repeat("é", 1<<16)+"\n", 100) + "last \xff\r\n")
	assert.LessOrEqual(t, len(clipped), maxLogTail)
	assert.True(t, strings.HasSuffix(clipped, "é…\nlast \uFFFD"))
}
