package cli

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/pkg/gate"
)

// rankLimits tells the gate which limits a workload may set for itself: all but those of a flag or a variable.
func (in *invocation) rankLimits(policy *gate.Policy) {
	for _, s := range in.settings {
		switch {
		case s.flag.Name == "progress-deadline" && s.file != "":
			policy.DeadlineSource = s.origin()
			policy.DefaultProgressDeadline = policy.ProgressDeadline
			policy.ProgressDeadline = 0
		case s.flag.Name == "progress-deadline":
			policy.DeadlineSource = s.origin()
		case s.file == "" && slices.Contains(progress.AnnotatedFlags(), s.flag.Name):
			policy.Enforced = append(policy.Enforced, s.flag.Name)
		}
	}
}

// rankAnalysis keeps settings that are meant for other runs from making this one Invalid.
func (in *invocation) rankAnalysis(analysis *gate.Analysis) {
	var tuning []setting
	for _, s := range in.settings {
		switch {
		case s.isDefaultArg:
			analysis.DefaultArgs = append(analysis.DefaultArgs, s.value)
		case slices.Contains([]string{"prometheus", "warm-up", "max-error-increase", "max-latency-increase"}, s.flag.Name):
			tuning = append(tuning, s)
		}
	}
	// With no targets, there is nothing to compare unless the pods are named.
	if !in.takesTargets && analysis.NewPods == "" && len(analysis.Templates) > 0 && in.fileOf("compare") != "" {
		analysis.Compare = false
	}
	analysis.ComparisonDefaults = len(tuning) > 0 && !slices.ContainsFunc(tuning, func(s setting) bool { return s.file == "" })
	if !analysis.Wanted() && !slices.ContainsFunc(in.settings, in.asksForAnalysis) {
		*analysis = gate.DefaultOptions().Analysis
	}
}

// asksForAnalysis reports whether an analysis setting was meant for this very run. A file may serve other teams, and
// a variable such as ROLLOUT_GATE_ARG another step of the pipeline.
func (in *invocation) asksForAnalysis(s setting) bool {
	forThisRun := s.file == "" && (s.variable == "" || in.asStep)
	return forThisRun && sectionOf(s.flag) == analysisSection && s.flag.Name != "compare"
}
