package builtin

import (
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// terminationSlack is how long a kubelet may take to remove a pod that has stopped.
const terminationSlack = 5 * time.Second

type statefulSet struct {
	Spec struct {
		Replicas            *int32                           `json:"replicas"`
		Selector            *metav1.LabelSelector            `json:"selector"`
		Template            workload.PodTemplate             `json:"template"`
		MinReadySeconds     int32                            `json:"minReadySeconds"`
		Ordinals            *appsv1.StatefulSetOrdinals      `json:"ordinals"`
		PodManagementPolicy appsv1.PodManagementPolicyType   `json:"podManagementPolicy"`
		UpdateStrategy      appsv1.StatefulSetUpdateStrategy `json:"updateStrategy"`
	} `json:"spec"`
	Status struct {
		workload.ReplicaStatus
		ObservedGeneration int64  `json:"observedGeneration"`
		CurrentRevision    string `json:"currentRevision"`
		UpdateRevision     string `json:"updateRevision"`
	} `json:"status"`
}

// ReadStatefulSet reads a StatefulSet.
func ReadStatefulSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[statefulSet](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	r.Revision = set.Status.UpdateRevision
	r.Fresh = set.Status.ObservedGeneration >= object.Generation
	r.DescribeTemplate(&set.Spec.Template, set.Spec.MinReadySeconds)
	r.Count(ptr.Deref(set.Spec.Replicas, 1), set.Status.ReplicaStatus)
	if !r.Fresh {
		return r, nil
	}
	selector, err := workload.SelectorText(set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	wanted := NewOrdinals(object.Name, set.Spec.Ordinals, r.Replicas.Desired, nil)
	byRevision := workload.ByLabel(appsv1.ControllerRevisionHashLabelKey, r.Revision)
	source := workload.PodSource{
		Namespace: object.Namespace,
		Selector:  selector,
		Key:       fmt.Sprint(r.UID, r.Revision, wanted),
		Owns:      workload.ControlledBy(object),
		Classify: func(pod *progress.Pod) {
			byRevision(pod)
			wanted.Place(pod)
		},
	}
	if err := r.ReadPods(view, source); err != nil {
		return nil, err
	}
	surplus := countWantedPods(r, wanted, view.Now())
	set.judge(r, wanted)
	if err := set.readHistory(view, object, selector, r); err != nil {
		return nil, err
	}
	if err := RequirePodsIfRenumbered(view, object, r, selector, set.Spec.Ordinals != nil); err != nil {
		return nil, err
	}
	set.explainBlockingPods(r, wanted, view.Now())
	// In order, the next pod is not even tried until those before it are available.
	missing := int(set.Status.Replicas)-surplus < r.Replicas.Desired
	if missing && (!set.ordered() || set.Status.AvailableReplicas == set.Status.Replicas) {
		return r, r.ReadCreationEvents(view, object)
	}
	return r, nil
}

func (set *statefulSet) ordered() bool {
	return set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement
}

// countWantedPods keeps surplus pods out of the counts, and returns how many there are.
func countWantedPods(r *workload.Reading, wanted Ordinals, now time.Time) int {
	DiscountSurplus(r)
	r.CreditAvailablePods(now)
	surplus := 0
	for _, pod := range r.Pods.All() {
		if pod.Slot == "" && wanted.Surplus(pod) {
			surplus++
		}
	}
	if surplus > 0 {
		r.Replicas.Updated = r.Pods.Counts().Awaited
		r.Replicas.Old = r.Pods.Counts().Outdated
		r.Counts.UpdatedAvailable = min(r.AvailablePods(now), r.Replicas.Available)
	}
	return surplus
}

func (set *statefulSet) judge(r *workload.Reading, wanted Ordinals) {
	// The status counts a terminating pod as old whatever its revision, so ask the pods where that is possible.
	hasOld := r.Replicas.Old > 0 && r.Replicas.Updated < r.Replicas.Desired && set.Status.CurrentRevision != set.Status.UpdateRevision
	if len(r.Pods.All()) > 0 {
		hasOld = r.Replicas.Old > 0 && r.Pods.Find(wanted.NeedsReplacing) != nil
	}
	if rolling := set.Spec.UpdateStrategy.RollingUpdate; rolling != nil && hasOld {
		r.Counts.Partition = min(int(ptr.Deref(rolling.Partition, 0)), r.Replicas.Desired)
		excuseKeptPods(r, wanted)
	}
	goal := r.Replicas.Desired - r.Counts.Partition
	switch {
	case r.AllUpdated():
		r.Phase = progress.Complete
	case hasOld && set.Spec.UpdateStrategy.Type == appsv1.OnDeleteStatefulSetStrategyType:
		r.PauseOnDelete()
	case r.Counts.Partition > 0 && goal == 0:
		r.Enter(progress.Paused, "PartitionHolds", fmt.Sprintf("the partition keeps all %d pods on the old revision", r.Replicas.Desired))
	case r.Counts.Partition > 0 && r.Replicas.Old <= r.Counts.Partition && r.Counts.UpdatedAvailable >= goal:
		r.Enter(progress.Complete, result.ReasonPartitionReached, "")
	}
}

// excuseKeptPods stops the pods below the partition from counting towards the goal. They match the
// template again when a canary is undone, though it is the canary's pod that must be replaced.
func excuseKeptPods(r *workload.Reading, wanted Ordinals) {
	if r.Counts.Partition == 0 {
		return
	}
	r.ExcusedSlots = map[string]bool{}
	for _, pod := range r.Pods.All() {
		ordinal, known := wanted.of(pod)
		if known && ordinal-wanted.First < r.Counts.Partition && pod.Awaited() && pod.Ready {
			r.ExcusedSlots[pod.Slot] = true
			r.Counts.UpdatedAvailable = max(r.Counts.UpdatedAvailable-1, 0)
		}
	}
}

func (set *statefulSet) readHistory(view workload.View, object *kube.Object, selector string, r *workload.Reading) error {
	history, _, err := workload.ReadHistory(view, object, selector)
	var current workload.Revision
	var earlier []workload.Revision
	for _, entry := range history {
		switch revision := entry.Describe(entry.Metadata.Name); revision.Name {
		case set.Status.UpdateRevision:
			current = revision
		case set.Status.CurrentRevision:
			// This is the last revision that was rolled out whole.
			revision.Available = r.Replicas.Available - r.Counts.UpdatedAvailable
			earlier = slices.Insert(earlier, 0, revision)
		default:
			earlier = append(earlier, revision)
		}
	}
	r.FirstRevision = r.FirstRevision || current.Number == "1"
	r.ChooseRollback(view, current, earlier)
	if set.Status.CurrentRevision != set.Status.UpdateRevision {
		return err
	}
	r.WithholdRollbackIfScaled(view.Now())
	// While a rollback is under way, the revision before it is the one that never finished.
	if r.Replicas.Old > 0 {
		r.Rollback = nil
	}
	return err
}

// explainBlockingPods names the pods that keep the controller from going on:
// https://kubernetes.io/docs/concepts/workloads/controllers/statefulset/#forced-rollback
func (set *statefulSet) explainBlockingPods(r *workload.Reading, wanted Ordinals, now time.Time) {
	overdue := r.Pods.Find(func(pod *progress.Pod) bool {
		return !pod.GraceEndsAt.IsZero() && now.Sub(pod.GraceEndsAt) > terminationSlack && (set.ordered() || !wanted.Surplus(pod))
	})
	if overdue != nil {
		r.AddCause(result.ReasonPodStuckTerminating, fmt.Sprintf("pod %s is still terminating after its grace period, "+
			"and a StatefulSet waits until it is gone; check its finalizers and node", overdue.Name), overdue.Name)
	}
	if !set.ordered() {
		return
	}
	if old := r.Pods.Find(func(pod *progress.Pod) bool { return !pod.Ready && wanted.NeedsReplacing(pod) }); old != nil {
		r.AddCause(result.ReasonOldPodNotReady, fmt.Sprintf("pod %s of an earlier revision is not ready, "+
			"and a StatefulSet replaces nothing until it is; delete that pod", old.Name), old.Name)
	}
	// For the same reason, a rollback would not replace a pod that is stuck now.
	if stuck := r.Pods.Find(func(pod *progress.Pod) bool { return pod.Awaited() && !pod.Ready }); stuck != nil {
		r.StuckPod = stuck.Name
	}
}
