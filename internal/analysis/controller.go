package analysis

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"time"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/site"
	"github.com/rollout-gate/rollout-gate/internal/analysis/template"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/apiserver"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const (
	statusPoll = time.Second
	// controllerPatience is how late a controller may be with the next status.
	controllerPatience = 2 * time.Minute
	// runTTLSeconds has the controller remove a finished run that a killed gate left behind.
	runTTLSeconds = 3600
)

var analysisRuns = kube.Resource{Group: "argoproj.io", Version: "v1alpha1", Plural: "analysisruns"}

// analysisRun is Argo's, but with the metrics as they were written.
type analysisRun struct {
	metav1.TypeMeta
	Metadata metav1.ObjectMeta `json:"metadata"`
	Spec     struct {
		v1alpha1.AnalysisRunSpec
		Metrics []json.RawMessage `json:"metrics"`
	} `json:"spec"`
}

// newAnalysisRun leaves each secret as a reference, for the controller to read.
func (p *Plan) newAnalysisRun(metrics []template.Metric, subject Subject) (kube.Query, *analysisRun, error) {
	namespace, err := p.site.Namespace()
	if err != nil {
		return kube.Query{}, nil, fmt.Errorf("--analysis-mode=cluster needs a cluster: %w", err)
	}
	run := &analysisRun{
		TypeMeta: metav1.TypeMeta{APIVersion: template.APIVersion, Kind: "AnalysisRun"},
		Metadata: metav1.ObjectMeta{Name: site.NewName("analysis"), Labels: map[string]string{site.ManagedByLabel: site.Manager}},
	}
	spec := &run.Spec
	spec.TTLStrategy = &v1alpha1.TTLStrategy{SecondsAfterCompletion: new(int32(runTTLSeconds))}
	if spec.Args, err = p.values(subject); err != nil {
		return kube.Query{}, nil, err
	}
	for i, arg := range p.args {
		if ref := arg.Secret(); ref != nil {
			spec.Args[i] = v1alpha1.Argument{Name: arg.Name, ValueFrom: &v1alpha1.ValueFrom{SecretKeyRef: ref}}
		}
	}
	for _, metric := range metrics {
		spec.Metrics = append(spec.Metrics, metric.Written)
		exactly := "^" + regexp.QuoteMeta(metric.Name) + "$"
		spec.MeasurementRetention = append(spec.MeasurementRetention, v1alpha1.MeasurementRetention{MetricName: exactly, Limit: int32(metric.Retention)}) //nolint:gosec // It was an int32.
		if metric.DryRun {
			spec.DryRun = append(spec.DryRun, v1alpha1.DryRun{MetricName: exactly})
		}
	}
	return kube.Query{Resource: analysisRuns, Namespace: namespace, Name: run.Metadata.Name}, run, nil
}

func (p *Plan) checkAnalysisRun(ctx context.Context, metrics []template.Metric, subject Subject) error {
	for _, metric := range metrics {
		if metric.WrittenName != metric.Name {
			return fmt.Errorf("%s: metric %q: the controller cannot follow a metric whose name holds an argument", metric.Origin, metric.WrittenName)
		}
	}
	q, run, err := p.newAnalysisRun(metrics, subject)
	if err != nil {
		return err
	}
	err = p.site.CheckUse(ctx, q, run)
	if kube.ClassOf(err) == kube.NotFound {
		return fmt.Errorf("--analysis-mode=cluster needs Argo Rollouts installed, and namespace %s to exist: %w", q.Namespace, err)
	}
	if err != nil {
		return fmt.Errorf("cannot run an AnalysisRun: %w", err)
	}
	return nil
}

// followController has a controller measure. With --analysis-during that takes two AnalysisRuns: one alongside
// the rollout, which can only fail, and one after it.
func (r *Runner) followController(ctx context.Context, metrics []template.Metric, subject Subject) error {
	if r.plan.options.During {
		early, cancel := context.WithCancel(ctx)
		defer cancel()
		go func() {
			select {
			case <-r.rolloutDone:
				cancel()
			case <-early.Done():
			}
		}()
		q, err := r.followRun(early, metrics, subject, true)
		if err != nil && early.Err() == nil || r.ledger.Done() {
			return err
		}
		<-early.Done()
		r.plan.site.Remove(ctx, q)
	}
	_, err := r.followRun(ctx, metrics, subject, false)
	return err
}

func (r *Runner) followRun(ctx context.Context, metrics []template.Metric, subject Subject, early bool) (kube.Query, error) {
	q, manifest, err := r.plan.newAnalysisRun(metrics, subject)
	if err != nil {
		return q, err
	}
	if err := r.plan.site.Create(ctx, q, manifest); err != nil {
		return q, fmt.Errorf("cannot create an AnalysisRun: %w", err)
	}
	view := &runView{plan: r.plan, early: early, created: time.Now(), activity: map[string]activity{}}
	for apiserver.Sleep(ctx, statusPoll) {
		run, err := site.Get[v1alpha1.AnalysisRun](ctx, r.plan.site, q)
		if err != nil {
			return q, fmt.Errorf("cannot follow AnalysisRun %s: %w", q.Name, err)
		}
		view.update(run)
		if done, err := r.mirror(view, metrics); done {
			return q, err
		}
		if view.abandoned(metrics) {
			return q, fmt.Errorf("no controller has worked on AnalysisRun %s for %s; check that Argo Rollouts is running and watches namespace %s",
				q.Name, time.Since(view.changed).Round(time.Second), q.Namespace)
		}
	}
	return q, context.Cause(ctx)
}

// mirror publishes what has changed in the run, and reports whether there is no more to learn from it.
func (r *Runner) mirror(view *runView, metrics []template.Metric) (bool, error) {
	specs := r.plan.terms(metrics).Metrics
	known := r.ledger.Report().Metrics
	for i, metric := range metrics {
		if state := view.metric(metric, specs[i]); !verdict.Finished(known[i].Phase) && !reflect.DeepEqual(state, known[i]) {
			r.publish(Event{Reported: &state})
		}
	}
	status := view.run.Status
	switch {
	case r.ledger.Done() || r.ledger.CannotPass():
		r.publish(Event{Stopped: true})
	case view.run.Spec.Terminate:
		r.publish(Event{Aborted: &result.Verdict{
			Outcome: result.Inconclusive, Reason: result.ReasonAnalysisStopped, Message: "AnalysisRun " + view.run.Name + " was terminated before it had a verdict",
		}})
	case !status.Phase.Completed():
		return false, nil
	case status.Phase == v1alpha1.AnalysisPhaseError && status.RunSummary.Error == 0:
		return true, errors.New("the controller could not run the analysis: " + view.text(status.Message))
	case view.early: // It found nothing that counts against a rollout under way.
	case status.Phase == v1alpha1.AnalysisPhaseFailed && !slices.ContainsFunc(r.ledger.Report().Metrics, func(m result.Metric) bool {
		return m.Phase == result.PhaseSuccessful && m.Reason == result.ReasonNoData
	}):
		// An overloaded controller can overwrite the counters that it failed the run for.
		r.publish(Event{Aborted: &result.Verdict{Outcome: result.AnalysisFailed, Reason: result.ReasonMetricFailed, Message: "the controller failed the analysis: " + view.text(status.Message)}})
	default:
		r.publish(Event{Aborted: &result.Verdict{
			Outcome: result.Inconclusive, Reason: result.ReasonAnalysisStopped, Message: "the controller ended the analysis before every metric had a verdict: " + view.text(status.Message),
		}})
	}
	return true, nil
}
