package fleet

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	ocm "open-cluster-management.io/api/cluster/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/yamldoc"
)

// strategySettings are those of a strategy, whatever its type.
type strategySettings struct {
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

func settingsOf(strategy ocm.RolloutStrategy) (strategySettings, error) {
	var chosen strategySettings
	switch strategy.Type {
	case ocm.All:
		chosen.RolloutConfig = orZero(strategy.All).RolloutConfig
	case ocm.Progressive:
		chosen.RolloutProgressive = orZero(strategy.Progressive)
	case ocm.ProgressivePerGroup:
		perGroup := orZero(strategy.ProgressivePerGroup)
		chosen.RolloutConfig = perGroup.RolloutConfig
		chosen.MandatoryDecisionGroups = perGroup.MandatoryDecisionGroups
	default:
		return chosen, fmt.Errorf("rolloutStrategy.type must be All, Progressive or ProgressivePerGroup, got %q",
			strategy.Type)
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
func (p *Plan) apply(chosen strategySettings, groups []group) (err error) {
	p.deadline, err = parseDeadline(chosen.ProgressDeadline)
	if err != nil {
		return err
	}
	failures, err := parseCountOrPercent("maxFailures", chosen.MaxFailures)
	if err != nil {
		return err
	}
	concurrency, err := parseCountOrPercent("maxConcurrency", chosen.MaxConcurrency)
	if err != nil {
		return err
	}
	mandatory, err := mandatoryGroups(chosen.MandatoryDecisionGroups.MandatoryDecisionGroups, groups)
	if err != nil {
		return err
	}
	const noEffect = "%s has no effect with the type All, which starts every cluster and tolerates no failure: " +
		"use Progressive or ProgressivePerGroup"
	switch {
	case p.strategy == ocm.All && scaled(failures, p.size) > 0:
		return fmt.Errorf(noEffect, "maxFailures")
	case p.strategy == ocm.All && p.soak > 0:
		return fmt.Errorf(noEffect, "minSuccessTime")
	}
	p.layOut(groups, mandatory, failures, concurrency)
	return nil
}

func (p *Plan) layOut(groups []group, mandatory []bool, failures, concurrency intstr.IntOrString) {
	var later []tier
	optional := 0
	for i, g := range groups {
		members := make([]Member, len(g.Clusters))
		for j, name := range g.Clusters {
			members[j] = Member{Name: name, Group: g.Name}
		}
		if mandatory[i] {
			p.tiers = append(p.tiers, tier{members: members, mandatory: true})
			continue
		}
		optional += len(members)
		switch {
		case p.strategy == ocm.ProgressivePerGroup:
			later = append(later, tier{members: members, maxFailures: scaled(failures, len(members))})
		case later == nil:
			later = []tier{{members: members, maxFailures: scaled(failures, p.size)}}
		default:
			later[0].members = append(later[0].members, members...)
		}
	}
	p.tiers = append(p.tiers, later...)
	p.concurrency = p.size
	limit := scaled(concurrency, cmp.Or(optional, p.size))
	if limit > 0 && concurrency.StrVal != "100%" {
		p.concurrency = limit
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

// parseDeadline takes what Open Cluster Management's schema does, so that a strategy can move between the two:
// the text must start with a whole number and the unit h, m or s.
func parseDeadline(text string) (time.Duration, error) {
	if text == "" || text == "None" {
		return 0, nil
	}
	deadline, err := time.ParseDuration(text)
	unit := strings.TrimLeft(text, "0123456789")
	if err != nil || strings.IndexAny(unit, "hms") != 0 {
		return 0, fmt.Errorf("progressDeadline must be None, or whole numbers with units such as 90s, 20m or 1h30m, "+
			"got %q", text)
	}
	if deadline == 0 {
		return 0, fmt.Errorf("progressDeadline of %s would fail each cluster as it starts: write None for no deadline", text)
	}
	return deadline, nil
}

// checkSoakText checks minSuccessTime first, because the errors of metav1.Duration do not name the field.
func checkSoakText(document yamldoc.Document) error {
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

// parseCountOrPercent also takes a count in quotes.
func parseCountOrPercent(field string, value intstr.IntOrString) (intstr.IntOrString, error) {
	value = intstr.Parse(value.String())
	ofAHundred, err := intstr.GetScaledValueFromIntOrPercent(&value, 100, true)
	if err != nil || ofAHundred < 0 || value.Type == intstr.String && ofAHundred > 100 {
		return value, fmt.Errorf("%s must be a count such as 2, or a whole percentage from 0%% to 100%%, got %q",
			field, value.String())
	}
	return value, nil
}

// scaled rounds a percentage of the total up. The value has passed parseCountOrPercent.
func scaled(value intstr.IntOrString, total int) int {
	count, _ := intstr.GetScaledValueFromIntOrPercent(&value, total, true)
	return count
}
