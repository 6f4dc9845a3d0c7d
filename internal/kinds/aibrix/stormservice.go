// Package aibrix reads AIBrix's StormService and RayClusterFleet.
package aibrix

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const group = "orchestration.aibrix.ai"

// staleReadyTime is how long a Ready condition must last after an InPlaceUpdate edit, unless the pods confirm it.
// A RoleSet's status names no generation, so its old counts make the StormService Ready at the new one:
// https://github.com/vllm-project/aibrix/blob/e3e10f9/pkg/controller/stormservice/sync.go
const staleReadyTime = 5 * time.Second

const (
	markRolePodsUpdated      progress.Mark = "role pods updated"
	markRolePodsReady        progress.Mark = "role pods ready"
	markRolePodsUpdatedReady progress.Mark = "role pods updated and ready"
)

type stormService struct {
	Spec struct {
		Replicas                *int32 `json:"replicas"`
		Paused                  bool   `json:"paused"`
		ProgressDeadlineSeconds *int32 `json:"progressDeadlineSeconds"`
		UpdateStrategy          struct {
			Type string `json:"type"`
		} `json:"updateStrategy"`
		Template roleSetTemplate `json:"template"`
	} `json:"spec"`
	Status struct {
		stormCounts
		ObservedGeneration int64               `json:"observedGeneration"`
		CurrentRevision    string              `json:"currentRevision"`
		UpdateRevision     string              `json:"updateRevision"`
		RoleStatuses       []stormCounts       `json:"roleStatuses"`
		Conditions         workload.Conditions `json:"conditions"`
	} `json:"status"`
}

// stormCounts are of RoleSets for the whole, and of pods for a role.
type stormCounts struct {
	Replicas             int32 `json:"replicas"`
	ReadyReplicas        int32 `json:"readyReplicas"`
	UpdatedReplicas      int32 `json:"updatedReplicas"`
	UpdatedReadyReplicas int32 `json:"updatedReadyReplicas"`
}

type roleSetTemplate struct {
	Spec struct {
		Roles []*role `json:"roles"`
	} `json:"spec"`
}

type role struct {
	Name         string               `json:"name"`
	Replicas     *int32               `json:"replicas"`
	PodGroupSize int32                `json:"podGroupSize"`
	Template     workload.PodTemplate `json:"template"`
}

// role returns nil if there is none of that name.
func (t *roleSetTemplate) role(name string) *role {
	return workload.Find(t.Spec.Roles, func(candidate *role) bool { return candidate.Name == name })
}

// pods is how many pods the role has in one RoleSet.
func (r *role) pods() int { return int(ptr.Deref(r.Replicas, 1)) * int(max(r.PodGroupSize, 1)) }

// ReadStormService reads a StormService, whose replicas are RoleSets.
func ReadStormService(view workload.View, object *kube.Object) (*workload.Reading, error) {
	service, err := kube.Decode[stormService](object)
	if err != nil {
		return nil, err
	}
	if slices.Contains(service.Spec.Template.Spec.Roles, nil) {
		return nil, errors.New("spec.template.spec.roles has an empty entry")
	}
	r := service.newReading(object)
	if !r.Fresh {
		return r, nil
	}
	service.countRoles(r)
	history, err := readStormHistory(view, object, service)
	if err != nil {
		return nil, err
	}
	if err := service.readPods(view, object, history, r); err != nil {
		return nil, err
	}
	service.judge(object, history, r)
	service.judgeEmptyRoles(view, r)
	if r.Phase == progress.Complete {
		return r, nil
	}
	service.readConditions(history, r)
	return r, service.readCreationErrors(view, object, r)
}

func (s *stormService) newReading(object *kube.Object) *workload.Reading {
	r := workload.NewReading(object)
	r.Revision = s.Status.UpdateRevision
	r.Fresh = s.Status.ObservedGeneration >= object.Generation
	r.Deadline = workload.OwnDeadline(s.Spec.ProgressDeadlineSeconds)

	// A role's replicas are no part of the identity, since an autoscaler changes them.
	var shapes []string
	var templates []*workload.PodTemplate
	for _, role := range s.Spec.Template.Spec.Roles {
		r.IncludePodSpec(&role.Template.Spec, 0)
		r.MinPods += role.pods() * s.roleSets()
		shapes = append(shapes, fmt.Sprint(role.Name, "/", max(role.PodGroupSize, 1)))
		templates = append(templates, &role.Template)
	}
	describeTemplates(r, shapes, templates)
	r.Unscaled = r.Template

	r.Count(int32(s.roleSets()), workload.ReplicaStatus{ //nolint:gosec // It came from an int32.
		Replicas:          s.Status.Replicas,
		UpdatedReplicas:   s.Status.UpdatedReplicas,
		ReadyReplicas:     s.Status.ReadyReplicas,
		AvailableReplicas: s.Status.ReadyReplicas,
	})
	r.Counts = nil
	if r.MinPods == 0 && len(templates) > 0 {
		// A RoleSet whose roles want no pods is ready, and serves nothing.
		r.Replicas.Desired = 0
		r.Serving = r.Serving && s.roleSets() == 0
	}
	return r
}

func (s *stormService) roleSets() int { return int(ptr.Deref(s.Spec.Replicas, 1)) }

