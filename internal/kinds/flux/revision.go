package flux

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/rollout-gate/rollout-gate/internal/progress"
)

// fixedRef matches a tag that is a version or holds a commit. A branch, or a tag such as latest, names no one revision.
var fixedRef = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\d+\.\d+\.\d+|[0-9a-f]{7}`) })

// hashOf returns the commit or digest in a source's revision, which is written as main@sha1:HASH, sha256:HASH or,
// before Flux 2.0, main/HASH: https://github.com/fluxcd/flux2/tree/main/rfcs/0005-artifact-revision-and-digest
func hashOf(revision string) string {
	return revision[strings.LastIndexAny(revision, ":/")+1:]
}

// namesOf returns all that a user may call the revisions of a source.
func namesOf(revisions ...string) []string {
	var names []string
	for _, revision := range revisions {
		if revision == "" {
			continue
		}
		names = append(names, revision, hashOf(revision))
		if ref, digest, hasRef := strings.Cut(revision, "@"); hasRef {
			names = append(names, digest)
			if fixedRef().MatchString(ref) {
				names = append(names, strings.TrimPrefix(ref, "refs/tags/"))
			}
		}
	}
	return names
}

// chartNamesOf returns all that a user may call a chart's version. Flux may add 12 digits of a commit or a digest
// to it, so an awaited revision that starts with those is one of its names.
func chartNamesOf(version, awaited string) []string {
	const addedDigits = 12
	plain, build, hasBuild := strings.Cut(version, "+")
	if !hasBuild {
		return []string{version}
	}
	// Flux drops the v of a tag such as v1.4.0 when it adds the digest.
	names := []string{version, plain, "v" + plain}
	for part := range strings.SplitSeq(build, ".") {
		if len(part) != addedDigits {
			continue
		}
		names = append(names, part)
		if strings.HasPrefix(strings.ToLower(hashOf(awaited)), part) {
			names = append(names, awaited)
		}
	}
	return names
}

func isAmong(given string, names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return progress.NamesRevision(given, name) })
}
