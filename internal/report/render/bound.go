package render

import (
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Limits on the text in a result, in bytes.
const (
	maxName     = 320
	maxMessage  = 4 << 10
	maxLogLine  = 2 << 10
	maxLogTail  = 64 << 10
	maxAllTails = 512 << 10
)

// Bound returns a copy of r whose text is within the limits and whose lists are never null.
func Bound(r result.Result) result.Result {
	b := bounder{logRoom: maxAllTails}
	clipVerdict(&r.Verdict)
	r.Warnings = edit(r.Warnings, func(warning *string) { clip(warning) })
	r.Targets = edit(r.Targets, b.target)
	r.Analysis = boundAnalysis(r.Analysis)
	r.Clusters = edit(r.Clusters, func(cluster *result.Cluster) {
		clip(&cluster.Reason, &cluster.Message)
		cluster.Targets = edit(cluster.Targets, b.target)
		cluster.Causes = edit(cluster.Causes, b.cause)
		cluster.Analysis = boundAnalysis(cluster.Analysis)
	})
	return r
}

// bounder shares the room for log tails among all causes, first come first served.
type bounder struct{ logRoom int }

func (b *bounder) target(target *result.Target) {
	clipVerdict(&target.Verdict)
	clip(&target.Revision, &target.PreviousRevision, &target.QueueMessage, &target.Step)
	target.Timeline = edit(target.Timeline, func(event *result.Event) { clip(&event.Message) })
	target.Causes = edit(target.Causes, b.cause)
}

func (b *bounder) cause(cause *result.Cause) {
	clip(&cause.Reason, &cause.Message)
	cause.Pods = append([]string{}, cause.Pods...)
	cause.LogTail = tail(cause.LogTail, min(maxLogTail, b.logRoom))
	b.logRoom -= len(cause.LogTail)
}

func boundAnalysis(analysis *result.Analysis) *result.Analysis {
	if analysis == nil {
		return nil
	}
	bounded := *analysis
	clip(&bounded.Message)
	bounded.Metrics = edit(bounded.Metrics, func(metric *result.Metric) {
		clip(&metric.Message, &metric.Query, &metric.SuccessCondition, &metric.FailureCondition)
		metric.Measurements = edit(metric.Measurements, func(m *result.Measurement) { clip(&m.Value, &m.Message) })
	})
	return &bounded
}

// tail keeps the last lines that fit, since a crash explains itself at the end.
func tail(log string, room int) string {
	lines := strings.Split(log, "\n")
	for i, line := range slices.Backward(lines) {
		lines[i] = safe.Clip(line, maxLogLine)
		if room -= len(lines[i]) + 1; room < 0 {
			return strings.Join(lines[i+1:], "\n")
		}
	}
	return strings.Join(lines, "\n")
}

func clipVerdict(verdict *result.Verdict) { clip(&verdict.Reason, &verdict.Message) }

func clip(fields ...*string) {
	for _, field := range fields {
		*field = safe.Clip(*field, maxMessage)
	}
}

// edit changes a copy of each item.
func edit[T any](items []T, change func(*T)) []T {
	copied := append([]T{}, items...)
	for i := range copied {
		change(&copied[i])
	}
	return copied
}
