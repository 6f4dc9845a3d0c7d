package rules

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"strconv"
	"sync/atomic"

	"github.com/expr-lang/expr"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/rollout-gate/rollout-gate/internal/kube"
)

// scope runs expressions over one object, and keeps the first error.
type scope struct {
	object     map[string]any
	generation int64
	// absent is the first field that an expression needed and did not find.
	absent string
	// datedCondition says that an expression has read a condition that names its generation.
	datedCondition bool
	err            error
	// outOfTime is the rule's, and stops a loop that nobody waits for any more.
	outOfTime *atomic.Bool
}

func newScope(object *kube.Object, outOfTime *atomic.Bool) (*scope, error) {
	s := &scope{generation: object.Generation, outOfTime: outOfTime}
	return s, json.Unmarshal(object.Raw, &s.object)
}

// asDeployed returns a scope, with errors of its own, that lacks the status and the annotations. A controller writes
// to those when it takes up a release.
func (s *scope) asDeployed() *scope {
	metadata, _ := s.object["metadata"].(map[string]any)
	metadata = maps.Clone(metadata)
	delete(metadata, "annotations")
	object := maps.Clone(s.object)
	object["metadata"] = metadata
	delete(object, "status")
	return &scope{object: object, generation: s.generation, outOfTime: s.outOfTime}
}

// variables are the names that a rule may use. The last three are for the rewritten
// expression, and no rule can spell them.
type variables struct {
	Object   map[string]any `expr:"object"`
	Metadata any            `expr:"metadata"`
	Spec     any            `expr:"spec"`
	Status   any            `expr:"status"`

	Condition func(string) (any, error)  `expr:"condition"`
	AsInt     func(any) (int64, error)   `expr:"asInt"`
	AsFloat   func(any) (float64, error) `expr:"asFloat"`
	IsNil     func(any) bool             `expr:"isNil"`
	Default   func(any, any) any         `expr:"default"`

	Field     func(any, any) (any, error) `expr:"read field"`
	Present   func(any, string) bool      `expr:"is present"`
	CheckTime func() (bool, error)        `expr:"check time"`
}

func (s *scope) variables() variables {
	return variables{
		Object: s.object, Metadata: s.object["metadata"], Spec: s.object["spec"], Status: s.object["status"],
		Condition: s.condition, AsInt: asInt, AsFloat: asFloat,
		IsNil: func(value any) bool { return value == nil },
		Default: func(value, fallback any) any {
			if value == nil {
				return fallback
			}
			return value
		},
		Field: field, Present: s.present, CheckTime: s.checkTime,
	}
}

// run gives nil for an expression that is left out or that lacks a field.
func (s *scope) run(e *expression) any {
	if e == nil || s.err != nil {
		return nil
	}
	value, err := expr.Run(e.program, s.variables())
	switch {
	case err != nil:
		s.err = e.locate(err)
	case value != nil && !e.yields.accepts(reflect.TypeOf(value)):
		s.err = fmt.Errorf("%s must give %s, not %s", e.name, e.yields, shapeOf(value))
	default:
		return value
	}
	return nil
}

func (s *scope) truth(e *expression) bool { return s.run(e) == true }

func (s *scope) text(e *expression) string {
	if value := s.run(e); value != nil {
		return fmt.Sprint(value)
	}
	return ""
}

// number leaves out what 0/0 and 1/0 give, which nothing could ever exceed.
func (s *scope) number(e *expression) (float64, bool) {
	value, err := asFloat(s.run(e))
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0)
}

func (s *scope) checkTime() (bool, error) {
	if s.outOfTime.Load() {
		return false, errOutOfTime
	}
	return true, nil
}

func (s *scope) present(value any, name string) bool {
	if value == nil {
		s.absent = cmp.Or(s.absent, name)
	}
	return value != nil
}

// dated reports whether what was read of the status says which generation it describes.
func (s *scope) dated() bool {
	status, _ := s.object["status"].(map[string]any)
	return s.datedCondition || status["observedGeneration"] != nil
}

// condition returns a status condition, or nil if it is absent or describes an earlier generation.
func (s *scope) condition(kind string) (any, error) {
	list, err := field(s.object["status"], "conditions")
	if list == nil {
		return nil, err
	}
	conditions, ok := list.([]any)
	if !ok {
		return nil, fmt.Errorf("status.conditions is %s, not a list", shapeOf(list))
	}
	for _, item := range conditions {
		condition, ok := item.(map[string]any)
		if !ok {
			return nil, fmt.Errorf("status.conditions holds %s, not a mapping", shapeOf(item))
		}
		observed, _ := condition["observedGeneration"].(int64)
		if condition["type"] == kind && (observed == 0 || observed >= s.generation) {
			s.datedCondition = s.datedCondition || observed != 0
			return condition, nil
		}
	}
	return nil, nil
}

// field reads a mapping's key or a list's item, and gives nil where there is none.
func field(from, key any) (any, error) {
	if from == nil || key == nil {
		return nil, nil
	}
	holder := reflect.ValueOf(from)
	index := reflect.ValueOf(key)
	switch {
	case holder.Kind() == reflect.Map && index.Type().AssignableTo(holder.Type().Key()):
		if value := holder.MapIndex(index); value.IsValid() {
			return value.Interface(), nil
		}
	case holder.Kind() == reflect.Slice && index.CanInt():
		i := int(index.Int())
		if i < 0 {
			i += holder.Len()
		}
		if i >= 0 && i < holder.Len() {
			return holder.Index(i).Interface(), nil
		}
	default:
		return nil, fmt.Errorf("cannot read %#v of %s", key, shapeOf(from))
	}
	return nil, nil
}

func asFloat(value any) (float64, error) {
	switch v := reflect.ValueOf(value); {
	case v.CanInt():
		return float64(v.Int()), nil
	case v.CanFloat():
		return v.Float(), nil
	case v.Kind() == reflect.String:
		if number, err := strconv.ParseFloat(v.String(), 64); err == nil {
			return number, nil
		}
	}
	return 0, fmt.Errorf("cannot make a number of %s", shapeOf(value))
}

func asInt(value any) (int64, error) {
	number, err := asFloat(value)
	return int64(number), err
}

// shapeOf describes a value without showing it, since an object may hold secrets.
func shapeOf(value any) string {
	switch reflect.ValueOf(value).Kind() {
	case reflect.Invalid:
		return "nil"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	case reflect.Slice:
		return "a list"
	case reflect.String:
		return string(textValue)
	case reflect.Bool:
		return string(truthValue)
	default:
		return string(numberValue)
	}
}
