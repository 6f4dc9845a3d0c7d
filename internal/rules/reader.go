package rules

import (
	"cmp"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/rollout-gate/rollout-gate/internal/kinds/conventions"
	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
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
	// outOfTime says that an evaluation has passed the time limit. The rule is then not run on any other object.
	outOfTime atomic.Bool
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
		e, err := compileExpression(field.name, field.source, field.yields)
		if err != nil {
			return nil, err
		}
		*field.into = e
	}
	return compiled, nil
}

func (rule *reader) read(view workload.View, object *kube.Object) (*workload.Reading, error) {
	if rule.outOfTime.Load() {
		return nil, errOutOfTime
	}
	scope, err := newScope(object, &rule.outOfTime)
	if err != nil {
		return nil, err
	}
	r := conventions.Outline(object)
	// Some built-in functions cannot be interrupted, so the rule runs where it can be left behind.
	done := make(chan struct{})
	go func() {
		defer close(done)
		rule.judge(scope, r)
	}()
	if !endsInTime(done) {
		rule.outOfTime.Store(true)
		return nil, errOutOfTime
	}
	if scope.err != nil {
		return nil, fmt.Errorf("its rule does not fit its status: %w", scope.err)
	}
	if !rule.ownFresh && !scope.dated() {
		conventions.ConfirmUndatedStatus(r, object, view.Now())
	}
	return r, nil
}

func (rule *reader) judge(scope *scope, r *workload.Reading) {
	// A revision from the spec or a label shows a revert even if the controller never observes the bad release.
	r.Template += scope.asDeployed().text(rule.revision)
	r.Fresh = scope.truth(rule.fresh)
	if !r.Fresh {
		return
	}
	message := scope.text(rule.message)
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
	paused := !failed && !complete && scope.truth(rule.paused)

	switch {
	case failed:
		r.Enter(progress.Failed, "RuleFailed", cmp.Or(message, "this is true: "+rule.failed.oneLine()))
	case complete && r.RevisionIsIdentity && r.Revision == "":
		// Another revision may have replaced the awaited one.
		r.Message = "it is complete, but this names no revision: " + rule.revision.oneLine()
		r.AddCause("RuleNotMet", r.Message)
	case complete:
		conventions.Complete(r, message)
	case paused:
		r.Enter(progress.Paused, "RulePaused", cmp.Or(message, "this is true: "+rule.paused.oneLine()))
	default:
		unmet := "this is not true yet: " + rule.complete.oneLine()
		if absent != "" {
			unmet += " (" + absent + " is not there)"
		}
		r.Message = cmp.Or(message, unmet)
		r.AddCause("RuleNotMet", unmet)
	}
}
