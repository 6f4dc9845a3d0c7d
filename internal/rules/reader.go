package rules

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kinds/conventions"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// defaultFresh serves a rule that does not say. Most kinds that report no generation have no such field.
const defaultFresh = `status.observedGeneration == nil || asInt(status.observedGeneration) >= (metadata.generation ?? 0)`

const markProgress progress.Mark = "progress"

// reader is a compiled rule. An expression that the rule leaves out is nil.
type reader struct {
	fresh, failed, complete, paused *expression
	progress, message, revision     *expression
	// ownFresh says that the rule has its own test of freshness.
	ownFresh bool
}

func (r Rule) compile() (*reader, error) {
	if err := r.check(); err != nil {
		return nil, err
	}
	compiled := &reader{ownFresh: strings.TrimSpace(r.Fresh) != ""}
	for _, field := range []struct {
		name, source string
		yields       valueKind
		into         **expression
	}{
		{"fresh", cmp.Or(strings.TrimSpace(r.Fresh), defaultFresh), truthValue, &compiled.fresh},
		{"failed", r.Failed, truthValue, &compiled.failed},
		{"complete", r.Complete, truthValue, &compiled.complete},
		{"paused", r.Paused, truthValue, &compiled.paused},
		{"progress", r.Progress, numberValue, &compiled.progress},
		{"message", r.Message, textValue, &compiled.message},
		{"revision", r.Revision, textValue, &compiled.revision},
	} {
		if strings.TrimSpace(field.source) == "" {
			continue
		}
		var err error
		if *field.into, err = compileExpression(field.name, field.source, field.yields); err != nil {
			return nil, err
		}
	}
	return compiled, nil
}

func (rule *reader) read(_ workload.View, object *kube.Object) (*workload.Reading, error) {
	scope, err := newScope(object)
	if err != nil {
		return nil, err
	}
	r := conventions.Outline(object)
	if r.Fresh = scope.truth(rule.fresh); r.Fresh {
		rule.judge(scope, r)
	}
	if ended := r.Phase == progress.Complete || r.Phase == progress.Failed; ended && !rule.ownFresh && !scope.dated() {
		conventions.DoubtUndatedStatus(r, object)
	}
	if scope.err != nil {
		return r, fmt.Errorf("its rule does not fit its status: %w", scope.err)
	}
	return r, nil
}

func (rule *reader) judge(scope *scope, r *workload.Reading) {
	r.Message = scope.text(rule.message)
	if rule.revision != nil {
		r.Revision = scope.text(rule.revision)
		r.RevisionIsIdentity = true
	}
	if value, known := scope.number(rule.progress); known {
		r.Marks = map[progress.Mark]float64{markProgress: value}
	}
	failed := scope.truth(rule.failed)
	scope.absent = ""
	complete := scope.truth(rule.complete)
	absent := scope.absent

	switch {
	case failed:
		r.Phase, r.Reason, r.Message = progress.Failed, "RuleFailed", cmp.Or(r.Message, "this is true: "+rule.failed.oneLine())
	case complete:
		r.Phase, r.Serving = progress.Complete, true
	case scope.truth(rule.paused):
		r.Phase, r.Reason, r.Message = progress.Paused, "RulePaused", cmp.Or(r.Message, "this is true: "+rule.paused.oneLine())
	default:
		unmet := "this is not true yet: " + rule.complete.oneLine()
		if absent != "" {
			unmet += " (" + absent + " is not there)"
		}
		r.Message = cmp.Or(r.Message, unmet)
		r.Causes = []result.Cause{{Reason: "RuleNotMet", Message: unmet, Count: 1}}
	}
}
