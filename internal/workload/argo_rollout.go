package workload

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	argo "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

func init() {
	register(Kind{Read: readRollout, APIResource: kube.APIResource{
		Resource: kube.Resource{Group: argoGroup, Plural: "rollouts"},
		Kind:     "Rollout", Singular: "rollout", ShortNames: []string{"ro"}, Namespaced: true,
	}})
}

const (
	argoGroup    = "argoproj.io"
	argoRevision = "rollout.argoproj.io/revision"
	argoPodHash  = argo.DefaultRolloutUniqueLabelKey

	markUpdatedAvailable progress.Mark = "updated and available"
	markRestarted        progress.Mark = "restarted"
)

// rollout is an Argo Rollout with what it refers to.
type rollout struct {
	*argo.Rollout
	source templateSource
	// current and stable are empty, never nil, where they are not known.
	current, stable *appsv1.ReplicaSet
}

func readRollout(view View, object *kube.Object) (Reading, error) {
	decoded, err := kube.Decode[argo.Rollout](object)
	if err != nil {
		return Reading{}, err
	}
	ro := &rollout{Rollout: decoded, current: &appsv1.ReplicaSet{}, stable: &appsv1.ReplicaSet{}}
	if ro.source, err = rolloutTemplate(view, decoded); err != nil {
		return Reading{}, err
	}
	spec, status := &ro.Spec, &ro.Status
	var r Reading
	r.UID, r.Revision = string(object.UID), object.Annotations[argoRevision]
	r.Deadline = ownDeadline(spec.ProgressDeadlineSeconds)
	if ro.source.template != nil {
		r.describeTemplate(ro.source.template, spec.MinReadySeconds)
	}
	r.count(ptr.Deref(spec.Replicas, 1), status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas)
	if r.Fresh = ro.observed(); !r.Fresh || r.readRolloutRefusal(ro) {
		return r, nil
	}
	if r.Fresh = ro.source.observed; !r.Fresh {
		return r, nil
	}
	if err := ro.findReplicaSets(view, object); err != nil {
		return r, err
	}
	if r.Fresh = !ro.describesLastRevision(); !r.Fresh {
		return r, nil
	}
	r.judgeRollout(view, ro)
	return r, r.readRolloutDetail(view, object, ro)
}

// observed takes a value that is no generation for the hash that controllers before v0.10 wrote.
func (ro *rollout) observed() bool {
	generation, err := strconv.ParseInt(ro.Status.ObservedGeneration, 10, 64)
	return ro.Status.ObservedGeneration != "" && (err != nil || generation >= ro.Generation)
}

// describesLastRevision catches the controller advancing observedGeneration over an old status, which it does on
// scaling or resuming. Where ReplicaSets cannot be read, the status has to give itself away.
func (ro *rollout) describesLastRevision() bool {
	if ro.current.Name != "" {
		return earlierRevision(ro.current.Annotations[argoRevision], ro.Annotations[argoRevision])
	}
	progressing := ro.condition(argo.RolloutProgressing)
	return progressing.Reason == "NewReplicaSetCreated" && !strings.Contains(progressing.Message, ro.Status.CurrentPodHash) ||
		ro.promoted() && ro.Status.UpdatedReplicas > ptr.Deref(ro.Spec.Replicas, 1)
}

func earlierRevision(revision, than string) bool {
	a, errA := strconv.Atoi(revision)
	b, errB := strconv.Atoi(than)
	return errA == nil && errB == nil && a < b
}

func (ro *rollout) condition(kind argo.RolloutConditionType) argo.RolloutCondition {
	return find(ro.Status.Conditions, func(c argo.RolloutCondition) bool { return c.Type == kind })
}

// readRolloutRefusal reports whether the controller could not begin. The rest of the status, a Healthy phase
// included, then describes the revision before.
func (r *Reading) readRolloutRefusal(ro *rollout) bool {
	switch invalid, progressing := ro.condition(argo.InvalidSpec), ro.condition(argo.RolloutProgressing); {
	case invalid.Type != "" && ro.mayBeMended(invalid):
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: string(argo.InvalidSpec), Message: invalid.Message}
	case invalid.Type != "":
		r.enter(progress.Failed, string(argo.InvalidSpec), invalid.Message)
	case progressing.Reason == "ReplicaSetCreateError":
		r.Fault = creationFault(progressing.Reason, progressing.Message)
	default:
		return false
	}
	r.disownCounts()
	return true
}

// aboutAnotherObject matches the complaints about what a Rollout refers to, which may be applied after it.
var aboutAnotherObject = regexp.MustCompile(`(?i)not found|service|ingress|analysisTemplate|trafficRouting`)

// mayBeMended reports whether an InvalidSpec can clear with no further edit of the Rollout. The controller leaves
// it in place for a moment after going on with a mended spec.
func (ro *rollout) mayBeMended(invalid argo.RolloutCondition) bool {
	// What comes before is the Rollout's name.
	_, complaint, _ := strings.Cut(invalid.Message, " is invalid: ")
	return ro.Spec.WorkloadRef != nil || aboutAnotherObject.MatchString(complaint) ||
		ro.condition(argo.RolloutProgressing).LastUpdateTime.After(invalid.LastUpdateTime.Time)
}

