package aibrix

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// These are defined in https://github.com/vllm-project/aibrix/blob/e3e10f9/pkg/controller/constants/stormservice.go
const (
	serviceLabel         = "storm-service-name"
	roleSetRevisionLabel = "storm-service-revision"
	roleLabel            = "role-name"
	// podRevisionLabel names a revision that has the pod's template. It need not be the latest such revision,
	// and the pods of a group lack it.
	podRevisionLabel = "stormservice." + group + "/role-revision-name"
	// inPlaceAnnotation is on a pod from the change of its images until it is ready again.
	inPlaceAnnotation = "stormservice." + group + "/in-place-update-target-hash"
)

// markRenewed counts the pods that carry the current revision's name.
const markRenewed progress.Mark = "pods of this revision"

func (s *stormService) readPods(view workload.View, object *kube.Object, history *stormHistory, r *workload.Reading) error {
	err := r.ReadPods(view, workload.PodSource{
		Namespace: object.Namespace,
		Selector:  serviceLabel + "=" + object.Name,
		Key:       r.UID + r.Template + r.Restart.Digest + history.key(),
		Classify:  func(pod *progress.Pod) { s.classify(pod, history) },
	})
	if err != nil || r.PodAccess != progress.PodsRead {
		return err
	}
	// Without the history, old pods can look updated from the start, so only this mark shows their replacement as progress.
	r.Marks[markRenewed] = 0
	leftOver := map[string]bool{}
	for _, pod := range r.Pods.All() {
		if pod.Revision == r.Revision {
			r.Marks[markRenewed]++
		}
		if pod.Role == progress.RoleSurplus && !pod.Terminating {
			leftOver[pod.Source.Labels[roleLabel]] = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(leftOver)) {
		r.Warnings = append(r.Warnings, fmt.Sprintf("role %s is no longer in the template, but its pods still run", name))
	}
	return nil
}

func (s *stormService) classify(pod *progress.Pod, history *stormHistory) {
	role := s.Spec.Template.role(pod.Source.Labels[roleLabel])
	if role == nil {
		// A RoleSet that is edited in place leaves the pods of a removed role running:
		// https://github.com/vllm-project/aibrix/blob/e3e10f9/pkg/controller/roleset/rolling.go
		pod.Role = progress.RoleSurplus
		return
	}
	_, underWay := pod.Source.Annotations[inPlaceAnnotation]
	pod.Revision = pod.Source.Labels[podRevisionLabel]
	if underWay {
		// The label changes only when the update is over.
		pod.Role = workload.RoleIf(madeFrom(pod.Source, &role.Template))
	} else {
		pod.Role = workload.RoleIf(history.hasCurrentTemplate(pod, role))
	}
	update := history.updates[role.Name]
	update.UnderWay = underWay
	update.Apply(pod)
}

// podShortfall says how the pods contradict a complete status. It is empty if they do not, or cannot be read.
func (s *stormService) podShortfall(r *workload.Reading) string {
	if r.PodAccess != progress.PodsRead {
		return ""
	}
	ready := map[string]int{}
	for _, pod := range r.Pods.All() {
		if pod.Awaited() && pod.Ready {
			ready[pod.Source.Labels[roleLabel]]++
		}
	}
	for _, role := range s.Spec.Template.Spec.Roles {
		if wanted := role.pods() * s.roleSets(); ready[role.Name] < wanted {
			return fmt.Sprintf("role %s has %d of %s updated and ready", role.Name, ready[role.Name], phrase.Count(wanted, "pod"))
		}
	}
	return ""
}

// judgeEmptyRoles fails a rollout in which a role lost its replicas before any of them had worked. The pods of
// the other roles would otherwise pass for it.
func (s *stormService) judgeEmptyRoles(view workload.View, r *workload.Reading) {
	crashed := func(c progress.Container) bool { return c.Restarts > c.RestartsBeforeUpdate }
	for _, role := range s.Spec.Template.Spec.Roles {
		if role.pods()*s.roleSets() > 0 {
			continue
		}
		var hadPods, worked bool
		for _, pod := range view.PodIndex().Departed() {
			if pod.Source.Labels[roleLabel] == role.Name {
				hadPods = true
				worked = worked || pod.Up() && !slices.ContainsFunc(pod.Containers, crashed)
			}
		}
		if hadPods && !worked {
			r.Enter(progress.Failed, result.ReasonScaledToZero, fmt.Sprintf("role %s was scaled to zero before any of its pods had worked", role.Name))
			return
		}
	}
}
