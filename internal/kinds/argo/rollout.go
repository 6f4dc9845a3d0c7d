// Package argo reads Argo Rollouts' Rollout and AnalysisRun.
package argo

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	argo "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	argoGroup    = "argoproj.io"
	argoRevision = "rollout.argoproj.io/revision"
	argoPodHash  = argo.DefaultRolloutUniqueLabelKey

	markRestarted progress.Mark = "restarted"
)

// rollout is an Argo Rollout with what it refers to.
type rollout struct {
	*argo.Rollout
	source templateSource
	// current is empty, never nil, where it is not known.
	current *builtin.ReplicaSet
	earlier builtin.ReplicaSets
}

// ReadRollout reads a Rollout. Its states follow GetRolloutPhase:
// https://github.com/argoproj/argo-rollouts/blob/v1.10.1/utils/rollout/rolloututil.go
func ReadRollout(view workload.View, object *kube.Object) (*workload.Reading, error) {
	decoded, err := kube.Decode[argo.Rollout](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	r.Revision = object.Annotations[argoRevision]
	r.Deadline = workload.OwnDeadline(decoded.Spec.ProgressDeadlineSeconds)
	source, err := readTemplateSource(r, view, decoded)
	if err != nil || r.Phase == progress.Unknown {
		return r, err
	}
	ro := &rollout{Rollout: decoded, source: source, current: &builtin.ReplicaSet{}}
	if source.template != nil {
		r.DescribeTemplate(&workload.PodTemplate{PodTemplateSpec: *source.template}, ro.Spec.MinReadySeconds)
	}
	r.Count(ptr.Deref(ro.Spec.Replicas, 1), workload.ReplicaStatus{
		Replicas:          ro.Status.Replicas,
		UpdatedReplicas:   ro.Status.UpdatedReplicas,
		ReadyReplicas:     ro.Status.ReadyReplicas,
		AvailableReplicas: ro.Status.AvailableReplicas,
	})
	if ro.Status.ObservedGeneration != strconv.FormatInt(ro.Generation, 10) {
		return r, nil
	}
	if ro.refused() {
		r.Fresh = true
		describeRefusal(r, ro)
		return r, nil
	}
	if !source.observed {
		return r, nil
	}
	setsKnown, err := ro.findReplicaSets(view, object)
	if err != nil || ro.describesLastRevision() {
		return r, err
	}
	r.Fresh = true
	r.FirstRevision = r.Revision == "1"
	judgeRollout(r, view, ro)
	if r.Phase == progress.Complete && !setsKnown && !r.FirstRevision {
		r.ConfirmFor = nextSyncWait
	}
	return r, readRolloutDetail(r, view, object, ro)
}

// nextSyncWait lets the controller correct a status that describes the last revision, where nothing else can show it.
const nextSyncWait = 10 * time.Second

// describesLastRevision catches the controller advancing observedGeneration over an old status, which it does on
// scaling or resuming. Where ReplicaSets cannot be read, it looks for contradictions in the status. See syncReplicasOnly:
// https://github.com/argoproj/argo-rollouts/blob/v1.10.1/rollout/sync.go
func (ro *rollout) describesLastRevision() bool {
	if ro.current.Metadata.Name != "" {
		return progress.LaterRevision(ro.Annotations[argoRevision], ro.current.Metadata.Annotations[argoRevision])
	}
	progressing := ro.condition(argo.RolloutProgressing)
	return progressing.Reason == "NewReplicaSetCreated" && !strings.Contains(progressing.Message, ro.Status.CurrentPodHash) ||
		ro.promoted() && ro.Status.UpdatedReplicas > ptr.Deref(ro.Spec.Replicas, 1)
}

func (ro *rollout) condition(kind argo.RolloutConditionType) argo.RolloutCondition {
	return workload.Find(ro.Status.Conditions, func(c argo.RolloutCondition) bool { return c.Type == kind })
}

// refused reports whether the controller could not begin. The rest of the status, a Healthy phase included,
// then describes the revision before. See createDesiredReplicaSet:
// https://github.com/argoproj/argo-rollouts/blob/v1.10.1/rollout/sync.go
func (ro *rollout) refused() bool {
	return ro.condition(argo.InvalidSpec).Type != "" || ro.condition(argo.RolloutProgressing).Reason == "ReplicaSetCreateError"
}

func describeRefusal(r *workload.Reading, ro *rollout) {
	r.CountAllAsOld()
	invalid := ro.condition(argo.InvalidSpec)
	switch {
	case invalid.Type == "":
		progressing := ro.condition(argo.RolloutProgressing)
		r.Fault = workload.CreationFault(progressing.Reason, progressing.Message)
	case ro.mayClear(invalid):
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: string(argo.InvalidSpec), Message: invalid.Message}
	default:
		r.Enter(progress.Failed, string(argo.InvalidSpec), invalid.Message)
	}
}

