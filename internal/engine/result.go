package engine

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Result returns the result of a run that is done.
func (e *Engine) Result() result.Result {
	verdict := e.ending.verdict
	culprit := e.ending.culprit
	switch {
	case culprit != nil:
		verdict = culprit.headline()
	case verdict.Outcome == result.TimedOut || verdict.Outcome == result.Progressing:
		culprit = e.mostTelling(verdict.Outcome)
	}
	if verdict.Outcome == result.TimedOut && e.ending.culprit == nil && culprit != nil && culprit.status.Message != verdict.Message {
		verdict.Message += "; " + culprit.headline().Message
	}

	r := result.New(verdict, e.settings.StartedAt, e.settings.StartedAt.Add(e.now))
	if verdict.Outcome == result.Paused && e.settings.Policy.OnPause == progress.PauseSucceed && e.ending.culprit == nil {
		r.ExitCode = 0
	}
	if culprit != nil {
		r.Culprit = culprit.ref()
	}
	r.Cluster = e.settings.Connection
	r.Warnings = e.warnings.list()
	r.Skipped = slices.Concat(e.settings.Skipped, e.skippedMembers())
	r.Analysis = e.analysis.report()
	for _, f := range e.targets.reported() {
		r.Targets = append(r.Targets, f.result())
	}
	e.describeCommand(&r)
	e.describeUndo(&r)
	return r
}

// mostTelling returns a target with that outcome, or nil. One whose pods show a cause comes first, and one that
// only waited for its children comes last.
func (e *Engine) mostTelling(outcome result.Outcome) *follower {
	candidates := slices.DeleteFunc(e.targets.reported(), func(f *follower) bool { return f.status.Outcome != outcome })
	return cmp.Or(
		workload.Find(candidates, func(f *follower) bool { return len(f.report.causes) > 0 && len(f.report.causes[0].Pods) > 0 }),
		workload.Find(candidates, func(f *follower) bool { return len(f.children) == 0 && f.status.Reason != reasonOnHold }),
		workload.Find(candidates, func(*follower) bool { return true }),
	)
}

// headline is the target's verdict as a run's, which must make sense with nothing around it.
func (f *follower) headline() result.Verdict {
	verdict := f.status.Verdict
	label := f.qualifiedLabel()
	if strings.Contains(verdict.Message, "in namespace "+f.target.Namespace) {
		label = f.target.String()
	}
	if release := f.owningRelease(); release != nil {
		label = release.target.String() + ": " + label
	}
	verdict.Message = label + ": " + verdict.Message
	return verdict
}

// describeTargets names the one target, or else counts them. It is empty if there are none.
func (e *Engine) describeTargets() string {
	targets := e.targets.reported()
	switch only := e.targets.only(); {
	case len(targets) == 0:
		return ""
	case only != nil && len(targets) == 1:
		return only.qualifiedLabel()
	case e.targets.manyNamespaces:
		return phrase.Count(len(targets), "target")
	}
	return phrase.Join(" in ", phrase.Count(len(targets), "target"), targets[0].target.Namespace)
}

// summary is the verdict on a run that went through all of its stages.
func (e *Engine) summary() result.Verdict {
	if unfinished := e.mostTelling(result.Progressing); unfinished != nil {
		return unfinished.headline()
	}
	targets := e.targets.reported()
	measured, analyzed := e.analysis.verdict()
	var verdict result.Verdict
	only := e.targets.only()
	switch paused := e.mostTelling(result.Paused); {
	case paused != nil:
		verdict = paused.headline()
	case len(targets) == 1:
		verdict = targets[0].headline()
	case len(targets) > 1 && only != nil && only.kind.Release:
		verdict = only.headline()
		verdict.Message += ", and " + phrase.Count(len(targets)-1, "object") + " passed" + describeEmpty(targets)
	case len(targets) > 1:
		verdict = e.summarizeSeveral(targets)
	case analyzed:
		return measured
	default:
		return result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonNoTargets, Message: "nothing matched, which --allow-empty accepts"}
	}
	if analyzed {
		verdict.Message += "; " + measured.Message
	}
	return verdict
}

func (e *Engine) summarizeSeveral(targets []*follower) result.Verdict {
	message := "all " + e.describeTargets() + " are complete" + describeEmpty(targets)
	verdict := result.Verdict{Outcome: result.Succeeded, Reason: result.ReasonScaledToZero, Message: message}
	if slices.ContainsFunc(targets, func(f *follower) bool { return f.status.Reason != result.ReasonScaledToZero }) {
		verdict.Reason = result.ReasonComplete
	}
	return verdict
}

// describeEmpty returns a clause about the targets that passed with no pod, or nothing.
func describeEmpty(targets []*follower) string {
	var empty []string
	for _, f := range targets {
		if f.status.Reason == result.ReasonScaledToZero {
			empty = append(empty, f.label())
		}
	}
	if len(empty) == 0 {
		return ""
	}
	const maxNamed = 3
	return "; scaled to zero, with no pod of this revision running: " + phrase.Some(empty, maxNamed)
}
