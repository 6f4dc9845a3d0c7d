// Package access describes the permissions that a run needs, asks the cluster for them, and writes them as Roles.
package access

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rollout-gate/rollout-gate/internal/kube"
	"github.com/rollout-gate/rollout-gate/internal/phrase"
)

// Permission is one verb on one resource, as RBAC grants it.
type Permission struct {
	Verb string
	// Group is empty for the core group. Resource may name a subresource, as in "pods/log".
	Group    string
	Resource string
	// Name, if set, limits the permission to one object.
	Name string
	// Namespace is empty for the whole cluster.
	Namespace string
	// Destination says that it is needed in the cluster that a release deploys to.
	Destination bool
	// Optional says that most runs do as well without it.
	Optional bool
}

// On returns the permissions for the verbs on a query's whole resource.
func On(q kube.Query, verbs ...string) []Permission {
	permissions := make([]Permission, len(verbs))
	for i, verb := range verbs {
		permissions[i] = Permission{
			Verb: verb, Group: q.Resource.Group, Resource: q.Resource.Plural, Namespace: q.Namespace, Destination: q.Destination,
		}
	}
	return permissions
}

// ToFollow returns the permissions to read and watch what a query picks.
func ToFollow(q kube.Query) []Permission {
	switch {
	case q.IsLog():
		q.Resource.Plural += "/log"
		return On(q, "get")
	case q.Name != "":
		return On(q, "get", "list", "watch")
	default:
		return On(q, "list", "watch")
	}
}

// Optionally marks the permissions as optional.
func Optionally(permissions []Permission) []Permission {
	for i := range permissions {
		permissions[i].Optional = true
	}
	return permissions
}

// Subject is what the permission is on, such as "deployments.apps in namespace shop".
func (p Permission) Subject() string {
	plural, subresource, _ := strings.Cut(p.Resource, "/")
	resource := phrase.Join("/", kube.Resource{Group: p.Group, Plural: plural}.String(), subresource)
	where := "in namespace " + p.Namespace
	if p.Namespace == "" {
		where = "in the whole cluster"
	}
	if p.Destination {
		where += " of the destination"
	}
	return phrase.Join(" ", resource, p.Name, where)
}

// Normalize sorts the permissions and keeps each once. One that is both optional and required is required.
func Normalize(permissions []Permission) []Permission {
	sorted := slices.SortedFunc(slices.Values(permissions), func(a, b Permission) int {
		return cmp.Or(
			falseFirst(a.Destination, b.Destination),
			cmp.Compare(a.Namespace, b.Namespace),
			cmp.Compare(a.Group, b.Group),
			cmp.Compare(a.Resource, b.Resource),
			cmp.Compare(a.Name, b.Name),
			cmp.Compare(a.Verb, b.Verb),
			falseFirst(a.Optional, b.Optional),
		)
	})
	return slices.CompactFunc(sorted, func(a, b Permission) bool {
		a.Optional = b.Optional
		return a == b
	})
}

func falseFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	default:
		return 1
	}
}
