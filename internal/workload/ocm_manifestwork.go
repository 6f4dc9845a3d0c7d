package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

var manifestWorks = kube.Resource{Group: workv1.GroupName, Plural: "manifestworks"}

func init() {
	register(Kind{Read: readManifestWork, APIResource: kube.APIResource{
		Resource: manifestWorks, Kind: "ManifestWork", Singular: "manifestwork", Namespaced: true,
	}})
}

// risingFeedback matches the names of fed-back counters that rise as a rollout goes on.
var risingFeedback = regexp.MustCompile(`(?i)^(number)?(ready|available|updated|jobSucceeded)`)

type manifestWork struct {
	Spec   workv1.ManifestWorkSpec `json:"spec"`
	Status struct {
		Conditions     conditions `json:"conditions"`
		ResourceStatus struct {
			Manifests []manifestStatus `json:"manifests"`
		} `json:"resourceStatus"`
	} `json:"status"`
}

type manifestStatus struct {
	ResourceMeta   workv1.ManifestResourceMeta `json:"resourceMeta"`
	StatusFeedback workv1.StatusFeedbackResult `json:"statusFeedback"`
	Conditions     conditions                  `json:"conditions"`
}

func (m manifestStatus) name() string { return m.ResourceMeta.Kind + " " + m.ResourceMeta.Name }

func readManifestWork(_ View, object *kube.Object) (Reading, error) {
	work, err := kube.Decode[manifestWork](object)
	if err != nil {
		return Reading{}, err
	}
	carried, err := readCargo(&work.Spec)
	if err != nil {
		return Reading{}, err
	}
	r := carried.outline(object)
	// Each condition names its own generation. One of an earlier generation is as good as absent.
	fresh := slices.DeleteFunc(slices.Clone(work.Status.Conditions), func(c condition) bool { return c.ObservedGeneration < object.Generation })
	applied, available := fresh.get(workv1.WorkApplied), fresh.get(workv1.WorkAvailable)
	r.Serving = work.Status.Conditions.get(workv1.WorkAvailable).isTrue()
	if r.Fresh = applied.exists(); !r.Fresh {
		return r, nil
	}
	r.Marks = work.marks()

	progressing, degraded, complete := fresh.get(workv1.WorkProgressing), fresh.get(workv1.WorkDegraded), fresh.get(workv1.WorkComplete)
	switch broken, unjudged := work.brokenRule(), work.unjudgedWorkload(carried); {
	case !applied.isTrue():
		r.Message = "not applied"
		r.Fault = creationFault(cmp.Or(applied.Reason, "NotApplied"), work.explain(applied))
	// The hub passes a degraded work that has stopped progressing, which is just how a timed-out Deployment looks.
	case degraded.isTrue():
		r.Message = "degraded"
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: degraded.Type, Message: work.explain(degraded)}
	// It may only lack a field of a status that is still filling in, so it is left to the deadline.
	case broken != "":
		r.Message = broken
		r.addCause(workv1.ConditionRuleExpressionError, broken)
	case work.expects(workv1.WorkProgressing) && !progressing.isFalse():
		r.awaitManifests(work, progressing)
	case work.expects(workv1.WorkComplete) && !complete.isTrue():
		r.awaitManifests(work, complete)
	case work.expects(workv1.WorkDegraded) && !degraded.exists():
		r.awaitManifests(work, degraded)
	case !available.isTrue():
		r.awaitManifests(work, available)
	case unjudged != "":
		return r, fmt.Errorf("%s is applied, but Available says only that it exists, not that it has rolled out. "+
			"Give it a Progressing or Complete rule in manifestConfigs[].conditionRules", unjudged)
	case progressing.exists() || complete.exists():
		r.enter(progress.Complete, "", "applied and rolled out")
	default:
		r.enter(progress.Complete, "", "applied")
		r.Warnings = append(r.Warnings, "it has no condition rules, so all that is known of its objects is that they exist")
	}
	return r, nil
}

func (r *Reading) awaitManifests(work *manifestWork, unmet condition) {
	if !unmet.exists() {
		r.Message = "applied; waiting for the agent to report on this generation"
		return
	}
	r.Message = work.explain(unmet)
	r.addCause(cmp.Or(unmet.Reason, unmet.Type), r.Message)
}

// expects reports whether the work has a condition, or a rule that will give it one.
func (w *manifestWork) expects(kind string) bool {
	return w.Status.Conditions.get(kind).exists() || hasConditionRule(&w.Spec, kind)
}

func hasConditionRule(spec *workv1.ManifestWorkSpec, kind string) bool {
	return slices.ContainsFunc(spec.ManifestConfigs, func(config workv1.ManifestConfigOption) bool {
		return slices.ContainsFunc(config.ConditionRules, func(rule workv1.ConditionRule) bool { return rule.Condition == kind })
	})
}

// brokenRule describes a Progressing rule that could not be evaluated. The agent reports that as false, which
// the hub takes for done.
func (w *manifestWork) brokenRule() string {
	for _, manifest := range w.Status.ResourceStatus.Manifests {
		if own := manifest.Conditions.get(workv1.ManifestProgressing); own.Reason == workv1.ConditionRuleExpressionError {
			return "the Progressing rule of " + manifest.name() + " cannot be evaluated: " + own.text()
		}
	}
	return ""
}

// unjudgedWorkload names a manifest that runs pods and has no condition to say that it has rolled out.
// The work's own conditions sum up only the manifests that have a rule.
func (w *manifestWork) unjudgedWorkload(carried cargo) string {
	return find(carried.workloads, func(workload string) bool {
		all := w.Status.Conditions
		if own := find(w.Status.ResourceStatus.Manifests, func(m manifestStatus) bool { return m.name() == workload }); own.Conditions != nil {
			all = own.Conditions
		}
		return !all.get(workv1.ManifestProgressing).exists() && !all.get(workv1.ManifestComplete).exists()
	})
}

// explain names the first manifest behind one of the work's conditions.
func (w *manifestWork) explain(whole condition) string {
	for _, manifest := range w.Status.ResourceStatus.Manifests {
		if own := manifest.Conditions.get(whole.Type); own.Status == whole.Status {
			return manifest.name() + ": " + own.text()
		}
	}
	return whole.text()
}

func (w *manifestWork) marks() map[progress.Mark]float64 {
	marks := map[progress.Mark]float64{markConditions: 0, "feedback": 0}
	for _, manifest := range w.Status.ResourceStatus.Manifests {
		own := manifest.Conditions
		marks[markConditions] += float64(conditions{own.get(workv1.ManifestApplied), own.get(workv1.ManifestAvailable), own.get(workv1.ManifestComplete)}.achieved())
		if own.get(workv1.ManifestProgressing).isFalse() {
			marks[markConditions]++
		}
		for _, value := range manifest.StatusFeedback.Values {
			if value.Value.Integer != nil && risingFeedback.MatchString(value.Name) {
				marks["feedback"] += float64(*value.Value.Integer)
			}
		}
	}
	return marks
}
