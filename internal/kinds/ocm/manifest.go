package ocm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	workv1 "open-cluster-management.io/api/work/v1"

	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// conditionReady is a condition that a rule may define for a custom resource.
const conditionReady = "Ready"

// jobRule is the rule to write for a Job. A Complete rule would stop the agent from applying any later edit.
const jobRule = `{condition: Progressing, type: CEL, celExpressions: ["!has(object.status.completionTime)"]}`

// podRule is the same for a Pod that runs to an end.
const podRule = `{condition: Progressing, type: CEL, celExpressions: ["object.status.phase != 'Succeeded'"]}`

type manifestStatus struct {
	ResourceMeta   workv1.ManifestResourceMeta `json:"resourceMeta"`
	StatusFeedback workv1.StatusFeedbackResult `json:"statusFeedback"`
	Conditions     workload.Conditions         `json:"conditions"`
}

// appliedManifest is a manifest with what the agent reports about it.
type appliedManifest struct {
	manifest
	manifestConfig
	feedback []workv1.FeedbackValue
	// conditions leaves out those of an earlier generation.
	conditions workload.Conditions
	// edited says that the work is past its first generation.
	edited bool
}

func (m appliedManifest) explain(c workload.Condition) string { return m.String() + ": " + c.Text() }

// brokenRule returns the condition of a rule that could not be evaluated, or the zero value. The agent reports
// most of these as false, which for Progressing and Degraded looks like good news:
// https://github.com/open-cluster-management-io/ocm/blob/00f84c32b/pkg/work/spoke/conditions/reader.go
func (m appliedManifest) brokenRule() workload.Condition {
	reasons := []string{workv1.ConditionRuleExpressionError, workv1.ConditionRuleInvalid, workv1.ConditionRuleInternalError}
	return workload.Find(m.conditions, func(c workload.Condition) bool { return slices.Contains(reasons, c.Reason) })
}

// unmet returns a condition that says that the manifest is not done, or the zero value.
func (m appliedManifest) unmet() workload.Condition {
	return workload.Find(m.conditions, func(c workload.Condition) bool {
		switch c.Type {
		case workv1.ManifestProgressing, workv1.ManifestDegraded:
			return !c.IsFalse()
		case workv1.ManifestAvailable, workv1.ManifestComplete, conditionReady:
			return !c.IsTrue()
		}
		return false
	})
}

// evidence returns the condition that says whether a workload has rolled out, or the zero value.
func (m appliedManifest) evidence() workload.Condition {
	all := m.conditions
	return cmp.Or(all.Get(workv1.ManifestProgressing), all.Get(workv1.ManifestComplete), all.Get(conditionReady))
}

// evaluated reports whether the agent has run the manifest's rules on this generation.
func (m appliedManifest) evaluated() bool {
	lacksCondition := func(rule workv1.ConditionRule) bool {
		// A well-known rule gives no condition on a kind that it does not know.
		return rule.Type != workv1.WellKnownConditionsType && !m.conditions.Get(rule.Condition).Exists()
	}
	return m.conditions.Get(workv1.ManifestAvailable).Exists() && !slices.ContainsFunc(m.rules, lacksCondition)
}

// sinceApplied is how long after the agent applied this generation a condition took its status. Both times are
// by the agent's clock, in whole seconds. It reports false if either is missing.
func (m appliedManifest) sinceApplied(c workload.Condition) (time.Duration, bool) {
	applied := m.conditions.Get(workv1.ManifestApplied)
	appliedAt, appliedErr := time.Parse(time.RFC3339, applied.LastTransitionTime)
	changedAt, changedErr := time.Parse(time.RFC3339, c.LastTransitionTime)
	// The agent dates Applied anew only if it names a generation. See MergeStatusConditions:
	// https://github.com/open-cluster-management-io/ocm/blob/00f84c32b/pkg/work/helper/helpers.go
	return changedAt.Sub(appliedAt), appliedErr == nil && changedErr == nil && applied.ObservedGeneration != 0
}

// mayDescribeLastGeneration reports whether a workload's good news may be from before the edit. The agent stamps
// what it reads with the new generation, even before it has applied it:
// https://github.com/open-cluster-management-io/ocm/blob/00f84c32b/pkg/work/spoke/controllers/statuscontroller/availablestatus_controller.go
func (m appliedManifest) mayDescribeLastGeneration() bool {
	after, known := m.sinceApplied(m.evidence())
	return m.isWorkload && m.edited && (!known || after <= 0)
}

