package trim

import (
	"slices"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"

	"github.com/rollout-gate/rollout-gate/internal/rules"
)

// RuleFields are the fields that a user's rule reads.
type RuleFields struct {
	reads []read
	// words holds every string and field name that the rule spells out.
	words map[string]bool
}

// read is one place in the object that an expression names.
type read struct {
	// path leads from the top of the object, and passes through lists.
	path []string
	// whole is false where the rule only counts the value, tests that it is there, or looks at named
	// fields of its items.
	whole bool
}

// FieldsOf finds what a rule reads. The rule has been checked, so each of its expressions parses or is empty.
func FieldsOf(rule rules.Rule) *RuleFields {
	finder := &readFinder{
		words:   map[string]bool{},
		paths:   map[ast.Node][]string{},
		partial: map[ast.Node]bool{},
	}
	sources := []string{rule.Fresh, rule.Failed, rule.Complete, rule.Paused, rule.Progress, rule.Message, rule.Revision}
	for _, source := range sources {
		if tree, err := parser.Parse(source); err == nil {
			ast.Walk(&tree.Node, finder)
		}
	}
	found := &RuleFields{words: finder.words}
	for node, path := range finder.paths {
		found.reads = append(found.reads, read{path: path, whole: !finder.partial[node]})
	}
	if finder.usesConditions {
		found.reads = append(found.reads, read{path: []string{"status", "conditions"}})
	}
	return found
}

// dataFields hold what a Secret or a ConfigMap stores.
var dataFields = []string{"data", "stringData", "binaryData"}

// ReadsData reports whether the rule, if it is for Secrets or ConfigMaps, may read what they store.
func (r *RuleFields) ReadsData() bool {
	return slices.ContainsFunc(r.reads, func(place read) bool {
		return len(place.path) == 0 || slices.Contains(dataFields, place.path[0])
	})
}

// readFinder visits the nodes of an expression, children first.
type readFinder struct {
	words map[string]bool
	// paths holds the longest chains of fields that start at the object.
	paths          map[ast.Node][]string
	partial        map[ast.Node]bool
	usesConditions bool
}

// itemFunctions go through a list and hand each item to a predicate, or only count the items.
var itemFunctions = []string{
	"len", "all", "any", "one", "none", "count", "filter", "find", "findLast", "findIndex", "findLastIndex",
	"map", "sum", "first", "last", "keys",
}

func (f *readFinder) Visit(visited *ast.Node) {
	switch node := (*visited).(type) {
	case *ast.StringNode:
		f.words[node.Value] = true
	case *ast.IdentifierNode:
		switch node.Value {
		case "object", "$env":
			f.paths[node] = []string{}
		case "metadata", "spec", "status":
			f.paths[node] = []string{node.Value}
		case "condition":
			f.usesConditions = true
		}
	case *ast.ChainNode:
		f.extend(node.Node, node)
	case *ast.MemberNode:
		switch property := node.Property.(type) {
		case *ast.StringNode:
			f.extend(node.Node, node, property.Value)
		case *ast.IntegerNode:
			f.extend(node.Node, node)
		}
	case *ast.BuiltinNode:
		if slices.Contains(itemFunctions, node.Name) && len(node.Arguments) > 0 {
			f.partial[node.Arguments[0]] = true
		}
	case *ast.BinaryNode:
		if _, isNil := node.Right.(*ast.NilNode); isNil {
			f.partial[node.Left] = true
		}
	}
}

// extend moves the path of a node, if it has one, to the node around it.
func (f *readFinder) extend(inner, outer ast.Node, names ...string) {
	path, isPath := f.paths[inner]
	if !isPath {
		return
	}
	if root, isRoot := inner.(*ast.IdentifierNode); isRoot && root.Value == "$env" {
		return
	}
	delete(f.paths, inner)
	f.paths[outer] = slices.Concat(path, names)
}
