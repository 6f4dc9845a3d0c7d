package progress

import (
	"slices"
	"strconv"
	"strings"
)

// shortestCommit is the length to which Git abbreviates a commit by default.
const shortestCommit = 7

// NamesRevision reports whether what the user gave stands for the name: the same text or number, or the start of a commit.
func NamesRevision(given, name string) bool {
	if given == name {
		return given != ""
	}
	if sameNumber(given, name) {
		return true
	}
	return len(given) >= shortestCommit && isHex(given) && isCommit(name) && strings.HasPrefix(name, strings.ToLower(given))
}

func sameNumber(a, b string) bool {
	first, errA := strconv.Atoi(a)
	second, errB := strconv.Atoi(b)
	return errA == nil && errB == nil && first == second
}

// isCommit goes by length too, so that one number is not taken for the start of another.
func isCommit(name string) bool {
	const shortestWritten = 12
	return len(name) >= shortestWritten && isHex(name)
}

func isHex(text string) bool { return strings.Trim(text, "0123456789abcdefABCDEF") == "" }

func namesAny(given string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return NamesRevision(given, name) })
}

// IsRevision reports whether the snapshot is of the given revision, by any of its names.
func (s *Snapshot) IsRevision(given string) bool {
	return NamesRevision(given, s.Revision) || namesAny(given, s.RevisionAliases)
}

// hasReplaced reports whether the snapshot's revision is known to have come after the given one.
func (s *Snapshot) hasReplaced(given string) bool {
	return s.Revision != "" && !s.IsRevision(given) && (LaterRevision(s.Revision, given) || namesAny(given, s.EarlierRevisions))
}

// stillNamed reports whether a release of several sources has changed only in one that the user did not name.
func (t *Tracker) stillNamed(j *judgement) bool {
	return j.Fresh && j.UID == t.rollout.uid && j.Template == t.rollout.template && namesAny(t.policy.Revision, j.RevisionAliases)
}
