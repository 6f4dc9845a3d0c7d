package observe

import (
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// selector is a label selector, taken apart for merging.
type selector struct {
	labels.Selector
	// values holds each label that must have one particular value.
	values map[string]string
	// others is every other requirement, as text.
	others []string
}

// parseSelector takes text that it cannot parse as one opaque requirement, which the server will refuse.
func parseSelector(text string) selector {
	parsed, err := labels.Parse(text)
	if err != nil {
		return selector{Selector: labels.Nothing(), others: []string{text}}
	}
	s := selector{Selector: parsed, values: map[string]string{}}
	requirements, _ := parsed.Requirements()
	for _, requirement := range requirements {
		value, pinned := pinnedValue(requirement)
		_, repeated := s.values[requirement.Key()]
		if pinned && !repeated {
			s.values[requirement.Key()] = value
		} else {
			s.others = append(s.others, requirement.String())
		}
	}
	return s
}

// pinnedValue returns the only value that meets the requirement. An empty value does not count, since it is
// ambiguous inside "in (...)".
func pinnedValue(requirement labels.Requirement) (string, bool) {
	values := requirement.ValuesUnsorted()
	switch requirement.Operator() {
	case selection.Equals, selection.DoubleEquals, selection.In:
		return values[0], len(values) == 1 && values[0] != ""
	default:
		return "", false
	}
}

func (s selector) keys() []string { return slices.Sorted(maps.Keys(s.values)) }

// shape is the same for selectors that differ only in the values of their labels.
func (s selector) shape() string { return strings.Join(append(s.keys(), s.others...), ";") }

// valuesOf joins the values that the labels have for some keys.
func valuesOf(set map[string]string, keys []string) string {
	var joined strings.Builder
	for _, key := range keys {
		joined.WriteString(set[key])
		joined.WriteByte(',')
	}
	return joined.String()
}

// mergedSelector covers the members, which have one shape.
func mergedSelector(members []*member) string {
	first := members[0].selector
	var requirements []string
	for _, key := range first.keys() {
		values := distinctValues(members, key)
		if len(values) == 1 {
			requirements = append(requirements, key+"="+values[0])
		} else {
			requirements = append(requirements, key+" in ("+strings.Join(values, ",")+")")
		}
	}
	return strings.Join(append(requirements, first.others...), ",")
}

func distinctValues(members []*member, key string) []string {
	values := map[string]bool{}
	for _, m := range members {
		values[m.selector.values[key]] = true
	}
	return slices.Sorted(maps.Keys(values))
}
