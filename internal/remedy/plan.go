package remedy

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const helmKind = "Helm"

// Step is one action of a rollback. Unless it is a refusal, all that goes into a request or a command has been checked.
type Step struct {
	result.Undo
	// Ref is what the action is reported for.
	Ref result.TargetRef
	// Target is the workload or the Helm release to change.
	Target workload.Target
	Kind   Kind
	UID    string
	// Judged are the run's workloads that Helm owns. It is set for a Helm rollback.
	Judged []Judged
}

// Judged is a workload as the run left it. It is only ever compared with what the cluster has.
type Judged struct {
	Ref        result.TargetRef
	UID        string
	Generation int64
	Revision   result.HistoryEntry
	// Superseded says that another deploy changed it during the run.
	Superseded bool
}

func judgedWorkloads(targets []result.Target) []Judged {
	var judged []Judged
	for i := range targets {
		target := &targets[i]
		if undo := target.Undo; undo != nil && undo.Generation != 0 {
			judged = append(judged, Judged{
				Ref: target.Ref(), UID: target.UID, Generation: undo.Generation, Revision: undo.Workload,
				Superseded: target.Outcome == result.Superseded,
			})
		}
	}
	return judged
}

// CallsForRollback reports whether the outcome is a verdict against the release. No other is ever acted on.
func CallsForRollback(outcome result.Outcome) bool {
	return outcome == result.Failed || outcome == result.DeadlineExceeded || outcome == result.TimedOut || outcome == result.AnalysisFailed
}

// Plan lists the actions for a run's targets, with one for each Helm release. The targets may come from a file.
func Plan(targets []result.Target) ([]Step, error) {
	var steps []Step
	for i := range targets {
		target := &targets[i]
		if target.Undo == nil {
			return nil, errors.New("it does not say how its targets go back, as the results of the first release do not; " +
				"read each target's rollbackCommand and run that yourself, or judge the rollout again with `wait --on-failure=rollback`")
		}
		if target.Undo.Method == result.UndoLeaveAlone {
			continue
		}
		step, err := stepFor(target)
		if err != nil {
			return nil, fmt.Errorf("targets[%d]: %w", i, err)
		}
		if step.Method == result.UndoHelm {
			step.Judged = judgedWorkloads(targets)
		}
		if !slices.ContainsFunc(steps, func(other Step) bool { return other.Ref == step.Ref }) {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

func stepFor(target *result.Target) (Step, error) {
	step := Step{Undo: *target.Undo, Ref: target.Ref(), UID: target.UID}
	switch step.Method {
	case result.UndoRefuse:
		return step, nil
	case result.UndoHelm:
		if step.Release == nil || !isRevisionNumber(step.From.Revision) || !isRevisionNumber(step.To.Revision) {
			return step, errors.New("a Helm rollback needs a release, and two revisions that are numbers")
		}
		step.Ref = result.TargetRef{APIVersion: kube.HelmReleases.APIVersion(), Kind: helmKind, Namespace: step.Release.Namespace, Name: step.Release.Name}
		step.Target.Resource = kube.HelmReleases
	case result.UndoTemplate, result.UndoAbort:
		version, err := schema.ParseGroupVersion(target.APIVersion)
		kind, restorable := FindKind(version.Group, target.Kind)
		if err != nil || !restorable || len(validation.IsDNS1035Label(version.Version)) > 0 || step.Method == result.UndoAbort && !kind.IsRollout() {
			return step, fmt.Errorf("the method %s does not apply to its apiVersion and kind", step.Method)
		}
		if target.UID == "" {
			return step, errors.New("it has no uid")
		}
		step.Kind = kind
		step.Target.Resource = kind.Resource
		step.Target.Resource.Version = version.Version
	default:
		return step, errors.New("its undo method is not one that this release knows")
	}
	if len(validation.IsDNS1123Label(step.Ref.Namespace)) > 0 || len(validation.IsDNS1123Subdomain(step.Ref.Name)) > 0 {
		return step, errors.New("its namespace or name is not one that Kubernetes allows")
	}
	step.Target.Kind = step.Ref.Kind
	step.Target.Namespace = step.Ref.Namespace
	step.Target.Name = step.Ref.Name
	return step, nil
}

func isRevisionNumber(text string) bool {
	number, err := strconv.Atoi(text)
	return err == nil && number > 0 && strconv.Itoa(number) == text
}

// Action returns the step as a result reports it.
func (s Step) Action(outcome result.ActionOutcome, message string) result.Action {
	action := result.Action{Action: result.ActionRollback, Target: s.Ref, ToRevision: s.To.Revision, Outcome: outcome, Message: message}
	if s.Method == result.UndoAbort {
		action.Action = result.ActionAbort
	}
	return action
}
