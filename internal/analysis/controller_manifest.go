package analysis

import (
	"context"
	"encoding/json"
	"fmt"
	"regexp"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/cluster"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// runTTLSeconds has the controller remove a finished run that a killed gate left behind.
const runTTLSeconds = 3600

var analysisRuns = kube.Resource{Group: "argoproj.io", Version: "v1alpha1", Plural: "analysisruns"}

// runManifest is Argo's AnalysisRun, but with the metrics as they were written.
type runManifest struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		v1alpha1.AnalysisRunSpec
		Metrics []json.RawMessage `json:"metrics"`
	} `json:"spec"`
}

// newRunManifest leaves each secret as a reference, for the controller to read.
func (p *Plan) newRunManifest(metrics []template.Metric, subject verdict.Subject) (kube.Query, *runManifest, error) {
	namespace, err := p.cluster.Namespace()
	if err != nil {
		return kube.Query{}, nil, fmt.Errorf("--analysis-mode=cluster needs a cluster: %w", err)
	}
	args, err := p.values(subject)
	if err != nil {
		return kube.Query{}, nil, err
	}
	for i, arg := range p.args {
		if ref := arg.Secret(); ref != nil {
			args[i] = v1alpha1.Argument{Name: arg.Name, ValueFrom: &v1alpha1.ValueFrom{SecretKeyRef: ref}}
		}
	}
	run := &runManifest{
		TypeMeta: metav1.TypeMeta{APIVersion: template.APIVersion, Kind: "AnalysisRun"},
		Metadata: metav1.ObjectMeta{
			Name:   cluster.NewName("analysis"),
			Labels: map[string]string{cluster.ManagedByLabel: cluster.Manager},
		},
	}
	spec := &run.Spec
	spec.Args = args
	spec.TTLStrategy = &v1alpha1.TTLStrategy{SecondsAfterCompletion: new(int32(runTTLSeconds))}
	for _, metric := range metrics {
		spec.Metrics = append(spec.Metrics, metric.Written)
		onlyThis := "^" + regexp.QuoteMeta(metric.Name) + "$"
		// The judge looks for a good measurement among those that are kept, so a template cannot ask for fewer.
		retention := int32(max(metric.Retention, template.DefaultRetention))
		spec.MeasurementRetention = append(spec.MeasurementRetention,
			v1alpha1.MeasurementRetention{MetricName: onlyThis, Limit: retention})
		if metric.DryRun {
			spec.DryRun = append(spec.DryRun, v1alpha1.DryRun{MetricName: onlyThis})
		}
	}
	return kube.Query{Resource: analysisRuns, Namespace: namespace, Name: run.Metadata.Name}, run, nil
}

// checkAnalysisRun has the API server validate the run, and the permissions to create, read and delete it.
func (p *Plan) checkAnalysisRun(ctx context.Context, metrics []template.Metric) error {
	for _, metric := range metrics {
		if metric.WrittenName != metric.Name {
			return fmt.Errorf("%s: metric %q: the controller cannot follow a metric whose name holds an argument",
				metric.Origin, metric.WrittenName)
		}
	}
	query, run, err := p.newRunManifest(metrics, exampleTarget)
	if err != nil {
		return err
	}
	err = p.cluster.CheckAccess(ctx, query, run)
	if kube.ClassOf(err) == kube.NotFound {
		return fmt.Errorf("--analysis-mode=cluster needs Argo Rollouts installed, and namespace %s to exist: %w",
			query.Namespace, err)
	}
	if err != nil {
		return fmt.Errorf("cannot run an AnalysisRun: %w", err)
	}
	return nil
}
