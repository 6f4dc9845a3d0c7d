package rules

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// tolerateAbsence rewrites an expression for objects whose status is still being filled in. As written,
// `status.ready == status.desired` is true and `status.a.b` is an error while the fields are absent. Once
// rewritten, a comparison that lacks a field is unknown: it makes nothing true, even under `not`, and
// `unknown || true` is still true. Any other value that lacks a field is nil.
func tolerateAbsence(root ast.Node, isCondition bool) ast.Node {
	if isCondition {
		return new(rewriter).condition(root, false)
	}
	return new(rewriter).value(root)
}

// rewriter counts the variables that it has made.
type rewriter struct{ variables int }

// need is a value that is worked out ahead of the node that uses it, to see that it is there.
type need struct {
	variable *ast.IdentifierNode
	value    ast.Node
	source   string
}

// needs are ordered so that each comes after those that it uses.
type needs []need

// condition rewrites a node that gives true or false. Where it is unknown it gives the value of unknown, which
// is whichever works against the whole expression being true.
func (w *rewriter) condition(node ast.Node, unknown bool) ast.Node {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			n.Node = w.condition(n.Node, !unknown)
			return n
		}
	case *ast.BinaryNode:
		if isLogical(n) {
			n.Left = w.condition(n.Left, unknown)
			n.Right = w.condition(n.Right, unknown)
			return n
		}
	}
	return w.branches(node, &ast.BoolNode{Value: unknown}, func(n ast.Node) ast.Node { return w.condition(n, unknown) })
}

// value rewrites a node so that it gives nil where it lacks a field.
func (w *rewriter) value(node ast.Node) ast.Node { return w.branches(node, &ast.NilNode{}, w.value) }

// branches rewrites each way through a node, with rewriteBranch, so that only the one taken needs its fields.
func (w *rewriter) branches(node, fallback ast.Node, rewriteBranch func(ast.Node) ast.Node) ast.Node {
	var needed needs
	switch n := node.(type) {
	case *ast.VariableDeclaratorNode:
		n.Value = w.value(n.Value)
		n.Expr = rewriteBranch(n.Expr)
	case *ast.ConditionalNode:
		n.Cond = w.operand(n.Cond, &needed, false)
		n.Exp1 = rewriteBranch(n.Exp1)
		n.Exp2 = rewriteBranch(n.Exp2)
	default:
		unknown, _ := fallback.(*ast.BoolNode)
		node = w.operand(node, &needed, unknown != nil && unknown.Value)
	}
	for _, need := range slices.Backward(needed) {
		present := call(need.value, "is present", need.variable, &ast.StringNode{Value: need.source})
		node = &ast.VariableDeclaratorNode{
			Name: need.variable.Value, Value: need.value, Expr: &ast.ConditionalNode{Cond: present, Exp1: node, Exp2: fallback},
		}
	}
	return node
}

// operand rewrites a node, and adds the fields that it cannot do without to needed.
func (w *rewriter) operand(node ast.Node, needed *needs, unknown bool) ast.Node {
	if !mayBeAbsent(node) {
		return w.descend(node, needed, unknown)
	}
	w.variables++
	variable := &ast.IdentifierNode{Value: fmt.Sprint("value ", w.variables)}
	source := node.String()
	value := w.optional(node, needed)
	*needed = append(*needed, need{variable: variable, value: value, source: source})
	return variable
}

// optional rewrites a node that is allowed to be nil itself.
func (w *rewriter) optional(node ast.Node, needed *needs) ast.Node {
	switch n := node.(type) {
	case *ast.ChainNode:
		return w.optional(n.Node, needed)
	case *ast.MemberNode:
		return call(n, "read field", w.optional(n.Node, needed), w.optional(n.Property, needed))
	case *ast.BinaryNode:
		if n.Operator == "??" {
			n.Left = w.value(n.Left)
			n.Right = w.value(n.Right)
			return n
		}
	case *ast.ConditionalNode, *ast.VariableDeclaratorNode:
		return w.value(n)
	}
	return w.descend(node, needed, false)
}

