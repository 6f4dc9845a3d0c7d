package kruise

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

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

const kruiseGroup = "apps.kruise.io"

// kruiseWorkload holds the fields of OpenKruise's three workloads, in v1alpha1 and v1beta1.
type kruiseWorkload struct {
	Spec struct {
		Replicas                *int32                      `json:"replicas"`
		Selector                *metav1.LabelSelector       `json:"selector"`
		Template                workload.PodTemplate        `json:"template"`
		MinReadySeconds         int32                       `json:"minReadySeconds"`
		ProgressDeadlineSeconds *int32                      `json:"progressDeadlineSeconds"`
		UpdateStrategy          kruiseStrategy              `json:"updateStrategy"`
		Ordinals                *appsv1.StatefulSetOrdinals `json:"ordinals"`
		ReserveOrdinals         []intstr.IntOrString        `json:"reserveOrdinals"`
		ScaleStrategy           struct {
			PartitionedScaling bool `json:"partitionedScaling"`
		} `json:"scaleStrategy"`
	} `json:"spec"`
	Status struct {
		ObservedGeneration int64               `json:"observedGeneration"`
		CurrentRevision    string              `json:"currentRevision"`
		UpdateRevision     string              `json:"updateRevision"`
		Conditions         workload.Conditions `json:"conditions"`

		Replicas                 int32 `json:"replicas"`
		ReadyReplicas            int32 `json:"readyReplicas"`
		AvailableReplicas        int32 `json:"availableReplicas"`
		UpdatedReplicas          int32 `json:"updatedReplicas"`
		UpdatedReadyReplicas     int32 `json:"updatedReadyReplicas"`
		UpdatedAvailableReplicas int32 `json:"updatedAvailableReplicas"`

		DaemonSetHash string `json:"daemonSetHash"`
		builtin.DaemonSetStatus
	} `json:"status"`
}

type kruiseStrategy struct {
	Type string `json:"type"`
	// Only a v1alpha1 CloneSet has these two here.
	Partition *intstr.IntOrString `json:"partition"`
	Paused    bool                `json:"paused"`

	RollingUpdate struct {
		Partition       *intstr.IntOrString   `json:"partition"`
		Paused          bool                  `json:"paused"`
		MinReadySeconds int32                 `json:"minReadySeconds"`
		UnorderedUpdate *struct{}             `json:"unorderedUpdate"`
		Selector        *metav1.LabelSelector `json:"selector"`
	} `json:"rollingUpdate"`
}

func (s *kruiseStrategy) partition() intstr.IntOrString {
	return ptr.Deref(cmp.Or(s.RollingUpdate.Partition, s.Partition), intstr.IntOrString{})
}

// podsKept is how many of total pods the partition leaves on earlier revisions.
func (s *kruiseStrategy) podsKept(total int, round func(float64) float64) (int, error) {
	partition := s.partition()
	kept := float64(partition.IntVal)
	if partition.Type == intstr.String {
		number, isPercentage := strings.CutSuffix(partition.StrVal, "%")
		percent, err := strconv.ParseFloat(number, 64)
		if err != nil || !isPercentage || math.IsNaN(percent) || math.IsInf(percent, 0) {
			return 0, fmt.Errorf("the partition %q is neither a count nor a percentage", partition.StrVal)
		}
		kept = round(percent * float64(total) / 100)
	}
	return int(max(min(kept, float64(total)), 0)), nil
}

func (w *kruiseWorkload) minReadySeconds() int32 {
	return max(w.Spec.MinReadySeconds, w.Spec.UpdateStrategy.RollingUpdate.MinReadySeconds)
}

// goingBack reports whether any old pods are those of a rollout that was undone part of the way.
func (w *kruiseWorkload) goingBack() bool {
	return w.Status.CurrentRevision != "" && w.Status.CurrentRevision == w.Status.UpdateRevision
}

// outline starts the reading of any of the three.
func (w *kruiseWorkload) outline(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.UID, r.Revision = string(object.UID), cmp.Or(w.Status.UpdateRevision, w.Status.DaemonSetHash)
	r.Fresh = w.Status.ObservedGeneration >= object.Generation
	r.DescribeTemplate(&w.Spec.Template, w.minReadySeconds())
	return r
}

