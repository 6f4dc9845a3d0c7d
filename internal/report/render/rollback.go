package render

import (
	"fmt"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/report/safe"
	"github.com/rollout-gate/rollout-gate/internal/report/words"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

const rollbackLead = "Nothing was rolled back. To restore the last revision that served:"

// toRestore lists the targets that failed, or whose analysis did. The engine decides which of them have remedies.
func (s summary) toRestore() []namedTarget {
	return filter(s.targets, func(t namedTarget) bool { return (t.analysisFailed || t.tone() == words.Bad) && !s.actedOn(t) })
}

// rollbackScript holds the commands for at most limit targets, as visible lines.
func (s summary) rollbackScript(limit int) []string {
	shown, more := first(filter(s.toRestore(), func(t namedTarget) bool { return len(t.Remedies) > 0 }), limit)
	var lines []string
	for _, t := range shown {
		lines = append(lines, remedyLines(t.Remedies)...)
	}
	if more > 0 {
		lines = append(lines, fmt.Sprintf("# The result has the commands for %s, as remedies.", phrase.Count(more, "more target")))
	}
	return lines
}

func remedyLines(remedies []result.Remedy) []string {
	// Half a command is worse than none.
	if slices.ContainsFunc(remedies, func(remedy result.Remedy) bool { return len(remedy.Command) > maxLogLine }) {
		return []string{"# A command is too long to show. The result has it, under remedies."}
	}
	var lines []string
	for _, remedy := range remedies {
		switch remedy.Action {
		case result.RemedyResume:
			lines = append(lines, "# A paused rollout cannot be undone until it is resumed:")
		case result.RemedyDeletePod:
			lines = append(lines, "# That replaces nothing until the stuck pod is deleted:")
		}
		lines = append(lines, safe.Visible(remedy.Command))
	}
	return lines
}

// noRollbackNotes says, for at most limit targets, why there is no command.
func (s summary) noRollbackNotes(limit int) []string {
	shown, _ := first(filter(s.toRestore(), func(t namedTarget) bool { return t.NoRollbackReason != "" }), limit)
	return mapped(shown, func(t namedTarget) string { return noRollbackNote(t.label, t.Target) })
}

func noRollbackNote(label string, target *result.Target) string {
	return prefixed("No rollback is offered for "+label+": ", target.NoRollbackReason)
}

// rollbackRevision is what a rollback of the culprit, or of the only target, would restore.
func (s summary) rollbackRevision() string {
	subject := s.culprit()
	// A release's objects go back with the release.
	if asked := filter(s.targets, func(t namedTarget) bool { return t.Parent == nil }); len(asked) == 1 && (subject == nil || len(subject.Remedies) == 0) {
		subject = &asked[0]
	}
	if subject == nil {
		return ""
	}
	for _, remedy := range subject.Remedies {
		if remedy.Action == result.RemedyRollback {
			return remedy.ToRevision
		}
	}
	return ""
}
