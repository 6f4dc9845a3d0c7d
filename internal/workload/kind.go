package workload

import (
	"cmp"
	"slices"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// Kind is a kind that has a reader.
type Kind struct {
	// APIResource has a version only for a built-in kind, which then needs no discovery.
	kube.APIResource
	Read Reader
	// NotBySelector keeps a bare selector from taking the kind.
	NotBySelector bool
}

var registered []Kind

// register is called from each kind's own file, so that a new kind touches no other.
func register(kind Kind) { registered = append(registered, kind) }

// Catalog holds the kinds that have a reader, built-in ones first, so that they win a shared short name.
type Catalog []Kind

// NewCatalog returns the gate's own kinds and the given ones, which replace any of the same group and kind.
func NewCatalog(supplied ...Kind) Catalog {
	catalog := Catalog(slices.Clone(registered))
	slices.SortStableFunc(catalog, func(a, b Kind) int { return cmp.Compare(b.Version, a.Version) })
	for _, kind := range supplied {
		if i := catalog.index(kind.Group, kind.Kind); i >= 0 {
			catalog[i].Read = kind.Read
		} else {
			catalog = append(catalog, kind)
		}
	}
	return catalog
}

func (c Catalog) index(group, kind string) int {
	return slices.IndexFunc(c, func(k Kind) bool { return k.Group == group && k.Kind == kind })
}

// Has reports whether the kind has a reader of its own.
func (c Catalog) Has(group, kind string) bool { return c.index(group, kind) >= 0 }