// countKruiseReplicas serves the two that have replicas.
func countKruiseReplicas(r *workload.Reading, w *kruiseWorkload) {
	status := &w.Status
	r.Count(ptr.Deref(w.Spec.Replicas, 1), workload.ReplicaStatus{Replicas: status.Replicas, UpdatedReplicas: status.UpdatedReplicas, ReadyReplicas: status.ReadyReplicas, AvailableReplicas: status.AvailableReplicas})
	r.Counts.UpdatedAvailable = max(r.Counts.UpdatedAvailable, int(status.UpdatedAvailableReplicas))
	r.Marks = map[progress.Mark]float64{"updated and ready": float64(status.UpdatedReadyReplicas)}
}

// judgeKruise sets the phase, once Counts holds the partition.
func judgeKruise(r *workload.Reading, w *kruiseWorkload, hasOld bool) {
	strategy, goal := &w.Spec.UpdateStrategy, r.Replicas.Desired-r.Counts.Partition
	switch {
	case r.AllUpdated():
		r.Phase = progress.Complete
	case strategy.Paused || strategy.RollingUpdate.Paused:
		r.Enter(progress.Paused, "UpdatePaused", "the update strategy is paused")
	case hasOld && strategy.Type == "OnDelete":
		r.PauseOnDelete()
	case r.Counts.Partition > 0 && goal <= 0:
		r.Enter(progress.Paused, "PartitionHolds", fmt.Sprintf("the partition keeps all %d pods on the old revision", r.Replicas.Desired))
	case r.Counts.Partition > 0 && r.Replicas.Old <= r.Counts.Partition && w.goingBack():
		r.Counts = nil
		r.Enter(progress.Paused, "PartitionHolds", "the template has gone back, but the partition keeps the pods of the revision that was undone")
	case r.Counts.Partition > 0 && r.Replicas.Old <= r.Counts.Partition && r.Counts.UpdatedAvailable >= goal:
		r.Phase, r.Reason = progress.Complete, result.ReasonPartitionReached
	}
}

// readKruisePods leaves the counts to the status, since a pod that is updated in place has the new label while
// it is still Ready from before.
func readKruisePods(r *workload.Reading, view workload.View, object *kube.Object, w *kruiseWorkload, key string, place func(*progress.Pod)) error {
	selector, err := workload.SelectorText(w.Spec.Selector)
	if err != nil {
		return err
	}
	err = r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  selector,
		Key:       r.UID + r.Revision + key,
		Owns:      workload.ControlledBy(object),
		Classify: func(pod *progress.Pod) {
			pod.Revision = revisionHash(pod.Source.Labels[appsv1.ControllerRevisionHashLabelKey])
			pod.Role = workload.RoleIf(r.Revision != "" && pod.Revision == revisionHash(r.Revision))
			place(pod)
		},
	})
	if err != nil {
		return err
	}
	history, _, err := workload.ReadHistory(view, object, selector)
	var current workload.Revision
	var earlier []workload.Revision
	for _, entry := range history {
		if revision := entry.Describe(revisionHash(entry.Metadata.Name)); revision.PodRevision == revisionHash(r.Revision) {
			current = revision
		} else {
			earlier = append(earlier, revision)
		}
	}
	r.ChooseRollback(current, earlier, view.Now())
	return err
}

// revisionHash drops the workload's name, which a pod's label may or may not have.
func revisionHash(revision string) string { return revision[strings.LastIndex(revision, "-")+1:] }

// explainKruise adds what a failed wait needs: the way back, and the controller's errors.
func explainKruise(r *workload.Reading, view workload.View, object *kube.Object, w *kruiseWorkload) error {
	if r.Phase == progress.Complete {
		return nil
	}
	// Nothing removes these conditions, so they explain a failure but never cause one.
	for _, kind := range []string{"FailedScale", "FailedUpdate", "FailedCreatePod", "FailedUpdatePod"} {
		if failure := w.Status.Conditions.Get(kind); failure.IsTrue() {
			r.AddCause(kind, "the controller's last error, which may have healed: "+failure.Text())
		}
	}
	// With surge, a pod that cannot be created leaves the old one in place, so none seems to be missing.
	total := r.Replicas.Updated + r.Replicas.Old
	if r.Phase != progress.Rolling || r.Replicas.Ready < total || r.Replicas.Old == 0 && total >= r.Replicas.Desired {
		return nil
	}
	return r.ReadCreationEvents(view, object)
}
