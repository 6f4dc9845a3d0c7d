package argo

import (
	"cmp"
	"fmt"
	"slices"

	argo "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

var analysisRuns = kube.Resource{Group: argoGroup, Plural: "analysisruns"}

func ReadAnalysisRun(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	run, err := kube.Decode[argo.AnalysisRun](object)
	if err != nil {
		return nil, err
	}
	r := workload.NewReading(object)
	r.UID, r.Revision, r.Batch, r.Fresh = string(object.UID), workload.ShortUID(object), true, run.Status.Phase != ""
	addMetricCauses(r, run)
	message := run.Status.Message
	if len(r.Causes) > 0 {
		message = r.Causes[0].Message
	}
	switch phase := run.Status.Phase; phase {
	case "", argo.AnalysisPhasePending:
		r.Message = "not started"
	case argo.AnalysisPhaseRunning:
		r.Enter(progress.Running, "AnalysisRunning", measurementTally(run))
	case argo.AnalysisPhaseSuccessful:
		r.Enter(progress.Complete, "", measurementTally(run))
		if cutShort(run) {
			r.Enter(progress.Inconclusive, "AnalysisTerminated", "it was terminated before its metrics had finished: "+r.Message)
		}
	case argo.AnalysisPhaseFailed, argo.AnalysisPhaseError:
		r.Enter(progress.Failed, "Analysis"+string(phase), cmp.Or(message, "the analysis did not pass"))
	case argo.AnalysisPhaseInconclusive:
		r.Enter(progress.Inconclusive, "AnalysisInconclusive", cmp.Or(message, "the analysis was inconclusive"))
	default:
		return r, fmt.Errorf("%s has an unexpected shape: status.phase cannot be %q", object.Name, phase)
	}
	return r, nil
}

// cutShort finds the run that its controller calls successful only because it was stopped. A metric with no
// count can end no other way, and passes on any successful measurement.
func cutShort(run *argo.AnalysisRun) bool {
	return run.Spec.Terminate && slices.ContainsFunc(run.Spec.Metrics, func(metric argo.Metric) bool {
		measured := workload.Find(run.Status.MetricResults, func(m argo.MetricResult) bool { return m.Name == metric.Name })
		if streak := metric.ConsecutiveSuccessLimit; streak != nil && streak.IntValue() > 0 {
			return int(measured.ConsecutiveSuccess) < streak.IntValue()
		}
		count := metric.EffectiveCount()
		return !measured.DryRun && (measured.Successful == 0 || count != nil && int(measured.Count) < count.IntValue())
	})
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
