// Package kruise reads OpenKruise's CloneSet, Advanced StatefulSet and Advanced DaemonSet.
package kruise

import (
	"cmp"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const markUpdatedReady progress.Mark = "updated and ready"

// anySet holds the fields of OpenKruise's three workloads, in v1alpha1 and v1beta1.
type anySet struct {
	Spec struct {
		Replicas                *int32                         `json:"replicas"`
		Selector                *metav1.LabelSelector          `json:"selector"`
		Template                workload.PodTemplate           `json:"template"`
		MinReadySeconds         int32                          `json:"minReadySeconds"`
		ProgressDeadlineSeconds *int32                         `json:"progressDeadlineSeconds"`
		UpdateStrategy          updateStrategy                 `json:"updateStrategy"`
		PodManagementPolicy     appsv1.PodManagementPolicyType `json:"podManagementPolicy"`
		Ordinals                *appsv1.StatefulSetOrdinals    `json:"ordinals"`
		ReserveOrdinals         []intstr.IntOrString           `json:"reserveOrdinals"`
		ScaleStrategy           struct {
			PartitionedScaling bool `json:"partitionedScaling"`
		} `json:"scaleStrategy"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64               `json:"observedGeneration"`
		CurrentRevision    string              `json:"currentRevision"`
		UpdateRevision     string              `json:"updateRevision"`
		Conditions         workload.Conditions `json:"conditions"`

		workload.ReplicaStatus
		UpdatedReadyReplicas     int32 `json:"updatedReadyReplicas"`
		UpdatedAvailableReplicas int32 `json:"updatedAvailableReplicas"`

		DaemonSetHash string `json:"daemonSetHash"`
		builtin.DaemonSetStatus
	} `json:"status"`
}

// goingBack reports whether any old pods are those of a rollout that was undone part of the way.
func (set *anySet) goingBack() bool {
	return set.Status.CurrentRevision != "" && set.Status.CurrentRevision == set.Status.UpdateRevision
}

// newReading fills in what the three kinds have in common.
func (set *anySet) newReading(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.Revision = cmp.Or(set.Status.UpdateRevision, set.Status.DaemonSetHash)
	r.Fresh = set.Status.ObservedGeneration >= object.Generation
	r.DescribeTemplate(&set.Spec.Template, max(set.Spec.MinReadySeconds, set.Spec.UpdateStrategy.RollingUpdate.MinReadySeconds))
	return r
}

// countReplicas serves the CloneSet and the StatefulSet.
func (set *anySet) countReplicas(r *workload.Reading) {
	r.Count(ptr.Deref(set.Spec.Replicas, 1), set.Status.ReplicaStatus)
	r.Counts.UpdatedAvailable = max(r.Counts.UpdatedAvailable, int(set.Status.UpdatedAvailableReplicas))
	r.Marks = map[progress.Mark]float64{markUpdatedReady: float64(set.Status.UpdatedReadyReplicas)}
}

// judge sets the phase, once Counts holds the partition.
func (set *anySet) judge(r *workload.Reading, hasOld bool) {
	strategy := &set.Spec.UpdateStrategy
	goal := r.Replicas.Desired - r.Counts.Partition
	onlyKeptAreOld := r.Counts.Partition > 0 && r.Replicas.Old <= r.Counts.Partition
	switch {
	case r.AllUpdated():
		r.Phase = progress.Complete
	case r.Replicas.Desired == 0:
		// Its pods are being removed, whatever the update strategy says.
	case strategy.paused():
		r.Enter(progress.Paused, "UpdatePaused", "the update strategy is paused")
	case hasOld && strategy.Type == "OnDelete":
		r.PauseOnDelete()
	case r.Counts.Partition > 0 && goal <= 0:
		r.Enter(progress.Paused, "PartitionHolds", fmt.Sprintf("the partition keeps all %d pods on the old revision", r.Replicas.Desired))
	case onlyKeptAreOld && set.goingBack():
		r.Counts = nil
		r.Enter(progress.Paused, "PartitionHolds", "the template has gone back, but the partition keeps the pods of the revision that was undone")
	case onlyKeptAreOld && r.Counts.UpdatedAvailable >= goal:
		r.Enter(progress.Complete, result.ReasonPartitionReached, "")
	}
}
