package action

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/image"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// This file is what a Helm rollback does about the release's workloads, of which Helm's records know too little.

// member is a workload of a release.
type member struct {
	kind   remedy.Kind
	target workload.Target
	// images are those that one revision declares for it.
	images []string
}

// leavingRollout is an Argo Rollout that Helm takes back.
type leavingRollout struct {
	member
	uid string
	// failed names the ReplicaSet that it leaves.
	failed string
}

func workloadOf(declared workload.Member, namespace string) (remedy.Kind, kube.Query, bool) {
	kind, isWorkload := remedy.FindKind(declared.Group, declared.Kind)
	query := kube.Query{Resource: kind.Resource, Namespace: cmp.Or(declared.Namespace, namespace), Name: declared.Name}
	query.Resource.Version = declared.Version
	return kind, query, isWorkload && !declared.Hook
}

func (h *helmRollback) workloadsAmong(all []workload.Member) []member {
	var members []member
	for _, declared := range all {
		if kind, query, isWorkload := workloadOf(declared, h.step.Target.Namespace); isWorkload {
			target := workload.Target{Resource: query.Resource, Kind: declared.Kind, Namespace: query.Namespace, Name: query.Name}
			members = append(members, member{kind: kind, target: target, images: declared.Images})
		}
	}
	return members
}

func (m member) is(other member) bool {
	return m.kind == other.kind && m.target.Namespace == other.target.Namespace && m.target.Name == other.target.Name
}

func (m member) declares(live *object) bool {
	return live.Spec.Template == nil || image.Unapplied(imagesOf(live.Spec.Template), m.images) == ""
}

// judgedAs returns nil for a workload that the run did not judge.
func (h *helmRollback) judgedAs(m member) *remedy.Judged {
	for i, judged := range h.step.Judged {
		ref := judged.Ref
		sameKind := ref.Kind == m.target.Kind && strings.HasPrefix(ref.APIVersion, m.target.Resource.Group+"/")
		if sameKind && ref.Namespace == m.target.Namespace && ref.Name == m.target.Name {
			return &h.step.Judged[i]
		}
	}
	return nil
}

// checkWorkloads refuses a release that Flux runs or that someone has changed by hand. It notes which revision each
// StatefulSet and Rollout is leaving.
func (h *helmRollback) checkWorkloads(ctx context.Context, plan *helmPlan) error {
	restored := h.workloadsAmong(plan.restored)
	all := slices.Concat(restored, h.workloadsAmong(plan.failed))
	var needed []Permission
	for i, m := range all {
		if slices.ContainsFunc(all[:i], m.is) {
			continue
		}
		live, err := h.checkWorkload(ctx, m, all)
		switch {
		case err != nil:
			return err
		case live == nil, i >= len(restored):
		case m.kind.Ordered:
			plan.noteLeaving(m, string(live.Metadata.UID), live.Status.UpdateRevision)
		case m.kind.IsRollout():
			plan.noteLeaving(m, string(live.Metadata.UID), m.target.Name+"-"+live.Status.CurrentPodHash)
			needed = append(needed, rolloutPermissions(m.kind, live.query, Intent{Rollback: true})...)
		}
	}
	return h.require(ctx, needed)
}

// checkWorkload returns nil for a workload that does not exist, or that the gate may not read.
func (h *helmRollback) checkWorkload(ctx context.Context, m member, all []member) (*object, error) {
	judged := h.judgedAs(m)
	live, err := h.read(ctx, m.target.Query())
	switch class := kube.ClassOf(err); {
	case judged == nil && (class == kube.NotFound || class == kube.Forbidden):
		return nil, nil
	case class == kube.NotFound:
		return nil, refuse("%s has been deleted since it was judged", m.target)
	case err != nil:
		return nil, err
	}
	if owner := live.owner(); owner.Refusal != "" {
		return nil, refusal(owner.Refusal)
	}
	same := slices.ContainsFunc(all, func(other member) bool { return m.is(other) && other.declares(live) })
	switch {
	case judged == nil:
	case judged.Superseded, judged.UID != string(live.Metadata.UID):
		same = false
	case judged.Generation == live.Metadata.Generation:
		same = true
	case judged.Revision.Name != "":
		// Scaling raises the generation too, so the revision decides.
		s, err := h.lookAt(ctx, m, judged.UID, judged.Revision)
		if err != nil {
			return nil, err
		}
		same = s.judged
	}
	if !same {
		return nil, refuse("another deploy has changed %s since the release, and `helm rollback` would overwrite that", m.target)
	}
	return live, nil
}

func (h *helmRollback) lookAt(ctx context.Context, m member, uid string, from result.HistoryEntry) (*standing, error) {
	step := remedy.Step{Undo: result.Undo{From: from}, Target: m.target, Kind: m.kind, UID: uid}
	return (&workloadRollback{attempt: attempt{Actor: h.Actor}, step: step}).look(ctx)
}

// recallWorkloads is for a release that has gone back already, where only the result knows which revision each
// StatefulSet and Rollout left.
func (h *helmRollback) recallWorkloads(plan *helmPlan) {
	for _, m := range h.workloadsAmong(plan.restored) {
		if judged := h.judgedAs(m); judged != nil {
			plan.noteLeaving(m, judged.UID, judged.Revision.Name)
		}
	}
}

// noteLeaving keeps a workload that needs more than Helm to leave its failed revision.
func (p *helmPlan) noteLeaving(m member, uid, failed string) {
	switch {
	case m.kind.Ordered:
		p.sets = append(p.sets, stuckSet{query: m.target.Query(), uid: uid, failed: failed})
	case m.kind.IsRollout():
		p.rollouts = append(p.rollouts, leavingRollout{member: m, uid: uid, failed: failed})
	}
}

// skipSteps is for a Rollout that had finished, to which the earlier template is a new canary. If Helm ran some time
// ago, only a ReplicaSet from before the failed one is taken for that canary.
func (h *helmRollback) skipSteps(ctx context.Context, rollout leavingRollout, already bool) error {
	s, err := h.lookAt(ctx, rollout.member, rollout.uid, result.HistoryEntry{})
	switch {
	case err != nil:
		return err
	case !s.abortable, s.stable.Name != rollout.failed:
		return nil
	case !rollout.declares(s.workload), already && s.stable.CreationTimestamp.Before(&s.current.CreationTimestamp):
		return errors.New("another deploy has replaced it")
	}
	return h.promoteFully(ctx, s)
}
