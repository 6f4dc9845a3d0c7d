package builtin

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Ordinals are those that a StatefulSet wants pods for. Its status also counts the surplus pods that a
// scale-down or a moved start leaves outside them, and those stay for as long as a wanted pod is unhealthy.
type Ordinals struct {
	Span
	prefix string
	// reserved are left out of the span.
	reserved []Span
}

// Span is the ordinals from First up to, but not including, End.
type Span struct {
	First int
	End   int
}

func (s Span) has(ordinal int) bool { return s.First <= ordinal && ordinal < s.End }

// NewOrdinals counts from the start, and skips those that are reserved.
func NewOrdinals(set string, start *appsv1.StatefulSetOrdinals, replicas int, reserved []Span) Ordinals {
	first := int(ptr.Deref(start, appsv1.StatefulSetOrdinals{}).Start)
	o := Ordinals{Span: Span{First: first, End: first + replicas}, prefix: set + "-", reserved: reserved}
	slices.SortFunc(reserved, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	passed := first
	for _, gap := range reserved {
		if from := max(gap.First, passed); from < min(o.End, gap.End) {
			o.End += gap.End - from
			passed = gap.End
		}
	}
	return o
}

func (o Ordinals) of(pod *progress.Pod) (int, bool) {
	ordinal, err := strconv.Atoi(strings.TrimPrefix(pod.Name, o.prefix))
	return ordinal, err == nil
}

// Surplus reports whether the pod is outside the wanted ordinals.
func (o Ordinals) Surplus(pod *progress.Pod) bool {
	ordinal, known := o.of(pod)
	return known && (!o.has(ordinal) || slices.ContainsFunc(o.reserved, func(gap Span) bool { return gap.has(ordinal) }))
}

// NeedsReplacing reports whether a pod has to be replaced. A surplus one goes whatever the update strategy.
func (o Ordinals) NeedsReplacing(pod *progress.Pod) bool { return pod.Outdated() && !o.Surplus(pod) }

// Place gives a classified pod its slot. A surplus pod fills none, and holds the rollout up only while it runs an
// earlier revision.
func (o Ordinals) Place(pod *progress.Pod) {
	switch {
	case !o.Surplus(pod):
		pod.Slot = pod.Name
	case pod.Role == progress.RoleUpdated:
		pod.Role = progress.RoleSurplus
	}
}

// DiscountSurplus assumes that the replicas beyond the desired count are among the available ones.
func DiscountSurplus(r *workload.Reading) {
	if surplus := r.Replicas.Updated + r.Replicas.Old - r.Replicas.Desired; surplus > 0 {
		r.Counts.UpdatedAvailable = max(min(r.Counts.UpdatedAvailable, r.Replicas.Available-surplus), 0)
	}
}

// RequirePodsIfRenumbered refuses to judge a set by its counters if an edit may have changed its ordinals, since the
// counters stay as they were for as long as no new pod can be created. Such a set either has custom ordinals, or has
// lost them, which shows only in a controller that still fails to create a pod after writing a complete status.
func RequirePodsIfRenumbered(view workload.View, object *kube.Object, r *workload.Reading, selector string, customOrdinals bool) error {
	if r.PodAccess != progress.PodsDenied || object.Generation <= 1 {
		return nil
	}
	if r.Phase == progress.Complete {
		err := r.ReadErrorEvents(view, workload.ErrorEvents{
			Namespace: object.Namespace,
			Reason:    result.ReasonFailedCreate,
			// Times are in whole seconds, so an error in the same second may have come before the status.
			Since:    object.StatusWrittenAt.Add(time.Second),
			Concerns: func(about corev1.ObjectReference) bool { return about.UID == object.UID },
		})
		if err != nil {
			return err
		}
	}
	if customOrdinals || r.Fault != nil {
		r.Require(view, kube.Query{Resource: kube.Pods, Namespace: object.Namespace, Labels: selector}, "which of its ordinals have a pod")
	}
	return nil
}
