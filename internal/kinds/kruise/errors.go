package kruise

import (
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// readErrors adds the controller's errors to the reading of an unfinished rollout.
func (set *anySet) readErrors(view workload.View, object *kube.Object, r *workload.Reading) error {
	if r.Phase == progress.Complete {
		return nil
	}
	if r.Phase == progress.Rolling && mayLackPods(r) {
		if err := r.ReadCreationEvents(view, object); err != nil {
			return err
		}
	}
	if pods := r.Pods.Counts(); r.Fault == nil && pods.Ready == pods.Awaited {
		set.addErrorConditions(object, r)
	}
	return nil
}

// mayLackPods reports whether the controller may be trying to create a pod. With surge, one that cannot be
// created leaves the old one in place, so none seems to be missing.
func mayLackPods(r *workload.Reading) bool {
	// A DaemonSet's status is not written while the creation fails, so the pods are asked where possible.
	if r.PodAccess == progress.PodsRead {
		pods := r.Pods.Counts()
		return pods.Awaited+pods.Outdated < r.Replicas.Desired || pods.Outdated > 0 && pods.Ready == pods.Awaited
	}
	total := r.Replicas.Updated + r.Replicas.Old
	return total < r.Replicas.Desired || r.Replicas.Old > 0 && r.Replicas.Ready >= total
}

// addErrorConditions is for a rollout that nothing else explains. A CloneSet keeps its first error forever:
// https://github.com/openkruise/kruise/blob/v1.9.0/pkg/controller/cloneset/cloneset_controller.go
func (set *anySet) addErrorConditions(object *kube.Object, r *workload.Reading) {
	for _, kind := range []string{"FailedScale", "FailedUpdate", "FailedCreatePod", "FailedUpdatePod"} {
		failure := set.Status.Conditions.Get(kind)
		at, err := time.Parse(time.RFC3339, failure.LastTransitionTime)
		beforeEdit := err == nil && at.Before(object.EditedAt)
		// A write that lost a race is simply made again.
		conflict := strings.Contains(failure.Message, "the object has been modified")
		if failure.IsTrue() && !beforeEdit && !conflict {
			r.AddCause(kind, "the controller reported an error, which may be over by now: "+workload.WithoutObjectDump(failure.Text()))
		}
	}
}
