package kruise

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReadStatefulSet reads an Advanced StatefulSet.
func ReadStatefulSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[anySet](object)
	if err != nil {
		return nil, err
	}
	strategy := &set.Spec.UpdateStrategy
	r := set.newReading(object)
	set.countReplicas(r)
	kept, err := strategy.podsKept(r.Replicas.Desired, math.Floor)
	if err != nil || !r.Fresh {
		return r, err
	}
	wanted := builtin.NewOrdinals(object.Name, set.Spec.Ordinals, r.Replicas.Desired, reservedOrdinals(set.Spec.ReserveOrdinals))
	if object.APIVersion == "apps.kruise.io/v1alpha1" {
		wanted.End = math.MaxInt // That version hides which ordinals were chosen.
	}
	if err := set.readPods(view, object, r, fmt.Sprint(wanted), wanted.Place); err != nil {
		return nil, err
	}
	builtin.DiscountSurplus(r)
	discountUnwantedOrdinals(r, wanted)
	// The status counts a terminating pod as old whatever its revision, so ask the pods where that is possible.
	hasOld := r.Replicas.Old > 0 && (len(r.Pods.All()) == 0 || r.Pods.Find(wanted.NeedsReplacing) != nil)
	// Going back in order replaces the pods above the partition, which are the old ones, and so leaves none.
	replacesAll := set.goingBack() && strategy.RollingUpdate.UnorderedUpdate == nil && kept < r.Replicas.Desired
	if hasOld && !replacesAll {
		r.Counts.Partition = kept
	}
	set.judge(r, hasOld)
	customOrdinals := set.Spec.Ordinals != nil || len(set.Spec.ReserveOrdinals) > 0
	if err := builtin.RequirePodsIfRenumbered(view, object, r, metav1.FormatLabelSelector(set.Spec.Selector), customOrdinals); err != nil {
		return nil, err
	}
	if r.Phase == progress.Rolling && set.Spec.PodManagementPolicy != appsv1.ParallelPodManagement {
		nameBlockingPods(r, wanted)
	}
	return r, set.readErrors(view, object, r)
}

// discountUnwantedOrdinals keeps pods outside the wanted ordinals from counting as available.
func discountUnwantedOrdinals(r *workload.Reading, wanted builtin.Ordinals) {
	if r.Pods.Find(wanted.Surplus) == nil {
		return
	}
	r.Counts.UpdatedAvailable = min(r.Counts.UpdatedAvailable, r.Pods.Counts().Ready)
	if wanted.First > 0 && len(r.Pods.All()) == r.Replicas.Desired {
		r.AddCause("OrdinalsNotMoved",
			"the pods are not numbered from spec.ordinals.start, which OpenKruise ignores unless its feature gate StatefulSetStartOrdinal is on")
	}
}

// nameBlockingPods is for a set that goes in order, and so replaces nothing while a pod is not ready:
// https://github.com/openkruise/kruise/blob/v1.9.0/pkg/controller/statefulset/stateful_set_control.go
func nameBlockingPods(r *workload.Reading, wanted builtin.Ordinals) {
	// The controller itself takes a healthy pod's readiness away just before it updates that pod in place.
	broken := func(pod *progress.Pod) bool {
		return wanted.NeedsReplacing(pod) && pod.Source.Condition(corev1.ContainersReady).Status != corev1.ConditionTrue && !pod.Ready
	}
	if old := r.Pods.Find(broken); old != nil {
		r.AddCause(result.ReasonOldPodNotReady, fmt.Sprintf("pod %s of an earlier revision is not ready, "+
			"and a StatefulSet replaces nothing until it is; delete that pod", old.Name), old.Name)
	}
	if stuck := r.Pods.Find(func(pod *progress.Pod) bool { return pod.Awaited() && !pod.Ready }); stuck != nil {
		r.StuckPod = stuck.Name
	}
}

// reservedOrdinals reads numbers and ranges such as "3-5". The controller reserves none if any is malformed:
// https://github.com/openkruise/kruise/blob/v1.9.0/pkg/util/api/asts.go
func reservedOrdinals(entries []intstr.IntOrString) []builtin.Span {
	var reserved []builtin.Span
	for _, entry := range entries {
		first := entry.String()
		last := first
		if entry.Type == intstr.String {
			first, last, _ = strings.Cut(entry.StrVal, "-")
		}
		from, fromErr := strconv.ParseInt(first, 10, 32)
		to, toErr := strconv.ParseInt(last, 10, 32)
		if fromErr != nil || toErr != nil || from > to {
			return nil
		}
		reserved = append(reserved, builtin.Span{First: int(from), End: int(to) + 1})
	}
	return reserved
}
