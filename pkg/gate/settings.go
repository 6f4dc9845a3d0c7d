package gate

import (
	"slices"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/record"
)

func (r *run) header() record.Header {
	settings := engine.Settings{
		StartedAt:     r.started.UTC(),
		Destination:   r.destinationConnection(),
		Targets:       r.resolution.Targets,
		Skipped:       r.resolution.Skipped,
		Warnings:      r.resolution.Warnings,
		Stages:        r.stages(),
		Policy:        r.trackerPolicy(),
		Once:          r.mode == judgingOnce,
		KeepGoing:     r.KeepGoing,
		Timeout:       r.Timeout,
		OutageTimeout: r.OutageTimeout,
		LogLines:      r.LogLines,
		EarlyCauses:   r.mode == waiting,
		StreamLogs:    r.StreamLogs,
	}
	settings.Policy.NoImageGrace = r.mode == followingJob
	if r.mode == judgingOnce && r.Policy.OnPause == PausePromote {
		settings.Policy.OnPause = progress.PauseWait
	}
	if r.client != nil {
		settings.Connection = &r.Connection
	}
	if r.request != nil {
		settings.NoMatch = r.noMatch()
	}
	return record.Header{At: time.Since(r.started), Rules: r.rules, Settings: settings}
}

func (r *run) stages() []engine.Stage {
	stages := engine.Plan(r.Analysis.Wanted(), r.Analysis.During, r.Soak)
	if r.Policy.OnPause == PausePromote && (r.mode == waiting || r.mode == followingRollback) {
		stages = engine.WithPromotion(stages)
	}
	if r.command != nil {
		return slices.Insert(stages, 0, engine.Stage{Kind: engine.Deploy})
	}
	if r.awaitsTargets() {
		return slices.Insert(stages, 0, engine.Stage{Kind: engine.FindTargets, Duration: r.PollInterval})
	}
	return stages
}
