package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// fewNodes is how many nodes are read one by one. Above that, one list of all costs less.
	fewNodes = 50
	// listNodesAfter is how long a pod must hold a large rollout up before all nodes are read.
	listNodesAfter = 5 * time.Second
	// unrelatedAfter is how long a pod must have existed for the loss of its node to be none of its doing.
	unrelatedAfter = 10 * time.Minute
	maxNamedNodes  = 5
)

var allNodes = kube.Query{Resource: kube.Nodes}

// NodeOf is the node that a DaemonSet's pod is for, which its affinity names until it is scheduled.
func NodeOf(pod *kube.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil {
		return pod.Spec.NodeName
	}
	if required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		for _, term := range required.NodeSelectorTerms {
			for _, field := range term.MatchFields {
				if len(field.Values) == 1 {
					return field.Values[0]
				}
			}
		}
	}
	return ""
}

// JudgeNodes amends the reading of a DaemonSet, built in or not, for nodes that are down and for having no node.
// Call it once the phase, the pods and PreviousTemplate are known.
func JudgeNodes(view workload.View, r *workload.Reading, status DaemonSetStatus, history kube.Query) error {
	if r.Replicas.Desired == 0 {
		return judgeWithoutNodes(view, r, status, history)
	}
	if r.Counts == nil {
		return nil
	}
	if r.PodAccess == progress.PodsDenied && r.Phase == progress.Complete && status.NumberMisscheduled > 0 {
		r.Enter(progress.Unknown, result.ReasonForbidden, "it has pods on nodes that are not ready or no longer match, "+
			"and without the permission to list pods the gate cannot tell whether this release broke them")
		return nil
	}
	lost, err := findLostNodes(view, r, int(status.NumberMisscheduled))
	if err != nil {
		return err
	}
	if len(lost.blamed) > 0 {
		r.AddCause(result.ReasonNodeNotReady, fmt.Sprintf("node %s stopped being ready after its new pod had started", nameNodes(lost.blamed)))
	}
	if len(lost.excused) > 0 {
		excuseNodes(r, lost, int(status.NumberMisscheduled))
	}
	return nil
}

// lostNodes are the nodes that are gone or not ready, among those whose pods hold the rollout up.
type lostNodes struct {
	// excused were lost through no fault of the new pod, and blamed may have been brought down by it.
	excused map[string]bool
	blamed  map[string]bool
	// unready counts the excused nodes that still exist.
	unready int
}

func findLostNodes(view workload.View, r *workload.Reading, misscheduled int) (lostNodes, error) {
	lost := lostNodes{excused: map[string]bool{}, blamed: map[string]bool{}}
	for _, pod := range r.Pods.All() {
		holdsUp := !pod.Up() || pod.Terminating || pod.Outdated() && r.Phase == progress.Complete
		if pod.Slot == "" || pod.Finished || !holdsUp || lost.excused[pod.Slot] {
			continue
		}
		node, err := readNode(view, r, pod)
		if err != nil {
			return lost, err
		}
		// The node may be unreadable, or ready but no longer matching. The count of misscheduled pods still shows
		// that the controller leaves some nodes out.
		leftOut := !node.down && r.Phase == progress.Complete && len(lost.excused) < misscheduled && (!node.known || pod.Role == progress.RoleOld)
		switch {
		case leftOut && blameless(pod, unreadySince(pod)), node.gone && !faulty(pod):
			lost.excused[pod.Slot] = true
		case node.down && blameless(pod, node.downSince):
			lost.excused[pod.Slot] = true
			lost.unready++
		case node.down:
			lost.blamed[pod.Slot] = true
		}
	}
	maps.DeleteFunc(lost.excused, func(node string, _ bool) bool { return lost.blamed[node] })
	// An old pod must not excuse a node on which the new one, started beside it, has a fault.
	for _, pod := range r.Pods.All() {
		if len(lost.excused) > 0 && faulty(pod) {
			delete(lost.excused, pod.Slot)
		}
	}
	return lost, nil
}

// faulty reports whether an awaited pod has a fault. A network plugin's own bad release makes its node unready.
func faulty(pod *progress.Pod) bool {
	crashed := func(c progress.Container) bool { return c.Restarts > c.RestartsBeforeUpdate && !c.Running }
	return pod.Awaited() && (pod.Fault != nil || slices.ContainsFunc(pod.Containers, crashed))
}

