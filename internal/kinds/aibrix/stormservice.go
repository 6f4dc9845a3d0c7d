package aibrix

import (
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const aibrixGroup = "orchestration.aibrix.ai"

// RoleSets name no generation, so just after an edit in place their old counts make the StormService Ready.
const inPlaceHold = 5 * time.Second

const markRenewed progress.Mark = "pods of this revision"

type stormService struct {
	Spec struct {
		Replicas                *int32 `json:"replicas"`
		Paused                  bool   `json:"paused"`
		ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds"`
		UpdateStrategy          struct {
			Type string `json:"type"`
		} `json:"updateStrategy"`
		Template struct {
			Spec struct {
				Roles []stormRole `json:"roles"`
			} `json:"spec"`
		} `json:"template"`
	} `json:"spec"`
	Status struct {
		stormCounts
		ObservedGeneration int64  `json:"observedGeneration"`
		CurrentRevision    string `json:"currentRevision"`
		UpdateRevision     string `json:"updateRevision"`
		RoleStatuses       []struct {
			stormCounts
			Name string `json:"name"`
		} `json:"roleStatuses"`
		Conditions workload.Conditions `json:"conditions"`
	} `json:"status"`
}

// stormRole leaves out the role's replicas, which an autoscaler changes.
type stormRole struct {
	Name         string                 `json:"name"`
	PodGroupSize int32                  `json:"podGroupSize"`
	Template     corev1.PodTemplateSpec `json:"template"`
}

// stormCounts are of RoleSets for the whole, and of pods for a role.
type stormCounts struct {
	Replicas             int32 `json:"replicas"`
	ReadyReplicas        int32 `json:"readyReplicas"`
	UpdatedReplicas      int32 `json:"updatedReplicas"`
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas"`
}

func ReadStormService(view workload.View, object *kube.Object) (*workload.Reading, error) {
	service, err := kube.Decode[stormService](object)
	if err != nil {
		return nil, err
	}
	spec, status, desired := &service.Spec, &service.Status, ptr.Deref(service.Spec.Replicas, 1)
	r := workload.NewReading(object)
	for i := range spec.Template.Spec.Roles {
		r.IncludePodSpec(&spec.Template.Spec.Roles[i].Template.Spec, 0)
	}
	r.UID, r.Template, r.Revision = string(object.UID), workload.Digest(spec.Template), status.UpdateRevision
	r.Deadline = workload.OwnDeadline(spec.ProgressDeadlineSeconds)
	r.Count(desired, workload.ReplicaStatus{Replicas: status.Replicas, UpdatedReplicas: status.UpdatedReplicas, ReadyReplicas: status.ReadyReplicas, AvailableReplicas: status.ReadyReplicas})
	r.Counts = nil
	if r.Fresh = status.ObservedGeneration >= object.Generation; !r.Fresh {
		return r, nil
	}
	countRoles(r, service)

	switch failure := status.Conditions.Get("ReplicaFailure"); {
	case failure.IsTrue():
		// The counters are then left as they were.
		r.Fault = workload.CreationFault("ReplicaFailure", failure.Text())
	case status.Conditions.Get("Ready").IsTrue() && status.CurrentRevision == status.UpdateRevision &&
		status.Replicas == desired && status.UpdatedReplicas == desired && status.UpdatedReadyReplicas == desired:
		r.Phase = progress.Complete
	}
	if r.Phase != progress.Complete && spec.Paused {
		r.Enter(progress.Paused, "StormServicePaused", "spec.paused is set")
	}
	if gang := status.Conditions.Get("GangSchedulingError"); gang.IsTrue() {
		r.AddCause(gang.Type, gang.Text())
	}
	readStormTimeout(r, view, object, service)
	return r, readStormPods(r, view, object, service)
}

// countRoles makes pods that come up inside one RoleSet count as progress, which the controller does not.
func countRoles(r *workload.Reading, service *stormService) {
	status := &service.Status
	r.Marks = map[progress.Mark]float64{workload.MarkUpdatedAvailable: float64(status.UpdatedReadyReplicas)}
	var pods, updated, ready, updatedReady int32
	everyRoleServes := len(status.RoleStatuses) > 0
	for _, role := range status.RoleStatuses {
		pods, updated = pods+role.Replicas, updated+role.UpdatedReplicas
		ready, updatedReady = ready+role.ReadyReplicas, updatedReady+role.UpdatedReadyReplicas
		everyRoleServes = everyRoleServes && role.ReadyReplicas > 0
	}
	r.Marks["role pods updated"], r.Marks["role pods ready"] = float64(updated), float64(ready)
	r.Marks["role pods updated and ready"] = float64(updatedReady)
	r.Serving = r.Serving || everyRoleServes
	r.Message = fmt.Sprintf("%d of %d RoleSets updated and ready", status.UpdatedReadyReplicas, r.Replicas.Desired)
	if pods > 0 {
		r.Message += fmt.Sprintf(", %d of %d pods ready", ready, pods)
	}
}

func readStormTimeout(r *workload.Reading, view workload.View, object *kube.Object, service *stormService) {
	progressing := service.Status.Conditions.Get("Progressing")
	if r.Phase == progress.Complete || !progressing.IsFalse() {
		return
	}
	// A timeout outlives its revision until a counter moves, and only its date gives it away.
	if at, err := time.Parse(time.RFC3339, progressing.LastTransitionTime); err == nil && r.Revision != "" {
		revisions, _ := view.LookUp(kube.Query{Resource: kube.ControllerRevisions, Namespace: object.Namespace, Name: r.Revision})
		if len(revisions) == 1 && at.Before(revisions[0].CreationTimestamp.Time) {
			return
		}
	}
	r.Timeout = &progress.Timeout{Message: progressing.Text()}
}

func readStormPods(r *workload.Reading, view workload.View, object *kube.Object, service *stormService) error {
	// The label names the revision that last changed a pod's role, so a pod without it may be updated too.
	renewed := func(pod *kube.Pod) bool {
		return r.Revision != "" && pod.Labels["stormservice."+aibrixGroup+"/role-revision-name"] == r.Revision
	}
	err := r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  "storm-service-name=" + object.Name,
		Key:       r.Revision + r.Template,
		Classify: func(pod *progress.Pod) {
			role := workload.Find(service.Spec.Template.Spec.Roles, func(role stormRole) bool { return role.Name == pod.Source.Labels["role-name"] })
			pod.Role = workload.RoleIf(renewed(pod.Source) || role.Name != "" && madeFrom(pod.Source, &role.Template))
		},
	})
	// Old pods can look updated from the start, and then replacing them beats no other mark.
	if r.PodAccess == progress.PodsRead {
		r.Marks[markRenewed] = 0
	}
	for _, pod := range r.Pods.All() {
		if renewed(pod.Source) {
			r.Marks[markRenewed]++
		}
	}
	if r.Phase == progress.Complete && service.Spec.UpdateStrategy.Type == "InPlaceUpdate" && object.Generation > 1 {
		r.ConfirmFor = inPlaceHold
	}
	return err
}
