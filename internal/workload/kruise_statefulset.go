package workload

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

var advancedStatefulSets = kube.Resource{Group: kruiseGroup, Plural: "statefulsets"}

func init() {
	register(Kind{Read: readAdvancedStatefulSet, APIResource: kube.APIResource{
		Resource: advancedStatefulSets, Kind: "StatefulSet", Singular: "statefulset", ShortNames: []string{"asts", "sts"}, Namespaced: true,
	}})
}

func readAdvancedStatefulSet(view View, object *kube.Object) (Reading, error) {
	set, err := kube.Decode[kruiseWorkload](object)
	if err != nil {
		return Reading{}, err
	}
	strategy := &set.Spec.UpdateStrategy
	r := set.outline(object)
	r.countKruiseReplicas(set)
	kept, err := strategy.podsKept(r.Replicas.Desired, math.Floor)
	// The status does not show that a reservation has just been taken away, so the pods are always asked.
	if err != nil || !r.Fresh || view.Brief() {
		return r, err
	}
	pods, err := r.readKruisePods(view, object, set, nil)
	if err == nil && (set.Spec.Ordinals != nil || len(set.Spec.ReserveOrdinals) > 0) {
		err = r.requirePodsOfChosenOrdinals(object)
	}
	if err != nil {
		return r, err
	}
	r.discountSurplus()
	wanted := newOrdinals(object.Name, set.Spec.Ordinals, r.Replicas.Desired, reservedOrdinals(set.Spec.ReserveOrdinals))
	if object.APIVersion == kruiseGroup+"/v1alpha1" {
		wanted.end = math.MaxInt // That version hides which ordinals were chosen.
	}
	r.discountKruiseSurplus(wanted)
	// Status counts a terminating pod as old whatever its revision, so ask the pods where that is possible.
	hasOld := r.Replicas.Old > 0 && (len(r.Pods) == 0 || slices.ContainsFunc(r.Pods, wanted.outdated))
	// Going back in order replaces the pods above the partition, which are the old ones, and so leaves none.
	replacesAll := set.goingBack() && strategy.RollingUpdate.UnorderedUpdate == nil && kept < r.Replicas.Desired
	if hasOld && !replacesAll {
		r.Counts.Partition = kept
	}
	r.judgeKruise(set, hasOld)
	return r, r.explainKruise(view, object, set, advancedStatefulSets, pods)
}

// discountKruiseSurplus only lowers the count, since a pod that is updated in place looks ready too soon.
func (r *Reading) discountKruiseSurplus(wanted ordinals) {
	if !slices.ContainsFunc(r.Pods, func(p progress.Pod) bool { return wanted.surplus(p.Name) }) {
		return
	}
	r.leaveOutSurplusPods(wanted)
	filling := slices.DeleteFunc(slices.Clone(r.Pods), func(p progress.Pod) bool { return !p.Updated || !p.Ready || p.Terminating })
	r.Counts.UpdatedAvailable = min(r.Counts.UpdatedAvailable, len(filling))
	if wanted.first > 0 && len(r.Pods) == r.Replicas.Desired {
		r.addCause("OrdinalsNotMoved", "the pods are not numbered from spec.ordinals.start, which OpenKruise ignores unless its feature gate StatefulSetStartOrdinal is on")
	}
}

// reservedOrdinals reads numbers and ranges such as "3-5". The controller reserves none if any is malformed.
func reservedOrdinals(entries []intstr.IntOrString) []span {
	var reserved []span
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
		reserved = append(reserved, span{int(from), int(to) + 1})
	}
	return reserved
}
