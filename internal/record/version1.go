package record

import (
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/engine"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Version 1 has most of the keys of version 2, but had no list of stages and kept some facts only in its messages.

// version1Settings are the keys that only version 1 has.
type version1Settings struct {
	Context        string        `json:"context,omitempty"`
	Soak           time.Duration `json:"soak,omitempty"`
	Analysis       bool          `json:"analysis,omitempty"`
	AnalysisDuring bool          `json:"analysisDuring,omitempty"`
}

func upgradeHeader(header *wireHeader) {
	settings := &header.Settings
	stages := engine.Plan(settings.Analysis, settings.AnalysisDuring, settings.Soak)
	list(converter{writing: true}, &settings.Stages, &stages, convertStage)
	if settings.Context != "" {
		settings.Connection = &wireConnection{Context: settings.Context}
	}
	settings.Policy.FirstReleaseProof = true
	header.ExitCode = exitCodeOf(header.Refusal)
}

func upgradeLine(line *wireLine) {
	line.ExitCode = exitCodeOf(line.Stop)
	if line.Analysis == nil || line.Analysis.Measured == nil {
		return
	}
	// A failed Job's log followed the first line of the message.
	measured := line.Analysis.Measured
	if message, log, found := strings.Cut(measured.Message, "\n"); found {
		measured.Message = message
		measured.Causes = []wireCause{{
			Reason:  result.ReasonContainerFailed,
			Message: message,
			Count:   1,
			Pods:    []string{},
			LogTail: log,
		}}
	}
}

func exitCodeOf(stop *wireVerdict) int {
	const terminated = 143
	if stop != nil && (stop.Message == "stopped by SIGTERM" || stop.Message == "stopped by SIGHUP") {
		return terminated
	}
	return 0
}
