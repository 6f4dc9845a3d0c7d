package workload

import (
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Kind is a kind that has a reader.
type Kind struct {
	// APIResource has a version only for a built-in kind, which then needs no discovery.
	kube.APIResource
	Read Reader
	// ReadRemoved, if set, judges an object that is gone by what it left behind. It returns nil if that says nothing.
	// The UID is empty if the object was never seen.
	ReadRemoved func(view View, target Target, uid string) (*Reading, error)
	// NotBySelector keeps a bare selector from taking the kind.
	NotBySelector bool
	// Release makes --revision and --after-revision bind the targets of this kind, and leave the others alone.
	Release bool
	// NeedsRevision marks a kind whose previous revision looks healthy after a push, so that the user must say
	// which one to await.
	NeedsRevision bool
	// ReadStored takes the place of Read for a kind that is no API object, and is stored in others.
	ReadStored func(view View, target Target) (*Reading, error)
	// Supporting marks a kind that runs no pods. In a manifest or a release, it is skipped if it has nothing to await.
	Supporting bool
	// NamedOnly keeps manifests and releases from taking the kind.
	NamedOnly bool
}

// Catalog holds the kinds that have a reader. Of two that share a short name, the earlier one wins.
type Catalog []Kind

// With returns the catalog with the given kinds added. Their readers replace those of the same group and kind.
func (c Catalog) With(supplied ...Kind) Catalog {
	catalog := slices.Clone(c)
	for _, kind := range supplied {
		if i := catalog.index(kind.Group, kind.Kind); i >= 0 {
			catalog[i].Read = kind.Read
			catalog[i].NeedsRevision = false
			catalog[i].Supporting = false
			catalog[i].NamedOnly = false
		} else {
			catalog = append(catalog, kind)
		}
	}
	return catalog
}

// Find returns the kind, or false if it has no reader of its own.
func (c Catalog) Find(group, kind string) (Kind, bool) {
	if i := c.index(group, kind); i >= 0 {
		return c[i], true
	}
	return Kind{}, false
}

// Has reports whether the kind has a reader of its own.
func (c Catalog) Has(group, kind string) bool { return c.index(group, kind) >= 0 }

func (c Catalog) index(group, kind string) int {
	return slices.IndexFunc(c, func(k Kind) bool { return k.Group == group && k.Kind == kind })
}
