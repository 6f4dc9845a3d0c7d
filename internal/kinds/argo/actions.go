package argo

import (
	"fmt"
	"strings"

	argo "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// DeclaredPause identifies the pause of its strategy that a Rollout is in. It is empty in any other state, and where
// a person or an inconclusive analysis holds the Rollout too.
func DeclaredPause(ro *argo.Rollout) string {
	status := &ro.Status
	if ro.Spec.Paused || status.Abort || len(status.PauseConditions) != 1 {
		return ""
	}
	pause := status.PauseConditions[0]
	if pause.Reason != argo.PauseReasonCanaryPauseStep && pause.Reason != argo.PauseReasonBlueGreenPause {
		return ""
	}
	return fmt.Sprintf("%s/%d/%d", status.CurrentPodHash, ptr.Deref(status.CurrentStepIndex, 0), pause.StartTime.Unix())
}

// Abortable reports whether a Rollout has a stable revision other than its current one.
func Abortable(ro *argo.Rollout) bool {
	return ro.Status.StableRS != "" && ro.Status.StableRS != ro.Status.CurrentPodHash
}

// ReadAbort reads an aborted Rollout as a rollout of its stable revision.
func ReadAbort(view workload.View, object *kube.Object) (*workload.Reading, error) {
	decoded, err := kube.Decode[argo.Rollout](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	r.Deadline = workload.OwnDeadline(decoded.Spec.ProgressDeadlineSeconds)
	source, err := readTemplateSource(r, view, decoded)
	if err != nil || r.Phase == progress.Unknown {
		return r, err
	}
	ro := &rollout{Rollout: decoded, source: source}
	status := &ro.Status
	if !status.Abort {
		r.Fresh = true
		r.Enter(progress.Failed, "AbortEnded", "a retry or another deploy ended the abort")
		return r, nil
	}
	sets, known, err := builtin.ReadReplicaSets(view, object, source.selector, argoRevision)
	if err != nil || !known && r.Require(view, kube.Query{Resource: kube.ReplicaSets, Namespace: object.Namespace, Labels: source.selector}, "what is serving") {
		return r, err
	}
	stable, _ := sets.Split(func(set *builtin.ReplicaSet) bool { return set.Metadata.Labels[argoPodHash] == status.StableRS })
	available := stable.Status.AvailableReplicas
	r.Fresh = status.AbortedAt != nil
	r.Revision = stable.Metadata.Annotations[argoRevision]
	r.DescribeTemplate(&stable.Spec.Template, ro.Spec.MinReadySeconds)
	r.Count(ptr.Deref(ro.Spec.Replicas, 1), workload.ReplicaStatus{
		Replicas:          status.Replicas,
		UpdatedReplicas:   max(status.Replicas-status.UpdatedReplicas, 0),
		ReadyReplicas:     status.ReadyReplicas,
		AvailableReplicas: status.AvailableReplicas,
	})
	r.Counts = nil
	r.KeepsOldPods = ro.keepsOldPods()
	routed := status.Canary.Weights != nil && status.Canary.Weights.Canary.Weight > 0 ||
		ro.Spec.Strategy.BlueGreen != nil && status.BlueGreen.ActiveSelector != status.StableRS
	if int(available) >= r.Replicas.Desired && !routed && (r.KeepsOldPods || status.UpdatedReplicas == 0) {
		r.Phase = progress.Complete
	}
	return r, r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  source.selector,
		Key:       status.StableRS,
		Owns:      func(pod *kube.Pod) bool { return pod.Controller().Name == object.Name+"-"+pod.Labels[argoPodHash] },
		Classify: func(pod *progress.Pod) {
			pod.Revision = pod.Source.Controller().Name
			pod.Role = workload.RoleIf(pod.Source.Labels[argoPodHash] == status.StableRS)
		},
	})
}

// PassedPause reports whether the revision that was in that pause has gone on from it.
func PassedPause(ro *argo.Rollout, pause string) bool {
	return strings.HasPrefix(pause, ro.Status.CurrentPodHash+"/") && !ro.Status.Abort && !ro.Spec.Paused && DeclaredPause(ro) != pause
}

// ReferableResource is the resource of a kind that workloadRef can name.
func ReferableResource(kind string) kube.Resource { return referableResources[kind] }