// countRoles makes pods that come up inside one RoleSet count as progress, which the controller does not.
func (s *stormService) countRoles(r *workload.Reading) {
	var sum stormCounts
	everyRoleServes := len(s.Status.RoleStatuses) > 0
	for _, role := range s.Status.RoleStatuses {
		sum.Replicas += role.Replicas
		sum.ReadyReplicas += role.ReadyReplicas
		sum.UpdatedReplicas += role.UpdatedReplicas
		sum.UpdatedReadyReplicas += role.UpdatedReadyReplicas
		everyRoleServes = everyRoleServes && role.ReadyReplicas > 0
	}
	r.Marks = map[progress.Mark]float64{
		workload.MarkUpdatedAvailable: float64(s.Status.UpdatedReadyReplicas),
		markRolePodsUpdated:           float64(sum.UpdatedReplicas),
		markRolePodsReady:             float64(sum.ReadyReplicas),
		markRolePodsUpdatedReady:      float64(sum.UpdatedReadyReplicas),
	}
	r.Serving = r.Serving || everyRoleServes
	if r.Replicas.Desired == 0 {
		return
	}
	r.Message = fmt.Sprintf("%d of %d RoleSets updated and ready", s.Status.UpdatedReadyReplicas, r.Replicas.Desired)
	if sum.Replicas > 0 {
		r.Message += fmt.Sprintf(", %d of %d pods ready", sum.ReadyReplicas, sum.Replicas)
	}
}

// statusComplete is stricter than the Ready condition, which does not ask whether the ready RoleSets are the updated ones.
func (s *stormService) statusComplete() bool {
	status := &s.Status
	wanted := s.roleSets()
	// After an error the controller leaves the counters as they were.
	if status.Conditions.Get("ReplicaFailure").IsTrue() || int(status.Replicas) != wanted {
		return false
	}
	allUpdated := int(status.UpdatedReplicas) == wanted && int(status.UpdatedReadyReplicas) == wanted
	return wanted == 0 || allUpdated && status.Conditions.Get("Ready").IsTrue() && status.CurrentRevision == status.UpdateRevision
}

func (s *stormService) judge(object *kube.Object, history *stormHistory, r *workload.Reading) {
	complete := s.statusComplete()
	shortfall := s.podShortfall(r)
	switch {
	case complete && shortfall == "":
		r.Phase = progress.Complete
		editedInPlace := s.Spec.UpdateStrategy.Type == "InPlaceUpdate" && object.Generation > 1
		if editedInPlace && !history.identifiesAll(r) {
			r.ConfirmFor = staleReadyTime
		}
	case s.Spec.Paused && !complete:
		r.Enter(progress.Paused, "StormServicePaused", "spec.paused is set")
	case complete:
		r.Enter(progress.Rolling, "PodsNotReady", "its status is Ready, but "+shortfall)
	}
}

func (s *stormService) readConditions(history *stormHistory, r *workload.Reading) {
	conditions := s.Status.Conditions
	if failure := conditions.Get("ReplicaFailure"); failure.IsTrue() {
		r.Fault = workload.CreationFault(failure.Type, failure.Text())
	}
	if gang := conditions.Get("GangSchedulingError"); gang.IsTrue() {
		r.AddCause(gang.Type, gang.Text())
	}
	// A timeout outlives its revision until a counter moves, and only its date gives it away:
	// https://github.com/vllm-project/aibrix/blob/cc07adb/pkg/controller/stormservice/progress.go
	progressing := conditions.Get("Progressing")
	at, err := time.Parse(time.RFC3339, progressing.LastTransitionTime)
	inherited := err == nil && at.Before(history.createdAt)
	if progressing.IsFalse() && !inherited {
		r.Timeout = &progress.Timeout{Message: progressing.Text()}
	}
}

// readCreationErrors asks the RoleSets and PodSets, whose errors never reach the StormService:
// https://github.com/vllm-project/aibrix/blob/e3e10f9/pkg/controller/roleset/sync.go
func (s *stormService) readCreationErrors(view workload.View, object *kube.Object, r *workload.Reading) error {
	if r.Phase != progress.Rolling || r.Fault != nil {
		return nil
	}
	defer dropPassingQuotaFault(r)
	roleSets, _ := view.LookUp(kube.Query{
		Resource:  kube.Resource{Group: group, Plural: "rolesets"},
		Namespace: object.Namespace,
		Labels:    serviceLabel + "=" + object.Name,
	})
	err := readReplicaFailure(r, roleSets, func(set *kube.Object) bool { return set.Labels[roleSetRevisionLabel] == r.Revision })
	hasGroups := slices.ContainsFunc(s.Spec.Template.Spec.Roles, func(role *role) bool { return role.PodGroupSize > 1 })
	if err != nil || r.Fault != nil || !hasGroups || r.Pods.Counts().Awaited >= r.MinPods {
		return err
	}
	// A PodSet has only an event, and is named after its RoleSet:
	// https://github.com/vllm-project/aibrix/blob/e3e10f9/pkg/controller/podset/podset_controller.go
	return r.ReadErrorEvents(view, workload.ErrorEvents{
		Namespace: object.Namespace,
		Reason:    "ReconcileError",
		Since:     object.EditedAt,
		Concerns: func(about corev1.ObjectReference) bool {
			return about.Kind == "PodSet" && strings.HasPrefix(about.Name, object.Name+"-roleset-")
		},
	})
}
