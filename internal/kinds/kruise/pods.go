package kruise

import (
	"encoding/json"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// OpenKruise marks an update in place with these:
// https://github.com/openkruise/kruise/blob/v1.9.0/apis/apps/pub/inplace_update.go
const (
	inPlaceGate            = "InPlaceUpdateReady"
	inPlaceStateAnnotation = "apps.kruise.io/inplace-update-state"
	inPlaceGraceAnnotation = "apps.kruise.io/inplace-update-grace"
)

// readPods reads the pods and the history. The key must change whenever place would answer differently.
func (set *anySet) readPods(view workload.View, object *kube.Object, r *workload.Reading, key string, place func(*progress.Pod)) error {
	selector, err := workload.SelectorText(set.Spec.Selector)
	if err != nil {
		return err
	}
	current := revisionHash(r.Revision)
	err = r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  selector,
		Key:       r.UID + current + key,
		Owns:      workload.ControlledBy(object),
		Classify: func(pod *progress.Pod) {
			pod.Revision = revisionHash(pod.Source.Labels[appsv1.ControllerRevisionHashLabelKey])
			// During the grace period a pod has the new label, and is otherwise as it was.
			_, inGrace := pod.Source.Annotations[inPlaceGraceAnnotation]
			pod.Role = workload.RoleIf(current != "" && pod.Revision == current && !inGrace)
			inPlaceUpdateOf(pod.Source).Apply(pod)
			place(pod)
		},
	})
	if err != nil {
		return err
	}
	return set.readHistory(view, object, r, selector)
}

// inPlaceUpdateOf describes the pod's latest update in place. It is empty if there was none.
func inPlaceUpdateOf(pod *kube.Pod) workload.InPlaceUpdate {
	text, updated := pod.Annotations[inPlaceStateAnnotation]
	if !updated {
		return workload.InPlaceUpdate{}
	}
	var state struct {
		UpdateTimestamp        time.Time `json:"updateTimestamp"`
		ContainerBatchesRecord []struct {
			Containers []string `json:"containers"`
		} `json:"containerBatchesRecord"`
	}
	_ = json.Unmarshal([]byte(text), &state) // Without the state, only a restart that the gate watches is excused.
	update := workload.InPlaceUpdate{
		UnderWay: pod.Condition(inPlaceGate).Status == corev1.ConditionFalse,
		Began:    state.UpdateTimestamp,
	}
	for _, batch := range state.ContainerBatchesRecord {
		update.Containers = append(update.Containers, batch.Containers...)
	}
	return update
}

func (set *anySet) readHistory(view workload.View, object *kube.Object, r *workload.Reading, selector string) error {
	history, _, err := workload.ReadHistory(view, object, selector)
	if err != nil {
		return err
	}
	var current workload.Revision
	var earlier []workload.Revision
	for _, entry := range history {
		switch revision := entry.Describe(revisionHash(entry.Metadata.Name)); revision.PodRevision {
		case revisionHash(r.Revision):
			current = revision
		case revisionHash(set.Status.CurrentRevision):
			// This is the last revision that reached every pod.
			revision.Available = r.Replicas.Available - r.Replicas.Updated
			earlier = slices.Insert(earlier, 0, revision)
		default:
			earlier = append(earlier, revision)
		}
	}
	r.FirstRevision = r.FirstRevision || current.Number == "1"
	r.ChooseRollback(view, current, earlier)
	// While a rollback is under way, the revision before it is the one that never finished.
	if set.goingBack() && r.Replicas.Old > 0 {
		r.Rollback = nil
	}
	return nil
}

// revisionHash drops the workload's name, which a pod's label may or may not have.
func revisionHash(revision string) string { return revision[strings.LastIndex(revision, "-")+1:] }
