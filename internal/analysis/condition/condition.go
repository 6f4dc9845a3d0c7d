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

// scope declares the names that Argo's evaluator defines, so that a condition can be compiled before there is a result.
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

// ParseLeniently takes conditions that a controller has already evaluated. They may not compile here, because an
// argument is secret or the controller is of a later release. They are then taken not to provide for missing data.
func ParseLeniently(success, failure string) Pair {
	pair, err := Parse(success, failure)
	if err != nil {
		return Pair{success: success, failure: failure}
	}
	return pair
}

// Given reports whether there is any condition.
func (p Pair) Given() bool { return p.success != "" || p.failure != "" }

// Judge returns the phase of a measurement with this result. Check [Pair.NoData] first.
func (p Pair) Judge(value any) (result.Phase, error) {
	metric := v1alpha1.Metric{SuccessCondition: p.success, FailureCondition: p.failure}
	phase, err := evaluate.EvaluateResult(value, metric, logrus.Entry{})
	_, isList := value.([]float64)
	if err != nil && isList && strings.Contains(err.Error(), "mismatched types []float64") {
		err = fmt.Errorf("%w; the result is a list, so write result[0] or all(result, ...)", err)
	}
	return result.Phase(phase), err
}

// typeErrors are the words with which Expr and Argo's evaluator refuse the type of a result.
var typeErrors = []string{
	"invalid operation", "invalid argument", "expected bool", "is undefined", "takes only array", "cannot use",
	"has no field",
}

// IsTypeError reports whether an error of [Pair.Judge], or of a controller's evaluation, says that a condition does
// not fit the type of the result. The same query would give it again. A null is left out, as data may yet come.
func IsTypeError(message string) bool {
	// Argo's errors have no types. They read: could not evaluate successCondition "SOURCE": DETAIL
	end := strings.LastIndex(message, `": `)
	if end < 0 || !strings.HasPrefix(message, "could not evaluate ") {
		return false
	}
	detail := message[end:]
	return !strings.Contains(detail, "nil") &&
		slices.ContainsFunc(typeErrors, func(words string) bool { return strings.Contains(detail, words) })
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

// hingesOnNaN reports whether the verdict on a list would change if its NaNs were numbers. If it would not, the
// list is judged, so that an idle series does not hide a failing one.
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
