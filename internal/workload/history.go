package workload

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// releaseWindow is how old a revision may be and still count as this release's.
const releaseWindow = time.Hour

// Revision is one entry in a workload's history.
type Revision struct {
	// Name is what the gate reports, and Number what the kind's undo command takes.
	Name   string
	Number string
	// PodRevision is the [progress.Pod] Revision of its pods.
	PodRevision string
	// IsReplicaSet says that PodRevision names a ReplicaSet, after which its pods are named.
	IsReplicaSet bool
	// Available is how many of its replicas are available by a status of its own. It counts where pods cannot be read.
	Available int
	CreatedAt time.Time
	Template  *PodTemplate
}

// Rollback is the way back to an earlier revision.
type Rollback struct {
	Revision Revision
	// Served says that the revision is seen to serve. Otherwise it is only the one before, offered because nothing serves.
	Served bool
}

// ChooseRollback sets Rollback, Current and Previous. Call it after the pods have been read. The earlier revisions
// come in order of preference, which is usually the newest first.
func (r *Reading) ChooseRollback(current Revision, earlier []Revision, now time.Time) {
	r.Current = current
	if len(earlier) == 0 {
		return
	}
	r.Previous = earlier[0]
	r.PreviousTemplate = earlier[0].Template
	broughtBack := current.CreatedAt.Before(earlier[0].CreatedAt)
	r.JustReleased = now.Sub(current.CreatedAt) < releaseWindow || broughtBack && now.Sub(earlier[0].CreatedAt) < releaseWindow
	if serving, found := r.servingRevision(earlier, now); found {
		r.Rollback = &Rollback{Revision: serving, Served: true}
		return
	}
	works := func(pod *progress.Pod) bool { return pod.Awaited() && pod.Works(now) }
	nothingServes := !r.Serving
	if r.PodAccess == progress.PodsRead {
		nothingServes = r.Pods.Find(works) == nil
	}
	// If a rollback brought the current revision back, the one before it is suspect.
	if r.JustReleased && !broughtBack && nothingServes {
		r.Rollback = &Rollback{Revision: earlier[0]}
	}
}

// servingRevision returns the earlier revision that has the most working replicas.
func (r *Reading) servingRevision(earlier []Revision, now time.Time) (Revision, bool) {
	working := map[string]int{}
	if counts := r.Pods.Counts(); counts.Outdated+counts.OldTerminating > 0 {
		for _, pod := range r.Pods.All() {
			if pod.Role == progress.RoleOld && pod.Works(now) {
				working[pod.Revision]++
			}
		}
	}
	var best Revision
	most := 0
	for _, revision := range earlier {
		count := revision.Available
		if r.PodAccess == progress.PodsRead {
			count = working[revision.PodRevision]
		}
		if count > most {
			best = revision
			most = count
		}
	}
	return best, most > 0
}

// ControllerRevision is an entry in the history of a StatefulSet, a DaemonSet or their like.
type ControllerRevision struct {
	Metadata kube.Meta `json:"metadata"`
	Revision int64     `json:"revision"`
	Data     struct {
		Spec struct {
			Template PodTemplate `json:"template"`
		} `json:"spec"`
	} `json:"data"`
}

// Describe returns the entry as a Revision, given the label that its pods carry.
func (c *ControllerRevision) Describe(podRevision string) Revision {
	return Revision{
		Name:        c.Metadata.Name,
		Number:      strconv.FormatInt(c.Revision, 10),
		PodRevision: podRevision,
		CreatedAt:   c.Metadata.CreationTimestamp.Time,
		Template:    &c.Data.Spec.Template,
	}
}

// HistoryQuery finds the ControllerRevisions of a workload with that selector.
func HistoryQuery(owner *kube.Object, selector string) kube.Query {
	return kube.Query{Resource: kube.ControllerRevisions, Namespace: owner.Namespace, Labels: selector}
}

// ReadHistory returns the owner's revisions, the newest first. It reports false if they cannot be read.
func ReadHistory(view View, owner *kube.Object, selector string) ([]*ControllerRevision, bool, error) {
	objects, known := view.LookUp(HistoryQuery(owner, selector))
	var history []*ControllerRevision
	for _, object := range objects {
		if object.Controller().UID != owner.UID {
			continue
		}
		revision, err := kube.Decode[ControllerRevision](object)
		if err != nil {
			return nil, false, err
		}
		history = append(history, revision)
	}
	slices.SortFunc(history, func(a, b *ControllerRevision) int { return cmp.Compare(b.Revision, a.Revision) })
	return history, known, nil
}
