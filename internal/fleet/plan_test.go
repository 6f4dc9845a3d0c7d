package fleet

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

func documents(name, text string) []yamldoc.Document {
	var all []yamldoc.Document
	_ = yamldoc.Visit(name, strings.NewReader(text), func(document yamldoc.Document) error {
		all = append(all, document)
		return nil
	})
	return all
}

func document(t testing.TB, name, text string) yamldoc.Document {
	t.Helper()
	all := documents(name, text)
	require.Len(t, all, 1)
	return all[0]
}

// planText writes a plan whose clusters are letters. In the layout, "/" separates groups and "*" marks a mandatory one.
func planText(strategy, layout, settings string) string {
	var groups, mandatory []string
	for i, letters := range strings.Split(layout, "/") {
		letters, isMandatory := strings.CutSuffix(letters, "*")
		groups = append(groups, fmt.Sprintf("{name: g%d, clusters: [%s]}", i, strings.Join(strings.Split(letters, ""), ", ")))
		if isMandatory {
			mandatory = append(mandatory, fmt.Sprintf("{groupName: g%d}", i))
		}
	}
	if mandatory != nil {
		settings = fmt.Sprintf("mandatoryDecisionGroups: [%s], %s", strings.Join(mandatory, ", "), settings)
	}
	return fmt.Sprintf("groups: [%s]\nrolloutStrategy: {type: %s, %s: {%s}}\n",
		strings.Join(groups, ", "), strategy, strings.ToLower(strategy[:1])+strategy[1:], settings)
}

func planOf(t testing.TB, text string) *Plan {
	t.Helper()
	plan, err := parsePlan(document(t, "fleet.yaml", text))
	require.NoError(t, err)
	return plan
}

const (
	all         = "All"
	progressive = "Progressive"
	perGroup    = "ProgressivePerGroup"
)

func TestVersion1PlanShowsItsWaves(t *testing.T) {
	plan, err := LoadPlan("testdata/plan-v1.yaml")
	require.NoError(t, err)
	require.Equal(t, `Progressive: 6 clusters in 4 waves
  Wave 1  canary: eu-1  (mandatory)
  Wave 2  europe: eu-2, eu-3
  Wave 3  europe: eu-4; america: us-2
  Wave 4  america: us-1
At most 2 clusters at once; each that ends makes room for the next.
The plan tolerates 1 failure.
Each cluster has 1h to succeed.
Each cluster soaks for 5m after it succeeds.
`, plan.String())
}

func TestWaves(t *testing.T) {
	const groups = "groups: [{name: p, clusters: [a]}, {name: q, clusters: [b]}, {name: p, clusters: [c]}]\n"
	const mandatory = groups + "rolloutStrategy: {type: Progressive, progressive: {mandatoryDecisionGroups: %s}}"
	for name, c := range map[string]struct{ plan, want string }{
		"no strategy is All":                    {groups, "abc"},
		"a type needs no settings":              {groups + "rolloutStrategy: {type: ProgressivePerGroup}", "a b c"},
		"All takes the API server's defaults":   {planText(all, "ab", `maxFailures: 0, minSuccessTime: "0", progressDeadline: None`), "ab"},
		"a name matches several groups":         {fmt.Sprintf(mandatory, "[{groupName: p}]"), "a c b"},
		"a name wins over an index":             {fmt.Sprintf(mandatory, "[{groupName: q, groupIndex: 2}]"), "b ac"},
		"mandatory groups keep the plan order":  {fmt.Sprintf(mandatory, "[{groupIndex: 2}, {groupIndex: 1}]"), "b c a"},
		"clusters keep the plan order":          {planText(progressive, "db/ca", "maxConcurrency: 1"), "d b c a"},
		"a percentage leaves out the mandatory": {planText(progressive, "ab*/cdef", "maxConcurrency: 50%"), "ab cd ef"},
		"a count binds the mandatory too":       {planText(progressive, "ab*/c", `maxConcurrency: "1"`), "a b c"},
		"100% is no limit":                      {planText(progressive, "ab*/c", "maxConcurrency: 100%"), "ab c"},
		"0% is no limit":                        {planText(progressive, "abc", "maxConcurrency: 0%"), "abc"},
		"a percentage with all mandatory":       {planText(progressive, "abcd*", "maxConcurrency: 50%"), "ab cd"},
	} {
		t.Run(name, func(t *testing.T) {
			var waves []string
			for _, wave := range planOf(t, c.plan).waves() {
				waves = append(waves, strings.Join(namesOf(wave.members), ""))
			}
			require.Equal(t, c.want, strings.Join(waves, " "))
		})
	}
}

func TestFailurePercentagesRoundUp(t *testing.T) {
	require.Equal(t, 2, planOf(t, planText(progressive, "a*/bcde", "maxFailures: 25%")).tiers[1].maxFailures, "of all clusters")
	tiers := planOf(t, planText(perGroup, "ab/cdefg", "maxFailures: 25%")).tiers
	require.Equal(t, []int{1, 2}, []int{tiers[0].maxFailures, tiers[1].maxFailures}, "of each group")
}

