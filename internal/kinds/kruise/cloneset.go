package kruise

import (
	"math"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

func ReadCloneSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[kruiseWorkload](object)
	if err != nil {
		return nil, err
	}
	r := set.outline(object)
	r.Deadline = workload.OwnDeadline(set.Spec.ProgressDeadlineSeconds)
	countKruiseReplicas(r, set)
	kept, err := cloneSetPodsKept(&set.Spec.UpdateStrategy, r.Replicas.Desired)
	if err != nil || !r.Fresh {
		return r, err
	}
	// A first rollout has no old pods to keep.
	if r.Replicas.Old > 0 {
		r.Counts.Partition = kept
	}
	judgeKruise(r, set, r.Replicas.Old > 0)
	// The controller times the whole rollout from whenever the condition last changed, even in an earlier one.
	if progressing := set.Status.Conditions.Get("Progressing"); progressing.Reason == "ProgressDeadlineExceeded" {
		r.Timeout = &progress.Timeout{Message: progressing.Text(), Advisory: true}
	}
	if err := readKruisePods(r, view, object, set, "", func(*progress.Pod) {}); err != nil {
		return r, err
	}
	return r, explainKruise(r, view, object, set)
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
