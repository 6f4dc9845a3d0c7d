package workload

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

const kruiseGroup = "apps.kruise.io"

// kruiseWorkload holds the fields of OpenKruise's three workloads, in v1alpha1 and v1beta1.
type kruiseWorkload struct {
	Spec struct {
		Replicas                *int32                      `json:"replicas"`
		Selector                *metav1.LabelSelector       `json:"selector"`
		Template                corev1.PodTemplateSpec      `json:"template"`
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
		ObservedGeneration int64      `json:"observedGeneration"`
		CurrentRevision    string     `json:"currentRevision"`
		UpdateRevision     string     `json:"updateRevision"`
		Conditions         conditions `json:"conditions"`

		Replicas                 int32 `json:"replicas"`
		ReadyReplicas            int32 `json:"readyReplicas"`
		AvailableReplicas        int32 `json:"availableReplicas"`
		UpdatedReplicas          int32 `json:"updatedReplicas"`
		UpdatedReadyReplicas     int32 `json:"updatedReadyReplicas"`
		UpdatedAvailableReplicas int32 `json:"updatedAvailableReplicas"`

		DaemonSetHash          string `json:"daemonSetHash"`
		DesiredNumberScheduled int32  `json:"desiredNumberScheduled"`
		CurrentNumberScheduled int32  `json:"currentNumberScheduled"`
		UpdatedNumberScheduled int32  `json:"updatedNumberScheduled"`
		NumberMisscheduled     int32  `json:"numberMisscheduled"`
		NumberReady            int32  `json:"numberReady"`
		NumberAvailable        int32  `json:"numberAvailable"`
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
func (w *kruiseWorkload) outline(object *kube.Object) Reading {
	var r Reading
	r.UID, r.Revision = string(object.UID), cmp.Or(w.Status.UpdateRevision, w.Status.DaemonSetHash)
	r.Fresh = w.Status.ObservedGeneration >= object.Generation
	r.describeTemplate(&w.Spec.Template, w.minReadySeconds())
	return r
}

// countKruiseReplicas serves the two that have replicas.
func (r *Reading) countKruiseReplicas(w *kruiseWorkload) {
	status := &w.Status
	r.count(ptr.Deref(w.Spec.Replicas, 1), status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.AvailableReplicas)
	r.Counts.UpdatedAvailable = max(r.Counts.UpdatedAvailable, int(status.UpdatedAvailableReplicas))
	r.Marks = map[progress.Mark]float64{"updated and ready": float64(status.UpdatedReadyReplicas)}
}

// judgeKruise sets the phase, once Counts holds the partition.
func (r *Reading) judgeKruise(w *kruiseWorkload, hasOld bool) {
	strategy, goal := &w.Spec.UpdateStrategy, r.Replicas.Desired-r.Counts.Partition
	switch {
	case r.allUpdated():
		r.Phase = progress.Complete
	case strategy.Paused || strategy.RollingUpdate.Paused:
		r.enter(progress.Paused, "UpdatePaused", "the update strategy is paused")
	case hasOld && strategy.Type == "OnDelete":
		r.pauseOnDelete()
	case r.Counts.Partition > 0 && goal <= 0:
		r.enter(progress.Paused, "PartitionHolds", fmt.Sprintf("the partition keeps all %d pods on the old revision", r.Replicas.Desired))
	case r.Counts.Partition > 0 && r.Replicas.Old <= r.Counts.Partition && w.goingBack():
		r.Counts = nil
		r.enter(progress.Paused, "PartitionHolds", "the template has gone back, but the partition keeps the pods of the revision that was undone")
	case r.Counts.Partition > 0 && r.Replicas.Old <= r.Counts.Partition && r.Counts.UpdatedAvailable >= goal:
		r.Phase, r.Reason = progress.Complete, ReasonPartitionReached
	}
}

// readKruisePods returns all of the workload's pods.
func (r *Reading) readKruisePods(view View, object *kube.Object, w *kruiseWorkload, slot func(*corev1.Pod) string) ([]*kube.Object, error) {
	selector, err := selectorText(w.Spec.Selector)
	if err != nil {
		return nil, err
	}
	// A pod that is updated in place has the new label while still Ready from before, so only the status may count it.
	counts := r.Counts
	r.Counts = nil
	defer func() { r.Counts = counts }()
	return r.readPods(view, podSource{
		namespace: object.Namespace, selector: selector, minReadySeconds: w.minReadySeconds(), owns: ownedBy(object), slot: slot,
		updated: func(pod *kube.Object) bool {
			return r.Revision != "" && revisionHash(pod.Labels[appsv1.ControllerRevisionHashLabelKey]) == revisionHash(r.Revision)
		},
	})
}

// revisionHash drops the workload's name, which a pod's label may or may not have.
func revisionHash(revision string) string { return revision[strings.LastIndex(revision, "-")+1:] }

// explainKruise adds what a failed wait needs: the way back, and the controller's errors.
func (r *Reading) explainKruise(view View, object *kube.Object, w *kruiseWorkload, resource kube.Resource, pods []*kube.Object) error {
	if r.Phase == progress.Complete {
		return nil
	}
	// Nothing removes these conditions, so they explain a failure but never cause one.
	for _, kind := range []string{"FailedScale", "FailedUpdate", "FailedCreatePod", "FailedUpdatePod"} {
		if failure := w.Status.Conditions.get(kind); failure.isTrue() {
			r.addCause(kind, "the controller's last error, which may have healed: "+failure.text())
		}
	}
	if err := r.readKruiseHistory(view, object, w, resource); err != nil {
		return err
	}
	// With surge, a pod that cannot be created leaves the old one in place, so none seems to be missing.
	total := r.Replicas.Updated + r.Replicas.Old
	if r.Phase != progress.Rolling || r.Replicas.Ready < total || r.Replicas.Old == 0 && total >= r.Replicas.Desired {
		return nil
	}
	return r.readCreationEvents(view, object, pods)
}

func (r *Reading) readKruiseHistory(view View, object *kube.Object, w *kruiseWorkload, resource kube.Resource) error {
	selector, err := selectorText(w.Spec.Selector)
	if err != nil {
		return err
	}
	history, _, err := readHistory(view, object, selector)
	earlier := func(h *controllerRevision) bool { return revisionHash(h.Metadata.Name) != revisionHash(r.Revision) }
	// The current revision is the last one that every pod had.
	previous := cmp.Or(
		find(history, func(h *controllerRevision) bool { return earlier(h) && h.Metadata.Name == w.Status.CurrentRevision }),
		find(history, earlier))
	if previous != nil {
		r.PreviousRevision = previous.Metadata.Name
		r.Rollback = []string{"kubectl", "kruise", "rollout", "undo", resource.String() + "/" + object.Name, fmt.Sprint("--to-revision=", previous.Revision)}
	}
	return err
}
