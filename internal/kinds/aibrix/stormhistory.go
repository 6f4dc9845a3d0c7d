package aibrix

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// stormHistory is what a StormService's ControllerRevisions say about the template of each role. It is empty
// where they cannot be read. The controller's own hash of a template cannot be worked out by another program.
type stormHistory struct {
	// current is the name of the latest revision, and createdAt is when it was first made.
	current   string
	createdAt time.Time
	// sameTemplate says whether a role's template in a revision is the current one.
	sameTemplate map[roleRevision]bool
	// updates say of each role that has had another template when it first had the current one, and which images changed.
	updates map[string]workload.InPlaceUpdate
}

type roleRevision struct {
	role     string
	revision string
}

type stormRevision struct {
	Metadata kube.Meta `json:"metadata"`
	Data     struct {
		Spec struct {
			Template roleSetTemplate `json:"template"`
		} `json:"spec"`
	} `json:"data"`
}

func readStormHistory(view workload.View, object *kube.Object, service *stormService) (*stormHistory, error) {
	history := &stormHistory{
		current:      service.Status.UpdateRevision,
		sameTemplate: map[roleRevision]bool{},
		updates:      map[string]workload.InPlaceUpdate{},
	}
	objects, _ := view.LookUp(workload.HistoryQuery(object, "name="+object.Name))
	var revisions []*stormRevision
	for _, entry := range objects {
		if entry.Controller().UID != object.UID {
			continue
		}
		revision, err := kube.Decode[stormRevision](entry)
		if err != nil {
			return nil, err
		}
		revisions = append(revisions, revision)
	}
	current := workload.Find(revisions, func(revision *stormRevision) bool { return revision.Metadata.Name == history.current })
	if current == nil {
		return history, nil
	}
	history.createdAt = current.Metadata.CreationTimestamp.Time
	slices.SortStableFunc(revisions, func(a, b *stormRevision) int {
		return a.Metadata.CreationTimestamp.Compare(b.Metadata.CreationTimestamp.Time)
	})
	for _, role := range current.Data.Spec.Template.Spec.Roles {
		history.addRole(role, revisions)
	}
	return history, nil
}

// addRole takes the revisions with the oldest first.
func (h *stormHistory) addRole(current *role, revisions []*stormRevision) {
	var previous *role
	seenCurrent := false
	for _, revision := range revisions {
		earlier := revision.Data.Spec.Template.role(current.Name)
		if earlier == nil {
			continue
		}
		same := earlier.Template.Equal(&current.Template)
		h.sameTemplate[roleRevision{current.Name, revision.Metadata.Name}] = same
		if same && !seenCurrent && previous != nil {
			h.updates[current.Name] = workload.InPlaceUpdate{
				Began:      revision.Metadata.CreationTimestamp.Time,
				Containers: changedImages(previous.Template.Spec.Containers, current.Template.Spec.Containers),
			}
		}
		seenCurrent = seenCurrent || same
		previous = earlier
	}
}

// changedImages returns the names of the containers whose image differs.
func changedImages(before, after []corev1.Container) []string {
	var names []string
	for _, container := range after {
		if !slices.ContainsFunc(before, func(c corev1.Container) bool { return c.Name == container.Name && c.Image == container.Image }) {
			names = append(names, container.Name)
		}
	}
	return names
}

// hasCurrentTemplate goes by the pod's revision where that is known, and otherwise by its content and age.
func (h *stormHistory) hasCurrentTemplate(pod *progress.Pod, role *role) bool {
	if same, known := h.sameTemplate[roleRevision{role.Name, pod.Revision}]; known {
		return same
	}
	if pod.Revision != "" && pod.Revision == h.current {
		return true
	}
	predatesTemplate := pod.Revision == "" && pod.CreatedAt.Before(h.updates[role.Name].Began)
	return !predatesTemplate && madeFrom(pod.Source, &role.Template)
}

// identifiesAll reports whether every awaited pod is known by its revision to have the current template.
func (h *stormHistory) identifiesAll(r *workload.Reading) bool {
	guessed := func(pod *progress.Pod) bool {
		return pod.Awaited() && pod.Revision != h.current && !h.sameTemplate[roleRevision{pod.Source.Labels[roleLabel], pod.Revision}]
	}
	return r.PodAccess == progress.PodsRead && r.Pods.Find(guessed) == nil
}

// key changes when the history would classify a pod differently. Scaling a role makes a revision too, and must
// not change the key, or the pods that it removes would be forgotten.
func (h *stormHistory) key() string {
	var outdated []string
	for entry, same := range h.sameTemplate {
		if !same {
			outdated = append(outdated, entry.role+"/"+entry.revision)
		}
	}
	slices.Sort(outdated)
	return fmt.Sprint(len(h.sameTemplate) > 0, outdated)
}
