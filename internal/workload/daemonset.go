package workload

import (
	"fmt"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

func init() {
	register(Kind{Read: readDaemonSet, APIResource: kube.APIResource{
		Resource: kube.DaemonSets, Kind: "DaemonSet", Singular: "daemonset", ShortNames: []string{"ds"}, Namespaced: true,
	}})
}

func readDaemonSet(view View, object *kube.Object) (Reading, error) {
	set, err := kube.Decode[appsv1.DaemonSet](object)
	if err != nil {
		return Reading{}, err
	}
	spec, status := &set.Spec, &set.Status
	var r Reading
	// The revision's number is in another object. This one rises with it, and costs no request.
	r.UID, r.Revision = string(object.UID), object.Annotations[appsv1.DeprecatedTemplateGeneration]
	r.Fresh = status.ObservedGeneration >= object.Generation
	r.describeTemplate(&spec.Template, spec.MinReadySeconds)
	r.count(status.DesiredNumberScheduled, status.CurrentNumberScheduled, status.UpdatedNumberScheduled, status.NumberReady, status.NumberAvailable)
	r.misscheduled = int(status.NumberMisscheduled)
	switch {
	case !r.Fresh:
		return r, nil
	case r.allUpdated():
		r.Phase = progress.Complete
	case r.Replicas.Old > 0 && spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
		r.pauseOnDelete()
	}
	if r.Replicas.Desired == 0 {
		r.Warnings = append(r.Warnings, "no node matches this DaemonSet, so it runs no pods")
	}
	if r.Phase == progress.Complete && status.NumberMisscheduled > 0 {
		r.Warnings = append(r.Warnings, fmt.Sprintf("the pods on nodes that are not ready or no longer match (%d) are not awaited", status.NumberMisscheduled))
	}
	return r, r.readDaemonSetDetail(view, object, set)
}

func (r *Reading) readDaemonSetDetail(view View, object *kube.Object, set *appsv1.DaemonSet) error {
	selector, err := selectorText(set.Spec.Selector)
	if err != nil {
		return err
	}
	hash, err := r.readDaemonSetHistory(view, object, selector, set)
	if err != nil {
		return err
	}
	byHash, byGeneration := labelled(appsv1.DefaultDaemonSetUniqueLabelKey, hash), labelled("pod-template-generation", r.Revision)
	pods, err := r.readPods(view, podSource{
		namespace: object.Namespace, selector: selector, minReadySeconds: set.Spec.MinReadySeconds,
		owns: ownedBy(object), slot: nodeOf,
		updated: func(pod *kube.Object) bool { return byHash(pod) || byGeneration(pod) },
	})
	if err != nil {
		return err
	}
	// Such a pod may stay as it was for good, and is no part of what the controller calls complete.
	if r.Phase == progress.Complete && set.Status.NumberMisscheduled > 0 {
		r.Pods = slices.DeleteFunc(r.Pods, func(p progress.Pod) bool { return !p.Updated && !p.Terminating })
	}
	if r.Phase == progress.Rolling {
		if err := r.excuseLostNodes(view); err != nil {
			return err
		}
	}
	// With surge, a pod that cannot be created leaves the old one in place, so none seems to be missing.
	unready := slices.ContainsFunc(r.Pods, func(p progress.Pod) bool { return !p.Ready })
	if r.Phase == progress.Rolling && (set.Status.CurrentNumberScheduled < set.Status.DesiredNumberScheduled || !unready && r.Replicas.Old > 0) {
		return r.readCreationEvents(view, object, pods)
	}
	return nil
}

// readDaemonSetHistory fills in the rollback, and returns the hash that updated pods carry.
func (r *Reading) readDaemonSetHistory(view View, object *kube.Object, selector string, set *appsv1.DaemonSet) (string, error) {
	history, known, err := readHistory(view, object, selector)
	var hash string
	for _, revision := range history {
		switch {
		case equality.Semantic.DeepEqual(&revision.Data.Spec.Template, &set.Spec.Template):
			hash = revision.Metadata.Labels[appsv1.DefaultDaemonSetUniqueLabelKey]
		case r.PreviousRevision == "":
			r.PreviousRevision = strconv.FormatInt(revision.Revision, 10)
		}
	}
	if r.PreviousRevision != "" || !known && r.Revision != "1" {
		r.Rollback = undoCommand("daemonset/"+object.Name, r.PreviousRevision)
	}
	return hash, err
}
