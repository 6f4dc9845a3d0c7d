package action

import (
	"context"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/remedy"
	"github.com/rollout-gate/rollout-gate/internal/shutdown"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// workloadRollback restores one workload's pod template, or aborts it.
type workloadRollback struct {
	attempt
	step remedy.Step

	// holder is the object that holds the template, and owners are its managed fields from before the write.
	holder kube.Query
	owners []metav1.ManagedFieldsEntry
	// alsoChanged names what the write changed besides the template.
	alsoChanged []string
}

// standing is a workload as it is now, beside what was judged.
type standing struct {
	workload *object
	// holder is the workload, or the object that a Rollout's workloadRef names.
	holder  *object
	history map[string]*revision
	// judged says that it still has the revision that failed, and restored that it has the earlier one.
	judged   bool
	restored bool
	// These describe an Argo Rollout.
	current   *revision
	abortable bool
	aborted   bool
	// pausing says that the controller has yet to end a pause of its own, and skipping that it has been told to.
	pausing  bool
	skipping bool
	// stable has no name where the Rollout has no stable revision.
	stable revision
}

const takenOver = "another deploy has changed it since it was judged"

func (w *workloadRollback) run(ctx context.Context) result.Action {
	err := w.persist(ctx, func() error { return w.write(ctx) })
	var handBackErr error
	if w.holder.Name != "" && !w.DryRun {
		handBackErr = w.handBack(ctx)
	}
	switch {
	case err != nil:
		return w.step.Action(w.stopped(ctx, err))
	case w.DryRun:
		return w.step.Action(result.ActionPlanned, w.describe("would abort it, which returns it to", "would restore"))
	}
	did := w.describe("aborted it, which returns it to", "restored")
	if !w.wrote && !w.unanswered {
		did = w.describe("it had already been aborted, which returns it to", "it already had the template of")
	}
	w.Note(w.step.Target.String() + ": " + did)
	action := w.follow(ctx, did)
	if handBackErr != nil {
		action.Outcome = result.ActionFailed
		action.Message += fmt.Sprintf("; the restored fields still belong to the manager %s, so the next server-side apply "+
			"needs --force-conflicts: %v", apiserver.FieldManager, handBackErr)
	}
	return action
}

func (w *workloadRollback) describe(abort, restore string) string {
	if w.step.Method == result.UndoAbort {
		return abort + " revision " + w.step.To.Revision
	}
	return phrase.Join(" and ", restore+" revision "+w.step.To.Revision, strings.Join(w.alsoChanged, " and "))
}

func (w *workloadRollback) look(ctx context.Context) (*standing, error) {
	live, err := w.readJudged(ctx, w.step.Target.Query(), w.step.UID)
	if err != nil {
		return nil, err
	}
	if w.step.Kind.IsRollout() {
		return w.lookAtRollout(ctx, live)
	}
	history, err := w.readHistory(ctx, w.step.Kind, live, live.Spec.Selector)
	if err != nil {
		return nil, err
	}
	runs := func(entry *revision) bool {
		return entry != nil && entry.template.typed().Equal(live.Spec.Template.typed())
	}
	s := &standing{workload: live, holder: live, history: history, restored: runs(history[w.step.To.Name])}
	switch from := history[w.step.From.Name]; {
	case live.Metadata.Generation == w.step.Generation:
		s.judged = true
	case runs(from) && !live.observed():
		return nil, errUnsettled
	case runs(from):
		// Scaling leaves the number alone. The same template under a later number is a later deploy.
		s.judged = from.number == w.step.From.Revision
	}
	return s, nil
}

// write makes one try, from a fresh read.
func (w *workloadRollback) write(ctx context.Context) error {
	s, err := w.look(ctx)
	switch {
	case err != nil:
		return err
	case s.judged && s.abortable:
		return w.abort(ctx, s)
	case s.restored && s.abortable && !w.ownsCanary(s):
		return refuse(takenOver)
	case s.restored:
		w.step.Method = result.UndoTemplate
		w.holder = s.holder.query
		return nil
	case !s.judged:
		return refuse(takenOver)
	}
	w.step.Method = result.UndoTemplate
	return w.restore(ctx, s)
}

func (w *workloadRollback) restore(ctx context.Context, s *standing) error {
	for _, marked := range []*object{s.workload, s.holder} {
		switch owner := marked.owner(); {
		case owner.Refusal != "":
			return refusal(owner.Refusal)
		case owner.HelmRelease != "":
			return refuse("Helm deploys it; roll back helm/%s instead", owner.HelmRelease)
		}
	}
	to := s.history[w.step.To.Name]
	if to == nil || to.template == nil {
		return refuse("the revision that served is no longer in its history, which revisionHistoryLimit bounds")
	}
	w.step.To.Revision = to.number
	w.holder = s.holder.query
	w.owners = s.holder.Metadata.ManagedFields
	restored := map[string]any(to.template)
	if w.step.Kind.IsRollout() && s.holder == s.workload {
		restored, _ = withoutDefaults(restored, map[string]any(s.current.template), map[string]any(s.holder.Spec.Template)).(map[string]any)
	}
	operations := []apiserver.Operation{{Op: "replace", Path: "/spec/template", Value: restored}}
	operations = append(operations, amendLastApplied(s.holder, restored)...)
	operations = append(operations, w.releaseBrakes(s)...)
	return w.patch(ctx, w.holder, apiserver.Patch{ResourceVersion: s.holder.Metadata.ResourceVersion, Operations: operations})
}

// releaseBrakes goes into the patch of the template, since resuming first would let the failed template roll on.
func (w *workloadRollback) releaseBrakes(s *standing) []apiserver.Operation {
	var operations []apiserver.Operation
	w.alsoChanged = nil
	set := func(path string, value any) {
		operations = append(operations, apiserver.Operation{Op: "replace", Path: "/spec/" + strings.ReplaceAll(path, ".", "/"), Value: value})
		w.alsoChanged = append(w.alsoChanged, fmt.Sprintf("set %s to %v", path, value))
	}
	release := func(prefix string, held brakes) {
		if held.Paused {
			set(prefix+"paused", false)
		}
		// OpenKruise's partition counts the pods to keep off the update revision, which would now be the failed ones.
		if partition := held.Partition.String(); partition != "0" && partition != "0%" {
			set(prefix+"partition", 0)
		}
	}
	spec := &s.workload.Spec
	if spec.Paused && s.holder == s.workload {
		set("paused", false)
	}
	if w.step.Kind.IsKruise() {
		release("updateStrategy.", spec.UpdateStrategy.brakes)
		release("updateStrategy.rollingUpdate.", spec.UpdateStrategy.RollingUpdate)
	}
	return operations
}

func (w *workloadRollback) handBack(ctx context.Context) error {
	ctx, cancel := outlast(ctx, shutdown.StopCommand)
	defer cancel()
	return w.persist(ctx, func() error {
		live, err := w.read(ctx, w.holder)
		if kube.ClassOf(err) == kube.NotFound {
			return nil
		}
		if err != nil {
			return err
		}
		entries, changed, err := handBackFields(live.Metadata.ManagedFields, w.owners)
		if err != nil || !changed {
			return err
		}
		operation := apiserver.Operation{Op: "replace", Path: "/metadata/managedFields", Value: entries}
		return w.Client.Patch(ctx, w.holder, apiserver.Patch{ResourceVersion: live.Metadata.ResourceVersion, Operations: []apiserver.Operation{operation}})
	})
}

func (w *workloadRollback) follow(ctx context.Context, did string) result.Action {
	abort := w.step.Method == result.UndoAbort
	if w.step.Kind.IsRollout() && !abort {
		if err := w.persist(ctx, func() error { return w.skipSteps(ctx) }); err != nil {
			return w.step.Action(result.ActionFailed, fmt.Sprintf("%s, but could not skip the steps of its strategy: %v", did, err))
		}
	}
	var sets []stuckSet
	if w.step.Kind.Ordered {
		sets = append(sets, stuckSet{query: w.step.Target.Query(), uid: w.step.UID, failed: w.step.From.Name, restored: w.step.To.Name})
	}
	followed, unstuck := w.followAndUnstick(ctx, Awaited{Target: w.step.Target, Abort: abort}, sets)
	action := judged(w.step.Action("", ""), phrase.Join(" and ", did, unstuck), followed)
	if action.Outcome != result.ActionDone || abort {
		return action
	}
	// The run above takes the template that it finds first, which may already have been somebody else's.
	err := w.persist(ctx, func() error {
		s, err := w.look(ctx)
		if err == nil && !s.restored {
			return refuse("another deploy has replaced it")
		}
		return err
	})
	if err != nil {
		return w.step.Action(result.ActionFailed, fmt.Sprintf("%s, but it was not seen to finish: %v", did, err))
	}
	return action
}
