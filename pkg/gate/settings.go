package gate

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/internal/record"
)

func (r *run) header() record.Header {
	return record.Header{At: time.Since(r.started), Rules: r.rules, Settings: engine.Settings{
		StartedAt: r.started.UTC(), Context: r.Connection.Context,
		Targets: r.resolution.Targets, Skipped: r.resolution.Skipped, Warnings: r.resolution.Warnings,
		Policy: r.trackerPolicy(), Once: r.mode == judgingOnce, KeepGoing: r.KeepGoing, LogLines: r.LogLines,
		Timeout: r.Timeout, OutageTimeout: r.OutageTimeout, Soak: r.Soak,
		Analysis: r.plan != nil, AnalysisDuring: r.plan != nil && r.Analysis.During,
	}}
}
