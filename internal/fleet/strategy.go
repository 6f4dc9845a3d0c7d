package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	ocm "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/manifest"
)

// settings are those of a strategy, whatever its type.
type settings struct {
	ocm.RolloutProgressive
	// path is where they stand in the file.
	path string
}

func newPlan(groups []group, strategy ocm.RolloutStrategy) (*Plan, error) {
	groupOf, err := checkGroups(groups)
	if err != nil {
		return nil, err
	}
	strategy.Type = cmp.Or(strategy.Type, ocm.All)
	chosen, err := settingsOf(strategy)
	if err != nil {
		return nil, err
	}
	plan := &Plan{strategy: strategy.Type, size: len(groupOf), groupOf: groupOf, soak: chosen.MinSuccessTime.Duration}
	if err := plan.apply(chosen, groups); err != nil {
		return nil, fmt.Errorf("%s.%w", chosen.path, err)
	}
	return plan, nil
}

func settingsOf(strategy ocm.RolloutStrategy) (settings, error) {
	var chosen settings
	switch strategy.Type {
	case ocm.All:
		chosen.RolloutConfig = orZero(strategy.All).RolloutConfig
	case ocm.Progressive:
		chosen.RolloutProgressive = orZero(strategy.Progressive)
	case ocm.ProgressivePerGroup:
		perGroup := orZero(strategy.ProgressivePerGroup)
		chosen.RolloutConfig, chosen.MandatoryDecisionGroups = perGroup.RolloutConfig, perGroup.MandatoryDecisionGroups
	default:
		return chosen, fmt.Errorf("rolloutStrategy.type must be All, Progressive or ProgressivePerGroup, got %q", strategy.Type)
	}
	chosen.path = settingsPath(strategy.Type)
	for _, section := range []struct {
		owner ocm.RolloutType
		given bool
	}{
		{ocm.All, strategy.All != nil},
		{ocm.Progressive, strategy.Progressive != nil},
		{ocm.ProgressivePerGroup, strategy.ProgressivePerGroup != nil},
	} {
		if section.given && section.owner != strategy.Type {
			return chosen, fmt.Errorf("%s is set, but the type is %s: set rolloutStrategy.type to %s, or move the settings to %s",
				settingsPath(section.owner), strategy.Type, section.owner, chosen.path)
		}
	}
	return chosen, nil
}

func orZero[T any](value *T) T {
	return *cmp.Or(value, new(T))
}

func settingsPath(strategy ocm.RolloutType) string {
	return "rolloutStrategy." + strings.ToLower(string(strategy[:1])) + string(strategy[1:])
}

// apply fills in the plan. Its errors begin with the name of the setting.
func (p *Plan) apply(chosen settings, groups []group) (err error) {
	if p.deadline, err = parseDeadline(chosen.ProgressDeadline); err != nil {
		return err
	}
	failures, err := parseShare("maxFailures", chosen.MaxFailures)
	if err != nil {
		return err
	}
	concurrency, err := parseShare("maxConcurrency", chosen.MaxConcurrency)
	if err != nil {
		return err
	}
	mandatory, err := mandatoryGroups(chosen.MandatoryDecisionGroups.MandatoryDecisionGroups, groups)
	if err != nil {
		return err
	}
	const noEffect = "%s has no effect with the type All, which starts every cluster and tolerates no failure: use Progressive or ProgressivePerGroup"
	switch {
	case p.strategy == ocm.All && failures.amount > 0:
		return fmt.Errorf(noEffect, "maxFailures")
	case p.strategy == ocm.All && p.soak > 0:
		return fmt.Errorf(noEffect, "minSuccessTime")
	}
	p.layOut(groups, mandatory, failures, concurrency)
	return nil
}

