package workload

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

func init() {
	register(Kind{Read: readStatefulSet, APIResource: kube.APIResource{
		Resource: kube.StatefulSets, Kind: "StatefulSet", Singular: "statefulset", ShortNames: []string{"sts"}, Namespaced: true,
	}})
}

// terminationSlack is how long a kubelet may take to remove a pod that has stopped.
const terminationSlack = 5 * time.Second

func readStatefulSet(view View, object *kube.Object) (Reading, error) {
	set, err := kube.Decode[appsv1.StatefulSet](object)
	if err != nil {
		return Reading{}, err
	}
	spec, status := &set.Spec, &set.Status
	var r Reading
	r.UID, r.Revision = string(object.UID), status.UpdateRevision
	r.Fresh = status.ObservedGeneration >= object.Generation
	r.describeTemplate(&spec.Template, spec.MinReadySeconds)
	r.count(ptr.Deref(spec.Replicas, 1), status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas)
	if !r.Fresh || view.Brief() && mayHaveSurplus(set) {
		return r, nil
	}
	r.discountSurplus()
	wanted := newOrdinals(object.Name, spec.Ordinals, r.Replicas.Desired, nil)
	if err := r.readStatefulSetDetail(view, object, set, wanted); err != nil {
		return r, err
	}

	// Status counts a terminating pod as old whatever its revision, so ask the pods where that is possible.
	hasOld := r.Replicas.Old > 0 && r.Replicas.Updated < r.Replicas.Desired && status.CurrentRevision != status.UpdateRevision
	if len(r.Pods) > 0 {
		hasOld = r.Replicas.Old > 0 && slices.ContainsFunc(r.Pods, wanted.outdated)
	}
	if hasOld && status.CurrentRevision == status.UpdateRevision {
		// This is itself a rollback, and the revision before it is the one that never finished.
		r.PreviousRevision, r.Rollback, r.AfterRollback = "", nil, nil
	}
	if rolling := spec.UpdateStrategy.RollingUpdate; rolling != nil && hasOld {
		r.Counts.Partition = min(int(ptr.Deref(rolling.Partition, 0)), r.Replicas.Desired)
		r.leaveOutKeptPods(wanted)
	}
	goal := r.Replicas.Desired - r.Counts.Partition
	switch {
	case r.allUpdated():
		r.Phase = progress.Complete
	case hasOld && spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		r.pauseOnDelete()
	case r.Counts.Partition > 0 && goal == 0:
		r.enter(progress.Paused, "PartitionHolds", fmt.Sprintf("the partition keeps all %d pods on the old revision", r.Replicas.Desired))
	case r.Counts.Partition > 0 && r.Replicas.Old <= r.Counts.Partition && r.Counts.UpdatedAvailable >= goal:
		r.Phase, r.Reason = progress.Complete, ReasonPartitionReached
	}
	return r, nil
}

func (r *Reading) readStatefulSetDetail(view View, object *kube.Object, set *appsv1.StatefulSet, wanted ordinals) error {
	selector, err := selectorText(set.Spec.Selector)
	if err != nil {
		return err
	}
	if err := r.readStatefulSetHistory(view, object, selector, &set.Status); err != nil {
		return err
	}
	pods, err := r.readPods(view, podSource{
		namespace: object.Namespace, selector: selector, minReadySeconds: set.Spec.MinReadySeconds,
		owns: ownedBy(object), updated: labelled(appsv1.ControllerRevisionHashLabelKey, set.Status.UpdateRevision),
		slot: func(pod *corev1.Pod) string { return pod.Name },
	})
	if err == nil && set.Spec.Ordinals != nil {
		err = r.requirePodsOfChosenOrdinals(object)
	}
	if err != nil {
		return err
	}
	surplus, err := r.countWithoutSurplus(view, set, wanted, pods)
	if err != nil {
		return err
	}
	ordered := set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
	r.nameOverduePod(pods, view.Now(), func(pod string) bool { return ordered || !wanted.surplus(pod) })
	if stuck := find(r.Pods, func(p progress.Pod) bool { return wanted.outdated(p) && !p.Ready }); ordered && stuck.Name != "" {
		r.Causes = append(r.Causes, result.Cause{
			Reason: result.ReasonOldPodNotReady, Count: 1, Pods: []string{stuck.Name},
			Message: fmt.Sprintf("pod %s of an earlier revision is not ready, and a StatefulSet replaces nothing until it is; delete that pod", stuck.Name),
		})
	}
	// For the same reason, a rollback would not replace a pod that is stuck now.
	if stuck := find(r.Pods, func(p progress.Pod) bool { return p.Updated && !p.Ready && !p.Terminating }); ordered && stuck.Name != "" && r.Rollback != nil {
		r.AfterRollback = []string{"kubectl", "delete", "pod", stuck.Name}
	}
	// In order, the next pod is not even tried until those before it are available.
	if missing := int(set.Status.Replicas)-surplus < r.Replicas.Desired; missing && (!ordered || set.Status.AvailableReplicas == set.Status.Replicas) {
		return r.readCreationEvents(view, object, pods)
	}
	return nil
}

// nameOverduePod explains a pod that has outlasted its grace period, and so keeps its successor from being created.
func (r *Reading) nameOverduePod(pods []*kube.Object, now time.Time, blocks func(pod string) bool) {
	pod := find(pods, func(p *kube.Object) bool {
		return p.DeletionTimestamp != nil && now.Sub(p.DeletionTimestamp.Time) > terminationSlack && blocks(p.Name)
	})
	if pod != nil {
		r.Causes = append(r.Causes, result.Cause{
			Reason: result.ReasonPodStuckTerminating, Count: 1, Pods: []string{pod.Name},
			Message: fmt.Sprintf("pod %s is still terminating after its grace period, and a StatefulSet waits until it is gone; check its finalizers and node", pod.Name),
		})
	}
}

func (r *Reading) readStatefulSetHistory(view View, object *kube.Object, selector string, status *appsv1.StatefulSetStatus) error {
	history, _, err := readHistory(view, object, selector)
	history = slices.DeleteFunc(history, func(h *controllerRevision) bool { return h.Metadata.Name == status.UpdateRevision })
	// The current revision is the last one that was rolled out whole.
	previous := find(history, func(h *controllerRevision) bool { return h.Metadata.Name == status.CurrentRevision })
	if previous == nil && len(history) > 0 {
		previous = history[0]
	}
	switch target := "statefulset/" + object.Name; {
	case previous != nil:
		r.PreviousRevision, r.Rollback = previous.Metadata.Name, undoCommand(target, strconv.FormatInt(previous.Revision, 10))
	case status.CurrentRevision != status.UpdateRevision:
		r.PreviousRevision, r.Rollback = status.CurrentRevision, undoCommand(target, "")
	}
	return err
}
