package builtin

import (
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// DaemonSetStatus holds a DaemonSet's counters, which count nodes.
type DaemonSetStatus struct {
	DesiredNumberScheduled int32 `json:"desiredNumberScheduled"`
	CurrentNumberScheduled int32 `json:"currentNumberScheduled"`
	UpdatedNumberScheduled int32 `json:"updatedNumberScheduled"`
	NumberReady            int32 `json:"numberReady"`
	NumberAvailable        int32 `json:"numberAvailable"`
	// NumberMisscheduled counts the pods on nodes that the desired number leaves out, such as tainted ones.
	NumberMisscheduled int32 `json:"numberMisscheduled"`
}

// Count fills in the reading's counts.
func (s DaemonSetStatus) Count(r *workload.Reading) {
	r.Count(s.DesiredNumberScheduled, workload.ReplicaStatus{
		Replicas:          s.CurrentNumberScheduled,
		UpdatedReplicas:   s.UpdatedNumberScheduled,
		ReadyReplicas:     s.NumberReady,
		AvailableReplicas: s.NumberAvailable,
	})
}

type daemonSet struct {
	Spec struct {
		Selector        *metav1.LabelSelector `json:"selector"`
		Template        workload.PodTemplate  `json:"template"`
		MinReadySeconds int32                 `json:"minReadySeconds"`
		UpdateStrategy  struct {
			Type appsv1.DaemonSetUpdateStrategyType `json:"type"`
		} `json:"updateStrategy"`
	} `json:"spec"`
	Status struct {
		DaemonSetStatus
		ObservedGeneration int64 `json:"observedGeneration"`
	} `json:"status"`
}

// ReadDaemonSet reads a DaemonSet.
func ReadDaemonSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[daemonSet](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	// The revision's number is in another object. This one rises with it, and needs no further permission.
	r.Revision = object.Annotations[appsv1.DeprecatedTemplateGeneration]
	r.FirstRevision = r.FirstRevision || r.Revision == "1"
	r.Fresh = set.Status.ObservedGeneration >= object.Generation
	r.DescribeTemplate(&set.Spec.Template, set.Spec.MinReadySeconds)
	set.Status.Count(r)
	switch {
	case !r.Fresh:
		return r, nil
	case r.AllUpdated():
		r.Phase = progress.Complete
	case r.Replicas.Old > 0 && set.Spec.UpdateStrategy.Type == appsv1.OnDeleteDaemonSetStrategyType:
		r.PauseOnDelete()
	}
	selector, err := workload.SelectorText(set.Spec.Selector)
	if err != nil {
		return nil, err
	}
	if err := set.readPods(view, object, selector, r); err != nil {
		return nil, err
	}
	if err := JudgeNodes(view, r, set.Status.DaemonSetStatus, workload.HistoryQuery(object, selector)); err != nil {
		return nil, err
	}
	// With surge, a pod that cannot be created leaves the old one in place, so none seems to be missing.
	counts := r.Pods.Counts()
	allReady := counts.Ready == counts.Awaited && counts.OldTerminating == 0
	missing := set.Status.CurrentNumberScheduled < set.Status.DesiredNumberScheduled
	if r.Phase == progress.Rolling && (missing || allReady && r.Replicas.Old > 0) {
		return r, r.ReadCreationEvents(view, object)
	}
	return r, nil
}

func (set *daemonSet) readPods(view workload.View, object *kube.Object, selector string, r *workload.Reading) error {
	history, known, err := workload.ReadHistory(view, object, selector)
	if err != nil {
		return err
	}
	var current workload.Revision
	var earlier []workload.Revision
	for _, entry := range history {
		revision := entry.Describe(entry.Metadata.Labels[appsv1.DefaultDaemonSetUniqueLabelKey])
		revision.Name = revision.Number
		if revision.Template.Equal(&set.Spec.Template) {
			current = revision
		} else {
			earlier = append(earlier, revision)
		}
	}
	byHash := workload.ByLabel(appsv1.DefaultDaemonSetUniqueLabelKey, current.PodRevision)
	generation := r.Revision
	// After a rollback, the pods that were never replaced have an earlier generation, and only the history
	// shows that they are updated. Without it, a complete status says the same.
	allUpdated := !known && r.Phase == progress.Complete && set.Status.NumberMisscheduled == 0 && r.Replicas.Desired > 0
	err = r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  selector,
		Key:       fmt.Sprint(r.UID, current.PodRevision, "/", generation, allUpdated),
		Owns:      workload.ControlledBy(object),
		Classify: func(pod *progress.Pod) {
			byHash(pod)
			ofGeneration := generation != "" && pod.Source.Labels["pod-template-generation"] == generation
			if ofGeneration || allUpdated && !pod.Terminating {
				pod.Role = progress.RoleUpdated
			}
			pod.Slot = NodeOf(pod.Source)
		},
	})
	r.CreditAvailablePods(view.Now())
	r.ChooseRollback(view, current, earlier)
	return err
}
