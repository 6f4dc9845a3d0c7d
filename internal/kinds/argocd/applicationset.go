package argocd

import (
	"cmp"
	"errors"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

var errNoRevision = errors.New("an ApplicationSet has no revision; name the Applications that it generates, or the Application that holds it")

// https://github.com/argoproj/argo-cd/blob/master/pkg/apis/application/v1alpha1/applicationset_types.go
type applicationSet struct {
	Spec   generators `json:"spec"`
	Status struct {
		Conditions workload.Conditions `json:"conditions"`
	} `json:"status"`
}

// defaultPollInterval is how often a Git generator looks at its repository, unless it sets its own interval.
const defaultPollInterval = 3 * time.Minute

// generators are those of an ApplicationSet, or those that a matrix or a merge combines.
type generators struct {
	Generators []struct {
		Git *struct {
			RequeueAfterSeconds int64 `json:"requeueAfterSeconds"`
		} `json:"git"`
		Matrix generators `json:"matrix"`
		Merge  generators `json:"merge"`
	} `json:"generators"`
}

// pollInterval is the shortest of the Git generators', since each poll runs them all. It is zero if there are none.
func (g generators) pollInterval() time.Duration {
	var shortest time.Duration
	for _, generator := range g.Generators {
		interval := cmp.Or(generator.Matrix.pollInterval(), generator.Merge.pollInterval())
		if generator.Git != nil {
			interval = cmp.Or(time.Duration(generator.Git.RequeueAfterSeconds)*time.Second, defaultPollInterval)
		}
		if interval > 0 && (shortest == 0 || interval < shortest) {
			shortest = interval
		}
	}
	return shortest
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
	generated, known := generatedBy(view, object.Namespace, object.Name)
	if !known && r.Require(view, kube.Query{Resource: applications, Namespace: object.Namespace}, "which Applications it has generated") {
		return r, nil
	}
	for _, app := range generated {
		member := workload.Member{Group: applications.Group, Version: applications.Version, Kind: "Application", Namespace: app.Namespace, Name: app.Name}
		r.Release.Members = append(r.Release.Members, member)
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
	case rollout.IsTrue():
		r.Enter(progress.Rolling, rollout.Type, rollout.Text())
	default:
		r.Enter(progress.Complete, "", "Argo CD has generated "+phrase.Count(len(generated), "Application"))
		// Nothing in the status says which commit a Git generator has read.
		if interval := set.Spec.pollInterval(); interval > 0 {
			r.NoticesWithin = interval + answerTime
		}
		if len(generated) == 0 {
			r.Warnings = append(r.Warnings, "it has generated no Application")
		}
	}
	return r, nil
}

// generatedBy goes by owner, since status.resources can lack a new Application for minutes, as in Argo CD 3.1.
func generatedBy(view workload.View, namespace, set string) (generated []*kube.Object, known bool) {
	all, known := view.LookUp(kube.Query{Resource: applications, Namespace: namespace})
	for _, app := range all {
		if owner := app.Controller(); owner.Kind == "ApplicationSet" && owner.Name == set && app.DeletionTimestamp == nil {
			generated = append(generated, app)
		}
	}
	return generated, known
}
