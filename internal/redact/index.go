package redact

import "slices"

// prefixLength is how many bytes of a string the index files it under.
const prefixLength = 4

// index finds many strings in a text, at a cost that does not grow with their number. The zero value is empty.
type index struct {
	members map[string]bool
	// lengths lists, for each prefix, how long the members that start with it are.
	lengths map[string][]int
	// shortest is the length of the shortest prefix.
	shortest int
}

func (x *index) add(member string) {
	if x.members == nil {
		x.members = map[string]bool{}
		x.lengths = map[string][]int{}
		x.shortest = prefixLength
	}
	x.members[member] = true
	prefix := member[:min(len(member), prefixLength)]
	x.shortest = min(x.shortest, len(prefix))
	if !slices.Contains(x.lengths[prefix], len(member)) {
		x.lengths[prefix] = append(x.lengths[prefix], len(member))
	}
}

// find returns every occurrence of a member, those that overlap included.
func (x *index) find(text string) []span {
	if len(x.members) == 0 {
		return nil
	}
	var found []span
	for start := range len(text) {
		rest := text[start:]
		for size := x.shortest; size <= min(prefixLength, len(rest)); size++ {
			for _, length := range x.lengths[rest[:size]] {
				if length <= len(rest) && x.members[rest[:length]] {
					found = append(found, span{start, start + length})
				}
			}
		}
	}
	return found
}
