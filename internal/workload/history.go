package workload

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// ReleaseWindow is how old a revision may be when the run starts, and still count as this release's.
const ReleaseWindow = time.Hour

// DuringDeploy reports whether a time is during the run or shortly before it, however long the run has lasted.
func DuringDeploy(view View, at time.Time) bool {
	runStart := view.Now().Add(-view.Awaited().Waited)
	return runStart.Sub(at) < ReleaseWindow
}

// Revision is one entry in a workload's history.
type Revision struct {
	// Name is what the gate reports, and Number what the kind's undo command takes.
	Name   string
	Number string
	// Holder names the ReplicaSet or ControllerRevision that holds its template.
	Holder string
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
	// Deletes names the objects that hold data, and that a release's rollback would delete.
	Deletes []string
}

// ChooseRollback sets Rollback, Current and Previous. Call it after the pods have been read. The earlier revisions
// come in order of preference, which is usually the newest first.
func (r *Reading) ChooseRollback(view View, current Revision, earlier []Revision) {
	now := view.Now()
	r.Current = current
	if len(earlier) == 0 {
		return
	}
	for _, revision := range earlier {
		if r.PodTemplate != nil && revision.Template != nil && revision.Template.Digest() == r.PodTemplate.Digest() {
			r.RestartOf = append(r.RestartOf, revision.Name)
		}
	}
	r.Previous = earlier[0]
	r.PreviousTemplate = earlier[0].Template
	if current.Name == "" && !earlier[0].CreatedAt.IsZero() {
		// A paused or Recreate Deployment has yet to create the ReplicaSet.
		current.CreatedAt = now
	}
	broughtBack := current.CreatedAt.Before(earlier[0].CreatedAt)
	r.JustReleased = DuringDeploy(view, current.CreatedAt) || broughtBack && DuringDeploy(view, earlier[0].CreatedAt)
	if serving, found := r.servingRevision(earlier, now); found {
		r.Rollback = &Rollback{Revision: serving, Served: true}
		return
	}
	works := func(pod *progress.Pod) bool { return pod.Awaited() && pod.Works(now) }
	nothingServes := !r.Serving
	if r.PodAccess == progress.PodsRead {
		nothingServes = r.Pods.Find(works) == nil
	}
	failing := func(pod *progress.Pod) bool {
		return pod.Role == progress.RoleOld && pod.Revision == earlier[0].PodRevision && failedBeforeStop(pod, now)
	}
	// If a rollback brought the current revision back, the one before it is what was undone.
	suspect := broughtBack || r.Pods.Find(failing) != nil
	if r.JustReleased && nothingServes && !suspect {
		r.Rollback = &Rollback{Revision: earlier[0]}
	}
}

// failedBeforeStop reports whether a pod shows that its revision does not work. The containers of a pod that was
// told to go stop anyway.
func failedBeforeStop(pod *progress.Pod, now time.Time) bool {
	restarted := func(c progress.Container) bool { return c.Restarts > c.RestartsBeforeUpdate }
	switch {
	case pod.Finished:
		return false
	case pod.Terminating:
		return pod.Fault != nil
	}
	return pod.Failing() || !pod.Works(now) && slices.ContainsFunc(pod.Containers, restarted)
}

// servingRevision returns the earlier revision whose working replicas outnumber its failing ones by the most.
func (r *Reading) servingRevision(earlier []Revision, now time.Time) (Revision, bool) {
	working := map[string]int{}
	if counts := r.Pods.Counts(); counts.Outdated+counts.OldTerminating > 0 {
		for _, pod := range r.Pods.All() {
			switch {
			case pod.Role != progress.RoleOld:
			case pod.Works(now):
				working[pod.Revision]++
			case failedBeforeStop(pod, now):
				working[pod.Revision]--
			}
		}
	}
	var best Revision
	most := 0
	for _, revision := range earlier {
		count := revision.Available
		switch {
		case r.PodAccess == progress.PodsRead:
			count = working[revision.PodRevision]
		case r.PodAccess == progress.PodsDenied && revision.Template != nil && lacksProbe(&revision.Template.Spec):
			count = 0 // Its replicas would be available in a crash loop too.
		}
		if count > most {
			best = revision
			most = count
		}
	}
	return best, most > 0
}

// WithholdRollbackIfScaled is for a revision that its controller has rolled out whole. If the workload is short of
// replicas again and none of its pods is failing, the count rose, which no undo would change.
func (r *Reading) WithholdRollbackIfScaled(now time.Time) {
	failing := func(pod *progress.Pod) bool { return pod.Awaited() && failedBeforeStop(pod, now) }
	if r.Phase == progress.Rolling && r.Replicas.Old == 0 && r.Pods.Find(failing) == nil {
		r.Rollback = nil
		r.JustReleased = false
	}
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
		Holder:      c.Metadata.Name,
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
