package ocm

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	workv1 "open-cluster-management.io/api/work/v1"

	"github.com/rollout-gate/rollout-gate/internal/kinds/conventions"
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
		Template      workSpec       `json:"manifestWorkTemplate"`
		PlacementRefs []placementRef `json:"placementRefs"`
	} `json:"spec"`
	Status struct {
		Conditions workload.Conditions `json:"conditions"`
		Summary    struct {
			Total int `json:"total"`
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

// ReadManifestWorkReplicaSet reads a ManifestWorkReplicaSet. Its replicas are clusters.
func ReadManifestWorkReplicaSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	set, err := kube.Decode[workReplicaSet](object)
	if err != nil {
		return nil, err
	}
	r := set.Spec.Template.outline(object)
	for _, placement := range set.Spec.PlacementRefs {
		// Nothing moves while one wave soaks before the next.
		strategy := placement.RolloutStrategy
		r.Budget = max(r.Budget, strategy.Progressive.MinSuccessTime.Duration, strategy.ProgressivePerGroup.MinSuccessTime.Duration)
	}
	all := set.Status.Conditions
	r.Fresh = len(all) > 0
	if !r.Fresh {
		return r, nil
	}
	if applied := all.Get("ManifestworkApplied"); applied.Reason == "InvalidManifestWorkName" {
		r.Enter(progress.Failed, applied.Reason, applied.Text())
		return r, nil
	}
	if err := countWorks(r, view, object, set); err != nil {
		return nil, err
	}
	if r.Phase != progress.Rolling {
		return r, nil
	}

	clusters := r.Replicas
	r.Message = fmt.Sprintf("rolled out to %d of %d clusters", clusters.Available, clusters.Desired)
	switch verified := all.Get("PlacementVerified"); {
	// The hub calls a rollout to no clusters complete:
	// https://github.com/open-cluster-management-io/ocm/tree/00f84c32b/pkg/work/hub/controllers/manifestworkreplicasetcontroller
	case verified.IsFalse():
		r.Message = phrase.Join(": ", "its placement cannot be used", cmp.Or(verified.Message, verified.Reason))
		r.AddCause(cmp.Or(verified.Reason, "PlacementNotVerified"), r.Message)
	case all.Get("PlacementRolledOut").IsTrue() && set.coversPlacements() && clusters.Desired > 0 && clusters.Available == clusters.Desired:
		conventions.Complete(r, r.Message)
	case !set.Spec.Template.hasConditionRule(workv1.WorkProgressing):
		r.AddCause("NoProgressingRule", "the template has no Progressing rule in manifestConfigs[].conditionRules, and the hub counts no cluster as done without one")
	}
	if r.Scalable {
		// No cluster is meant to run anything.
		r.Replicas = result.Replicas{}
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
func countWorks(r *workload.Reading, view workload.View, object *kube.Object, set *workReplicaSet) error {
	query := kube.Query{
		Resource: manifestWorks,
		Labels:   fmt.Sprintf("%s/manifestworkreplicaset=%s.%s", workv1.GroupName, object.Namespace, object.Name),
	}
	works, known := view.LookUp(query)
	// The hub also counts a cluster as done when a rule fails to evaluate, or a manifest is degraded.
	if !known && r.Require(view, query, "whether each cluster has rolled out the current template") {
		return nil
	}
	r.Marks = map[progress.Mark]float64{}
	for _, work := range works {
		if work.DeletionTimestamp != nil {
			continue
		}
		if err := countWork(r, view, work, &set.Spec.Template); err != nil {
			return fmt.Errorf("cluster %s: %w", work.Namespace, err)
		}
	}
	r.Replicas.Desired = max(r.Replicas.Updated+r.Replicas.Old, set.Status.Summary.Total)
	if r.Phase != progress.Rolling {
		r.ConfirmFor = 0
	}
	return nil
}

func countWork(r *workload.Reading, view workload.View, object *kube.Object, template *workSpec) error {
	work, err := kube.Decode[manifestWork](object)
	if err != nil {
		return err
	}
	r.Serving = r.Serving || work.Status.Conditions.Get(workv1.WorkAvailable).IsTrue()
	if !work.Spec.equal(template) {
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
	prefix := "cluster " + object.Namespace + ": "
	switch {
	case cluster.Phase == progress.Complete:
		r.Replicas.Ready++
		r.Replicas.Available++
		r.ConfirmFor = max(r.ConfirmFor, cluster.ConfirmFor)
		r.RereadAfter(cluster.RereadIn)
	case cluster.Phase == progress.Unknown:
		r.Enter(progress.Unknown, cluster.Reason, prefix+cluster.Message)
	case cluster.Phase == progress.Failed:
		// A cluster's failure may yet prove false, so it gets the grace of a fault.
		r.Fault = cmp.Or(r.Fault, &progress.Fault{Kind: progress.FaultConfig, Reason: cluster.Reason, Message: prefix + cluster.Message})
	case cluster.Fault != nil && r.Fault == nil:
		r.Fault = cluster.Fault
		r.Fault.Message = prefix + r.Fault.Message
	case len(r.Causes) < maxClusterCauses:
		r.AddCause("ClusterNotDone", prefix+cmp.Or(cluster.Message, "its agent has not answered"))
	}
	return nil
}
