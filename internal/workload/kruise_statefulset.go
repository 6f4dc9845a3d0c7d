package workload

import (
	"math"

	"github.com/rollout-gate/rollout-gate/internal/kube"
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
	// Going back to the current revision in order replaces just the pods above the partition, and leaves none old.
	if r.Replicas.Old > 0 && (!set.goingBack() || strategy.RollingUpdate.UnorderedUpdate != nil) {
		r.Counts.Partition = kept
	}
	r.judgeKruise(set)
	pods, err := r.readKruisePods(view, object, set, nil)
	if err != nil {
		return r, err
	}
	return r, r.explainKruise(view, object, set, advancedStatefulSets, pods)
}
