package flux

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/progress"
	"github.com/rollout-gate/rollout-gate/internal/workload"
	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// fetchTime is source-controller's default timeout. A fetch that ends so long after another began after it.
const fetchTime = time.Minute

// address is the part of a source's spec that says what it fetches.
type address struct {
	URL string `json:"url"`
	Ref struct {
		Branch       string `json:"branch"`
		Tag          string `json:"tag"`
		SemVer       string `json:"semver"`
		SemVerFilter string `json:"semverFilter"`
		Name         string `json:"name"`
		Commit       string `json:"commit"`
		Digest       string `json:"digest"`
	} `json:"ref"`
	Endpoint   string `json:"endpoint"`
	BucketName string `json:"bucketName"`
	Prefix     string `json:"prefix"`
	Ignore     string `json:"ignore"`
}

// head takes the fields of a ref in source-controller's order of precedence. It is empty for a kind with no address.
func (a *address) head(kind string) workload.Head {
	ref := &a.Ref
	head := workload.Head{Repository: workload.Repository(a.URL)}
	switch {
	case a.BucketName != "":
		// A Bucket's revision is a digest of the files that it takes.
		head.Repository = a.Endpoint + "/" + a.BucketName
		head.Ref = a.Prefix + " " + a.Ignore
	case ref.Commit != "", ref.Digest != "", ref.Name != "":
		head.Ref = cmp.Or(ref.Commit, ref.Digest, strings.TrimPrefix(ref.Name, "refs/heads/"))
	case ref.SemVer != "":
		head.Ref = ref.SemVer + " " + ref.SemVerFilter
	case kind == "OCIRepository":
		head.Ref = cmp.Or(ref.Tag, "latest")
	case ref.Tag != "":
		head.Ref = "refs/tags/" + ref.Tag
	default:
		head.Ref = cmp.Or(ref.Branch, "master")
	}
	return head
}

// refOf returns the branch or tag in a source's revision.
func refOf(revision string) string {
	ref, _, _ := strings.Cut(revision, "@")
	return strings.TrimPrefix(strings.TrimPrefix(ref, "refs/heads/"), "refs/tags/")
}

// compareWith notes what the source lacks of the releases above. It returns false if that cannot be told.
func (s *source) compareWith(above []workload.Head, r *workload.Reading) bool {
	for _, theirs := range above {
		hasLater := !theirs.SeenBy.IsZero() && s.head.SeenBy.Sub(theirs.SeenBy) > fetchTime
		switch {
		case theirs.Denied != "" && theirs.Ref == refOf(s.revision) && !s.head.SharesRevision(theirs):
			r.Fresh = true
			r.Enter(progress.Unknown, result.ReasonForbidden, fmt.Sprintf(
				"without the permission to %s, the gate cannot tell whether %s must fetch revision %s too", theirs.Denied, s.ref, theirs.Revisions[0]))
			return false
		case s.head.Differs(theirs) && s.head.Ref == theirs.Ref && !hasLater:
			s.outdated = true
			s.awaits = fmt.Sprintf("waiting for %s to fetch revision %s", s.ref, cmp.Or(theirs.Revisions...))
		}
	}
	return true
}

// heads includes the revision that the Kustomization attempted, since its source may already have a later one.
func (k *kustomization) heads(view workload.View, object *kube.Object, src source) []workload.Head {
	attempted := k.Status.LastAttemptedRevision
	head := src.head
	head.Revisions = slices.Concat(head.Revisions, []string{hashOf(attempted)})
	if query := k.Spec.SourceRef.query(object); src.unread && attempted != "" && view.Refusal(query) == kube.Forbidden {
		head.Ref = refOf(attempted)
		head.Denied = workload.Permission(query)
	}
	return []workload.Head{head}
}