// aboutAnotherObject are in the complaints about what a Rollout refers to, which may be applied after it.
var aboutAnotherObject = []string{"not found", "service", "ingress", "analysistemplate", "trafficrouting"}

// mayClear reports whether an InvalidSpec can clear with no further edit of the Rollout. The controller leaves
// it in place for a moment after going on with a fixed spec.
func (ro *rollout) mayClear(invalid argo.RolloutCondition) bool {
	// The message starts with the Rollout's name, which may itself contain one of the words.
	_, complaint, _ := strings.Cut(strings.ToLower(invalid.Message), " is invalid: ")
	inComplaint := func(word string) bool { return strings.Contains(complaint, word) }
	return ro.Spec.WorkloadRef != nil || slices.ContainsFunc(aboutAnotherObject, inComplaint) ||
		ro.condition(argo.RolloutProgressing).LastUpdateTime.After(invalid.LastUpdateTime.Time)
}

// findReplicaSets reports false if they cannot be read.
func (ro *rollout) findReplicaSets(view workload.View, object *kube.Object) (bool, error) {
	if ro.source.selector == "" {
		return false, nil
	}
	sets, known, err := builtin.ReadReplicaSets(view, object, ro.source.selector, argoRevision)
	ro.current, ro.earlier = sets.Split(func(set *builtin.ReplicaSet) bool {
		return set.Metadata.Labels[argoPodHash] == ro.Status.CurrentPodHash
	})
	return known, err
}

// rollbackCandidates leaves out an earlier canary, which may have more pods than the stable revision but was never promoted.
func (ro *rollout) rollbackCandidates() builtin.ReplicaSets {
	for _, set := range ro.earlier {
		if set.Metadata.Labels[argoPodHash] == ro.Status.StableRS {
			return builtin.ReplicaSets{set}
		}
	}
	return ro.earlier
}

// promoted reports whether the current template has been through every step and takes the traffic.
func (ro *rollout) promoted() bool {
	status := &ro.Status
	return status.StableRS != "" && status.StableRS == status.CurrentPodHash &&
		(ro.Spec.Strategy.BlueGreen == nil || status.BlueGreen.ActiveSelector == status.CurrentPodHash)
}

func (ro *rollout) restarting() bool {
	return ro.Spec.RestartAt != nil && !ro.Spec.RestartAt.Equal(ro.Status.RestartedAt)
}

// keepsOldPods reports whether old pods may stay on, with no traffic, after the rollout is complete.
func (ro *rollout) keepsOldPods() bool {
	canary := ro.Spec.Strategy.Canary
	return ro.Spec.Strategy.BlueGreen != nil || canary != nil && canary.TrafficRouting != nil
}

func judgeRollout(r *workload.Reading, view workload.View, ro *rollout) {
	available := r.Counts.UpdatedAvailable
	switch {
	case ro.current.Metadata.Name != "":
		available = int(ro.current.Status.AvailableReplicas)
	case ro.promoted() && ro.keepsOldPods():
		available = min(r.Replicas.Updated, r.Replicas.Available)
	}
	r.Counts.UpdatedAvailable = available
	// A blue-green status counts only the active pods as available, so only its ReplicaSet describes a preview.
	availableIsKnown := ro.current.Metadata.Name != "" || ro.Spec.Strategy.BlueGreen == nil
	r.UpdatedUnavailable = availableIsKnown && available < r.Replicas.Updated
	r.Step, r.Marks = ro.position()
	r.Marks[workload.MarkUpdatedAvailable] = float64(available)
	if !ro.promoted() || ro.restarting() {
		r.Counts = nil
	}

	status := &ro.Status
	settled := status.Phase != argo.RolloutPhaseProgressing && status.Phase != argo.RolloutPhaseDegraded
	switch {
	case status.Abort:
		r.Enter(progress.Failed, "RolloutAborted", "the rollout was aborted")
		if progressing := ro.condition(argo.RolloutProgressing); progressing.Reason == "RolloutAborted" {
			r.Message = cmp.Or(progressing.Message, r.Message)
		}
	case status.ControllerPause && len(status.PauseConditions) == 0:
		r.Message = "promoted; waiting for the controller to go on"
	case r.Counts != nil && settled && min(available, r.Replicas.Updated) >= r.Replicas.Desired && (ro.keepsOldPods() || r.Replicas.Old == 0):
		r.Phase = progress.Complete
	default:
		r.Enter(ro.activity(view.Now()))
		r.InconclusivePause = slices.ContainsFunc(status.PauseConditions, isInconclusive)
	}
	r.Abortable = Abortable(ro.Rollout)
	if r.Phase == progress.Paused {
		r.DeclaredPause = DeclaredPause(ro.Rollout)
	}
}

