// Package condition judges a provider's result with Argo Rollouts' evaluator, and tells a result that holds
// no data from one that does.
package condition

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/argoproj/argo-rollouts/pkg/apis/rollouts/v1alpha1"
	"github.com/argoproj/argo-rollouts/utils/evaluate"
	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/sirupsen/logrus"

	"github.com/rollout-gate/rollout-gate/pkg/result"
)

// Pair is the success and failure condition of a metric. Either may be absent.
type Pair struct {
	success, failure string
	mentions         mentions
}

// scope declares what Argo's evaluator defines. That one needs a result before it can compile anything.
type scope struct {
	Result  any                `expr:"result"`
	AsInt   func(any) int64    `expr:"asInt"`
	AsFloat func(any) float64  `expr:"asFloat"`
	IsNaN   func(float64) bool `expr:"isNaN"`
	IsInf   func(float64) bool `expr:"isInf"`
	IsNil   func(any) bool     `expr:"isNil"`
	Default func(any, any) any `expr:"default"`
}

// InvalidError is a condition that does not compile.
type InvalidError struct {
	field  string
	Source string
	// Detail may quote any piece of the source.
	Detail string
}

func (e *InvalidError) Error() string {
	return fmt.Sprintf("%s `%s` is not a valid condition: %s", e.field, e.Source, e.Detail)
}

// Parse refuses a condition that no result could make true or false.
func Parse(success, failure string) (Pair, error) {
	pair := Pair{success: success, failure: failure}
	if err := pair.mentions.compile("successCondition", success); err != nil {
		return Pair{}, err
	}
	if err := pair.mentions.compile("failureCondition", failure); err != nil {
		return Pair{}, err
	}
	return pair, nil
}

// Given reports whether there is any condition.
func (p Pair) Given() bool { return p.success != "" || p.failure != "" }

// Judge returns the phase of a measurement with this result. Check [Pair.NoData] first.
func (p Pair) Judge(value any) (result.Phase, error) {
	phase, err := evaluate.EvaluateResult(value, v1alpha1.Metric{SuccessCondition: p.success, FailureCondition: p.failure}, logrus.Entry{})
	if _, isList := value.([]float64); err != nil && isList && strings.Contains(err.Error(), "mismatched types []float64") {
		err = fmt.Errorf("%w; the result is a list, so write result[0] or all(result, ...)", err)
	}
	return result.Phase(phase), err
}

// NoData reports whether the result is NaN or empty, and the conditions do not provide for that.
func (p Pair) NoData(value any) bool {
	switch value := value.(type) {
	case nil:
		return !p.mentions.empty
	case float64:
		return math.IsNaN(value) && !p.mentions.nan
	case string:
		return value == "" && !p.mentions.empty || strings.EqualFold(value, "NaN") && !p.mentions.nan
	case []float64:
		return len(value) == 0 && !p.mentions.empty || !p.mentions.nan && p.hingesOnNaN(value)
	case []any:
		return len(value) == 0 && !p.mentions.empty
	case map[string]any:
		return len(value) == 0 && !p.mentions.empty
	default:
		return false
	}
}

// hingesOnNaN lets a list with gaps be judged where the gaps make no difference. One idle series must not
// hide another that is failing.
func (p Pair) hingesOnNaN(values []float64) bool {
	if !slices.ContainsFunc(values, math.IsNaN) {
		return false
	}
	number := slices.IndexFunc(values, func(value float64) bool { return !math.IsNaN(value) })
	if number < 0 {
		return true
	}
	actual, _ := p.Judge(values) // An error is a phase too.
	return slices.ContainsFunc([]float64{math.Inf(-1), math.Inf(1), values[number]}, func(guess float64) bool {
		filled := slices.Clone(values)
		for i, value := range filled {
			if math.IsNaN(value) {
				filled[i] = guess
			}
		}
		phase, _ := p.Judge(filled)
		return phase != actual
	})
}

// mentions says which kinds of missing data the conditions deal with themselves.
type mentions struct{ nan, empty bool }

func (m *mentions) compile(field, source string) error {
	if source == "" {
		return nil
	}
	_, err := expr.Compile(source, expr.Env(scope{}), expr.AsBool(), expr.Patch(m))
	if err == nil {
		return nil
	}
	invalid := &InvalidError{field: field, Source: strings.TrimSpace(source), Detail: err.Error()}
	if located, ok := errors.AsType[*file.Error](err); ok {
		invalid.Detail = located.Message
	}
	return invalid
}

// Visit is called for each node of a condition.
func (m *mentions) Visit(node *ast.Node) {
	switch node := (*node).(type) {
	case *ast.IdentifierNode:
		m.nan = m.nan || node.Value == "isNaN"
		m.empty = m.empty || node.Value == "isNil" || node.Value == "default"
	case *ast.BuiltinNode:
		m.empty = m.empty || node.Name == "len"
	case *ast.BinaryNode:
		m.empty = m.empty || isResult(node.Left) && (node.Operator == "??" || isEmptyLiteral(node.Right)) ||
			isResult(node.Right) && isEmptyLiteral(node.Left)
	}
}

func isResult(node ast.Node) bool {
	identifier, ok := node.(*ast.IdentifierNode)
	return ok && identifier.Value == "result"
}

func isEmptyLiteral(node ast.Node) bool {
	return slices.Contains([]string{"nil", `""`, "[]", "{}"}, node.String())
}
