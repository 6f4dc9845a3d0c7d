package engine

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/analysis/verdict"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// This file is the Analyze stage.

// analysisState is the latest analysis.
type analysisState struct {
	// evaluator is nil until an analysis has been started.
	evaluator *verdict.Evaluator
	// stage is the index of the stage that it belongs to.
	stage int
}

func (e *Engine) startEarlyAnalysis() {
	remaining := e.plan.remaining()
	next := e.plan.index + 1
	if len(remaining) == 0 || !remaining[0].Early || e.analysisStarted(next) {
		return
	}
	if !slices.ContainsFunc(e.targets.all, (*follower).awaitsRevision) {
		e.startAnalysis(next)
	}
}

func (e *Engine) enterAnalysis() {
	e.requireHealth()
	e.notePausesUnderAnalysis()
	e.plan.shown = result.StageAnalysis
	if !e.analysisStarted(e.plan.index) {
		e.startAnalysis(e.plan.index)
	}
	e.requests.RolloutDone = e.analysisSubject()
	e.reach(result.MilestoneAnalysisStarted)
}

func (e *Engine) analysisStarted(stage int) bool {
	return e.analysis.evaluator != nil && e.analysis.stage == stage
}

func (e *Engine) startAnalysis(stage int) {
	e.analysis = analysisState{evaluator: &verdict.Evaluator{}, stage: stage}
	e.requests.StartAnalysis = e.analysisSubject()
}

func (e *Engine) measured(event verdict.Event) {
	if e.ending == nil && e.analysis.evaluator != nil {
		e.analysis.evaluator.Apply(event)
		e.show(result.Update{Analysis: new(e.analysis.evaluator.Report())})
	}
}

// verdict reports false until an analysis has a verdict.
func (a analysisState) verdict() (result.Verdict, bool) {
	if a.evaluator == nil {
		return result.Verdict{}, false
	}
	return a.evaluator.Verdict()
}

func (e *Engine) analysisFailure() (result.Verdict, bool) {
	measured, certain := e.analysis.verdict()
	if !certain || measured.Outcome == result.Succeeded {
		return result.Verdict{}, false
	}
	if subject := e.describeTargets(); subject != "" {
		measured.Message += " (" + subject + ")"
	}
	return measured, true
}

func (e *Engine) analysisDone() bool {
	_, certain := e.analysis.verdict()
	return certain && e.targetsDone()
}

// report stops an analysis that has no verdict yet. It is nil if none was started.
func (a analysisState) report() *result.Analysis {
	if a.evaluator == nil {
		return nil
	}
	a.evaluator.Apply(verdict.Event{Stopped: true})
	return new(a.evaluator.Report())
}
