package workload

import (
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/progress"
)

// ordinals are those that a StatefulSet wants pods for. Its status also counts the surplus pods that a
// scale-down or a moved start leaves outside them, and those stay for as long as a wanted pod is unwell.
type ordinals struct {
	prefix       string
	first, count int
}

func ordinalsOf(set *appsv1.StatefulSet) ordinals {
	first := ptr.Deref(set.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	return ordinals{prefix: set.Name + "-", first: int(first), count: int(ptr.Deref(set.Spec.Replicas, 1))}
}

// position counts from the first ordinal, as a partition does.
func (o ordinals) position(pod string) (int, bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod, o.prefix))
	return ordinal - o.first, err == nil
}

func (o ordinals) surplus(pod string) bool {
	position, known := o.position(pod)
	return known && (position < 0 || position >= o.count)
}

// outdated reports whether a pod has to be replaced. A surplus one goes whatever the update strategy.
func (o ordinals) outdated(pod progress.Pod) bool {
	return !pod.Updated && !pod.Terminating && !o.surplus(pod.Name)
}

// mayHaveSurplus reports whether the status alone cannot show that the wanted pods are the available ones.
func mayHaveSurplus(set *appsv1.StatefulSet) bool {
	return set.Spec.Ordinals != nil || set.Status.Replicas > ptr.Deref(set.Spec.Replicas, 1)
}

// discountSurplus assumes that the replicas beyond the desired count are among the available ones.
func (r *Reading) discountSurplus() {
	if surplus := r.Replicas.Updated + r.Replicas.Old - r.Replicas.Desired; surplus > 0 {
		r.Counts.UpdatedAvailable = max(min(r.Counts.UpdatedAvailable, r.Replicas.Available-surplus), 0)
	}
}

// leaveOutSurplusPods counts again from the pods if any is surplus, and returns how many are. Such a pod
// fills no place, and holds the rollout up only while it runs an earlier revision.
func (r *Reading) leaveOutSurplusPods(view View, set *appsv1.StatefulSet, pods []*kube.Object) (int, error) {
	wanted := ordinalsOf(set)
	var surplus, updated, available, old int
	for _, object := range pods {
		pod, err := kube.Decode[corev1.Pod](object)
		if err != nil {
			return 0, err
		}
		outside := wanted.surplus(pod.Name)
		if outside {
			surplus++
		}
		switch {
		case pod.DeletionTimestamp != nil:
		case pod.Labels[appsv1.ControllerRevisionHashLabelKey] != set.Status.UpdateRevision:
			old++
		case !outside:
			if updated++; isAvailable(pod, set.Spec.MinReadySeconds, view.Now()) {
				available++
			}
		}
	}
	if surplus > 0 {
		r.Replicas.Updated, r.Replicas.Old, r.Counts.UpdatedAvailable = updated, old, min(available, r.Replicas.Available)
		r.Members = slices.DeleteFunc(r.Members, func(pod *kube.Object) bool { return wanted.surplus(pod.Name) })
		for i, pod := range r.Pods {
			r.Pods[i].Updated = pod.Updated && !wanted.surplus(pod.Name)
		}
	}
	return surplus, nil
}

// leaveOutKeptPods stops the pods below the partition from counting towards the goal. They match the
// template again when a canary is undone, though it is the canary's pod that must be replaced.
func (r *Reading) leaveOutKeptPods(wanted ordinals) {
	for i := range r.Pods {
		pod := &r.Pods[i]
		if position, known := wanted.position(pod.Name); known && position < r.Counts.Partition && pod.Updated {
			if pod.Updated = false; pod.Ready {
				r.Counts.UpdatedAvailable = max(r.Counts.UpdatedAvailable-1, 0)
			}
		}
	}
}
