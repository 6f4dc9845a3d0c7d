package record

import (
	"strings"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Version 1 has the keys of version 2, but kept some facts only in its messages.

func upgradeHeader(header *wireHeader) {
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
