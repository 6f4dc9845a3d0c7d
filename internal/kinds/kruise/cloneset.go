package kruise

import (
	"math"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReadCloneSet reads a CloneSet.
func ReadCloneSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[anySet](object)
	if err != nil {
		return nil, err
	}
	r := set.newReading(object)
	r.Deadline = workload.OwnDeadline(set.Spec.ProgressDeadlineSeconds)
	set.countReplicas(r)
	kept, err := cloneSetPodsKept(&set.Spec.UpdateStrategy, r.Replicas.Desired)
	if err != nil || !r.Fresh {
		return r, err
	}
	// A first rollout has no old pods to keep.
	hasOld := r.Replicas.Old > 0
	if hasOld {
		r.Counts.Partition = kept
	}
	set.judge(r, hasOld)
	// The controller times the whole rollout from whenever the condition last changed, even in an earlier one:
	// https://github.com/openkruise/kruise/blob/v1.9.0/pkg/controller/cloneset/cloneset_status.go
	if progressing := set.Status.Conditions.Get("Progressing"); progressing.Reason == result.ReasonProgressDeadlineExceeded {
		r.Timeout = &progress.Timeout{Message: progressing.Text(), Advisory: true}
	}
	if err := set.readPods(view, object, r, "", func(*progress.Pod) {}); err != nil {
		return nil, err
	}
	return r, set.readErrors(view, object, r)
}

// cloneSetPodsKept rounds a percentage up, but lets anything short of "100%" update one pod of several:
// https://github.com/openkruise/kruise/blob/v1.9.0/pkg/util/tools.go
func cloneSetPodsKept(strategy *updateStrategy, replicas int) (int, error) {
	keepsAll := strategy.partition() == intstr.FromString("100%")
	return strategy.podsKept(replicas, func(pods float64) float64 {
		kept := math.Ceil(pods)
		if replicas > 1 && kept == float64(replicas) && !keepsAll {
			return kept - 1
		}
		return kept
	})
}
