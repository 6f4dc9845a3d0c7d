package provider

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/site"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// jobLabel marks a Job and its pods with the Job's name.
	jobLabel         = "rollout-gate/analysis-job"
	metricAnnotation = "rollout-gate/metric"

	firstJobPoll   = 100 * time.Millisecond
	slowestJobPoll = 2 * time.Second
	// jobIdleLimit ends the wait for a Job in which nothing runs, which Kubernetes does not.
	jobIdleLimit = 10 * time.Minute
	// jobTTLSeconds has the cluster remove a Job that a killed gate left behind. It replaces the template's own,
	// which could remove the Job before it is read.
	jobTTLSeconds = 3600
)

type job struct {
	Env
	metric   string
	settings *v1alpha1.JobMetric
}

func newJob(metric string, settings *v1alpha1.JobMetric, env Env) Provider {
	return &job{Env: env, metric: metric, settings: settings}
}

func (j *job) build() (kube.Query, *batchv1.Job, error) {
	namespace, err := j.Site.Namespace()
	if err != nil {
		return kube.Query{}, nil, fmt.Errorf("the job provider needs a cluster: %w", err)
	}
	name := site.NewName(j.metric)
	object := &batchv1.Job{
		TypeMeta: metav1.TypeMeta{APIVersion: kube.Jobs.APIVersion(), Kind: "Job"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      with(j.settings.Metadata.Labels, map[string]string{site.ManagedByLabel: site.Manager, jobLabel: name}),
			Annotations: with(j.settings.Metadata.Annotations, map[string]string{metricAnnotation: j.metric}),
		},
		Spec: j.settings.Spec,
	}
	object.Spec.Template.Labels = with(object.Spec.Template.Labels, map[string]string{jobLabel: name})
	object.Spec.TTLSecondsAfterFinished = new(int32(jobTTLSeconds))
	return kube.Query{Resource: kube.Jobs, Namespace: namespace, Name: name}, object, nil
}

func with(base, added map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, added)
	return merged
}

// Check has the API server validate the Job, and the right to create and read it.
func (j *job) Check(ctx context.Context) error {
	q, object, err := j.build()
	if err != nil {
		return err
	}
	return j.Site.CheckUse(ctx, q, object)
}

func (j *job) Measure(ctx context.Context) (Reading, error) {
	q, object, err := j.build()
	if err != nil {
		return Reading{}, err
	}
	if err := j.Site.Create(ctx, q, object); err != nil {
		return Reading{}, err
	}
	defer j.Site.Remove(ctx, q)
	return j.await(ctx, q)
}

func (j *job) await(ctx context.Context, q kube.Query) (Reading, error) {
	trail := &jobTrail{job: j, query: q, lastActive: time.Now()}
	verdict := func(phase result.Phase, what string) (Reading, error) {
		return Reading{Phase: phase, Message: "Job " + q.Name + " " + what}, nil
	}
	for pause := firstJobPoll; apiserver.Sleep(ctx, pause); pause = min(pause*3/2, slowestJobPoll) {
		current, err := site.Get[batchv1.Job](ctx, j.Site, q)
		if err != nil {
			return Reading{}, fmt.Errorf("cannot follow Job %s: %w", q.Name, err)
		}
		if ending(current, batchv1.JobComplete) != nil {
			return verdict(result.PhaseSuccessful, "completed")
		}
		pods := trail.update(ctx, current)
		if failure := ending(current, batchv1.JobFailed); failure != nil {
			return verdict(result.PhaseFailed, "failed ("+failure.Reason+")"+trail.whyFailed(ctx))
		}
		if problem := pods.unpullable(); problem != "" {
			return verdict(result.PhaseInconclusive, "cannot start: "+problem)
		}
		if time.Since(trail.lastActive) >= jobIdleLimit {
			return verdict(result.PhaseInconclusive, fmt.Sprintf("ran nothing for %s%s", jobIdleLimit, trail.whyIdle(ctx)))
		}
	}
	return Reading{}, context.Cause(ctx)
}

func ending(job *batchv1.Job, kind batchv1.JobConditionType) *batchv1.JobCondition {
	for i, condition := range job.Status.Conditions {
		if condition.Type == kind && condition.Status == corev1.ConditionTrue {
			return &job.Status.Conditions[i]
		}
	}
	return nil
}
