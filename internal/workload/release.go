package workload

import (
	"time"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	// MaxTargets is the most objects that one run follows.
	MaxTargets = 10_000
	// SkipNothingToAwait is why a Service that has no load balancer is left out.
	SkipNothingToAwait = "nothing to await"
	// SkipExcluded is why an object that the user excluded is left out.
	SkipExcluded = "excluded by --exclude"
)

// Release is what a deployer says about the objects of one revision. A reading that has one is Complete when
// the revision has been applied. It passes when the members have passed too.
type Release struct {
	Members []Member
	// Since is when the deployer began to apply the revision, by the cluster's clock. It is zero if unknown.
	Since time.Time
	// WaitsFor are the other releases that must be ready before the deployer applies this one.
	WaitsFor []Member
	// TiredOfMembers says that the reading's fault is only that the deployer has timed out on the members' health.
	TiredOfMembers bool
	// Elsewhere is set if the members are in another cluster.
	Elsewhere *Elsewhere
	// Heads are what it follows. A release at any depth below it that follows the same must see the same revision.
	Heads []Head
}

// MemberKind is a kind as a deployer names it. The version may be empty.
type MemberKind struct {
	Group   string `json:"group,omitempty"`
	Version string `json:"version,omitempty"`
	Kind    string `json:"kind"`
}

// Member is one object of a release.
type Member struct {
	Group   string `json:"group,omitempty"`
	Version string `json:"version,omitempty"`
	Kind    string `json:"kind"`
	// Namespace is ignored for a kind that has none.
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
	// Images are those that the live object must have.
	Images []string `json:"images,omitempty"`
	// Hook marks work that the deployer has started for this revision, and may delete when it ends.
	Hook bool `json:"hook,omitempty"`
	// Applied says that the member is known to be applied, although the rest of the release may not be.
	Applied bool `json:"applied,omitempty"`
	// Skip says why the member is not to be judged.
	Skip string `json:"skip,omitempty"`
}

// MemberKind returns the member's kind.
func (m Member) MemberKind() MemberKind {
	return MemberKind{Group: m.Group, Version: m.Version, Kind: m.Kind}
}

// Elsewhere describes the other cluster that a release is deployed to.
type Elsewhere struct {
	// Name is what the deployer calls the cluster.
	Name string
	// ChecksHealth says that the deployer judges the members itself, so that its word can stand in for theirs.
	ChecksHealth bool
	// Owns, if set, reports whether an object bears the release's mark. It tells a namesake in the wrong cluster.
	Owns func(*kube.Object) bool
}

// Awaited is what the run is waiting for, for a reader that has several revisions to choose from.
type Awaited struct {
	// Revision is the pinned revision, or else the one that the user named. It may be empty.
	Revision string
	// Named says that the user named a revision.
	Named bool
	// After is the revision that the awaited one must differ from. It may be empty.
	After string
	// Waited is how long the run has lasted.
	Waited time.Duration
	// ReadsElsewhere says that the run has a connection for members in another cluster.
	ReadsElsewhere bool
	// Heads are those of the releases above the target, until its own revision is settled.
	Heads []Head
}

// Treatment says what becomes of a release's members of one kind.
type Treatment struct {
	Kind MemberKind
	// Destination says which cluster was asked, as in [kube.Query].
	Destination bool

	Resource   kube.Resource
	Namespaced bool
	// Optional is as in [Target].
	Optional bool
	// Excluded are the names that --exclude drops.
	Excluded []string
	// Skip says why the kind is not judged.
	Skip string
	// Problem says why the kind cannot be looked up, and Reason is its reason in a result.
	Problem string
	Reason  string
}