// descend rewrites the children of a node.
func (w *rewriter) descend(node ast.Node, needed *needs, unknown bool) ast.Node {
	operands := func(children ...*ast.Node) {
		for _, child := range children {
			if *child != nil {
				*child = w.operand(*child, needed, false)
			}
		}
	}
	switch n := node.(type) {
	case *ast.UnaryNode:
		operands(&n.Node)
	case *ast.BinaryNode:
		if (n.Operator == "==" || n.Operator == "!=") && (isNil(n.Left) || isNil(n.Right)) {
			n.Left = w.value(n.Left)
			n.Right = w.value(n.Right)
		} else {
			operands(&n.Left, &n.Right)
		}
	case *ast.SliceNode:
		operands(&n.Node, &n.From, &n.To)
	case *ast.PairNode:
		operands(&n.Key, &n.Value)
	case *ast.ArrayNode:
		operands(pointersTo(n.Nodes)...)
	case *ast.MapNode:
		operands(pointersTo(n.Pairs)...)
	case *ast.SequenceNode:
		operands(pointersTo(n.Nodes)...)
	case *ast.CallNode:
		w.arguments(n, needed)
	case *ast.BuiltinNode:
		w.builtinArguments(n, needed, unknown)
	}
	return node
}

func (w *rewriter) arguments(n *ast.CallNode, needed *needs) {
	if method, ok := n.Callee.(*ast.MemberNode); ok {
		method.Node = w.operand(method.Node, needed, false)
		method.Optional = false
	}
	name := n.Callee.String()
	for i, argument := range n.Arguments {
		if name == "isNil" || name == "default" {
			n.Arguments[i] = w.value(argument)
		} else {
			n.Arguments[i] = w.operand(argument, needed, false)
		}
	}
}

func (w *rewriter) builtinArguments(n *ast.BuiltinNode, needed *needs, unknown bool) {
	for i, argument := range n.Arguments {
		predicate, ok := argument.(*ast.PredicateNode)
		if !ok {
			n.Arguments[i] = w.operand(argument, needed, false)
			continue
		}
		switch n.Name {
		case "all", "any":
			predicate.Node = w.condition(predicate.Node, unknown)
		case "none":
			predicate.Node = w.condition(predicate.Node, !unknown)
		case "sum":
			// Kubernetes leaves out a counter that is zero.
			predicate.Node = &ast.BinaryNode{Operator: "??", Left: w.value(predicate.Node), Right: &ast.IntegerNode{}}
		case "map", "groupBy", "sortBy", "reduce":
			predicate.Node = w.value(predicate.Node)
		default:
			predicate.Node = w.condition(predicate.Node, false)
		}
	}
}

// mayBeAbsent reports whether a node can be nil for want of a field.
func mayBeAbsent(node ast.Node) bool {
	switch n := node.(type) {
	case *ast.IdentifierNode, *ast.PointerNode, *ast.MemberNode, *ast.ChainNode, *ast.ConditionalNode, *ast.VariableDeclaratorNode:
		return true
	case *ast.BinaryNode:
		return n.Operator == "??"
	case *ast.CallNode:
		return slices.Contains([]string{"condition", "default"}, n.Callee.String())
	case *ast.BuiltinNode:
		return slices.Contains([]string{"get", "first", "last", "find", "findLast", "findIndex", "findLastIndex"}, n.Name)
	}
	return false
}

func isLogical(n *ast.BinaryNode) bool {
	return slices.Contains([]string{"&&", "||", "and", "or"}, n.Operator)
}

func isNil(node ast.Node) bool {
	_, ok := node.(*ast.NilNode)
	return ok
}

// call makes a call to one of the [variables], whose errors point at the given node.
func call(at ast.Node, name string, arguments ...ast.Node) ast.Node {
	node := &ast.CallNode{Callee: &ast.IdentifierNode{Value: name}, Arguments: arguments}
	node.SetLocation(at.Location())
	return node
}

func pointersTo(nodes []ast.Node) []*ast.Node {
	pointers := make([]*ast.Node, len(nodes))
	for i := range nodes {
		pointers[i] = &nodes[i]
	}
	return pointers
}