// predatesEdit reports whether a condition may have had its status before this generation was applied.
func (m appliedManifest) predatesEdit(conditionType string) bool {
	after, known := m.sinceApplied(m.conditions.Get(conditionType))
	return m.edited && (!known || after < 0)
}

// whyUnjudgeable says why no status could show that an evaluated workload has rolled out, or "".
// For the updates that the agent skips, see applyOneManifest:
// https://github.com/open-cluster-management-io/ocm/blob/00f84c32b/pkg/work/spoke/controllers/manifestcontroller/manifestwork_reconciler.go
func (m appliedManifest) whyUnjudgeable() string {
	complete := m.conditions.Get(workv1.ManifestComplete).IsTrue()
	switch {
	case !m.isWorkload:
		return ""
	case !m.evidence().Exists() && m.conditions.Get(workv1.ManifestAvailable).IsTrue():
		return fmt.Sprintf("%s is applied, but Available says only that it exists, not that it has rolled out. %s", m, m.ruleAdvice())
	case m.strategy == workv1.UpdateStrategyTypeReadOnly && len(m.images) > 0:
		return fmt.Sprintf("%s has the update strategy ReadOnly, so its pod template is never applied. "+
			"Use Update or ServerSideApply, or leave the template out", m)
	case m.strategy == workv1.UpdateStrategyTypeCreateOnly && m.predatesEdit(workv1.ManifestAvailable):
		return fmt.Sprintf("%s has the update strategy CreateOnly, so the agent applies no edit to it. "+
			"Use Update or ServerSideApply, or move it to a ManifestWork of its own", m)
	case complete && m.predatesEdit(workv1.ManifestComplete):
		return fmt.Sprintf("%s was Complete before the last edit, so the agent applies no edit to it. "+
			"Remove its Complete rule. %s", m, m.ruleAdvice())
	case complete && m.mayHaveFailed():
		return fmt.Sprintf("%s has finished, but the well-known Complete rule is true for a failure too. %s", m, m.ruleAdvice())
	}
	return ""
}

// mayHaveFailed reports whether a finished Job or Pod has only the well-known rule to speak for it:
// https://github.com/open-cluster-management-io/ocm/blob/00f84c32b/pkg/work/spoke/conditions/rules/rule.go
func (m appliedManifest) mayHaveFailed() bool {
	showsSuccess := func(value workv1.FeedbackValue) bool {
		text := ptr.Deref(value.Value.String, "")
		return value.Name == "JobComplete" && text == "True" || value.Name == "PodPhase" && text == "Succeeded"
	}
	hasOtherRule := m.conditions.Get(workv1.ManifestProgressing).Exists() || m.conditions.Get(workv1.ManifestDegraded).Exists()
	hasOwnRule := ruleFor(m.rules, workv1.ManifestComplete).Type == workv1.CelConditionExpressionsType
	return m.runsOnce() && !hasOwnRule && !hasOtherRule && !slices.ContainsFunc(m.feedback, showsSuccess)
}

func (m appliedManifest) ruleAdvice() string {
	const advice = "In manifestConfigs[].conditionRules, give it "
	switch m.kind {
	case "Job":
		return advice + jobRule
	case "Pod":
		return advice + podRule
	}
	return advice + "a Progressing rule of type CEL that is true until it has rolled out"
}

// risingFeedback starts the names of the fed-back counters that rise as a rollout goes on.
var risingFeedback = []string{"ready", "available", "updated", "jobsucceeded"}

func (m appliedManifest) risingCounters() int64 {
	var sum int64
	for _, value := range m.feedback {
		name := strings.TrimPrefix(strings.ToLower(value.Name), "number")
		if slices.ContainsFunc(risingFeedback, func(prefix string) bool { return strings.HasPrefix(name, prefix) }) {
			sum += ptr.Deref(value.Value.Integer, 0)
		}
	}
	return sum
}

func (m appliedManifest) conditionsMet() int {
	all := m.conditions
	met := workload.Conditions{
		all.Get(workv1.ManifestApplied), all.Get(workv1.ManifestAvailable), all.Get(workv1.ManifestComplete), all.Get(conditionReady),
	}.CountTrue()
	if all.Get(workv1.ManifestProgressing).IsFalse() {
		met++
	}
	return met
}
