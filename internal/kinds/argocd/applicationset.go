package argocd

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var errNoRevision = errors.New("an ApplicationSet has no revision; name the Applications that it generates, or the Application that holds it")

// https://github.com/argoproj/argo-cd/blob/master/pkg/apis/application/v1alpha1/applicationset_types.go
type applicationSet struct {
	Status struct {
		Conditions workload.Conditions `json:"conditions"`
		Resources  []resourceID        `json:"resources"`
		// ResourcesCount is more than there are Resources if the controller has cut the list short.
		ResourcesCount int `json:"resourcesCount"`
	} `json:"status"`
}

// ReadApplicationSet reads an ApplicationSet as a release of the Applications that it has generated.
func ReadApplicationSet(view workload.View, object *kube.Object) (*workload.Reading, error) {
	if awaited := view.Awaited(); awaited.Named || awaited.After != "" {
		return nil, errNoRevision
	}
	set, err := kube.Decode[applicationSet](object)
	if err != nil {
		return nil, err
	}
	status := &set.Status
	r := workload.NewReading(object)
	r.Fresh = len(status.Conditions) > 0
	r.PodAccess = progress.PodsNone
	r.Release = &workload.Release{}
	for _, id := range set.generated(object.Namespace) {
		r.Release.Members = append(r.Release.Members, resource{resourceID: id, Version: applications.Version}.member())
	}

	// It has no observedGeneration, and an edit of its template need not change its status.
	answerLeft := answerTime - view.Now().Sub(object.EditedAt)
	failure := status.Conditions.Get("ErrorOccurred")
	rollout := status.Conditions.Get("RolloutProgressing")
	switch {
	case !object.EditedAt.IsZero() && answerLeft > 0:
		r.Enter(progress.Rolling, "Generating", "giving Argo CD time to update its Applications")
		r.RereadAfter(answerLeft)
	case failure.IsTrue():
		r.Enter(progress.Rolling, failure.Reason, "Argo CD will try again")
		r.Fault = &progress.Fault{Kind: progress.FaultConfig, Reason: cmp.Or(failure.Reason, failure.Type), Message: failure.Text()}
	case !status.Conditions.Get("ResourcesUpToDate").IsTrue():
		r.Enter(progress.Rolling, "Generating", "waiting for Argo CD to generate its Applications")
	case status.ResourcesCount > len(status.Resources):
		r.Enter(progress.Unknown, result.ReasonCannotJudge, fmt.Sprintf("its status lists only %d of its %d Applications", len(status.Resources), status.ResourcesCount))
	case rollout.IsTrue():
		r.Enter(progress.Rolling, rollout.Type, rollout.Text())
	case len(status.Resources) == 0:
		r.Enter(progress.Complete, "", "Argo CD lists no Application for it")
		r.Warnings = append(r.Warnings, "it lists no Applications, which Argo CD before 2.12 never does, so none is judged")
	default:
		r.Enter(progress.Complete, "", "Argo CD has generated "+phrase.Count(len(status.Resources), "Application"))
	}
	return r, nil
}

// generated takes the set's own namespace, which is always that of its Applications.
func (set *applicationSet) generated(namespace string) []resourceID {
	ids := make([]resourceID, len(set.Status.Resources))
	for i, listed := range set.Status.Resources {
		ids[i] = resourceID{Group: applications.Group, Kind: "Application", Namespace: namespace, Name: listed.Name}
	}
	return ids
}
