package argo

import (
	"fmt"
	"slices"
	"time"

	argo "github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

const (
	markStep     progress.Mark = "step"
	markPromoted progress.Mark = "promoted"
)

// step returns the canary step under way, or the zero value.
func (ro *rollout) step() argo.CanaryStep {
	canary := ro.Spec.Strategy.Canary
	index := int(ptr.Deref(ro.Status.CurrentStepIndex, 0))
	if canary == nil || index < 0 || index >= len(canary.Steps) {
		return argo.CanaryStep{}
	}
	return canary.Steps[index]
}

// position says how far through its strategy the Rollout is, in words and as marks.
func (ro *rollout) position() (string, map[progress.Mark]float64) {
	status := &ro.Status
	canary := ro.Spec.Strategy.Canary
	marks := map[progress.Mark]float64{markStep: 0, markPromoted: 0}
	if ro.promoted() {
		marks[markPromoted] = 1
	}
	switch {
	case ro.Spec.Strategy.BlueGreen != nil && status.BlueGreen.ActiveSelector == status.CurrentPodHash:
		marks[markStep] = 1
		return "active", marks
	case ro.Spec.Strategy.BlueGreen != nil:
		return "preview", marks
	// An abort sets the index back to the start, which is not where it happened.
	case canary == nil || len(canary.Steps) == 0 || status.Abort:
		return "", marks
	}
	index := min(max(int(ptr.Deref(status.CurrentStepIndex, 0)), 0), len(canary.Steps))
	marks[markStep] = float64(index)
	return fmt.Sprintf("step %d/%d, weight %d%%", min(index+1, len(canary.Steps)), len(canary.Steps), ro.weight(index)), marks
}

// weight is the percentage of the traffic that the canary has, or is being given, at a step.
func (ro *rollout) weight(index int) int64 {
	canary := ro.Spec.Strategy.Canary
	whole := int64(100)
	if routing := canary.TrafficRouting; routing != nil {
		whole = max(int64(ptr.Deref(routing.MaxTrafficWeight, 100)), 1)
	}
	if index == len(canary.Steps) {
		return 100
	}
	if weights := ro.Status.Canary.Weights; weights != nil {
		return int64(weights.Canary.Weight) * 100 / whole
	}
	for _, step := range slices.Backward(canary.Steps[:index+1]) {
		if step.SetWeight != nil {
			return int64(*step.SetWeight) * 100 / whole
		}
	}
	return 0
}

// activity says what a Rollout that is neither complete nor aborted is doing.
func (ro *rollout) activity(now time.Time) (phase progress.Phase, reason, message string) {
	status := &ro.Status
	if ro.Spec.Paused {
		return progress.Paused, "RolloutPaused", "spec.paused is set"
	}
	for _, pause := range status.PauseConditions {
		if isInconclusive(pause) {
			return progress.Paused, string(pause.Reason), "the analysis was inconclusive; waiting for someone to promote or abort"
		}
	}
	if run := ro.blockingAnalysis(); run != nil {
		return progress.Running, "AnalysisRunning", "AnalysisRun " + run.Name + " is running"
	}
	if len(status.PauseConditions) > 0 {
		return ro.pause(status.PauseConditions[0], now)
	}
	switch step := ro.step(); {
	case step.Experiment != nil && status.Canary.CurrentExperiment != "":
		return progress.Running, "ExperimentRunning", "Experiment " + status.Canary.CurrentExperiment + " is running"
	case step.Plugin != nil && ro.pluginRunning():
		return progress.Running, "PluginRunning", "step plugin " + step.Plugin.Name + " is running"
	case ro.restarting() && ro.promoted() && ro.Spec.RestartAt.After(now):
		return progress.Running, "RestartScheduled", "its pods restart at " + ro.Spec.RestartAt.UTC().Format(time.RFC3339)
	case ro.restarting():
		return progress.Rolling, "", "restarting its pods"
	}
	return progress.Rolling, "", ""
}

// isInconclusive reports whether an analysis or an experiment caused the pause, rather than the strategy.
func isInconclusive(pause argo.PauseCondition) bool {
	return pause.Reason != argo.PauseReasonCanaryPauseStep && pause.Reason != argo.PauseReasonBlueGreenPause
}

// blockingAnalysis leaves out a background analysis, which runs while the pods must still make progress.
func (ro *rollout) blockingAnalysis() *argo.RolloutAnalysisRunStatus {
	status := &ro.Status
	return workload.Find([]*argo.RolloutAnalysisRunStatus{
		status.Canary.CurrentStepAnalysisRunStatus, status.BlueGreen.PrePromotionAnalysisRunStatus, status.BlueGreen.PostPromotionAnalysisRunStatus,
	}, func(run *argo.RolloutAnalysisRunStatus) bool { return run != nil && !run.Status.Completed() })
}

func (ro *rollout) pluginRunning() bool {
	return slices.ContainsFunc(ro.Status.Canary.StepPluginStatuses, func(plugin argo.StepPluginStatus) bool {
		return plugin.Index == ptr.Deref(ro.Status.CurrentStepIndex, 0) && plugin.Phase == argo.StepPluginPhaseRunning
	})
}

func (ro *rollout) pause(pause argo.PauseCondition, now time.Time) (phase progress.Phase, reason, message string) {
	var length time.Duration
	step := ro.step()
	blueGreen := ro.Spec.Strategy.BlueGreen
	switch {
	case pause.Reason == argo.PauseReasonCanaryPauseStep && step.Pause != nil && step.Pause.Duration != nil:
		length = workload.Seconds(step.Pause.DurationSeconds())
	case pause.Reason == argo.PauseReasonBlueGreenPause && blueGreen != nil && ptr.Deref(blueGreen.AutoPromotionEnabled, true):
		length = workload.Seconds(blueGreen.AutoPromotionSeconds)
	default:
		return progress.Paused, string(pause.Reason), "waiting for promotion (kubectl argo rollouts promote " + ro.Name + ")"
	}
	// The deadline runs again once the time is up, so that a controller that has died is noticed.
	if !pause.StartTime.IsZero() && now.After(pause.StartTime.Add(length+overdueAfter)) {
		return progress.Rolling, "", fmt.Sprintf("the pause of %s is over, but the controller has not gone on", length)
	}
	return progress.Running, "TimedPause", fmt.Sprintf("in a pause of %s that ends by itself", length)
}

// overdueAfter allows for the controller's clock, which times a pause, differing from the API server's.
const overdueAfter = time.Minute
