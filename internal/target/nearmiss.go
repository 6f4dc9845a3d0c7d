package target

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rollout-gate/rollout-gate/internal/suggest"
)

// mayBeCRD reports whether a CRD could bring the group. Its group must hold a dot.
func mayBeCRD(group string) bool {
	return strings.Contains(group, ".") && !isKubernetesGroup(group)
}

// checkSpelling tells a mistake from a missing CRD, for a kind that the cluster does not serve.
// For a mistake it returns the end of a sentence that says what to write, and otherwise "".
func (r *resolver) checkSpelling(ctx context.Context, kind schema.GroupKind) string {
	known := r.kindsNear(ctx, kind)
	meant := slices.IndexFunc(known, func(other schema.GroupKind) bool {
		return strings.EqualFold(other.Kind, kind.Kind) && (similarGroups(kind.Group, other.Group) || !mayBeCRD(kind.Group))
	})
	if meant < 0 {
		known = slices.DeleteFunc(known, func(other schema.GroupKind) bool { return !similarGroups(kind.Group, other.Group) })
		names := make([]string, len(known))
		for i, other := range known {
			names[i] = strings.ToLower(other.Kind)
		}
		meant = slices.Index(names, suggest.Closest(strings.ToLower(kind.Kind), names))
	}
	switch {
	case meant >= 0:
		return fmt.Sprintf("did you mean %s?", describeKind(known[meant]))
	case !mayBeCRD(kind.Group):
		return "kubectl api-resources lists the kinds that it does serve"
	default:
		return ""
	}
}

// kindsNear returns the kinds that the gate knows, and those that the cluster serves in similar groups.
// A failed request costs only a suggestion.
func (r *resolver) kindsNear(ctx context.Context, kind schema.GroupKind) []schema.GroupKind {
	known := slices.Clone(kubernetesKinds())
	for _, entry := range r.Catalog {
		if !isFromRule(entry) {
			known = append(known, groupKindOf(entry.APIResource))
		}
	}
	groups, _ := r.client.Groups(ctx)
	for _, group := range groups {
		if !similarGroups(kind.Group, group.Name) {
			continue
		}
		served, _ := r.client.Resources(ctx, group.Name)
		for _, api := range served {
			known = append(known, groupKindOf(api))
		}
	}
	return slices.DeleteFunc(known, func(other schema.GroupKind) bool { return other == kind })
}

// similarGroups reports whether the groups differ only by a typo, or by a prefix such as "db." in "db.example.com".
func similarGroups(written, other string) bool {
	return similarWords(written, other) || strings.HasSuffix(written, "."+other) || strings.HasSuffix(other, "."+written)
}

func similarWords(written, other string) bool {
	return strings.EqualFold(written, other) ||
		suggest.Closest(strings.ToLower(written), []string{strings.ToLower(other)}) != ""
}

func describeKind(kind schema.GroupKind) string {
	if kind.Group == "" {
		return fmt.Sprintf("kind %s of the core group", kind.Kind)
	}
	return fmt.Sprintf("kind %s of group %q", kind.Kind, kind.Group)
}
