package words

import "strings"

// Branch is one row of a tree.
type Branch struct {
	// Index is the row's place in the list that the tree was made from.
	Index int
	// Prefix sets a child under its parent. It is empty at the top.
	Prefix string
}

// Tree puts each row under its parent. A family takes the place of its first row, so what came first stays near the
// top. A row whose parent is not among the keys stands by itself.
func Tree[K comparable](keys, parents []K) []Branch {
	places := map[K]int{}
	for i, key := range keys {
		places[key] = i
	}
	const top = -1
	children := map[int][]int{}
	placed := map[int]bool{}
	for i := range keys {
		for row := i; row != top && !placed[row]; {
			placed[row] = true
			parent, found := places[parents[row]]
			// The gate lists no cycles, but a stored result can be edited.
			if !found || parent == row || isAbove(children, row, parent) {
				parent = top
			}
			children[parent] = append(children[parent], row)
			row = parent
		}
	}
	var branches []Branch
	var add func(parent, depth int)
	add = func(parent, depth int) {
		for i, row := range children[parent] {
			branches = append(branches, Branch{Index: row, Prefix: branchPrefix(depth, i == len(children[parent])-1)})
			add(row, depth+1)
		}
	}
	add(top, 0)
	return branches
}

func isAbove(children map[int][]int, row, other int) bool {
	for _, child := range children[row] {
		if child == other || isAbove(children, child, other) {
			return true
		}
	}
	return false
}

// branchPrefix starts with no space, which would be trimmed.
func branchPrefix(depth int, last bool) string {
	switch {
	case depth == 0:
		return ""
	case last:
		return strings.Repeat("│ ", depth-1) + "└ "
	}
	return strings.Repeat("│ ", depth-1) + "├ "
}
