package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	schedulinghelpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// judgeWithoutNodes is for a DaemonSet whose desired count is zero. That is fine for an empty node pool, and a
// failure where this release lost the nodes that the one before had.
func judgeWithoutNodes(view workload.View, r *workload.Reading, status DaemonSetStatus, history kube.Query) error {
	hasPods := status.NumberMisscheduled > 0 || r.Pods.Find(func(pod *progress.Pod) bool { return !pod.Finished && !pod.Terminating }) != nil
	moved := r.PreviousTemplate != nil && !samePlacement(&r.PreviousTemplate.Spec, &r.PodTemplate.Spec)
	// The controller leaves out a node that is tainted as not ready, so losing every node also gives "0 of 0".
	if hasPods && (!moved || r.Pods.Counts().Awaited > 0) {
		awaitNodes(r)
		return nil
	}
	nodes, nodesKnown := view.LookUp(allNodes)
	matches, err := matchesAny(&r.PodTemplate.Spec, nodes)
	if err != nil {
		return err
	}
	if matches {
		awaitNodes(r)
		return nil
	}

	const emptyAccepted = "; --allow-empty accepts that"
	const need = "whether its previous revision matched any node, while this one matches none" + emptyAccepted
	r.Message = "no node matches it"
	r.AcceptedIfEmptyAllowed = true
	revisions, historyKnown := view.LookUp(history)
	hadNodes := moved && (hasPods || r.Pods.Counts().OldTerminating > 0)
	if moved && !hadNodes {
		hadNodes, err = matchesAny(&r.PreviousTemplate.Spec, nodes)
	}
	switch {
	case hadNodes:
		r.Enter(progress.Failed, result.ReasonNoMatchingNode,
			"it matches no node, though its previous revision does; check its nodeSelector, affinity and tolerations"+emptyAccepted)
	case moved && !nodesKnown:
		r.Require(view, allNodes, need)
	case !historyKnown && !r.FirstRevision:
		r.Require(view, history, need)
	case r.PreviousTemplate == nil && slices.ContainsFunc(revisions, isLaterRevision):
		r.Enter(progress.Unknown, result.ReasonCannotJudge, "its history has been trimmed, so the gate cannot tell "+need)
	}
	return err
}

// awaitNodes does not take zero for the user's wish, since the nodes may come back.
func awaitNodes(r *workload.Reading) {
	r.Scalable = false
	r.WantsReplicas = true
	r.Enter(progress.Rolling, result.ReasonNodeNotReady, "none of its nodes is ready or still matches")
	r.AddCause(result.ReasonNodeNotReady, "every node that it should run on is not ready or no longer matches")
}

func isLaterRevision(object *kube.Object) bool {
	entry, err := kube.Decode[workload.ControllerRevision](object)
	return err == nil && entry.Revision > 1
}

func samePlacement(a, b *corev1.PodSpec) bool {
	placement := func(spec *corev1.PodSpec) corev1.PodSpec {
		return corev1.PodSpec{NodeName: spec.NodeName, NodeSelector: spec.NodeSelector, Affinity: spec.Affinity, Tolerations: spec.Tolerations}
	}
	return equality.Semantic.DeepEqual(placement(a), placement(b))
}

// matchesAny reports whether a pod with that spec belongs on any of the nodes.
func matchesAny(spec *corev1.PodSpec, nodes []*kube.Object) (bool, error) {
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *spec})
	// The taints that Kubernetes itself sets come and go with a node's health.
	lasting := func(taint *corev1.Taint) bool {
		return taint.Effect != corev1.TaintEffectPreferNoSchedule && !strings.HasPrefix(taint.Key, "node.kubernetes.io/")
	}
	for _, object := range nodes {
		node, err := kube.Decode[corev1.Node](object)
		if err != nil {
			return false, err
		}
		selected, _ := affinity.Match(node) // A term that does not parse matches no node.
		_, repelled := schedulinghelpers.FindMatchingUntoleratedTaint(klog.Background(), node.Spec.Taints, spec.Tolerations, lasting, true)
		if selected && !repelled && (spec.NodeName == "" || spec.NodeName == node.Name) {
			return true, nil
		}
	}
	return false, nil
}
