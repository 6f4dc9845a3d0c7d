package argocd

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
)

// defaultBranch is also what an empty targetRevision means.
const defaultBranch = "HEAD"

var (
	// repositoryURL takes the host and the path from a URL, or from the form USER@HOST:PATH.
	repositoryURL = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[a-z+]+://)?(?:[^@/]+@)?([^:/]+)(?::\d+/|[:/])/*(.*?)(?:\.git)?/*$`)
	})
	// fixedRef matches a tag, a version or a commit, none of which is the default branch.
	fixedRef = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^refs/tags/|^v?\d+\.\d+|^[0-9a-f]{7,}$`) })
)

// awaitNested holds a parent back while a nested Application that follows the same branch has not seen the commit.
// Each polls by itself, and looks healthy at the commit before.
func (app *application) awaitNested(view workload.View, r *workload.Reading) error {
	var behind []string
	for _, object := range app.nestedApplications(view) {
		nested, err := kube.Decode[application](object)
		if err != nil {
			return err
		}
		if nested.isBehind(app) {
			behind = append(behind, "application/"+object.Name)
		}
	}
	if len(behind) > 0 {
		r.Marks = map[progress.Mark]float64{"nested that are behind": -float64(len(behind))}
		r.Enter(progress.Rolling, "Comparing", "waiting for "+phrase.Some(behind, maxNamed)+" to see this revision")
	}
	return nil
}

// nestedApplications includes those that its ApplicationSets have generated. One that is missing or cannot be read
// is left out, and fails as a child.
func (app *application) nestedApplications(view workload.View) []*kube.Object {
	var nested []*kube.Object
	for _, res := range app.Status.Resources {
		var found []*kube.Object
		switch {
		case !res.isRelease():
		case res.Kind == "Application":
			found, _ = view.LookUp(kube.Query{Resource: applications, Namespace: res.Namespace, Name: res.Name})
		default:
			found, _ = generatedBy(view, res.Namespace, res.Name)
		}
		nested = append(nested, found...)
	}
	return nested
}

// isBehind is false for one that cannot compare, which is left to fail as a child.
func (app *application) isBehind(parent *application) bool {
	own := app.Status.Sync.parts()
	wanted := parent.Status.Sync.parts()
	sources := app.sources()
	parentSources := parent.sources()
	if len(own) != len(sources) || len(wanted) != len(parentSources) || app.obstacle() != nil {
		return false
	}
	// Only Git knows which branch is the default. Two that still differ after a new comparison are not the same.
	hasLooked := app.Status.ReconciledAt.After(parent.sawRevisionBy())
	for i, ours := range sources {
		for _, theirs := range parentSources {
			if slices.Contains(wanted, own[i]) || ours.repository() != theirs.repository() {
				continue
			}
			if ours.ref() == theirs.ref() || !hasLooked && mayBeOneBranch(ours.ref(), theirs.ref()) {
				return true
			}
		}
	}
	return false
}

// sawRevisionBy is the earliest time at which the Application is known to have had its revision.
func (app *application) sawRevisionBy() time.Time {
	if app.lastSyncIsOf(app.Status.Sync.revision) {
		return app.Status.OperationState.StartedAt
	}
	return app.Status.ReconciledAt
}

func mayBeOneBranch(a, b string) bool {
	return (a == defaultBranch || b == defaultBranch) && !fixedRef().MatchString(a) && !fixedRef().MatchString(b)
}

func (s source) text(field string) string {
	text, _ := s[field].(string)
	return strings.TrimSpace(text)
}

// repository includes the chart, if there is one.
func (s source) repository() string { return Repository(s.text("repoURL")) + " " + s.text("chart") }

// Repository is the same for each way to spell a repository's address.
func Repository(address string) string {
	return repositoryURL().ReplaceAllString(strings.ToLower(strings.TrimSpace(address)), "$1/$2")
}

func (s source) ref() string {
	return cmp.Or(strings.TrimPrefix(s.text("targetRevision"), "refs/heads/"), defaultBranch)
}
