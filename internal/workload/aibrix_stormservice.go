package workload

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

const aibrixGroup = "orchestration.aibrix.ai"

func init() {
	register(Kind{Read: readStormService, APIResource: kube.APIResource{
		Resource: kube.Resource{Group: aibrixGroup, Plural: "stormservices"}, Kind: "StormService", Singular: "stormservice", Namespaced: true,
	}})
}

// RoleSets name no generation, so just after an edit in place their old counts make the StormService Ready.
// That gets longer to be withdrawn while pods are seen that differ from the template.
const (
	inPlaceHold        = 5 * time.Second
	doubtedInPlaceHold = 30 * time.Second
)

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
		Conditions conditions `json:"conditions"`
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

func readStormService(view View, object *kube.Object) (Reading, error) {
	service, err := kube.Decode[stormService](object)
	if err != nil {
		return Reading{}, err
	}
	spec, status, desired := &service.Spec, &service.Status, ptr.Deref(service.Spec.Replicas, 1)
	var r Reading
	for i := range spec.Template.Spec.Roles {
		r.includeTemplate(&spec.Template.Spec.Roles[i].Template, 0)
	}
	r.UID, r.Template, r.Revision = string(object.UID), fingerprint(spec.Template), status.UpdateRevision
	r.Deadline = ownDeadline(spec.ProgressDeadlineSeconds)
	r.count(desired, status.Replicas, status.UpdatedReplicas, status.ReadyReplicas, status.ReadyReplicas)
	r.Counts = nil
	if r.Fresh = status.ObservedGeneration >= object.Generation; !r.Fresh {
		return r, nil
	}
	r.countRoles(service)
	if status.CurrentRevision != status.UpdateRevision {
		r.PreviousRevision = status.CurrentRevision
	}

	switch failure := status.Conditions.get("ReplicaFailure"); {
	case failure.isTrue():
		// The counters are then left as they were.
		r.Fault = creationFault("ReplicaFailure", failure.text())
	case status.Conditions.get("Ready").isTrue() && status.CurrentRevision == status.UpdateRevision &&
		status.Replicas == desired && status.UpdatedReplicas == desired && status.UpdatedReadyReplicas == desired:
		r.Phase = progress.Complete
	}
	if r.Phase != progress.Complete && spec.Paused {
		r.enter(progress.Paused, "StormServicePaused", "spec.paused is set")
	}
	if gang := status.Conditions.get("GangSchedulingError"); gang.isTrue() {
		r.addCause(gang.Type, gang.text())
	}
	r.readStormTimeout(view, object, service)
	return r, r.readStormPods(view, object, service)
}

// countRoles makes pods that come up inside one RoleSet count as progress, which the controller does not.
func (r *Reading) countRoles(service *stormService) {
	status := &service.Status
	r.Marks = map[progress.Mark]float64{markUpdatedAvailable: float64(status.UpdatedReadyReplicas)}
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

func (r *Reading) readStormTimeout(view View, object *kube.Object, service *stormService) {
	progressing := service.Status.Conditions.get("Progressing")
	if r.Phase == progress.Complete || !progressing.isFalse() {
		return
	}
	// A timeout outlives its revision until a counter moves, and only its date gives it away.
	if at, err := time.Parse(time.RFC3339, progressing.LastTransitionTime); err == nil && r.Revision != "" {
		revisions, _ := view.Detail(kube.Query{Resource: kube.ControllerRevisions, Namespace: object.Namespace, Name: r.Revision})
		if len(revisions) == 1 && at.Before(revisions[0].CreationTimestamp.Time) {
			return
		}
	}
	r.Timeout = &progress.Timeout{Message: progressing.text()}
}

func (r *Reading) readStormPods(view View, object *kube.Object, service *stormService) error {
	// The label names the revision that last changed a pod's role, so a pod without it may be updated too.
	renewed := labelled("stormservice."+aibrixGroup+"/role-revision-name", r.Revision)
	_, err := r.readPods(view, podSource{
		namespace: object.Namespace, selector: "storm-service-name=" + object.Name,
		updated: func(pod *kube.Object) bool {
			role := find(service.Spec.Template.Spec.Roles, func(role stormRole) bool { return role.Name == pod.Labels["role-name"] })
			return renewed(pod) || role.Name != "" && madeFrom(pod, &role.Template)
		},
	})
	// Old pods can look updated from the start, and then replacing them beats no other mark.
	if r.PodAccess == progress.PodsRead {
		r.Marks[markRenewed] = 0
	}
	for _, pod := range r.Members {
		if renewed(pod) {
			r.Marks[markRenewed]++
		}
	}
	if r.Phase == progress.Complete && service.Spec.UpdateStrategy.Type == "InPlaceUpdate" && object.Generation > 1 {
		r.Hold = inPlaceHold
		if slices.ContainsFunc(r.Pods, func(pod progress.Pod) bool { return !pod.Updated && !pod.Terminating }) {
			r.Hold = doubtedInPlaceHold
		}
	}
	return err
}
