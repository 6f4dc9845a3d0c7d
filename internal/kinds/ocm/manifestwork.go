package ocm

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"

	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

var manifestWorks = kube.Resource{Group: workv1.GroupName, Plural: "manifestworks"}

// risingFeedback matches the names of fed-back counters that rise as a rollout goes on.
var risingFeedback = regexp.MustCompile(`(?i)^(number)?(ready|available|updated|jobSucceeded)`)

type manifestWork struct {
	Spec   workv1.ManifestWorkSpec `json:"spec"`
	Status struct {
		Conditions     workload.Conditions `json:"conditions"`
		ResourceStatus struct {
			Manifests []manifestStatus `json:"manifests"`
		} `json:"resourceStatus"`
	} `json:"status"`
}

type manifestStatus struct {
	ResourceMeta   workv1.ManifestResourceMeta `json:"resourceMeta"`
	StatusFeedback workv1.StatusFeedbackResult `json:"statusFeedback"`
	Conditions     workload.Conditions         `json:"conditions"`
}

func (m manifestStatus) name() string { return m.ResourceMeta.Kind + " " + m.ResourceMeta.Name }

func ReadManifestWork(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	work, err := kube.Decode[manifestWork](object)
	if err != nil {
		return nil, err
	}
	carried, err := readCargo(&work.Spec)
	if err != nil {
		return nil, err
	}
	r := carried.outline(object)
	// Each condition names its own generation. One of an earlier generation is as good as absent.
	fresh := slices.DeleteFunc(slices.Clone(work.Status.Conditions), func(c workload.Condition) bool { return c.ObservedGeneration < object.Generation })
	applied, available := fresh.Get(workv1.WorkApplied), fresh.Get(workv1.WorkAvailable)
	r.Serving = work.Status.Conditions.Get(workv1.WorkAvailable).IsTrue()
	if r.Fresh = applied.Exists(); !r.Fresh {
		return r, nil
	}
	r.Marks = work.marks()

	progressing, degraded, complete := fresh.Get(workv1.WorkProgressing), fresh.Get(workv1.WorkDegraded), fresh.Get(workv1.WorkComplete)
	switch broken, unjudged := work.brokenRule(), work.unjudgedWorkload(carried); {
	case !applied.IsTrue():
		r.Message = "not applied"
		r.Fault = workload.CreationFault(cmp.Or(applied.Reason, "NotApplied"), work.explain(applied))
	// The hub passes a degraded work that has stopped progressing, which is just how a timed-out Deployment looks.
	case degraded.IsTrue():
		r.Message = "degraded"
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: degraded.Type, Message: work.explain(degraded)}
	// It may only lack a field of a status that is still filling in, so it is left to the deadline.
	case broken != "":
		r.Message = broken
		r.AddCause(workv1.ConditionRuleExpressionError, broken)
	case work.expects(workv1.WorkProgressing) && !progressing.IsFalse():
		awaitManifests(r, work, progressing)
	case work.expects(workv1.WorkComplete) && !complete.IsTrue():
		awaitManifests(r, work, complete)
	case work.expects(workv1.WorkDegraded) && !degraded.Exists():
		awaitManifests(r, work, degraded)
	case !available.IsTrue():
		awaitManifests(r, work, available)
	case unjudged != "":
		return r, fmt.Errorf("%s is applied, but Available says only that it exists, not that it has rolled out. "+
			"Give it a Progressing or Complete rule in manifestConfigs[].conditionRules", unjudged)
	case progressing.Exists() || complete.Exists():
		r.Enter(progress.Complete, "", "applied and rolled out")
	default:
		r.Enter(progress.Complete, "", "applied")
		r.Warnings = append(r.Warnings, "it has no condition rules, so all that is known of its objects is that they exist")
	}
	return r, nil
}

func awaitManifests(r *workload.Reading, work *manifestWork, unmet workload.Condition) {
	if !unmet.Exists() {
		r.Message = "applied; waiting for the agent to report on this generation"
		return
	}
	r.Message = work.explain(unmet)
	r.AddCause(cmp.Or(unmet.Reason, unmet.Type), r.Message)
}

// expects reports whether the work has a condition, or a rule that will give it one.
func (w *manifestWork) expects(kind string) bool {
	return w.Status.Conditions.Get(kind).Exists() || hasConditionRule(&w.Spec, kind)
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
		if own := manifest.Conditions.Get(workv1.ManifestProgressing); own.Reason == workv1.ConditionRuleExpressionError {
			return "the Progressing rule of " + manifest.name() + " cannot be evaluated: " + own.Text()
		}
	}
	return ""
}

// unjudgedWorkload names a manifest that runs pods and has no condition to say that it has rolled out.
// The work's own conditions sum up only the manifests that have a rule.
func (w *manifestWork) unjudgedWorkload(carried cargo) string {
	return workload.Find(carried.workloads, func(name string) bool {
		all := w.Status.Conditions
		if own := workload.Find(w.Status.ResourceStatus.Manifests, func(m manifestStatus) bool { return m.name() == name }); own.Conditions != nil {
			all = own.Conditions
		}
		return !all.Get(workv1.ManifestProgressing).Exists() && !all.Get(workv1.ManifestComplete).Exists()
	})
}

// explain names the first manifest behind one of the work's conditions.
func (w *manifestWork) explain(whole workload.Condition) string {
	for _, manifest := range w.Status.ResourceStatus.Manifests {
		if own := manifest.Conditions.Get(whole.Type); own.Status == whole.Status {
			return manifest.name() + ": " + own.Text()
		}
	}
	return whole.Text()
}

func (w *manifestWork) marks() map[progress.Mark]float64 {
	marks := map[progress.Mark]float64{workload.MarkConditions: 0, "feedback": 0}
	for _, manifest := range w.Status.ResourceStatus.Manifests {
		own := manifest.Conditions
		marks[workload.MarkConditions] += float64(workload.Conditions{own.Get(workv1.ManifestApplied), own.Get(workv1.ManifestAvailable), own.Get(workv1.ManifestComplete)}.CountTrue())
		if own.Get(workv1.ManifestProgressing).IsFalse() {
			marks[workload.MarkConditions]++
		}
		for _, value := range manifest.StatusFeedback.Values {
			if value.Value.Integer != nil && risingFeedback.MatchString(value.Name) {
				marks["feedback"] += float64(*value.Value.Integer)
			}
		}
	}
	return marks
}
