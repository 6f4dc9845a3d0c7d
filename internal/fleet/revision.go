package fleet

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Revision identifies one revision of one workload.
type Revision struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	Revision  string `json:"revision"`
	// UnscaledDigest recognizes the release of a kind whose revision changes with scaling.
	UnscaledDigest string `json:"unscaledDigest,omitempty"`
}

func revisionsOf(targets []result.Target) []Revision {
	var revisions []Revision
	for _, target := range targets {
		// A release's pod is a hook as a rule, and gone by the next look.
		if target.Parent != nil && target.Kind == "Pod" {
			continue
		}
		revisions = append(revisions, Revision{
			Kind:           target.Kind,
			Namespace:      target.Namespace,
			Name:           target.Name,
			UID:            target.UID,
			Revision:       target.Revision,
			UnscaledDigest: target.UnscaledDigest,
		})
	}
	return revisions
}

func (r Revision) hasNameOf(target result.Target) bool {
	return r.Kind == target.Kind && r.Namespace == target.Namespace && r.Name == target.Name
}

// matches reports whether the target is the same object, and still runs this revision, even if restarted or scaled.
func (r Revision) matches(target result.Target) bool {
	sameTemplate := r.Revision == target.Revision || slices.Contains(target.RestartOf, r.Revision)
	onlyScaled := r.UnscaledDigest != "" && r.UnscaledDigest == target.UnscaledDigest
	return r.UID != "" && r.UID == target.UID && (sameTemplate || onlyScaled)
}

// oneOffKinds do their work once. They cannot break afterwards, and are often deleted when they are done.
var oneOffKinds = []string{"Job", "AnalysisRun", "ProvisioningRequest", "Workload"}

func longRunning(revisions []Revision) []Revision {
	return slices.DeleteFunc(slices.Clone(revisions), func(r Revision) bool { return slices.Contains(oneOffKinds, r.Kind) })
}

// identifying returns the revisions by which a release is recognized in a cluster: the long-running ones, or all of
// them if the release has only Jobs and their like.
func identifying(revisions []Revision) []Revision {
	if lasting := longRunning(revisions); len(lasting) > 0 {
		return lasting
	}
	return revisions
}

// firstChanged returns a target that was seen running something other than the revision of its name.
func firstChanged(revisions []Revision, targets []result.Target) *result.Target {
	for i, target := range targets {
		wasSeen := target.UID != "" && target.Revision != ""
		isKnown := slices.ContainsFunc(revisions, func(r Revision) bool { return r.hasNameOf(target) })
		if wasSeen && isKnown && !anyMatches(revisions, target) {
			return &targets[i]
		}
	}
	return nil
}

// firstMissing returns a revision whose workload is not among the targets.
func firstMissing(revisions []Revision, targets []result.Target) *Revision {
	for i, revision := range revisions {
		if !slices.ContainsFunc(targets, revision.hasNameOf) {
			return &revisions[i]
		}
	}
	return nil
}

// allMatch reports whether the targets run exactly these revisions.
func allMatch(revisions []Revision, targets []result.Target) bool {
	differs := func(target result.Target) bool { return !anyMatches(revisions, target) }
	return len(revisions) == len(targets) && !slices.ContainsFunc(targets, differs)
}

func anyMatches(revisions []Revision, target result.Target) bool {
	return slices.ContainsFunc(revisions, func(r Revision) bool { return r.matches(target) })
}
