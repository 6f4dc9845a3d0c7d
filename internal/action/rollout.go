package action

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kinds/argo"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const podHashLabel = v1alpha1.DefaultRolloutUniqueLabelKey

// rollout is an Argo Rollout whose status is up to date.
type rollout struct {
	v1alpha1.Rollout
	// holder holds its pod template. It is nil where that is a PodTemplate or a ReplicaSet.
	holder *object
}

func (a *Actor) asRollout(ctx context.Context, live *object) (*rollout, error) {
	ro := &rollout{holder: live}
	if err := json.Unmarshal(live.raw, &ro.Rollout); err != nil {
		return nil, err
	}
	if !live.observed() {
		return nil, errUnsettled
	}
	ref := ro.Spec.WorkloadRef
	if ref == nil {
		return ro, nil
	}
	// A deploy changes only the referenced object, and not the Rollout's generation.
	referenced, err := a.read(ctx, kube.Query{Resource: argo.ReferableResource(ref.Kind), Namespace: ro.Namespace, Name: ref.Name})
	if err != nil {
		return nil, err
	}
	if ro.Status.WorkloadObservedGeneration != strconv.FormatInt(referenced.Metadata.Generation, 10) {
		return nil, errUnsettled
	}
	ro.Spec.Selector = cmp.Or(ro.Spec.Selector, referenced.Spec.Selector)
	ro.holder = nil
	if ref.Kind == "Deployment" {
		ro.holder = referenced
	}
	return ro, nil
}

// lookAtRollout goes by the controller's hash, since a ReplicaSet's template has defaults that the Rollout's lacks.
func (w *workloadRollback) lookAtRollout(ctx context.Context, live *object) (*standing, error) {
	ro, err := w.asRollout(ctx, live)
	if err != nil {
		return nil, err
	}
	history, err := w.readHistory(ctx, w.step.Kind, live, ro.Spec.Selector)
	if err != nil {
		return nil, err
	}
	s := &standing{workload: live, holder: cmp.Or(ro.holder, live), history: history, abortable: argo.Abortable(&ro.Rollout), aborted: ro.Status.Abort}
	s.pausing = len(ro.Status.PauseConditions) > 0
	s.skipping = ro.Status.PromoteFull
	var current *revision
	for _, entry := range history {
		if entry.Labels[podHashLabel] == ro.Status.CurrentPodHash {
			current = entry
		}
		if entry.Labels[podHashLabel] == ro.Status.StableRS {
			s.stable = *entry
		}
	}
	// On scaling, the controller advances observedGeneration over a status that still describes the last revision.
	if current == nil || current.number != ro.Annotations[w.step.Kind.RevisionAnnotation] ||
		ro.holder != nil && !slices.Equal(imagesOf(ro.holder.Spec.Template), imagesOf(current.template)) {
		return nil, errUnsettled
	}
	s.current = current
	// The controller may give the restored template a ReplicaSet of its own.
	to := history[w.step.To.Name]
	s.restored = to != nil && to.template.typed().Equal(current.template.typed())
	s.judged = current.Name == w.step.From.Name && current.number == w.step.From.Revision
	if s.judged && !s.abortable && ro.holder == nil {
		return nil, refuse("its template is in a %s, which the gate does not change; deploy the earlier version again", ro.Spec.WorkloadRef.Kind)
	}
	return s, nil
}

func imagesOf(t template) []string { return workload.ImagesOf(&t.typed().Spec) }

func (w *workloadRollback) abort(ctx context.Context, s *standing) error {
	w.step.Method = result.UndoAbort
	w.step.To.Revision = s.stable.number
	if s.aborted {
		return nil
	}
	return w.patch(ctx, s.workload.query, statusPatch(s.workload, apiserver.Operation{Op: "add", Path: "/status/abort", Value: true}))
}

// ownsCanary reports whether an unfinished rollout of the earlier template is this rollback, and not a later deploy.
func (w *workloadRollback) ownsCanary(s *standing) bool {
	return w.wrote || w.unanswered || s.stable.Name == w.step.From.Name
}

