package rules

import (
	"fmt"
	"slices"

	"github.com/expr-lang/expr/ast"
)

// guardAbsence rewrites an expression for objects whose status is still being filled in. As written,
// `status.ready == status.desired` is true and `status.a.b` is an error while the fields are absent. Once
// rewritten, a comparison that lacks a field is unknown: it makes nothing true, even under `not`, and
// `unknown || true` is still true. Any other value that lacks a field is nil.
func guardAbsence(root ast.Node, isCondition bool) ast.Node {
	if isCondition {
		return new(guard).condition(root, false)
	}
	return new(guard).value(root)
}

// guard counts the variables that it has made.
type guard struct{ variables int }

// need is a value that is worked out ahead of the node that uses it, to see that it is there.
type need struct {
	variable *ast.IdentifierNode
	value    ast.Node
	source   string
}

// needs are ordered so that each comes after those that it uses.
type needs []need

// condition guards a node that gives true or false. Where it is unknown it gives the value of unknown, which
// is whichever works against the whole expression being true.
func (g *guard) condition(node ast.Node, unknown bool) ast.Node {
	switch n := node.(type) {
	case *ast.UnaryNode:
		if n.Operator == "!" || n.Operator == "not" {
			n.Node = g.condition(n.Node, !unknown)
			return n
		}
	case *ast.BinaryNode:
		if isLogical(n) {
			n.Left, n.Right = g.condition(n.Left, unknown), g.condition(n.Right, unknown)
			return n
		}
	}
	return g.branches(node, &ast.BoolNode{Value: unknown}, func(n ast.Node) ast.Node { return g.condition(n, unknown) })
}

// value guards a node so that it gives nil where it lacks a field.
func (g *guard) value(node ast.Node) ast.Node { return g.branches(node, &ast.NilNode{}, g.value) }

// branches guards each way through a node, with guardBranch, so that only the one taken needs its fields.
func (g *guard) branches(node, fallback ast.Node, guardBranch func(ast.Node) ast.Node) ast.Node {
	var needed needs
	switch n := node.(type) {
	case *ast.VariableDeclaratorNode:
		n.Value, n.Expr = g.value(n.Value), guardBranch(n.Expr)
	case *ast.ConditionalNode:
		n.Cond, n.Exp1, n.Exp2 = g.operand(n.Cond, &needed, false), guardBranch(n.Exp1), guardBranch(n.Exp2)
	default:
		unknown, _ := fallback.(*ast.BoolNode)
		node = g.operand(node, &needed, unknown != nil && unknown.Value)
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
func (g *guard) operand(node ast.Node, needed *needs, unknown bool) ast.Node {
	if !mayBeAbsent(node) {
		return g.descend(node, needed, unknown)
	}
	g.variables++
	variable, source := &ast.IdentifierNode{Value: fmt.Sprint("value ", g.variables)}, node.String()
	value := g.optional(node, needed)
	*needed = append(*needed, need{variable: variable, value: value, source: source})
	return variable
}

// optional rewrites a node that is allowed to be nil itself.
func (g *guard) optional(node ast.Node, needed *needs) ast.Node {
	switch n := node.(type) {
	case *ast.ChainNode:
		return g.optional(n.Node, needed)
	case *ast.MemberNode:
		return call(n, "read field", g.optional(n.Node, needed), g.optional(n.Property, needed))
	case *ast.BinaryNode:
		if n.Operator == "??" {
			n.Left, n.Right = g.value(n.Left), g.value(n.Right)
			return n
		}
	case *ast.ConditionalNode, *ast.VariableDeclaratorNode:
		return g.value(n)
	}
	return g.descend(node, needed, false)
}

// descend rewrites the children of a node.
func (g *guard) descend(node ast.Node, needed *needs, unknown bool) ast.Node {
	operands := func(children ...*ast.Node) {
		for _, child := range children {
			if *child != nil {
				*child = g.operand(*child, needed, false)
			}
		}
	}
	switch n := node.(type) {
	case *ast.UnaryNode:
		operands(&n.Node)
	case *ast.BinaryNode:
		if (n.Operator == "==" || n.Operator == "!=") && (isNil(n.Left) || isNil(n.Right)) {
			n.Left, n.Right = g.value(n.Left), g.value(n.Right)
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
		g.arguments(n, needed)
	case *ast.BuiltinNode:
		g.builtinArguments(n, needed, unknown)
	}
	return node
}

func (g *guard) arguments(n *ast.CallNode, needed *needs) {
	if method, ok := n.Callee.(*ast.MemberNode); ok {
		method.Node, method.Optional = g.operand(method.Node, needed, false), false
	}
	name := n.Callee.String()
	for i, argument := range n.Arguments {
		if name == "isNil" || name == "default" {
			n.Arguments[i] = g.value(argument)
		} else {
			n.Arguments[i] = g.operand(argument, needed, false)
		}
	}
}

func (g *guard) builtinArguments(n *ast.BuiltinNode, needed *needs, unknown bool) {
	for i, argument := range n.Arguments {
		predicate, ok := argument.(*ast.PredicateNode)
		if !ok {
			n.Arguments[i] = g.operand(argument, needed, false)
			continue
		}
		switch n.Name {
		case "all", "any":
			predicate.Node = g.condition(predicate.Node, unknown)
		case "none":
			predicate.Node = g.condition(predicate.Node, !unknown)
		case "sum":
			// Kubernetes leaves out a counter that is zero.
			predicate.Node = &ast.BinaryNode{Operator: "??", Left: g.value(predicate.Node), Right: &ast.IntegerNode{}}
		case "map", "groupBy", "sortBy", "reduce":
			predicate.Node = g.value(predicate.Node)
		default:
			predicate.Node = g.condition(predicate.Node, false)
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
