package argo

import (
	"cmp"
	"fmt"

	argo "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/analysis/analysisrun"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

var analysisRuns = kube.Resource{Group: argoGroup, Plural: "analysisruns"}

// ReadAnalysisRun reads an AnalysisRun. A finished one is judged as the gate's own analyses are.
func ReadAnalysisRun(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	run, err := kube.Decode[argo.AnalysisRun](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	r.Revision = workload.ShortUID(object)
	r.Batch = true
	r.Fresh = run.Status.Phase != ""
	addMetricCauses(r, run)
	switch phase := run.Status.Phase; {
	case phase == "", phase == argo.AnalysisPhasePending:
		r.Message = "not started"
	case phase == argo.AnalysisPhaseRunning:
		r.Enter(progress.Running, "AnalysisRunning", measurementTally(run))
	case phase.Completed():
		judgeFinishedRun(r, run)
	default:
		return nil, fmt.Errorf("%s has an unexpected shape: status.phase cannot be %q", object.Name, phase)
	}
	return r, nil
}

func judgeFinishedRun(r *workload.Reading, run *argo.AnalysisRun) {
	verdict := analysisrun.Verdict(run)
	switch {
	case verdict.Outcome == result.Succeeded:
		r.Enter(progress.Complete, "", measurementTally(run))
	case verdict.Outcome == result.AnalysisFailed:
		r.Enter(progress.Failed, "AnalysisFailed", verdict.Message)
	case verdict.Outcome != result.Inconclusive:
		r.Enter(progress.Failed, result.ReasonAnalysisError, verdict.Message)
	case run.Spec.Terminate:
		r.Enter(progress.Inconclusive, "AnalysisTerminated", verdict.Message)
	default:
		r.Enter(progress.Inconclusive, "AnalysisInconclusive", verdict.Message)
	}
}

func measurementTally(run *argo.AnalysisRun) string {
	var parts []string
	for _, metric := range run.Status.MetricResults {
		parts = append(parts, fmt.Sprintf("%s: %d of %d measurements passed", metric.Name, metric.Successful, metric.Count+metric.Error))
	}
	return cmp.Or(phrase.Join("; ", parts...), "no measurement taken")
}

// addMetricCauses names each metric that counted against the run, with its last bad measurement.
func addMetricCauses(r *workload.Reading, run *argo.AnalysisRun) {
	for _, metric := range run.Status.MetricResults {
		if metric.DryRun || !metric.Phase.Completed() || metric.Phase == argo.AnalysisPhaseSuccessful {
			continue
		}
		var last argo.Measurement
		for _, measurement := range metric.Measurements {
			if measurement.Phase == metric.Phase {
				last = measurement
			}
		}
		parts := []string{fmt.Sprintf("metric %q of AnalysisRun %s ended as %s", metric.Name, run.Name, metric.Phase)}
		if last.Value != "" {
			parts = append(parts, "it measured "+last.Value)
		}
		declared := workload.Find(run.Spec.Metrics, func(m argo.Metric) bool { return m.Name == metric.Name })
		if declared.SuccessCondition != "" {
			parts = append(parts, "success is "+declared.SuccessCondition)
		}
		if declared.FailureCondition != "" {
			parts = append(parts, "failure is "+declared.FailureCondition)
		}
		r.AddCause("Metric"+string(metric.Phase), phrase.Join("; ", append(parts, cmp.Or(last.Message, metric.Message))...))
	}
}