func (p *Plan) layOut(groups []group, mandatory []bool, failures, concurrency share) {
	var later []stage
	optional := 0
	for i, g := range groups {
		members := make([]Member, len(g.Clusters))
		for j, name := range g.Clusters {
			members[j] = Member{Name: name, Group: g.Name}
		}
		if mandatory[i] {
			p.stages = append(p.stages, stage{members: members, mandatory: true})
			continue
		}
		optional += len(members)
		switch {
		case p.strategy == ocm.ProgressivePerGroup:
			later = append(later, stage{members: members, maxFailures: failures.of(len(members))})
		case later == nil:
			later = []stage{{members: members, maxFailures: failures.of(p.size)}}
		default:
			later[0].members = append(later[0].members, members...)
		}
	}
	p.stages = append(p.stages, later...)
	p.concurrency = p.size
	if concurrency.amount > 0 && concurrency != everyCluster {
		p.concurrency = concurrency.of(cmp.Or(optional, p.size))
	}
}

// mandatoryGroups says of each group whether it is mandatory.
func mandatoryGroups(wanted []ocm.MandatoryDecisionGroup, groups []group) ([]bool, error) {
	mandatory := make([]bool, len(groups))
	named := map[string]bool{}
	for _, g := range groups {
		named[g.Name] = false
	}
	for i, want := range wanted {
		_, exists := named[want.GroupName]
		switch {
		case exists:
			named[want.GroupName] = true
		case want.GroupName != "":
			return nil, fmt.Errorf("mandatoryDecisionGroups[%d]: the plan has no group named %q", i, want.GroupName)
		case want.GroupIndex < 0 || int(want.GroupIndex) >= len(groups):
			return nil, fmt.Errorf("mandatoryDecisionGroups[%d]: the plan has no group with index %d; its groups count from 0 to %d",
				i, want.GroupIndex, len(groups)-1)
		default:
			mandatory[want.GroupIndex] = true
		}
	}
	for i, g := range groups {
		mandatory[i] = mandatory[i] || named[g.Name]
	}
	return mandatory, nil
}

// deadlineStart is what Open Cluster Management asks of a progressDeadline, so that a strategy can move between the two.
var deadlineStart = regexp.MustCompile(`^[0-9]+[hms]`)

func parseDeadline(text string) (time.Duration, error) {
	if text == "" || text == "None" {
		return 0, nil
	}
	deadline, err := time.ParseDuration(text)
	if err != nil || !deadlineStart.MatchString(text) {
		return 0, fmt.Errorf("progressDeadline must be None, or whole numbers with units such as 90s, 20m or 1h30m, got %q", text)
	}
	if deadline == 0 {
		return 0, fmt.Errorf("progressDeadline of %s would fail each cluster as it starts: write None for no deadline", text)
	}
	return deadline, nil
}

// checkSoakText looks at minSuccessTime ahead of its own decoder, whose errors do not name the field.
func checkSoakText(document manifest.Document) error {
	type section struct {
		Soak json.RawMessage `json:"minSuccessTime"`
	}
	var file struct {
		Strategy struct{ All, Progressive, ProgressivePerGroup section } `json:"rolloutStrategy"`
	}
	// Strict decoding reports a document of another shape.
	_ = json.Unmarshal(document.JSON, &file)
	for _, s := range []section{file.Strategy.All, file.Strategy.Progressive, file.Strategy.ProgressivePerGroup} {
		if s.Soak == nil {
			continue
		}
		text, _ := strconv.Unquote(string(s.Soak))
		if soak, err := time.ParseDuration(text); err != nil || soak < 0 {
			return fmt.Errorf("minSuccessTime must be a duration with a unit, such as 0s, 5m or 1h30m, got %s", s.Soak)
		}
	}
	return nil
}

// share is a count or a percentage of some clusters.
type share struct {
	amount  int
	percent bool
}

var everyCluster = share{100, true}

func parseShare(field string, value intstr.IntOrString) (share, error) {
	digits, percent := strings.CutSuffix(value.String(), "%")
	amount, err := strconv.Atoi(digits)
	if err != nil || amount < 0 || percent && amount > 100 {
		return share{}, fmt.Errorf("%s must be a count such as 2, or a whole percentage from 0%% to 100%%, got %q", field, value.String())
	}
	return share{amount, percent}, nil
}

// of rounds a percentage up.
func (s share) of(total int) int {
	if s.percent {
		return (total*s.amount + 99) / 100
	}
	return s.amount
}
