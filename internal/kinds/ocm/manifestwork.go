// Package ocm reads Open Cluster Management's ManifestWork and ManifestWorkReplicaSet, on the hub.
package ocm

import (
	"cmp"
	"slices"
	"time"

	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/rollout-gate/rollout-gate/internal/kinds/conventions"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var manifestWorks = kube.Resource{Group: workv1.GroupName, Plural: "manifestworks"}

const markFeedback progress.Mark = "feedback"

type manifestWork struct {
	Spec   workSpec `json:"spec"`
	Status struct {
		Conditions     workload.Conditions `json:"conditions"`
		ResourceStatus struct {
			Manifests []manifestStatus `json:"manifests"`
		} `json:"resourceStatus"`
	} `json:"status"`
}

// ReadManifestWork reads a ManifestWork. It judges each manifest by its own conditions, since the work's leave out
// a manifest with no rule, and let one False hide a True:
// https://github.com/open-cluster-management-io/ocm/blob/00f84c32b/pkg/work/spoke/conditions/helpers.go
func ReadManifestWork(view workload.View, object *kube.Object) (*workload.Reading, error) {
	work, err := kube.Decode[manifestWork](object)
	if err != nil {
		return nil, err
	}
	r := work.Spec.outline(object)
	r.Serving = work.Status.Conditions.Get(workv1.WorkAvailable).IsTrue()
	current := work.currentConditions(object.Generation)
	applied := current.Get(workv1.WorkApplied)
	if !applied.Exists() {
		if current.Get(workv1.WorkComplete).IsTrue() {
			refuseIgnoredEdit(r)
		}
		return r, nil
	}
	r.Fresh = true
	manifests := work.appliedManifests(object.Generation)
	r.Marks = map[progress.Mark]float64{workload.MarkConditions: 0, markFeedback: 0}
	for _, m := range manifests {
		r.Marks[workload.MarkConditions] += float64(m.conditionsMet())
		r.Marks[markFeedback] += float64(m.risingCounters())
	}
	if !applied.IsTrue() {
		r.Message = "not applied"
		r.Fault = workload.CreationFault(cmp.Or(applied.Reason, "NotApplied"), whyNotApplied(manifests, applied))
		return r, nil
	}
	// The agent writes Available each time that it runs the rules.
	if !current.Get(workv1.WorkAvailable).Exists() {
		r.Message = awaitingAgent
		return r, nil
	}
	judgeManifests(r, manifests)
	if r.Phase != progress.Complete {
		return r, nil
	}
	if !work.Spec.hasWorkload() {
		r.Message = "applied; it holds no workload"
	}
	// Only the manifests' own conditions are dated in a way that shows whether they predate the edit.
	hasTimes := len(work.Status.ResourceStatus.Manifests) > 0
	if hasTimes && slices.ContainsFunc(manifests, appliedManifest.mayDescribeLastGeneration) {
		awaitNextPoll(r, object, view.Now())
	}
	return r, nil
}

const awaitingAgent = "applied; waiting for the agent to report on this generation"

// refuseIgnoredEdit is for a work that was complete when it was edited:
// https://github.com/open-cluster-management-io/ocm/blob/00f84c32b/pkg/work/spoke/controllers/manifestcontroller/manifestwork_controller.go
func refuseIgnoredEdit(r *workload.Reading) {
	r.Fresh = true
	// The work may have become complete while the agent was applying the edit.
	r.ConfirmFor = conventions.StatusWait
	r.Enter(progress.Failed, "EditIgnored", "it was Complete before the last edit, so the agent applies no edit to it. "+
		"Replace its Complete rules by Progressing rules, such as this one for a Job: "+jobRule)
}

// awaitNextPoll leaves the agent time to read its cluster again, which by default it does every 10 to 19 seconds.
func awaitNextPoll(r *workload.Reading, object *kube.Object, now time.Time) {
	left := conventions.StatusWait - now.Sub(object.StatusWrittenAt)
	if object.StatusWrittenAt.IsZero() {
		left = conventions.StatusWait
	}
	if left > 0 {
		r.ConfirmFor = conventions.StatusWait
		r.RereadAfter(left)
	}
}

// judgeManifests lists what can stand in the way of success, the most serious first.
func judgeManifests(r *workload.Reading, manifests []appliedManifest) {
	// The hub passes a degraded work that has stopped progressing, which is just how a timed-out Deployment looks.
	for _, m := range manifests {
		if degraded := m.conditions.Get(workv1.ManifestDegraded); degraded.IsTrue() {
			r.Message = "degraded"
			r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: degraded.Type, Message: m.explain(degraded)}
			return
		}
	}
	if slices.ContainsFunc(manifests, func(m appliedManifest) bool { return !m.evaluated() && !m.unmet().Exists() }) {
		r.Message = awaitingAgent
		return
	}
	for _, m := range manifests {
		if why := m.whyUnjudgeable(); why != "" && m.evaluated() {
			r.Enter(progress.Unknown, result.ReasonCannotJudge, why)
			return
		}
	}
	// A rule may only lack a field of a status that is still filling in, so it is left to the deadline.
	for _, m := range manifests {
		if broken := m.brokenRule(); broken.Exists() {
			r.Message = "the " + broken.Type + " rule of " + m.String() + " cannot be evaluated: " + broken.Text()
			r.AddCause(broken.Reason, r.Message)
			return
		}
	}
	for _, m := range manifests {
		if unmet := m.unmet(); unmet.Exists() {
			r.Message = m.explain(unmet)
			r.AddCause(cmp.Or(unmet.Reason, unmet.Type), r.Message)
			return
		}
	}
	conventions.Complete(r, "applied and rolled out")
}

func whyNotApplied(manifests []appliedManifest, applied workload.Condition) string {
	for _, m := range manifests {
		if own := m.conditions.Get(workv1.ManifestApplied); own.IsFalse() {
			return m.explain(own)
		}
	}
	return applied.Text()
}

// currentConditions are the work's own for this generation. Each one names its generation.
func (w *manifestWork) currentConditions(generation int64) workload.Conditions {
	return slices.DeleteFunc(slices.Clone(w.Status.Conditions), func(c workload.Condition) bool {
		return c.ObservedGeneration < generation
	})
}

// appliedManifests pairs each manifest with its status. The ordinals are right once Applied is current.
func (w *manifestWork) appliedManifests(generation int64) []appliedManifest {
	statuses := w.Status.ResourceStatus.Manifests
	var manifests []appliedManifest
	for i, declared := range w.Spec.manifests {
		status := workload.Find(statuses, func(s manifestStatus) bool { return int(s.ResourceMeta.Ordinal) == i })
		if len(statuses) == 0 && len(w.Spec.manifests) == 1 {
			// The work's conditions are then those of its one manifest.
			status.Conditions = w.Status.Conditions
		}
		manifests = append(manifests, appliedManifest{
			manifest:       declared,
			manifestConfig: w.Spec.configOf(status.ResourceMeta),
			feedback:       status.StatusFeedback.Values,
			conditions: slices.DeleteFunc(slices.Clone(status.Conditions), func(c workload.Condition) bool {
				return c.Outdated(generation)
			}),
			edited: generation > 1,
		})
	}
	return manifests
}