// disownCounts is for a controller that could not begin the update, so that every replica it counts is old.
func (r *Reading) disownCounts() {
	r.Revision, r.Counts = "", nil
	r.Replicas.Updated, r.Replicas.Old = 0, r.Replicas.Updated+r.Replicas.Old
}

func (ro *rollout) findReplicaSets(view View, object *kube.Object) error {
	if ro.source.selector == "" {
		return nil
	}
	objects, _ := view.Require(kube.Query{Resource: kube.ReplicaSets, Namespace: object.Namespace, Labels: ro.source.selector})
	for _, candidate := range objects {
		if !ownedBy(object)(candidate) {
			continue
		}
		set, err := kube.Decode[appsv1.ReplicaSet](candidate)
		if err != nil {
			return err
		}
		switch set.Labels[argoPodHash] {
		case ro.Status.CurrentPodHash:
			ro.current = set
		case ro.Status.StableRS:
			ro.stable = set
		}
	}
	return nil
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

func (r *Reading) judgeRollout(view View, ro *rollout) {
	available := r.Counts.UpdatedAvailable
	switch {
	case ro.current.Name != "":
		available = int(ro.current.Status.AvailableReplicas)
	case ro.promoted() && ro.keepsOldPods():
		available = min(r.Replicas.Updated, r.Replicas.Available)
	}
	r.Counts.UpdatedAvailable = available
	r.Step, r.Marks = ro.position()
	r.Marks[markUpdatedAvailable] = float64(available)
	if !ro.promoted() || ro.restarting() {
		r.Counts = nil
	}

	status := &ro.Status
	settled := status.Phase != argo.RolloutPhaseProgressing && status.Phase != argo.RolloutPhaseDegraded
	switch {
	case status.Abort:
		r.enter(progress.Failed, "RolloutAborted", "the rollout was aborted")
		if progressing := ro.condition(argo.RolloutProgressing); progressing.Reason == "RolloutAborted" {
			r.Message = cmp.Or(progressing.Message, r.Message)
		}
	case status.ControllerPause && len(status.PauseConditions) == 0:
		r.Message = "promoted; waiting for the controller to go on"
	case r.Counts != nil && settled && min(available, r.Replicas.Updated) >= r.Replicas.Desired && (ro.keepsOldPods() || r.Replicas.Old == 0):
		r.Phase = progress.Complete
	default:
		r.enter(ro.activity(view.Now()))
	}
}

func (r *Reading) readRolloutDetail(view View, object *kube.Object, ro *rollout) error {
	if r.PreviousRevision = ro.stable.Annotations[argoRevision]; r.PreviousRevision != "" {
		r.Rollback = []string{"kubectl", "argo", "rollouts", "undo", object.Name, "--to-revision=" + r.PreviousRevision}
	}
	r.Fault = replicaSets{current: ro.current}.creationFault()
	if failure := ro.condition(argo.RolloutReplicaFailure); ro.current.Name == "" && failure.Status == corev1.ConditionTrue && failure.Reason == reasonFailedCreate {
		r.Fault = creationFault(failure.Reason, failure.Message)
	}
	if progressing := ro.condition(argo.RolloutProgressing); progressing.Reason == "ProgressDeadlineExceeded" {
		named := replicaSetInMessage.FindStringSubmatch(progressing.Message)
		if named == nil || strings.HasSuffix(named[1], ro.Status.CurrentPodHash) {
			r.Timeout = &progress.Timeout{Message: progressing.Message}
		}
	}
	if err := r.explainRolloutAnalysis(view, object, ro); err != nil {
		return err
	}

	_, err := r.readPods(view, podSource{
		namespace: object.Namespace, selector: ro.source.selector, minReadySeconds: ro.Spec.MinReadySeconds,
		// The selector also matches the pods of a referenced Deployment, and those of an experiment.
		owns:    func(pod *kube.Object) bool { return pod.Controller().Name == object.Name+"-"+pod.Labels[argoPodHash] },
		updated: labelled(argoPodHash, ro.Status.CurrentPodHash),
	})
	if ro.restarting() {
		// A replaced pod is no progress otherwise.
		r.Marks[markRestarted] = 0
		for _, pod := range r.Members {
			if !pod.CreationTimestamp.Before(ro.Spec.RestartAt) {
				r.Marks[markRestarted]++
			}
		}
		r.Marks[markRestarted] = min(r.Marks[markRestarted], float64(r.Replicas.Desired))
	}
	return err
}

// explainRolloutAnalysis names the metrics behind an abort or an inconclusive pause.
func (r *Reading) explainRolloutAnalysis(view View, object *kube.Object, ro *rollout) error {
	inconclusive := r.Reason == string(argo.PauseReasonInconclusiveAnalysis)
	if !ro.Status.Abort && !inconclusive {
		return nil
	}
	runs, _ := view.Require(kube.Query{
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
		if relevant && ownedBy(object)(candidate) && (newest == nil || newest.CreationTimestamp.Before(&run.CreationTimestamp)) {
			newest = run
		}
	}
	if newest != nil {
		r.addMetricCauses(newest)
	}
	return nil
}
