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
}

// Catalog holds the kinds that have a reader. Of two that share a short name, the earlier one wins.
type Catalog []Kind

// With returns the catalog with the given kinds added. Their readers replace those of the same group and kind.
func (c Catalog) With(supplied ...Kind) Catalog {
	catalog := slices.Clone(c)
	for _, kind := range supplied {
		if i := catalog.index(kind.Group, kind.Kind); i >= 0 {
			catalog[i].Read = kind.Read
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
