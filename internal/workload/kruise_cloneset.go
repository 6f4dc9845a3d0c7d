package workload

import (
	"math"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

var cloneSets = kube.Resource{Group: kruiseGroup, Plural: "clonesets"}

func init() {
	register(Kind{Read: readCloneSet, APIResource: kube.APIResource{
		Resource: cloneSets, Kind: "CloneSet", Singular: "cloneset", ShortNames: []string{"clone"}, Namespaced: true,
	}})
}

func readCloneSet(view View, object *kube.Object) (Reading, error) {
	set, err := kube.Decode[kruiseWorkload](object)
	if err != nil {
		return Reading{}, err
	}
	r := set.outline(object)
	r.Deadline = ownDeadline(set.Spec.ProgressDeadlineSeconds)
	r.countKruiseReplicas(set)
	kept, err := cloneSetPodsKept(&set.Spec.UpdateStrategy, r.Replicas.Desired)
	if err != nil || !r.Fresh {
		return r, err
	}
	// A first rollout has no old pods to keep.
	if r.Replicas.Old > 0 {
		r.Counts.Partition = kept
	}
	r.judgeKruise(set, r.Replicas.Old > 0)
	// The controller times the whole rollout from whenever the condition last changed, even in an earlier one.
	if progressing := set.Status.Conditions.get("Progressing"); progressing.Reason == "ProgressDeadlineExceeded" {
		r.Timeout = &progress.Timeout{Message: progressing.text(), Advisory: true}
	}
	pods, err := r.readKruisePods(view, object, set, nil)
	if err != nil {
		return r, err
	}
	return r, r.explainKruise(view, object, set, cloneSets, pods)
}

// cloneSetPodsKept rounds a percentage up, but lets anything short of "100%" update one pod of several.
func cloneSetPodsKept(strategy *kruiseStrategy, replicas int) (int, error) {
	partition := strategy.partition()
	return strategy.podsKept(replicas, func(pods float64) float64 {
		kept := math.Ceil(pods)
		if replicas > 1 && kept == float64(replicas) && partition != intstr.FromString("100%") {
			return kept - 1
		}
		return kept
	})
}