func readRolloutDetail(r *workload.Reading, view workload.View, object *kube.Object, ro *rollout) error {
	r.Fault = builtin.CreationFaultOf(ro.current.Status.Conditions)
	failure := ro.condition(argo.RolloutReplicaFailure)
	if ro.current.Metadata.Name == "" && failure.Status == corev1.ConditionTrue && failure.Reason == result.ReasonFailedCreate {
		r.Fault = workload.CreationFault(failure.Reason, failure.Message)
	}
	if progressing := ro.condition(argo.RolloutProgressing); progressing.Reason == "ProgressDeadlineExceeded" {
		if named := builtin.ReplicaSetNamedIn(progressing.Message); named == "" || strings.HasSuffix(named, ro.Status.CurrentPodHash) {
			r.Timeout = &progress.Timeout{Message: progressing.Message}
		}
	}
	if err := explainRolloutAnalysis(r, view, object, ro); err != nil {
		return err
	}

	err := r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  ro.source.selector,
		Key:       ro.Status.CurrentPodHash,
		// The selector also matches the pods of a referenced Deployment, and those of an experiment.
		Owns: func(pod *kube.Pod) bool { return pod.Controller().Name == object.Name+"-"+pod.Labels[argoPodHash] },
		Classify: func(pod *progress.Pod) {
			pod.Revision = pod.Source.Controller().Name
			pod.Role = workload.RoleIf(pod.Source.Labels[argoPodHash] == ro.Status.CurrentPodHash)
		},
	})
	r.KeepsOldPods = ro.keepsOldPods()
	if r.Counts != nil {
		r.CreditAvailablePods(view.Now())
	}
	r.ChooseRollback(view, ro.current.Describe(argoRevision), ro.rollbackCandidates().Describe(argoRevision))
	if ro.restarting() {
		// A replaced pod is no progress otherwise.
		r.Marks[markRestarted] = 0
		for _, pod := range r.Pods.All() {
			if pod.Role == progress.RoleUpdated && !pod.CreatedAt.Before(ro.Spec.RestartAt.Time) {
				r.Marks[markRestarted]++
			}
		}
		r.Marks[markRestarted] = min(r.Marks[markRestarted], float64(r.Replicas.Desired))
	}
	return err
}

// explainRolloutAnalysis names the metrics behind an abort or an inconclusive pause.
func explainRolloutAnalysis(r *workload.Reading, view workload.View, object *kube.Object, ro *rollout) error {
	inconclusive := r.Reason == string(argo.PauseReasonInconclusiveAnalysis)
	if !ro.Status.Abort && !inconclusive {
		return nil
	}
	runs, _ := view.LookUp(kube.Query{
		Resource: analysisRuns, Namespace: object.Namespace, Labels: fmt.Sprintf("%s=%s", argoPodHash, ro.Status.CurrentPodHash),
	})
	var newest *argo.AnalysisRun
	for _, candidate := range runs {
		run, err := kube.Decode[argo.AnalysisRun](candidate)
		if err != nil {
			return err
		}
		// A run that failed before a retry is not why someone aborted after it.
		relevant := run.Status.Message != "" && strings.Contains(r.Message, run.Status.Message)
		if inconclusive {
			relevant = run.Status.Phase == argo.AnalysisPhaseInconclusive
		}
		if relevant && candidate.Controller().UID == object.UID && (newest == nil || newest.CreationTimestamp.Before(&run.CreationTimestamp)) {
			newest = run
		}
	}
	if newest != nil {
		addMetricCauses(r, newest)
	}
	return nil
}
