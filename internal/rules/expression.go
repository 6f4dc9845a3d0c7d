package rules

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/compiler"
	exprfile "github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

const maxExpressionBytes = 4096

// valueKind is what an expression must yield, in the words of an error.
type valueKind string

const (
	truthValue  valueKind = "true or false"
	numberValue valueKind = "a number"
	textValue   valueKind = "text"
)

func (k valueKind) accepts(t reflect.Type) bool {
	if t == nil {
		return false
	}
	zero := reflect.Zero(t)
	isNumber := zero.CanInt() || zero.CanUint() || zero.CanFloat()
	switch k {
	case truthValue:
		return t.Kind() == reflect.Bool
	case numberValue:
		return isNumber
	default:
		return t.Kind() == reflect.String || isNumber
	}
}

type expression struct {
	name    string
	source  string
	yields  valueKind
	program *vm.Program
}

func compileExpression(name, source string, yields valueKind) (*expression, error) {
	e := &expression{name: name, source: source, yields: yields}
	if len(source) > maxExpressionBytes {
		return nil, fmt.Errorf("%s is longer than the limit of %d bytes", name, maxExpressionBytes)
	}
	// Check the text as it was written, so that errors point into it. A verdict must not depend on the
	// runner's clock, or a replay would differ.
	checked, err := expr.Compile(source, expr.Env(new(scope).variables()), expr.DisableBuiltin("now"), expr.Optimize(false))
	if err != nil {
		return nil, e.locate(err)
	}
	if t := checked.Node().Type(); t != nil && t.Kind() != reflect.Interface && !yields.accepts(t) {
		return nil, fmt.Errorf("%s must give %s, not %s", name, yields, t)
	}
	tree, err := parser.Parse(source)
	if err != nil {
		return nil, e.locate(err)
	}
	tree.Node = tolerateAbsence(tree.Node, yields == truthValue)
	ast.Walk(&tree.Node, loopChecks{})
	e.program, err = compiler.Compile(tree, nil)
	if err != nil {
		return nil, e.locate(err)
	}
	return e, nil
}

// loopChecks makes every turn of a loop check that the rule has not run out of time.
type loopChecks struct{}

func (loopChecks) Visit(node *ast.Node) {
	if predicate, ok := (*node).(*ast.PredicateNode); ok {
		predicate.Node = &ast.SequenceNode{Nodes: []ast.Node{call(predicate, "check time"), predicate.Node}}
	}
}

// locate says where in the expression an error is, without the library's drawing of the place.
func (e *expression) locate(err error) error {
	if located, ok := errors.AsType[*exprfile.Error](err); ok {
		return fmt.Errorf("%s, line %d, column %d: %s", e.name, located.Line, located.Column+1, located.Message)
	}
	return fmt.Errorf("%s: %w", e.name, err)
}

func (e *expression) oneLine() string { return strings.Join(strings.Fields(e.source), " ") }
