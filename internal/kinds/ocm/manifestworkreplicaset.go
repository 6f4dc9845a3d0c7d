package ocm

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// maxClusterCauses bounds the clusters that are named one by one.
const maxClusterCauses = 5

type workReplicaSet struct {
	Spec struct {
		Template      workv1.ManifestWorkSpec `json:"manifestWorkTemplate"`
		PlacementRefs []placementRef          `json:"placementRefs"`
	} `json:"spec"`
	Status struct {
		Conditions workload.Conditions `json:"conditions"`
		Summary    struct {
			Total       int `json:"total"`
			Applied     int `json:"applied"`
			Available   int `json:"available"`
			Progressing int `json:"progressing"`
		} `json:"summary"`
		PlacementSummary []placementRef `json:"placementSummary"`
	} `json:"status"`
}

type placementRef struct {
	Name            string `json:"name"`
	RolloutStrategy struct {
		Progressive         soak `json:"progressive"`
		ProgressivePerGroup soak `json:"progressivePerGroup"`
	} `json:"rolloutStrategy"`
}

type soak struct {
	MinSuccessTime metav1.Duration `json:"minSuccessTime"`
}

func ReadManifestWorkReplicaSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[workReplicaSet](object)
	if err != nil {
		return nil, err
	}
	template, err := readCargo(&set.Spec.Template)
	if err != nil {
		return nil, err
	}
	r := template.outline(object)
	for _, placement := range set.Spec.PlacementRefs {
		// Nothing moves while one wave soaks before the next.
		strategy := placement.RolloutStrategy
		r.Budget = max(r.Budget, strategy.Progressive.MinSuccessTime.Duration, strategy.ProgressivePerGroup.MinSuccessTime.Duration)
	}
	all := set.Status.Conditions
	if r.Fresh = len(all) > 0; !r.Fresh {
		return r, nil
	}
	if applied := all.Get("ManifestworkApplied"); applied.Reason == "InvalidManifestWorkName" {
		r.Enter(progress.Failed, applied.Reason, applied.Text())
		return r, nil
	}
	if err := countWorks(r, view, object, set, template); err != nil {
		return r, err
	}

	clusters := r.Replicas
	r.Message = fmt.Sprintf("rolled out to %d of %d clusters", clusters.Available, clusters.Desired)
	switch verified := all.Get("PlacementVerified"); {
	// The hub calls a rollout to no clusters complete.
	case verified.IsFalse():
		r.Message = phrase.Join(": ", "its placement cannot be used", cmp.Or(verified.Message, verified.Reason))
		r.AddCause(cmp.Or(verified.Reason, "PlacementNotVerified"), r.Message)
	case all.Get("PlacementRolledOut").IsTrue() && set.coversPlacements() && clusters.Desired > 0 && clusters.Available == clusters.Desired:
		r.Phase = progress.Complete
	case !hasConditionRule(&set.Spec.Template, workv1.WorkProgressing):
		r.AddCause("NoProgressingRule", "the template has no Progressing rule in manifestConfigs[].conditionRules, and the hub counts no cluster as done without one")
	}
	return r, nil
}

// coversPlacements is false while the status is from before a placement was added.
func (s *workReplicaSet) coversPlacements() bool {
	summaries := s.Status.PlacementSummary
	return len(summaries) == 0 || !slices.ContainsFunc(s.Spec.PlacementRefs, func(ref placementRef) bool {
		return !slices.ContainsFunc(summaries, func(summary placementRef) bool { return summary.Name == ref.Name })
	})
}

// countWorks counts clusters by their ManifestWorks. The set's own status names no generation, so just after an
// edit it still shows the last rollout as complete.
func countWorks(r *workload.Reading, view workload.View, object *kube.Object, set *workReplicaSet, template cargo) error {
	summary := set.Status.Summary
	works, known := view.LookUp(kube.Query{
		Resource: manifestWorks, Labels: fmt.Sprintf("%s/manifestworkreplicaset=%s.%s", workv1.GroupName, object.Namespace, object.Name),
	})
	if !known && object.Generation > 1 {
		return errors.New("its status may be from before the last edit, and telling needs the right to list " + manifestWorks.String() + " in all namespaces")
	}
	if !known {
		done := max(summary.Available-summary.Progressing, 0)
		r.Replicas = result.Replicas{Desired: summary.Total, Updated: summary.Total, Ready: summary.Applied, Available: done}
		r.Serving = summary.Available > 0
		return nil
	}
	r.Marks = map[progress.Mark]float64{}
	for _, work := range works {
		if work.DeletionTimestamp != nil {
			continue
		}
		if err := countWork(r, view, work, template); err != nil {
			return fmt.Errorf("cluster %s: %w", work.Namespace, err)
		}
	}
	r.Replicas.Desired = max(r.Replicas.Updated+r.Replicas.Old, summary.Total)
	return nil
}

func countWork(r *workload.Reading, view workload.View, object *kube.Object, template cargo) error {
	work, err := kube.Decode[manifestWork](object)
	if err != nil {
		return err
	}
	carried, err := readCargo(&work.Spec)
	if err != nil {
		return err
	}
	r.Serving = r.Serving || work.Status.Conditions.Get(workv1.WorkAvailable).IsTrue()
	if !carried.equal(template) {
		r.Replicas.Old++
		return nil
	}
	cluster, err := ReadManifestWork(view, object)
	if err != nil {
		return err
	}
	r.Replicas.Updated++
	for mark, value := range cluster.Marks {
		r.Marks[mark] += value
	}
	switch {
	case cluster.Phase == progress.Complete:
		r.Replicas.Ready++
		r.Replicas.Available++
	case cluster.Fault != nil && r.Fault == nil:
		r.Fault = cluster.Fault
		r.Fault.Message = "cluster " + object.Namespace + ": " + r.Fault.Message
	case len(r.Causes) < maxClusterCauses:
		r.AddCause("ClusterNotDone", "cluster "+object.Namespace+": "+cmp.Or(cluster.Message, "its agent has not answered"))
	}
	return err
}
