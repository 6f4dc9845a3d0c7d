package workload

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
)

// Head is a branch, or another name that moves, as one release has seen it. Each release polls by itself, so a nested
// one looks healthy at the commit before until it has seen the same.
type Head struct {
	// Repository comes from [Repository], and is empty if unknown. Ref names a branch without refs/heads/.
	Repository string
	Ref        string
	// Revisions are the commits, digests or versions that the release has from it.
	Revisions []string
	// SeenBy is a time at which the release already had them, by the cluster's clock. It is zero if unknown.
	SeenBy time.Time
	// Denied is the permission that the gate lacks to learn the repository.
	Denied string
}

// Differs reports whether the two are of one repository, and have no revision in common.
func (h Head) Differs(other Head) bool {
	return h.Repository != "" && h.Repository == other.Repository && !h.SharesRevision(other)
}

// SharesRevision reports whether the two have a revision in common.
func (h Head) SharesRevision(other Head) bool {
	return slices.ContainsFunc(h.Revisions, func(revision string) bool { return revision != "" && slices.Contains(other.Revisions, revision) })
}

// repositoryURL takes the host and the path from a URL, or from the form USER@HOST:PATH.
var repositoryURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^@/]+@)?([^:/]+)(?::\d+/|[:/])/*(.*?)(?:\.git)?/*$`)
})

// Repository is the same for each way to spell a repository's address.
func Repository(address string) string {
	return repositoryURL().ReplaceAllString(strings.ToLower(strings.TrimSpace(address)), "$1/$2")
}