func TestDeadlines(t *testing.T) {
	for text, want := range map[string]time.Duration{"None": 0, `""`: 0, "1h30m": 90 * time.Minute, "500ms": time.Second / 2} {
		require.Equal(t, want, planOf(t, planText(all, "a", "progressDeadline: "+text)).deadline, text)
	}
}

var badPlans = func() map[string]string {
	const one = "groups: [{name: g, clusters: [a]}]\n"
	with := func(settings string) string { return planText(progressive, "a", settings) }
	return map[string]string{
		"groups: []":                 "the plan has no groups",
		"- a":                        "the document must be a mapping",
		one + "version: 2\nwaves: 1": "the file has version 2, and this rollout-gate reads version 1",
		one + "strategy: {}":         `unknown field "strategy"`,

		"groups: [{name: g}]":                                         `group "g" has no clusters`,
		"groups: [{clusters: [a]}]":                                   "groups[0].name is empty",
		`groups: [{name: g, clusters: [a, ""]}]`:                      "groups[0].clusters[1] is empty",
		`groups: [{name: "\e[2J", clusters: [a]}]`:                    "groups[0].name holds a control character",
		"groups: [{name: g, clusters: [no]}]":                         "put it in quotes",
		"groups: [{name: " + strings.Repeat("g", 254) + "}]":          "longer than the limit of 253 bytes",
		planText(all, "ab/ca", ""):                                    `cluster "a" is listed twice: in group "g0", and again in group "g1"`,
		one + "rolloutStrategy: {type: progressive}":                  `type must be All, Progressive or ProgressivePerGroup, got "progressive"`,
		one + "rolloutStrategy: {progressive: {}}":                    "rolloutStrategy.progressive is set, but the type is All",
		one + "rolloutStrategy: {type: ProgressivePerGroup, all: {}}": "move the settings to rolloutStrategy.progressivePerGroup",
		planText(perGroup, "a", "maxConcurrency: 1"):                  `unknown field "rolloutStrategy.progressivePerGroup.maxConcurrency"`,
		planText(all, "a", "maxFailures: 1"):                          "rolloutStrategy.all.maxFailures has no effect",
		planText(all, "a", "minSuccessTime: 1m"):                      "rolloutStrategy.all.minSuccessTime has no effect",
		with("mandatoryDecisionGroups: [{groupName: canary}]"):        `mandatoryDecisionGroups[0]: the plan has no group named "canary"`,
		with("mandatoryDecisionGroups: [{groupIndex: 1}]"):            "no group with index 1",
		with("mandatoryDecisionGroups: [{groupIndex: -1}]"):           "no group with index -1",
		with("timeout: 5m"):                                           `unknown field "rolloutStrategy.progressive.timeout"`,
		with("progressDeadline: 1.5h"):                                "rolloutStrategy.progressive.progressDeadline must be None, or whole numbers",
		with(`progressDeadline: "90"`):                                "progressDeadline must be None",
		with("progressDeadline: 5min"):                                "progressDeadline must be None",
		with("progressDeadline: 0s"):                                  "write None for no deadline",
		with("minSuccessTime: 300"):                                   "minSuccessTime must be a duration with a unit, such as 0s, 5m or 1h30m, got 300",
		with("minSuccessTime: -5m"):                                   "minSuccessTime must be a duration",
		with("minSuccessTime: 5 minutes"):                             "minSuccessTime must be a duration",
		with("maxFailures: -1"):                                       "maxFailures must be a count",
		with("maxFailures: 1.5"):                                      "maxFailures must be a whole number",
		with("maxFailures: 12.5%"):                                    "maxFailures must be a count",
		with("maxConcurrency: 101%"):                                  `maxConcurrency must be a count such as 2, or a whole percentage from 0% to 100%, got "101%"`,
	}
}()

func TestBadPlansNameTheFileAndTheCause(t *testing.T) {
	for text, want := range badPlans {
		_, err := parsePlan(document(t, "fleet.yaml", text))
		require.ErrorContains(t, err, want, text)
		require.ErrorContains(t, err, "fleet.yaml")
	}
}

func numbered(prefix string, n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprint(prefix, i)
	}
	return names
}

func TestPlanBeyondTheLimitIsRefused(t *testing.T) {
	groupOf, err := checkGroups([]group{{"a", numbered("a", MaxClusters)}})
	require.NoError(t, err)
	require.Len(t, groupOf, MaxClusters)
	_, err = checkGroups([]group{{"a", numbered("a", MaxClusters)}, {"b", []string{"b"}}})
	require.EqualError(t, err, "the plan has more than the limit of 50000 clusters")
}

func FuzzPlan(f *testing.F) {
	f.Add(planText(progressive, "a*/bc/d", "maxConcurrency: 50%, maxFailures: 1, minSuccessTime: 1m, progressDeadline: 1h"))
	for text := range badPlans {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		for _, document := range documents("fleet.yaml", text) {
			plan, err := parsePlan(document)
			if err != nil {
				require.ErrorContains(t, err, "fleet.yaml")
				continue
			}
			require.Len(t, slices.Collect(plan.members()), plan.size)
			require.Equal(t, plan.waves()[0].members, plan.Decide(nil, noon).Start)
		}
	})
}
