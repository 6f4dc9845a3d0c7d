package workload

import (
	"math"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/progress"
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
	if err != nil || !r.Fresh {
		return r, err
	}
	pods, err := r.readKruisePods(view, object, set, nil)
	if err != nil {
		return r, err
	}
	r.discountSurplus()
	// Status counts a terminating pod as old whatever its revision, so ask the pods where that is possible.
	hasOld := r.Replicas.Old > 0 && (len(r.Pods) == 0 || slices.ContainsFunc(r.Pods, func(p progress.Pod) bool { return !p.Updated && !p.Terminating }))
	// Going back in order replaces the pods above the partition, which are the old ones, and so leaves none.
	replacesAll := set.goingBack() && strategy.RollingUpdate.UnorderedUpdate == nil && kept < r.Replicas.Desired
	if hasOld && !replacesAll {
		r.Counts.Partition = kept
	}
	r.judgeKruise(set, hasOld)
	return r, r.explainKruise(view, object, set, advancedStatefulSets, pods)
}
