package observe

import (
	"cmp"
	"slices"
	"sync/atomic"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

const (
	// maxSeparate is how many requests are not worth merging at the price of reading other objects, or of
	// starting watches again.
	maxSeparate = 8
	// maxSelectorBytes keeps a URL within the 8 KiB that nginx allows by default:
	// https://nginx.org/en/docs/http/ngx_http_core_module.html#large_client_header_buffers
	maxSelectorBytes = 6000
)

// member is one of the caller's queries.
type member struct {
	query    kube.Query
	selector selector
	// dropped is set once the caller no longer wants news of the query.
	dropped atomic.Bool
}

func newMember(q kube.Query) *member { return &member{query: q, selector: parseSelector(q.Labels)} }

// family is the same for the members that can share a request.
func (m *member) family() kube.Query {
	q := m.query
	switch {
	case q.Name == "":
		q.Labels = m.selector.shape()
	case q.Resource == kube.Pods || q.Resource == kube.Secrets:
		// The API cannot select several names, so sharing would read the whole namespace's pods or Secrets.
	default:
		q.Name = "*"
	}
	return q
}

// groupBy keeps the order of the members, and of each group's first member.
func groupBy[K comparable](members []*member, keyOf func(*member) K) [][]*member {
	var groups [][]*member
	places := map[K]int{}
	for _, m := range members {
		key := keyOf(m)
		if _, known := places[key]; !known {
			places[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[places[key]] = append(groups[places[key]], m)
	}
	return groups
}

// families returns the distinct queries, as members, in groups that can share requests.
func families(queries []kube.Query) [][]*member {
	var members []*member
	seen := map[kube.Query]bool{}
	for _, q := range queries {
		if !seen[q] {
			seen[q] = true
			members = append(members, newMember(q))
		}
	}
	return groupBy(members, (*member).family)
}

func separate(members []*member) [][]*member { return slices.Collect(slices.Chunk(members, 1)) }

// merge divides a family into groups, each of which one request serves.
func merge(family []*member) [][]*member {
	if family[0].query.Name != "" {
		if len(family) <= maxSeparate {
			return separate(family)
		}
		return [][]*member{family}
	}
	// Selectors that differ in a single label merge into one that matches exactly their objects.
	groups := groupBy(family, valuesButMostVaried(family))
	if len(groups) > maxSeparate {
		// Each target has its own value of several labels, as with Helm's name and instance. The merged
		// selector also matches an object that mixes the values of two targets, which is rare.
		groups = [][]*member{family}
	}
	var chunks [][]*member
	for _, group := range groups {
		chunks = append(chunks, chunkByLength(group)...)
	}
	return chunks
}

// valuesButMostVaried returns a function that gives a member's label values, less the label that has the most
// different values in the family.
func valuesButMostVaried(family []*member) func(*member) string {
	keys := family[0].selector.keys()
	slices.SortStableFunc(keys, func(a, b string) int {
		return cmp.Compare(len(distinctValues(family, b)), len(distinctValues(family, a)))
	})
	rest := keys[min(1, len(keys)):]
	return func(m *member) string { return valuesOf(m.selector.values, rest) }
}

// chunkByLength splits a group so that each merged selector fits in a URL.
func chunkByLength(group []*member) [][]*member {
	var chunks [][]*member
	var listed map[[2]string]bool
	length := maxSelectorBytes
	for _, m := range group {
		if length >= maxSelectorBytes {
			chunks = append(chunks, nil)
			listed = map[[2]string]bool{}
			length = len(m.query.Labels)
		}
		last := len(chunks) - 1
		chunks[last] = append(chunks[last], m)
		for key, value := range m.selector.values {
			if label := [2]string{key, value}; !listed[label] {
				listed[label] = true
				length += len(value) + len("%2C")
			}
		}
	}
	return chunks
}
