package provider

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/rollout-gate/rollout-gate/internal/analysis/cluster"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	// jobLabel marks a Job and its pods with the Job's name.
	jobLabel         = "rollout-gate/analysis-job"
	metricAnnotation = "rollout-gate/metric"

	// jobTTLSeconds has the cluster remove a Job that a killed gate left behind. It replaces the template's own,
	// which could remove the Job before it is read.
	jobTTLSeconds = 3600
)

// cannotStartReasons are the faults that keep a Job from running. Such a Job says nothing about the release.
var cannotStartReasons = []string{
	result.ReasonImagePullBackOff,
	result.ReasonFailedCreate,
	"ErrImageNeverPull",
	"InvalidImageName",
	"CreateContainerConfigError",
	"CreateContainerError",
}

// FollowJob follows a Job to its verdict as the gate follows any target. It returns its warnings too.
// Both are already redacted.
type FollowJob func(ctx context.Context, namespace, name string) (result.Target, []string)

type job struct {
	env      Env
	metric   string
	settings *v1alpha1.JobMetric
}

func newJob(_ context.Context, metric template.Metric, env Env) (Provider, error) {
	return &job{env: env, metric: metric.Name, settings: metric.Spec.Provider.Job}, nil
}

func unusedJobSettings(metric template.Metric) []string {
	var unused []string
	if metric.Conditions.Given() {
		unused = append(unused, "its conditions are not used: a Job passes by completing")
	}
	if metadata := metric.Spec.Provider.Job.Metadata; metadata.Name != "" || metadata.Namespace != "" {
		unused = append(unused, "only the labels and annotations of job.metadata are used, as in Argo Rollouts")
	}
	return unused
}

func (j *job) manifest() (kube.Query, *batchv1.Job, error) {
	namespace, err := j.env.Cluster.Namespace()
	if err != nil {
		return kube.Query{}, nil, fmt.Errorf("the job provider needs a cluster: %w", err)
	}
	name := cluster.NewName(j.metric)
	metadata := j.settings.Metadata
	object := &batchv1.Job{
		TypeMeta: metav1.TypeMeta{APIVersion: kube.Jobs.APIVersion(), Kind: "Job"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        name,
			Labels:      labels.Merge(metadata.Labels, labels.Set{cluster.ManagedByLabel: cluster.Manager, jobLabel: name}),
			Annotations: labels.Merge(metadata.Annotations, labels.Set{metricAnnotation: j.metric}),
		},
		Spec: j.settings.Spec,
	}
	object.Spec.Template.Labels = labels.Merge(object.Spec.Template.Labels, labels.Set{jobLabel: name})
	object.Spec.TTLSecondsAfterFinished = new(int32(jobTTLSeconds))
	return kube.Query{Resource: kube.Jobs, Namespace: namespace, Name: name}, object, nil
}

// Check has the API server validate the Job, and the permissions to create, read and delete it.
func (j *job) Check(ctx context.Context) error {
	query, object, err := j.manifest()
	if err != nil {
		return err
	}
	return j.env.Cluster.CheckAccess(ctx, query, object)
}

func (j *job) Measure(ctx context.Context) (Sample, error) {
	query, object, err := j.manifest()
	if err != nil {
		return Sample{}, err
	}
	if err := j.env.Cluster.Create(ctx, query, object); err != nil {
		return Sample{}, err
	}
	defer j.env.Cluster.Delete(ctx, query)
	followed, warnings := j.env.FollowJob(ctx, query.Namespace, query.Name)
	for _, warning := range warnings {
		j.env.Warn(warning)
	}
	return jobSample(query.Name, followed)
}

func jobSample(name string, followed result.Target) (Sample, error) {
	sample := Sample{Causes: followed.Causes}
	describe := func(what string) string {
		return fmt.Sprintf("Job %s %s (%s): %s", name, what, followed.Reason, followed.Message)
	}
	switch outcome := followed.Outcome; {
	case outcome == result.Succeeded:
		return Sample{Phase: result.PhaseSuccessful, Message: "Job " + name + " completed"}, nil
	case outcome == result.Failed && slices.Contains(cannotStartReasons, followed.Reason):
		sample.Phase = result.PhaseInconclusive
		sample.Message = describe("cannot start")
	case outcome == result.Failed && followed.Reason != result.ReasonDeleted:
		sample.Phase = result.PhaseFailed
		sample.Message = describe("failed")
	case outcome == result.DeadlineExceeded, outcome == result.Paused, outcome == result.TimedOut:
		sample.Phase = result.PhaseInconclusive
		sample.Message = describe("did not finish")
	default:
		return sample, errors.New(describe("could not be followed"))
	}
	return sample, nil
}
