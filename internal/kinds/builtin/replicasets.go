package builtin

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// ReplicaSet is the used part of a ReplicaSet.
type ReplicaSet struct {
	// Metadata is copied from the object, whose maps it shares.
	Metadata kube.Meta `json:"-"`
	Spec     struct {
		Template workload.PodTemplate `json:"template"`
	} `json:"spec"`
	Status struct {
		AvailableReplicas int32               `json:"availableReplicas"`
		Conditions        workload.Conditions `json:"conditions"`
	} `json:"status"`
}

// ReplicaSets are those of one owner, the newest revision first.
type ReplicaSets []*ReplicaSet

// ReadReplicaSets returns the owner's ReplicaSets, given the annotation that numbers them. It reports false if they
// cannot be read.
func ReadReplicaSets(view workload.View, owner *kube.Object, selector, revisionAnnotation string) (ReplicaSets, bool, error) {
	objects, known := view.LookUp(kube.Query{Resource: kube.ReplicaSets, Namespace: owner.Namespace, Labels: selector})
	var sets ReplicaSets
	for _, object := range objects {
		if object.Controller().UID != owner.UID {
			continue
		}
		set, err := kube.Reduce[ReplicaSet](object)
		if err != nil {
			return nil, false, err
		}
		set.Metadata = object.Meta
		sets = append(sets, set)
	}
	number := func(set *ReplicaSet) int {
		revision, _ := strconv.Atoi(set.Metadata.Annotations[revisionAnnotation]) // A set with no number comes last.
		return revision
	}
	slices.SortStableFunc(sets, func(a, b *ReplicaSet) int { return cmp.Compare(number(b), number(a)) })
	return sets, known, nil
}

// Split returns the current ReplicaSet, which is empty and never nil if there is none, and the earlier ones.
// Templates that differ only in fields newer than the gate look the same, so of several that match it takes the
// highest revision, which the controller gives to the current one.
func (sets ReplicaSets) Split(isCurrent func(*ReplicaSet) bool) (*ReplicaSet, ReplicaSets) {
	i := slices.IndexFunc(sets, isCurrent)
	if i < 0 {
		return &ReplicaSet{}, sets
	}
	return sets[i], slices.Concat(sets[:i], sets[i+1:])
}

// Has reports whether one of the sets has that name.
func (sets ReplicaSets) Has(name string) bool {
	return slices.ContainsFunc(sets, func(set *ReplicaSet) bool { return set.Metadata.Name == name })
}

// Describe returns the sets that have a number as revisions.
func (sets ReplicaSets) Describe(revisionAnnotation string) []workload.Revision {
	var revisions []workload.Revision
	for _, set := range sets {
		if revision := set.Describe(revisionAnnotation); revision.Number != "" {
			revisions = append(revisions, revision)
		}
	}
	return revisions
}

// Describe returns the set as a revision whose pods are told by their owner's name.
func (set *ReplicaSet) Describe(revisionAnnotation string) workload.Revision {
	number := set.Metadata.Annotations[revisionAnnotation]
	return workload.Revision{
		Name:         number,
		Number:       number,
		Holder:       set.Metadata.Name,
		PodRevision:  set.Metadata.Name,
		IsReplicaSet: true,
		Available:    int(set.Status.AvailableReplicas),
		CreatedAt:    set.Metadata.CreationTimestamp.Time,
		Template:     &set.Spec.Template,
	}
}

// CreationFaultOf returns the error in creating pods that a ReplicaSet or its owner reports, or nil.
func CreationFaultOf(conditions workload.Conditions) *progress.Fault {
	failure := conditions.Get("ReplicaFailure")
	if !failure.IsTrue() || failure.Reason != result.ReasonFailedCreate {
		return nil
	}
	return workload.CreationFault(failure.Reason, failure.Message)
}