// skipSteps keeps a revision that has served from going through every step and pause again.
func (w *workloadRollback) skipSteps(ctx context.Context) error {
	s, err := w.look(ctx)
	switch {
	case err != nil:
		return err
	case !s.restored, s.abortable && !w.ownsCanary(s):
		return errors.New("another deploy has replaced it")
	case !s.abortable:
		return nil
	}
	return w.promoteFully(ctx, s)
}

// promoteFully returns errUnsettled until the Rollout has left its pause, since the run that follows would end on that pause.
func (a *attempt) promoteFully(ctx context.Context, s *standing) error {
	if !s.skipping {
		err := a.patch(ctx, s.workload.query, statusPatch(s.workload, apiserver.Operation{Op: "add", Path: "/status/promoteFull", Value: true}))
		return cmp.Or(err, errUnsettled)
	}
	if s.pausing {
		return errUnsettled
	}
	return nil
}

func statusPatch(live *object, operation apiserver.Operation) apiserver.Patch {
	return apiserver.Patch{ResourceVersion: live.Metadata.ResourceVersion, Subresource: "status", Operations: []apiserver.Operation{operation}}
}

// Promote ends one pause of an Argo Rollout, if it is still in that very pause. It never moves the step index, so
// it cannot skip a step.
func (a *Actor) Promote(ctx context.Context, target workload.Target, uid, pause, step string) result.Action {
	try := attempt{Actor: a}
	err := a.persist(ctx, func() error {
		live, err := a.readJudged(ctx, target.Query(), uid)
		if err != nil {
			return err
		}
		ro, err := a.asRollout(ctx, live)
		switch {
		case err != nil:
			return err
		case argo.DeclaredPause(&ro.Rollout) == pause:
			return try.patch(ctx, live.query, statusPatch(live, apiserver.Operation{Op: "add", Path: "/status/pauseConditions", Value: []any{}}))
		case try.unanswered && argo.PassedPause(&ro.Rollout, pause):
			return nil
		}
		return refuse("it has left the pause that was judged")
	})
	action := result.Action{
		Action:  result.ActionPromote,
		Target:  result.TargetRef{APIVersion: target.Resource.APIVersion(), Kind: target.Kind, Namespace: target.Namespace, Name: target.Name},
		Outcome: result.ActionDone,
		Message: phrase.Join(" at ", "promoted it", step),
	}
	if err != nil {
		action.Outcome, action.Message = try.stopped(ctx, err)
	}
	return action
}

// removeInjected takes out what the controller adds to a ReplicaSet's template, which would make a new revision of it:
// https://github.com/argoproj/argo-rollouts/blob/v1.10.1/utils/replicaset/replicaset.go
func removeInjected(entry *revision) {
	labels := entry.template.child("metadata", "labels")
	delete(labels, podHashLabel)
	var ephemeral v1alpha1.PodTemplateMetadata
	_ = json.Unmarshal([]byte(entry.Annotations["rollout.argoproj.io/ephemeral-metadata"]), &ephemeral) // Most sets have none.
	for name := range ephemeral.Labels {
		delete(labels, name)
	}
	for name := range ephemeral.Annotations {
		delete(entry.template.child("metadata", "annotations"), name)
	}

	spec := entry.template.child("spec")
	affinity := spec.child("affinity")
	rules := affinity.child("podAntiAffinity")
	for key, value := range rules {
		terms, _ := value.([]any)
		terms = slices.DeleteFunc(terms, selectsByPodHash)
		rules[key] = terms
		if len(terms) == 0 {
			delete(rules, key)
		}
	}
	if len(rules) == 0 {
		delete(affinity, "podAntiAffinity")
	}
	if len(affinity) == 0 {
		delete(spec, "affinity")
	}
}

func selectsByPodHash(value any) bool {
	term, _ := value.(map[string]any)
	if weighted := template(term).child("podAffinityTerm"); weighted != nil {
		term = weighted
	}
	expressions, _ := template(term).child("labelSelector")["matchExpressions"].([]any)
	return slices.ContainsFunc(expressions, func(expression any) bool {
		fields, _ := expression.(map[string]any)
		return fields["key"] == podHashLabel
	})
}
