// Package builtin reads the kinds that every cluster has. Readers of their forks share some of it.
package builtin

import (
	"cmp"
	"fmt"
	"regexp"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// DeploymentRevision is the annotation that numbers a Deployment's ReplicaSets.
const DeploymentRevision = "deployment.kubernetes.io/revision"

type deployment struct {
	Spec struct {
		Replicas                *int32                `json:"replicas"`
		Selector                *metav1.LabelSelector `json:"selector"`
		Template                workload.PodTemplate  `json:"template"`
		MinReadySeconds         int32                 `json:"minReadySeconds"`
		ProgressDeadlineSeconds *int32                `json:"progressDeadlineSeconds"`
		Paused                  bool                  `json:"paused"`
		Strategy                struct {
			Type appsv1.DeploymentStrategyType `json:"type"`
		} `json:"strategy"`
	} `json:"spec"`
	Status struct {
		workload.ReplicaStatus
		ObservedGeneration int64               `json:"observedGeneration"`
		Conditions         workload.Conditions `json:"conditions"`
	} `json:"status"`
}

var replicaSetInMessage = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)replica ?set "([^"]+)"`) })

// ReplicaSetNamedIn returns the ReplicaSet that a Progressing condition's message is about, or "".
func ReplicaSetNamedIn(message string) string {
	if match := replicaSetInMessage().FindStringSubmatch(message); match != nil {
		return match[1]
	}
	return ""
}

// ReadDeployment reads a Deployment.
func ReadDeployment(view workload.View, object *kube.Object) (*workload.Reading, error) {
	r, err := ReadDeploymentAlone(view, object)
	if err != nil || !r.Fresh || r.Replicas.Desired > 0 {
		return r, err
	}
	return r, followParkingRollout(view, object, r)
}

// ReadDeploymentAlone is for a caller that knows why the Deployment may want no replicas.
func ReadDeploymentAlone(view workload.View, object *kube.Object) (*workload.Reading, error) {
	d, err := kube.Decode[deployment](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	r.Revision = object.Annotations[DeploymentRevision]
	r.Fresh = d.Status.ObservedGeneration >= object.Generation
	r.FirstRevision = r.FirstRevision || r.Fresh && r.Revision == "1"
	r.Deadline = workload.OwnDeadline(d.Spec.ProgressDeadlineSeconds)
	r.DescribeTemplate(&d.Spec.Template, d.Spec.MinReadySeconds)
	r.Count(ptr.Deref(d.Spec.Replicas, 1), d.Status.ReplicaStatus)

	switch progressing := d.Status.Conditions.Get("Progressing"); {
	case !r.Fresh && progressing.Reason == "ReplicaSetCreateError":
		// The controller answers with this alone, and leaves the generation and the counters as they were:
		// https://github.com/kubernetes/kubernetes/blob/v1.34.3/pkg/controller/deployment/sync.go
		r.Fresh = true
		r.CountAllAsOld()
		r.Fault = workload.CreationFault(progressing.Reason, progressing.Message)
		return r, nil
	case !r.Fresh:
		return r, nil
	case r.AllUpdated():
		r.Phase = progress.Complete
	case d.Spec.Paused:
		r.Enter(progress.Paused, "DeploymentPaused", "spec.paused is set")
	}
	if err := d.readReplicas(view, object, r); err != nil {
		return nil, err
	}
	return r, nil
}

func (d *deployment) readReplicas(view workload.View, object *kube.Object, r *workload.Reading) error {
	selector, err := workload.SelectorText(d.Spec.Selector)
	if err != nil {
		return err
	}
	sets, known, err := ReadReplicaSets(view, object, selector, DeploymentRevision)
	if err != nil {
		return err
	}
	current, earlier := sets.Split(func(set *ReplicaSet) bool { return set.Spec.Template.Equal(&d.Spec.Template) })
	progressing := d.Status.Conditions.Get("Progressing")
	currentName := current.Metadata.Name
	r.Fault = CreationFaultOf(current.Status.Conditions)
	if !known {
		currentName = ReplicaSetNamedIn(progressing.Message)
		r.Fault = CreationFaultOf(d.Status.Conditions)
	}
	// A rollback reuses a ReplicaSet and leaves the condition about the other one in place.
	if progressing.Reason == result.ReasonProgressDeadlineExceeded {
		if named := ReplicaSetNamedIn(progressing.Message); named == "" || named == currentName {
			r.Timeout = &progress.Timeout{Message: progressing.Message}
		}
	}

	// Without the ReplicaSets, a complete status still says that every pod that stays is a new one.
	allNew := !known && r.Phase == progress.Complete
	err = r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  selector,
		Key:       fmt.Sprint(currentName, len(sets), allNew),
		Owns: func(pod *kube.Pod) bool {
			// An old ReplicaSet can be gone before its pods are, so also go by the name that it had.
			owner := pod.Controller().Name
			return owner == object.Name+"-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] || sets.Has(owner)
		},
		Classify: func(pod *progress.Pod) {
			pod.Revision = pod.Source.Controller().Name
			pod.Role = workload.RoleIf(pod.Revision == currentName || allNew && !pod.Terminating)
		},
	})
	if err != nil {
		return err
	}
	if !known && !allNew && currentName == "" && r.PodAccess == progress.PodsRead {
		// Nothing tells the new pods from the old ones.
		r.Pods = nil
		r.PodAccess = progress.PodsDenied
	}
	r.CreditAvailablePods(view.Now())
	r.ChooseRollback(view, current.Describe(DeploymentRevision), earlier.Describe(DeploymentRevision))
	// The controller keeps this reason through any later scaling.
	if progressing.Reason == "NewReplicaSetAvailable" && ReplicaSetNamedIn(progressing.Message) == currentName {
		r.WithholdRollbackIfScaled(view.Now())
	}
	r.ResumeBeforeRollback = d.Spec.Paused
	if d.Spec.Strategy.Type == appsv1.RecreateDeploymentStrategyType && r.Phase == progress.Rolling && r.Replicas.Updated == 0 {
		nameRecreateBlocker(r)
	}
	return nil
}

// nameRecreateBlocker explains a Recreate strategy that creates nothing although its old pods have stopped. The
// controller wakes only when the last pod is deleted, and an evicted pod stays until someone deletes it:
// https://github.com/kubernetes/kubernetes/issues/106410
func nameRecreateBlocker(r *workload.Reading) {
	var leftovers []string
	for _, pod := range r.Pods.All() {
		if !pod.Finished {
			return
		}
		if pod.Source.DeletionTimestamp == nil {
			leftovers = append(leftovers, pod.Name)
		}
	}
	if len(leftovers) == 0 || r.Replicas.Old > 0 || r.Fault != nil {
		return
	}
	const maxNamedPods = 5
	status := r.Pods.Get(leftovers[0]).Source.Status
	r.AddCause("LeftoverPod", fmt.Sprintf("pod %s is left over (%s), which keeps the Recreate strategy from creating new pods; delete it",
		phrase.Some(leftovers, maxNamedPods), cmp.Or(status.Reason, string(status.Phase))), leftovers...)
}
