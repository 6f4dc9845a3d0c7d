package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// actionLines say, for at most limit actions, what the gate did, and then which targets a rollback left alone.
func (s summary) actionLines(limit int) []string {
	actions := slices.Clone(s.Actions)
	slices.SortStableFunc(actions, func(a, b result.Action) int {
		return trueFirst(a.Outcome != result.ActionDone, b.Outcome != result.ActionDone)
	})
	shown, more := first(actions, limit)
	lines := mapped(shown, func(a result.Action) string {
		return fmt.Sprintf("%s of %s: %s: %s", a.Action, refLabel(a.Target), strings.ToLower(string(a.Outcome)), a.Message)
	})
	if more > 0 {
		lines = append(lines, "The result has "+phrase.Count(more, "more action")+".")
	}
	if s.RollbackOutcome() == "" {
		return lines
	}
	leftAlone, more := first(filter(s.targets, func(t namedTarget) bool {
		return t.Undo != nil && t.Undo.Method == result.UndoLeaveAlone && t.Parent == nil
	}), limit)
	for _, t := range leftAlone {
		lines = append(lines, "Left alone: "+t.label+": "+t.Undo.Message)
	}
	if more > 0 {
		lines = append(lines, "Left alone: "+phrase.Count(more, "more target"))
	}
	return lines
}

func refLabel(ref result.TargetRef) string {
	return phrase.Join(" in ", strings.ToLower(ref.Kind)+"/"+ref.Name, ref.Cluster)
}

// servingAfterRollback reports false if the gate changed nothing, so that what it judged still holds.
func (s summary) servingAfterRollback() (serving, bool) {
	tried := filter(s.Actions, func(a result.Action) bool {
		return a.Action != result.ActionPromote && (a.Outcome == result.ActionDone || a.Outcome == result.ActionFailed)
	})
	names := func(actions []result.Action) string {
		const maxNamed = 3
		return phrase.Some(mapped(actions, func(a result.Action) string { return refLabel(a.Target) }), maxNamed)
	}
	down := filter(tried, func(a result.Action) bool { return a.Serving != nil && !*a.Serving })
	failed := filter(tried, func(a result.Action) bool { return a.Outcome == result.ActionFailed })
	refused := filter(s.Actions, func(a result.Action) bool {
		return a.Action != result.ActionPromote && a.Outcome == result.ActionRefused
	})
	switch {
	case len(tried) == 0:
		return serving{}, false
	case len(down) > 0:
		return serving{Claim: "Nothing is serving after the rollback", Evidence: names(down), Outage: true}, true
	case slices.ContainsFunc(failed, func(a result.Action) bool { return a.Serving == nil }):
		return serving{Claim: "The rollback failed, so check what is serving", Evidence: names(failed)}, true
	case len(failed) > 0:
		return serving{Claim: "The rollback did not finish, but some replicas are serving", Evidence: names(failed)}, true
	case len(refused) > 0:
		return serving{Claim: "Rolled back in part", Evidence: "the earlier revision of " + names(tried) + " is serving, but not that of " + names(refused)}, true
	case len(tried) == 1:
		return serving{Claim: "Rolled back", Evidence: fmt.Sprintf("revision %s of %s is serving", tried[0].ToRevision, names(tried))}, true
	}
	return serving{Claim: "Rolled back", Evidence: "the earlier revisions of " + names(tried) + " are serving"}, true
}

// actedOn reports whether a rollback has dealt with the target, so that its printed commands are out of date.
func (s summary) actedOn(t namedTarget) bool {
	ref := t.Ref()
	if t.Undo != nil && t.Undo.Method == result.UndoHelm && t.Undo.Release != nil {
		ref = *t.Undo.Release
	}
	ref.Cluster = t.cluster
	return slices.ContainsFunc(s.Actions, func(a result.Action) bool { return a.Action != result.ActionPromote && a.Target == ref })
}
