package workload

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// ordinals are those that a StatefulSet wants pods for. Its status also counts the surplus pods that a
// scale-down or a moved start leaves outside them, and those stay for as long as a wanted pod is unwell.
type ordinals struct {
	prefix string
	span
	// reserved are left out of the span.
	reserved []span
}

// span includes first and not end.
type span struct{ first, end int }

func (s span) has(ordinal int) bool { return s.first <= ordinal && ordinal < s.end }

// newOrdinals counts from the start, and passes over those that are reserved.
func newOrdinals(set string, start *appsv1.StatefulSetOrdinals, replicas int, reserved []span) ordinals {
	first := int(ptr.Deref(start, appsv1.StatefulSetOrdinals{}).Start)
	o := ordinals{prefix: set + "-", span: span{first, first + replicas}, reserved: reserved}
	slices.SortFunc(reserved, func(a, b span) int { return cmp.Compare(a.first, b.first) })
	passed := first
	for _, gap := range reserved {
		if from := max(gap.first, passed); from < min(o.end, gap.end) {
			o.end, passed = o.end+gap.end-from, gap.end
		}
	}
	return o
}

func (o ordinals) of(pod string) (int, bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod, o.prefix))
	return ordinal, err == nil
}

func (o ordinals) surplus(pod string) bool {
	ordinal, known := o.of(pod)
	return known && (!o.has(ordinal) || slices.ContainsFunc(o.reserved, func(gap span) bool { return gap.has(ordinal) }))
}

// outdated reports whether a pod has to be replaced. A surplus one goes whatever the update strategy.
func (o ordinals) outdated(pod progress.Pod) bool {
	return !pod.Updated && !pod.Terminating && !o.surplus(pod.Name)
}

// mayHaveSurplus reports whether the status alone cannot show that the wanted pods are the available ones.
func mayHaveSurplus(set *appsv1.StatefulSet) bool {
	return set.Spec.Ordinals != nil || set.Status.Replicas > ptr.Deref(set.Spec.Replicas, 1)
}

// requirePodsOfChosenOrdinals is for a set that says which ordinals it wants. An edit of those leaves the
// counts as they were for as long as no new pod can be created.
func (r *Reading) requirePodsOfChosenOrdinals(set *kube.Object) error {
	if r.PodAccess == progress.PodsDenied && set.Generation > 1 {
		return errors.New("it chooses its ordinals, and only its pods show which of them exist; allow the gate to list pods")
	}
	return nil
}

// discountSurplus assumes that the replicas beyond the desired count are among the available ones.
func (r *Reading) discountSurplus() {
	if surplus := r.Replicas.Updated + r.Replicas.Old - r.Replicas.Desired; surplus > 0 {
		r.Counts.UpdatedAvailable = max(min(r.Counts.UpdatedAvailable, r.Replicas.Available-surplus), 0)
	}
}

// countWithoutSurplus counts again from the pods if any is surplus, and returns how many are. Such a pod
// fills no place, and holds the rollout up only while it runs an earlier revision.
func (r *Reading) countWithoutSurplus(view View, set *appsv1.StatefulSet, wanted ordinals, pods []*kube.Object) (int, error) {
	surplus := len(slices.DeleteFunc(slices.Clone(pods), func(pod *kube.Object) bool { return !wanted.surplus(pod.Name) }))
	if surplus == 0 {
		return 0, nil
	}
	var updated, available, old int
	for _, object := range pods {
		pod, err := kube.Decode[corev1.Pod](object)
		if err != nil {
			return 0, err
		}
		switch {
		case pod.DeletionTimestamp != nil:
		case pod.Labels[appsv1.ControllerRevisionHashLabelKey] != set.Status.UpdateRevision:
			old++
		case !wanted.surplus(pod.Name):
			if updated++; isAvailable(pod, set.Spec.MinReadySeconds, view.Now()) {
				available++
			}
		}
	}
	r.Replicas.Updated, r.Replicas.Old, r.Counts.UpdatedAvailable = updated, old, min(available, r.Replicas.Available)
	r.leaveOutSurplusPods(wanted)
	return surplus, nil
}

// leaveOutSurplusPods keeps them from being taken for progress or for a cause.
func (r *Reading) leaveOutSurplusPods(wanted ordinals) {
	r.Members = slices.DeleteFunc(r.Members, func(pod *kube.Object) bool { return wanted.surplus(pod.Name) })
	for i, pod := range r.Pods {
		r.Pods[i].Updated = pod.Updated && !wanted.surplus(pod.Name)
	}
}

// leaveOutKeptPods stops the pods below the partition from counting towards the goal. They match the
// template again when a canary is undone, though it is the canary's pod that must be replaced.
func (r *Reading) leaveOutKeptPods(wanted ordinals) {
	for i := range r.Pods {
		pod := &r.Pods[i]
		if ordinal, known := wanted.of(pod.Name); known && ordinal-wanted.first < r.Counts.Partition && pod.Updated {
			if pod.Updated = false; pod.Ready {
				r.Counts.UpdatedAvailable = max(r.Counts.UpdatedAvailable-1, 0)
			}
		}
	}
}
