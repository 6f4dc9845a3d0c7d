package analysisrun

import (
	"slices"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	placeholders "github.com/argoproj/argo-rollouts/utils/template"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/rollout-gate/rollout-gate/internal/analysis/condition"
	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/internal/redact"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Verdict judges a finished run that someone else created.
func Verdict(run *v1alpha1.AnalysisRun) result.Verdict {
	// Messages quote only the start of a value, so it is masked first. The run's own redactor sees the rest later.
	judge := Judge{ShowValue: redact.New().Text, ShowMessage: func(message string) string { return message }}
	var spec verdict.Spec
	for _, declared := range run.Spec.Metrics {
		metric := metricOf(run, declared)
		judge.Metrics = append(judge.Metrics, metric)
		spec.Metrics = append(spec.Metrics, metric.Spec)
	}
	// A metric with no count can end only by being terminated, as a Rollout ends its background analysis.
	judge.TimeUp = func(index int, _ bool) bool {
		return run.Spec.Terminate && spec.Metrics[index].Limits.ConsecutiveSuccesses == 0
	}
	var evaluator verdict.Evaluator
	evaluator.Apply(verdict.Event{Started: &spec})
	judge.Update(run, &evaluator, evaluator.Apply)
	judged, _ := evaluator.Verdict() // Update always ends the analysis of a finished run.
	return judged
}

// metricOf reads a metric as leniently as the controller, which has already accepted it.
func metricOf(run *v1alpha1.AnalysisRun, declared v1alpha1.Metric) Metric {
	args := slices.Clone(run.Spec.Args)
	for i := range args {
		if args[i].Value == nil {
			args[i].Value = new("0") // It comes from a Secret. A number fits in most conditions.
		}
	}
	fill := func(text string) string {
		filled, _ := placeholders.ResolveArgs(text, args) // An unknown argument is left empty.
		return filled
	}
	number := func(field *intstr.IntOrString, absent int) int {
		if field == nil {
			return absent
		}
		return new(intstr.Parse(fill(field.String()))).IntValue()
	}
	limits := verdict.Limits{
		Count:                number(declared.Count, 0),
		Failures:             number(declared.FailureLimit, 0),
		Inconclusive:         number(declared.InconclusiveLimit, 0),
		ConsecutiveErrors:    number(declared.ConsecutiveErrorLimit, verdict.DefaultConsecutiveErrors),
		ConsecutiveSuccesses: number(declared.ConsecutiveSuccessLimit, 0),
	}
	if limits.Count == 0 && declared.Interval == "" {
		limits.Count = 1
	}
	name := fill(declared.Name)
	dryRun := slices.ContainsFunc(run.Status.MetricResults, func(r v1alpha1.MetricResult) bool {
		return r.Name == name && r.DryRun
	})
	return Metric{
		Name: name,
		Spec: verdict.MetricSpec{
			Name:             name,
			SuccessCondition: declared.SuccessCondition,
			FailureCondition: declared.FailureCondition,
			DryRun:           dryRun,
			Retention:        1,
			Limits:           limits,
		},
		Conditions: condition.ParseLeniently(fill(declared.SuccessCondition), fill(declared.FailureCondition)),
		Web:        declared.Provider.Web,
	}
}
