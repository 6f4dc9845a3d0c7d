package kruise

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/internal/kinds/builtin"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

func ReadStatefulSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[kruiseWorkload](object)
	if err != nil {
		return nil, err
	}
	strategy := &set.Spec.UpdateStrategy
	r := set.outline(object)
	countKruiseReplicas(r, set)
	kept, err := strategy.podsKept(r.Replicas.Desired, math.Floor)
	if err != nil || !r.Fresh {
		return r, err
	}
	wanted := builtin.NewOrdinals(object.Name, set.Spec.Ordinals, r.Replicas.Desired, reservedOrdinals(set.Spec.ReserveOrdinals))
	if object.APIVersion == kruiseGroup+"/v1alpha1" {
		wanted.End = math.MaxInt // That version hides which ordinals were chosen.
	}
	if err := readKruisePods(r, view, object, set, fmt.Sprint(wanted), wanted.Place); err != nil {
		return r, err
	}
	chosen := set.Spec.Ordinals != nil || len(set.Spec.ReserveOrdinals) > 0
	pods := kube.Query{Resource: kube.Pods, Namespace: object.Namespace}
	if chosen && r.PodAccess == progress.PodsDenied && object.Generation > 1 && r.Require(view, pods, builtin.ChosenOrdinalsNeed) {
		return r, nil
	}
	builtin.DiscountSurplus(r)
	discountKruiseSurplus(r, wanted)
	// Status counts a terminating pod as old whatever its revision, so ask the pods where that is possible.
	hasOld := r.Replicas.Old > 0 && (len(r.Pods.All()) == 0 || r.Pods.Find(wanted.NeedsReplacing) != nil)
	// Going back in order replaces the pods above the partition, which are the old ones, and so leaves none.
	replacesAll := set.goingBack() && strategy.RollingUpdate.UnorderedUpdate == nil && kept < r.Replicas.Desired
	if hasOld && !replacesAll {
		r.Counts.Partition = kept
	}
	judgeKruise(r, set, hasOld)
	return r, explainKruise(r, view, object, set)
}

// discountKruiseSurplus only lowers the count, since a pod that is updated in place looks ready too soon.
func discountKruiseSurplus(r *workload.Reading, wanted builtin.Ordinals) {
	if r.Pods.Find(wanted.Surplus) == nil {
		return
	}
	r.Counts.UpdatedAvailable = min(r.Counts.UpdatedAvailable, r.Pods.Counts().Ready)
	if wanted.First > 0 && len(r.Pods.All()) == r.Replicas.Desired {
		r.AddCause("OrdinalsNotMoved", "the pods are not numbered from spec.ordinals.start, which OpenKruise ignores unless its feature gate StatefulSetStartOrdinal is on")
	}
}

// reservedOrdinals reads numbers and ranges such as "3-5". The controller reserves none if any is malformed.
func reservedOrdinals(entries []intstr.IntOrString) []builtin.Span {
	var reserved []builtin.Span
	for _, entry := range entries {
		first, last := entry.String(), entry.String()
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