// blameless reports whether the pod cannot be what brought its node down at that time.
func blameless(pod *progress.Pod, downSince time.Time) bool {
	if !pod.Awaited() {
		return true
	}
	neverStarted := len(pod.Containers) == 0
	downBefore := !downSince.IsZero() && downSince.Before(pod.CreatedAt)
	restarted := slices.ContainsFunc(pod.Containers, func(c progress.Container) bool { return c.Restarts > c.RestartsBeforeUpdate })
	return !faulty(pod) && (neverStarted || downBefore && !restarted || downSince.Sub(pod.CreatedAt) > unrelatedAfter)
}

// unreadySince is never before the pod's creation, whatever its node's clock says.
func unreadySince(pod *progress.Pod) time.Time {
	since := pod.Source.Condition(corev1.PodReady).LastTransitionTime.Time
	if since.Before(pod.CreatedAt) {
		return pod.CreatedAt
	}
	return since
}

// excuseNodes leaves the lost nodes out, and completes the rollout if nothing else holds it up.
func excuseNodes(r *workload.Reading, lost lostNodes, misscheduled int) {
	r.ExcusedSlots = lost.excused
	// The desired count already lacks a node that has left, and one whose new taint makes its pod misscheduled.
	r.Counts.Excused = min(max(lost.unready-misscheduled, 0), r.Replicas.Desired-1)
	goal := r.Replicas.Desired - r.Counts.Excused
	outdated := false
	unready := false
	for _, pod := range r.Pods.All() {
		if !lost.excused[pod.Slot] && !pod.Finished {
			outdated = outdated || pod.Outdated()
			unready = unready || !pod.Ready
		}
	}
	names := nameNodes(lost.excused)
	switch {
	case r.Phase == progress.Complete || !outdated && r.Counts.UpdatedAvailable >= goal:
		r.Phase = progress.Complete
		r.Warnings = append(r.Warnings, fmt.Sprintf("node %s is not ready, has left or no longer matches, so its pod is not awaited", names))
	case r.Phase == progress.Rolling && !unready:
		r.Causes = append(r.Causes, result.Cause{Reason: result.ReasonNodeNotReady, Count: len(lost.excused), Message: fmt.Sprintf(
			"node %s is not ready, and its pod uses up maxUnavailable, so no other is replaced; fix or remove the node, or raise maxUnavailable", names)})
	}
}

func nameNodes(nodes map[string]bool) string {
	return phrase.Some(slices.Sorted(maps.Keys(nodes)), maxNamedNodes)
}

type nodeState struct {
	known     bool
	gone      bool
	down      bool
	downSince time.Time
}

// readNode returns the state of a pod's node.
func readNode(view workload.View, r *workload.Reading, pod *progress.Pod) (nodeState, error) {
	object, known := lookUpNode(view, r, pod)
	if object == nil {
		return nodeState{known: known, gone: known}, nil
	}
	node, err := kube.Decode[kube.Node](object)
	if err != nil {
		return nodeState{}, err
	}
	ready := workload.Find(node.Status.Conditions, func(c kube.NodeCondition) bool { return c.Type == corev1.NodeReady })
	down := ready.Status == corev1.ConditionFalse || ready.Status == corev1.ConditionUnknown
	return nodeState{known: true, down: down, downSince: ready.LastTransitionTime.Time}, nil
}

func lookUpNode(view workload.View, r *workload.Reading, pod *progress.Pod) (*kube.Object, bool) {
	query := kube.Query{Resource: kube.Nodes, Name: pod.Slot}
	if len(r.Pods.All()) > fewNodes {
		// Some pods are always on their way in a large rollout, and that alone is no reason to read every node.
		since := pod.CreatedAt
		if pod.Terminating {
			since = pod.GraceEndsAt
		}
		if wait := listNodesAfter - view.Now().Sub(since); wait > 0 {
			r.RereadAfter(wait)
			return nil, false
		}
		query = allNodes
	}
	nodes, known := view.LookUp(query)
	i, found := slices.BinarySearchFunc(nodes, pod.Slot, func(node *kube.Object, name string) int { return strings.Compare(node.Name, name) })
	if !found {
		return nil, known
	}
	return nodes[i], true
}
